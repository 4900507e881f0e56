/* A sum through a slow operation of the machine's own, as in s = dot4(s, a, b), waits for that operation at
 * every step. So it is split into several sums that take turns, and are added up at the end. In a loop they
 * rotate through as many phis, and unrolling then renames the rotation away.
 *
 * What must hold:
 * - The operation only computes, and by its DAG it adds something to one input that does not depend on that
 *   input. Additions wrap, so their order does not matter; no port or operand is narrower than they are.
 * - Nothing but the next step uses a partial sum. After a loop, only the whole sum is used. */
#include "compile/ir/instructions.h"
#include "compile/ir/passes.h"
#include "compile/ir/tuning.h"
#include "machine/dag.h"
#include "support/bits.h"

#include <math.h>

typedef struct {
    ValueArray steps; /* calls of one function, in one block */
    unsigned operand; /* that takes the sum so far */
    IrValue phi;      /* that brings the sum around a loop of that block alone, or NULL */
} Chain;

static bool is_same_value(DagValue a, DagValue b)
{
    return a.kind == b.kind && a.index == b.index;
}

static bool adds_input(OperationId operation, uint32_t input, unsigned width_bits)
{
    bool is_long = width_bits == 64;
    return operation == (is_long ? OPERATION_ADD64 : OPERATION_ADD) ||
           (!input && (operation == (is_long ? OPERATION_SUB64 : OPERATION_SUB) ||
                       operation == (is_long ? OPERATION_MAC64 : OPERATION_MAC)));
}

/* Whether the value reaches the output by additions alone, and by just one way. */
static bool is_only_added(const Machine *machine, const Dag *dag, DagValue value, unsigned width_bits)
{
    uint32_t user = NO_ID;
    for (uint32_t index = 0; index < dag->steps.count; index++) {
        const DagStep *step = &dag->steps.items[index];
        for (uint32_t input = 0; input < machine->operations.items[step->operation].input_count; input++) {
            if (!is_same_value(step->inputs[input], value))
                continue;
            if (user != NO_ID || !adds_input(step->operation, input, width_bits))
                return false;
            user = index;
        }
    }
    if (user == NO_ID)
        return is_same_value(dag->outputs[0], value);
    return is_only_added(machine, dag, (DagValue){.kind = DAG_RESULT, .index = user}, width_bits);
}

static bool is_whole(const Compilation *compilation, OperationId id, uint32_t operand, unsigned width_bits)
{
    return compilation->machine->operations.items[id].operands[operand].width_bits >= width_bits &&
           target_port_bits(&compilation->target, id, operand) >= width_bits;
}

static bool accumulates(const Compilation *compilation, IrValue call, unsigned operand)
{
    const Step *model = instruction_of(compilation, direct_callee(call));
    LLVMTypeRef type = LLVMTypeOf(call);
    if (!model || model->opcode != MACHINE_OPERATION || model->is_volatile ||
        (!is_integer_of(type, 32) && !is_integer_of(type, 64)) ||
        LLVMTypeOf(LLVMGetOperand(call, operand)) != type)
        return false;
    const Operation *operation = &compilation->machine->operations.items[model->operation];
    unsigned width_bits = ir_width(call);
    return !operation->flags && operation->dag_count && operation->output_count == 1 &&
           operation->input_count == LLVMGetNumArgOperands(call) &&
           is_whole(compilation, model->operation, operand, width_bits) &&
           is_whole(compilation, model->operation, operation->input_count, width_bits) &&
           is_only_added(compilation->machine, &operation->dags[0],
                         (DagValue){.kind = DAG_INPUT, .index = operand}, width_bits);
}

static bool continues(IrValue step, IrValue earlier, unsigned operand)
{
    return direct_callee(earlier) && direct_callee(step) == direct_callee(earlier) && has_one_use(earlier) &&
           LLVMGetOperand(step, operand) == earlier &&
           LLVMGetInstructionParent(step) == LLVMGetInstructionParent(earlier);
}

/* A phi that passes a value on after a loop, in a block that only the loop leads to. */
static bool is_exit_phi(IrValue user, LLVMBasicBlockRef loop)
{
    return LLVMIsAPHINode(user) && LLVMCountIncoming(user) == 1 && LLVMGetIncomingBlock(user, 0) == loop;
}

static IrValue find_loop_phi(const Chain *chain)
{
    IrValue last = ARRAY_LAST(chain->steps),
            phi = LLVMIsAPHINode(LLVMGetOperand(chain->steps.items[0], chain->operand));
    LLVMBasicBlockRef block = LLVMGetInstructionParent(last);
    if (!phi || LLVMGetInstructionParent(phi) != block || !has_one_use(phi) || LLVMCountIncoming(phi) != 2)
        return NULL;
    unsigned around = LLVMGetIncomingBlock(phi, 1) == block;
    if (LLVMGetIncomingBlock(phi, around) != block || LLVMGetIncomingValue(phi, around) != last)
        return NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(last); use; use = LLVMGetNextUse(use))
        if (LLVMGetUser(use) != phi && !is_exit_phi(LLVMGetUser(use), block))
            return NULL;
    return phi;
}

static Chain follow_chain(Arena *arena, IrValue first, unsigned operand)
{
    Chain chain = {.operand = operand};
    ARRAY_PUSH(arena, chain.steps, first);
    for (IrValue step = first;
         has_one_use(step) && continues(LLVMGetUser(LLVMGetFirstUse(step)), step, operand);) {
        step = LLVMGetUser(LLVMGetFirstUse(step));
        ARRAY_PUSH(arena, chain.steps, step);
    }
    chain.phi = find_loop_phi(&chain);
    return chain;
}

/* Enough to cover the latency, if the rest of the block runs as fast as it ever could. */
static uint32_t count_sums(const Compilation *compilation, const Chain *chain)
{
    const Target *target = &compilation->target;
    IrValue first = chain->steps.items[0];
    double work = 0;
    BLOCK_EACH(instruction, LLVMGetInstructionParent(first))
    work += target_instruction_work(target, instruction);
    double cycles_for_step =
        fmax(1, work * ACCUMULATOR_WORK_SHARE / chain->steps.count / target_work_in(target, 1));
    uint32_t latency =
                 target_latency_cycles(target, instruction_of(compilation, direct_callee(first))->operation),
             count = 1;
    while (count * cycles_for_step < latency && 2 * count <= ACCUMULATOR_LIMIT &&
           2 * count * ACCUMULATOR_REGISTER_DIVISOR <= target->word_registers.count &&
           (chain->phi || 2 * count * ACCUMULATOR_LEAST_STEPS <= chain->steps.count))
        count *= 2;
    return count;
}

static IrValue add_up(const Ir *ir, const IrValue *sums, uint32_t count)
{
    if (count == 1)
        return sums[0];
    IrValue left = add_up(ir, sums, count / 2);
    return ir_binary(ir, LLVMAdd, left, add_up(ir, sums + count / 2, count - count / 2));
}

static IrValue add_phi(const Ir *ir, IrValue before, IrValue value, LLVMBasicBlockRef from)
{
    ir_before(ir, before);
    IrValue phi = LLVMBuildPhi(ir->builder, LLVMTypeOf(value), "");
    LLVMAddIncoming(phi, &value, &from, 1);
    return phi;
}

static void split_chain(Compilation *compilation, const Chain *chain, uint32_t count)
{
    const Ir *ir = &compilation->ir;
    IrValue last = ARRAY_LAST(chain->steps), zero = LLVMConstNull(LLVMTypeOf(last));
    LLVMBasicBlockRef block = LLVMGetInstructionParent(last);
    ValueArray users = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(last); use; use = LLVMGetNextUse(use))
        if (LLVMGetUser(use) != chain->phi)
            ARRAY_PUSH(compilation->scratch, users, LLVMGetUser(use));

    /* Each step takes the sum that has waited longest. The last `count` are the sums at the end. */
    IrValue *queue = ARENA_NEW(compilation->scratch, IrValue, count + chain->steps.count),
            *sums = queue + chain->steps.count;
    unsigned around = chain->phi && LLVMGetIncomingBlock(chain->phi, 1) == block;
    queue[0] = LLVMGetOperand(chain->steps.items[0], chain->operand);
    for (uint32_t index = 1; index < count; index++)
        queue[index] =
            chain->phi ? add_phi(ir, chain->phi, zero, LLVMGetIncomingBlock(chain->phi, !around)) : zero;
    for (uint32_t index = 0; index < chain->steps.count; index++) {
        LLVMSetOperand(chain->steps.items[index], chain->operand, queue[index]);
        queue[count + index] = chain->steps.items[index];
    }
    if (chain->phi) {
        LLVMSetOperand(chain->phi, around, sums[0]);
        for (uint32_t index = 1; index < count; index++)
            LLVMAddIncoming(queue[index], &sums[index], &block, 1);
    }

    IrValue total = NULL;
    ARRAY_EACH (user, users) {
        if (chain->phi || !total) {
            IrValue place = chain->phi ? *user : LLVMGetNextInstruction(last);
            while (LLVMIsAPHINode(place))
                place = LLVMGetNextInstruction(place);
            ir_before(ir, place);
            total = add_up(ir, sums, count);
        }
        if (chain->phi)
            replace_instruction(*user, total);
        for (int index = 0; !chain->phi && index < LLVMGetNumOperands(*user); index++)
            if (LLVMGetOperand(*user, index) == last)
                LLVMSetOperand(*user, index, total);
    }
}

static ValueArray find_slow_calls(Compilation *compilation, IrValue function)
{
    ValueArray calls = {0};
    INSTRUCTIONS_EACH(call, function)
    {
        const Step *model = direct_callee(call) ? instruction_of(compilation, direct_callee(call)) : NULL;
        if (model && model->opcode == MACHINE_OPERATION && model->operation >= BASE_OPERATION_COUNT &&
            target_latency_cycles(&compilation->target, model->operation) > 1)
            ARRAY_PUSH(compilation->scratch, calls, call);
    }
    return calls;
}

void split_accumulators(Compilation *compilation, IrValue function)
{
    if (!is_for_speed(function) || !find_slow_calls(compilation, function).count)
        return;
    run_function_passes(compilation, function, "loop-simplify,lcssa");
    ValueArray calls = find_slow_calls(compilation, function);
    Map chained = {.arena = compilation->scratch};
    ARRAY_EACH (call, calls)
        for (unsigned operand = 0; operand < LLVMGetNumArgOperands(*call); operand++) {
            if (map_get_number(&chained, (uintptr_t)*call) != NO_ID ||
                !accumulates(compilation, *call, operand))
                continue;
            Chain chain = follow_chain(compilation->scratch, *call, operand);
            uint32_t count = count_sums(compilation, &chain);
            if (count == 1)
                continue;
            ARRAY_EACH (step, chain.steps)
                map_put_number(&chained, (uintptr_t)*step, 0);
            split_chain(compilation, &chain, count);
        }
}
