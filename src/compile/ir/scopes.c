#include "compile/ir/scopes.h"

#include "compile/ir/instructions.h"
#include "shim/scopes.h"

static IrValue build_barrier(void *context, IrValue instruction, IrValue *objects, size_t count)
{
    Compilation *compilation = context;
    Step model = {.opcode = MACHINE_BARRIER, .operation = NO_ID, .unit = NO_ID};
    ir_before(&compilation->ir, instruction);
    return call_instruction(compilation, "barrier", &model, EFFECTS_ON_ANYTHING, compilation->ir.void_type,
                            objects, count);
}

void declare_apart_after(Compilation *compilation, LLVMBasicBlockRef entry, ValueArray first,
                         ValueArray second)
{
    shim_open_scope(shim_declare_apart(first.items, first.count, second.items, second.count), entry,
                    build_barrier, compilation);
}

void confine_vectorisers_scopes(Compilation *compilation, IrValue function)
{
    shim_open_vectorisers_scopes(function, build_barrier, compilation);
}
