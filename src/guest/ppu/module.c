/* What a lifted program has besides its functions: guest memory, the dispatcher and `main`. */
#include "guest/ppu/lift.h"

#include "runtime/include/ttaruntime.h"

#include <string.h>

enum { FEW_TARGETS = 8 };

PpuEmitter ppu_record_emitter(const PpuLifter *lifter)
{
    return (PpuEmitter){.ir = &lifter->ir,
                        .image = lifter->program->image,
                        .keeps_fpscr = lifter->program->keeps_fpscr,
                        .keeps_saturation = lifter->program->reads_vscr || lifter->program->has_interpreter,
                        .is_compact = true};
}

IrValue ppu_address_function(const Ir *ir, const char *name)
{
    IrValue function = LLVMGetNamedFunction(ir->module, name);
    if (!function) {
        LLVMTypeRef word = ir->i32;
        function = LLVMAddFunction(ir->module, name, LLVMFunctionType(word, &word, 1, false));
        LLVMSetLinkage(function, LLVMInternalLinkage);
        ir_add_attribute(ir, function, "nounwind");
    }
    return function;
}

void ppu_begin_body(const Ir *ir, IrValue function)
{
    ir_enter(ir, LLVMAppendBasicBlockInContext(ir->context, function, ""));
}

static IrValue define_global(const Ir *ir, const char *name, IrValue value, unsigned alignment)
{
    IrValue global = LLVMAddGlobal(ir->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetAlignment(global, alignment);
    return global;
}

static void define_memory(const PpuLifter *lifter)
{
    const Ir *ir = &lifter->ir;
    const PpuImage *image = lifter->program->image;
    char *stored = ARENA_NEW(lifter->arena, char, image->stored_bytes);
    for (uint32_t i = 0; i < image->stored_bytes; i++)
        stored[ir->big_endian ? i : i ^ 3] = (char)image->bytes[i];
    IrValue parts[] = {LLVMConstStringInContext2(ir->context, stored, image->stored_bytes, true),
                       LLVMConstNull(LLVMArrayType2(ir->i8, image->size_bytes - image->stored_bytes))};
    define_global(ir, "__ppu_memory", LLVMConstStructInContext(ir->context, parts, COUNT_OF(parts), false),
                  16);

    uint32_t words[sizeof(PpuLayout) / sizeof(uint32_t)];
    IrValue fields[COUNT_OF(words)];
    memcpy(words, &image->layout, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        fields[i] = ir_i32(ir, words[i]);
    LLVMSetGlobalConstant(
        define_global(ir, "__ppu_layout", LLVMConstArray2(ir->i32, fields, COUNT_OF(fields)), 4), true);
}

static void add_case(const Ir *ir, IrValue choice, uint32_t address)
{
    LLVMBasicBlockRef block = ir_new_block(ir, "");
    LLVMAddCase(choice, ir_i32(ir, address), block);
    ir_enter(ir, block);
}

static void build_lifted(const PpuLifter *lifter)
{
    const Ir *ir = &lifter->ir;
    const PpuProgram *program = lifter->program;
    IrValue function = ppu_address_function(ir, "ppu.lifted");
    ppu_begin_body(ir, function);
    LLVMBasicBlockRef other = ir_new_block(ir, "");
    IrValue choice = LLVMBuildSwitch(ir->builder, LLVMGetParam(function, 0), other, 0);
    ir_enter(ir, other);
    LLVMBuildRet(ir->builder, ir_i32(ir, PPU_NOT_LIFTED));
    PpuEmitter emitter = ppu_record_emitter(lifter);
    ARRAY_EACH (each, program->functions)
        if ((*each)->is_dispatched && !(*each)->is_interpreted &&
            ppu_image_is_code(program->image, (*each)->address)) {
            add_case(ir, choice, (*each)->address);
            LLVMBuildRet(ir->builder, ppu_call_function(lifter, &emitter, *each));
        }
    for (uint32_t i = 0; i < program->image->imports.count; i++) {
        add_case(ir, choice, program->image->imports.items[i].descriptor);
        ppu_call_import(lifter, i);
        LLVMBuildRet(ir->builder, ir_i32(ir, 0));
    }
}

static void build_dispatcher(const PpuLifter *lifter)
{
    const Ir *ir = &lifter->ir;
    build_lifted(lifter);
    IrValue function = ppu_address_function(ir, "ppu.dispatch"), target = LLVMGetParam(function, 0);
    if (!lifter->has_few_targets)
        ir_add_attribute(ir, function, "noinline");
    ppu_begin_body(ir, function);
    IrValue status = ir_call(ir, ppu_address_function(ir, "ppu.lifted"), IR_VALUES(target));
    LLVMBasicBlockRef missing = ir_new_block(ir, ""), found = ir_new_block(ir, "");
    ppu_branch(ir, ir_compare_constant(ir, LLVMIntEQ, status, PPU_NOT_LIFTED), PPU_RARELY, missing, found);
    ir_enter(ir, found);
    LLVMBuildRet(ir->builder, status);
    ir_enter(ir, missing);
    if (lifter->program->has_interpreter)
        LLVMBuildRet(ir->builder, ir_call(ir, ppu_address_function(ir, "ppu.interpret"), IR_VALUES(target)));
    else
        ppu_trap(ir, TTA_TRAP_GUEST_JUMP, target);
}

/* The program ends by a system call. An escape that no function has caught goes on from here. */
static void build_main(const PpuLifter *lifter)
{
    const Ir *ir = &lifter->ir;
    const PpuImage *image = lifter->program->image;
    LLVMTypeRef parameters[] = {ir->i32, ir->pointer};
    ppu_begin_body(ir, LLVMAddFunction(ir->module, "main", LLVMFunctionType(ir->i32, parameters, 2, false)));
    ir_call_named(ir, image->is_ps3 ? "__ppu_lv2_start" : "__ppu_linux_start", ir->void_type, NULL, 0);
    PpuEmitter emitter = ppu_record_emitter(lifter);
    ppu_write(&emitter, ir_i32(ir, PPU_SP), ir_i64(ir, image->layout.stack_top - PPU_START_BYTES));
    ppu_write(&emitter, ir_i32(ir, PPU_TOC), ir_i64(ir, image->layout.toc));
    IrValue status = ppu_call_function(lifter, &emitter, lifter->program->entry);
    if (!lifter->program->entry->may_escape) {
        ppu_trap(ir, TTA_TRAP_GUEST_JUMP, ir_i32(ir, 0));
        return;
    }
    LLVMBasicBlockRef before = LLVMGetInsertBlock(ir->builder), loop = ir_new_block(ir, "");
    LLVMBuildBr(ir->builder, loop);
    ir_enter(ir, loop);
    IrValue next = LLVMBuildPhi(ir->builder, ir->i32, "");
    IrValue link = ppu_fixed_cell(&emitter, PPU_LR * PPU_SLOT_CELLS + PPU_LOW);
    IrValue later = ir_call(ir, ppu_address_function(ir, "ppu.dispatch"), IR_VALUES(next));
    later = ir_select(ir, ir_compare_constant(ir, LLVMIntEQ, later, 0), link, later);
    LLVMAddIncoming(next, (IrValue[]){status, later}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMBuildBr(ir->builder, loop);
}

/* LLVM's value numbering searches all users of a pointer for each load, which takes quadratic time if every
 * access of the program starts from one constant. So each function gets a copy, by an intrinsic that is free.
 */
static void copy_memory_base(const PpuLifter *lifter)
{
    const Ir *ir = &lifter->ir;
    IrValue base = ppu_memory_base(ir, lifter->program->image);
    ARRAY(IrValue) accesses = {0}, copies = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(base); use; use = LLVMGetNextUse(use))
        if (LLVMIsAGetElementPtrInst(LLVMGetUser(use)))
            ARRAY_PUSH(lifter->arena, accesses, LLVMGetUser(use));
    Map numbers = {.arena = lifter->arena};
    ARRAY_EACH (access, accesses) {
        IrValue function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(*access));
        if (map_get_number(&numbers, (uintptr_t)function) == NO_ID) {
            map_put_number(&numbers, (uintptr_t)function, copies.count);
            LLVMPositionBuilderBefore(ir->builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
            ARRAY_PUSH(lifter->arena, copies,
                       ir_intrinsic(ir, "llvm.strip.invariant.group", IR_VALUES(base)));
        }
        LLVMSetOperand(*access, 0, copies.items[map_get_number(&numbers, (uintptr_t)function)]);
    }
}

static bool defines_main(LLVMModuleRef sources)
{
    IrValue function = sources ? LLVMGetNamedFunction(sources, "main") : NULL;
    return function && !LLVMIsDeclaration(function);
}

/* Dead upper halves go here, while the runtime's conversions are still calls that are known to be pure. One
 * that is dead in a callee can be the last use of another in a caller, hence the rounds. */
#define DROP_DEAD "deadargelim,function(instsimplify,adce),"
static const char clean_up[] =
    "globaldce,function(sroa,early-cse,bdce,adce,simplifycfg)," DROP_DEAD DROP_DEAD DROP_DEAD "globaldce";

bool ppu_lift_program(Arena *arena, PpuProgram *program, const GuestTarget *target, LLVMModuleRef module,
                      Place place, Diagnostics *diagnostics)
{
    if (defines_main(target->sources))
        return diagnostics_error(
            diagnostics, place,
            "a PPU executable is a whole program, and another input defines 'main'; give one "
            "executable, and only the C files that define its imports");
    PpuLifter lifter = {.arena = arena,
                        .ir = ir_open(module),
                        .program = program,
                        .may_have_vectors = target->may_have_vectors,
                        .numbers.arena = arena,
                        .callers = ARENA_NEW(arena, PpuCallers, program->functions.count)};
    bool is_bound = ppu_bind_imports(&lifter, target->sources, &program->computed_inputs, place, diagnostics);
    if (is_bound) {
        ppu_find_liveness(program);
        define_memory(&lifter);
        uint32_t target_count = program->image->imports.count;
        for (uint32_t i = 0; i < program->functions.count; i++) {
            const PpuFunction *function = program->functions.items[i];
            map_put_number(&lifter.numbers, function->address, i);
            target_count += function->is_dispatched;
            lifter.instruction_count += function->is_interpreted ? 0 : ppu_instruction_count(function);
        }
        lifter.has_few_targets = target_count <= FEW_TARGETS && !program->has_interpreter;
        build_main(&lifter);
        for (uint32_t i = program->functions.count; i--;)
            ppu_lift_function(&lifter, program->functions.items[i]);
        build_dispatcher(&lifter);
        if (program->has_interpreter)
            ppu_build_interpreter(&lifter);
        ir_run_passes(&lifter.ir, clean_up);
        if (lifter.instruction_count > PPU_LARGE_PROGRAM_INSTRUCTIONS)
            copy_memory_base(&lifter);
    }
    ir_close(&lifter.ir);
    return is_bound;
}
