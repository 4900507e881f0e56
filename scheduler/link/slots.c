/* What the scheduler leaves empty after a jump takes a copy of the code that runs next, and the jump skips
 * that. */
#include "scheduler/link/link.h"
#include "scheduler/region/region.h"

static bool can_move(const Machine *machine, const Code *code, uint32_t index)
{
    ARRAY_EACH (move, code->instructions.items[index].moves)
        if (move->destination.kind == TERMINAL_PORT && move->destination.operation != NO_ID &&
            machine->ports.items[move->destination.port].unit == machine->control_unit)
            return false;
    return true;
}

static void fill(Region *region, const Region *destination)
{
    Code *code = &region->code;
    const Code *source = &destination->code;
    const Function *function = region->function;
    uint32_t count = 0, first = code->instructions.count - code->idle_slots;
    uint32_t jump = code->instructions.count - function->target->machine->delay_slots - 1;
    ARRAY_EACH (node, destination->nodes)
        if (node_is_assembly(cfg_node(function->cfg, *node)))
            return;
    while (count < MIN(code->idle_slots, source->instructions.count - MIN(source->instructions.count, 1)) &&
           can_move(function->target->machine, source, count))
        count++;
    /* An address cannot be copied if it counts from its own region, or may yet be changed by this pass. */
    ARRAY_EACH (fixup, source->fixups)
        if (fixup->late.is_relative || !operand_is_constant(fixup->late.target) ||
            fixup->late.target.kind == OPERAND_NUMBER ||
            (source->idle_slots &&
             fixup->jump + function->target->machine->delay_slots + 1 == source->instructions.count))
            count = MIN(count, fixup->instruction);
    first += code->idle_slots - count;
    ARRAY_EACH (fixup, code->fixups)
        if (fixup->jump == jump && fixup->late.target.kind == OPERAND_NODE)
            fixup->late.target.offset = count;
    for (uint32_t index = 0; index < count; index++) {
        code->instructions.items[first + index] =
            instruction_copy(region->arena, &source->instructions.items[index]);
        code->filled_delay_slots++;
    }
    for (uint32_t index = 0, total = source->fixups.count; index < total; index++) {
        Fixup fixup = source->fixups.items[index];
        if (fixup.instruction >= count)
            continue;
        fixup.instruction += first;
        fixup.jump = NO_ID;
        ARRAY_PUSH(region->arena, code->fixups, fixup);
    }
}

void link_fill_delay_slots(Function *function)
{
    uint32_t *regions = ids_unset(function->arena, function->cfg->nodes.count);
    for (uint32_t index = 0; index < function->regions.count; index++)
        regions[function->regions.items[index].nodes.items[0]] = index;
    ARRAY_EACH (region, function->regions) {
        Operand destination = ARRAY_LAST(region->items).destination;
        if (region->code.idle_slots && destination.kind == OPERAND_NODE &&
            &function->regions.items[regions[destination.id]] != region)
            fill(region, &function->regions.items[regions[destination.id]]);
    }
}
