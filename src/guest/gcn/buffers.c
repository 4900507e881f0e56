/* Scalar, buffer and flat accesses. Descriptors are read when the kernel runs; where the code builds one from
 * constants, the optimiser leaves only the case that applies. */
#include "guest/gcn/lifter.h"
#include "runtime/include/ttaruntime.h"

typedef struct {
    IrValue base; /* an i64 */
    IrValue stride, record_count, swizzles, format;
} Descriptor;

static IrValue compute(Lifter *lifter, const char *formula, IrValue a, IrValue b, IrValue c)
{
    return gcn_evaluate(lifter, formula, a, b, c).value;
}

static Descriptor read_descriptor(Lifter *lifter)
{
    IrValue words[4];
    for (unsigned i = 0; i < 4; i++)
        words[i] = gcn_read_word(lifter, lifter->instruction->descriptor, i);
    return (Descriptor){.base = compute(lifter, "resize(b & 0xffff, 64) << 32 | a", words[0], words[1], NULL),
                        .stride = compute(lifter, "a >> 16 & 0x3fff", words[1], NULL, NULL),
                        .swizzles = compute(lifter, "less(a, 0)", words[1], NULL, NULL),
                        .record_count = words[2],
                        .format = words[3]};
}

/* Returns the block that follows both ways, and leaves the builder where the condition holds. */
static LLVMBasicBlockRef begin_if(const Ir *ir, IrValue condition, LLVMBasicBlockRef *otherwise)
{
    LLVMBasicBlockRef then = ir_new_block(ir, "");
    *otherwise = ir_new_block(ir, "");
    LLVMBuildCondBr(ir->builder, condition, then, *otherwise);
    ir_enter(ir, then);
    return ir_new_block(ir, "");
}

static void go_and_enter(const Ir *ir, LLVMBasicBlockRef target, LLVMBasicBlockRef next)
{
    LLVMBuildBr(ir->builder, target);
    ir_enter(ir, next);
}

void gcn_lift_scalar_load(Lifter *lifter)
{
    const Ir *ir = lifter->ir;
    const GcnInstruction *instruction = lifter->instruction;
    GcnOperand destination = instruction->destination;
    /* A constant offset counts words, and a register bytes. */
    bool counts_words = instruction->scalar_offset.code >= GCN_LITERAL;
    IrValue offset = compute(lifter, counts_words ? "a * 4" : "a & ~3",
                             gcn_read(lifter, instruction->scalar_offset), NULL, NULL);
    if (!(instruction->opcode->flags & GCN_DESCRIPTOR)) {
        IrValue address = compute(lifter, "a + b", gcn_read(lifter, instruction->descriptor), offset, NULL);
        gcn_load(lifter, destination, gpu_pointer(lifter->gpu, GPU_GLOBAL, address), true);
        return;
    }
    Descriptor buffer = read_descriptor(lifter);
    IrValue size_bytes =
        compute(lifter, "product(a, llvm.umax(b, 1))", buffer.record_count, buffer.stride, NULL);
    for (unsigned i = 0; i < gcn_type_words(destination.type); i++) {
        IrValue place = ir_binary_constant(ir, LLVMAdd, offset, 4 * i);
        GcnOperand word = {.code = destination.code + i, .type = 'i'};
        LLVMBasicBlockRef outside,
            after = begin_if(ir, compute(lifter, "a < b", place, size_bytes, NULL), &outside);
        gcn_load(
            lifter, word,
            gpu_pointer(lifter->gpu, GPU_GLOBAL, compute(lifter, "a + b & ~3", buffer.base, place, NULL)),
            true);
        go_and_enter(ir, after, outside);
        gcn_write(lifter, word, ir_i32(ir, 0));
        go_and_enter(ir, after, after);
    }
}

/* `offset` is within one lane's own memory. */
static void access_private(Lifter *lifter, IrValue offset)
{
    const Ir *ir = lifter->ir;
    const char *types = lifter->instruction->opcode->types;
    uint32_t size_bytes = lifter->kernel->gpu.private_bytes;
    if (lifter->kernel->uses & GCN_USES_DYNAMIC_STACK) {
        uint32_t last = size_bytes - 4 * gcn_type_words(types[types[0] == '-']);
        gcn_trap_if(lifter, ir_compare_constant(ir, LLVMIntUGT, offset, last), TTA_TRAP_GUEST_MEMORY);
    }
    if (lifter->is_whole_wave)
        offset = compute(lifter, "a + b * c", offset, lifter->lane, ir_i32(ir, size_bytes));
    gcn_access(lifter, gpu_pointer(lifter->gpu, GPU_PRIVATE, offset), true);
}

static void access_formatted(Lifter *lifter, IrValue pointer, IrValue format)
{
    const Ir *ir = lifter->ir;
    const GcnInstruction *instruction = lifter->instruction;
    /* The instruction's format, with the components in their own order. */
    if (instruction->encoding == GCN_MTBUF)
        format = ir_i32(ir, (instruction->format & 15) << 15 | (instruction->format >> 4) << 12 | 07654);
    for (unsigned i = 0; i < gcn_type_words(instruction->destination.type); i++)
        gcn_write_register(lifter, instruction->destination.code + i,
                           ir_call_named(ir, "__tta_gcn_load_component", ir->i32,
                                         IR_VALUES(pointer, format, ir_i32(ir, i))));
    for (unsigned i = 0; i < gcn_type_words(instruction->sources[0].type); i++)
        ir_call_named(
            ir, "__tta_gcn_store_component", ir->void_type,
            IR_VALUES(pointer, format, ir_i32(ir, i), gcn_read_word(lifter, instruction->sources[0], i)));
}

/* HSA kernels run with unaligned access turned on. Elsewhere an address's low bits are ignored. */
static void access_global(Lifter *lifter, IrValue address, IrValue format)
{
    bool is_aligned = !lifter->kernel->is_hsa;
    if (lifter->instruction->opcode->flags & GCN_FORMATTED)
        access_formatted(lifter, gpu_pointer(lifter->gpu, GPU_GLOBAL, address), format);
    else
        gcn_access(lifter,
                   gpu_pointer(lifter->gpu, GPU_GLOBAL, is_aligned ? gcn_align(lifter, address) : address),
                   is_aligned);
}

/* Out of range, a load gives zeros and a store does nothing. */
static void access_record(Lifter *lifter, const Descriptor *buffer, IrValue index, IrValue offset,
                          IrValue scalar_offset)
{
    const Ir *ir = lifter->ir;
    gcn_trap_if(lifter, compute(lifter, "a & b != 0", buffer->swizzles, buffer->stride, NULL),
                TTA_TRAP_GUEST_INSTRUCTION);
    index = compute(lifter, "(b >> 23 & 1) != 0 ? a + lane : a", index, buffer->format, NULL);
    IrValue bytes = ir_binary(ir, LLVMAdd, offset, scalar_offset);
    IrValue position = compute(lifter, "a == 0 ? b : c", buffer->stride, bytes, index);
    IrValue fits = compute(lifter, "a < b | b == -1", position, buffer->record_count, NULL);
    LLVMBasicBlockRef outside, after = begin_if(ir, fits, &outside);
    access_global(
        lifter,
        compute(lifter, "a + b + c", buffer->base, bytes, ir_binary(ir, LLVMMul, index, buffer->stride)),
        buffer->format);
    go_and_enter(ir, after, outside);
    gcn_write(lifter, lifter->instruction->destination, ir_i32(ir, 0));
    go_and_enter(ir, after, after);
}

static void access_buffer(Lifter *lifter)
{
    const Ir *ir = lifter->ir;
    const GcnInstruction *instruction = lifter->instruction;
    Descriptor buffer = read_descriptor(lifter);
    IrValue scalar_offset = gcn_read(lifter, instruction->scalar_offset),
            offset = ir_i32(ir, instruction->immediate);
    if (instruction->is_address_64) {
        IrValue address =
            compute(lifter, "a + b + c", buffer.base, gcn_read(lifter, instruction->location), scalar_offset);
        access_global(lifter, compute(lifter, "a + b", address, offset, NULL), buffer.format);
        return;
    }
    IrValue index = instruction->has_index ? gcn_read_word(lifter, instruction->location, 0) : ir_i32(ir, 0);
    if (instruction->has_offset)
        offset = ir_binary(ir, LLVMAdd, offset,
                           gcn_read_word(lifter, instruction->location, instruction->has_index));
    if (!lifter->kernel->gpu.private_bytes || (instruction->opcode->flags & GCN_FORMATTED)) {
        access_record(lifter, &buffer, index, offset, scalar_offset);
        return;
    }
    /* Only the scratch descriptor swizzles. Its base and the scalar offset count the bytes of all 64 lanes.
     */
    LLVMBasicBlockRef plain, after = begin_if(ir, buffer.swizzles, &plain);
    access_private(lifter,
                   compute(lifter, "(resize(a, 32) + b >> 6) + c", buffer.base, scalar_offset, offset));
    go_and_enter(ir, after, plain);
    access_record(lifter, &buffer, index, offset, scalar_offset);
    go_and_enter(ir, after, after);
}

void gcn_lift_buffer(Lifter *lifter)
{
    const GcnInstruction *instruction = lifter->instruction;
    gcn_join_run(lifter);
    if (!instruction->loads_shared) {
        access_buffer(lifter);
        return;
    }
    /* The word passes through the register that the instruction names, which then gets its value back. */
    unsigned code = instruction->destination.code;
    IrValue kept = gcn_read_register(lifter, code);
    access_buffer(lifter);
    IrValue place = compute(lifter, "(a & 0xfffc) + b + 4 * lane", gcn_read_register(lifter, GCN_M0),
                            ir_i32(lifter->ir, instruction->immediate & ~3), NULL);
    gpu_store(lifter->gpu, gpu_pointer(lifter->gpu, GPU_SHARED, place), gcn_read_register(lifter, code));
    gcn_write_register(lifter, code, kept);
}

void gcn_lift_flat(Lifter *lifter)
{
    const Ir *ir = lifter->ir;
    GcnOperand location = lifter->instruction->location;
    gcn_join_run(lifter);
    IrValue address = gcn_read(lifter, location);
    if (!lifter->kernel->has_apertures) {
        access_global(lifter, address, NULL);
        return;
    }
    IrValue offset = gcn_read_word(lifter, location, 0);
    LLVMBasicBlockRef global = ir_new_block(ir, "global"), shared = ir_new_block(ir, "shared");
    LLVMBasicBlockRef private = ir_new_block(ir, "private"), after = ir_new_block(ir, "");
    IrValue choice = LLVMBuildSwitch(ir->builder, gcn_read_word(lifter, location, 1), global, 2);
    LLVMAddCase(choice, ir_i32(ir, GCN_SHARED_APERTURE), shared);
    if (lifter->kernel->gpu.private_bytes)
        LLVMAddCase(choice, ir_i32(ir, GCN_PRIVATE_APERTURE), private);
    ir_enter(ir, shared);
    gcn_access(lifter, gpu_pointer(lifter->gpu, GPU_SHARED, offset), true);
    go_and_enter(ir, after, private);
    access_private(lifter, offset);
    go_and_enter(ir, after, global);
    access_global(lifter, address, NULL);
    go_and_enter(ir, after, after);
}
