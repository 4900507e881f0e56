/* What loads, stores and atomics do once their address is known, in whichever space it lies. */
#include "guest/gcn/lifter.h"

#include <ctype.h>

static unsigned piece_bits(char type)
{
    return tolower(type) == 'b' ? 8 : tolower(type) == 's' ? 16 : 32;
}

static IrValue word_at(const Lifter *lifter, IrValue pointer, unsigned index)
{
    return ir_offset(lifter->ir, pointer, ir_i32(lifter->ir, 4 * index));
}

void gcn_load(Lifter *lifter, GcnOperand destination, IrValue pointer, bool is_aligned)
{
    const Ir *ir = lifter->ir;
    for (unsigned i = 0; i < gcn_type_words(destination.type); i++) {
        IrValue piece = (is_aligned ? gpu_load : gpu_load_unaligned)(lifter->gpu, word_at(lifter, pointer, i),
                                                                     piece_bits(destination.type));
        gcn_write_register(lifter, destination.code + i,
                           (isupper(destination.type) ? ir_resize_signed : ir_resize)(ir, piece, 32));
    }
}

void gcn_store(Lifter *lifter, GcnOperand source, IrValue pointer, bool is_aligned)
{
    for (unsigned i = 0; i < gcn_type_words(source.type); i++) {
        IrValue piece = ir_resize(lifter->ir, gcn_read_word(lifter, source, i), piece_bits(source.type));
        (is_aligned ? gpu_store : gpu_store_unaligned)(lifter->gpu, word_at(lifter, pointer, i), piece);
    }
}

IrValue gcn_update(Lifter *lifter, IrValue pointer, IrValue first, IrValue second)
{
    const Ir *ir = lifter->ir;
    LLVMTypeRef type = LLVMTypeOf(first), integer = type == ir->i32 || type == ir->f32 ? ir->i32 : ir->i64;
    IrValue old = gpu_begin_update(lifter->gpu, pointer, LLVMGetIntTypeWidth(integer));
    IrValue updated =
        gcn_evaluate(lifter, lifter->instruction->opcode->formula, ir_bitcast(ir, old, type), first, second)
            .value;
    gpu_end_update(lifter->gpu, pointer, ir_bitcast(ir, updated, integer));
    return lifter->is_whole_wave ? old : single_lane_varying(&lifter->single, old);
}

void gcn_access(Lifter *lifter, IrValue pointer, bool is_aligned)
{
    const GcnInstruction *instruction = lifter->instruction;
    const GcnOperand *data = instruction->sources;
    if (instruction->opcode->kind == GCN_LOAD) {
        gcn_load(lifter, instruction->destination, pointer, is_aligned);
    } else if (instruction->opcode->kind == GCN_STORE) {
        gcn_store(lifter, data[0], pointer, is_aligned);
    } else {
        IrValue old = gcn_update(lifter, pointer, gcn_read(lifter, data[0]), gcn_read(lifter, data[1]));
        gcn_write(lifter, instruction->destination, old);
    }
}

IrValue gcn_align(const Lifter *lifter, IrValue address)
{
    const char *types = lifter->instruction->opcode->types;
    return ir_binary_constant(lifter->ir, LLVMAnd, address,
                              -(uint64_t)(piece_bits(types[types[0] == '-']) / 8));
}
