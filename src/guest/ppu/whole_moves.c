/* Loads of whole vector registers, and moves of their elements. Pixels, shifts by bits and stores of less
 * than a register are left to emit_permute.c. */
#include "guest/ppu/whole.h"
#include "llvm_ir/splat.h"

/* Between an element's number and its lane, in either direction. */
static unsigned flip(const Ir *ir, unsigned size_bytes)
{
    return ir->big_endian || size_bytes > WORD ? 0 : WORD / size_bytes - 1;
}

static unsigned field_of(const PpuEmitter *emitter, unsigned low_bit, unsigned width_bits)
{
    return (unsigned)LLVMConstIntGetZExtValue(ppu_bits(emitter, low_bit, width_bits));
}

/* Which element of two registers, side by side, goes to element i: `first`, plus `step` times i / 2 if they
 * alternate, and else times i. */
typedef struct {
    unsigned from_bytes, to_bytes; /* the elements' sizes, by which the lanes are ordered */
    unsigned first, step;
    bool alternates;
} Choice;

static IrValue choose(const Ir *ir, IrValue left, IrValue right, Choice choice)
{
    IrValue lanes[VECTOR_BYTES];
    unsigned count = VECTOR_BYTES / choice.to_bytes;
    for (unsigned i = 0; i < count; i++) {
        unsigned element = choice.first + (choice.alternates ? i / 2 + i % 2 * count : i * choice.step);
        lanes[i ^ flip(ir, choice.to_bytes)] = ir_i32(ir, element ^ flip(ir, choice.from_bytes));
    }
    return LLVMBuildShuffleVector(ir->builder, left, right, LLVMConstVector(lanes, count), "");
}

static IrValue choose_of_both(PpuEmitter *emitter, Choice choice)
{
    IrValue left = ppu_whole(emitter, FIELD_A, choice.from_bytes);
    return choose(emitter->ir, left, ppu_whole(emitter, FIELD_B, choice.from_bytes), choice);
}

static IrValue packed(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    unsigned size_bytes = variant & SIZE_MASK;
    Choice choice = {.from_bytes = size_bytes / 2, .to_bytes = size_bytes / 2, .first = 1, .step = 2};
    if (!(variant & SATURATES))
        return choose_of_both(emitter, choice);
    /* The lanes are packed as they stand, and put in order afterwards. */
    IrValue lanes[VECTOR_BYTES], left = ppu_whole(emitter, FIELD_A, size_bytes);
    for (unsigned lane = 0; lane < VECTOR_BYTES; lane++)
        lanes[lane] = ir_i32(ir, lane);
    IrValue both = LLVMBuildShuffleVector(ir->builder, left, ppu_whole(emitter, FIELD_B, size_bytes),
                                          LLVMConstVector(lanes, 2 * VECTOR_BYTES / size_bytes), "");
    both = ppu_clamp(emitter, both, variant & SIGNED, size_bytes / 2, (variant & (SIGNED | MIXED)) == SIGNED);
    both = cast_lanes(ir, LLVMTrunc, both, ir_integer_type(ir, 4 * size_bytes));
    return choose(ir, both, both, (Choice){.from_bytes = size_bytes, .to_bytes = size_bytes / 2, .step = 1});
}

static IrValue unpacked(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    unsigned size_bytes = variant & SIZE_MASK;
    IrValue source = ppu_whole(emitter, FIELD_B, size_bytes);
    Choice choice = {.from_bytes = size_bytes,
                     .to_bytes = 2 * size_bytes,
                     .first = variant & SECOND ? VECTOR_BYTES / 2 / size_bytes : 0,
                     .step = 1};
    return cast_lanes(ir, LLVMSExt, choose(ir, source, source, choice), ir_integer_type(ir, 16 * size_bytes));
}

static IrValue splatted(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    unsigned size_bytes = variant & SIZE_MASK, count = VECTOR_BYTES / size_bytes;
    if (variant & IMMEDIATE)
        return splat(
            ir, ir_resize_signed(ir, ir_resize(ir, ppu_bits(emitter, FIELD_A, 5), 5), 8 * size_bytes), count);
    IrValue source = ppu_whole(emitter, FIELD_B, size_bytes);
    return choose(ir, source, source,
                  (Choice){.from_bytes = size_bytes,
                           .to_bytes = size_bytes,
                           .first = field_of(emitter, FIELD_A, 5) % count});
}

static IrValue shifted_pair(PpuEmitter *emitter)
{
    unsigned count = field_of(emitter, FIELD_C, 4), size_bytes = count % WORD ? BYTE : WORD;
    return choose_of_both(
        emitter,
        (Choice){.from_bytes = size_bytes, .to_bytes = size_bytes, .first = count / size_bytes, .step = 1});
}

static IrValue permuted(const Ir *ir, IrValue left, IrValue right, IrValue control)
{
    return ppu_machine_operation(ir, "shuffle8x16", left, right,
                                 with_number(ir, LLVMXor, control, flip(ir, BYTE)));
}

/* Bytes that count up from `first`, or from 16 less that. */
static IrValue counting(const Ir *ir, IrValue first, bool goes_left)
{
    IrValue lanes[VECTOR_BYTES];
    for (unsigned i = 0; i < VECTOR_BYTES; i++)
        lanes[i ^ flip(ir, BYTE)] = ir_constant(ir->i8, goes_left ? i : VECTOR_BYTES + i);
    first =
        splat(ir, ir_resize(ir, ir_binary_constant(ir, LLVMAnd, first, VECTOR_BYTES - 1), 8), VECTOR_BYTES);
    return ir_binary(ir, goes_left ? LLVMAdd : LLVMSub, LLVMConstVector(lanes, VECTOR_BYTES), first);
}

static IrValue shifted_by_bytes(PpuEmitter *emitter, bool goes_left)
{
    const Ir *ir = emitter->ir;
    IrValue source = ppu_whole(emitter, FIELD_A, BYTE), zeros = LLVMConstNull(LLVMTypeOf(source)),
            last = LLVMBuildExtractElement(ir->builder, ppu_whole(emitter, FIELD_B, WORD),
                                           ir_i32(ir, VECTOR_WORDS - 1), "");
    return permuted(ir, goes_left ? source : zeros, goes_left ? zeros : source,
                    counting(ir, ir_binary_constant(ir, LLVMLShr, last, 3), goes_left));
}

static IrValue loaded(PpuEmitter *emitter, IrValue address)
{
    const Ir *ir = emitter->ir;
    IrValue words[VECTOR_WORDS];
    unsigned count = 0;
    for (uint64_t word;
         LLVMIsAConstantInt(address) && count < VECTOR_WORDS &&
         ppu_image_constant(emitter->image,
                            (LLVMConstIntGetZExtValue(address) & -VECTOR_BYTES) + (uint64_t)WORD * count,
                            WORD, &word);)
        words[count++] = ir_i32(ir, (uint32_t)word);
    return count == VECTOR_WORDS
               ? LLVMConstVector(words, count)
               : ir_load(ir, ppu_whole_type(ir), ppu_whole_pointer(emitter, address), VECTOR_BYTES);
}

/* lvrx of an aligned address takes no byte and must not fault, so it reads the top of the stack. */
static IrValue loaded_part(PpuEmitter *emitter, bool is_left)
{
    const Ir *ir = emitter->ir;
    IrValue address = ppu_address(emitter), control = counting(ir, address, true),
            is_aligned = ir_compare_constant(ir, LLVMIntEQ,
                                             ir_binary_constant(ir, LLVMAnd, address, VECTOR_BYTES - 1), 0);
    if (!is_left)
        address =
            ir_select(ir, is_aligned, ir_i32(ir, emitter->image->layout.stack_top - VECTOR_BYTES), address);
    IrValue source = ppu_as_elements(ir, loaded(emitter, address), BYTE),
            zeros = LLVMConstNull(LLVMTypeOf(source));
    return permuted(ir, is_left ? source : zeros, is_left ? zeros : source, control);
}

IrValue ppu_whole_moves(PpuEmitter *emitter)
{
    unsigned variant = emitter->instruction->variant, size_bytes = variant & SIZE_MASK;
    switch (emitter->instruction->family) {
    case FAMILY_vector_element:
    case FAMILY_vector_memory:
        return variant & STORES ? NULL : loaded(emitter, ppu_address(emitter));
    case FAMILY_vector_part:
        return variant & STORES ? NULL : loaded_part(emitter, variant & LEFT);
    case FAMILY_vector_shift_control:
        return counting(emitter->ir, ppu_address(emitter), variant & LEFT);
    case FAMILY_vector_merge:
        return choose_of_both(emitter, (Choice){.from_bytes = size_bytes,
                                                .to_bytes = size_bytes,
                                                .first = variant & SECOND ? VECTOR_BYTES / 2 / size_bytes : 0,
                                                .alternates = true});
    case FAMILY_vector_splat:
        return splatted(emitter, variant);
    case FAMILY_vector_pack:
        return variant & PIXELS ? NULL : packed(emitter, variant);
    case FAMILY_vector_unpack:
        return variant & PIXELS ? NULL : unpacked(emitter, variant);
    case FAMILY_vector_permute: {
        if (variant & IMMEDIATE)
            return shifted_pair(emitter);
        IrValue left = ppu_whole(emitter, FIELD_A, BYTE), right = ppu_whole(emitter, FIELD_B, BYTE);
        return permuted(emitter->ir, left, right, ppu_whole(emitter, FIELD_C, BYTE));
    }
    case FAMILY_vector_shift_bytes:
        return shifted_by_bytes(emitter, variant & LEFT);
    default:
        return NULL;
    }
}
