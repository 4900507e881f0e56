/* Lanes of 64 bits as two vectors of words, for a machine that has no such lanes. The guests compute on pairs
 * of registers, which LLVM joins.
 *
 * It works on demand, from truncations and comparisons, and builds each pair where its original stands. What
 * it does not know stays as it is, and is taken apart afterwards. */
#include "compile/ir/lockstep/row.h"
#include "compile/ir/vectors/lowering.h"
#include "llvm_ir/splat.h"

typedef struct {
    IrValue low, high;
} Pair;

typedef struct {
    const Ir *ir;
    Arena *arena;
    Map ids;
    ARRAY(Pair) pairs;
    ValueArray phis;
} Splitter;

static Pair pair_of(Splitter *splitter, IrValue value);

static bool is_wide(IrValue value)
{
    return is_vector(LLVMTypeOf(value)) && is_integer_of(element_type(value), 64);
}

static Pair take_apart(const Ir *ir, IrValue value)
{
    IrValue low = cast_lanes(ir, LLVMTrunc, value, ir->i32);
    return (Pair){low, cast_lanes(ir, LLVMTrunc, with_number(ir, LLVMLShr, value, 32), ir->i32)};
}

static Pair on_both(const Ir *ir, LLVMOpcode opcode, Pair a, Pair b)
{
    IrValue low = ir_binary(ir, opcode, a.low, b.low);
    return (Pair){low, ir_binary(ir, opcode, a.high, b.high)};
}

static Pair choose(const Ir *ir, IrValue condition, Pair a, Pair b)
{
    IrValue low = ir_select(ir, condition, a.low, b.low);
    return (Pair){low, ir_select(ir, condition, a.high, b.high)};
}

static Pair add_or_subtract(const Ir *ir, LLVMOpcode opcode, Pair a, Pair b)
{
    Pair result = on_both(ir, opcode, a, b);
    IrValue carries = ir_compare(ir, LLVMIntULT, opcode == LLVMAdd ? result.low : a.low, b.low);
    result.high = ir_binary(ir, opcode == LLVMAdd ? LLVMSub : LLVMAdd, result.high,
                            cast_lanes(ir, LLVMSExt, carries, ir->i32));
    return result;
}

static bool is_sign_extended(Pair pair)
{
    uint64_t low, high;
    if (is_uniform_number(pair.low, &low) && is_uniform_number(pair.high, &high))
        return high == (low >> 31 ? UINT32_MAX : 0);
    return opcode_of(pair.high) == LLVMAShr && LLVMGetOperand(pair.high, 0) == pair.low &&
           is_uniform_number(LLVMGetOperand(pair.high, 1), &high) && high == 31;
}

/* The lowering takes the upper half of a product of extended words as one operation. */
static Pair multiply(const Ir *ir, Pair a, Pair b)
{
    bool is_signed = is_sign_extended(a) && is_sign_extended(b);
    IrValue left = cast_lanes(ir, is_signed ? LLVMSExt : LLVMZExt, a.low, ir->i64),
            right = cast_lanes(ir, is_signed ? LLVMSExt : LLVMZExt, b.low, ir->i64),
            high = take_apart(ir, ir_binary(ir, LLVMMul, left, right)).high;
    if (!is_signed) {
        high = ir_binary(ir, LLVMAdd, high, ir_binary(ir, LLVMMul, a.low, b.high));
        high = ir_binary(ir, LLVMAdd, high, ir_binary(ir, LLVMMul, a.high, b.low));
    }
    return (Pair){ir_binary(ir, LLVMMul, a.low, b.low), high};
}

/* Bits move from the `source` half into the other. */
static Pair shift(const Ir *ir, LLVMOpcode opcode, Pair a, IrValue count)
{
    bool goes_left = opcode == LLVMShl;
    LLVMOpcode back = goes_left ? LLVMLShr : LLVMShl;
    IrValue source = goes_left ? a.low : a.high, small = with_number(ir, LLVMAnd, count, 31),
            rest = with_number(ir, LLVMXor, small, 31), moved = ir_binary(ir, opcode, source, small),
            crossing = ir_binary(ir, back, with_number(ir, back, source, 1), rest),
            other = ir_binary(
                ir, LLVMOr, ir_binary(ir, goes_left ? LLVMShl : LLVMLShr, goes_left ? a.high : a.low, small),
                crossing),
            filler = opcode == LLVMAShr ? with_number(ir, LLVMAShr, source, 31) : numbers_like(ir, source, 0),
            is_small = ir_compare(ir, LLVMIntULT, count, numbers_like(ir, count, 32));
    return goes_left ? choose(ir, is_small, (Pair){moved, other}, (Pair){filler, moved})
                     : choose(ir, is_small, (Pair){other, moved}, (Pair){moved, filler});
}

static IrValue compare(const Ir *ir, LLVMIntPredicate predicate, Pair a, Pair b)
{
    enum { SIGNED_OFFSET = LLVMIntSGT - LLVMIntUGT };
    IrValue by_low =
                ir_compare(ir, predicate >= LLVMIntSGT ? predicate - SIGNED_OFFSET : predicate, a.low, b.low),
            by_high = ir_compare(ir, predicate, a.high, b.high);
    if (predicate <= LLVMIntNE)
        return ir_binary(ir, predicate == LLVMIntEQ ? LLVMAnd : LLVMOr, by_low, by_high);
    return ir_select(ir, ir_compare(ir, LLVMIntEQ, a.high, b.high), by_low, by_high);
}

static Pair split_binary(Splitter *splitter, IrValue instruction)
{
    const Ir *ir = splitter->ir;
    Pair a = pair_of(splitter, LLVMGetOperand(instruction, 0)),
         b = pair_of(splitter, LLVMGetOperand(instruction, 1));
    ir_before(ir, instruction);
    switch (family_of(instruction)) {
    case VECTOR_ADD:
    case VECTOR_SUB:
        return add_or_subtract(ir, opcode_of(instruction), a, b);
    case VECTOR_MUL:
        return multiply(ir, a, b);
    case VECTOR_SHL:
    case VECTOR_SHR:
    case VECTOR_SHRU:
        return shift(ir, opcode_of(instruction), a, b.low);
    case VECTOR_AND:
    case VECTOR_IOR:
    case VECTOR_XOR:
        return on_both(ir, opcode_of(instruction), a, b);
    case VECTOR_MIN:
    case VECTOR_MAX:
        return choose(ir, compare(ir, family_of(instruction) == VECTOR_MIN ? LLVMIntSLT : LLVMIntSGT, a, b),
                      a, b);
    case VECTOR_MINU:
    case VECTOR_MAXU:
        return choose(ir, compare(ir, family_of(instruction) == VECTOR_MINU ? LLVMIntULT : LLVMIntUGT, a, b),
                      a, b);
    default:
        return (Pair){0};
    }
}

/* With no `low` if the instruction is not known. */
static Pair split(Splitter *splitter, IrValue instruction)
{
    const Ir *ir = splitter->ir;
    LLVMOpcode opcode = opcode_of(instruction);
    IrValue first = LLVMGetOperand(instruction, 0), scalar = uniform_lane(instruction);
    if (family_of(instruction) != VECTOR_NONE && family_of(instruction) != VECTOR_ABS)
        return split_binary(splitter, instruction);
    if (opcode == LLVMSelect) {
        Pair a = pair_of(splitter, LLVMGetOperand(instruction, 1)),
             b = pair_of(splitter, LLVMGetOperand(instruction, 2));
        ir_before(ir, instruction);
        return choose(ir, first, a, b);
    }
    Pair pair = opcode == LLVMFreeze ? pair_of(splitter, first) : (Pair){0};
    LLVMTypeRef half = LLVMVectorType(ir->i32, lane_count(instruction));
    ir_before(ir, instruction);
    if (opcode == LLVMFreeze) {
        pair.low = LLVMBuildFreeze(ir->builder, pair.low, "");
        pair.high = LLVMBuildFreeze(ir->builder, pair.high, "");
    } else if (opcode == LLVMPHI) {
        pair.low = LLVMBuildPhi(ir->builder, half, "");
        pair.high = LLVMBuildPhi(ir->builder, half, "");
        ARRAY_PUSH(splitter->arena, splitter->phis, instruction);
    } else if (scalar) {
        pair.low = splat(ir, ir_field(ir, scalar, 0, 32), lane_count(instruction));
        pair.high = opcode_of(scalar) == LLVMZExt && ir_width(LLVMGetOperand(scalar, 0)) <= 32
                        ? LLVMConstNull(half)
                        : splat(ir, ir_field(ir, scalar, 32, 32), lane_count(instruction));
    } else if ((opcode == LLVMZExt || opcode == LLVMSExt) && LLVMGetIntTypeWidth(element_type(first)) <= 32) {
        pair.low = LLVMBuildIntCast2(ir->builder, first, half, opcode == LLVMSExt, "");
        pair.high = opcode == LLVMSExt ? with_number(ir, LLVMAShr, pair.low, 31) : LLVMConstNull(half);
    }
    return pair;
}

/* It may move the builder. */
static Pair pair_of(Splitter *splitter, IrValue value)
{
    uint32_t id = map_get_number(&splitter->ids, (uintptr_t)value);
    if (id != NO_ID)
        return splitter->pairs.items[id];
    Pair pair = LLVMIsAInstruction(value) ? split(splitter, value) : take_apart(splitter->ir, value);
    if (!pair.low) {
        ir_before(splitter->ir, LLVMGetNextInstruction(value));
        pair = take_apart(splitter->ir, value);
    }
    map_put_number(&splitter->ids, (uintptr_t)value, splitter->pairs.count);
    ARRAY_PUSH(splitter->arena, splitter->pairs, pair);
    return pair;
}

static IrValue split_user(Splitter *splitter, IrValue user)
{
    const Ir *ir = splitter->ir;
    Pair a = pair_of(splitter, LLVMGetOperand(user, 0)),
         b = LLVMIsAICmpInst(user) ? pair_of(splitter, LLVMGetOperand(user, 1)) : a;
    ir_before(ir, user);
    return LLVMIsAICmpInst(user) ? compare(ir, LLVMGetICmpPredicate(user), a, b)
                                 : LLVMBuildIntCast2(ir->builder, a.low, LLVMTypeOf(user), false, "");
}

void split_wide_lanes(Compilation *compilation, IrValue function)
{
    Arena *arena = compilation->scratch;
    Splitter splitter = {.ir = &compilation->ir, .arena = arena, .ids = {.arena = arena}};
    ValueArray users = {0};
    INSTRUCTIONS_EACH(user, function)
    if ((LLVMIsAICmpInst(user) ||
         (LLVMIsATruncInst(user) && LLVMGetIntTypeWidth(element_type(user)) <= 32)) &&
        is_wide(LLVMGetOperand(user, 0)))
        ARRAY_PUSH(arena, users, user);
    IrValue *results = ARENA_NEW(arena, IrValue, users.count);
    for (uint32_t index = 0; index < users.count; index++)
        results[index] = split_user(&splitter, users.items[index]);
    for (uint32_t index = 0; index < splitter.phis.count; index++) {
        IrValue phi = splitter.phis.items[index];
        Pair own = pair_of(&splitter, phi);
        for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, edge);
            Pair incoming = pair_of(&splitter, LLVMGetIncomingValue(phi, edge));
            LLVMAddIncoming(own.low, &incoming.low, &from, 1);
            LLVMAddIncoming(own.high, &incoming.high, &from, 1);
        }
    }
    /* One result may be another of the users. A freeze keeps it up to date, and then goes. */
    for (uint32_t index = 0; index < users.count; index++) {
        ir_before(splitter.ir, users.items[index]);
        results[index] = LLVMBuildFreeze(splitter.ir->builder, results[index], "");
    }
    for (uint32_t index = 0; index < users.count; index++) {
        replace_instruction(users.items[index], LLVMGetOperand(results[index], 0));
        replace_instruction(results[index], NULL);
    }
}
