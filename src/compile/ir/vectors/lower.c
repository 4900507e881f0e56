/* Turns LLVM's vectors into the machine's registers and operations, and the rest into scalars.
 *
 * It works on demand, from the instructions that take a vector and give none, or that have effects. A value
 * is asked for in registers at some lane width, or as scalars, and each answer is built once, just before the
 * instruction that defined the value. So an idiom asks only for its own inputs, and what it skips is never
 * built. An attempt that fails leaves dead code. At the end, all the old instructions go.
 *
 * What must hold:
 * - Lanes beyond a vector's end hold anything, so no vector operation may trap or have effects.
 * - An access is made at the place of the old one, and a volatile one only once.
 * - Vectors in the arguments and results of calls keep LLVM's types, which selection passes as words. Only
 *   instruction functions take the register type. */
#include "compile/ir/passes.h"
#include "compile/ir/vectors/lowering.h"
#include "support/bits.h"

typedef struct {
    uintptr_t value, bits;
} Key;

IrValue *new_list(const Lowering *lowering, uint32_t count)
{
    return ARENA_NEW(lowering->arena, IrValue, count);
}

static bool recall(const Lowering *lowering, IrValue value, uint32_t bits, IrValue **list)
{
    uint32_t id = map_get(&lowering->known, &(Key){(uintptr_t)value, bits}, sizeof(Key));
    *list = id == NO_ID ? NULL : lowering->lists.items[id];
    return id != NO_ID;
}

/* A constant has no place of its own, so it is built anew for each use. */
static IrValue *remember(Lowering *lowering, IrValue value, uint32_t bits, IrValue *list)
{
    if (LLVMIsConstant(value))
        return list;
    map_put(&lowering->known, &(Key){(uintptr_t)value, bits}, sizeof(Key), lowering->lists.count);
    ARRAY_PUSH(lowering->arena, lowering->lists, list);
    return list;
}

/* Returns the place as it was. */
static IrValue move_to(Lowering *lowering, IrValue place)
{
    IrValue before = lowering->place;
    lowering->place = place;
    if (place)
        ir_before(lowering->ir, place);
    return before;
}

static IrValue move_to_definition(Lowering *lowering, IrValue value)
{
    if (!LLVMIsAPHINode(value) && !LLVMIsAArgument(value))
        return move_to(lowering, LLVMIsConstant(value) ? lowering->place : value);
    LLVMBasicBlockRef block = LLVMIsAPHINode(value) ? LLVMGetInstructionParent(value)
                                                    : LLVMGetEntryBasicBlock(LLVMGetParamParent(value));
    return move_to(lowering,
                   lowering->anchors.items[map_get_number(&lowering->anchor_ids, (uintptr_t)block)]);
}

uint32_t home_bits(Lowering *lowering, IrValue value)
{
    uint32_t bits = element_bits(lowering, value);
    if (is_mask(value)) {
        for (int depth = 0;
             depth < LANE_WIDTH_COUNT && (LLVMIsABinaryOperator(value) || LLVMIsASelectInst(value)); depth++)
            value = LLVMGetOperand(value, !is_vector(LLVMTypeOf(LLVMGetOperand(value, 0))));
        bits = LLVMIsACmpInst(value) ? comparison_bits(lowering, value) : 8;
    }
    bool is_held = is_lane_width(bits) && bits <= lowering->builder.units->bits &&
                   LLVMGetTypeKind(element_type(value)) != LLVMPointerTypeKind;
    return is_held ? bits : 0;
}

static IrValue *open_phis(Lowering *lowering, IrValue old, LLVMTypeRef type, uint32_t count, uint32_t bits)
{
    IrValue *phis = new_list(lowering, count);
    LLVMPositionBuilderBefore(lowering->ir->builder, old);
    for (uint32_t index = 0; index < count; index++)
        phis[index] = LLVMBuildPhi(lowering->ir->builder, type, "");
    move_to(lowering, lowering->place);
    ARRAY_PUSH(lowering->arena, lowering->phis, (OpenPhi){old, phis, bits});
    return phis;
}

static void close_phi(Lowering *lowering, OpenPhi phi)
{
    uint32_t count =
        phi.bits ? registers_for(&lowering->builder, lane_count(phi.old), phi.bits) : lane_count(phi.old);
    IrValue **incoming = ARENA_NEW(lowering->arena, IrValue *, LLVMCountIncoming(phi.old));
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi.old); edge++) {
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi.old, edge);
        IrValue value = LLVMGetIncomingValue(phi.old, edge);
        unsigned twin = 0;
        while (LLVMGetIncomingBlock(phi.old, twin) != block)
            twin++;
        move_to(lowering, LLVMGetBasicBlockTerminator(block));
        incoming[edge] = twin < edge ? incoming[twin]
                         : phi.bits  ? registers_of(lowering, value, phi.bits)
                                     : lanes_of(lowering, value);
        for (uint32_t index = 0; index < count; index++)
            LLVMAddIncoming(phi.registers[index], &incoming[edge][index], &block, 1);
    }
}

static bool is_byte_sized(const Lowering *lowering, IrValue value)
{
    return element_bits(lowering, value) % 8 == 0;
}

/* What an instruction function gives, or some other instruction that keeps its type. */
static bool is_made_as_register(const Lowering *lowering, IrValue value)
{
    return LLVMTypeOf(value) == lowering->builder.units->type &&
           (LLVMIsACallInst(value) || LLVMIsAExtractValueInst(value) || LLVMIsAArgument(value));
}

static IrValue *build_registers(Lowering *lowering, IrValue value, uint32_t bits)
{
    VectorBuilder *builder = &lowering->builder;
    bool is_at_home = bits == element_bits(lowering, value);
    if (LLVMIsConstant(value))
        return gather_lanes(lowering, lanes_of(lowering, value), lane_count(value), bits);
    if (is_made_as_register(lowering, value)) {
        IrValue *registers = new_list(lowering, 1);
        registers[0] = LLVMIsAArgument(value) ? value : copy_with_vectors(lowering, value);
        return registers;
    }
    if (only_moves_lanes(value) && (is_at_home || is_mask(value) || uniform_lane(value)))
        return move_registers(lowering, value, bits);
    if (LLVMIsAPHINode(value) &&
        (is_at_home || is_mask(value) || lane_facts(lowering, value).source_bits <= bits))
        return open_phis(lowering, value, builder->units->type,
                         registers_for(builder, lane_count(value), bits), bits);
    if (LLVMIsALoadInst(value) && is_at_home)
        return load_registers(lowering, value, bits);
    return LLVMIsAInstruction(value) ? compute_registers(lowering, value, bits) : NULL;
}

IrValue *try_registers(Lowering *lowering, IrValue value, uint32_t bits)
{
    IrValue *registers;
    if (recall(lowering, value, bits, &registers) || bits > lowering->builder.units->bits ||
        !is_lane_width(bits) || LLVMGetTypeKind(element_type(value)) == LLVMPointerTypeKind)
        return registers;
    IrValue place = move_to_definition(lowering, value);
    bool had_failed = lowering->builder.has_failed;
    lowering->builder.has_failed = false;
    registers = build_registers(lowering, value, bits);
    registers = lowering->builder.has_failed ? NULL : registers;
    lowering->builder.has_failed = had_failed;
    move_to(lowering, place);
    return remember(lowering, value, bits, registers);
}

IrValue *registers_of(Lowering *lowering, IrValue value, uint32_t bits)
{
    VectorBuilder *builder = &lowering->builder;
    IrValue *registers = try_registers(lowering, value, bits);
    if (registers)
        return registers;
    if (!is_lane_width(bits) || bits > builder->units->bits) {
        registers = new_list(lowering, registers_for(builder, lane_count(value), bits));
        for (uint32_t part = 0; part < registers_for(builder, lane_count(value), bits); part++)
            registers[part] = vector_fail(builder, VECTOR_NONE, bits);
        return registers;
    }
    /* No lane is 1 bit wider than a power of two, so that key is free. */
    if (recall(lowering, value, bits + 1, &registers))
        return registers;
    IrValue *lanes = lanes_of(lowering, value), place = move_to_definition(lowering, value);
    registers = gather_lanes(lowering, lanes, lane_count(value), bits);
    move_to(lowering, place);
    return remember(lowering, value, bits + 1, registers);
}

static IrValue *take_apart(Lowering *lowering, IrValue value, const IrValue *registers, uint32_t bits)
{
    uint32_t count = lane_count(value), each = lanes_in_register(&lowering->builder, bits);
    IrValue *lanes = new_list(lowering, count);
    for (uint32_t first = 0; first < count; first += each)
        vector_take_apart(&lowering->builder, bits, registers[first / each], lanes + first,
                          MIN(each, count - first));
    for (uint32_t lane = 0; lane < count; lane++)
        lanes[lane] = ir_reinterpret(lowering->ir, lanes[lane], element_type(value), false);
    return lanes;
}

static IrValue *build_lanes(Lowering *lowering, IrValue value)
{
    if (only_moves_lanes(value)) {
        IrValue *lanes = new_list(lowering, lane_count(value));
        for (uint32_t lane = 0; lane < lane_count(value); lane++)
            lanes[lane] = moved_lane(lowering, value, lane);
        return lanes;
    }
    if (!LLVMIsAInstruction(value) && !is_made_as_register(lowering, value))
        return split_whole(lowering, value);
    uint32_t bits = home_bits(lowering, value);
    if (LLVMIsALoadInst(value) && is_byte_sized(lowering, value) && (!bits || !LLVMGetVolatile(value)))
        return load_lanes(lowering, value);
    IrValue *registers = bits ? try_registers(lowering, value, bits) : NULL;
    if (registers)
        return take_apart(lowering, value, registers, bits);
    return LLVMIsAPHINode(value) ? open_phis(lowering, value, element_type(value), lane_count(value), 0)
                                 : compute_lanes(lowering, value);
}

IrValue *lanes_of(Lowering *lowering, IrValue value)
{
    IrValue *lanes;
    if (recall(lowering, value, 0, &lanes))
        return lanes;
    IrValue place = move_to_definition(lowering, value);
    lanes = build_lanes(lowering, value);
    move_to(lowering, place);
    return remember(lowering, value, 0, lanes);
}

/* NULL unless the scalar is whole words of a vector in registers. */
static IrValue join_words(Lowering *lowering, IrValue cast)
{
    const Ir *ir = lowering->ir;
    VectorBuilder *builder = &lowering->builder;
    IrValue source = LLVMGetOperand(cast, 0), joined = NULL;
    uint32_t word_bits = builder->compilation->target.word_bits, each = lanes_in_register(builder, word_bits),
             count = element_bits(lowering, cast) / word_bits;
    IrValue *registers = element_bits(lowering, cast) % word_bits || is_mask(source)
                             ? NULL
                             : try_registers(lowering, source, element_bits(lowering, source));
    IrValue *words = new_list(lowering, count);
    for (uint32_t index = 0; registers && index < count; index++) {
        if (index % each == 0)
            vector_take_apart(builder, word_bits, registers[index / each], words + index,
                              MIN(each, count - index));
        joined = !joined          ? words[index]
                 : ir->big_endian ? ir_join(ir, joined, words[index])
                                  : ir_join(ir, words[index], joined);
    }
    return joined ? ir_bitcast(ir, joined, LLVMTypeOf(cast)) : NULL;
}

static IrValue lower_extraction(Lowering *lowering, IrValue extraction)
{
    const Ir *ir = lowering->ir;
    IrValue vector = LLVMGetOperand(extraction, 0), index = ir_resize(ir, LLVMGetOperand(extraction, 1), 32);
    uint64_t lane;
    if (is_number(index, &lane))
        return lane < lane_count(vector) ? lanes_of(lowering, vector)[lane]
                                         : LLVMGetPoison(LLVMTypeOf(extraction));
    uint32_t bits = home_bits(lowering, vector);
    if (bits && vector_has(&lowering->builder, VECTOR_EXTRACTU, bits) &&
        registers_for(&lowering->builder, lane_count(vector), bits) == 1) {
        IrValue source = registers_of(lowering, vector, bits)[0];
        return ir_reinterpret(ir,
                              vector_binary(&lowering->builder, VECTOR_EXTRACTU, bits, source,
                                            ir_reinterpret(ir, index, ir->address, false)),
                              LLVMTypeOf(extraction), false);
    }
    IrValue *lanes = lanes_of(lowering, vector), chosen = lanes[0];
    for (lane = 1; lane < lane_count(vector); lane++)
        chosen = ir_select(ir, ir_compare_constant(ir, LLVMIntEQ, index, lane), lanes[lane], chosen);
    return chosen;
}

/* Returns what stands for an instruction that gives no vector, or NULL if it gives nothing. */
static IrValue lower_user(Lowering *lowering, IrValue user)
{
    if (LLVMIsAStoreInst(user) && is_byte_sized(lowering, LLVMGetOperand(user, 0))) {
        lower_store(lowering, user);
        return NULL;
    }
    IrValue result =
        LLVMIsAExtractElementInst(user) ? lower_extraction(lowering, user) : lower_reduction(lowering, user);
    if (!result && LLVMIsABitCastInst(user))
        result = join_words(lowering, user);
    return result ? result : copy_with_vectors(lowering, user);
}

static bool touches_vectors(IrValue instruction)
{
    for (int index = 0; index < LLVMGetNumOperands(instruction); index++)
        if (is_vector(LLVMTypeOf(LLVMGetOperand(instruction, index))))
            return true;
    return is_vector(LLVMTypeOf(instruction));
}

static void keep_effects(Lowering *lowering, IrValue instruction)
{
    bool has_effects =
        LLVMIsALoadInst(instruction)
            ? LLVMGetVolatile(instruction)
            : LLVMIsACallInst(instruction) &&
                  !(direct_callee(instruction) && has_attribute(direct_callee(instruction), "speculatable"));
    uint32_t bits = home_bits(lowering, instruction);
    if (has_effects && !(bits && try_registers(lowering, instruction, bits)))
        lanes_of(lowering, instruction);
}

/* One old instruction may stand for another. */
static void delete_old(const Lowering *lowering, ValueArray old, IrValue *results)
{
    Map positions = {.arena = lowering->arena};
    for (uint32_t index = 0; index < old.count; index++)
        map_put_number(&positions, (uintptr_t)old.items[index], index);
    for (uint32_t index = 0; index < old.count; index++) {
        IrValue result = results[index];
        for (uint32_t other; result && (other = map_get_number(&positions, (uintptr_t)result)) != NO_ID;)
            result = results[other];
        if (LLVMGetFirstUse(old.items[index]))
            LLVMReplaceAllUsesWith(old.items[index],
                                   result ? result : LLVMGetPoison(LLVMTypeOf(old.items[index])));
    }
    ARRAY_EACH (instruction, old)
        LLVMInstructionEraseFromParent(*instruction);
}

Lowering start_lowering(Compilation *compilation)
{
    Arena *arena = compilation->scratch;
    return (Lowering){.builder = vector_builder(compilation),
                      .ir = &compilation->ir,
                      .arena = arena,
                      .known = {.arena = arena},
                      .fact_ids = {.arena = arena},
                      .anchor_ids = {.arena = arena}};
}

void lower_function_vectors(Compilation *compilation, IrValue function)
{
    Lowering lowering = start_lowering(compilation);
    ValueArray old = {0};
    /* In a block that never runs, an instruction may be its own operand. */
    run_function_passes(compilation, function, "unreachableblockelim");
    narrow_comparisons(compilation, function);
    split_long_lanes(compilation, function);
    merge_sums(&compilation->ir, function);
    INSTRUCTIONS_EACH(instruction, function)
    {
        uintptr_t block = (uintptr_t)LLVMGetInstructionParent(instruction);
        if (!LLVMIsAPHINode(instruction) && map_get_number(&lowering.anchor_ids, block) == NO_ID) {
            map_put_number(&lowering.anchor_ids, block, lowering.anchors.count);
            ARRAY_PUSH(lowering.arena, lowering.anchors, instruction);
        }
        if (touches_vectors(instruction))
            ARRAY_PUSH(lowering.arena, old, instruction);
    }
    IrValue *results = new_list(&lowering, old.count);
    for (uint32_t index = 0; index < old.count; index++) {
        move_to(&lowering, old.items[index]);
        if (is_vector(LLVMTypeOf(old.items[index])))
            keep_effects(&lowering, old.items[index]);
        else
            results[index] = lower_user(&lowering, old.items[index]);
    }
    for (uint32_t index = 0; index < lowering.phis.count; index++)
        close_phi(&lowering, lowering.phis.items[index]);
    delete_old(&lowering, old, results);
    run_function_passes(compilation, function, "adce,early-cse,loop-mssa(licm)");
}

static bool has_vectors(IrValue function)
{
    INSTRUCTIONS_EACH(instruction, function)
    if (touches_vectors(instruction))
        return true;
    return false;
}

bool lower_vectors(Compilation *compilation)
{
    bool has_any = false;
    if (!compilation->vectors->bits)
        return false;
    compilation->vectors->spare_bytes = spare_data_bytes(compilation);
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (has_vectors(function)) {
        lower_function_vectors(compilation, function);
        has_any = true;
    }
    return has_any;
}

void lower_vector_constants(Compilation *compilation, IrValue function)
{
    LLVMTypeRef type = vector_register_type(compilation);
    if (!type)
        return;
    Lowering lowering = start_lowering(compilation);
    INSTRUCTIONS_EACH(user, function)
    for (int index = 0; index < LLVMGetNumOperands(user); index++) {
        IrValue constant = LLVMGetOperand(user, index);
        if (LLVMTypeOf(constant) != type || !LLVMIsConstant(constant) || LLVMIsUndef(constant))
            continue;
        LLVMBasicBlockRef from = LLVMIsAPHINode(user) ? LLVMGetIncomingBlock(user, index) : NULL;
        move_to(&lowering, from ? LLVMGetBasicBlockTerminator(from) : user);
        IrValue made = registers_of(&lowering, constant, element_bits(&lowering, constant))[0];
        for (int other = index; other < LLVMGetNumOperands(user); other++)
            if (LLVMGetOperand(user, other) == constant &&
                (!from || LLVMGetIncomingBlock(user, other) == from))
                LLVMSetOperand(user, other, made);
    }
}
