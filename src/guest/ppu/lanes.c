#include "guest/ppu/lanes.h"

#include "support/bits.h"

PpuLanes ppu_lanes(PpuEmitter *emitter, unsigned variant)
{
    return (PpuLanes){
        .emitter = emitter, .ir = emitter->ir, .variant = variant, .size_bytes = variant & SIZE_MASK};
}

static IrValue word_of(PpuLanes *lanes, unsigned field, unsigned index)
{
    IrValue *word = &lanes->operands[(FIELD_T - field) / 5].words[index];
    if (!*word)
        *word = ppu_cell(lanes->emitter,
                         ppu_cell_of(lanes->emitter, ppu_slot(lanes->emitter, PPU_VR, field), index));
    return *word;
}

/* `words` points to words in the machine's byte order. */
static IrValue element_pointer(const Ir *ir, IrValue words, unsigned size_bytes, IrValue index)
{
    IrValue offset = ir_binary_constant(ir, LLVMMul, index, size_bytes);
    return ir_offset(ir, words,
                     ppu_fold(ir, LLVMXor, offset, ir_i32(ir, ir->big_endian ? 0 : 4 - size_bytes)));
}

static bool is_lifted(const PpuLanes *lanes)
{
    return LLVMIsAConstantInt(lanes->emitter->word);
}

/* The registers of `count` fields in a row, in memory. */
static IrValue copy_to_memory(PpuLanes *lanes, unsigned field, unsigned count)
{
    const Ir *ir = lanes->ir;
    IrValue *pointer = &lanes->operands[(FIELD_T - field) / 5].pointer;
    if (*pointer)
        return *pointer;
    *pointer = ir_variable(ir, LLVMArrayType2(ir->i32, count * VECTOR_WORDS), "");
    for (unsigned i = 0; i < count * VECTOR_WORDS; i++) {
        IrValue word = word_of(lanes, field - 5 * (i / VECTOR_WORDS), i % VECTOR_WORDS);
        ir_store(ir, word, ir_offset(ir, *pointer, ir_i32(ir, 4 * i)), 4);
    }
    return *pointer;
}

IrValue ppu_element(PpuLanes *lanes, unsigned field, unsigned size_bytes, IrValue index)
{
    const Ir *ir = lanes->ir;
    PpuEmitter *emitter = lanes->emitter;
    index = ir_binary_constant(ir, LLVMAnd, index, VECTOR_BYTES / size_bytes - 1);
    if (is_lifted(lanes) && LLVMIsAConstantInt(index)) {
        unsigned offset = (unsigned)LLVMConstIntGetZExtValue(index) * size_bytes;
        return ir_field(ir, word_of(lanes, field, offset / 4), 8 * (4 - size_bytes - offset % 4),
                        8 * size_bytes);
    }
    IrValue words = is_lifted(lanes)
                        ? copy_to_memory(lanes, field, 1)
                        : ppu_state_pointer(ir, ppu_cell_of(emitter, ppu_slot(emitter, PPU_VR, field), 0));
    return ir_load(ir, ir_integer_type(ir, 8 * size_bytes), element_pointer(ir, words, size_bytes, index),
                   size_bytes);
}

IrValue ppu_byte_of_pair(PpuLanes *lanes, IrValue index)
{
    const Ir *ir = lanes->ir;
    index = ir_binary_constant(ir, LLVMAnd, index, 2 * VECTOR_BYTES - 1);
    if (is_lifted(lanes) && !LLVMIsAConstantInt(index))
        return ir_load(ir, ir->i8, element_pointer(ir, copy_to_memory(lanes, FIELD_A, 2), BYTE, index), 1);
    IrValue first = ppu_element(lanes, FIELD_A, BYTE, index),
            second = ppu_element(lanes, FIELD_B, BYTE, index);
    return ir_select(ir, ir_compare_constant(ir, LLVMIntULT, index, VECTOR_BYTES), first, second);
}

static void unroll(PpuLanes *lanes, unsigned size_bytes, PpuLaneFunction element, IrValue words[VECTOR_WORDS])
{
    const Ir *ir = lanes->ir;
    for (unsigned offset = 0; offset < VECTOR_BYTES; offset += size_bytes) {
        lanes->index = ir_i32(ir, offset / size_bytes);
        IrValue bits = ir_resize(ir, ir_resize(ir, element(lanes), 8 * size_bytes), 32);
        bits = ppu_fold(ir, LLVMShl, bits, ir_i32(ir, 8 * (4 - size_bytes - offset % 4)));
        words[offset / 4] = offset % 4 ? ir_binary(ir, LLVMOr, words[offset / 4], bits) : bits;
    }
}

static void loop(PpuLanes *lanes, unsigned size_bytes, PpuLaneFunction element, IrValue words[VECTOR_WORDS])
{
    const Ir *ir = lanes->ir;
    IrValue result = ppu_state_pointer(ir, ir_i32(ir, PPU_SCRATCH));
    LLVMBasicBlockRef before = LLVMGetInsertBlock(ir->builder), body = ir_new_block(ir, ""),
                      after = ir_new_block(ir, "");
    LLVMBuildBr(ir->builder, body);
    ir_enter(ir, body);
    lanes->index = LLVMBuildPhi(ir->builder, ir->i32, "");
    IrValue bits = ir_resize(ir, element(lanes), 8 * size_bytes);
    ir_store(ir, bits, element_pointer(ir, result, size_bytes, lanes->index), size_bytes);
    IrValue next = ir_binary_constant(ir, LLVMAdd, lanes->index, 1);
    LLVMAddIncoming(lanes->index, (IrValue[]){ir_i32(ir, 0), next},
                    (LLVMBasicBlockRef[]){before, LLVMGetInsertBlock(ir->builder)}, 2);
    LLVMBuildCondBr(ir->builder, ir_compare_constant(ir, LLVMIntULT, next, VECTOR_BYTES / size_bytes), body,
                    after);
    ir_enter(ir, after);
    for (unsigned i = 0; i < VECTOR_WORDS; i++)
        words[i] = ppu_fixed_cell(lanes->emitter, PPU_SCRATCH + i);
}

void ppu_record_vector(PpuEmitter *emitter, IrValue all, IrValue any)
{
    const Ir *ir = emitter->ir;
    IrValue no = ir_i32(ir, 0);
    all = ir_compare_constant(ir, LLVMIntEQ, all, UINT32_MAX);
    ppu_set_condition(emitter, ir_i32(ir, 6),
                      (IrValue[]){all, no, ir_compare_constant(ir, LLVMIntEQ, any, 0), no});
}

static void record(PpuEmitter *emitter, IrValue words[VECTOR_WORDS])
{
    const Ir *ir = emitter->ir;
    PpuIf scope;
    if (!ppu_if(ir, ppu_records(emitter), PPU_EVEN, &scope))
        return;
    IrValue all = words[0], any = words[0];
    for (unsigned i = 1; i < VECTOR_WORDS; i++) {
        all = ir_binary(ir, LLVMAnd, all, words[i]);
        any = ir_binary(ir, LLVMOr, any, words[i]);
    }
    ppu_record_vector(emitter, all, any);
    ppu_end_if(ir, &scope);
}

void ppu_lanes_set(PpuLanes *lanes, unsigned size_bytes, PpuLaneFunction element)
{
    PpuEmitter *emitter = lanes->emitter;
    IrValue words[VECTOR_WORDS];
    (is_lifted(lanes) ? unroll : loop)(lanes, size_bytes, element, words);
    for (unsigned i = 0; i < VECTOR_WORDS; i++)
        ppu_set_cell(emitter, ppu_cell_of(emitter, ppu_slot(emitter, PPU_VR, FIELD_T), i), words[i]);
    record(emitter, words);
}

IrValue ppu_saturate(PpuLanes *lanes, IrValue value, unsigned size_bytes, bool is_signed)
{
    const Ir *ir = lanes->ir;
    uint64_t largest = bits_mask(8 * size_bytes - is_signed);
    IrValue most = ir_constant(LLVMTypeOf(value), largest),
            least = ir_constant(LLVMTypeOf(value), is_signed ? ~largest : 0);
    IrValue is_above = ir_compare(ir, LLVMIntSGT, value, most),
            is_below = ir_compare(ir, LLVMIntSLT, value, least);
    IrValue saturates = ir_resize(ir, ir_binary(ir, LLVMOr, is_above, is_below), 32);
    ppu_set_fixed_cell(lanes->emitter, PPU_VSCR,
                       ir_binary(ir, LLVMOr, ppu_fixed_cell(lanes->emitter, PPU_VSCR), saturates));
    return ir_select(ir, is_above, most, ir_select(ir, is_below, least, value));
}
