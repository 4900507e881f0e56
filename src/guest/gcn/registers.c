#include "guest/gcn/lifter.h"
#include "support/bits.h"

#include <assert.h>
#include <string.h>

static IrValue gcn_variable(const Lifter *lifter, IrValue *slot, LLVMTypeRef type)
{
    const Ir *ir = lifter->ir;
    if (*slot)
        return *slot;
    *slot = ir_variable(ir, type, "");
    /* Code may test a register that it never set, which must not be undefined behaviour. */
    LLVMBasicBlockRef current = LLVMGetInsertBlock(ir->builder);
    LLVMPositionBuilder(ir->builder, LLVMGetInstructionParent(*slot), LLVMGetNextInstruction(*slot));
    LLVMBuildStore(ir->builder, LLVMConstNull(type), *slot);
    ir_enter(ir, current);
    return *slot;
}

IrValue gcn_read_variable(const Lifter *lifter, IrValue *slot, LLVMTypeRef type)
{
    return LLVMBuildLoad2(lifter->ir->builder, type, gcn_variable(lifter, slot, type), "");
}

void gcn_write_variable(const Lifter *lifter, IrValue *slot, IrValue value)
{
    LLVMBuildStore(lifter->ir->builder, value, gcn_variable(lifter, slot, LLVMTypeOf(value)));
}

IrValue gcn_vector_place(const Lifter *lifter, IrValue number, IrValue lane)
{
    const Ir *ir = lifter->ir;
    IrValue row = ir_offset(ir, lifter->vector_file,
                            ir_binary_constant(ir, LLVMMul, lane, 4 * (lifter->vector_count + 1)));
    return ir_offset(ir, row, ir_binary_constant(ir, LLVMMul, number, 4));
}

IrValue gcn_read_register(Lifter *lifter, unsigned code)
{
    const Ir *ir = lifter->ir;
    if (code < GCN_V0)
        return gcn_read_variable(lifter, &lifter->scalars[code], ir->i32);
    if (lifter->is_whole_wave)
        return ir_load(ir, ir->i32, gcn_vector_place(lifter, ir_i32(ir, code - GCN_V0), lifter->lane), 4);
    return gcn_read_variable(lifter, &lifter->vectors[code - GCN_V0], ir->i32);
}

void gcn_write_word(Lifter *lifter, unsigned code, IrValue word)
{
    const Ir *ir = lifter->ir;
    if (code >= GCN_V0)
        lifter->holds_quotient[code - GCN_V0] = false;
    if ((code / 2 == GCN_VCC / 2 || code / 2 == GCN_EXEC / 2) && !lifter->is_whole_wave)
        gcn_write_variable(lifter, &lifter->vcc_is_masked, ir_constant(ir->i1, false));
    if (code >= GCN_V0 && lifter->is_whole_wave)
        ir_store(ir, word, gcn_vector_place(lifter, ir_i32(ir, code - GCN_V0), lifter->lane), 4);
    else
        gcn_write_variable(lifter, code < GCN_V0 ? &lifter->scalars[code] : &lifter->vectors[code - GCN_V0],
                           word);
}

static IrValue read_integer(Lifter *lifter, GcnOperand operand)
{
    IrValue value = gcn_read_word(lifter, operand, 0);
    for (unsigned i = 1; i < gcn_type_words(operand.type); i++)
        value = ir_join(lifter->ir, gcn_read_word(lifter, operand, i), value);
    return value;
}

static IrValue bit_of_data(Lifter *lifter, GcnOperand operand)
{
    const Ir *ir = lifter->ir;
    if (lifter->is_whole_wave) {
        IrValue mask = operand.code < GCN_SCALAR_COUNT ? lifter->run.masks[operand.code / 2] : NULL;
        IrValue value = mask ? ir_load(ir, ir->i64, mask, 8) : read_integer(lifter, operand);
        return ir_compare_constant(ir, LLVMIntNE, ir_binary(ir, LLVMAnd, value, lifter->run.lane_bit), 0);
    }
    IrValue low = gcn_read_word(lifter, operand, 0), high = gcn_read_word(lifter, operand, 1);
    return gcn_evaluate(lifter, "((lane < 32 ? a : b) & 1 << lane) != 0", low, high, NULL).value;
}

void gcn_write_register(Lifter *lifter, unsigned code, IrValue word)
{
    gcn_write_word(lifter, code, word);
    if (code < GCN_V0 && !lifter->is_whole_wave)
        gcn_write_variable(lifter, &lifter->bits[code / 2],
                           bit_of_data(lifter, (GcnOperand){.code = code & ~1U, .type = 'l'}));
}

IrValue gcn_read_bit(Lifter *lifter, GcnOperand operand)
{
    if (operand.code == GCN_ZERO || operand.code == GCN_MINUS_ONE)
        return ir_constant(lifter->ir->i1, operand.code == GCN_MINUS_ONE);
    if (operand.code < GCN_SCALAR_COUNT && !lifter->is_whole_wave)
        return gcn_read_variable(lifter, &lifter->bits[operand.code / 2], lifter->ir->i1);
    return bit_of_data(lifter, operand);
}

void gcn_write_mask(Lifter *lifter, unsigned code, IrValue bit)
{
    for (unsigned i = 0; i < 2; i++)
        gcn_write_word(lifter, code + i, single_lane_foreign(&lifter->single));
    gcn_write_variable(lifter, &lifter->bits[code / 2], bit);
    if (code == GCN_VCC)
        gcn_write_variable(lifter, &lifter->vcc_is_masked, ir_constant(lifter->ir->i1, true));
}

IrValue gcn_any_bit(Lifter *lifter, unsigned code, bool is_masked)
{
    GcnOperand pair = {.code = code, .type = 'l'};
    IrValue either =
        ir_binary(lifter->ir, LLVMOr, gcn_read_word(lifter, pair, 0), gcn_read_word(lifter, pair, 1));
    if (lifter->is_whole_wave)
        return ir_compare_constant(lifter->ir, LLVMIntNE, either, 0);
    IrValue exec = gcn_read_bit(lifter, (GcnOperand){.code = GCN_EXEC, .type = 'l'});
    IrValue masked = code == GCN_VCC && !is_masked
                         ? gcn_read_variable(lifter, &lifter->vcc_is_masked, lifter->ir->i1)
                         : ir_constant(lifter->ir->i1, is_masked || code == GCN_EXEC);
    return single_lane_any(&lifter->single, either, gcn_read_bit(lifter, pair), exec, masked);
}

static uint64_t constant_bits(const GcnInstruction *instruction, GcnOperand operand)
{
    bool is_wide = gcn_type_words(operand.type) > 1;
    unsigned code = operand.code;
    if (code == GCN_IMMEDIATE)
        return instruction->immediate;
    if (code == GCN_LITERAL && operand.type == 'd')
        return (uint64_t)instruction->literal << 32;
    if (code == GCN_LITERAL)
        return bits_extend(instruction->literal, 32, strstr(instruction->opcode->name, "_i64"));
    if (code < GCN_HALF)
        return code < GCN_MINUS_ONE ? code - GCN_ZERO : (uint64_t)GCN_MINUS_ONE - 1 - code;
    uint64_t sign = code % 2, power = (code - GCN_HALF) / 2;
    return is_wide ? sign << 63 | (1022 + power) << 52 : sign << 31 | (126 + power) << 23;
}

static IrValue read_state(Lifter *lifter, unsigned code)
{
    const Ir *ir = lifter->ir;
    if (code == GCN_SCC)
        return ir_resize(ir, gcn_read_variable(lifter, &lifter->scc, ir->i1), 32);
    return ir_resize(ir, ir_not(ir, gcn_any_bit(lifter, code == GCN_VCC_IS_ZERO ? GCN_VCC : GCN_EXEC, false)),
                     32);
}

IrValue gcn_read_word(Lifter *lifter, GcnOperand operand, unsigned index)
{
    unsigned code = operand.code;
    if (code < GCN_SCALAR_COUNT || gcn_is_vector_register(operand))
        return gcn_read_register(lifter, code + index);
    if (code >= GCN_VCC_IS_ZERO && code <= GCN_SCC)
        return index ? ir_i32(lifter->ir, 0) : read_state(lifter, code);
    return ir_i32(lifter->ir, index < 2 ? constant_bits(lifter->instruction, operand) >> 32 * index : 0);
}

static IrValue flush_double(const Ir *ir, IrValue value)
{
    const uint64_t sign = UINT64_C(1) << 63, exponent = UINT64_C(0x7ff) << 52;
    IrValue bits = ir_bitcast(ir, value, ir->i64);
    IrValue is_tiny = ir_compare_constant(ir, LLVMIntEQ, ir_binary_constant(ir, LLVMAnd, bits, exponent), 0);
    return ir_bitcast(ir, ir_select(ir, is_tiny, ir_binary_constant(ir, LLVMAnd, bits, sign), bits), ir->f64);
}

IrValue gcn_flush_unless(Lifter *lifter, IrValue value, uint32_t mode_bit)
{
    const Ir *ir = lifter->ir;
    bool is_double = LLVMTypeOf(value) == ir->f64;
    IrValue keeps = ir_binary_constant(ir, LLVMAnd, gcn_read_variable(lifter, &lifter->mode, ir->i32),
                                       is_double ? mode_bit << GCN_MODE_DOUBLE_SHIFT : mode_bit);
    return ir_select(ir, ir_compare_constant(ir, LLVMIntNE, keeps, 0), value,
                     is_double ? flush_double(ir, value) : gpu_flush(lifter->gpu, value));
}

IrValue gcn_read(Lifter *lifter, GcnOperand operand)
{
    const Ir *ir = lifter->ir;
    if (!operand.type)
        return NULL;
    if (operand.type == 'm')
        return gcn_read_bit(lifter, operand);
    IrValue value = read_integer(lifter, operand);
    if (!strchr("frd", operand.type)) {
        uint64_t sign = operand.type == 'h' ? 0x8000 : UINT64_C(1) << (MIN(ir_width(value), 64U) - 1);
        value = operand.takes_magnitude ? ir_binary_constant(ir, LLVMAnd, value, ~sign) : value;
        return operand.negates ? ir_binary_constant(ir, LLVMXor, value, sign) : value;
    }
    value = ir_bitcast(ir, value, operand.type == 'd' ? ir->f64 : ir->f32);
    bool flushes =
        operand.type == 'd' ? !strstr(lifter->instruction->opcode->name, "_class_") : operand.type == 'f';
    value = flushes ? gcn_flush_unless(lifter, value, GCN_MODE_DENORMALS_IN) : value;
    value = operand.takes_magnitude ? ir_intrinsic(ir, "llvm.fabs", &value, 1) : value;
    return operand.negates ? LLVMBuildFNeg(ir->builder, value, "") : value;
}

void gcn_write(Lifter *lifter, GcnOperand operand, IrValue value)
{
    const Ir *ir = lifter->ir;
    if (operand.type == 'm') {
        gcn_write_in_run(lifter, operand.code, ir_resize(ir, value, 1));
        return;
    }
    if (LLVMTypeOf(value) == ir->f32 || LLVMTypeOf(value) == ir->f64)
        value = ir_bitcast(ir, value, LLVMTypeOf(value) == ir->f32 ? ir->i32 : ir->i64);
    unsigned words = gcn_type_words(operand.type);
    for (unsigned i = 0; i < words; i++)
        gcn_write_register(lifter, operand.code + i,
                           ir_field(ir, ir_resize(ir, value, 32 * words), 32 * i, 32));
}

static IrValue look_up(void *context, const char *name)
{
    Lifter *lifter = context;
    if (strcmp(name, "old") == 0)
        return gcn_read(lifter, lifter->instruction->destination);
    if (strcmp(name, "scc") == 0)
        return gcn_read_variable(lifter, &lifter->scc, lifter->ir->i1);
    if (strcmp(name, "vcc") == 0)
        return gcn_read_bit(lifter, (GcnOperand){.code = GCN_VCC, .type = 'm'});
    assert(strcmp(name, "lane") == 0);
    return lifter->lane;
}

FormulaResult gcn_evaluate(Lifter *lifter, const char *formula, IrValue a, IrValue b, IrValue c)
{
    return formula_build(&(FormulaInputs){lifter->gpu, lifter->ir, {a, b, c}, look_up, lifter}, formula);
}

void gcn_trap_if(Lifter *lifter, IrValue condition, uint32_t kind)
{
    const Ir *ir = lifter->ir;
    LLVMBasicBlockRef trap = ir_new_block(ir, "trap"), rest = ir_new_block(ir, "");
    LLVMBuildCondBr(ir->builder, condition, trap, rest);
    ir_enter(ir, trap);
    gpu_trap(lifter->gpu, kind, lifter->instruction->address);
    ir_enter(ir, rest);
}
