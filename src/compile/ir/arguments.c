/* Variadic and by-value arguments become pointers to objects in the caller's frame.
 *
 * A va_list is a pointer that walks over slots of a word. Clang has already expanded va_arg for the target
 * that the callee was built for, so this is right only if each argument lies where that target's would:
 * - A value of two words starts at a multiple of its size, if the target aligns it so. Clang pads structures
 *   as if the fixed arguments had slots too, so they count for that alignment.
 * - A narrow integer fills its slot, but a part of a structure starts it.
 * - The two parts of a complex float share a slot of 64 bits, though clang passes them apart. */
#include "compile/convention.h"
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

static bool has_argument_attribute(IrValue call, unsigned index, const char *name)
{
    return LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind(name)) != NULL;
}

static uint32_t by_value_alignment(IrValue call, unsigned index)
{
    LLVMAttributeRef aligned = LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("align"));
    return aligned ? LLVMGetEnumAttributeValue(aligned) : 1;
}

/* `copy_alignment` is that of a by-value argument, or else 0. */
static uint32_t slot_alignment(const Ir *ir, const Convention *convention, LLVMTypeRef type,
                               uint32_t copy_alignment)
{
    uint32_t word_bytes = type_size_bytes(ir, ir->address);
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(ir->module);
    uint64_t alignment = LLVMABIAlignmentOfType(layout, type);
    if (convention ? convention->slots == SLOTS_PACKED
                   : LLVMABIAlignmentOfType(layout, ir->i64) < sizeof(int64_t))
        return word_bytes;
    /* C aligns a _BitInt no further than a long long. */
    if (is_integer(type) && LLVMGetIntTypeWidth(type) % 64)
        return MAX(word_bytes, MIN(alignment, sizeof(int64_t)));
    if (convention && copy_alignment)
        alignment = copy_alignment;
    else if (convention && LLVMGetTypeKind(type) != LLVMStructTypeKind)
        alignment =
            type_size_bytes(ir, LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetElementType(type) : type);
    return alignment > word_bytes ? 2 * word_bytes : word_bytes;
}

static void copy_by_value_arguments(const Ir *ir, IrValue call, unsigned count)
{
    for (unsigned index = 0; index < count; index++) {
        LLVMTypeRef type = by_value_type(call, index);
        if (!type)
            continue;
        uint32_t alignment = by_value_alignment(call, index);
        IrValue copy = ir_variable(ir, type, "copy");
        LLVMSetAlignment(copy, MAX(alignment, LLVMGetAlignment(copy)));
        IrValue original = LLVMGetOperand(call, index);
        LLVMBuildMemCpy(ir->builder, copy, alignment, original, shim_pointer_alignment(original, call),
                        ir_constant(ir->address, type_size_bytes(ir, type)));
        LLVMSetOperand(call, index, copy);
        LLVMRemoveCallSiteEnumAttribute(call, index + 1, attribute_kind("byval"));
        LLVMSetTailCall(call, false);
        forget_memory_effects(call);
    }
}

/* Only as a part of a complex number is a float marked `inreg`. */
static bool is_complex_part(const Ir *ir, IrValue call, unsigned index)
{
    return ir->address == ir->i64 && LLVMTypeOf(LLVMGetOperand(call, index)) == ir->f32 &&
           has_argument_attribute(call, index, "inreg");
}

static IrValue slot_value(const Ir *ir, IrValue call, unsigned index)
{
    IrValue argument = LLVMGetOperand(call, index);
    if (!is_integer(LLVMTypeOf(argument)) || has_argument_attribute(call, index, "inreg"))
        return argument;
    unsigned width_bits = bits_align_up(ir_width(argument), LLVMGetIntTypeWidth(ir->address));
    return has_argument_attribute(call, index, "zeroext") ? ir_resize(ir, argument, width_bits)
                                                          : ir_resize_signed(ir, argument, width_bits);
}

/* Stores the arguments from `fixed_count` on in `slots`, unless that is NULL. Returns where the first one
 * starts, and in `end_bytes` where the last one ends. */
static uint64_t fill_slots(const Ir *ir, const Convention *convention, IrValue call, unsigned fixed_count,
                           IrValue slots, uint64_t *end_bytes)
{
    uint64_t word_bytes = type_size_bytes(ir, ir->address), offset = 0, start = 0;
    for (unsigned index = 0; index < LLVMGetNumArgOperands(call); index++) {
        IrValue argument = LLVMGetOperand(call, index);
        LLVMTypeRef copied = by_value_type(call, index), type = copied ? copied : LLVMTypeOf(argument);
        uint64_t size_bytes = type_size_bytes(ir, type);
        bool is_part = is_complex_part(ir, call, index);
        if (index == fixed_count)
            start = offset %= 2 * word_bytes;
        if (!is_part)
            offset = bits_align_up(
                offset, slot_alignment(ir, convention, type, copied ? by_value_alignment(call, index) : 0));
        if (slots && index >= fixed_count) {
            IrValue slot = ir_offset(ir, slots, ir_i32(ir, offset));
            if (copied)
                LLVMBuildMemCpy(ir->builder, slot, word_bytes, argument, 1, ir_i32(ir, size_bytes));
            else
                ir_store(ir, slot_value(ir, call, index), slot, is_part ? size_bytes : word_bytes);
        }
        offset += is_part ? size_bytes : bits_align_up(size_bytes, word_bytes);
    }
    *end_bytes = offset;
    return start;
}

/* Clang pads a structure that is aligned to 16 bytes by where it takes the arguments before it to lie. For a
 * _BitInt(128) that is not where we must put it, and the IR does not tell that type from __int128. */
static bool has_doubtful_padding(const Ir *ir, IrValue call, unsigned fixed_count)
{
    bool follows_widest = false, is_doubtful = false;
    for (unsigned index = 0; ir->address == ir->i64 && index < LLVMGetNumArgOperands(call); index++) {
        IrValue argument = LLVMGetOperand(call, index);
        is_doubtful |= follows_widest && index >= fixed_count && has_argument_attribute(call, index, "inreg");
        follows_widest |= is_integer(LLVMTypeOf(argument)) && ir_width(argument) == 128;
    }
    if (!is_doubtful)
        return false;
    VARIABLES_EACH(variable, ir->module)
    if (strstr(value_name(variable), "__tta_reads_bit_int"))
        return true;
    return false;
}

static void pass_slots(Compilation *compilation, const Convention *convention, IrValue call,
                       unsigned fixed_count)
{
    const Ir *ir = &compilation->ir;
    IrValue *arguments = ARENA_NEW(compilation->arena, IrValue, fixed_count + 1);
    LLVMTypeRef *types = ARENA_NEW(compilation->arena, LLVMTypeRef, fixed_count + 1);
    IrValue slots = NULL;
    arguments[fixed_count] = LLVMConstNull(ir->pointer);
    if (has_doubtful_padding(ir, call, fixed_count))
        diagnostics_error(
            compilation->diagnostics, value_place(compilation->arena, call),
            "a structure or vector cannot follow a 128-bit integer in '...' if the program reads a "
            "_BitInt(128) with va_arg; pass and read that as __int128");
    if (convention && convention->passes_addresses)
        copy_by_value_arguments(ir, call, LLVMGetNumArgOperands(call));
    if (fixed_count < LLVMGetNumArgOperands(call)) {
        uint64_t end_bytes, start_bytes = fill_slots(ir, convention, call, fixed_count, NULL, &end_bytes);
        slots = ir_variable(ir, LLVMArrayType2(ir->i8, end_bytes), "slots");
        LLVMSetAlignment(slots, 2 * type_size_bytes(ir, ir->address));
        ir_intrinsic(ir, "llvm.lifetime.start", IR_VALUES(slots));
        fill_slots(ir, convention, call, fixed_count, slots, &end_bytes);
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
    forget_memory_effects(call);
    if (slots) {
        ir_before(ir, LLVMGetNextInstruction(call));
        ir_intrinsic(ir, "llvm.lifetime.end", IR_VALUES(slots));
    }
}

/* The convention of whatever a variadic call may reach. Through a pointer, all such functions must share it.
 */
static const Convention *callee_convention(Compilation *compilation, IrValue call)
{
    if (direct_callee(call))
        return convention_of(direct_callee(call));
    IrValue first = NULL;
    DEFINITIONS_EACH(function, compilation->ir.module)
    {
        if (LLVMGlobalGetValueType(function) != callee_type(call) || !shim_is_address_taken(function))
            continue;
        if (first && convention_of(first) != convention_of(function))
            diagnostics_error(compilation->diagnostics, value_place(compilation->arena, call),
                              "a call through a pointer may reach '%s' or '%s', which are variadic and were "
                              "built for different targets; compile both from source",
                              source_name(first), source_name(function));
        first = first ? first : function;
    }
    return convention_of(first ? first : enclosing_function(call));
}

static void lower_call(Compilation *compilation, IrValue call)
{
    IrValue callee = direct_callee(call);
    if (callee && LLVMGetIntrinsicID(callee))
        return;
    LLVMTypeRef type = callee_type(call);
    ir_before(&compilation->ir, call);
    if (LLVMIsFunctionVarArg(type) && LLVMCountParamTypes(type) <= LLVMGetNumArgOperands(call))
        pass_slots(compilation, callee_convention(compilation, call), call, LLVMCountParamTypes(type));
    else
        copy_by_value_arguments(&compilation->ir, call, LLVMGetNumArgOperands(call));
}

static IrValue read_slot(const Ir *ir, const Convention *convention, IrValue list, LLVMTypeRef type)
{
    uint64_t word_bytes = type_size_bytes(ir, ir->address),
             alignment = slot_alignment(ir, convention, type, 0);
    IrValue slot = ir_load(ir, ir->pointer, list, word_bytes);
    IrValue address = ir_reinterpret(ir, slot, ir->address, false);
    if (alignment > word_bytes)
        slot = ir_offset(ir, slot, ir_binary_constant(ir, LLVMAnd, address, word_bytes));
    ir_store(ir, ir_offset(ir, slot, ir_i32(ir, bits_align_up(type_size_bytes(ir, type), word_bytes))), list,
             word_bytes);
    if (is_integer(type) && type_size_bytes(ir, type) < word_bytes)
        return ir_reinterpret(ir, ir_load(ir, ir->address, slot, word_bytes), type, false);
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
            result = read_slot(ir, convention_of(function), LLVMGetOperand(instruction, 0),
                               LLVMTypeOf(instruction));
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
