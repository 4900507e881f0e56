#include "sim/profile.h"

#include "program/assembly.h"
#include "sim/json.h"
#include "sim/source_map.h"
#include "support/bits.h"
#include "support/map.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    uint64_t cycles, stall_cycles, moves, entries;
    uint32_t first, instructions;
    bool is_inlined; /* and so has no entries */
} Row;
typedef ARRAY(Row) RowArray;

static void add_to_row(Row *row, const Program *program, const Statistics *statistics, uint32_t address)
{
    row->cycles += statistics_cycles_at(statistics, address);
    row->stall_cycles += statistics->stall_counts ? statistics->stall_counts[address] : 0;
    row->instructions++;
    for (uint32_t i = 0; i < program->instructions.items[address].moves.count; i++)
        row->moves += statistics->move_counts[address][i];
}

static Row range_row(const Program *program, const Statistics *statistics, CodeRange range)
{
    Row row = {
        .name = range.name, .first = range.first, .entries = statistics->instruction_counts[range.first]};
    for (uint32_t address = range.first; address < range.end; address++)
        add_to_row(&row, program, statistics, address);
    return row;
}

static bool jumps_to(const Machine *machine, const Instruction *instruction, uint32_t address,
                     uint32_t target)
{
    const Operation *branch = NULL;
    ARRAY_EACH (move, instruction->moves)
        if (move_starts(machine, move, OPERATION_IS_BRANCH))
            branch = move_started_operation(machine, move);
    ARRAY_EACH (move, instruction->moves)
        if (branch && move->source.kind == TERMINAL_IMMEDIATE && move->destination.kind == TERMINAL_PORT &&
            machine->ports.items[move->destination.port].unit == machine->control_unit &&
            (uint32_t)move->source.immediate.bits + (branch->flags & OPERATION_IS_RELATIVE ? address : 0) ==
                target)
            return true;
    return false;
}

/* A function that begins with a loop is not entered anew on each turn. */
static Row function_row(const Program *program, const Statistics *statistics, CodeRange range)
{
    Row row = range_row(program, statistics, range);
    for (uint32_t address = range.first; address < range.end; address++)
        if (statistics->taken_counts[address] < row.entries &&
            jumps_to(program->machine, &program->instructions.items[address], address, range.first))
            row.entries -= statistics->taken_counts[address];
    return row;
}

/* A row for the procedure's own code, and one for each function that was inlined into it. */
static void add_function_rows(Arena *arena, const Program *program, const Statistics *statistics,
                              CodeRange range, const Origin *origins, RowArray *rows)
{
    uint32_t own = rows->count;
    Map positions = {.arena = arena};
    ARRAY_PUSH(arena, *rows,
               (Row){.name = range.name,
                     .first = range.first,
                     .entries = function_row(program, statistics, range).entries});
    for (uint32_t address = range.first; address < range.end; address++) {
        const char *inlined = origin_inlined_name(&origins[address]);
        if (inlined && map_get_name(&positions, inlined) == NO_ID) {
            map_put_name(&positions, inlined, rows->count);
            ARRAY_PUSH(arena, *rows,
                       (Row){.name = origin_title(arena, &origins[address], range.name),
                             .first = address,
                             .is_inlined = true});
        }
        add_to_row(&rows->items[inlined ? map_get_name(&positions, inlined) : own], program, statistics,
                   address);
    }
}

/* An instruction with no line of its own, such as an empty one, belongs to that of the one before. */
static RowArray line_rows(Arena *arena, const Program *program, const Statistics *statistics,
                          const CodeMap *map)
{
    RowArray rows = {0};
    Map positions = {.arena = arena};
    ARRAY_EACH (function, map->functions) {
        uint32_t position = NO_ID;
        for (uint32_t address = function->first; address < function->end; address++) {
            Place place = instruction_place(&program->instructions.items[address]);
            if (place.line) {
                const char *name = arena_format(arena, "%s:%u", place.file ? place.file : "?", place.line);
                if ((position = map_get_name(&positions, name)) == NO_ID) {
                    map_put_name(&positions, name, position = rows.count);
                    ARRAY_PUSH(arena, rows, (Row){.name = name, .first = address});
                }
            }
            if (position == NO_ID)
                continue;
            Row *row = &rows.items[position];
            add_to_row(row, program, statistics, address);
            if (row->entries < statistics->instruction_counts[address])
                row->entries = statistics->instruction_counts[address];
        }
    }
    return rows;
}

static int compare_rows(const void *first, const void *second)
{
    const Row *a = first, *b = second;
    if (a->cycles != b->cycles)
        return a->cycles > b->cycles ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static void format_table(Text *text, RowArray rows, const char *entries, const char *subject,
                         const Statistics *statistics)
{
    if (rows.count == 0)
        return;
    qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);
    text_format(text, "\n%12s %6s ", "cycles", "share");
    if (statistics->stall_counts)
        text_format(text, "%12s ", "stalls");
    text_format(text, "%10s %8s %6s %11s  %s\n", entries, "address", "size", "moves/cycle", subject);
    ARRAY_EACH (row, rows) {
        if (!row->cycles)
            continue;
        text_format(text, "%12" PRIu64 " %5.1f%% ", row->cycles,
                    100.0 * (double)row->cycles / (double)statistics->cycles);
        if (statistics->stall_counts)
            text_format(text, "%12" PRIu64 " ", row->stall_cycles);
        text_format(text, "%10s %8u %6u %11.2f  %s\n",
                    row->is_inlined ? "-" : arena_format(text->arena, "%" PRIu64, row->entries), row->first,
                    row->instructions, (double)row->moves / (double)row->cycles, row->name);
    }
}

static void format_stalls(Text *text, const Statistics *statistics)
{
    text_format(text, "\n%12s %6s  %s\n", "stalls", "share", "cause");
    ARRAY_EACH (source, statistics->stall_sources)
        for (StallCause cause = 0; cause < STALL_CAUSE_COUNT; cause++)
            if (source->cycles[cause])
                text_format(text, "%12" PRIu64 " %5.1f%%  %s of %s\n", source->cycles[cause],
                            100.0 * (double)source->cycles[cause] / (double)statistics->cycles,
                            stall_cause_name(cause), source->name);
}

void profile_format_report(const Program *program, const Statistics *statistics, Text *text)
{
    Arena *arena = text->arena;
    CodeMap map = code_map_create(arena, program);
    RowArray functions = {0}, blocks = {0};
    const Origin *origins = source_map_create(arena, program, &map);
    ARRAY_EACH (range, map.functions)
        add_function_rows(arena, program, statistics, *range, origins, &functions);
    ARRAY_EACH (range, map.blocks) {
        Row row = range_row(program, statistics, *range);
        const CodeRange *function = &map.functions.items[code_ranges_find(map.functions, range->first)];
        if (function->first != range->first)
            row.name = arena_format(arena, "%s in %s", row.name, function->name);
        ARRAY_PUSH(arena, blocks, row);
    }
    text_format(text, "%" PRIu64 " cycles\n", statistics->cycles);
    if (statistics->stall_cycles)
        format_stalls(text, statistics);
    format_table(text, functions, "entries", "function", statistics);
    format_table(text, blocks, "entries", "block", statistics);
    format_table(text, line_rows(arena, program, statistics, &map), "runs", "source line", statistics);
}

static void list_instruction(const Program *program, const Statistics *statistics, uint32_t address,
                             Text *text)
{
    const Instruction *instruction = &program->instructions.items[address];
    text_format(text, "%10" PRIu64 " %6u  ", statistics->instruction_counts[address], address);
    assembly_format_instruction(program->machine, instruction, text);
    Place place = instruction_place(instruction);
    if (statistics->taken_counts[address])
        text_format(text, "  # taken %" PRIu64, statistics->taken_counts[address]);
    if (statistics->stall_counts && statistics->stall_counts[address])
        text_format(text, "  # stalls %" PRIu64, statistics->stall_counts[address]);
    if (place.line)
        text_format(text, "  # %s:%u", place.file ? place.file : "?", place.line);
    text_append(text, "\n");
}

void profile_format_listing(const Program *program, const Statistics *statistics, Text *text)
{
    CodeMap map = code_map_create(text->arena, program);
    ARRAY_EACH (function, map.functions) {
        uint64_t cycles = range_row(program, statistics, *function).cycles;
        if (cycles == 0)
            continue;
        text_format(text, ":procedure %s  # %" PRIu64 " cycles\n", function->name, cycles);
        for (uint32_t address = function->first; address < function->end; address++) {
            CodeRange block = map.blocks.items[code_ranges_find(map.blocks, address)];
            if (block.first == address)
                text_format(text, "%s:  # %" PRIu64 " cycles\n", block.name,
                            range_row(program, statistics, block).cycles);
            list_instruction(program, statistics, address, text);
        }
    }
}

static void add_site(json_t *sites, const char *name, uint64_t executed, uint64_t squashed)
{
    const json_t *before = json_object_get(sites, name);
    json_put(sites, name,
             json_pack("[I, I]", json_integer_value(json_array_get(before, 0)) + (json_int_t)executed,
                       json_integer_value(json_array_get(before, 1)) + (json_int_t)squashed));
}

/* A branch operation that is triggered but not taken counts as squashed. */
static uint64_t site_count(const Program *program, const Statistics *statistics, uint32_t address,
                           uint32_t position)
{
    const Operation *operation =
        move_started_operation(program->machine, &program->instructions.items[address].moves.items[position]);
    return operation && operation->flags & OPERATION_IS_BRANCH && operation->input_count > 1
               ? statistics->taken_counts[address]
               : statistics->move_counts[address][position];
}

/* A jump in the delay slots of another has no choice to make on the runs on which that one was taken. */
static uint64_t squashed_count(const Program *program, const Statistics *statistics, uint32_t address,
                               uint64_t executed)
{
    uint64_t count = statistics->instruction_counts[address] - executed;
    for (uint32_t back = 1; back <= program->machine->delay_slots && back <= address; back++)
        count -= MIN(count, statistics->taken_counts[address - back]);
    return count;
}

void profile_format_json(const Program *program, const Statistics *statistics, Text *text)
{
    json_t *document = json_pack("{s:s, s:i}", "format", "tta-profile", "version", 1);
    json_t *sites = json_child(document, "sites"), *functions = json_child(document, "functions");
    for (uint32_t address = 0; address < program->instructions.count; address++)
        for (uint32_t i = 0; i < program->instructions.items[address].moves.count; i++)
            ARRAY_EACH (annotation, program->instructions.items[address].moves.items[i].annotations) {
                if (annotation->id != ANNOTATION_PROFILE_SITE)
                    continue;
                uint64_t executed = site_count(program, statistics, address, i);
                add_site(sites,
                         arena_substring(text->arena, (const char *)annotation->bytes, annotation->length),
                         executed, squashed_count(program, statistics, address, executed));
            }
    CodeMap map = code_map_create(text->arena, program);
    ARRAY_EACH (range, map.functions) {
        Row row = function_row(program, statistics, *range);
        json_t *function = json_child(functions, row.name);
        json_put_count(function, "entries", row.entries);
        json_put_count(function, "cycles", row.cycles);
    }
    json_finish(document, text);
}
