/* Integer arithmetic on whole vector registers. Sums across words are left to emit_vector.c. */
#include "guest/ppu/whole.h"
#include "llvm_ir/splat.h"
#include "support/bits.h"

static IrValue extend(const Ir *ir, IrValue vector, unsigned size_bytes, bool is_signed)
{
    return cast_lanes(ir, is_signed ? LLVMSExt : LLVMZExt, vector, ir_integer_type(ir, 8 * size_bytes));
}

static IrValue saturated_sum(PpuEmitter *emitter, LLVMOpcode opcode, bool is_signed, IrValue left,
                             IrValue right)
{
    static const char *const NAMES[2][2] = {{"llvm.usub.sat", "llvm.ssub.sat"},
                                            {"llvm.uadd.sat", "llvm.sadd.sat"}};
    const Ir *ir = emitter->ir;
    IrValue sum = ir_intrinsic(ir, NAMES[opcode == LLVMAdd][is_signed], IR_VALUES(left, right));
    ppu_note_saturation(emitter, ir_compare(ir, LLVMIntNE, sum, ir_binary(ir, opcode, left, right)));
    return sum;
}

static IrValue average(const Ir *ir, unsigned size_bytes, bool is_signed, IrValue left, IrValue right)
{
    if (is_signed || size_bytes == WORD) {
        IrValue half =
            with_number(ir, is_signed ? LLVMAShr : LLVMLShr, ir_binary(ir, LLVMXor, left, right), 1);
        return ir_binary(ir, LLVMSub, ir_binary(ir, LLVMOr, left, right), half);
    }
    /* The compiler knows this form as one operation. */
    left = extend(ir, left, 2 * size_bytes, false);
    IrValue sum = ir_binary(ir, LLVMAdd, left, extend(ir, right, 2 * size_bytes, false));
    return cast_lanes(ir, LLVMTrunc, with_number(ir, LLVMLShr, with_number(ir, LLVMAdd, sum, 1), 1),
                      ir_integer_type(ir, 8 * size_bytes));
}

static IrValue binary(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    unsigned operation = variant & OP_MASK, size_bytes = variant & SIZE_MASK;
    bool is_signed = variant & SIGNED;
    IrValue left = ppu_whole(emitter, FIELD_A, size_bytes), right = ppu_whole(emitter, FIELD_B, size_bytes);
    LLVMOpcode sum = operation == OP_SUBTRACT ? LLVMSub : LLVMAdd;
    switch (operation) {
    case OP_ADD:
    case OP_SUBTRACT:
        return variant & SATURATES ? saturated_sum(emitter, sum, is_signed, left, right)
                                   : ir_binary(ir, sum, left, right);
    case OP_AVERAGE:
        return average(ir, size_bytes, is_signed, left, right);
    case OP_MAXIMUM:
        return ir_intrinsic(ir, is_signed ? "llvm.smax" : "llvm.umax", IR_VALUES(left, right));
    case OP_MINIMUM:
        return ir_intrinsic(ir, is_signed ? "llvm.smin" : "llvm.umin", IR_VALUES(left, right));
    case OP_ROTATE:
        return ir_intrinsic(ir, "llvm.fshl", IR_VALUES(left, left, right));
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return ir_binary(ir,
                         operation == OP_SHIFT_LEFT ? LLVMShl
                         : is_signed                ? LLVMAShr
                                                    : LLVMLShr,
                         left, with_number(ir, LLVMAnd, right, 8 * size_bytes - 1));
    case OP_EQUAL:
        return extend(ir, ir_compare(ir, LLVMIntEQ, left, right), size_bytes, true);
    case OP_GREATER:
        return extend(ir, ir_compare(ir, is_signed ? LLVMIntSGT : LLVMIntUGT, left, right), size_bytes, true);
    case OP_CARRY:
        return extend(ir, ir_compare(ir, LLVMIntUGT, right, ir_not(ir, left)), size_bytes, false);
    case OP_NO_BORROW:
        return extend(ir, ir_compare(ir, LLVMIntUGE, left, right), size_bytes, false);
    default:
        return ppu_logic(ir, variant, left, right);
    }
}

/* An even element is the upper half of one twice as large, in either byte order. */
static IrValue alternate_elements(PpuEmitter *emitter, unsigned field, unsigned variant)
{
    const Ir *ir = emitter->ir;
    unsigned bits = 8 * (variant & SIZE_MASK);
    IrValue pairs = ppu_whole(emitter, field, bits / 4);
    return with_number(ir, variant & SIGNED ? LLVMAShr : LLVMLShr,
                       variant & SECOND ? with_number(ir, LLVMShl, pairs, bits) : pairs, bits);
}

static IrValue alternate_products(PpuEmitter *emitter, unsigned variant)
{
    IrValue left = alternate_elements(emitter, FIELD_A, variant);
    return ir_binary(emitter->ir, LLVMMul, left, alternate_elements(emitter, FIELD_B, variant));
}

static IrValue product_and_sum(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue terms[3];
    for (unsigned i = 0; i < COUNT_OF(terms); i++)
        terms[i] =
            extend(ir, ppu_whole(emitter, FIELD_A - 5 * i, HALF), variant & SATURATES ? WORD : HALF, true);
    IrValue product = ir_binary(ir, LLVMMul, terms[0], terms[1]);
    if (!(variant & SATURATES))
        return ir_binary(ir, LLVMAdd, product, terms[2]);
    product =
        with_number(ir, LLVMAShr, with_number(ir, LLVMAdd, product, variant & ROUNDS ? 1 << 14 : 0), 15);
    return cast_lanes(ir, LLVMTrunc,
                      ppu_clamp(emitter, ir_binary(ir, LLVMAdd, product, terms[2]), true, HALF, true),
                      ir->i16);
}

static IrValue dot_product(const Ir *ir, unsigned variant, IrValue sums, IrValue left, IrValue right)
{
    const char *name = (variant & SIZE_MASK) == HALF ? (variant & SIGNED ? "dot16x8" : "dotu16x8")
                       : variant & MIXED             ? "dotsu8x16"
                       : variant & SIGNED            ? "dot8x16"
                                                     : "dotu8x16";
    return ppu_machine_operation(ir, name, sums ? sums : LLVMConstNull(ppu_whole_type(ir)), left, right);
}

static IrValue sum_of_products(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue sums = ppu_whole(emitter, FIELD_C, WORD), left = ppu_whole(emitter, FIELD_A, variant & SIZE_MASK),
            right = ppu_whole(emitter, FIELD_B, variant & SIZE_MASK);
    if (!(variant & SATURATES))
        return dot_product(ir, variant, sums, left, right);
    if (!(variant & SIGNED)) {
        sums = saturated_sum(emitter, LLVMAdd, false, sums, alternate_products(emitter, variant));
        return saturated_sum(emitter, LLVMAdd, false, sums, alternate_products(emitter, variant | SECOND));
    }
    /* Two products wrap only if they come to 2^31, which is added in two steps. */
    IrValue both = dot_product(ir, variant, NULL, left, right),
            wraps = extend(ir, ir_compare(ir, LLVMIntEQ, both, numbers_like(ir, both, 1U << 31)), WORD, true);
    sums = saturated_sum(emitter, LLVMAdd, true, sums, ir_binary(ir, LLVMAdd, both, wraps));
    return saturated_sum(emitter, LLVMSub, true, sums, wraps);
}

static IrValue sum_within_words(PpuEmitter *emitter, unsigned variant)
{
    const Ir *ir = emitter->ir;
    IrValue terms = ppu_whole(emitter, FIELD_A, variant & SIZE_MASK),
            sums = dot_product(ir, variant, NULL, terms, numbers_like(ir, terms, 1));
    return saturated_sum(emitter, LLVMAdd, variant & SIGNED, ppu_whole(emitter, FIELD_B, WORD), sums);
}

static IrValue selected(PpuEmitter *emitter)
{
    const Ir *ir = emitter->ir;
    IrValue left = ppu_whole(emitter, FIELD_A, WORD), right = ppu_whole(emitter, FIELD_B, WORD);
    return ppu_machine_operation(ir, "bitselect128", right, left, ppu_whole(emitter, FIELD_C, WORD));
}

IrValue ppu_whole_integers(PpuEmitter *emitter)
{
    unsigned variant = emitter->instruction->variant;
    switch (emitter->instruction->family) {
    case FAMILY_vector_binary:
        return binary(emitter, variant);
    case FAMILY_vector_select:
        return selected(emitter);
    case FAMILY_vector_multiply:
        return alternate_products(emitter, variant);
    case FAMILY_vector_multiply_add:
        return product_and_sum(emitter, variant);
    case FAMILY_vector_multiply_sum:
        return sum_of_products(emitter, variant);
    case FAMILY_vector_sum:
        return (variant & SIZE_MASK) == WORD ? NULL : sum_within_words(emitter, variant);
    default:
        return NULL;
    }
}
