/* Gives code its addresses, fills in the fix-ups, and gathers code, data and symbols into the program.
 *
 * What must hold, and scheduler.c checks: every address fits the width that it was scheduled at, and every
 * jump's address or distance fits the ports of the control unit. */
#include "scheduler/link/link.h"

#include "scheduler/region/region.h"

#include <stdlib.h>
#include <string.h>

/* The entry, and then the others in the module's order. */
static Function *function_in_order(const Backend *backend, uint32_t index)
{
    uint32_t entry = backend->module->entry;
    return &backend->functions[index ? index - (index <= entry) : entry];
}

uint32_t link_place_code(Backend *backend)
{
    uint32_t address = 0;
    for (uint32_t index = 0; index < backend->module->functions.count; index++) {
        Function *function = function_in_order(backend, index);
        if (!function->is_reached)
            continue;
        uint32_t start = address;
        ARRAY_EACH (region, function->regions) {
            function->node_addresses[region->nodes.items[0]] = region->address =
                address - region->code.skipped;
            address = region->address + region->code.instructions.count;
        }
        /* Every function has an address of its own, and a last call has somewhere to return to. */
        function->size =
            address - start + (address == start || !ARRAY_LAST(function->regions).code.instructions.count);
        address = start + function->size;
    }
    return address;
}

static uint64_t address_of(const Backend *backend, const Function *user, Operand operand)
{
    if (operand.kind == OPERAND_GLOBAL)
        return backend->data.global_addresses[operand.id] + (uint64_t)operand.offset;
    if (operand.kind == OPERAND_NODE)
        return (uint32_t)(user->node_addresses[operand.id] + (uint64_t)operand.offset);
    const Function *function = &backend->functions[operand.id];
    if (!function->is_reached)
        return 0;
    NodeId landing = operand.kind == OPERAND_BLOCK ? function->source->body->landings[operand.offset] : NO_ID;
    /* No jump that can run leads to a block without a landing. */
    return function->node_addresses[landing == NO_ID || function->node_addresses[landing] == NO_ID ? CFG_ENTRY
                                                                                                   : landing];
}

static uint64_t target_of(const Backend *backend, const Region *region, const Fixup *fixup)
{
    Operand target = fixup->late.target;
    if (target.kind == OPERAND_UNDEFINED)
        return (uint64_t)region->address + fixup->jump;
    return target.kind == OPERAND_NUMBER ? region->address + (uint64_t)target.offset
                                         : address_of(backend, region->function, target);
}

uint64_t link_relative_reach(const Backend *backend, uint32_t size)
{
    uint64_t reach = 0;
    ARRAY_EACH (id, backend->bottom_up)
        ARRAY_EACH (region, backend->functions[*id].regions)
            ARRAY_EACH (fixup, region->code.fixups) {
                uint64_t jump = (uint64_t)region->address + fixup->jump;
                /* The address of a jump itself is wanted to compute a distance at run time. */
                if (fixup->late.target.kind == OPERAND_UNDEFINED)
                    reach = MAX(reach, MAX(jump, size - jump));
                if (!fixup->late.is_relative)
                    continue;
                uint64_t target = target_of(backend, region, fixup);
                reach = MAX(reach, target < jump ? jump - target : target - jump + 1);
            }
    return reach;
}

static SpaceId space_of(const Backend *backend, Operand operand)
{
    return operand.kind == OPERAND_GLOBAL ? backend->module->globals.items[operand.id].space
                                          : machine_code_space(backend->target->machine);
}

static void apply_fixup(const Backend *backend, const Region *region, const Fixup *fixup, Program *program)
{
    LateAddress late = fixup->late;
    uint64_t bits = target_of(backend, region, fixup);
    bits -= late.is_relative ? (uint64_t)region->address + fixup->jump : 0;
    bits = late.bits ? bits >> late.shift & bits_mask(late.bits) : bits;
    bool is_address = !late.is_relative && !late.bits && late.target.kind != OPERAND_UNDEFINED;
    Immediate immediate = {bits_extend(bits, fixup->field_bits, fixup->sign_extends),
                           is_address ? space_of(backend, late.target) : NO_ID};
    Instruction *instruction = &program->instructions.items[region->address + fixup->instruction];
    if (fixup->bus == NO_ID)
        instruction->long_immediates.items[fixup->index].value = immediate;
    ARRAY_EACH (move, instruction->moves)
        if (move->bus == fixup->bus)
            move->source.immediate = immediate;
}

static void link_function(Arena *arena, const Backend *backend, const Function *function, Program *program)
{
    const char *name = arena_string(arena, function->source->name);
    uint32_t start = program->instructions.count;
    ARRAY_PUSH(arena, program->symbols, (Symbol){name, SYMBOL_PROCEDURE, true, NO_ID, start});
    ARRAY_EACH (region, function->regions) {
        uint32_t skipped = region->code.skipped;
        if (region->address + skipped != start && region->code.instructions.count)
            ARRAY_PUSH(arena, program->symbols,
                       (Symbol){arena_format(arena, "%s_n%u", name, region->nodes.items[0]), SYMBOL_CODE,
                                false, NO_ID, region->address + skipped});
        for (uint32_t index = skipped; index < region->code.instructions.count; index++)
            ARRAY_PUSH(arena, program->instructions, region->code.instructions.items[index]);
        ARRAY_EACH (fixup, region->code.fixups)
            if (fixup->instruction >= skipped)
                apply_fixup(backend, region, fixup, program);
    }
    while (program->instructions.count < start + function->size)
        ARRAY_PUSH(arena, program->instructions, (Instruction){0});
}

static void link_global(Arena *arena, const Backend *backend, uint32_t id, Program *program)
{
    const Global *global = &backend->module->globals.items[id];
    DataSection section = {global->space, backend->data.global_addresses[id], global->size_bytes, NULL, {0}};
    ARRAY_PUSH(
        arena, program->symbols,
        (Symbol){arena_string(arena, global->name), SYMBOL_DATA, true, global->space, section.address});
    if (!global->size_bytes || global->is_heap_start)
        return;
    if (global->bytes || global->relocations.count)
        section.bytes = global->bytes ? ARENA_COPY(arena, global->bytes, global->size_bytes)
                                      : ARENA_NEW(arena, uint8_t, global->size_bytes);
    ARRAY_EACH (relocation, global->relocations) {
        section_write(program->machine, &section, relocation->offset_bytes, relocation->size_bytes,
                      address_of(backend, NULL, relocation->target), false);
        ARRAY_PUSH(arena, section.relocations,
                   (DataRelocation){relocation->offset_bytes, relocation->size_bytes,
                                    space_of(backend, relocation->target)});
    }
    ARRAY_PUSH(arena, program->data, section);
}

static int compare_sections(const void *first, const void *second)
{
    const DataSection *left = first, *right = second;
    if (left->space != right->space)
        return left->space < right->space ? -1 : 1;
    return (left->address > right->address) - (left->address < right->address);
}

void link_build_program(Arena *arena, const Backend *backend, uint64_t data_end, Program *program)
{
    *program = (Program){.machine = backend->target->machine};
    for (uint32_t index = 0; index < backend->module->functions.count; index++)
        if (function_in_order(backend, index)->is_reached)
            link_function(arena, backend, function_in_order(backend, index), program);
    for (uint32_t id = 0; id < backend->module->globals.count; id++)
        link_global(arena, backend, id, program);
    if (program->data.count)
        qsort(program->data.items, program->data.count, sizeof *program->data.items, compare_sections);
    if (backend->stack_pointer != NO_ID && !backend->switches_stacks && backend->data.stack_top >= data_end) {
        Terminal pointer = target_location(backend->target, backend->stack_pointer)->terminal;
        program->stack = (StackBounds){true, pointer.file, pointer.index, data_end};
    }
}
