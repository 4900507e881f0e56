#include "scheduler/link/link.h"

#include "scheduler/region/region.h"

#include <stdlib.h>
#include <string.h>

/* The entry, and then the others in the module's order. */
static Function *function_in_order(const Compilation *compilation, uint32_t index)
{
    uint32_t entry = compilation->module->entry;
    return &compilation->functions[index ? index - (index <= entry) : entry];
}

uint32_t link_place_code(Compilation *compilation)
{
    uint32_t address = 0;
    for (uint32_t index = 0; index < compilation->module->functions.count; index++) {
        Function *function = function_in_order(compilation, index);
        if (!function->is_reached)
            continue;
        uint32_t start = address;
        function->node_addresses = ids_unset(function->arena, function->cfg->nodes.count);
        ARRAY_EACH (region, function->regions) {
            function->node_addresses[region->nodes.items[0]] = region->address = address;
            address += region->code.instructions.count;
        }
        /* Every function has an address of its own, and a last call has somewhere to return to. */
        function->size =
            address - start + (address == start || !ARRAY_LAST(function->regions).code.instructions.count);
        address = start + function->size;
    }
    return address;
}

static uint64_t address_of(const Compilation *compilation, const Function *user, Operand operand)
{
    if (operand.kind == OPERAND_GLOBAL)
        return compilation->data.global_addresses[operand.id] + (uint64_t)operand.offset;
    if (operand.kind == OPERAND_NODE)
        return user->node_addresses[operand.id] + (uint64_t)operand.offset;
    const Function *function = &compilation->functions[operand.id];
    if (!function->is_reached)
        return 0;
    NodeId landing = operand.kind == OPERAND_BLOCK ? function->cfg->landings[operand.offset] : NO_ID;
    /* No jump that can run leads to a block without a landing. */
    return function->node_addresses[landing == NO_ID || function->node_addresses[landing] == NO_ID ? CFG_ENTRY
                                                                                                   : landing];
}

static SpaceId space_of(const Compilation *compilation, Operand operand)
{
    return operand.kind == OPERAND_GLOBAL ? compilation->module->globals.items[operand.id].space
                                          : machine_code_space(compilation->target->machine);
}

static void apply_fixup(const Compilation *compilation, const Region *region, const Fixup *fixup,
                        Program *program)
{
    Late late = fixup->late;
    uint64_t jump = (uint64_t)region->address + fixup->jump, bits = jump;
    if (late.target.kind == OPERAND_NUMBER)
        bits = region->address + (uint64_t)late.target.offset;
    else if (late.target.kind != OPERAND_UNDEFINED)
        bits = address_of(compilation, region->function, late.target);
    bits -= late.is_relative ? jump : 0;
    bits = late.bits ? bits >> late.shift & bits_mask(late.bits) : bits;
    bool is_address = !late.is_relative && !late.bits && late.target.kind != OPERAND_UNDEFINED;
    Immediate immediate = {bits_extend(bits, fixup->field_bits, fixup->sign_extends),
                           is_address ? space_of(compilation, late.target) : NO_ID};
    Instruction *instruction = &program->instructions.items[region->address + fixup->instruction];
    if (fixup->bus == NO_ID)
        instruction->long_immediates.items[fixup->index].value = immediate;
    ARRAY_EACH (move, instruction->moves)
        if (move->bus == fixup->bus)
            move->source.immediate = immediate;
}

static void link_function(Arena *arena, const Compilation *compilation, const Function *function,
                          Program *program)
{
    const char *name = arena_string(arena, function->source->name);
    uint32_t start = program->instructions.count;
    ARRAY_PUSH(arena, program->symbols, (Symbol){name, SYMBOL_PROCEDURE, true, NO_ID, start});
    ARRAY_EACH (region, function->regions) {
        if (region->address != start && region->code.instructions.count)
            ARRAY_PUSH(arena, program->symbols,
                       (Symbol){arena_format(arena, "%s_n%u", name, region->nodes.items[0]), SYMBOL_CODE,
                                false, NO_ID, region->address});
        ARRAY_EACH (instruction, region->code.instructions)
            ARRAY_PUSH(arena, program->instructions, instruction_copy(arena, instruction));
        ARRAY_EACH (fixup, region->code.fixups)
            apply_fixup(compilation, region, fixup, program);
    }
    while (program->instructions.count < start + function->size)
        ARRAY_PUSH(arena, program->instructions, (Instruction){0});
}

static void link_global(Arena *arena, const Compilation *compilation, uint32_t id, Program *program)
{
    const Global *global = &compilation->module->globals.items[id];
    DataSection section = {
        global->space, compilation->data.global_addresses[id], global->size_bytes, NULL, {0}};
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
                      address_of(compilation, NULL, relocation->target), false);
        ARRAY_PUSH(arena, section.relocations,
                   (DataRelocation){relocation->offset_bytes, relocation->size_bytes,
                                    space_of(compilation, relocation->target)});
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

void link_build_program(Arena *arena, const Compilation *compilation, uint64_t data_end, Program *program)
{
    *program = (Program){.machine = compilation->target->machine};
    for (uint32_t index = 0; index < compilation->module->functions.count; index++)
        if (function_in_order(compilation, index)->is_reached)
            link_function(arena, compilation, function_in_order(compilation, index), program);
    for (uint32_t id = 0; id < compilation->module->globals.count; id++)
        link_global(arena, compilation, id, program);
    if (program->data.count)
        qsort(program->data.items, program->data.count, sizeof *program->data.items, compare_sections);
    if (compilation->stack_pointer != NO_ID && !compilation->switches_stacks &&
        compilation->data.stack_top >= data_end) {
        Terminal pointer = target_location(compilation->target, compilation->stack_pointer)->terminal;
        program->stack = (StackBounds){true, pointer.file, pointer.index, data_end};
    }
}
