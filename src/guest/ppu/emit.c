/* Registers, flags and control for the instruction families. */
#include "guest/ppu/emit.h"

#include "guest/ppu/whole.h"
#include "support/bits.h"

#include <string.h>

void ppu_emit(PpuEmitter *emitter)
{
    static void (*const families[])(PpuEmitter *, unsigned) = {
#define FAMILY(name) ppu_emit_##name,
#include "guest/ppu/families.def"
#undef FAMILY
    };
    if (emitter->has_whole_vectors && ppu_emit_whole(emitter))
        return;
    families[emitter->instruction->family](emitter, emitter->instruction->variant);
}

IrValue ppu_bits(const PpuEmitter *emitter, unsigned low_bit, unsigned width_bits)
{
    const Ir *ir = emitter->ir;
    return ir_binary_constant(ir, LLVMAnd, ir_binary_constant(ir, LLVMLShr, emitter->word, low_bit),
                              bits_mask(width_bits));
}

IrValue ppu_has(const PpuEmitter *emitter, uint32_t mask)
{
    const Ir *ir = emitter->ir;
    return ir_compare_constant(ir, LLVMIntNE, ppu_fold(ir, LLVMAnd, emitter->word, ir_i32(ir, mask)), 0);
}

IrValue ppu_immediate(const PpuEmitter *emitter)
{
    return ir_resize_signed(emitter->ir, ir_resize(emitter->ir, emitter->word, 16), 64);
}

IrValue ppu_state_pointer(const Ir *ir, IrValue cell)
{
    IrValue state = LLVMGetNamedGlobal(ir->module, "__ppu_state");
    if (!state) {
        state = LLVMAddGlobal(ir->module, LLVMArrayType2(ir->i32, PPU_CELL_COUNT), "__ppu_state");
        LLVMSetAlignment(state, 4);
    }
    return LLVMBuildInBoundsGEP2(ir->builder, ir->i32, state, &cell, 1, "");
}

static unsigned number_of(IrValue constant)
{
    return (unsigned)LLVMConstIntGetZExtValue(constant);
}

static bool stays_in_record(unsigned cell)
{
    return cell >= PPU_VARIABLE_COUNT || cell / PPU_SLOT_CELLS == PPU_THREAD;
}

IrValue ppu_new_variable(const Ir *ir, LLVMTypeRef type)
{
    IrValue variable = ir_variable(ir, type, "");
    Ir at_entry = *ir;
    at_entry.builder = LLVMCreateBuilderInContext(ir->context);
    LLVMPositionBuilder(at_entry.builder, LLVMGetInstructionParent(variable),
                        LLVMGetNextInstruction(variable));
    ir_store(&at_entry, LLVMConstNull(type), variable, 4);
    ir_close(&at_entry);
    return variable;
}

PpuSlots ppu_local_slots(const PpuEmitter *emitter)
{
    return emitter->variables ? PPU_SLOTS(0, PPU_CARRY) & ~(emitter->in_record | PPU_SLOT(PPU_THREAD)) : 0;
}

bool ppu_is_whole(const PpuEmitter *emitter, unsigned slot)
{
    return emitter->has_whole_vectors && slot >= PPU_VR && slot < PPU_CR;
}

LLVMTypeRef ppu_whole_type(const Ir *ir)
{
    return LLVMVectorType(ir->i32, PPU_SLOT_CELLS);
}

IrValue ppu_cell_pointer(PpuEmitter *emitter, IrValue cell)
{
    if (!emitter->variables || !(ppu_local_slots(emitter) >> number_of(cell) / PPU_SLOT_CELLS & 1))
        return ppu_state_pointer(emitter->ir, cell);
    const Ir *ir = emitter->ir;
    bool is_whole = ppu_is_whole(emitter, number_of(cell) / PPU_SLOT_CELLS);
    unsigned part = is_whole ? number_of(cell) % PPU_SLOT_CELLS : 0;
    IrValue *variable = &emitter->variables[number_of(cell) - part];
    if (!*variable)
        *variable = ppu_new_variable(ir, is_whole ? ppu_whole_type(ir) : ir->i32);
    return part ? ir_offset(ir, *variable, ir_i32(ir, 4 * part)) : *variable;
}

IrValue ppu_cell(PpuEmitter *emitter, IrValue cell)
{
    if (emitter->effects && !stays_in_record(number_of(cell)))
        emitter->effects->reads |= PPU_SLOT(number_of(cell) / PPU_SLOT_CELLS) & ~emitter->effects->writes;
    return ir_load(emitter->ir, emitter->ir->i32, ppu_cell_pointer(emitter, cell), 4);
}

void ppu_set_cell(PpuEmitter *emitter, IrValue cell, IrValue value)
{
    if (emitter->effects && stays_in_record(number_of(cell)))
        emitter->effects->has_side_effect = true;
    else if (emitter->effects)
        emitter->effects->writes |= PPU_SLOT(number_of(cell) / PPU_SLOT_CELLS);
    ir_store(emitter->ir, ir_resize(emitter->ir, value, 32), ppu_cell_pointer(emitter, cell), 4);
}

IrValue ppu_fixed_cell(PpuEmitter *emitter, unsigned cell)
{
    return ppu_cell(emitter, ir_i32(emitter->ir, cell));
}

void ppu_set_fixed_cell(PpuEmitter *emitter, unsigned cell, IrValue value)
{
    ppu_set_cell(emitter, ir_i32(emitter->ir, cell), value);
}

IrValue ppu_slot(const PpuEmitter *emitter, unsigned first, unsigned field)
{
    return ppu_fold(emitter->ir, LLVMAdd, ppu_bits(emitter, field, 5), ir_i32(emitter->ir, first));
}

IrValue ppu_cell_of(const PpuEmitter *emitter, IrValue slot, unsigned part)
{
    const Ir *ir = emitter->ir;
    return ppu_fold(ir, LLVMAdd, ir_binary_constant(ir, LLVMMul, slot, PPU_SLOT_CELLS), ir_i32(ir, part));
}

static IrValue single_in(PpuEmitter *emitter, IrValue slot)
{
    unsigned number = emitter->facts ? number_of(slot) - PPU_FPR : NO_ID;
    if (number >= 32 || !(emitter->facts->singles >> number & 1) ||
        emitter->in_record >> (PPU_FPR + number) & 1)
        return NULL;
    return ppu_cell(emitter, ppu_cell_of(emitter, slot, PPU_AS_SINGLE));
}

static PpuValue value_in(const PpuEmitter *emitter, IrValue slot)
{
    unsigned number = emitter->facts ? number_of(slot) : NO_ID;
    if (number >= PPU_FPR && number != PPU_CTR)
        return ppu_value_unknown();
    return ppu_value_number(emitter->facts->values[number == PPU_CTR ? VALUE_OF_CTR : number]);
}

IrValue ppu_read(PpuEmitter *emitter, IrValue slot)
{
    const Ir *ir = emitter->ir;
    IrValue single = single_in(emitter, slot);
    if (single)
        return ppu_widen(ir, single);
    PpuValue value = value_in(emitter, slot);
    if (ppu_value_is_constant(value))
        return ir_i64(ir, (uint64_t)value.least);
    IrValue low = ppu_cell(emitter, ppu_cell_of(emitter, slot, PPU_LOW));
    if (value.least >= 0 && value.most <= UINT32_MAX)
        return ir_resize(ir, low, 64);
    if (value.least >= INT32_MIN && value.most <= INT32_MAX)
        return ir_resize_signed(ir, low, 64);
    return ir_join(ir, ppu_cell(emitter, ppu_cell_of(emitter, slot, PPU_HIGH)), low);
}

void ppu_write(PpuEmitter *emitter, IrValue slot, IrValue value)
{
    ppu_set_cell(emitter, ppu_cell_of(emitter, slot, PPU_HIGH), ppu_high_half(emitter->ir, value));
    ppu_set_cell(emitter, ppu_cell_of(emitter, slot, PPU_LOW), ppu_low_half(emitter->ir, value));
}

IrValue ppu_gpr(PpuEmitter *emitter, unsigned field)
{
    return ppu_read(emitter, ppu_slot(emitter, PPU_GPR, field));
}

IrValue ppu_gpr_word(PpuEmitter *emitter, unsigned field)
{
    return ppu_low_half(emitter->ir, ppu_gpr(emitter, field));
}

void ppu_set_gpr(PpuEmitter *emitter, unsigned field, IrValue value)
{
    ppu_write(emitter, ppu_slot(emitter, PPU_GPR, field), value);
}

IrValue ppu_base(PpuEmitter *emitter)
{
    IrValue has_base = ppu_has(emitter, 31 << FIELD_A), zero = ir_i64(emitter->ir, 0);
    return LLVMIsNull(has_base) ? zero : ir_select(emitter->ir, has_base, ppu_gpr(emitter, FIELD_A), zero);
}

IrValue ppu_known_single(PpuEmitter *emitter, unsigned field)
{
    return single_in(emitter, ppu_slot(emitter, PPU_FPR, field));
}

IrValue ppu_widen(const Ir *ir, IrValue single)
{
    return ppu_call_pure(ir, "__ppu_widen", ir->i64, IR_VALUES(single));
}

IrValue ppu_narrow(const Ir *ir, IrValue bits)
{
    return ppu_call_pure(ir, "__ppu_narrow", ir->i32, IR_VALUES(bits));
}

void ppu_set_single(PpuEmitter *emitter, IrValue single)
{
    IrValue slot = ppu_slot(emitter, PPU_FPR, FIELD_T);
    ppu_write(emitter, slot, ppu_widen(emitter->ir, single));
    if (emitter->variables)
        ppu_set_cell(emitter, ppu_cell_of(emitter, slot, PPU_AS_SINGLE), single);
}

void ppu_set_condition(PpuEmitter *emitter, IrValue field, const IrValue bits[4])
{
    IrValue slot = ir_binary_constant(emitter->ir, LLVMAdd, field, PPU_CR);
    for (unsigned i = 0; i < 4; i++)
        ppu_set_cell(emitter, ppu_cell_of(emitter, slot, i), bits[i]);
}

void ppu_set_condition_number(PpuEmitter *emitter, IrValue field, IrValue number)
{
    IrValue bits[4];
    for (unsigned i = 0; i < 4; i++)
        bits[i] = ir_field(emitter->ir, number, 3 - i, 1);
    ppu_set_condition(emitter, field, bits);
}

/* Whether the facts or the form of a 64-bit value show that it is its lower half, extended in that way. */
static bool is_extended(IrValue value, bool with_sign)
{
    if (LLVMIsAConstantInt(value)) {
        uint64_t number = LLVMConstIntGetZExtValue(value);
        return number == bits_extend(number, 32, with_sign);
    }
    return with_sign ? LLVMIsASExtInst(value) != NULL : LLVMIsAZExtInst(value) != NULL;
}

void ppu_set_comparison(PpuEmitter *emitter, IrValue field, IrValue left, IrValue right, bool is_signed)
{
    const Ir *ir = emitter->ir;
    bool both_unsigned = ir_width(left) == 64 && is_extended(left, false) && is_extended(right, false);
    if (both_unsigned || (ir_width(left) == 64 && is_extended(left, true) && is_extended(right, true))) {
        is_signed &= !both_unsigned;
        left = ppu_low_half(ir, left);
        right = ppu_low_half(ir, right);
    }
    IrValue bits[4];
    bits[0] = ir_compare(ir, is_signed ? LLVMIntSLT : LLVMIntULT, left, right);
    bits[1] = ir_compare(ir, is_signed ? LLVMIntSGT : LLVMIntUGT, left, right);
    bits[2] = ir_compare(ir, LLVMIntEQ, left, right);
    bits[3] = ppu_fixed_cell(emitter, PPU_SUMMARY_OVERFLOW);
    ppu_set_condition(emitter, field, bits);
}

IrValue ppu_records(const PpuEmitter *emitter)
{
    if (emitter->instruction->form == FORM_DOT)
        return ir_constant(emitter->ir->i1, 1);
    return ppu_has(emitter, ppu_record_bit(emitter->instruction));
}

void ppu_set_result(PpuEmitter *emitter, unsigned field, IrValue value)
{
    const Ir *ir = emitter->ir;
    ppu_set_gpr(emitter, field, value);
    PpuIf scope;
    if (ppu_if(ir, ppu_records(emitter), PPU_EVEN, &scope)) {
        IrValue high = ppu_high_half(ir, value), low = ppu_low_half(ir, value);
        value = LLVMIsASExtInst(value) ? value
                : LLVMIsNull(high)     ? ir_resize(ir, low, 64)
                                       : ir_join(ir, high, low);
        ppu_set_comparison(emitter, ir_i32(ir, 0), value, ir_i64(ir, 0), true);
        ppu_end_if(ir, &scope);
    }
}

IrValue ppu_logic(const Ir *ir, unsigned variant, IrValue left, IrValue right)
{
    unsigned operation = variant & OP_MASK;
    IrValue result = ppu_fold(ir,
                              operation == OP_AND  ? LLVMAnd
                              : operation == OP_OR ? LLVMOr
                                                   : LLVMXor,
                              left, variant & NOT_SECOND ? ir_not(ir, right) : right);
    return variant & NOT_RESULT ? ir_not(ir, result) : result;
}

void ppu_branch(const Ir *ir, IrValue condition, PpuOdds odds, LLVMBasicBlockRef if_true,
                LLVMBasicBlockRef if_false)
{
    IrValue branch = LLVMBuildCondBr(ir->builder, condition, if_true, if_false);
    if (odds == PPU_EVEN)
        return;
    LLVMMetadataRef weights[] = {
        LLVMMDStringInContext2(ir->context, "branch_weights", strlen("branch_weights")),
        LLVMValueAsMetadata(ir_i32(ir, 1)), LLVMValueAsMetadata(ir_i32(ir, 1 << 20))};
    LLVMSetMetadata(
        branch, LLVMGetMDKindIDInContext(ir->context, "prof", strlen("prof")),
        LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, weights, COUNT_OF(weights))));
}

bool ppu_if(const Ir *ir, IrValue condition, PpuOdds odds, PpuIf *scope)
{
    *scope = (PpuIf){0};
    if (LLVMIsAConstantInt(condition))
        return !LLVMIsNull(condition);
    LLVMBasicBlockRef inside = ir_new_block(ir, "");
    *scope = (PpuIf){LLVMGetInsertBlock(ir->builder), ir_new_block(ir, "")};
    ppu_branch(ir, condition, odds, inside, scope->after);
    ir_enter(ir, inside);
    return true;
}

void ppu_end_if(const Ir *ir, const PpuIf *scope)
{
    if (!scope->after)
        return;
    LLVMBuildBr(ir->builder, scope->after);
    ir_enter(ir, scope->after);
}

IrValue ppu_end_if_with(const Ir *ir, const PpuIf *scope, IrValue inside, IrValue outside)
{
    if (!scope->after)
        return inside;
    LLVMBasicBlockRef blocks[] = {LLVMGetInsertBlock(ir->builder), scope->before};
    ppu_end_if(ir, scope);
    IrValue phi = LLVMBuildPhi(ir->builder, LLVMTypeOf(inside), "");
    LLVMAddIncoming(phi, (IrValue[]){inside, outside}, blocks, 2);
    return phi;
}

IrValue ppu_call(PpuEmitter *emitter, const char *name, LLVMTypeRef result, IrValue *arguments, size_t count)
{
    if (emitter->effects)
        emitter->effects->has_side_effect = true;
    return ir_call_named(emitter->ir, name, result, arguments, count);
}

IrValue ppu_call_pure(const Ir *ir, const char *name, LLVMTypeRef result, IrValue *arguments, size_t count)
{
    bool is_new = !LLVMGetNamedFunction(ir->module, name);
    IrValue call = ir_call_named(ir, name, result, arguments, count);
    if (is_new) {
        /* With the value 0, this says that it touches no memory. */
        ir_add_attribute(ir, LLVMGetCalledValue(call), "memory");
        ir_add_attribute(ir, LLVMGetCalledValue(call), "willreturn");
    }
    return call;
}

void ppu_trap(const Ir *ir, unsigned kind, IrValue address)
{
    ir_call_named(ir, "__tta_trap", ir->void_type,
                  IR_VALUES(ir_i32(ir, kind), ir_resize(ir, address, LLVMGetIntTypeWidth(ir->address))));
    LLVMBuildUnreachable(ir->builder);
}

void ppu_trap_if(PpuEmitter *emitter, IrValue condition, unsigned kind, IrValue address)
{
    const Ir *ir = emitter->ir;
    if (emitter->effects)
        emitter->effects->has_side_effect = true;
    LLVMBasicBlockRef trap = ir_new_block(ir, ""), next = ir_new_block(ir, "");
    ppu_branch(ir, condition, PPU_RARELY, trap, next);
    ir_enter(ir, trap);
    ppu_trap(ir, kind, address);
    ir_enter(ir, next);
}
