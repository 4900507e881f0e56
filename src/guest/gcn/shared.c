/* The DS instructions: the group's shared memory, and the swizzle that uses its wiring. */
#include "guest/gcn/lifter.h"

static IrValue shared_at(Lifter *lifter, IrValue address, uint32_t offset)
{
    IrValue sum = ir_binary_constant(lifter->ir, LLVMAdd, address, offset);
    return gpu_pointer(lifter->gpu, GPU_SHARED, lifter->kernel->is_hsa ? sum : gcn_align(lifter, sum));
}

static void lift_two_places(Lifter *lifter, IrValue address)
{
    const GcnInstruction *instruction = lifter->instruction;
    const GcnOpcode *opcode = instruction->opcode;
    char type = opcode->types[0] == 'q' || opcode->types[1] == 'l' ? 'l' : 'i';
    unsigned words = gcn_type_words(type), step_bytes = 4 * words * (opcode->flags & GCN_STRIDE_64 ? 64 : 1);
    /* The first result may overwrite the second datum. */
    IrValue data[2] = {gcn_read(lifter, instruction->sources[0]), gcn_read(lifter, instruction->sources[1])};
    for (unsigned i = 0; i < 2; i++) {
        IrValue pointer = shared_at(lifter, address, (instruction->immediate >> 8 * i & 255) * step_bytes);
        GcnOperand result = {.code = instruction->destination.code + i * words, .type = type};
        if (opcode->kind == GCN_LOAD)
            gcn_load(lifter, result, pointer, true);
        else if (opcode->kind == GCN_STORE)
            gcn_store(lifter, instruction->sources[i], pointer, true);
        else
            gcn_write(lifter, result, gcn_update(lifter, pointer, data[i], NULL));
    }
}

/* The second place is a signed number of words away. That number is in the instruction or, if the offset's
 * top bit says so, in the high bits of the address. */
static void lift_from_memory(Lifter *lifter, IrValue address)
{
    const Ir *ir = lifter->ir;
    const GcnInstruction *instruction = lifter->instruction;
    bool is_in_address = instruction->immediate >> 15;
    IrValue distance = is_in_address ? address : ir_i32(ir, (uint32_t)instruction->immediate << 17);
    IrValue first = is_in_address ? ir_binary_constant(ir, LLVMAnd, address, 0x1ffff) : address;
    IrValue second = gcn_evaluate(lifter, "a + 4 * shift_signed(b, 17)", first, distance, NULL).value;
    char type = instruction->opcode->types[1];
    IrValue datum = gpu_load(lifter->gpu, shared_at(lifter, second, 0), 32 * gcn_type_words(type));
    if (type == 'r' || type == 'd')
        datum = ir_bitcast(ir, datum, type == 'd' ? ir->f64 : ir->f32);
    gcn_update(lifter, shared_at(lifter, first, 0), datum, NULL);
}

/* Every lane offers its value before any takes one. A lane that is not live offers zero. */
static void lift_swizzle(Lifter *lifter)
{
    const Ir *ir = lifter->ir;
    const GcnInstruction *instruction = lifter->instruction;
    IrValue spare = ir_i32(ir, lifter->vector_count);
    gcn_join_run(lifter);
    ir_store(ir, gcn_read(lifter, instruction->location), gcn_vector_place(lifter, spare, lifter->lane), 4);
    gcn_close_run(lifter);
    gcn_open_run(lifter);
    const char *formula = instruction->immediate >> 15 ? "lane & ~3 | a >> 2 * (lane & 3) & 3"
                                                       : "lane & 32 | ((lane & a | a >> 5) ^ a >> 10) & 31";
    IrValue source = gcn_evaluate(lifter, formula, ir_i32(ir, instruction->immediate), NULL, NULL).value;
    IrValue offered = ir_load(ir, ir->i32, gcn_vector_place(lifter, spare, source), 4);
    IrValue exec = gcn_read(lifter, (GcnOperand){.code = GCN_EXEC, .type = 'l'});
    gcn_write(lifter, instruction->destination,
              gcn_evaluate(lifter, "(a >> b & 1) != 0 ? c : 0", exec, source, offered).value);
    gcn_close_run(lifter);
}

static void lift_count(Lifter *lifter)
{
    gcn_close_run(lifter);
    IrValue exec = gcn_read(lifter, (GcnOperand){.code = GCN_EXEC, .type = 'l'});
    IrValue count = gcn_evaluate(lifter, "resize(llvm.ctpop(a), 32)", exec, NULL, NULL).value;
    IrValue base = ir_binary_constant(lifter->ir, LLVMAnd, gcn_read_register(lifter, GCN_M0), 0xffff);
    IrValue old = gcn_update(lifter, shared_at(lifter, base, lifter->instruction->immediate), count, NULL);
    gcn_open_run(lifter);
    gcn_write(lifter, lifter->instruction->destination, old);
}

void gcn_lift_shared(Lifter *lifter)
{
    const GcnInstruction *instruction = lifter->instruction;
    const GcnOpcode *opcode = instruction->opcode;
    if (opcode->kind == GCN_SWIZZLE || opcode->kind == GCN_COUNT_LANES) {
        if (lifter->is_whole_wave)
            (opcode->kind == GCN_SWIZZLE ? lift_swizzle : lift_count)(lifter);
        else
            single_lane_refuse(&lifter->single);
        return;
    }
    gcn_join_run(lifter);
    IrValue address = gcn_read(lifter, instruction->location);
    if (opcode->flags & GCN_TWO_PLACES)
        lift_two_places(lifter, address);
    else if (opcode->flags & GCN_FROM_MEMORY)
        lift_from_memory(lifter, address);
    else
        gcn_access(lifter, shared_at(lifter, address, instruction->immediate), true);
}
