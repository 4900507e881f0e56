/* Guest memory: the spaces, byte order, atomics, and which accesses can be taken as aligned. */
#include "guest/gpu/internal.h"
#include "support/bits.h"

#include <llvm-c/Target.h>

IrValue gpu_pointer(Gpu *gpu, GpuSpace space, IrValue address)
{
    const Ir *ir = gpu->ir;
    IrValue word = ir_resize(ir, address, LLVMGetIntTypeWidth(ir->address));
    if (space == GPU_GLOBAL)
        return LLVMBuildIntToPtr(ir->builder, word, ir->pointer, "");
    if (space == GPU_PRIVATE)
        return ir_offset(ir, gpu->private_memory, word);
    return ir_offset(
        ir, LLVMGetParam(gpu->function, space == GPU_SHARED ? PARAMETER_SHARED : PARAMETER_BLOCK), word);
}

static bool is_shared(const Gpu *gpu, IrValue pointer)
{
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer == LLVMGetParam(gpu->function, PARAMETER_SHARED) ||
           (gpu->kernel.may_lack_barriers && LLVMIsAIntToPtrInst(pointer));
}

static IrValue swap_order(const Ir *ir, IrValue value)
{
    return ir->big_endian && ir_width(value) > 8 ? ir_intrinsic(ir, "llvm.bswap", &value, 1) : value;
}

static unsigned natural_alignment(unsigned width_bits)
{
    return MIN(width_bits / 8, 4U);
}

static IrValue load(Gpu *gpu, IrValue pointer, unsigned width_bits, unsigned alignment)
{
    IrValue value = ir_load(gpu->ir, ir_integer_type(gpu->ir, width_bits), pointer, alignment);
    if (is_shared(gpu, pointer))
        ARRAY_PUSH(gpu->arena, gpu->shared_loads, value);
    return swap_order(gpu->ir, value);
}

static void store(Gpu *gpu, IrValue pointer, IrValue value, unsigned alignment)
{
    IrValue instruction = ir_store(gpu->ir, swap_order(gpu->ir, value), pointer, alignment);
    if (is_shared(gpu, pointer))
        ARRAY_PUSH(gpu->arena, gpu->shared_stores, instruction);
}

IrValue gpu_load(Gpu *gpu, IrValue pointer, unsigned width_bits)
{
    return load(gpu, pointer, width_bits, natural_alignment(width_bits));
}

void gpu_store(Gpu *gpu, IrValue pointer, IrValue value)
{
    store(gpu, pointer, value, natural_alignment(ir_width(value)));
}

IrValue gpu_load_unaligned(Gpu *gpu, IrValue pointer, unsigned width_bits)
{
    return load(gpu, pointer, width_bits, 1);
}

void gpu_store_unaligned(Gpu *gpu, IrValue pointer, IrValue value)
{
    store(gpu, pointer, value, 1);
}

static IrValue combine(const Ir *ir, GpuAtomic operation, IrValue old, IrValue value, IrValue compared)
{
    /* In the order of GpuAtomic. */
    static const LLVMOpcode bitwise[] = {LLVMAnd, LLVMOr, LLVMXor};
    static const char *const extremes[] = {"llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"};
    switch (operation) {
    case GPU_ATOMIC_EXCHANGE:
        return value;
    case GPU_ATOMIC_COMPARE_EXCHANGE:
        return ir_select(ir, ir_compare(ir, LLVMIntEQ, old, compared), value, old);
    case GPU_ATOMIC_ADD:
    case GPU_ATOMIC_SUBTRACT:
        return ir_binary(ir, operation == GPU_ATOMIC_ADD ? LLVMAdd : LLVMSub, old, value);
    case GPU_ATOMIC_AND:
    case GPU_ATOMIC_OR:
    case GPU_ATOMIC_XOR:
        return ir_binary(ir, bitwise[operation - GPU_ATOMIC_AND], old, value);
    case GPU_ATOMIC_INCREMENT: {
        IrValue more = ir_binary_constant(ir, LLVMAdd, old, 1);
        return ir_select(ir, ir_compare(ir, LLVMIntULT, old, value), more, LLVMConstNull(LLVMTypeOf(old)));
    }
    case GPU_ATOMIC_DECREMENT: {
        IrValue less = ir_binary_constant(ir, LLVMSub, old, 1);
        return ir_select(ir, ir_compare(ir, LLVMIntULT, less, value), less, value);
    }
    default:
        return ir_intrinsic(ir, extremes[operation - GPU_ATOMIC_MIN_SIGNED], IR_VALUES(old, value));
    }
}

IrValue gpu_begin_update(Gpu *gpu, IrValue pointer, unsigned width_bits)
{
    IrValue read =
        ir_load(gpu->ir, ir_integer_type(gpu->ir, width_bits), pointer, natural_alignment(width_bits));
    if (is_shared(gpu, pointer))
        ARRAY_PUSH(gpu->arena, gpu->shared_stores, read);
    gpu->has_atomics = true;
    return swap_order(gpu->ir, read);
}

void gpu_end_update(Gpu *gpu, IrValue pointer, IrValue value)
{
    ir_store(gpu->ir, swap_order(gpu->ir, value), pointer, natural_alignment(ir_width(value)));
}

IrValue gpu_atomic(Gpu *gpu, GpuAtomic operation, IrValue pointer, IrValue value, IrValue compared)
{
    IrValue old = gpu_begin_update(gpu, pointer, ir_width(value));
    gpu_end_update(gpu, pointer, combine(gpu->ir, operation, old, value, compared));
    return old;
}

/* An address is taken as a sum, and its terms that may not be multiples of the alignment are counted. One is
 * allowed if it came whole from memory: it must be the buffer's own address. */
enum { NO_TERMS, ONE_POINTER, MISALIGNED };

typedef struct {
    const Body *body;
    unsigned alignment;
    uint8_t *terms; /* by instruction */
} Sums;

static unsigned terms_of(const Sums *sums, IrValue value)
{
    if (LLVMIsAInstruction(value))
        return sums->terms[body_number(sums->body, value)];
    if (LLVMIsAConstantInt(value))
        return LLVMConstIntGetZExtValue(value) % sums->alignment ? MISALIGNED : NO_TERMS;
    if (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMPtrToInt)
        value = LLVMGetOperand(value, 0);
    bool is_pointer = LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
    return is_pointer && !LLVMIsAConstantExpr(value) ? ONE_POINTER : MISALIGNED;
}

static unsigned operand_terms(const Sums *sums, IrValue instruction, unsigned index)
{
    return terms_of(sums, LLVMGetOperand(instruction, index));
}

static unsigned element_terms(const Sums *sums, IrValue instruction)
{
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
    uint64_t scale =
        LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGetGEPSourceElementType(instruction));
    if (LLVMGetNumOperands(instruction) != 2)
        return MISALIGNED;
    return operand_terms(sums, instruction, 0) +
           (scale % sums->alignment ? operand_terms(sums, instruction, 1) : 0);
}

static unsigned count_terms(const Sums *sums, IrValue instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    unsigned most = NO_TERMS;
    switch (opcode) {
    case LLVMAlloca:
    case LLVMLoad:
        return ONE_POINTER;
    case LLVMCall:
        return body_calls(instruction, "llvm.bswap.i32") || body_calls(instruction, "llvm.bswap.i64")
                   ? MAX(operand_terms(sums, instruction, 0), (unsigned)ONE_POINTER)
                   : MISALIGNED;
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMFreeze:
    case LLVMIntToPtr:
    case LLVMPtrToInt:
        return operand_terms(sums, instruction, 0);
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMXor:
        return operand_terms(sums, instruction, 0) + operand_terms(sums, instruction, 1);
    case LLVMGetElementPtr:
        return element_terms(sums, instruction);
    case LLVMMul:
    case LLVMAnd:
        if (!operand_terms(sums, instruction, 0) || !operand_terms(sums, instruction, 1))
            return NO_TERMS;
        return opcode == LLVMAnd && LLVMIsAConstantInt(LLVMGetOperand(instruction, 1))
                   ? operand_terms(sums, instruction, 0)
                   : MISALIGNED;
    case LLVMShl: {
        IrValue amount = LLVMGetOperand(instruction, 1);
        bool clears = LLVMIsAConstantInt(amount) && LLVMConstIntGetZExtValue(amount) >= sums->alignment / 2;
        return clears || !operand_terms(sums, instruction, 0) ? NO_TERMS : MISALIGNED;
    }
    case LLVMSelect:
    case LLVMPHI:
        for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(instruction); i++)
            most = MAX(most, operand_terms(sums, instruction, i));
        return most;
    default:
        return MISALIGNED;
    }
}

static void raise_to(Arena *arena, const Body *body, unsigned alignment)
{
    Sums sums = {body, alignment, ARENA_NEW(arena, uint8_t, body->instructions.count)};
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < body->instructions.count; i++) {
            unsigned terms = count_terms(&sums, body->instructions.items[i]);
            if (terms > sums.terms[i] && sums.terms[i] < MISALIGNED) {
                sums.terms[i] = MIN(terms, (unsigned)MISALIGNED);
                changed = true;
            }
        }
    }
    ARRAY_EACH (access, body->instructions) {
        bool is_store = LLVMIsAStoreInst(*access);
        if (!is_store && !LLVMIsALoadInst(*access))
            continue;
        LLVMTypeRef type = LLVMTypeOf(is_store ? LLVMGetOperand(*access, 0) : *access);
        unsigned width_bits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 32;
        if (natural_alignment(width_bits) == alignment && LLVMGetAlignment(*access) < alignment &&
            operand_terms(&sums, *access, is_store) != MISALIGNED)
            LLVMSetAlignment(*access, alignment);
    }
}

void gpu_raise_alignments(Gpu *gpu)
{
    Body body = body_read(gpu->arena, gpu->function);
    raise_to(gpu->arena, &body, 2);
    raise_to(gpu->arena, &body, 4);
}
