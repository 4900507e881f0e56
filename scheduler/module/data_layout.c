/* Small objects come first, so that as many as possible have addresses that fit a short immediate.
 *
 * What must hold: nothing stands at NULL, or beyond what the units' address ports hold; and two fixed frames
 * overlap only if no chain of calls, direct or indirect, leads from one function to the other. */
#include "scheduler/module/data_layout.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NEAR_SLOT_COUNT = 48, SMALL_OBJECT_BYTES = 8 };

typedef struct {
    uint64_t size_bytes, alignment_bytes, rank;
    uint64_t *address;
    uint32_t order;
} DataObject;
typedef ARRAY(DataObject) DataObjectArray;

static int compare_items(const void *first, const void *second)
{
    const DataObject *left = first, *right = second;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

uint64_t data_place_objects(const Cfg *cfg, uint64_t start, uint64_t *offsets)
{
    for (uint32_t index = 0; index < cfg->frame.count; index++) {
        start = bits_align_up(start, MAX(cfg->frame.items[index].alignment_bytes, 1));
        if (offsets)
            offsets[index] = start;
        start += cfg->frame.items[index].size_bytes;
    }
    return start;
}

/* Two functions share memory unless one can be running beneath the other. */
static DataObject overlay_frames(Backend *backend)
{
    DataObject area = {.alignment_bytes = backend->target->word_bytes,
                       .address = &backend->data.fixed_frames};
    uint64_t below = 0, level_end = 0;
    uint32_t level = 0;
    ARRAY_EACH (id, backend->bottom_up) {
        Function *function = &backend->functions[*id];
        if (function->level != level)
            below = level_end;
        level = function->level;
        ARRAY_EACH (callee, function->callees) {
            const Function *other = &backend->functions[*callee];
            function->frame_start =
                MAX(function->frame_start, other->level == level ? below : other->frame_end);
        }
        function->frame_end = function->frame_start;
        if (function->source && !function->has_stack_frame) {
            function->frame_end = data_place_objects(function->cfg, function->frame_start, NULL);
            ARRAY_EACH (object, function->cfg->frame)
                area.alignment_bytes = MAX(area.alignment_bytes, object->alignment_bytes);
        }
        level_end = MAX(level_end, function->frame_end);
    }
    area.size_bytes = area.rank = level_end;
    return area;
}

static uint32_t count_memory_arguments(const Backend *backend)
{
    uint32_t most = 0;
    ARRAY_EACH (function, backend->module->functions)
        if (function->body)
            CFG_EACH_STEP (id, step, function->body)
                if (step->opcode == MACHINE_CALL || step->opcode == MACHINE_RETURN ||
                    step->opcode == MACHINE_ARGUMENTS)
                    most = MAX(most, MAX(step->inputs.count, step->outputs.count + 1));
    return most - MIN(most, backend->argument_registers);
}

static void add_own_items(Arena *arena, Backend *backend, DataObjectArray *items)
{
    const Target *target = backend->target;
    const AddressSpace *space = &target->machine->spaces.items[target->data_space];
    DataLayout *data = &backend->data;
    uint64_t word = target->word_bytes;
    bool has_room = space->max_address - space->min_address >= 32 * word * NEAR_SLOT_COUNT;
    data->near_slot_count = has_room && switches_for(backend->options, NULL) ? NEAR_SLOT_COUNT : 0;
    ARRAY_PUSH(
        arena, *items,
        (DataObject){data->near_slot_count * word, word, SMALL_OBJECT_BYTES + 1, &data->near_slots, 0});
    ARRAY_PUSH(arena, *items,
               (DataObject){count_memory_arguments(backend) * word, word, SMALL_OBJECT_BYTES + 2,
                            &data->argument_area, 0});
    DataObject frames = overlay_frames(backend);
    ARRAY_PUSH(arena, *items, frames);
    ARRAY_PUSH(arena, *items, (DataObject){0, word, UINT64_MAX, &data->far_slots, 0});
}

static uint64_t first_address(const Backend *backend, SpaceId id)
{
    uint64_t start = backend->target->machine->spaces.items[id].min_address;
    ARRAY_EACH (given, backend->options->data_starts)
        if (given->space == NO_ID || given->space == id)
            start = MAX(given->address, backend->target->machine->spaces.items[id].min_address);
    return start ? start : backend->target->word_bytes; /* no object stands at NULL */
}

static void lay_out_space(Arena *arena, Backend *backend, SpaceId space)
{
    DataObjectArray items = {0};
    for (uint32_t id = 0; id < backend->module->globals.count; id++) {
        const Global *global = &backend->module->globals.items[id];
        uint64_t *address = &backend->data.global_addresses[id];
        if (global->space == space)
            ARRAY_PUSH(
                arena, items,
                (DataObject){MAX(global->size_bytes, !global->is_heap_start), global->alignment_bytes,
                             global->is_heap_start ? UINT64_MAX : MAX(global->size_bytes, SMALL_OBJECT_BYTES),
                             address, 0});
    }
    if (space == backend->target->data_space)
        add_own_items(arena, backend, &items);
    if (!items.count)
        return;
    ARRAY_EACH (item, items)
        item->order = (uint32_t)(item - items.items);
    qsort(items.items, items.count, sizeof *items.items, compare_items);
    uint64_t next = first_address(backend, space);
    ARRAY_EACH (item, items) {
        *item->address = bits_align_up(next, MAX(item->alignment_bytes, 1));
        next = *item->address + item->size_bytes;
    }
}

/* The highest address that a word can hold and that every load-store unit of the space can take. */
static uint64_t highest_address(const Target *target, SpaceId space)
{
    uint64_t highest = MIN(target->machine->spaces.items[space].max_address, bits_mask(target->word_bits));
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++)
        ARRAY_EACH (alternative, target->alternatives[id])
            if (base_operations[id].access_maus &&
                (base_operations[id].operands[0].type == OPERAND_TYPE_ADDRESS ||
                 base_operations[id].flags & OPERATION_ADDS_OFFSET) &&
                target->machine->units.items[alternative->unit].space == space)
                highest =
                    MIN(highest,
                        bits_mask(target->machine->ports.items[alternative->operands[0].port].width_bits));
    return highest;
}

bool data_lay_out(Arena *arena, Backend *backend, Diagnostics *diagnostics)
{
    const Target *target = backend->target;
    backend->data.global_addresses = ARENA_NEW(arena, uint64_t, backend->module->globals.count);
    for (SpaceId space = 0; space < target->machine->spaces.count; space++)
        lay_out_space(arena, backend, space);
    uint64_t top = highest_address(target, target->data_space), given = backend->options->initial_stack;
    if (given > top)
        diagnostics_add(diagnostics, SEVERITY_WARNING, NOWHERE,
                        "--init-sp %" PRIu64 " lies beyond the data memory; the stack starts at its top",
                        given);
    backend->data.stack_top = (given && given < top ? given : top) &
                              -(uint64_t)MAX(backend->module->stack_alignment_bytes, target->word_bytes);
    return true;
}

uint64_t data_slot_address(const Backend *backend, uint32_t slot)
{
    const DataLayout *data = &backend->data;
    uint64_t word = backend->target->word_bytes;
    return slot < data->near_slot_count ? data->near_slots + slot * word
                                        : data->far_slots + (slot - data->near_slot_count) * word;
}

bool data_finish(Backend *backend, uint64_t *end, Diagnostics *diagnostics)
{
    const Target *target = backend->target;
    uint32_t slot_count = backend->data.near_slot_count;
    ARRAY_EACH (id, backend->bottom_up) {
        const Function *function = &backend->functions[*id];
        slot_count =
            MAX(slot_count, function->first_slot + (function->has_stack_frame ? 0 : function->slot_count));
    }
    *end = data_slot_address(backend, slot_count);
    for (SpaceId space = 0; space < target->machine->spaces.count; space++) {
        uint64_t needed = space == target->data_space ? *end : 0;
        for (uint32_t id = 0; id < backend->module->globals.count; id++) {
            const Global *global = &backend->module->globals.items[id];
            uint64_t *address = &backend->data.global_addresses[id];
            if (global->is_heap_start && global->space == space && space == target->data_space)
                *address = bits_align_up(*end, MAX(global->alignment_bytes, 1));
            else if (global->space == space)
                needed = MAX(needed, *address + global->size_bytes);
        }
        uint64_t highest = highest_address(target, space);
        if (needed && needed - 1 > highest)
            return diagnostics_error(diagnostics, (Place){target->machine->path, 0},
                                     "the program's data reaches address %" PRIu64
                                     ", and address space %s ends at %" PRIu64 "%s",
                                     needed - 1, target->machine->spaces.items[space].name, highest,
                                     highest < target->machine->spaces.items[space].max_address
                                         ? " for its units; widen their address ports"
                                         : "; raise its max-address");
    }
    return true;
}
