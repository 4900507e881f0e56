/* Builtins that concern the stack, and the ends of a program. */
#include "compile/ir/instructions.h"
#include "compile/ir/passes.h"
#include "runtime/include/ttaruntime.h"
#include "support/bits.h"

#include <string.h>

static IrValue call_special(Compilation *compilation, const char *name, MachineOpcode opcode,
                            LLVMTypeRef result, IrValue *inputs, size_t input_count)
{
    Step model = {.opcode = opcode, .operation = NO_ID, .unit = NO_ID};
    return call_instruction(compilation, name, &model, EFFECTS_ON_ANYTHING, result, inputs, input_count);
}

static IrValue read_stack(Compilation *compilation)
{
    return call_special(compilation, "read_stack", MACHINE_READ_STACK, compilation->ir.pointer, NULL, 0);
}

static void write_stack(Compilation *compilation, IrValue pointer)
{
    call_special(compilation, "write_stack", MACHINE_WRITE_STACK, compilation->ir.void_type, &pointer, 1);
}

/* What describes the caller's frame is true only in a function that stays one. */
static IrValue ask_about_call(Compilation *compilation, IrValue call, const char *name, MachineOpcode opcode)
{
    if (LLVMGetNumArgOperands(call) && !LLVMIsNull(LLVMGetOperand(call, 0)))
        return LLVMConstNull(LLVMTypeOf(call));
    return call_special(compilation, name, opcode, LLVMTypeOf(call), NULL, 0);
}

static void call_trap(Compilation *compilation, int kind)
{
    const Ir *ir = &compilation->ir;
    IrValue call = ir_call_named(ir, "__tta_trap", ir->void_type,
                                 IR_VALUES(ir_i32(ir, kind), LLVMConstNull(ir->address)));
    ir_add_attribute(ir, direct_callee(call), "cold");
    ir_add_attribute(ir, direct_callee(call), "noreturn");
}

static void lower_builtin(Compilation *compilation, IrValue call, const char *name)
{
    const Ir *ir = &compilation->ir;
    IrValue result = NULL;
    ir_before(ir, call);
    if (!strcmp(name, "__tta_entry_stack") || has_prefix(name, "llvm.frameaddress")) {
        result = ask_about_call(compilation, call, "entry_stack", MACHINE_ENTRY_STACK);
    } else if (has_prefix(name, "llvm.returnaddress")) {
        result = ask_about_call(compilation, call, "return_address", MACHINE_RETURN_ADDRESS);
    } else if (!strcmp(name, "__tta_long_jump") && LLVMGetNumArgOperands(call) == 3) {
        IrValue jump =
            call_special(compilation, "long_jump", MACHINE_LONG_JUMP, ir->void_type,
                         IR_VALUES(LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
                                   ir_reinterpret(ir, LLVMGetOperand(call, 2), ir->address, true)));
        ir_add_attribute(ir, direct_callee(jump), "noreturn");
    } else if (has_prefix(name, "llvm.threadlocal.address")) {
        result = LLVMGetOperand(call, 0);
    } else if (has_prefix(name, "llvm.readcyclecounter") || has_prefix(name, "llvm.readsteadycounter")) {
        result = LLVMConstNull(LLVMTypeOf(call));
    } else if (!strcmp(name, "llvm.get.rounding")) {
        result = ir_constant(LLVMTypeOf(call), 1); /* to nearest */
    } else if (has_prefix(name, "llvm.eh.") || has_prefix(name, "llvm.read_register") ||
               has_prefix(name, "llvm.write_register") || has_prefix(name, "llvm.mips.") ||
               has_prefix(name, "llvm.arm.") || has_prefix(name, "llvm.riscv.") ||
               has_prefix(name, "llvm.wasm.") || has_prefix(name, "llvm.x86.") ||
               has_prefix(name, "llvm.aarch64.")) {
        diagnostics_error(
            compilation->diagnostics, value_place(compilation->arena, call),
            "'%s' uses the builtin %s, which these machines do not have; write it in standard C",
            source_name(enclosing_function(call)), name);
        return;
    } else if (!has_prefix(name, "llvm.prefetch") && !has_prefix(name, "llvm.clear_cache")) {
        return;
    }
    replace_instruction(call, result);
}

/* With one thread and no interrupts, an atomic access need only happen once, and in order. */
static bool make_volatile_if_atomic(IrValue instruction)
{
    bool is_atomic = LLVMIsAtomic(instruction);
    if (is_atomic && !LLVMIsAFenceInst(instruction))
        LLVMSetVolatile(instruction, true);
    return is_atomic;
}

void lower_builtins(Compilation *compilation, IrValue function)
{
    bool has_atomics = false;
    INSTRUCTIONS_EACH(instruction, function)
    {
        IrValue callee = direct_callee(instruction);
        has_atomics |= make_volatile_if_atomic(instruction);
        if (callee && has_prefix(value_name(callee), "llvm.convert."))
            expose_half_conversion(compilation, instruction);
        else if (callee && LLVMIsDeclaration(callee))
            lower_builtin(compilation, instruction, value_name(callee));
    }
    if (has_atomics)
        run_function_passes(compilation, function, "lower-atomic");
}

static IrValue allocate_on_stack(Compilation *compilation, IrValue allocation)
{
    const Ir *ir = &compilation->ir;
    IrValue count = ir_reinterpret(ir, LLVMGetOperand(allocation, 0), ir->address, false);
    IrValue size =
        ir_binary_constant(ir, LLVMMul, count, type_size_bytes(ir, LLVMGetAllocatedType(allocation)));
    /* Calls leave the way back to the frame just below the stack's end, and a long jump still needs it. */
    size = ir_binary_constant(ir, LLVMAdd, size, stack_alignment_bytes(compilation));
    IrValue address =
        ir_binary(ir, LLVMSub, ir_reinterpret(ir, read_stack(compilation), ir->address, false), size);
    address =
        ir_binary_constant(ir, LLVMAnd, address,
                           -(uint64_t)MAX(LLVMGetAlignment(allocation), stack_alignment_bytes(compilation)));
    IrValue pointer = ir_reinterpret(ir, address, LLVMTypeOf(allocation), false);
    write_stack(compilation, pointer);
    return pointer;
}

/* A frame is aligned only as the stack is, so a stricter object is placed inside a larger one. */
static IrValue align_in_frame(Compilation *compilation, IrValue allocation)
{
    const Ir *ir = &compilation->ir;
    uint64_t alignment = LLVMGetAlignment(allocation);
    uint64_t size = LLVMConstIntGetZExtValue(LLVMGetOperand(allocation, 0)) *
                    type_size_bytes(ir, LLVMGetAllocatedType(allocation));
    IrValue room = LLVMBuildAlloca(
        ir->builder, LLVMArrayType2(ir->i8, size + alignment - stack_alignment_bytes(compilation)), "");
    LLVMSetAlignment(room, stack_alignment_bytes(compilation));
    IrValue negated = LLVMBuildNeg(ir->builder, ir_reinterpret(ir, room, ir->address, false), "");
    return ir_offset(ir, room, ir_binary_constant(ir, LLVMAnd, negated, alignment - 1));
}

void drop_lifetime_markers(Compilation *compilation, IrValue allocation)
{
    ValueArray markers = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(allocation); use; use = LLVMGetNextUse(use))
        if (direct_callee(LLVMGetUser(use)) &&
            has_prefix(value_name(direct_callee(LLVMGetUser(use))), "llvm.lifetime"))
            ARRAY_PUSH(compilation->arena, markers, LLVMGetUser(use));
    ARRAY_EACH (marker, markers)
        replace_instruction(*marker, NULL);
}

/* The default of a switch that covers every case stays as it is, or its table would need a range check. */
static bool needs_trap(IrValue end)
{
    IrValue previous = LLVMGetPreviousInstruction(end);
    if (previous) {
        IrValue callee = direct_callee(previous);
        return !(callee && has_attribute(callee, "noreturn")) && !is_intrinsic_call(previous, "llvm.trap");
    }
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(LLVMGetInstructionParent(end)));
    return !use || !LLVMIsASwitchInst(LLVMGetUser(use));
}

void lower_traps(Compilation *compilation, IrValue function)
{
    INSTRUCTIONS_EACH(instruction, function)
    {
        ir_before(&compilation->ir, instruction);
        if (LLVMIsAUnreachableInst(instruction)) {
            if (needs_trap(instruction))
                call_trap(compilation, TTA_TRAP_UNREACHABLE);
        } else if (is_intrinsic_call(instruction, "llvm.trap") ||
                   is_intrinsic_call(instruction, "llvm.debugtrap") ||
                   is_intrinsic_call(instruction, "llvm.ubsantrap")) {
            call_trap(compilation, TTA_TRAP_BUILTIN);
            replace_instruction(instruction, NULL);
        }
    }
}

void gather_fixed_objects(Compilation *compilation, IrValue function)
{
    IrValue first_other = NULL;
    BLOCK_EACH(instruction, LLVMGetEntryBasicBlock(function))
    {
        if (!LLVMIsAAllocaInst(instruction) || !has_fixed_place(instruction)) {
            first_other = first_other ? first_other : instruction;
        } else if (first_other) {
            LLVMInstructionRemoveFromParent(instruction);
            ir_before(&compilation->ir, first_other);
            LLVMInsertIntoBuilder(compilation->ir.builder, instruction);
        }
    }
}

/* No pass may follow that inlines or moves code: only a function's return gives this memory back, and an
 * alloca that leaves the entry block has no fixed place any more. */
void lower_stack(Compilation *compilation, IrValue function)
{
    const Ir *ir = &compilation->ir;
    ValueArray allocations = {0};
    INSTRUCTIONS_EACH(instruction, function)
    {
        ir_before(ir, instruction);
        if (LLVMIsAAllocaInst(instruction)) {
            if (!has_fixed_place(instruction) ||
                LLVMGetAlignment(instruction) > stack_alignment_bytes(compilation))
                ARRAY_PUSH(compilation->arena, allocations, instruction);
        } else if (is_intrinsic_call(instruction, "llvm.stacksave")) {
            replace_instruction(instruction, read_stack(compilation));
        } else if (is_intrinsic_call(instruction, "llvm.stackrestore")) {
            write_stack(compilation, LLVMGetOperand(instruction, 0));
            replace_instruction(instruction, NULL);
        }
    }
    ARRAY_EACH (allocation, allocations) {
        drop_lifetime_markers(compilation, *allocation);
        ir_before(ir, *allocation);
        replace_instruction(*allocation, has_fixed_place(*allocation)
                                             ? align_in_frame(compilation, *allocation)
                                             : allocate_on_stack(compilation, *allocation));
    }
    gather_fixed_objects(compilation, function); /* LLVM's own expansions may still split the entry block */
}
