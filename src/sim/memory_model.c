#include "sim/memory_model.h"

#include "support/bits.h"
#include "support/text.h"

#include <ctype.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { CYCLE_LIMIT = 1000000, COUNT_LIMIT = 1024, SIZE_LIMIT_MAUS = 1 << 24 };
#define UNSET UINT32_MAX

typedef struct {
    const char *name;
    size_t offset;
    uint32_t least, most;
} Key;

static const Key space_keys[] = {
    {"wait", offsetof(SpaceTiming, wait_cycles), 0, CYCLE_LIMIT},
    {"banks", offsetof(SpaceTiming, bank_count), 1, COUNT_LIMIT},
    {"width", offsetof(SpaceTiming, bank_width_maus), 1, COUNT_LIMIT},
    {"cache", offsetof(SpaceTiming, cache_maus), 1, SIZE_LIMIT_MAUS},
    {"line", offsetof(SpaceTiming, line_maus), 1, SIZE_LIMIT_MAUS},
    {"ways", offsetof(SpaceTiming, way_count), 1, COUNT_LIMIT},
    {"miss", offsetof(SpaceTiming, miss_cycles), 1, CYCLE_LIMIT},
    {"write-back", offsetof(SpaceTiming, write_back_cycles), 0, CYCLE_LIMIT},
    {0},
};
static const Key stream_keys[] = {
    {"wait", offsetof(StreamTiming, wait_cycles), 0, CYCLE_LIMIT},
    {"interval", offsetof(StreamTiming, interval_cycles), 1, CYCLE_LIMIT},
    {"depth", offsetof(StreamTiming, depth_bytes), 1, SIZE_LIMIT_MAUS},
    {0},
};

typedef struct {
    Arena *arena;
    const Machine *machine;
    MemoryModel *model;
    Diagnostics *diagnostics;
} Parser;

static bool refuse(const Parser *parser, const char *subject, const char *reason)
{
    return diagnostics_error(parser->diagnostics, NOWHERE, "memory model, '%s': %s", subject, reason);
}

static bool set_key(const Parser *parser, const char *setting, const Key *keys, void *timing)
{
    size_t length = strcspn(setting, "=");
    Text known = {.arena = parser->arena};
    const Key *key = keys;
    for (; key->name && (strlen(key->name) != length || strncmp(key->name, setting, length) != 0); key++)
        text_format(&known, "%s%s", known.length ? ", " : "", key->name);
    if (!key->name)
        return refuse(parser, setting, arena_format(parser->arena, "the keys here are %s", known.bytes));
    const char *digits = setting + length + (setting[length] == '=');
    char *end;
    uint64_t value = strtoull(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || *end || value < key->least || value > key->most)
        return refuse(parser, setting,
                      arena_format(parser->arena, "write %s=N, with a decimal N from %u to %u", key->name,
                                   key->least, key->most));
    *(uint32_t *)((char *)timing + key->offset) = value;
    return true;
}

static bool set_keys(const Parser *parser, const char *settings, const Key *keys, void *timing)
{
    char *rest = arena_string(parser->arena, settings);
    for (const char *setting; (setting = strsep(&rest, ","));)
        if (!set_key(parser, setting, keys, timing))
            return false;
    return true;
}

static bool refuse_target(const Parser *parser, const char *target)
{
    Text reason = {.arena = parser->arena};
    text_append(&reason, "the machine has no such address space, nor such a unit with a stream; name ");
    ARRAY_EACH (space, parser->machine->spaces)
        text_format(&reason, "%s, ", space->name);
    text_append(&reason, "@data, @code or @streams");
    return refuse(parser, target, reason.bytes);
}

/* A custom operation may print too. */
static bool may_stream(const Unit *unit)
{
    ARRAY_EACH (timing, unit->operations)
        if (timing->operation >= BASE_OPERATION_COUNT || operation_is_stream_request(timing->operation))
            return true;
    return false;
}

static bool parse_clause(const Parser *parser, char *clause)
{
    const Machine *machine = parser->machine;
    char *settings = strrchr(clause, ':');
    if (!settings)
        return refuse(parser, clause, "write NAME:KEY=N,KEY=N with no spaces, as in @data:wait=2,banks=4");
    *settings++ = 0;
    bool is_known = false;
    for (SpaceId id = 0; id < machine->spaces.count; id++)
        if (strcmp(clause, machine->spaces.items[id].name) == 0 ||
            strcmp(clause, id == machine_code_space(machine) ? "@code" : "@data") == 0) {
            is_known = true;
            if (!set_keys(parser, settings, space_keys, &parser->model->spaces[id]))
                return false;
        }
    if (is_known)
        return true;
    for (UnitId id = 0; id < machine->units.count; id++)
        if (strcmp(clause, "@streams") == 0 ||
            (strcmp(clause, machine->units.items[id].name) == 0 && may_stream(&machine->units.items[id]))) {
            is_known = true;
            if (!set_keys(parser, settings, stream_keys, &parser->model->streams[id]))
                return false;
        }
    return is_known || refuse_target(parser, clause);
}

static bool complete_space(const Parser *parser, SpaceId id)
{
    const AddressSpace *space = &parser->machine->spaces.items[id];
    SpaceTiming *timing = &parser->model->spaces[id];
    if (timing->bank_width_maus && !timing->bank_count)
        return refuse(parser, space->name, "width is that of a bank; give banks too");
    if (timing->bank_count && id == machine_code_space(parser->machine))
        return refuse(parser, space->name, "a cycle fetches one instruction, so banks do nothing; drop them");
    if (!timing->bank_width_maus)
        timing->bank_width_maus = MAX(parser->machine->word_bits / MAX(space->mau_bits, 1), 1);
    bool has_detail =
        timing->line_maus || timing->way_count || timing->miss_cycles || timing->write_back_cycles != UNSET;
    if (timing->write_back_cycles == UNSET)
        timing->write_back_cycles = timing->miss_cycles;
    if (!timing->cache_maus && !has_detail)
        return true;
    if (!timing->cache_maus || !timing->line_maus || !timing->miss_cycles)
        return refuse(parser, space->name, "a cache needs all of cache, line and miss");
    timing->way_count = MAX(timing->way_count, 1);
    return timing->cache_maus % ((uint64_t)timing->line_maus * timing->way_count) == 0 ||
           refuse(parser, space->name, "cache must be a multiple of line times ways");
}

bool memory_model_parse(Arena *arena, const Machine *machine, const char *text, MemoryModel *model,
                        Diagnostics *diagnostics)
{
    *model = (MemoryModel){ARENA_NEW(arena, SpaceTiming, machine->spaces.count),
                           ARENA_NEW(arena, StreamTiming, machine->units.count)};
    Parser parser = {arena, machine, model, diagnostics};
    for (SpaceId id = 0; id < machine->spaces.count; id++)
        model->spaces[id].write_back_cycles = UNSET;
    char *rest = arena_string(arena, text ? text + text_mark_length(text) : "");
    for (char *clause; (clause = strsep(&rest, " \t\r\n"));)
        if (*clause && !parse_clause(&parser, clause))
            return false;
    for (SpaceId id = 0; id < machine->spaces.count; id++)
        if (!complete_space(&parser, id))
            return false;
    for (UnitId id = 0; id < machine->units.count; id++) {
        StreamTiming *timing = &model->streams[id];
        if (timing->depth_bytes && !timing->interval_cycles)
            return refuse(&parser, machine->units.items[id].name,
                          "a queue that has a depth needs an interval");
        timing->depth_bytes = MAX(timing->depth_bytes, 1);
    }
    return true;
}

const char *memory_model_join(Arena *arena, const char *first, const char *second)
{
    return first && second ? arena_format(arena, "%s %s", first, second) : first ? first : second;
}
