#include "sim/trace/callgrind.h"

#include "sim/source_map.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Calls *calls;
    Text *text;
    Map file_numbers, function_numbers;
    const Statistics *statistics;
    const Origin *origins;
    const CallArc **first_arcs, *arcs_end; /* by site; NULL where there is none */
} Writer;

/* A name is spelt out once, after its number; so it cannot be taken for a number itself. */
static void put_name(Writer *writer, const char *key, Map *numbers, const char *name)
{
    name = name ? name : "???";
    bool is_new = map_get_name(numbers, name) == NO_ID;
    if (is_new)
        map_put_name(numbers, name, numbers->count + 1);
    text_format(writer->text, "%s=(%u)%s", key, map_get_name(numbers, name), is_new ? " " : "");
    for (; is_new && *name; name++)
        text_append_bytes(writer->text, (unsigned char)*name < ' ' ? "?" : name, 1);
    text_append(writer->text, "\n");
}

/* The first that is not of an inlined function. */
static Place procedure_place(const Writer *writer, CodeRange procedure)
{
    for (uint32_t address = procedure.first; address < procedure.end; address++)
        if (writer->origins[address].place.line && !origin_inlined_name(&writer->origins[address]))
            return writer->origins[address].place;
    return NOWHERE;
}

static void put_arc(Writer *writer, const char *callee, Place place, const CallArc *arc, uint32_t line)
{
    put_name(writer, "cfi", &writer->file_numbers, place.file);
    put_name(writer, "cfn", &writer->function_numbers, callee);
    text_format(writer->text, "calls=%" PRIu64 " %u %u\n%u %u %" PRIu64 "\n", arc->count, arc->target,
                place.line, arc->site, line, arc->cycles);
}

static void put_call(Writer *writer, const CallArc *arc, uint32_t line)
{
    CodeRange callee = writer->calls->map.functions.items[writer->calls->functions[arc->target]];
    put_arc(writer, callee.name, procedure_place(writer, callee), arc, line);
}

/* The instructions of a procedure that come from one function. Returns their cycles, with those of their
 * calls. */
static uint64_t put_part(Writer *writer, CodeRange procedure, const SourceFunction *function,
                         const char *name, Place place)
{
    uint64_t cycles = 0;
    put_name(writer, "fl", &writer->file_numbers, place.file);
    put_name(writer, "fn", &writer->function_numbers, name);
    for (uint32_t address = procedure.first; address < procedure.end; address++) {
        uint64_t count = statistics_cycles_at(writer->statistics, address);
        if (count == 0 || writer->origins[address].function != function)
            continue;
        Place own = instruction_place(&writer->calls->program->instructions.items[address]);
        if (own.file && (!place.file || strcmp(own.file, place.file) != 0))
            put_name(writer, "fi", &writer->file_numbers, own.file);
        place = own.line ? own : place;
        text_format(writer->text, "%u %u %" PRIu64 "\n", address, place.line, count);
        cycles += count;
        for (const CallArc *arc = writer->first_arcs[address];
             arc && arc != writer->arcs_end && arc->site == address; arc++) {
            put_call(writer, arc, place.line);
            cycles += arc->cycles;
        }
    }
    return cycles;
}

/* Each function that was inlined counts as called once by the procedure. */
static void put_procedure(Writer *writer, CodeRange procedure)
{
    Place home = procedure_place(writer, procedure);
    put_part(writer, procedure, writer->origins[procedure.first].procedure, procedure.name, home);
    Map done = {.arena = writer->text->arena};
    for (uint32_t address = procedure.first; address < procedure.end; address++) {
        const Origin *origin = &writer->origins[address];
        const char *name = origin_inlined_name(origin);
        if (!name || !writer->statistics->instruction_counts[address] ||
            map_get_number(&done, (uintptr_t)origin->function) != NO_ID)
            continue;
        map_put_number(&done, (uintptr_t)origin->function, 0);
        uint64_t cycles = put_part(writer, procedure, origin->function, name, origin->place);
        put_name(writer, "fl", &writer->file_numbers, home.file);
        put_name(writer, "fn", &writer->function_numbers, procedure.name);
        put_arc(writer, name, origin->place, &(CallArc){address, address, 1, cycles}, home.line);
    }
}

static int compare_arcs(const void *first, const void *second)
{
    const CallArc *a = first, *b = second;
    if (a->site != b->site)
        return a->site < b->site ? -1 : 1;
    return (a->target > b->target) - (a->target < b->target);
}

void callgrind_format(const Calls *calls, const Statistics *statistics, Text *text)
{
    Writer writer = {calls,
                     text,
                     {.arena = text->arena},
                     {.arena = text->arena},
                     statistics,
                     source_map_create(text->arena, calls->program, &calls->map),
                     ARENA_NEW(text->arena, const CallArc *, calls->program->instructions.count),
                     NULL};
    if (calls->arcs.count) {
        CallArc *arcs = ARENA_COPY(text->arena, calls->arcs.items, calls->arcs.count);
        ARRAY_EACH (call, calls->stack)
            arcs[call->arc].cycles += statistics->cycles - call->first_cycle;
        qsort(arcs, calls->arcs.count, sizeof *arcs, compare_arcs);
        for (uint32_t index = calls->arcs.count; index--;)
            writer.first_arcs[arcs[index].site] = &arcs[index];
        writer.arcs_end = arcs + calls->arcs.count;
    }
    text_format(text,
                "# callgrind format\nversion: 1\ncreator: ttasim\npositions: instr line\nevents: Cycles\n"
                "summary: %" PRIu64 "\n\n",
                statistics->cycles);
    ARRAY_EACH (function, calls->map.functions)
        put_procedure(&writer, *function);
}
