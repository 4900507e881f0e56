/* Selects custom operations from plain code.
 *
 * An operation's DAG is built as a function and simplified as the program was, so that both are in LLVM's
 * canonical form. A match is then a walk down both at once, which tries commutative operands both ways round.
 *
 * What must hold for a match to be replaced:
 *  - Each value fits the operand that the module declares, and the narrowest port that a unit gives it.
 *  - An operation that can trap does so only in divisions that the match holds too, and the program was sure
 * to reach those, with nothing to show on the way.
 *  - Every input is ready where the first output is computed. */
#include "compile/ir/instructions.h"
#include "compile/ir/meaning.h"
#include "compile/ir/passes.h"
#include "machine/dag.h"
#include "shim/ir.h"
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
        operation->shares_state_with.count || !target_has(&compilation->target, id))
        return false;
    for (uint32_t index = 0; index < operation->input_count + operation->output_count; index++)
        if (operation->operands[index].width_bits > compilation->abi.word_bits)
            return false;
    return true;
}

/* Those that can trap. */
static uint32_t count_divisions(IrValue function)
{
    uint32_t count = 0;
    uint64_t divisor;
    INSTRUCTIONS_EACH(instruction, function)
    count += is_division(instruction) && !(is_number(LLVMGetOperand(instruction, 1), &divisor) && divisor);
    return count;
}

static bool has_trapping_step(const Machine *machine, const Dag *dag)
{
    ARRAY_EACH (step, dag->steps)
        if (machine->operations.items[step->operation].flags & OPERATION_MAY_TRAP)
            return true;
    return false;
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
    Meaning meaning = {.compilation = compilation, .is_pattern = true};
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
    uint32_t divisions = count_divisions(pattern->function);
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
    bool shows_its_traps =
        !(operation->flags & OPERATION_MAY_TRAP) ||
        (has_trapping_step(compilation->machine, dag) && count_divisions(pattern->function) == divisions);
    return root_count == operation->output_count && pattern->size < PATTERN_LIMIT && shows_its_traps;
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
    if (meaning_shift_opcode(wanted))
        return LLVMGetInstructionOpcode(found) == meaning_shift_opcode(wanted);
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
        for (int index = 0; index < LLVMGetNumOperands(pair.found); index++)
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

static bool fits(IrValue value, IrValue at, unsigned width_bits, bool is_signed)
{
    if (!is_integer(LLVMTypeOf(value)))
        return false;
    ShimKnownBits known = shim_known_bits(value, at);
    return is_signed ? ir_width(value) - known.sign_bits < width_bits
                     : known.maximum <= bits_mask(width_bits);
}

/* A port cuts a value. Most steps then see zeros above it, and some the sign. */
static bool port_passes(const Compilation *compilation, const Pattern *pattern, uint32_t input, IrValue value,
                        IrValue at)
{
    const Operation *operation = &compilation->machine->operations.items[pattern->operation];
    uint32_t port_bits = target_port_bits(&compilation->target, pattern->operation, input);
    uint64_t value_bits = type_width_bits(&compilation->ir, LLVMTypeOf(value));
    bool is_narrow = port_bits < value_bits, extends = false;
    if (port_bits == value_bits)
        return true;
    ARRAY_EACH (step, operation->dags[0].steps)
        for (uint32_t index = 0; index < compilation->machine->operations.items[step->operation].input_count;
             index++)
            extends |= step->inputs[index].kind == DAG_INPUT && step->inputs[index].index == input &&
                       meaning_extends_port(step->operation, index, MIN(port_bits, value_bits));
    return (!is_narrow && !extends) || fits(value, at, MIN(port_bits, value_bits) - extends, false);
}

static bool input_fits(const Compilation *compilation, const Pattern *pattern, uint32_t input, IrValue value,
                       IrValue at)
{
    OperandKind kind = compilation->machine->operations.items[pattern->operation].operands[input];
    return port_passes(compilation, pattern, input, value, at) &&
           (type_width_bits(&compilation->ir, LLVMTypeOf(value)) <= kind.width_bits ||
            fits(value, at, kind.width_bits, kind.type == OPERAND_TYPE_SIGNED));
}

static uint32_t output_bits(const Compilation *compilation, const Pattern *pattern, uint32_t output)
{
    const Operation *operation = &compilation->machine->operations.items[pattern->operation];
    uint32_t operand = operation->input_count + output;
    return MIN(operation->operands[operand].width_bits,
               target_port_bits(&compilation->target, pattern->operation, operand));
}

static bool output_fits(const Compilation *compilation, IrValue result, uint32_t width_bits)
{
    return type_width_bits(&compilation->ir, LLVMTypeOf(result)) <= width_bits ||
           fits(result, result, width_bits, false) || fits(result, result, width_bits, true);
}

/* Whether `to`, later in the block, is sure to run after `from`, with nothing between them that would show.
 */
static bool follows_unseen(IrValue from, IrValue to)
{
    for (; from != to; from = LLVMGetNextInstruction(from)) {
        IrValue callee = direct_callee(from);
        if (LLVMIsACallInst(from)
                ? !callee || !(is_annotation(callee) || has_attribute(callee, "speculatable"))
                : (LLVMIsALoadInst(from) || LLVMIsAStoreInst(from)) && LLVMGetVolatile(from))
            return false;
    }
    return true;
}

/* A phi that grows by a constant, or its next value. */
static bool is_counter(IrValue value)
{
    if (LLVMIsABinaryOperator(value) && LLVMGetInstructionOpcode(value) == LLVMAdd &&
        LLVMIsConstant(LLVMGetOperand(value, 1)))
        value = LLVMGetOperand(value, 0);
    for (unsigned index = 0; LLVMIsAPHINode(value) && index < LLVMCountIncoming(value); index++) {
        IrValue next = LLVMGetIncomingValue(value, index);
        if (LLVMIsABinaryOperator(next) && LLVMGetInstructionOpcode(next) == LLVMAdd &&
            LLVMGetOperand(next, 0) == value && LLVMIsConstant(LLVMGetOperand(next, 1)))
            return true;
    }
    return false;
}

static bool lies_in(IrValue value, LLVMBasicBlockRef block)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == block;
}

/* Unrolling and strength reduction do better with sums, products and tests of a loop's counter, but only
 * while they can see them. scheduler/select/custom_operations.c gets what they leave. */
static bool hides_counter(const Match *match, LLVMBasicBlockRef block)
{
    bool has_counter = false;
    for (const Pair *pair = match->pairs; pair < match->pairs + match->count; pair++) {
        LLVMOpcode opcode = LLVMIsAInstruction(pair->wanted) ? LLVMGetInstructionOpcode(pair->found) : 0;
        if (opcode && opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul && opcode != LLVMShl &&
            opcode != LLVMICmp)
            return false;
        if (!opcode && lies_in(pair->found, block) && !is_counter(pair->found))
            return false;
        has_counter |= is_counter(pair->found);
    }
    return has_counter;
}

static bool is_first_pair(const Match *match, const Pair *pair)
{
    for (const Pair *earlier = match->pairs; earlier < pair; earlier++)
        if (earlier->found == pair->found && LLVMIsAInstruction(earlier->wanted))
            return false;
    return LLVMIsAInstruction(pair->wanted);
}

/* Whether the value is an output, or only what the operation replaces uses it. */
static bool is_replaced(const Pattern *pattern, uint32_t output_count, const Match *match, IrValue value)
{
    for (uint32_t output = 0; output < output_count; output++)
        if (found_for(match, match->count, pattern->roots[output]) == value)
            return true;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        bool is_matched = false;
        for (const Pair *pair = match->pairs; pair < match->pairs + match->count; pair++)
            is_matched |= LLVMIsAInstruction(pair->wanted) && pair->found == LLVMGetUser(use);
        if (!is_matched)
            return false;
    }
    return true;
}

/* LLVM has one instruction for a bit count, a byte swap or a saturating sum, and most machines have none. */
static uint32_t expanded_work(const Target *target, IrValue instruction)
{
    enum { INTRINSIC_WORK = 4 };
    return LLVMIsAIntrinsicInst(instruction) ? INTRINSIC_WORK : target_instruction_work(target, instruction);
}

/* A step that something else uses stays, and one in another block may run less often. */
static bool pays(const Compilation *compilation, const Pattern *pattern, const Match *match,
                 LLVMBasicBlockRef block)
{
    const Target *target = &compilation->target;
    uint32_t output_count = target_operation(target, pattern->operation)->output_count, work = 0, cycles = 0;
    for (const Pair *pair = match->pairs; pair < match->pairs + match->count; pair++)
        if (is_first_pair(match, pair) && lies_in(pair->found, block) &&
            is_replaced(pattern, output_count, match, pair->found)) {
            work += expanded_work(target, pair->found);
            cycles += MAX(target_instruction_cycles(target, pair->found), expanded_work(target, pair->found));
        }
    return !hides_counter(match, block) && target_fusion_pays(target, pattern->operation, work, cycles);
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
    if (!earliest || !pays(compilation, pattern, &match, LLVMGetInstructionParent(earliest)))
        return;
    for (uint32_t index = 0; index < operation->input_count; index++) {
        inputs[index] = found_for(&match, match.count, LLVMGetParam(pattern->function, index));
        if (inputs[index] && (inputs[index] == earliest || !comes_before(inputs[index], earliest) ||
                              !input_fits(compilation, pattern, index, inputs[index], earliest)))
            return;
    }
    for (uint32_t index = 0; index < operation->output_count; index++) {
        IrValue old = found_for(&match, match.count, pattern->roots[index]);
        if (!output_fits(compilation, old, output_bits(compilation, pattern, index)) ||
            (operation->flags & OPERATION_MAY_TRAP && !follows_unseen(earliest, old)))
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
        IrValue result = output_of(compilation, call, index);
        uint32_t width_bits = output_bits(compilation, pattern, index);
        bool is_narrow = width_bits < type_width_bits(ir, LLVMTypeOf(old));
        LLVMReplaceAllUsesWith(old, ir_reinterpret(ir, is_narrow ? ir_resize(ir, result, width_bits) : result,
                                                   LLVMTypeOf(old),
                                                   is_narrow && !fits(old, old, width_bits, false)));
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
