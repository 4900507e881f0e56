/* A function makes its record the current one before its first source line, and its caller's again as it
 * returns. A long jump passes over returns, so the record is also made current after each call that returns
 * twice. */
#include "compile/debug/frame_record.h"

#include "compile/ir/walk.h"
#include "program/debug_info.h"

#include <llvm-c/DebugInfo.h>

static IrValue current_record(const Ir *ir)
{
    IrValue pointer = LLVMGetNamedGlobal(ir->module, DEBUG_FRAME_SYMBOL);
    if (!pointer) {
        pointer = LLVMAddGlobal(ir->module, ir->pointer, DEBUG_FRAME_SYMBOL);
        LLVMSetInitializer(pointer, LLVMConstNull(ir->pointer));
        LLVMSetLinkage(pointer, LLVMInternalLinkage);
    }
    return pointer;
}

static IrValue load_current_record(const Ir *ir)
{
    IrValue record = LLVMBuildLoad2(ir->builder, ir->pointer, current_record(ir), "");
    LLVMSetVolatile(record, true);
    return record;
}

static void store(const Ir *ir, IrValue value, IrValue address)
{
    LLVMSetVolatile(LLVMBuildStore(ir->builder, value, address), true);
}

static void store_address(const Ir *ir, IrValue record, uint32_t slot, const LocalVariable *variable)
{
    IrValue address = variable->is_indirect ? LLVMBuildLoad2(ir->builder, ir->pointer, variable->address, "")
                                            : variable->address;
    store(ir, address, LLVMBuildGEP2(ir->builder, ir->pointer, record, (IrValue[]){ir_i32(ir, slot)}, 1, ""));
}

static void enter_before(const Ir *ir, IrValue instruction)
{
    LLVMPositionBuilderBefore(ir->builder, instruction);
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
}

static bool is_known_on_entry(const LocalVariable *variable, IrValue first)
{
    for (IrValue object = first; (object = LLVMGetPreviousInstruction(object));)
        if (object == variable->address)
            return !variable->is_indirect;
    return LLVMIsAArgument(variable->address) && !variable->is_indirect;
}

static void restore_records(const Ir *ir, IrValue function, IrValue own, IrValue outer)
{
    INSTRUCTIONS_EACH(instruction, function)
    {
        if (LLVMIsAReturnInst(instruction)) {
            IrValue call = LLVMIsACallInst(LLVMGetPreviousInstruction(instruction));
            ir_before(ir, call && LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail ? call : instruction);
            store(ir, outer, current_record(ir));
        } else if (direct_callee(instruction) && has_attribute(direct_callee(instruction), "returns_twice") &&
                   LLVMGetNextInstruction(instruction)) {
            enter_before(ir, LLVMGetNextInstruction(instruction));
            store(ir, own, current_record(ir));
        }
    }
}

/* The debugger stops at the first instruction that has a line. This one runs once in each call. */
static void mark_body(const Ir *ir, IrValue first)
{
    while (!LLVMInstructionGetDebugLoc(first) && LLVMGetNextInstruction(first))
        first = LLVMGetNextInstruction(first);
    ir_before(ir, first);
    load_current_record(ir);
}

void add_frame_record(const Ir *ir, IrValue function, uint32_t id, const LocalVariable *variables,
                      uint32_t count)
{
    IrValue first = first_instruction(function);
    enter_before(ir, first);
    IrValue record = LLVMBuildAlloca(ir->builder, LLVMArrayType2(ir->pointer, count + 1), "frame_record");
    while (LLVMIsAAllocaInst(first) && has_fixed_place(first))
        first = LLVMGetNextInstruction(first);
    enter_before(ir, first);
    IrValue outer = load_current_record(ir);
    store(ir, ir_constant(ir->address, id), record);
    for (uint32_t index = 0; index < count; index++) {
        enter_before(ir, is_known_on_entry(&variables[index], outer) ? first : variables[index].instruction);
        store_address(ir, record, index + 1, &variables[index]);
    }
    enter_before(ir, first);
    store(ir, record, current_record(ir));
    mark_body(ir, first);
    restore_records(ir, function, record, outer);
}
