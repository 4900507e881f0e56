/* Guests compute addresses as integers, about which the optimiser can say little. Where such a sum has a term
 * that is a pointer, or an argument of the kernel, it becomes an offset from that term. */
#include "guest/gpu/internal.h"

enum { SEARCH_DEPTH = 6 };

static LLVMOpcode opcode_of(IrValue value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

static IrValue find_base(const Gpu *gpu, IrValue sum, bool takes_argument, unsigned depth)
{
    if (takes_argument ? LLVMIsALoadInst(sum) && gpu_reads_constant(gpu, sum)
                       : opcode_of(sum) == LLVMPtrToInt)
        return sum;
    if (opcode_of(sum) != LLVMAdd || depth == 0)
        return NULL;
    IrValue base = find_base(gpu, LLVMGetOperand(sum, 0), takes_argument, depth - 1);
    return base ? base : find_base(gpu, LLVMGetOperand(sum, 1), takes_argument, depth - 1);
}

/* The sum as a pointer, or NULL if `base` is none of its terms. */
static IrValue rebuild(const Ir *ir, IrValue sum, IrValue base, unsigned depth)
{
    if (sum == base)
        return opcode_of(base) == LLVMPtrToInt ? LLVMGetOperand(base, 0)
                                               : LLVMBuildIntToPtr(ir->builder, base, ir->pointer, "");
    for (unsigned i = 0; i < 2 && depth > 0 && opcode_of(sum) == LLVMAdd; i++) {
        IrValue pointer = rebuild(ir, LLVMGetOperand(sum, i), base, depth - 1);
        if (pointer)
            return ir_offset(ir, pointer, LLVMGetOperand(sum, 1 - i));
    }
    return NULL;
}

bool gpu_reads_constant(const Gpu *gpu, IrValue load)
{
    IrValue pointer = LLVMGetOperand(load, 0);
    while (LLVMIsAGetElementPtrInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer == LLVMGetParam(gpu->function, PARAMETER_VALUES) ||
           pointer == LLVMGetParam(gpu->function, PARAMETER_BLOCK);
}

/* Pointers come first, since a load is known to read an argument only once its own address is a pointer. */
void gpu_recover_pointers(Gpu *gpu)
{
    for (int takes_argument = 0; takes_argument < 2; takes_argument++) {
        Body body = body_read(gpu->arena, gpu->function);
        ARRAY_EACH (cast, body.instructions) {
            IrValue sum = LLVMIsAIntToPtrInst(*cast) ? LLVMGetOperand(*cast, 0) : NULL;
            IrValue base = sum ? find_base(gpu, sum, takes_argument, SEARCH_DEPTH) : NULL;
            if (!base || LLVMTypeOf(sum) != gpu->ir->address)
                continue;
            LLVMPositionBuilderBefore(gpu->ir->builder, *cast);
            LLVMReplaceAllUsesWith(*cast, rebuild(gpu->ir, sum, base, SEARCH_DEPTH));
            LLVMInstructionEraseFromParent(*cast);
        }
    }
}
