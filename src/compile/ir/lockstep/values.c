/* Each instruction of the body becomes one for lane 0, one on vectors, or one for each lane.
 *
 * What must hold: a lane that does not run may hold anything, poison too. So it divides by one, and makes no
 * call that could do harm. */
#include "compile/ir/lockstep/widener.h"

enum { OPERAND_LIMIT = 3 };

Wide *wide_slot(const Widener *widener, IrValue value)
{
    uint32_t id = map_get_number(&widener->row->ids, (uintptr_t)value);
    return id == NO_ID ? NULL : &widener->values[id];
}

LLVMTypeRef wide_type(const Widener *widener, LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMVoidTypeKind || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
        is_vector(type))
        return NULL;
    return LLVMVectorType(kind == LLVMPointerTypeKind ? widener->ir->address : type, widener->lanes);
}

IrValue scalar_of(const Widener *widener, IrValue value)
{
    const Wide *wide = wide_slot(widener, value);
    return wide ? wide->scalar : value;
}

static IrValue as_element(const Ir *ir, IrValue scalar)
{
    return LLVMTypeOf(scalar) == ir->pointer ? LLVMBuildPtrToInt(ir->builder, scalar, ir->address, "")
                                             : scalar;
}

static IrValue lane_offsets(const Widener *widener, LLVMTypeRef type, int64_t stride)
{
    IrValue offsets[LANE_LIMIT];
    for (uint32_t lane = 0; lane < widener->lanes; lane++)
        offsets[lane] = ir_constant(type, (uint64_t)stride * lane);
    return LLVMConstVector(offsets, widener->lanes);
}

IrValue vector_of(const Widener *widener, IrValue value)
{
    const Ir *ir = widener->ir;
    Shape shape = shape_of(widener->row, value);
    const Wide *wide = wide_slot(widener, value);
    IrValue first = scalar_of(widener, value),
            vector = first ? splat(ir, as_element(ir, first), widener->lanes) : wide->vector;
    if (shape.kind == SHAPE_STRIDED)
        return shape.stride
                   ? ir_binary(ir, LLVMAdd, vector, lane_offsets(widener, element_type(vector), shape.stride))
                   : vector;
    if (vector)
        return first ? ir_binary(ir, LLVMAdd, vector, wide->vector) : vector;
    vector = LLVMGetPoison(wide_type(widener, LLVMTypeOf(value)));
    for (uint32_t lane = 0; lane < widener->lanes; lane++)
        vector = LLVMBuildInsertElement(ir->builder, vector, as_element(ir, wide->lanes[lane]),
                                        ir_i32(ir, lane), "");
    return vector;
}

IrValue lane_of(const Widener *widener, IrValue value, uint32_t lane)
{
    const Ir *ir = widener->ir;
    Shape shape = shape_of(widener->row, value);
    const Wide *wide = wide_slot(widener, value);
    IrValue first = scalar_of(widener, value);
    bool is_pointer = LLVMTypeOf(value) == ir->pointer;
    if (is_uniform(shape))
        return first;
    if (wide->lanes)
        return wide->lanes[lane];
    IrValue own = wide->vector ? LLVMBuildExtractElement(ir->builder, wide->vector, ir_i32(ir, lane), "")
                               : ir_constant(is_pointer ? ir->address : LLVMTypeOf(value),
                                             (uint64_t)shape.stride * lane);
    if (first)
        return is_pointer ? ir_offset(ir, first, own) : ir_binary(ir, LLVMAdd, first, own);
    return is_pointer ? LLVMBuildIntToPtr(ir->builder, own, ir->pointer, "") : own;
}

static IrValue copy_for_lane(const Widener *widener, IrValue instruction, uint32_t lane)
{
    IrValue copy = LLVMInstructionClone(instruction);
    for (int index = 0; index < LLVMGetNumOperands(instruction); index++)
        LLVMSetOperand(copy, index, lane_of(widener, LLVMGetOperand(instruction, index), lane));
    LLVMInsertIntoBuilder(widener->ir->builder, copy);
    return copy;
}

/* Without the flags, which need not hold for lane 0. */
static IrValue compute_strided(const Widener *widener, IrValue instruction)
{
    const Ir *ir = widener->ir;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    IrValue first = scalar_of(widener, LLVMGetOperand(instruction, 0));
    if (LLVMIsACastInst(instruction))
        return LLVMBuildCast(ir->builder, opcode, first, LLVMTypeOf(instruction), "");
    if (opcode == LLVMSelect || opcode == LLVMFreeze)
        return copy_for_lane(widener, instruction, 0);
    IrValue second = scalar_of(widener, LLVMGetOperand(instruction, 1));
    return opcode == LLVMGetElementPtr
               ? LLVMBuildGEP2(ir->builder, LLVMGetGEPSourceElementType(instruction), first, &second, 1, "")
               : ir_binary(ir, opcode == LLVMOr ? LLVMAdd : opcode, first, second);
}

static IrValue copy_if_running(const Widener *widener, IrValue instruction, uint32_t lane)
{
    const Ir *ir = widener->ir;
    LLVMBasicBlockRef ways[] = {LLVMGetInsertBlock(ir->builder), ir_new_block(ir, "lane")},
                      after = ir_new_block(ir, "");
    LLVMBuildCondBr(ir->builder, LLVMBuildExtractElement(ir->builder, widener->mask, ir_i32(ir, lane), ""),
                    ways[1], after);
    ir_enter(ir, ways[1]);
    IrValue copy = copy_for_lane(widener, instruction, lane);
    LLVMBuildBr(ir->builder, after);
    ir_enter(ir, after);
    if (LLVMTypeOf(copy) == ir->void_type)
        return NULL;
    IrValue result = LLVMBuildPhi(ir->builder, LLVMTypeOf(copy), "");
    LLVMAddIncoming(result, (IrValue[]){LLVMConstNull(LLVMTypeOf(copy)), copy}, ways, COUNT_OF(ways));
    return result;
}

static Wide compute_each_lane(const Widener *widener, IrValue instruction)
{
    IrValue *lanes = ARENA_NEW(widener->row->arena, IrValue, widener->lanes);
    for (uint32_t lane = 0; lane < widener->lanes; lane++)
        lanes[lane] = widener->mask && !is_harmless(instruction) ? copy_if_running(widener, instruction, lane)
                                                                 : copy_for_lane(widener, instruction, lane);
    return (Wide){.lanes = lanes};
}

static bool is_one_of(IrValue call, const char *const *names)
{
    while (*names && !is_intrinsic_call(call, *names))
        names++;
    return *names != NULL;
}

/* NULL unless the intrinsic has a form on vectors that is lowered or expanded. */
static IrValue call_on_vectors(const Widener *widener, IrValue call)
{
    static const char *const WITH_FLAG[] = {"llvm.abs", "llvm.ctlz", "llvm.cttz", NULL};
    static const char *const PLAIN[] = {"llvm.bitreverse", "llvm.bswap",  "llvm.copysign",
                                        "llvm.ctpop",      "llvm.fshl",   "llvm.fshr",
                                        "llvm.maxnum",     "llvm.minnum", NULL};
    static const char *const ON_FLOATS[] = {"llvm.ceil", "llvm.floor", "llvm.fma",
                                            "llvm.rint", "llvm.trunc", NULL};
    const Ir *ir = widener->ir;
    bool has_flag = is_one_of(call, WITH_FLAG), is_fused = is_intrinsic_call(call, "llvm.fma");
    if (!has_flag && !is_one_of(call, PLAIN) && family_of(call) == VECTOR_NONE &&
        !(LLVMTypeOf(call) == ir->f32 && is_one_of(call, ON_FLOATS)))
        return NULL;
    LLVMTypeRef type = wide_type(widener, LLVMTypeOf(call));
    IrValue inputs[OPERAND_LIMIT];
    for (unsigned index = 0; index < LLVMGetNumArgOperands(call); index++) {
        IrValue input = LLVMGetOperand(call, index);
        inputs[index] = has_flag && index ? input : vector_of(widener, input);
        /* What an idle lane holds must not send the others the slow way: see fused.c. */
        if (is_fused && widener->mask && !LLVMIsConstant(input))
            inputs[index] = ir_select(ir, widener->mask, inputs[index], LLVMConstNull(type));
    }
    return ir_call(ir, LLVMGetIntrinsicDeclaration(ir->module, intrinsic_of(call), &type, 1), inputs,
                   LLVMGetNumArgOperands(call));
}

/* The lanes of a pointer are offsets from a scalar for as long as possible, since they are used as scalars.
 */
static Wide offset_pointer(const Widener *widener, IrValue instruction)
{
    const Ir *ir = widener->ir;
    IrValue base = LLVMGetOperand(instruction, 0), index = LLVMGetOperand(instruction, 1);
    uint64_t scale = index_scale(widener->row, instruction);
    Wide wide = {.scalar = scalar_of(widener, base)};
    if (!is_uniform(shape_of(widener->row, base))) {
        wide = *wide_slot(widener, base);
        wide = wide.vector ? wide : (Wide){.vector = vector_of(widener, base)};
    }
    if (wide.scalar && is_uniform(shape_of(widener->row, index))) {
        wide.scalar =
            ir_offset(ir, wide.scalar, ir_binary_constant(ir, LLVMMul, scalar_of(widener, index), scale));
        return wide;
    }
    IrValue offsets = with_number(ir, LLVMMul, vector_of(widener, index), scale);
    wide.vector = wide.vector ? ir_binary(ir, LLVMAdd, wide.vector, offsets) : offsets;
    return wide;
}

static IrValue operand_vector(const Widener *widener, IrValue instruction, unsigned index)
{
    return vector_of(widener, LLVMGetOperand(instruction, index));
}

/* NULL if there is no such instruction on vectors. */
static IrValue compute_vector(const Widener *widener, IrValue instruction)
{
    const Ir *ir = widener->ir;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMTypeRef type = wide_type(widener, LLVMTypeOf(instruction));
    if (!type || opcode == LLVMGetElementPtr ||
        !wide_type(widener, LLVMTypeOf(LLVMGetOperand(instruction, 0))))
        return NULL;
    if (opcode == LLVMCall)
        return call_on_vectors(widener, instruction);
    IrValue first = operand_vector(widener, instruction, 0);
    if (opcode == LLVMIntToPtr || opcode == LLVMPtrToInt)
        return LLVMBuildIntCast2(ir->builder, first, type, false, "");
    if (LLVMIsACastInst(instruction))
        return LLVMBuildCast(ir->builder, opcode, first, type, "");
    if (opcode == LLVMFNeg || opcode == LLVMFreeze)
        return opcode == LLVMFNeg ? LLVMBuildFNeg(ir->builder, first, "")
                                  : LLVMBuildFreeze(ir->builder, first, "");
    IrValue second = operand_vector(widener, instruction, 1);
    if (opcode == LLVMICmp)
        return ir_compare(ir, LLVMGetICmpPredicate(instruction), first, second);
    if (opcode == LLVMFCmp)
        return compare_reals(ir, LLVMGetFCmpPredicate(instruction), first, second);
    if (opcode == LLVMSelect)
        return ir_select(ir, first, second, operand_vector(widener, instruction, 2));
    if (widener->mask && !is_harmless(instruction))
        second = ir_select(ir, widener->mask, second, numbers_like(ir, second, 1));
    return ir_binary(ir, opcode, first, second);
}

static bool has_uniform_operands(const Widener *widener, IrValue instruction)
{
    for (int index = 0; index < LLVMGetNumOperands(instruction); index++)
        if (!is_uniform(shape_of(widener->row, LLVMGetOperand(instruction, index))))
            return false;
    return true;
}

void widen_instruction(Widener *widener, IrValue instruction)
{
    Wide *wide = wide_slot(widener, instruction);
    if (direct_callee(instruction) && is_annotation(direct_callee(instruction)) &&
        !LLVMGetFirstUse(instruction))
        return;
    if (shape_of(widener->row, instruction).kind == SHAPE_STRIDED)
        wide->scalar = has_uniform_operands(widener, instruction) ? copy_for_lane(widener, instruction, 0)
                                                                  : compute_strided(widener, instruction);
    else if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
        *wide = widen_access(widener, instruction);
    else if (index_scale(widener->row, instruction))
        *wide = offset_pointer(widener, instruction);
    else if (!(wide->vector = compute_vector(widener, instruction)))
        *wide = compute_each_lane(widener, instruction);
}
