/* Variadic and by-value arguments become pointers to objects in the caller's frame.
 *
 * A va_list is a pointer that walks over slots of a word. A value of two words starts at an address that is a
 * multiple of its size, if its type is aligned so. Clang pads structures as if the fixed arguments had slots
 * too, so they count for that alignment. */
#include "compile/ir/arguments.h"

#include "compile/ir/passes.h"
#include "shim/ir.h"
#include "support/bits.h"

#include <llvm-c/Target.h>
#include <string.h>

static LLVMTypeRef by_value_type(IrValue call, unsigned index)
{
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("byval"));
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

static uint32_t type_alignment(const Ir *ir, LLVMTypeRef type)
{
    return LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(ir->module), type);
}

static uint32_t slot_alignment(const Ir *ir, LLVMTypeRef type, bool is_packed)
{
    uint32_t word_bytes = type_size_bytes(ir, ir->address);
    return !is_packed && type_alignment(ir, type) > word_bytes ? 2 * word_bytes : word_bytes;
}

static void copy_by_value_arguments(const Ir *ir, IrValue call, unsigned count)
{
    for (unsigned index = 0; index < count; index++) {
        LLVMTypeRef type = by_value_type(call, index);
        if (!type)
            continue;
        LLVMAttributeRef aligned = LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("align"));
        uint32_t alignment = aligned ? LLVMGetEnumAttributeValue(aligned) : 1;
        IrValue copy = ir_variable(ir, type, "copy");
        LLVMSetAlignment(copy, MAX(alignment, LLVMGetAlignment(copy)));
        IrValue original = LLVMGetOperand(call, index);
        LLVMBuildMemCpy(ir->builder, copy, alignment, original, shim_pointer_alignment(original, call),
                        ir_constant(ir->address, type_size_bytes(ir, type)));
        LLVMSetOperand(call, index, copy);
        LLVMRemoveCallSiteEnumAttribute(call, index + 1, attribute_kind("byval"));
        LLVMSetTailCall(call, false);
    }
}

/* Stores the arguments from `fixed_count` on in `slots`, unless that is NULL. Returns where the first one
 * starts, and in `end_bytes` where the last one ends. */
static uint64_t fill_slots(const Ir *ir, IrValue call, unsigned fixed_count, IrValue slots,
                           uint64_t *end_bytes)
{
    bool is_packed = LLVMGetCallSiteStringAttribute(call, LLVMAttributeFunctionIndex, PACKED_SLOTS_ATTRIBUTE,
                                                    strlen(PACKED_SLOTS_ATTRIBUTE)) != NULL;
    uint64_t word_bytes = type_size_bytes(ir, ir->address), offset = 0, start = 0;
    for (unsigned index = 0; index < LLVMGetNumArgOperands(call); index++) {
        IrValue argument = LLVMGetOperand(call, index);
        LLVMTypeRef copied = by_value_type(call, index), type = copied ? copied : LLVMTypeOf(argument);
        if (index == fixed_count)
            start = offset %= 2 * word_bytes;
        offset = bits_align_up(offset, slot_alignment(ir, type, is_packed));
        if (slots && index >= fixed_count) {
            IrValue slot = ir_offset(ir, slots, ir_i32(ir, offset));
            if (copied)
                LLVMBuildMemCpy(ir->builder, slot, word_bytes, argument, 1,
                                ir_i32(ir, type_size_bytes(ir, type)));
            else
                ir_store(ir, argument, slot, word_bytes);
        }
        offset += bits_align_up(type_size_bytes(ir, type), word_bytes);
    }
    *end_bytes = offset;
    return start;
}

static void pass_slots(Compilation *compilation, IrValue call, unsigned fixed_count)
{
    const Ir *ir = &compilation->ir;
    IrValue *arguments = ARENA_NEW(compilation->arena, IrValue, fixed_count + 1);
    LLVMTypeRef *types = ARENA_NEW(compilation->arena, LLVMTypeRef, fixed_count + 1);
    IrValue slots = NULL;
    arguments[fixed_count] = LLVMConstNull(ir->pointer);
    if (fixed_count < LLVMGetNumArgOperands(call)) {
        uint64_t end_bytes, start_bytes = fill_slots(ir, call, fixed_count, NULL, &end_bytes);
        slots = ir_variable(ir, LLVMArrayType2(ir->i8, end_bytes), "slots");
        LLVMSetAlignment(slots, 2 * type_size_bytes(ir, ir->address));
        ir_intrinsic(ir, "llvm.lifetime.start", IR_VALUES(slots));
        fill_slots(ir, call, fixed_count, slots, &end_bytes);
        arguments[fixed_count] = ir_offset(ir, slots, ir_i32(ir, start_bytes));
    }
    copy_by_value_arguments(ir, call, fixed_count);
    for (unsigned index = 0; index <= fixed_count; index++) {
        if (index < fixed_count)
            arguments[index] = LLVMGetOperand(call, index);
        types[index] = LLVMTypeOf(arguments[index]);
    }
    call = shim_retype_call(call, LLVMFunctionType(LLVMTypeOf(call), types, fixed_count + 1, false),
                            arguments, fixed_count);
    /* What was known of the callee's memory did not count the slots. */
    LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, attribute_kind("memory"));
    if (slots) {
        ir_before(ir, LLVMGetNextInstruction(call));
        ir_intrinsic(ir, "llvm.lifetime.end", IR_VALUES(slots));
    }
}

static void lower_call(Compilation *compilation, IrValue call)
{
    IrValue callee = direct_callee(call);
    if (callee && LLVMGetIntrinsicID(callee))
        return;
    /* A call without a prototype does not know whether its callee is variadic. */
    LLVMTypeRef type = callee && !LLVMIsDeclaration(callee) ? LLVMGlobalGetValueType(callee)
                                                            : LLVMGetCalledFunctionType(call);
    ir_before(&compilation->ir, call);
    if (LLVMIsFunctionVarArg(type) && LLVMCountParamTypes(type) <= LLVMGetNumArgOperands(call))
        pass_slots(compilation, call, LLVMCountParamTypes(type));
    else
        copy_by_value_arguments(&compilation->ir, call, LLVMGetNumArgOperands(call));
}

static IrValue read_slot(const Ir *ir, IrValue list, LLVMTypeRef type)
{
    uint64_t word_bytes = type_size_bytes(ir, ir->address), alignment = slot_alignment(ir, type, false);
    IrValue slot = ir_load(ir, ir->pointer, list, word_bytes);
    IrValue address = ir_reinterpret(ir, slot, ir->address, false);
    if (alignment > word_bytes)
        slot = ir_offset(ir, slot, ir_binary_constant(ir, LLVMAnd, address, word_bytes));
    ir_store(ir, ir_offset(ir, slot, ir_i32(ir, bits_align_up(type_size_bytes(ir, type), word_bytes))), list,
             word_bytes);
    return ir_load(ir, type, slot, word_bytes);
}

static void lower_lists(const Ir *ir, IrValue function)
{
    uint32_t word_bytes = type_size_bytes(ir, ir->address);
    INSTRUCTIONS_EACH(instruction, function)
    {
        IrValue result = NULL;
        if (!LLVMIsACallInst(instruction) && !LLVMIsAVAArgInst(instruction))
            continue;
        ir_before(ir, instruction);
        if (LLVMIsAVAArgInst(instruction))
            result = read_slot(ir, LLVMGetOperand(instruction, 0), LLVMTypeOf(instruction));
        else if (is_intrinsic_call(instruction, "llvm.va_start"))
            ir_store(ir, LLVMGetLastParam(function), LLVMGetOperand(instruction, 0), word_bytes);
        else if (is_intrinsic_call(instruction, "llvm.va_copy"))
            ir_store(ir, ir_load(ir, ir->pointer, LLVMGetOperand(instruction, 1), word_bytes),
                     LLVMGetOperand(instruction, 0), word_bytes);
        else if (!is_intrinsic_call(instruction, "llvm.va_end"))
            continue;
        replace_instruction(instruction, result);
    }
}

void lower_arguments(Compilation *compilation)
{
    const Ir *ir = &compilation->ir;
    DEFINITIONS_EACH(function, ir->module)
    INSTRUCTIONS_EACH(instruction, function)
    if (LLVMIsACallInst(instruction))
        lower_call(compilation, instruction);
    DEFINITIONS_EACH(function, ir->module)
    {
        for (unsigned index = 0; index < LLVMCountParams(function); index++)
            if (LLVMGetEnumAttributeAtIndex(function, index + 1, attribute_kind("byval"))) {
                LLVMRemoveEnumAttributeAtIndex(function, index + 1, attribute_kind("byval"));
                remove_attribute(function, "memory");
            }
        if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function))) {
            function = shim_retype_function(function, LLVMCountParams(function), ir->pointer);
            remove_attribute(function, "memory");
        }
        lower_lists(ir, function);
    }
}
