/* Lanes of 64 bits as pairs of lanes of 32, on a machine that has no wider ones: for products in Q31, and for
 * sums that must not overflow.
 *
 * Each such value gets both halves, just after it is made, if its operands have them. What cuts it to 32
 * bits, compares it or sums its lanes then uses those. The old instructions stay for any other user, and the
 * lowering builds only what is asked for. */
#include "compile/ir/loops.h"
#include "compile/ir/vectors/lowering.h"
#include "llvm_ir/splat.h"

typedef struct {
    IrValue low, high;
} Pair;

typedef struct {
    Lowering lowering;
    const Ir *ir;
    Map ids;
    ARRAY(Pair) pairs;
} Splitter;

static bool splits_lanes(const VectorBuilder *builder)
{
    return !vector_has(builder, VECTOR_ADD, 64) && vector_has(builder, VECTOR_ADD, 32) &&
           vector_can_apply(builder, VECTOR_GTU, 32) && vector_can_apply(builder, VECTOR_SHRSAME, 32);
}

static bool is_long(LLVMTypeRef type)
{
    return type && is_vector(type) && is_integer_of(LLVMGetElementType(type), 64);
}

uint32_t count_pair_operations(const VectorBuilder *builder, const ShimVectorQuery *query)
{
    static const uint8_t COUNTS[] = {[LLVMAdd] = 4,  [LLVMSub] = 4,   [LLVMMul] = 2,  [LLVMAnd] = 2,
                                     [LLVMOr] = 2,   [LLVMXor] = 2,   [LLVMShl] = 3,  [LLVMLShr] = 3,
                                     [LLVMAShr] = 3, [LLVMZExt] = 1,  [LLVMSExt] = 1, [LLVMTrunc] = 1,
                                     [LLVMICmp] = 5, [LLVMSelect] = 2};
    enum { EXTREME_COUNT = 7 };
    VectorFamily family = plain_family(query->opcode, query->intrinsic);
    if (query->work > SHIM_VECTOR_INTRINSIC || !(is_long(query->type) || is_long(query->source)) ||
        !splits_lanes(builder) || (family == VECTOR_MUL && !vector_has(builder, VECTOR_MULHI, 32)) ||
        (family >= VECTOR_SHL && family <= VECTOR_SHRU && !query->has_uniform_operand))
        return 0;
    return family >= VECTOR_MIN && family <= VECTOR_MAXU ? EXTREME_COUNT
           : query->opcode < COUNT_OF(COUNTS)            ? COUNTS[query->opcode]
                                                         : 0;
}

static IrValue resize(const Ir *ir, IrValue lanes, LLVMTypeRef element, bool is_signed)
{
    return LLVMBuildIntCast2(ir->builder, lanes, LLVMVectorType(element, lane_count(lanes)), is_signed, "");
}

static Pair extended(const Ir *ir, IrValue low, bool is_signed)
{
    return (Pair){low, is_signed ? with_number(ir, LLVMAShr, low, 31) : LLVMConstNull(LLVMTypeOf(low))};
}

/* With no halves if it has none. */
static Pair pair_of(const Splitter *splitter, IrValue value)
{
    const Ir *ir = splitter->ir;
    uint32_t id = map_get_number(&splitter->ids, (uintptr_t)value);
    if (id != NO_ID)
        return splitter->pairs.items[id];
    IrValue scalar = uniform_lane(value);
    if (scalar) {
        IrValue low = splat(ir, ir_resize(ir, scalar, 32), lane_count(value));
        return (Pair){low, splat(ir, ir_field(ir, scalar, 32, 32), lane_count(value))};
    }
    return LLVMIsConstant(value) ? (Pair){resize(ir, value, ir->i32, false),
                                          resize(ir, with_number(ir, LLVMLShr, value, 32), ir->i32, false)}
                                 : (Pair){0};
}

static Pair add(const Ir *ir, LLVMOpcode opcode, Pair a, Pair b)
{
    IrValue low = ir_binary(ir, opcode, a.low, b.low), high = ir_binary(ir, opcode, a.high, b.high),
            carries =
                ir_compare(ir, LLVMIntUGT, opcode == LLVMAdd ? a.low : low, opcode == LLVMAdd ? low : a.low);
    return (Pair){
        low, ir_binary(ir, opcode == LLVMAdd ? LLVMSub : LLVMAdd, high, resize(ir, carries, ir->i32, true))};
}

/* In the form that the lowering knows as `mulhi`. */
static IrValue high_product(const Ir *ir, IrValue a, IrValue b, bool is_signed)
{
    IrValue first = resize(ir, a, ir->i64, is_signed),
            product = ir_binary(ir, LLVMMul, first, resize(ir, b, ir->i64, is_signed));
    return resize(ir, with_number(ir, LLVMLShr, product, 32), ir->i32, false);
}

static Pair multiply(Splitter *splitter, IrValue product, Pair a, Pair b)
{
    const Ir *ir = splitter->ir;
    bool is_signed = true, is_unsigned = true;
    for (unsigned side = 0; side < 2; side++) {
        is_signed &= fits_signed(&splitter->lowering, LLVMGetOperand(product, side), 32);
        is_unsigned &= fits_unsigned(&splitter->lowering, LLVMGetOperand(product, side), 32);
    }
    Pair result = {.low = ir_binary(ir, LLVMMul, a.low, b.low)};
    result.high = high_product(ir, a.low, b.low, is_signed);
    if (!is_signed && !is_unsigned) {
        result.high = ir_binary(ir, LLVMAdd, result.high, ir_binary(ir, LLVMMul, a.low, b.high));
        result.high = ir_binary(ir, LLVMAdd, result.high, ir_binary(ir, LLVMMul, a.high, b.low));
    }
    return result;
}

static Pair choose(const Ir *ir, IrValue condition, Pair a, Pair b)
{
    uint64_t holds;
    if (is_number(condition, &holds))
        return holds ? a : b;
    IrValue low = ir_select(ir, condition, a.low, b.low);
    return (Pair){low, ir_select(ir, condition, a.high, b.high)};
}

/* `count` is a scalar. Bits leave one half, the `giver`, for the other. */
static Pair shift(const Ir *ir, LLVMOpcode opcode, Pair value, IrValue count)
{
    bool goes_left = opcode == LLVMShl;
    LLVMOpcode along = goes_left ? LLVMShl : LLVMLShr, back = goes_left ? LLVMLShr : LLVMShl;
    IrValue giver = goes_left ? value.low : value.high, taker = goes_left ? value.high : value.low;
    count = ir_resize(ir, count, 32);
    IrValue part = ir_binary_constant(ir, LLVMAnd, count, 31), parts = splat(ir, part, lane_count(giver)),
            moved = ir_binary(ir, opcode, giver, parts), passed;
    uint64_t number;
    if (is_number(part, &number) && number) {
        passed = with_number(ir, back, giver, 32 - number);
    } else { /* in two steps, since the count may be 0 */
        passed = with_number(ir, back, giver, 1);
        passed = ir_binary(ir, back, passed,
                           splat(ir, ir_binary_constant(ir, LLVMXor, part, 31), lane_count(giver)));
    }
    IrValue joined = ir_binary(ir, LLVMOr, ir_binary(ir, along, taker, parts), passed),
            filler = extended(ir, giver, opcode == LLVMAShr).high;
    return choose(ir, ir_compare_constant(ir, LLVMIntULT, count, 32),
                  goes_left ? (Pair){moved, joined} : (Pair){joined, moved},
                  goes_left ? (Pair){filler, moved} : (Pair){moved, filler});
}

static IrValue compare(const Ir *ir, LLVMIntPredicate predicate, Pair a, Pair b)
{
    IrValue ties = ir_compare(ir, LLVMIntEQ, a.high, b.high),
            by_low = ir_compare(ir, predicate >= LLVMIntSGT ? predicate - LLVMIntSGT + LLVMIntUGT : predicate,
                                a.low, b.low);
    return ir_select(ir, ties, by_low, ir_compare(ir, predicate, a.high, b.high));
}

static Pair split_operation(Splitter *splitter, IrValue value, VectorFamily family)
{
    static const LLVMIntPredicate ORDERS[] = {LLVMIntSLT, LLVMIntSGT, LLVMIntULT, LLVMIntUGT};
    const Ir *ir = splitter->ir;
    LLVMOpcode opcode = opcode_of(value);
    Pair a = pair_of(splitter, LLVMGetOperand(value, 0)), b = pair_of(splitter, LLVMGetOperand(value, 1));
    if (!a.low || !b.low)
        return (Pair){0};
    switch (family) {
    case VECTOR_ADD:
    case VECTOR_SUB:
        return add(ir, opcode, a, b);
    case VECTOR_MUL:
        return multiply(splitter, value, a, b);
    case VECTOR_AND ... VECTOR_XOR:
        a.low = ir_binary(ir, opcode, a.low, b.low);
        return (Pair){a.low, ir_binary(ir, opcode, a.high, b.high)};
    case VECTOR_SHL ... VECTOR_SHRU:
        return uniform_lane(LLVMGetOperand(value, 1))
                   ? shift(ir, opcode, a, uniform_lane(LLVMGetOperand(value, 1)))
                   : (Pair){0};
    case VECTOR_MIN ... VECTOR_MAXU:
        return choose(ir, compare(ir, ORDERS[family - VECTOR_MIN], a, b), a, b);
    default:
        return (Pair){0};
    }
}

static Pair split_value(Splitter *splitter, IrValue value)
{
    const Ir *ir = splitter->ir;
    LLVMOpcode opcode = opcode_of(value);
    Pair pair = {0};
    if ((opcode == LLVMZExt || opcode == LLVMSExt) &&
        element_bits(&splitter->lowering, LLVMGetOperand(value, 0)) <= 32)
        return extended(ir, resize(ir, LLVMGetOperand(value, 0), ir->i32, opcode == LLVMSExt),
                        opcode == LLVMSExt);
    if (opcode == LLVMPHI) {
        LLVMTypeRef type = LLVMVectorType(ir->i32, lane_count(value));
        pair.low = LLVMBuildPhi(ir->builder, type, "");
        pair.high = LLVMBuildPhi(ir->builder, type, "");
    } else if (opcode == LLVMSelect) {
        Pair a = pair_of(splitter, LLVMGetOperand(value, 1)), b = pair_of(splitter, LLVMGetOperand(value, 2));
        pair = a.low && b.low ? choose(ir, LLVMGetOperand(value, 0), a, b) : pair;
    } else if (family_of(value) != VECTOR_NONE && family_of(value) != VECTOR_ABS) {
        pair = split_operation(splitter, value, family_of(value));
    }
    bool is_signed = fits_signed(&splitter->lowering, value, 32);
    return pair.low && opcode != LLVMPHI && (is_signed || fits_unsigned(&splitter->lowering, value, 32))
               ? extended(ir, pair.low, is_signed)
               : pair;
}

/* The sum of the upper 16 bits of each lane does not overflow, and tells how often that of the whole did. */
static IrValue sum_whole(const Ir *ir, IrValue lanes, bool is_signed)
{
    IrValue upper =
                build_reduction(ir, VECTOR_ADD, with_number(ir, is_signed ? LLVMAShr : LLVMLShr, lanes, 16)),
            wrapped = build_reduction(ir, VECTOR_ADD, lanes),
            lower = ir_resize(ir, ir_binary(ir, LLVMSub, wrapped, ir_binary_constant(ir, LLVMShl, upper, 16)),
                              64);
    return ir_binary(ir, LLVMAdd, lower,
                     ir_binary_constant(ir, LLVMShl, ir_reinterpret(ir, upper, ir->i64, is_signed), 16));
}

/* What stands for an instruction that takes such lanes and gives none; or NULL. */
static IrValue split_user(Splitter *splitter, IrValue user)
{
    const Ir *ir = splitter->ir;
    IrValue source = LLVMGetOperand(user, 0);
    Pair a = pair_of(splitter, source),
         b = LLVMIsAICmpInst(user) ? pair_of(splitter, LLVMGetOperand(user, 1)) : a;
    if (!a.low || !b.low)
        return NULL;
    if (LLVMIsAICmpInst(user))
        return comparison_bits(&splitter->lowering, user) == 64
                   ? compare(ir, LLVMGetICmpPredicate(user), a, b)
                   : NULL;
    if (LLVMIsATruncInst(user))
        return element_bits(&splitter->lowering, user) <= 32 ? resize(ir, a.low, element_type(user), false)
                                                             : NULL;
    if (!is_intrinsic_call(user, "llvm.vector.reduce.add") || lane_count(source) > INT16_MAX)
        return NULL;
    if (fits_signed(&splitter->lowering, source, 32))
        return sum_whole(ir, a.low, true);
    IrValue lows = sum_whole(ir, a.low, false);
    return LLVMIsNull(a.high)
               ? lows
               : ir_binary(ir, LLVMAdd, lows,
                           ir_join(ir, build_reduction(ir, VECTOR_ADD, a.high), ir_i32(ir, 0)));
}

static void close_phi(const Splitter *splitter, IrValue phi)
{
    const Ir *ir = splitter->ir;
    Pair halves = pair_of(splitter, phi),
         *incoming = ARENA_NEW(splitter->lowering.arena, Pair, LLVMCountIncoming(phi));
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, edge);
        IrValue value = LLVMGetIncomingValue(phi, edge);
        unsigned twin = 0;
        while (LLVMGetIncomingBlock(phi, twin) != block)
            twin++;
        ir_before(ir, LLVMGetBasicBlockTerminator(block));
        incoming[edge] = twin < edge ? incoming[twin] : pair_of(splitter, value);
        if (!incoming[edge].low) {
            incoming[edge].low = resize(ir, value, ir->i32, false);
            incoming[edge].high = resize(ir, with_number(ir, LLVMLShr, value, 32), ir->i32, false);
        }
        LLVMAddIncoming(halves.low, &incoming[edge].low, &block, 1);
        LLVMAddIncoming(halves.high, &incoming[edge].high, &block, 1);
    }
}

static void split_instruction(Splitter *splitter, IrValue instruction, ValueArray *phis)
{
    Arena *arena = splitter->lowering.arena;
    ir_before(splitter->ir, instruction);
    if (!is_long(LLVMTypeOf(instruction))) {
        IrValue result = split_user(splitter, instruction);
        if (result)
            LLVMReplaceAllUsesWith(instruction, result);
        return;
    }
    Pair pair = split_value(splitter, instruction);
    if (!pair.low)
        return;
    map_put_number(&splitter->ids, (uintptr_t)instruction, splitter->pairs.count);
    ARRAY_PUSH(arena, splitter->pairs, pair);
    if (LLVMIsAPHINode(instruction))
        ARRAY_PUSH(arena, *phis, instruction);
}

/* A block after those that dominate it. */
static void list_block(const LoopNest *nest, uint32_t block, bool *is_listed, Arena *arena, ValueArray *list)
{
    if (block == NO_ID || is_listed[block])
        return;
    is_listed[block] = true;
    list_block(nest, nest->blocks[block].dominator, is_listed, arena, list);
    BLOCK_EACH(instruction, nest->blocks[block].block)
    if (is_long(LLVMTypeOf(instruction)) ||
        (LLVMGetNumOperands(instruction) && is_long(LLVMTypeOf(LLVMGetOperand(instruction, 0)))))
        ARRAY_PUSH(arena, *list, instruction);
}

void split_long_lanes(Compilation *compilation, IrValue function)
{
    Arena *arena = compilation->scratch;
    Splitter splitter = {start_lowering(compilation), &compilation->ir, .ids = {.arena = arena}};
    bool has_any = false;
    INSTRUCTIONS_EACH(instruction, function)
    has_any |= is_long(LLVMTypeOf(instruction));
    if (!has_any || !splits_lanes(&splitter.lowering.builder))
        return;
    LoopNest nest = find_loop_nest(arena, function);
    bool *is_listed = ARENA_NEW(arena, bool, nest.block_count);
    ValueArray list = {0}, phis = {0};
    for (uint32_t block = 0; block < nest.block_count; block++)
        list_block(&nest, block, is_listed, arena, &list);
    ARRAY_EACH (instruction, list)
        split_instruction(&splitter, *instruction, &phis);
    ARRAY_EACH (phi, phis)
        close_phi(&splitter, *phi);
    run_function_passes(compilation, function, "adce");
}
