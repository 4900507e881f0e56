/* Steps whose operands must be in certain registers, and that overwrite others. */
#include "scheduler/allocate/allocator.h"
#include "scheduler/module/call_graph.h"

typedef struct {
    RegisterId *inputs, *outputs; /* NO_ID for an input that stays as it is */
    RegisterSet lost;             /* all those, and what else the step overwrites */
} Constraints;

static RegisterId take_any(const Allocator *allocator, Constraints *constraints, const RegisterSet *taken,
                           Operand operand)
{
    RegisterId own = operand.kind == OPERAND_VALUE ? allocator->lives[operand.id].holder : NO_ID;
    if (own != NO_ID && !registers_have(taken, own))
        return own;
    for (int must_be_free = 2; must_be_free--;)
        ARRAY_EACH (id, allocator->function->backend->pool)
            if (!registers_have(taken, *id) && (!must_be_free || allocator->contents[*id] == NO_ID)) {
                registers_add(&constraints->lost, *id);
                return *id;
            }
    return NO_ID;
}

static void constrain_call(const Allocator *allocator, const Step *step, Constraints *constraints)
{
    const RegisterId *registers = allocator->function->backend->pool.items;
    RegisterSet arguments = {0};
    for (uint32_t index = 1; index < step->inputs.count; index++)
        registers_add(&arguments, constraints->inputs[index] = registers[index - 1]);
    if (step->opcode == MACHINE_CALL)
        constraints->lost = call_clobbers(allocator->function, step);
    registers_unite(&constraints->lost, &arguments);
    for (uint32_t index = 0; index < step->outputs.count; index++)
        registers_add(&constraints->lost, constraints->outputs[index] = registers[index]);
    if (step->inputs.count && step->inputs.items[0].kind == OPERAND_VALUE)
        constraints->inputs[0] = take_any(allocator, constraints, &arguments, step->inputs.items[0]);
}

/* No output shares a register with an input, unless the source ties them or names it for both. */
static bool constrain_assembly(const Allocator *allocator, const Step *step, Constraints *constraints)
{
    const InlineAssembly *assembly = step->assembly;
    ARRAY_EACH (clobber, assembly->clobbers) {
        RegisterId id = target_find_register(allocator->target, clobber->file, clobber->index);
        if (id != NO_ID)
            registers_add(&constraints->lost, id);
    }
    for (int chooses = 0; chooses < 2; chooses++)
        for (uint32_t index = 0; index < assembly->operands.count; index++) {
            const AssemblyOperand *operand = &assembly->operands.items[index];
            bool is_output = index < step->outputs.count;
            uint32_t input = index - step->outputs.count;
            RegisterId *chosen = is_output ? &constraints->outputs[index] : &constraints->inputs[input];
            if (chooses != (operand->fixed.file == NO_ID))
                continue;
            if (!chooses)
                *chosen = target_find_register(allocator->target, operand->fixed.file, operand->fixed.index);
            else if (!is_output && operand->tied_output != NO_ID)
                *chosen = constraints->outputs[operand->tied_output];
            else if (is_output || operand->in_register || step->inputs.items[input].kind == OPERAND_VALUE)
                *chosen = take_any(allocator, constraints, &constraints->lost, NO_OPERAND);
            else
                continue;
            if (*chosen == NO_ID)
                return false;
            registers_add(&constraints->lost, *chosen);
        }
    if (assembly->may_call)
        ARRAY_EACH (id, allocator->function->backend->pool)
            registers_add(&constraints->lost, *id);
    return true;
}

/* The values that are needed soonest get the registers that are left. */
static void rescue_survivors(Allocator *allocator, const RegisterSet *lost, const RegisterSet *barred,
                             TransferArray *transfers)
{
    for (;;) {
        uint32_t nearest = NO_ID;
        REGISTERS_EACH (id, lost) {
            uint32_t value = allocator->contents[id];
            if (value != NO_ID &&
                (nearest == NO_ID || allocator->lives[value].next_use < allocator->lives[nearest].next_use))
                nearest = value;
        }
        if (nearest == NO_ID)
            return;
        const Lifetime *life = &allocator->lives[nearest];
        RegisterId old = life->holder;
        RegisterId refuge = life->constant.kind == OPERAND_UNDEFINED
                                ? choose_register(allocator, nearest, barred, old)
                                : NO_ID;
        if (refuge == NO_ID)
            save(allocator, nearest, transfers);
        release(allocator, nearest);
        if (refuge != NO_ID) {
            hold(allocator, nearest, refuge);
            ARRAY_PUSH(allocator->arena, *transfers,
                       (Transfer){operand_register(refuge), operand_register(old), NO_ID});
        }
    }
}

bool allocate_constrained_step(Allocator *allocator, Step *step, const int32_t *next_uses)
{
    Constraints constraints = {ids_unset(allocator->arena, step->inputs.count),
                               ids_unset(allocator->arena, step->outputs.count),
                               {{0}}};
    if (step->opcode != MACHINE_ASSEMBLY)
        constrain_call(allocator, step, &constraints);
    else if (!constrain_assembly(allocator, step, &constraints))
        return false;
    RegisterId stack_pointer = allocator->function->backend->stack_pointer;
    if (step->opcode == MACHINE_ASSEMBLY && registers_have(&constraints.lost, stack_pointer))
        return diagnostics_error(
            &allocator->function->diagnostics, step->place,
            "the inline assembly names %s, which is the stack pointer; choose another register",
            allocator->target->register_names[stack_pointer]);
    registers_unite(&allocator->function->clobbers, &constraints.lost);

    TransferArray transfers = {0};
    RegisterSet barred = constraints.lost;
    for (uint32_t index = 0; index < step->inputs.count; index++)
        if (constraints.inputs[index] != NO_ID) {
            Transfer transfer = {operand_register(constraints.inputs[index]),
                                 place_of(allocator, step->inputs.items[index]), NO_ID};
            ARRAY_PUSH(allocator->arena, transfers, transfer);
            registers_add(&barred, constraints.inputs[index]);
        }
    for (uint32_t index = 0; index < step->inputs.count; index++) {
        Operand *input = &step->inputs.items[index];
        if (input->kind == OPERAND_VALUE &&
            (allocator->lives[input->id].next_use = next_uses[index]) == NEVER_USED)
            release(allocator, input->id);
        if (constraints.inputs[index] != NO_ID &&
            (input->kind != OPERAND_UNDEFINED || step->opcode == MACHINE_ASSEMBLY))
            *input = operand_register(constraints.inputs[index]);
    }
    rescue_survivors(allocator, &constraints.lost, &barred, &transfers);
    emit_transfers(allocator, transfers, barred, cfg_node(allocator->cfg, allocator->node)->frequency);
    for (uint32_t index = 0; index < step->outputs.count; index++)
        hold(allocator, step->outputs.items[index].id, constraints.outputs[index]);
    return true;
}
