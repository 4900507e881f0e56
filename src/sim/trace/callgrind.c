#include "sim/trace/callgrind.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Calls *calls;
    Text *text;
    Map file_numbers, function_numbers;
    const CallArc *next_arc, *arcs_end; /* by site */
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

static Place first_place(const Program *program, CodeRange function)
{
    Place place = NOWHERE;
    for (uint32_t address = function.first; address < function.end && !place.line; address++)
        place = instruction_place(&program->instructions.items[address]);
    return place;
}

static void put_call(Writer *writer, const CallArc *arc, uint32_t line)
{
    const Calls *calls = writer->calls;
    CodeRange callee = calls->map.functions.items[calls->functions[arc->target]];
    Place place = first_place(calls->program, callee);
    put_name(writer, "cfi", &writer->file_numbers, place.file);
    put_name(writer, "cfn", &writer->function_numbers, callee.name);
    text_format(writer->text, "calls=%" PRIu64 " %u %u\n%u %u %" PRIu64 "\n", arc->count, arc->target,
                place.line, arc->site, line, arc->cycles);
}

static void put_function(Writer *writer, const Statistics *statistics, CodeRange function)
{
    const Program *program = writer->calls->program;
    Place place = first_place(program, function);
    put_name(writer, "fl", &writer->file_numbers, place.file);
    put_name(writer, "fn", &writer->function_numbers, function.name);
    for (uint32_t address = function.first; address < function.end; address++) {
        if (statistics->instruction_counts[address] == 0)
            continue;
        Place own = instruction_place(&program->instructions.items[address]);
        if (own.file && (!place.file || strcmp(own.file, place.file) != 0))
            put_name(writer, "fi", &writer->file_numbers, own.file);
        place = own.line ? own : place;
        text_format(writer->text, "%u %u %" PRIu64 "\n", address, place.line,
                    statistics->instruction_counts[address]);
        for (; writer->next_arc != writer->arcs_end && writer->next_arc->site == address; writer->next_arc++)
            put_call(writer, writer->next_arc, place.line);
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
    Writer writer = {calls, text, {.arena = text->arena}, {.arena = text->arena}, NULL, NULL};
    if (calls->arcs.count) {
        CallArc *arcs = ARENA_COPY(text->arena, calls->arcs.items, calls->arcs.count);
        ARRAY_EACH (call, calls->stack)
            arcs[call->arc].cycles += statistics->cycles - call->first_cycle;
        qsort(arcs, calls->arcs.count, sizeof *arcs, compare_arcs);
        writer.next_arc = arcs;
        writer.arcs_end = arcs + calls->arcs.count;
    }
    text_format(text,
                "# callgrind format\nversion: 1\ncreator: ttasim\npositions: instr line\nevents: Cycles\n"
                "summary: %" PRIu64 "\n\n",
                statistics->cycles);
    ARRAY_EACH (function, calls->map.functions)
        put_function(&writer, statistics, *function);
}
