#include "sim/engine/timing.h"

#include "sim/engine/cache.h"
#include "support/bits.h"

/* A queue whose far end moves a byte in each interval. One time tells its whole state: by `idle_cycle`, an
 * output has drained, and an input has filled up. */
typedef struct {
    const StreamTiming *timing;
    uint64_t idle_cycle;
} Queue;
enum { QUEUE_STDOUT, QUEUE_OUT, QUEUE_IN, QUEUE_COUNT };

typedef struct {
    StallSource totals;
    /* Of the present instruction. */
    bool is_asked;
    uint64_t cycles[STALL_CAUSE_COUNT], device_cycles;
    ARRAY(uint64_t) rows; /* distinct, each the width of a bank */

    CacheTags tags;
    Queue queues[QUEUE_COUNT];
} Source;

struct Timing {
    Arena *arena;
    const Machine *machine;
    MemoryModel model;
    Source *sources; /* the spaces, and then the units */
    ARRAY(Source *) asked;
    ARRAY(Queue *) used_queues;
};

Timing *timing_create(Arena *arena, const Machine *machine, MemoryModel model)
{
    Timing *timing = ARENA_NEW(arena, Timing, 1);
    *timing = (Timing){.arena = arena,
                       .machine = machine,
                       .model = model,
                       .sources = ARENA_NEW(arena, Source, machine->spaces.count + machine->units.count)};
    Source *source = timing->sources;
    for (SpaceId id = 0; id < machine->spaces.count; id++, source++) {
        const SpaceTiming *space = &model.spaces[id];
        source->totals.name = machine->spaces.items[id].name;
        if (space->cache_maus)
            source->tags = cache_tags_create(arena, space->cache_maus / space->line_maus, space->way_count);
    }
    for (UnitId id = 0; id < machine->units.count; id++, source++) {
        const StreamTiming *stream = &model.streams[id];
        source->totals = (StallSource){.name = machine->units.items[id].name, .is_stream = true};
        for (uint32_t i = 0; i < QUEUE_COUNT; i++)
            source->queues[i].timing = stream;
        /* All queues start empty. */
        source->queues[QUEUE_IN].idle_cycle = (uint64_t)stream->depth_bytes * stream->interval_cycles;
    }
    return timing;
}

static Source *ask(Timing *timing, uint32_t index)
{
    Source *source = &timing->sources[index];
    if (!source->is_asked)
        ARRAY_PUSH(timing->arena, timing->asked, source);
    source->is_asked = true;
    source->totals.requests++;
    return source;
}

/* A bank serves one row at a time, to all who want it. */
static void use_bank(Timing *timing, Source *source, const SpaceTiming *space, uint64_t row)
{
    uint64_t rows_ahead = 0;
    ARRAY_EACH (other, source->rows) {
        if (*other == row)
            return;
        rows_ahead += *other % space->bank_count == row % space->bank_count;
    }
    ARRAY_PUSH(timing->arena, source->rows, row);
    uint64_t *cycles = &source->cycles[STALL_BANK_CONFLICTS];
    *cycles = MAX(*cycles, rows_ahead * (1 + space->wait_cycles));
}

/* Misses are served one after another. */
static void use_line(Source *source, const SpaceTiming *space, uint64_t line, bool is_write)
{
    CacheResult result = cache_tags_use(&source->tags, line, is_write);
    if (result == CACHE_HIT)
        return;
    source->totals.misses++;
    source->cycles[STALL_CACHE_MISSES] += space->miss_cycles;
    if (result == CACHE_MISS_AND_WRITE_BACK)
        source->cycles[STALL_WRITE_BACKS] += space->write_back_cycles;
}

/* How many of the aligned pieces of that size an access touches. */
static uint64_t count_pieces(uint64_t address, uint32_t size_maus, uint32_t piece_maus)
{
    return (address % piece_maus + size_maus - 1) / piece_maus + 1;
}

void timing_access(Timing *timing, SpaceId id, uint64_t address, uint32_t size_maus, bool is_write)
{
    const SpaceTiming *space = &timing->model.spaces[id];
    Source *source = ask(timing, id);
    source->cycles[STALL_WAIT_STATES] = space->wait_cycles;
    for (uint64_t i = 0; space->bank_count && i < count_pieces(address, size_maus, space->bank_width_maus);
         i++)
        use_bank(timing, source, space, address / space->bank_width_maus + i);
    for (uint64_t i = 0; space->cache_maus && i < count_pieces(address, size_maus, space->line_maus); i++)
        use_line(source, space, address / space->line_maus + i, is_write);
}

void timing_device(Timing *timing, SpaceId space, uint64_t wait_cycles)
{
    Source *source = ask(timing, space);
    source->device_cycles = MAX(source->device_cycles, wait_cycles);
}

void timing_stream(Timing *timing, UnitId unit, OperationId operation, uint64_t cycle)
{
    const StreamTiming *stream = &timing->model.streams[unit];
    Source *source = ask(timing, timing->machine->spaces.count + unit);
    source->cycles[STALL_WAIT_STATES] = stream->wait_cycles;
    if (!stream->interval_cycles || operation == OPERATION_LEDS || operation == OPERATION_SLEEP)
        return;
    Queue *queue = &source->queues[operation == OPERATION_STDOUT       ? QUEUE_STDOUT
                                   : operation == OPERATION_STREAM_OUT ? QUEUE_OUT
                                                                       : QUEUE_IN];
    uint64_t covered_cycle =
        cycle + stream->wait_cycles + (uint64_t)(stream->depth_bytes - 1) * stream->interval_cycles;
    uint64_t *cycles = &source->cycles[STALL_BACK_PRESSURE];
    if (queue->idle_cycle > covered_cycle)
        *cycles = MAX(*cycles, queue->idle_cycle - covered_cycle);
    ARRAY_PUSH(timing->arena, timing->used_queues, queue);
}

/* A device works beside the memory of its space, so it adds only what it takes longer. */
static uint64_t total_wait(Source *source)
{
    uint64_t total = 0;
    for (StallCause cause = 0; cause < STALL_CAUSE_COUNT; cause++)
        total += source->cycles[cause];
    source->cycles[STALL_DEVICES] = MAX(source->device_cycles, total) - total;
    return total + source->cycles[STALL_DEVICES];
}

uint64_t timing_settle(Timing *timing, uint64_t cycle)
{
    Source *slowest = NULL;
    uint64_t stall = 0;
    ARRAY_EACH (source, timing->asked) {
        uint64_t wait = total_wait(*source);
        slowest = wait > stall ? *source : slowest;
        stall = MAX(stall, wait);
    }
    for (StallCause cause = 0; slowest && cause < STALL_CAUSE_COUNT; cause++)
        slowest->totals.cycles[cause] += slowest->cycles[cause];
    ARRAY_EACH (entry, timing->asked) {
        Source *source = *entry;
        for (StallCause cause = 0; cause < STALL_CAUSE_COUNT; cause++)
            source->cycles[cause] = 0;
        source->device_cycles = 0;
        source->rows.count = 0;
        source->is_asked = false;
    }
    ARRAY_EACH (queue, timing->used_queues)
        (*queue)->idle_cycle = MAX((*queue)->idle_cycle, cycle + stall) + (*queue)->timing->interval_cycles;
    timing->asked.count = timing->used_queues.count = 0;
    return stall;
}

StallSourceArray timing_sources(Arena *arena, const Timing *timing)
{
    StallSourceArray sources = {0};
    for (uint32_t i = 0; i < timing->machine->spaces.count + timing->machine->units.count; i++)
        if (timing->sources[i].totals.requests)
            ARRAY_PUSH(arena, sources, timing->sources[i].totals);
    return sources;
}
