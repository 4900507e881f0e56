/* The interpreter, built from the same table and meanings as lifted code. It has only the instructions whose
 * encodings occur in the executable's code, so that it is small.
 *
 * A guest call is a call of the dispatcher, so guest and machine frames nest alike, whichever are
 * interpreted. */
#include "guest/ppu/lift.h"

#include "runtime/include/ttaruntime.h"
#include "support/bits.h"

#include <elf.h>

enum { PRIMARY_SHIFT = 26, PRIMARY_COUNT = 64 };

typedef struct {
    const Ir *ir;
    PpuEmitter emitter;
    bool occurs[PPU_OPCODE_COUNT];
    IrValue counter; /* a variable: the address of the next instruction */
    IrValue entry_stack, entry_link;
    LLVMBasicBlockRef fetch, leave, unknown; /* `leave` goes on at `counter`, in this frame or another */
} Interpreter;

static IrValue register_word(Interpreter *interpreter, unsigned slot)
{
    return ppu_fixed_cell(&interpreter->emitter, slot * PPU_SLOT_CELLS + PPU_LOW);
}

static void go_on(const Interpreter *interpreter, IrValue address, LLVMBasicBlockRef block)
{
    ir_store(interpreter->ir, address, interpreter->counter, 4);
    LLVMBuildBr(interpreter->ir->builder, block);
}

/* Enters a new block if the condition holds, and else goes to `otherwise`. */
static void only_if(const Ir *ir, IrValue condition, LLVMBasicBlockRef otherwise)
{
    LLVMBasicBlockRef next = ir_new_block(ir, "");
    LLVMBuildCondBr(ir->builder, condition, next, otherwise);
    ir_enter(ir, next);
}

static IrValue branch_target(Interpreter *interpreter, unsigned variant)
{
    const Ir *ir = interpreter->ir;
    const PpuEmitter *emitter = &interpreter->emitter;
    IrValue target;
    if (variant == TO_LR || variant == TO_CTR) {
        target = register_word(interpreter, variant == TO_LR ? PPU_LR : PPU_CTR);
    } else {
        IrValue offset = ir_resize_signed(ir, ir_resize(ir, emitter->word, variant == TO_FAR ? 26 : 16), 32);
        target = ir_binary(ir, LLVMAdd, offset,
                           ir_select(ir, ppu_has(emitter, 2), ir_i32(ir, 0), emitter->address));
    }
    return ir_binary_constant(ir, LLVMAnd, target, ~3u);
}

static void interpret_call(Interpreter *interpreter, IrValue target, IrValue next)
{
    const Ir *ir = interpreter->ir;
    only_if(ir, ir_compare(ir, LLVMIntNE, target, next), interpreter->fetch);
    IrValue stack = register_word(interpreter, PPU_SP), toc = register_word(interpreter, PPU_TOC);
    IrValue status = ir_call(ir, ppu_address_function(ir, "ppu.dispatch"), IR_VALUES(target));
    ir_store(ir, status, interpreter->counter, 4);
    IrValue is_regular = ir_compare_constant(ir, LLVMIntEQ, status, 0);
    only_if(ir, ir_binary(ir, LLVMOr, is_regular, ir_compare(ir, LLVMIntEQ, status, next)),
            interpreter->leave);
    /* Lifted code passes its own through the record. */
    ppu_write(&interpreter->emitter, ir_i32(ir, PPU_SP), ir_resize(ir, stack, 64));
    ppu_write(&interpreter->emitter, ir_i32(ir, PPU_TOC), ir_resize(ir, toc, 64));
    go_on(interpreter, next, interpreter->fetch);
}

/* A jump to a lifted function is a tail call. */
static void interpret_jump(Interpreter *interpreter, IrValue target)
{
    const Ir *ir = interpreter->ir;
    IrValue link = register_word(interpreter, PPU_LR), stack = register_word(interpreter, PPU_SP);
    IrValue status = ir_call(ir, ppu_address_function(ir, "ppu.lifted"), IR_VALUES(target));
    only_if(ir, ir_compare_constant(ir, LLVMIntNE, status, PPU_NOT_LIFTED), interpreter->fetch);
    ir_store(ir, status, interpreter->counter, 4);
    only_if(ir, ir_compare_constant(ir, LLVMIntEQ, status, 0), interpreter->leave);
    ppu_write(&interpreter->emitter, ir_i32(ir, PPU_SP), ir_resize(ir, stack, 64));
    go_on(interpreter, link, interpreter->leave);
}

static void interpret_branch(Interpreter *interpreter, unsigned variant)
{
    const Ir *ir = interpreter->ir;
    PpuEmitter *emitter = &interpreter->emitter;
    IrValue target = branch_target(interpreter, variant), links = ppu_has(emitter, 1);
    IrValue next = ir_binary_constant(ir, LLVMAdd, emitter->address, 4),
            is_taken = ppu_branch_condition(emitter);
    LLVMBasicBlockRef call = ir_new_block(ir, "");
    only_if(ir, ir_not(ir, links), call);
    only_if(ir, is_taken, interpreter->fetch);
    ir_store(ir, target, interpreter->counter, 4);
    if (variant == TO_LR || variant == TO_NEAR)
        LLVMBuildBr(ir->builder, variant == TO_LR ? interpreter->leave : interpreter->fetch);
    else
        interpret_jump(interpreter, target);
    ir_enter(ir, call);
    ppu_write(emitter, ir_i32(ir, PPU_LR), ir_resize(ir, next, 64));
    only_if(ir, is_taken, interpreter->fetch);
    interpret_call(interpreter, target, next);
}

static void build_leave(Interpreter *interpreter)
{
    const Ir *ir = interpreter->ir;
    ir_enter(ir, interpreter->leave);
    IrValue target = ir_load(ir, ir->i32, interpreter->counter, 4);
    IrValue has_left =
        ir_compare(ir, LLVMIntUGE, register_word(interpreter, PPU_SP), interpreter->entry_stack);
    only_if(ir, ir_binary(ir, LLVMAnd, has_left, ir_compare_constant(ir, LLVMIntNE, target, 0)),
            interpreter->fetch);
    LLVMBuildRet(ir->builder, ir_select(ir, ir_compare(ir, LLVMIntEQ, target, interpreter->entry_link),
                                        ir_i32(ir, 0), target));
}

static LLVMBasicBlockRef build_instruction(Interpreter *interpreter, const PpuInstruction *instruction)
{
    const Ir *ir = interpreter->ir;
    LLVMBasicBlockRef block = ir_new_block(ir, instruction->name);
    ir_enter(ir, block);
    interpreter->emitter.instruction = instruction;
    if (instruction->family == FAMILY_branch) {
        interpret_branch(interpreter, instruction->variant);
    } else {
        ppu_emit(&interpreter->emitter);
        LLVMBuildBr(ir->builder, interpreter->fetch);
    }
    return block;
}

/* A switch for the instructions from `first` on that have its primary opcode and its mask. */
static LLVMBasicBlockRef build_group(Interpreter *interpreter, const PpuInstruction *first,
                                     LLVMBasicBlockRef otherwise)
{
    const Ir *ir = interpreter->ir;
    uint32_t mask = first->mask & ~(UINT32_MAX << PRIMARY_SHIFT);
    LLVMBasicBlockRef block = ir_new_block(ir, "");
    ir_enter(ir, block);
    IrValue choice = LLVMBuildSwitch(
        ir->builder, ir_binary_constant(ir, LLVMAnd, interpreter->emitter.word, mask), otherwise, 0);
    for (const PpuInstruction *other = first; other < ppu_instructions + PPU_OPCODE_COUNT; other++)
        if (interpreter->occurs[other->opcode] && other->mask == first->mask &&
            (other->bits ^ first->bits) >> PRIMARY_SHIFT == 0) {
            interpreter->occurs[other->opcode] = false;
            LLVMAddCase(choice, ir_i32(ir, other->bits & mask), build_instruction(interpreter, other));
        }
    return block;
}

static void build_fetch(Interpreter *interpreter)
{
    const Ir *ir = interpreter->ir;
    PpuEmitter *emitter = &interpreter->emitter;
    ir_enter(ir, interpreter->fetch);
    emitter->address = ir_load(ir, ir->i32, interpreter->counter, 4);
    IrValue is_outside = ir_constant(ir->i1, 1);
    ARRAY_EACH (range, emitter->image->code) {
        IrValue offset = ir_binary_constant(ir, LLVMSub, emitter->address, range->start);
        is_outside = ppu_fold(ir, LLVMAnd, is_outside,
                              ir_compare_constant(ir, LLVMIntUGE, offset, range->end - range->start));
    }
    ppu_trap_if(emitter, is_outside, TTA_TRAP_GUEST_JUMP, emitter->address);
    emitter->word = ppu_load_aligned(ir, emitter->image, emitter->address, WORD);
    ir_store(ir, ir_binary_constant(ir, LLVMAdd, emitter->address, 4), interpreter->counter, 4);
    IrValue choice = LLVMBuildSwitch(ir->builder, ppu_bits(emitter, PRIMARY_SHIFT, 6), interpreter->unknown,
                                     PRIMARY_COUNT);
    LLVMBasicBlockRef starts[PRIMARY_COUNT] = {0};
    for (const PpuInstruction *instruction = ppu_instructions;
         instruction < ppu_instructions + PPU_OPCODE_COUNT; instruction++) {
        LLVMBasicBlockRef *start = &starts[instruction->bits >> PRIMARY_SHIFT];
        if (interpreter->occurs[instruction->opcode])
            *start = build_group(interpreter, instruction, *start ? *start : interpreter->unknown);
    }
    for (uint32_t primary = 0; primary < PRIMARY_COUNT; primary++)
        if (starts[primary])
            LLVMAddCase(choice, ir_i32(ir, primary), starts[primary]);
    ir_enter(ir, interpreter->unknown);
    ppu_trap(ir, TTA_TRAP_GUEST_INSTRUCTION, emitter->address);
}

static void note_instructions(Interpreter *interpreter, const PpuImage *image, uint64_t start, uint64_t end)
{
    for (uint64_t address = bits_align_up(start, 4); address < end && ppu_image_is_code(image, address);
         address += 4) {
        const PpuInstruction *instruction = ppu_decode(ppu_image_word(image, (uint32_t)address));
        if (instruction)
            interpreter->occurs[instruction->opcode] = true;
    }
}

/* An executable segment has constants too, so sections tell better, where there are any. */
static void find_instructions(Interpreter *interpreter, const PpuImage *image)
{
    bool has_sections = false;
    ARRAY_EACH (section, image->elf->sections)
        if (section->flags & SHF_EXECINSTR) {
            has_sections = true;
            note_instructions(interpreter, image, section->address, section->address + section->size_bytes);
        }
    ARRAY_EACH (range, image->code)
        if (!has_sections)
            note_instructions(interpreter, image, range->start, range->end);
}

void ppu_build_interpreter(const PpuLifter *lifter)
{
    const Ir *ir = &lifter->ir;
    const PpuImage *image = lifter->program->image;
    Interpreter interpreter = {.ir = ir, .emitter = ppu_record_emitter(lifter)};
    find_instructions(&interpreter, image);
    IrValue function = ppu_address_function(ir, "ppu.interpret");
    ir_add_attribute(ir, function, "noinline");
    ir_add_attribute(ir, function, "optsize");
    ir_add_attribute(ir, function, "minsize");
    ppu_begin_body(ir, function);
    interpreter.counter = ir_variable(ir, ir->i32, "counter");
    interpreter.entry_stack = register_word(&interpreter, PPU_SP);
    interpreter.entry_link = register_word(&interpreter, PPU_LR);
    interpreter.fetch = ir_new_block(ir, "fetch");
    interpreter.leave = ir_new_block(ir, "leave");
    interpreter.unknown = ir_new_block(ir, "unknown");
    go_on(&interpreter, LLVMGetParam(function, 0), interpreter.fetch);
    build_fetch(&interpreter);
    build_leave(&interpreter);
}
