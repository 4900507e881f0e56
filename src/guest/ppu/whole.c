#include "guest/ppu/whole.h"

#include "llvm_ir/splat.h"
#include "support/bits.h"

#include <string.h>

IrValue ppu_as_elements(const Ir *ir, IrValue vector, unsigned size_bytes)
{
    return ir_bitcast(ir, vector,
                      LLVMVectorType(ir_integer_type(ir, 8 * size_bytes), VECTOR_BYTES / size_bytes));
}

static IrValue register_pointer(PpuEmitter *emitter, unsigned field)
{
    return ppu_cell_pointer(emitter, ppu_cell_of(emitter, ppu_slot(emitter, PPU_VR, field), 0));
}

IrValue ppu_whole(PpuEmitter *emitter, unsigned field, unsigned size_bytes)
{
    const Ir *ir = emitter->ir;
    return ppu_as_elements(ir, ir_load(ir, ppu_whole_type(ir), register_pointer(emitter, field), WORD),
                           size_bytes);
}

IrValue ppu_whole_pointer(PpuEmitter *emitter, IrValue address)
{
    const Ir *ir = emitter->ir;
    return ppu_memory_pointer(ir, emitter->image,
                              ir_binary_constant(ir, LLVMAnd, address, (uint32_t)-VECTOR_BYTES));
}

void ppu_note_saturation(PpuEmitter *emitter, IrValue mask)
{
    const Ir *ir = emitter->ir;
    if (!emitter->keeps_saturation)
        return;
    IrValue any = ir_resize(ir, ir_intrinsic(ir, "llvm.vector.reduce.or", &mask, 1), 32);
    ppu_set_fixed_cell(emitter, PPU_VSCR, ir_binary(ir, LLVMOr, ppu_fixed_cell(emitter, PPU_VSCR), any));
}

IrValue ppu_clamp(PpuEmitter *emitter, IrValue value, bool is_signed, unsigned size_bytes, bool to_signed)
{
    const Ir *ir = emitter->ir;
    uint64_t most = bits_mask(8 * size_bytes - to_signed);
    IrValue clamped =
        is_signed
            ? ir_intrinsic(ir, "llvm.smax", IR_VALUES(value, numbers_like(ir, value, to_signed ? ~most : 0)))
            : value;
    clamped = ir_intrinsic(ir, is_signed ? "llvm.smin" : "llvm.umin",
                           IR_VALUES(clamped, numbers_like(ir, value, most)));
    ppu_note_saturation(emitter, ir_compare(ir, LLVMIntNE, clamped, value));
    return clamped;
}

IrValue ppu_machine_operation(const Ir *ir, const char *name, IrValue a, IrValue b, IrValue c)
{
    static const char constraints[] = "=r,r,r,r";
    LLVMTypeRef inputs[] = {LLVMTypeOf(a), LLVMTypeOf(b), LLVMTypeOf(c)},
                type = LLVMFunctionType(inputs[0], inputs, COUNT_OF(inputs), false);
    IrValue statement = LLVMGetInlineAsm(type, name, strlen(name), constraints, strlen(constraints), false,
                                         false, LLVMInlineAsmDialectATT, false),
            call = LLVMBuildCall2(ir->builder, type, statement, IR_VALUES(a, b, c), "");
    ir_add_call_attribute(ir, call, "memory"); /* with the value 0: none */
    return call;
}

static IrValue whole_result(PpuEmitter *emitter)
{
    if (emitter->instruction->family == FAMILY_vector_float)
        return ppu_whole_floats(emitter);
    IrValue result = ppu_whole_integers(emitter);
    return result ? result : ppu_whole_moves(emitter);
}

bool ppu_emit_whole(PpuEmitter *emitter)
{
    const Ir *ir = emitter->ir;
    if (emitter->instruction->family == FAMILY_vector_memory && emitter->instruction->variant & STORES) {
        IrValue pointer = ppu_whole_pointer(emitter, ppu_address(emitter));
        ir_store(ir, ppu_whole(emitter, FIELD_T, WORD), pointer, VECTOR_BYTES);
        return true;
    }
    IrValue result = whole_result(emitter);
    if (!result)
        return false;
    result = ppu_as_elements(ir, result, WORD);
    ir_store(ir, result, register_pointer(emitter, FIELD_T), WORD);
    if (!LLVMIsNull(ppu_records(emitter))) {
        IrValue all = ir_intrinsic(ir, "llvm.vector.reduce.and", &result, 1);
        ppu_record_vector(emitter, all, ir_intrinsic(ir, "llvm.vector.reduce.or", &result, 1));
    }
    return true;
}
