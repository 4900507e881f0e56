/* Registers, predicates and flags. Each is a variable that starts as zero. */
#include "guest/maxwell/lifter.h"

enum { FLOAT_ONE = 0x3f800000 };

static LLVMTypeRef state_type(const MaxwellLifter *lifter, MaxwellState state)
{
    return state < STATE_PREDICATE ? lifter->ir->i32 : lifter->ir->i1;
}

static IrValue variable(MaxwellLifter *lifter, MaxwellState state)
{
    const Ir *ir = lifter->ir;
    if (!lifter->state[state]) {
        LLVMBasicBlockRef here = LLVMGetInsertBlock(ir->builder);
        lifter->state[state] =
            ir_variable(ir, state_type(lifter, state),
                        state < STATE_CARRY ? arena_format(lifter->code->arena, "R%d", state) : "");
        LLVMPositionBuilderBefore(ir->builder, lifter->setup);
        LLVMBuildStore(ir->builder, LLVMConstNull(state_type(lifter, state)), lifter->state[state]);
        ir_enter(ir, here);
    }
    return lifter->state[state];
}

IrValue maxwell_get(MaxwellLifter *lifter, MaxwellState state)
{
    return LLVMBuildLoad2(lifter->ir->builder, state_type(lifter, state), variable(lifter, state), "");
}

void maxwell_set(MaxwellLifter *lifter, MaxwellState state, IrValue value)
{
    LLVMBuildStore(lifter->ir->builder, RESIZE(value, state < STATE_PREDICATE ? 32 : 1),
                   variable(lifter, state));
}

IrValue maxwell_register(MaxwellLifter *lifter, unsigned number)
{
    return number >= MAXWELL_RZ ? WORD(0) : maxwell_get(lifter, number);
}

void maxwell_set_register(MaxwellLifter *lifter, unsigned number, IrValue value)
{
    if (number < MAXWELL_RZ)
        maxwell_set(lifter, number, value);
}

IrValue maxwell_predicate(MaxwellLifter *lifter, const MaxwellOperand *operand)
{
    IrValue value =
        operand->number == MAXWELL_PT ? TRUTH(true) : maxwell_get(lifter, STATE_PREDICATE + operand->number);
    return operand->invert ? NOT(value) : value;
}

IrValue maxwell_source(MaxwellLifter *lifter, MaxwellRole role)
{
    const MaxwellOperand *operand = &lifter->instruction.operands[role];
    if (operand->kind == OPERAND_PREDICATE)
        return maxwell_predicate(lifter, operand);
    IrValue value = operand->kind == OPERAND_REGISTER   ? maxwell_register(lifter, operand->number)
                    : operand->kind == OPERAND_CONSTANT ? maxwell_constant(lifter, operand, 0, 32)
                                                        : WORD(operand->value);
    return operand->invert ? NOT(value) : value;
}

IrValue maxwell_wide_source(MaxwellLifter *lifter, MaxwellRole role)
{
    const MaxwellOperand *operand = &lifter->instruction.operands[role];
    if (operand->kind != OPERAND_REGISTER && operand->kind != OPERAND_CONSTANT)
        return ir_i64(lifter->ir, operand->value);
    /* A constant that is not aligned to 8 is the high word alone. */
    if (operand->kind == OPERAND_CONSTANT && operand->value % 8)
        return ir_join(lifter->ir, maxwell_source(lifter, role), WORD(0));
    IrValue high = operand->kind == OPERAND_REGISTER ? maxwell_register(lifter, operand->number + 1)
                                                     : maxwell_constant(lifter, operand, 4, 32);
    return ir_join(lifter->ir, high, maxwell_source(lifter, role));
}

void maxwell_result(MaxwellLifter *lifter, IrValue value)
{
    for (unsigned word = 0; OPERAND(D)->kind && word < ir_width(value) / 32; word++)
        maxwell_set_register(lifter, OPERAND(D)->number + word, FIELD(value, 32 * word, 32));
    if (!MODIFIER(SETS_FLAGS))
        return;
    IrValue is_zero = COMPARE_WITH(EQ, value, 0);
    maxwell_set(lifter, STATE_ZERO,
                MODIFIER(EXTENDED) ? BINARY(And, is_zero, maxwell_get(lifter, STATE_ZERO)) : is_zero);
    maxwell_set(lifter, STATE_SIGN, COMPARE_WITH(SLT, value, 0));
    maxwell_set(lifter, STATE_CARRY, WORD(0));
    maxwell_set(lifter, STATE_OVERFLOW, TRUTH(false));
}

void maxwell_set_predicate(MaxwellLifter *lifter, MaxwellRole role, IrValue value)
{
    const MaxwellOperand *operand = &lifter->instruction.operands[role];
    if (operand->kind && operand->number != MAXWELL_PT)
        maxwell_set(lifter, STATE_PREDICATE + operand->number, value);
}

IrValue maxwell_combine(MaxwellLifter *lifter, IrValue truth)
{
    static const LLVMOpcode opcodes[] = {LLVMAnd, LLVMOr, LLVMXor};
    return ir_binary(lifter->ir, opcodes[MODIFIER(COMBINE)], truth, SOURCE(PREDICATE));
}

void maxwell_truth_result(MaxwellLifter *lifter, IrValue truth)
{
    IrValue holds = maxwell_combine(lifter, truth), opposite = maxwell_combine(lifter, NOT(truth));
    maxwell_set_predicate(lifter, ROLE_P, holds);
    maxwell_set_predicate(lifter, ROLE_Q, opposite);
    if (OPERAND(D)->kind)
        maxwell_result(lifter, SELECT(holds, WORD(MODIFIER(AS_FLOAT) ? FLOAT_ONE : UINT32_MAX), WORD(0)));
}

/* The first sixteen are comparisons, in which a NaN sets both the zero and the sign flag. The upper eight of
 * them are the opposites of the lower eight, in reverse order, and so it is for the next eight. */
IrValue maxwell_test_flags(MaxwellLifter *lifter, unsigned condition)
{
    enum { NEVER, LT, EQ, LE, GT, NE, GE, NUM, ALWAYS = 15, OFF, LO, SFF, LS, OFT = 23, RLE = 30, RGT };
    if (condition > NUM && condition <= ALWAYS)
        return NOT(maxwell_test_flags(lifter, ALWAYS - condition));
    if ((condition > LS && condition <= OFT) || condition == RGT)
        return NOT(maxwell_test_flags(lifter, condition == RGT ? RLE : OFF + OFT - condition));
    if (condition == NEVER)
        return TRUTH(false);
    IrValue zero = maxwell_get(lifter, STATE_ZERO), sign = maxwell_get(lifter, STATE_SIGN);
    IrValue overflow = maxwell_get(lifter, STATE_OVERFLOW),
            no_carry = COMPARE_WITH(EQ, maxwell_get(lifter, STATE_CARRY), 0);
    switch (condition) {
    case LT:
        return BINARY(Xor, BINARY(And, sign, NOT(zero)), overflow);
    case EQ:
        return BINARY(And, NOT(sign), zero);
    case LE:
        return BINARY(Xor, sign, BINARY(Or, zero, overflow));
    case GT:
        return NOT(BINARY(Or, BINARY(Xor, sign, overflow), zero));
    case NE:
        return NOT(zero);
    case GE:
        return NOT(BINARY(Xor, sign, overflow));
    case NUM:
        return NOT(BINARY(And, sign, zero));
    case OFF:
        return NOT(overflow);
    case LO:
        return no_carry;
    case SFF:
        return NOT(sign);
    default:
        return BINARY(Or, zero, condition == LS ? no_carry : sign);
    }
}

IrValue maxwell_compare(MaxwellLifter *lifter, unsigned comparison, bool is_signed, IrValue left,
                        IrValue right)
{
    static const LLVMIntPredicate predicates[2][6] = {
        {LLVMIntULT, LLVMIntEQ, LLVMIntULE, LLVMIntUGT, LLVMIntNE, LLVMIntUGE},
        {LLVMIntSLT, LLVMIntEQ, LLVMIntSLE, LLVMIntSGT, LLVMIntNE, LLVMIntSGE}};
    if (comparison == 0 || comparison == (COMPARE_LESS | COMPARE_EQUAL | COMPARE_GREATER))
        return TRUTH(comparison);
    return ir_compare(lifter->ir, predicates[is_signed][comparison - 1], left, right);
}

IrValue maxwell_clamp(MaxwellLifter *lifter, IrValue value, unsigned width_bits, bool is_signed)
{
    uint64_t most = bits_mask(width_bits - is_signed);
    IrValue limit = ir_constant(LLVMTypeOf(value), most);
    return INTRINSIC("llvm.smax", INTRINSIC("llvm.smin", value, limit),
                     is_signed ? NOT(limit) : LLVMConstNull(LLVMTypeOf(value)));
}

LLVMBasicBlockRef maxwell_branch_if(MaxwellLifter *lifter, IrValue condition)
{
    LLVMBasicBlockRef taken = ir_new_block(lifter->ir, ""), otherwise = ir_new_block(lifter->ir, "");
    LLVMBuildCondBr(lifter->ir->builder, condition, taken, otherwise);
    ir_enter(lifter->ir, taken);
    return otherwise;
}

void maxwell_rejoin(MaxwellLifter *lifter, LLVMBasicBlockRef block)
{
    LLVMBuildBr(lifter->ir->builder, block);
    ir_enter(lifter->ir, block);
}

void maxwell_trap_unless(MaxwellLifter *lifter, IrValue condition, uint32_t kind)
{
    LLVMBasicBlockRef sound = maxwell_branch_if(lifter, NOT(condition));
    gpu_trap(lifter->gpu, kind, lifter->instruction.address);
    ir_enter(lifter->ir, sound);
}

IrValue maxwell_call_pure(MaxwellLifter *lifter, const char *name, LLVMTypeRef result, IrValue *arguments,
                          size_t count)
{
    IrValue call = ir_call_named(lifter->ir, name, result, arguments, count);
    ir_add_attribute(lifter->ir, LLVMGetCalledValue(call), "memory"); /* with the value 0: none */
    ir_add_attribute(lifter->ir, LLVMGetCalledValue(call), "willreturn");
    return call;
}
