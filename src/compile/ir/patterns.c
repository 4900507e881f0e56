/* Selects custom operations from plain code.
 *
 * An operation's DAG is built as a function and simplified as the program was, so that both are in LLVM's
 * canonical form. A match is then a walk down both at once, which tries commutative operands both ways round.
 */
#include "compile/ir/instructions.h"
#include "compile/ir/meaning.h"
#include "compile/ir/passes.h"
#include "machine/dag.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    OperationId operation;
    IrValue function;
    IrValue *roots; /* one for each output */
    uint32_t size;  /* in instructions */
} Pattern;

enum { PATTERN_LIMIT = 96, STEP_LIMIT = 2000 };

/* Pairs of a value of the pattern and one of the program: first those that agree, then those still to
 * compare. */
typedef struct {
    IrValue wanted, found;
} Pair;

typedef struct {
    Pair pairs[4 * PATTERN_LIMIT];
    uint32_t count, steps;
} Match;

static LLVMTypeRef operand_type(const Ir *ir, OperandKind kind)
{
    if (kind.type == OPERAND_TYPE_FLOAT && kind.width_bits >= 32)
        return kind.width_bits == 32 ? ir->f32 : ir->f64;
    return kind.width_bits > 32 ? ir->i64 : ir->i32;
}

static bool is_candidate(const Compilation *compilation, OperationId id)
{
    const Operation *operation = &compilation->machine->operations.items[id];
    if (!operation->dag_count || !operation->output_count || operation->flags & ~OPERATION_MAY_TRAP ||
        operation->shares_state_with.count || !target_can_use(&compilation->target, id))
        return false;
    for (uint32_t index = 0; index < operation->input_count + operation->output_count; index++)
        if (operation->operands[index].width_bits > compilation->abi.word_bits)
            return false;
    return true;
}

/* The outputs go to volatile stores, which simplification leaves in place. */
static bool build_pattern(Compilation *compilation, const Dag *dag, Pattern *pattern)
{
    const Ir *ir = &compilation->ir;
    const Operation *operation = &compilation->machine->operations.items[pattern->operation];
    LLVMTypeRef types[OPERATION_OPERAND_LIMIT + 1];
    IrValue inputs[OPERATION_OPERAND_LIMIT], outputs[OPERATION_OPERAND_LIMIT];
    for (uint32_t index = 0; index < operation->input_count; index++)
        types[index] = operand_type(ir, operation->operands[index]);
    types[operation->input_count] = ir->pointer;
    pattern->function = LLVMAddFunction(
        ir->module, "", LLVMFunctionType(ir->void_type, types, operation->input_count + 1, false));
    ir_enter(ir, LLVMAppendBasicBlockInContext(ir->context, pattern->function, ""));
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    for (uint32_t index = 0; index < operation->input_count; index++)
        inputs[index] = ir_reinterpret(ir, LLVMGetParam(pattern->function, index),
                                       ir_integer_type(ir, type_width_bits(ir, types[index])), false);
    Meaning meaning = {.compilation = compilation};
    if (!build_dag_meaning(&meaning, operation, dag, inputs, outputs))
        return false;
    IrValue stores[OPERATION_OPERAND_LIMIT];
    for (uint32_t index = 0; index < operation->output_count; index++) {
        OperandKind kind = operation->operands[operation->input_count + index];
        LLVMTypeRef type = ir_width(outputs[index]) == 1 ? ir->i1 : operand_type(ir, kind);
        stores[index] = ir_store(ir, ir_reinterpret(ir, outputs[index], type, false),
                                 LLVMGetLastParam(pattern->function), 1);
        LLVMSetVolatile(stores[index], true);
    }
    LLVMBuildRetVoid(ir->builder);
    run_function_passes(
        compilation, pattern->function,
        "early-cse,instcombine<no-verify-fixpoint>,reassociate,instcombine<no-verify-fixpoint>");
    pattern->roots = ARENA_NEW(compilation->arena, IrValue, operation->output_count);
    uint32_t root_count = 0;
    INSTRUCTIONS_EACH(instruction, pattern->function)
    {
        if (LLVMIsAStoreInst(instruction) && root_count < operation->output_count &&
            LLVMIsAInstruction(LLVMGetOperand(instruction, 0)))
            pattern->roots[root_count++] = LLVMGetOperand(instruction, 0);
        else if (!LLVMIsAReturnInst(instruction))
            pattern->size +=
                LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction) ? PATTERN_LIMIT : 1;
    }
    return root_count == operation->output_count && pattern->size < PATTERN_LIMIT;
}

static IrValue found_for(const Match *match, uint32_t count, IrValue wanted)
{
    for (uint32_t index = 0; index < count; index++)
        if (match->pairs[index].wanted == wanted)
            return match->pairs[index].found;
    return NULL;
}

static bool is_commutative(IrValue instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd:
    case LLVMMul:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
    case LLVMFAdd:
    case LLVMFMul:
        return true;
    case LLVMICmp:
        return LLVMGetICmpPredicate(instruction) == LLVMIntEQ ||
               LLVMGetICmpPredicate(instruction) == LLVMIntNE;
    default:
        return is_intrinsic_call(instruction, "llvm.smin") || is_intrinsic_call(instruction, "llvm.smax") ||
               is_intrinsic_call(instruction, "llvm.umin") || is_intrinsic_call(instruction, "llvm.umax");
    }
}

/* With no bit in common, these three are one operation, and LLVM writes it as `or`. */
static bool does_the_same(IrValue wanted, IrValue found)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(wanted);
    if (LLVMGetInstructionOpcode(found) == LLVMOr && LLVMGetIsDisjoint(found) &&
        (opcode == LLVMAdd || opcode == LLVMXor))
        return true;
    return LLVMGetInstructionOpcode(found) == opcode &&
           LLVMGetNumOperands(wanted) == LLVMGetNumOperands(found) &&
           (opcode != LLVMICmp || LLVMGetICmpPredicate(wanted) == LLVMGetICmpPredicate(found)) &&
           (opcode != LLVMFCmp || LLVMGetFCmpPredicate(wanted) == LLVMGetFCmpPredicate(found));
}

/* Compares the pairs from `next` on. After a failure, `count` is as it was. */
static bool compare_pairs(Match *match, uint32_t next)
{
    if (next == match->count)
        return true;
    Pair pair = match->pairs[next];
    IrValue known = found_for(match, next, pair.wanted);
    if (++match->steps > STEP_LIMIT || LLVMTypeOf(pair.wanted) != LLVMTypeOf(pair.found))
        return false;
    if (known || LLVMIsAArgument(pair.wanted))
        return (!known || known == pair.found) && compare_pairs(match, next + 1);
    if (!LLVMIsAInstruction(pair.wanted))
        return pair.wanted == pair.found && compare_pairs(match, next + 1);
    if (!LLVMIsAInstruction(pair.found) || !does_the_same(pair.wanted, pair.found))
        return false;
    uint32_t count = match->count;
    for (int swaps = 0; swaps <= is_commutative(pair.wanted); swaps++) {
        for (int index = 0; index < LLVMGetNumOperands(pair.wanted); index++)
            /* The flag of abs only says whether the smallest number may occur. */
            if (index != 1 || !is_intrinsic_call(pair.wanted, "llvm.abs"))
                match->pairs[match->count++] =
                    (Pair){LLVMGetOperand(pair.wanted, index),
                           LLVMGetOperand(pair.found, index < 2 ? index ^ swaps : index)};
        if (compare_pairs(match, next + 1))
            return true;
        match->count = count;
    }
    return false;
}

static bool extend_match(Match *match, IrValue wanted, IrValue found)
{
    match->steps = 0;
    match->pairs[match->count++] = (Pair){wanted, found};
    if (compare_pairs(match, match->count - 1))
        return true;
    match->count--;
    return false;
}

static bool comes_before(IrValue value, IrValue instruction)
{
    if (!LLVMIsAInstruction(value) ||
        LLVMGetInstructionParent(value) != LLVMGetInstructionParent(instruction))
        return true;
    while (value && value != instruction)
        value = LLVMGetNextInstruction(value);
    return value != NULL;
}

/* Further outputs are looked for nearby in the same block. Returns the earliest output, or NULL. */
static IrValue match_outputs(const Pattern *pattern, uint32_t output_count, IrValue first, Match *match)
{
    enum { REACH = 32 };
    IrValue earliest = first, start = first;
    if (!extend_match(match, pattern->roots[0], first))
        return NULL;
    for (int step = 0; output_count > 1 && step < REACH && LLVMGetPreviousInstruction(start); step++)
        start = LLVMGetPreviousInstruction(start);
    for (uint32_t output = 1; output < output_count; output++) {
        IrValue other = start;
        for (int step = 0; other && !extend_match(match, pattern->roots[output], other); step++)
            other = step < 2 * REACH ? LLVMGetNextInstruction(other) : NULL;
        if (!other)
            return NULL;
        if (comes_before(other, earliest))
            earliest = other;
    }
    return earliest;
}

static void apply(Compilation *compilation, const Pattern *pattern, IrValue instruction)
{
    const Ir *ir = &compilation->ir;
    const Operation *operation = &compilation->machine->operations.items[pattern->operation];
    Match match;
    match.count = 0;
    IrValue earliest = LLVMGetFirstUse(instruction)
                           ? match_outputs(pattern, operation->output_count, instruction, &match)
                           : NULL;
    IrValue inputs[OPERATION_OPERAND_LIMIT];
    if (!earliest)
        return;
    for (uint32_t index = 0; index < operation->input_count; index++) {
        inputs[index] = found_for(&match, match.count, LLVMGetParam(pattern->function, index));
        if (inputs[index] && (inputs[index] == earliest || !comes_before(inputs[index], earliest)))
            return;
    }
    ir_before(ir, earliest);
    for (uint32_t index = 0; index < operation->input_count; index++)
        inputs[index] = inputs[index] ? ir_reinterpret(ir, inputs[index], ir->address, false)
                                      : LLVMConstNull(ir->address);
    IrValue call =
        call_operation(compilation, pattern->operation, outputs_type(compilation, operation->output_count),
                       inputs, operation->input_count);
    for (uint32_t index = 0; index < operation->output_count; index++) {
        IrValue old = found_for(&match, match.count, pattern->roots[index]);
        LLVMReplaceAllUsesWith(
            old, ir_reinterpret(ir, output_of(compilation, call, index), LLVMTypeOf(old), false));
    }
}

static int compare_patterns(const void *left, const void *right)
{
    const Pattern *a = left, *b = right;
    return a->size != b->size ? (int)(b->size - a->size) : (int)(a->operation - b->operation);
}

static void apply_everywhere(Compilation *compilation, const Pattern *pattern, const ValueArray *functions)
{
    ARRAY_EACH (function, *functions)
        INSTRUCTIONS_EACH(instruction, *function)
    if (does_the_same(pattern->roots[0], instruction))
        apply(compilation, pattern, instruction);
}

void select_custom_operations(Compilation *compilation)
{
    ValueArray functions = {0};
    DEFINITIONS_EACH(function, compilation->ir.module)
    ARRAY_PUSH(compilation->arena, functions, function);
    ARRAY(Pattern) patterns = {0};
    for (OperationId id = BASE_OPERATION_COUNT; id < compilation->machine->operations.count; id++) {
        const Operation *operation = &compilation->machine->operations.items[id];
        for (uint32_t dag = 0; is_candidate(compilation, id) && dag < operation->dag_count; dag++) {
            Pattern pattern = {.operation = id};
            if (build_pattern(compilation, &operation->dags[dag], &pattern))
                ARRAY_PUSH(compilation->arena, patterns, pattern);
            else
                LLVMDeleteFunction(pattern.function);
        }
    }
    if (!patterns.count)
        return;
    qsort(patterns.items, patterns.count, sizeof *patterns.items, compare_patterns);
    ARRAY_EACH (pattern, patterns) {
        apply_everywhere(compilation, pattern, &functions);
        LLVMDeleteFunction(pattern->function);
        ARRAY_EACH (function, functions)
            run_function_passes(compilation, *function, "dce");
    }
}
