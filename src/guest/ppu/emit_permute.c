/* Vector instructions that move elements, within registers or to and from memory. */
#include "guest/ppu/lanes.h"

static void emit_lanes(PpuEmitter *emitter, unsigned variant, unsigned size_bytes, PpuLaneFunction function)
{
    PpuLanes lanes = ppu_lanes(emitter, variant);
    if (emitter->instruction->form == FORM_X)
        lanes.address = ppu_address(emitter);
    ppu_lanes_set(&lanes, size_bytes, function);
}

/* The index in the half of an operand that the variant names. */
static IrValue in_half(const PpuLanes *lanes, IrValue index)
{
    unsigned first = lanes->variant & SECOND ? VECTOR_BYTES / 2 / lanes->size_bytes : 0;
    return ir_binary_constant(lanes->ir, LLVMAdd, index, first);
}

static IrValue from_either(PpuLanes *lanes, IrValue takes_second, IrValue index)
{
    IrValue first = ppu_element(lanes, FIELD_A, lanes->size_bytes, index);
    return ir_select(lanes->ir, takes_second, ppu_element(lanes, FIELD_B, lanes->size_bytes, index), first);
}

static IrValue merged(PpuLanes *lanes)
{
    IrValue index = in_half(lanes, ir_binary_constant(lanes->ir, LLVMLShr, lanes->index, 1));
    return from_either(lanes, ir_resize(lanes->ir, lanes->index, 1), index);
}

void ppu_emit_vector_merge(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, variant & SIZE_MASK, merged);
}

static IrValue splat(PpuLanes *lanes)
{
    IrValue field = ppu_bits(lanes->emitter, FIELD_A, 5);
    if (lanes->variant & IMMEDIATE)
        return ir_resize_signed(lanes->ir, ir_resize(lanes->ir, field, 5), 32);
    return ppu_element(lanes, FIELD_B, lanes->size_bytes, field);
}

void ppu_emit_vector_splat(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, variant & SIZE_MASK, splat);
}

/* Adds the three five-bit colours of a pixel, which lie `from_step` bits apart, `to_step` bits apart. */
static IrValue with_colours(const Ir *ir, IrValue result, IrValue pixel, unsigned from_step, unsigned to_step)
{
    for (unsigned i = 0; i < 3; i++) {
        IrValue colour = ir_resize(ir, ir_field(ir, pixel, i * from_step, 5), 32);
        result = ir_binary(ir, LLVMOr, result, ir_binary_constant(ir, LLVMShl, colour, i * to_step));
    }
    return result;
}

static IrValue packed(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    unsigned variant = lanes->variant;
    IrValue is_second = ir_compare_constant(ir, LLVMIntUGE, lanes->index, VECTOR_BYTES / lanes->size_bytes);
    IrValue source = from_either(lanes, is_second, lanes->index);
    if (variant & PIXELS) {
        IrValue alpha = ir_binary_constant(ir, LLVMAnd, ir_binary_constant(ir, LLVMLShr, source, 9), 0x8000);
        return with_colours(ir, alpha, ir_binary_constant(ir, LLVMLShr, source, 3), 8, 5);
    }
    if (!(variant & SATURATES))
        return source;
    source =
        variant & SIGNED ? ir_resize_signed(ir, source, 32) : ir_resize(ir, source, 16 * lanes->size_bytes);
    return ppu_saturate(lanes, source, lanes->size_bytes / 2, (variant & (SIGNED | MIXED)) == SIGNED);
}

void ppu_emit_vector_pack(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, (variant & SIZE_MASK) / 2, packed);
}

static IrValue unpacked(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    IrValue source = ir_resize_signed(
        ir, ppu_element(lanes, FIELD_B, lanes->size_bytes, in_half(lanes, lanes->index)), 32);
    if (!(lanes->variant & PIXELS))
        return source;
    return with_colours(ir, ir_binary_constant(ir, LLVMAnd, source, 0xff000000), source, 5, 8);
}

void ppu_emit_vector_unpack(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, 2 * (variant & SIZE_MASK), unpacked);
}

static IrValue permuted(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    if (lanes->variant & IMMEDIATE)
        return ppu_byte_of_pair(lanes,
                                ir_binary(ir, LLVMAdd, lanes->index, ppu_bits(lanes->emitter, FIELD_C, 4)));
    return ppu_byte_of_pair(lanes, ir_resize(ir, ppu_element(lanes, FIELD_C, BYTE, lanes->index), 32));
}

static IrValue permuted_word(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    IrValue index = ir_binary(ir, LLVMAdd, lanes->index, ppu_bits(lanes->emitter, FIELD_C + 2, 2));
    return from_either(lanes, ir_compare_constant(ir, LLVMIntUGE, index, VECTOR_WORDS), index);
}

void ppu_emit_vector_permute(PpuEmitter *emitter, unsigned variant)
{
    if (variant & IMMEDIATE && LLVMIsNull(ppu_bits(emitter, FIELD_C, 2)))
        emit_lanes(emitter, WORD, WORD, permuted_word);
    else
        emit_lanes(emitter, variant, BYTE, permuted);
}

/* The element of A that lies `distance` to the left or right, or zero beyond the ends. */
static IrValue neighbour(PpuLanes *lanes, unsigned size_bytes, IrValue distance)
{
    const Ir *ir = lanes->ir;
    IrValue index = ir_binary(ir, lanes->variant & LEFT ? LLVMAdd : LLVMSub, lanes->index, distance);
    IrValue found = ppu_element(lanes, FIELD_A, size_bytes, index);
    return ir_select(ir, ir_compare_constant(ir, LLVMIntULT, index, VECTOR_BYTES / size_bytes), found,
                     LLVMConstNull(LLVMTypeOf(found)));
}

static IrValue shift_count(PpuLanes *lanes, unsigned low_bit, unsigned width_bits)
{
    IrValue last = ppu_element(lanes, FIELD_B, WORD, ir_i32(lanes->ir, VECTOR_WORDS - 1));
    return ir_resize(lanes->ir, ir_field(lanes->ir, last, low_bit, width_bits), 32);
}

static IrValue shifted_by_bytes(PpuLanes *lanes)
{
    return neighbour(lanes, BYTE, shift_count(lanes, 3, 4));
}

void ppu_emit_vector_shift_bytes(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, BYTE, shifted_by_bytes);
}

static IrValue shifted_by_bits(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    IrValue own = ppu_element(lanes, FIELD_A, WORD, lanes->index),
            other = neighbour(lanes, WORD, ir_i32(ir, 1));
    IrValue count = shift_count(lanes, 0, 3);
    if (lanes->variant & LEFT)
        return ir_intrinsic(ir, "llvm.fshl", IR_VALUES(own, other, count));
    return ir_intrinsic(ir, "llvm.fshr", IR_VALUES(other, own, count));
}

void ppu_emit_vector_shift_bits(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, WORD, shifted_by_bits);
}

static IrValue shift_control(PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    IrValue first = ir_binary_constant(ir, LLVMAnd, lanes->address, VECTOR_BYTES - 1);
    if (!(lanes->variant & LEFT))
        first = ir_binary(ir, LLVMSub, ir_i32(ir, VECTOR_BYTES), first);
    first = ir_binary(ir, LLVMAdd, first, ir_binary_constant(ir, LLVMShl, lanes->index, 2));
    return ir_binary_constant(ir, LLVMAdd, ir_binary_constant(ir, LLVMMul, first, 0x01010101), 0x00010203);
}

void ppu_emit_vector_shift_control(PpuEmitter *emitter, unsigned variant)
{
    emit_lanes(emitter, variant, WORD, shift_control);
}

static IrValue word_address(const PpuLanes *lanes)
{
    const Ir *ir = lanes->ir;
    IrValue start = ir_binary_constant(ir, LLVMAnd, lanes->address, (uint32_t)-VECTOR_BYTES);
    return ppu_fold(ir, LLVMAdd, start, ir_binary_constant(ir, LLVMShl, lanes->index, 2));
}

static IrValue loaded(PpuLanes *lanes)
{
    IrValue address = word_address(lanes);
    uint64_t constant;
    if (LLVMIsAConstantInt(address) &&
        ppu_image_constant(lanes->emitter->image, LLVMConstIntGetZExtValue(address), WORD, &constant))
        return ir_i32(lanes->ir, (uint32_t)constant);
    return ppu_load_aligned(lanes->ir, lanes->emitter->image, address, WORD);
}

void ppu_emit_vector_memory(PpuEmitter *emitter, unsigned variant)
{
    if (!(variant & STORES)) {
        emit_lanes(emitter, variant, WORD, loaded);
        return;
    }
    PpuLanes lanes = ppu_lanes(emitter, variant);
    lanes.address = ppu_address(emitter);
    for (unsigned i = 0; i < VECTOR_WORDS; i++) {
        lanes.index = ir_i32(emitter->ir, i);
        IrValue address = word_address(&lanes);
        ppu_store_aligned(emitter, address, ppu_element(&lanes, FIELD_T, WORD, lanes.index));
    }
}

/* A load of one element leaves the others undefined, so it may load them all. */
void ppu_emit_vector_element(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    if (!(variant & STORES)) {
        emit_lanes(emitter, variant, WORD, loaded);
        return;
    }
    PpuLanes lanes = ppu_lanes(emitter, variant);
    IrValue address = ir_binary_constant(ir, LLVMAnd, ppu_address(emitter), -lanes.size_bytes);
    IrValue index = ir_binary_constant(ir, LLVMUDiv, address, lanes.size_bytes);
    ppu_store_aligned(emitter, address, ppu_element(&lanes, FIELD_T, lanes.size_bytes, index));
}

static IrValue scratch_word(PpuLanes *lanes)
{
    return ppu_cell(lanes->emitter, ir_binary_constant(lanes->ir, LLVMAdd, lanes->index, PPU_SCRATCH));
}

/* The Cell's own: the bytes from the address to the end of its vector, or from that vector's start up to it.
 */
void ppu_emit_vector_part(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    PpuLanes lanes = ppu_lanes(emitter, variant);
    for (unsigned i = 0; i < VECTOR_WORDS && variant & STORES; i++)
        ppu_set_fixed_cell(emitter, PPU_SCRATCH + i, ppu_element(&lanes, FIELD_T, WORD, ir_i32(ir, i)));
    ppu_call(emitter, variant & STORES ? "__ppu_store_part" : "__ppu_load_part", ir->void_type,
             IR_VALUES(ppu_address(emitter), ir_i32(ir, (variant & LEFT) != 0)));
    if (!(variant & STORES))
        ppu_lanes_set(&lanes, WORD, scratch_word);
}
