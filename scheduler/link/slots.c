/* What the scheduler leaves empty after a jump takes a copy of the code that the jump leads to, and the jump
 * skips that. After a branch, the copy gets the branch's guard. */
#include "scheduler/link/link.h"
#include "scheduler/region/region.h"

static bool writes_guard(const Machine *machine, const Instruction *instruction, GuardId guard)
{
    ARRAY_EACH (move, instruction->moves)
        if (terminals_coincide(move->destination, guard_terminal(&machine->guards.items[guard])))
            return true;
    return false;
}

/* Whether the guard shows in every delay slot what it showed to the jump. */
static bool guard_lasts(const Machine *machine, const Code *code, const Opening *opening)
{
    const Guard *guard = &machine->guards.items[opening->guard];
    if (guard->kind != GUARD_REGISTER)
        return false;
    uint32_t latency = machine->guard_latency_cycles + machine->files.items[guard->file].guard_latency_cycles;
    for (uint32_t index = opening->jump + 1 - MIN(latency, opening->jump + 1);
         index < opening->jump + machine->delay_slots; index++)
        if (writes_guard(machine, &code->instructions.items[index], opening->guard))
            return false;
    return true;
}

static bool can_copy(const Machine *machine, const Code *code, uint32_t index, GuardId guard)
{
    const Instruction *instruction = &code->instructions.items[index];
    ARRAY_EACH (move, instruction->moves) {
        if (move->destination.kind == TERMINAL_PORT && move->destination.operation != NO_ID &&
            machine->ports.items[move->destination.port].unit == machine->control_unit)
            return false;
        if (guard != NO_ID &&
            (move->guard != NO_ID || !(machine->guards.items[guard].buses & buses_only(move->bus))))
            return false;
    }
    return guard == NO_ID ||
           (!instruction->long_immediates.count && !(index && writes_guard(machine, instruction - 1, guard)));
}

/* An address cannot be copied if it counts from its own region, or may yet be changed by this pass. */
static bool is_fixed(const Code *code, const Fixup *fixup)
{
    ARRAY_EACH (opening, code->openings)
        if (opening->jump == fixup->jump)
            return false;
    return !fixup->late.is_relative && operand_is_constant(fixup->late.target) &&
           fixup->late.target.kind != OPERAND_NUMBER;
}

static uint32_t count_copies(const Region *destination, const Opening *opening)
{
    const Function *function = destination->function;
    const Code *source = &destination->code;
    ARRAY_EACH (node, destination->nodes)
        if (node_is_assembly(cfg_node(function->cfg, *node)))
            return 0;
    uint32_t count = 0;
    while (count < opening->idle_slots && count + 1 < source->instructions.count &&
           can_copy(function->target->machine, source, count, opening->guard))
        count++;
    ARRAY_EACH (fixup, source->fixups)
        count = is_fixed(source, fixup) ? count : MIN(count, fixup->instruction);
    return count;
}

static void fill(Region *region, const Opening *opening, const Region *destination)
{
    const Machine *machine = region->function->target->machine;
    Code *code = &region->code;
    const Code *source = &destination->code;
    if (opening->guard != NO_ID && !guard_lasts(machine, code, opening))
        return;
    uint32_t count = count_copies(destination, opening),
             first = opening->jump + machine->delay_slots + 1 - count;
    ARRAY_EACH (fixup, code->fixups)
        if (fixup->jump == opening->jump && fixup->late.target.kind == OPERAND_NODE)
            fixup->late.target.offset = count;
    for (uint32_t index = 0; index < count; index++) {
        Instruction *copy = &code->instructions.items[first + index];
        *copy = instruction_copy(region->arena, &source->instructions.items[index]);
        ARRAY_EACH (move, copy->moves)
            move->guard = opening->guard == NO_ID ? move->guard : opening->guard;
        code->filled_delay_slots += copy->moves.count || copy->long_immediates.count;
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
    ARRAY_EACH (region, function->regions)
        ARRAY_EACH (opening, region->code.openings)
            fill(region, opening, &function->regions.items[regions[opening->destination]]);
}
