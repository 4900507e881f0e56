/* The table of blocks by address and context, and the edges between them. */
#include "sim/engine/host_requests.h"

#include <stdlib.h>
#include <string.h>

enum { TARGET_LIMIT = 64 };

void blocks_open(Simulator *simulator)
{
    Arena *arena = simulator->arena;
    simulator->blocks =
        (Blocks){.versions = ARENA_NEW(arena, Block *, simulator->program->instructions.count),
                 .context_ids = {.arena = arena},
                 .carry_slots = {.arena = arena},
                 .end = {.kind = BLOCK_END}};
    ARRAY_PUSH(arena, simulator->blocks.contexts, (Context){0});
}

static int compare_events(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(Event));
}

ContextId blocks_context(Simulator *simulator, Event *events, uint32_t count)
{
    if (count == 0)
        return 0;
    Blocks *blocks = &simulator->blocks;
    qsort(events, count, sizeof *events, compare_events);
    ContextId id = map_get(&blocks->context_ids, events, count * sizeof *events);
    if (id == NO_ID) {
        id = blocks->contexts.count;
        ARRAY_PUSH(simulator->arena, blocks->contexts,
                   (Context){ARENA_COPY(simulator->arena, events, count), count});
        map_put(&blocks->context_ids, events, count * sizeof *events, id);
    }
    return id;
}

Block *blocks_find(Simulator *simulator, uint32_t address, ContextId context, uint32_t length_limit)
{
    Blocks *blocks = &simulator->blocks;
    if (address == simulator->program->instructions.count)
        return &blocks->end;
    for (Block *block = blocks->versions[address]; block; block = block->next_version)
        if (block->context == context && block->length_limit == length_limit)
            return block;

    Block *block = ARENA_NEW(simulator->arena, Block, 1);
    *block = (Block){.address = address,
                     .context = context,
                     .length_limit = length_limit,
                     .leave_at = length_limit > 1 ? simulator->hand_over_count : UINT64_MAX,
                     .next_version = blocks->versions[address]};
    decode_block(simulator, block);
    blocks->versions[address] = block;
    ARRAY_PUSH(simulator->arena, blocks->all, block);
    simulator->frame.slots = simulator->slots.values.items;
    return block;
}

static ContextId with_loop(Simulator *simulator, const Exit *exit, uint32_t length)
{
    Context context = simulator->blocks.contexts.items[exit->context];
    ArenaMark start = arena_mark(simulator->scratch);
    Event *events = ARENA_NEW(simulator->scratch, Event, context.event_count + 1);
    for (uint32_t i = 0; i < context.event_count; i++)
        events[i] = context.events[i];
    events[context.event_count] =
        (Event){.kind = EVENT_LOOP,
                .subject = length,
                .remaining_cycles = MIN((uint64_t)exit->loop_delay + length - 1, UINT32_MAX)};
    ContextId id = blocks_context(simulator, events, context.event_count + 1);
    arena_release(simulator->scratch, start);
    return id;
}

static Block *bad_jump(Simulator *simulator, uint32_t address, uint64_t target)
{
    Block *block = ARENA_NEW(simulator->arena, Block, 1);
    *block = (Block){.kind = BLOCK_BAD_JUMP, .address = address};
    simulator->frame.fault_detail = target;
    return block;
}

bool block_reports_transfers(const Simulator *simulator, const Block *block)
{
    return simulator->options.on_transfer &&
           (block->length_limit == 1 || simulator->options.reports_every_transfer);
}

static void note_target(Simulator *simulator, Block *block, Block *target)
{
    ARRAY_EACH (known, block->targets)
        if (*known == target)
            return;
    if (block->targets.count < TARGET_LIMIT && !block_reports_transfers(simulator, block))
        ARRAY_PUSH(simulator->arena, block->targets, target);
}

Block *blocks_follow(Simulator *simulator, Block *block)
{
    const Exit *exit = &block->exit;
    const uint64_t *slots = simulator->slots.values.items;
    if (exit->ends_run)
        return &simulator->blocks.end;
    if (exit->asks_host)
        requests_serve(simulator, simulator->deadline - simulator->frame.budget);
    uint32_t last = block->address + block->length - 1;
    bool jumps = slots[exit->jumps];
    uint64_t address = (jumps ? slots[exit->target] : last + 1) - exit->steps_back;
    if (address > simulator->program->instructions.count)
        return bad_jump(simulator, jumps ? exit->jump_address : last, address);

    if (jumps && block_reports_transfers(simulator, block))
        simulator->options.on_transfer(
            simulator->options.transfer_context,
            (Transfer){exit->jump_address, address, .cycle = simulator->deadline - simulator->frame.budget});
    const Step *step = &block->steps[block->step_count - 1];
    uint64_t edge = slots[step->a];
    ContextId context =
        slots[exit->loops] ? with_loop(simulator, exit, slots[exit->loop_length]) : exit->context;
    Block *next =
        blocks_find(simulator, address, context, block->length_limit == 1 ? 1 : BLOCK_LIMIT_INSTRUCTIONS);
    if (step->code != STEP_DISPATCH)
        block->edges[edge] = next;
    else if (simulator->translator && exit->loops == SLOT_ZERO && !exit->asks_host)
        note_target(simulator, block, next);
    return next;
}
