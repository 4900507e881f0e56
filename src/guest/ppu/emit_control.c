/* Branch conditions, the condition register, special registers, traps and system calls. */
#include "guest/ppu/emit.h"

#include "runtime/include/ttaruntime.h"

enum { CR_CELLS = PPU_CR * PPU_SLOT_CELLS, CELL_VERSION = 0x00700501, LV2_NUMBER = 11 };

static IrValue bit_cell(const PpuEmitter *emitter, unsigned field)
{
    return ppu_slot(emitter, CR_CELLS, field);
}

static IrValue condition_bit(PpuEmitter *emitter, unsigned field)
{
    return ir_compare_constant(emitter->ir, LLVMIntNE, ppu_cell(emitter, bit_cell(emitter, field)), 0);
}

static IrValue has_option(const PpuEmitter *emitter, unsigned option)
{
    return ppu_has(emitter, option << FIELD_T);
}

/* Whether CTR is still not zero. */
static IrValue count_down(PpuEmitter *emitter)
{
    const Ir *ir = emitter->ir;
    IrValue slot = ir_i32(ir, PPU_CTR),
            rest = ir_binary_constant(ir, LLVMAdd, ppu_read(emitter, slot), UINT64_MAX);
    ppu_write(emitter, slot, rest);
    PpuValue before =
        emitter->facts ? ppu_value_number(emitter->facts->values[VALUE_OF_CTR]) : ppu_value_unknown();
    IrValue bits = ppu_low_half(ir, rest);
    if (before.least <= -(int64_t)UINT32_MAX || before.most > INT64_C(1) << 32)
        bits = ir_binary(ir, LLVMOr, bits, ppu_high_half(ir, rest));
    return ir_compare_constant(ir, LLVMIntNE, bits, 0);
}

IrValue ppu_branch_condition(PpuEmitter *emitter)
{
    const Ir *ir = emitter->ir;
    IrValue taken = ir_constant(ir->i1, 1);
    if (emitter->instruction->variant == TO_FAR)
        return taken;
    PpuIf scope;
    if (emitter->instruction->variant != TO_CTR &&
        ppu_if(ir, ir_not(ir, has_option(emitter, BRANCH_KEEPS_CTR)), PPU_EVEN, &scope)) {
        IrValue remains = count_down(emitter);
        taken = ppu_end_if_with(ir, &scope,
                                ppu_fold(ir, LLVMXor, remains, has_option(emitter, BRANCH_IF_ZERO)), taken);
    }
    if (ppu_if(ir, ir_not(ir, has_option(emitter, BRANCH_IGNORES_CR)), PPU_EVEN, &scope)) {
        IrValue bit = condition_bit(emitter, FIELD_A);
        IrValue holds = ir_compare(ir, LLVMIntEQ, bit, has_option(emitter, BRANCH_IF_SET));
        taken = ppu_end_if_with(ir, &scope, ppu_fold(ir, LLVMAnd, taken, holds), taken);
    }
    return taken;
}

/* Only the probe comes here: where a branch goes is for the lifter or the interpreter to say. */
void ppu_emit_branch(PpuEmitter *emitter, unsigned variant)
{
    (void)variant;
    ppu_branch_condition(emitter);
}

void ppu_emit_nothing(PpuEmitter *emitter, unsigned variant)
{
    (void)emitter;
    (void)variant;
}

/* A field of the condition register as a number. */
static IrValue read_field(PpuEmitter *emitter, IrValue field)
{
    const Ir *ir = emitter->ir;
    IrValue slot = ir_binary_constant(ir, LLVMAdd, field, PPU_CR), number = ir_i32(ir, 0);
    for (unsigned i = 0; i < 4; i++) {
        IrValue bit = ppu_cell(emitter, ppu_cell_of(emitter, slot, i));
        number = ppu_fold(ir, LLVMOr, number, ppu_fold(ir, LLVMShl, bit, ir_i32(ir, 3 - i)));
    }
    return number;
}

void ppu_emit_condition_logic(PpuEmitter *emitter, unsigned variant)
{
    /* The other bits of the field are kept, which counts as reading it. */
    condition_bit(emitter, FIELD_T);
    IrValue left = condition_bit(emitter, FIELD_A), right = condition_bit(emitter, FIELD_B);
    ppu_set_cell(emitter, bit_cell(emitter, FIELD_T), ppu_logic(emitter->ir, variant, left, right));
}

void ppu_emit_copy_condition(PpuEmitter *emitter, unsigned variant)
{
    (void)variant;
    IrValue slot = ir_binary_constant(emitter->ir, LLVMAdd, ppu_bits(emitter, FIELD_A + 2, 3), PPU_CR),
            bits[4];
    for (unsigned i = 0; i < 4; i++)
        bits[i] = ppu_cell(emitter, ppu_cell_of(emitter, slot, i));
    ppu_set_condition(emitter, ppu_bits(emitter, FIELD_T + 2, 3), bits);
}

/* The top three bits of XER, from the highest. */
static const unsigned xer_flags[] = {PPU_SUMMARY_OVERFLOW, PPU_OVERFLOW, PPU_CARRY *PPU_SLOT_CELLS};

void ppu_emit_condition_from_xer(PpuEmitter *emitter, unsigned variant)
{
    (void)variant;
    IrValue zero = ir_i32(emitter->ir, 0), bits[4] = {[3] = zero};
    for (unsigned i = 0; i < COUNT_OF(xer_flags); i++) {
        bits[i] = ppu_fixed_cell(emitter, xer_flags[i]);
        ppu_set_fixed_cell(emitter, xer_flags[i], zero);
    }
    ppu_set_condition(emitter, ppu_bits(emitter, FIELD_T + 2, 3), bits);
}

static IrValue selects_field(const PpuEmitter *emitter, unsigned field)
{
    return ppu_has(emitter, 1u << (19 - field));
}

void ppu_emit_read_condition(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue all = ir_i32(ir, 0);
    for (unsigned field = 0; field < 8; field++) {
        IrValue is_read = variant & ONE_FIELD ? selects_field(emitter, field) : ir_constant(ir->i1, 1);
        if (LLVMIsNull(is_read))
            continue;
        IrValue bits =
            ir_binary_constant(ir, LLVMShl, read_field(emitter, ir_i32(ir, field)), 28 - 4 * field);
        all = ppu_fold(ir, LLVMOr, all, ir_select(ir, is_read, bits, ir_i32(ir, 0)));
    }
    ppu_set_gpr(emitter, FIELD_T, ir_resize(ir, all, 64));
}

void ppu_emit_write_condition(PpuEmitter *emitter, unsigned variant)
{
    (void)variant;
    const Ir *ir = emitter->ir;
    IrValue source = ppu_gpr_word(emitter, FIELD_T);
    for (unsigned field = 0; field < 8; field++) {
        PpuIf scope;
        if (ppu_if(ir, selects_field(emitter, field), PPU_EVEN, &scope)) {
            ppu_set_condition_number(emitter, ir_i32(ir, field),
                                     ir_binary_constant(ir, LLVMLShr, source, 28 - 4 * field));
            ppu_end_if(ir, &scope);
        }
    }
}

static IrValue read_word_register(PpuEmitter *emitter, unsigned number)
{
    const Ir *ir = emitter->ir;
    switch (number) {
    case SPR_XER: {
        IrValue xer = ppu_fixed_cell(emitter, PPU_STRING_BYTES);
        for (unsigned i = 0; i < COUNT_OF(xer_flags); i++)
            xer = ir_binary(ir, LLVMOr, xer,
                            ir_binary_constant(ir, LLVMShl, ppu_fixed_cell(emitter, xer_flags[i]), 31 - i));
        return xer;
    }
    case SPR_VRSAVE:
        return ppu_fixed_cell(emitter, PPU_VRSAVE);
    case SPR_TIME: {
        /* A TTA has no clock. Time passes when it is read, so that a program that waits for it ends. */
        IrValue now = ir_binary_constant(ir, LLVMAdd, ppu_fixed_cell(emitter, PPU_TIME), 1);
        ppu_set_fixed_cell(emitter, PPU_TIME, now);
        return now;
    }
    default:
        return ir_i32(ir, number == SPR_PVR ? CELL_VERSION : 0);
    }
}

void ppu_emit_read_special(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    if (variant == SPR_LR || variant == SPR_CTR)
        ppu_set_gpr(emitter, FIELD_T, ppu_read(emitter, ir_i32(ir, variant == SPR_LR ? PPU_LR : PPU_CTR)));
    else
        ppu_set_gpr(emitter, FIELD_T, ir_resize(ir, read_word_register(emitter, variant), 64));
}

void ppu_emit_write_special(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue source = ppu_gpr(emitter, FIELD_T), low = ppu_low_half(ir, source);
    if (variant == SPR_VRSAVE) {
        ppu_set_fixed_cell(emitter, PPU_VRSAVE, low);
    } else if (variant == SPR_XER) {
        ppu_set_fixed_cell(emitter, PPU_STRING_BYTES, ir_field(ir, low, 0, 7));
        for (unsigned i = 0; i < COUNT_OF(xer_flags); i++)
            ppu_set_fixed_cell(emitter, xer_flags[i], ir_field(ir, low, 31 - i, 1));
    } else {
        ppu_write(emitter, ir_i32(ir, variant == SPR_LR ? PPU_LR : PPU_CTR), source);
    }
}

void ppu_emit_trap(PpuEmitter *emitter, unsigned variant)
{
    static const LLVMIntPredicate tests[] = {LLVMIntUGT, LLVMIntULT, LLVMIntEQ, LLVMIntSGT, LLVMIntSLT};
    const Ir *ir = emitter->ir;
    IrValue left = ppu_gpr(emitter, FIELD_A);
    IrValue right = variant & IMMEDIATE ? ppu_immediate(emitter) : ppu_gpr(emitter, FIELD_B);
    if (!(variant & WIDE)) {
        left = ppu_low_half(ir, left);
        right = ppu_low_half(ir, right);
    }
    IrValue traps = ir_constant(ir->i1, 0);
    for (unsigned i = 0; i < COUNT_OF(tests); i++) {
        IrValue holds = ir_compare(ir, tests[i], left, right);
        traps = ppu_fold(ir, LLVMOr, traps, ppu_fold(ir, LLVMAnd, holds, has_option(emitter, 1u << i)));
    }
    ppu_trap_if(emitter, traps, TTA_TRAP_GUEST_INSTRUCTION, emitter->address);
}

void ppu_emit_system_call(PpuEmitter *emitter, unsigned variant)
{
    (void)variant;
    const Ir *ir = emitter->ir;
    bool is_ps3 = emitter->image->is_ps3;
    /* The address, the number and r3 to r5 or r6. No call that is supported takes more, or 64 bits in one. */
    IrValue arguments[6] = {emitter->address};
    unsigned count = is_ps3 ? 6 : 5;
    for (unsigned i = 1; i < count; i++)
        arguments[i] = ppu_low_half(ir, ppu_read(emitter, ir_i32(ir, i > 1    ? i + 1
                                                                     : is_ps3 ? LV2_NUMBER
                                                                              : 0)));
    IrValue result =
        ppu_call(emitter, is_ps3 ? "__ppu_lv2_call" : "__ppu_linux_call", ir->i32, arguments, count);
    if (!is_ps3) {
        IrValue failed = ir_compare_constant(ir, LLVMIntSLT, result, 0);
        result = ir_select(ir, failed, LLVMBuildNeg(ir->builder, result, ""), result);
        ppu_set_condition_number(emitter, ir_i32(ir, 0), ir_resize(ir, failed, 32));
    }
    ppu_write(emitter, ir_i32(ir, 3), ir_resize_signed(ir, result, 64));
}
