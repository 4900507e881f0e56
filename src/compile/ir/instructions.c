#include "compile/ir/instructions.h"

#include "compile/ir/walk.h"

#include <stdlib.h>
#include <string.h>

static void set_effects(const Ir *ir, IrValue function, Effects effects)
{
    /* LLVM's encoding of `memory(...)` has two bits for each kind of memory; the second kind is the hidden
     * one. */
    enum { NO_MEMORY = 0, HIDDEN_MEMORY = 3 << 2 };
    ir_add_attribute(ir, function, "nounwind");
    if (effects == EFFECTS_ON_ANYTHING)
        return;
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(ir->context, attribute_kind("memory"),
                                                    effects == EFFECTS_HIDDEN ? HIDDEN_MEMORY : NO_MEMORY));
    static const char *const HARMLESS[] = {"willreturn", "nocallback", "nosync", "nofree"};
    for (size_t index = 0; index < COUNT_OF(HARMLESS); index++)
        ir_add_attribute(ir, function, HARMLESS[index]);
    if (effects == EFFECTS_NONE)
        ir_add_attribute(ir, function, "speculatable");
}

static IrValue declare(Compilation *compilation, const char *name, const Step *model, Effects effects,
                       LLVMTypeRef type)
{
    const Ir *ir = &compilation->ir;
    for (uint32_t variant = 0;; variant++) {
        const char *full_name = arena_format(compilation->arena, "tta.%s.%u", name, variant);
        IrValue function = LLVMGetNamedFunction(ir->module, full_name);
        if (function && LLVMGlobalGetValueType(function) == type)
            return function;
        if (function)
            continue;
        function = LLVMAddFunction(ir->module, full_name, type);
        LLVMAddTargetDependentFunctionAttr(
            function, INSTRUCTION_ATTRIBUTE,
            arena_format(compilation->arena, "%u", compilation->instructions.count));
        ARRAY_PUSH(compilation->arena, compilation->instructions, *model);
        set_effects(ir, function, effects);
        if (is_integer_of(LLVMGetReturnType(type), 1))
            LLVMAddAttributeAtIndex(function, LLVMAttributeReturnIndex,
                                    LLVMCreateEnumAttribute(ir->context, attribute_kind("zeroext"), 0));
        /* Two calls that were merged would get a register where each had a constant. */
        if (model->opcode == MACHINE_ASSEMBLY)
            ir_add_attribute(ir, function, "nomerge");
        return function;
    }
}

IrValue call_instruction(Compilation *compilation, const char *name, const Step *model, Effects effects,
                         LLVMTypeRef result, IrValue *inputs, size_t input_count)
{
    LLVMTypeRef *types = ARENA_NEW(compilation->arena, LLVMTypeRef, input_count);
    for (size_t index = 0; index < input_count; index++)
        types[index] = LLVMTypeOf(inputs[index]);
    LLVMTypeRef type = LLVMFunctionType(result, types, input_count, false);
    return ir_call(&compilation->ir, declare(compilation, name, model, effects, type), inputs, input_count);
}

IrValue call_operation(Compilation *compilation, OperationId operation, LLVMTypeRef result, IrValue *inputs,
                       size_t input_count)
{
    const Operation *described = &compilation->machine->operations.items[operation];
    Step model = {.opcode = MACHINE_OPERATION, .operation = operation, .unit = NO_ID};
    /* A slow operation should not run on paths that do not need it. */
    bool is_cheap = !(described->flags & OPERATION_MAY_TRAP) &&
                    target_latency_cycles(&compilation->target, operation) <= 6;
    return call_instruction(compilation, described->name, &model, is_cheap ? EFFECTS_NONE : EFFECTS_UNMOVED,
                            result, inputs, input_count);
}

LLVMTypeRef outputs_type(const Compilation *compilation, uint32_t count)
{
    const Ir *ir = &compilation->ir;
    if (count < 2)
        return count ? ir->address : ir->void_type;
    const char *name = arena_format(compilation->arena, "tta.outputs.%u", count);
    LLVMTypeRef type = LLVMGetTypeByName2(ir->context, name);
    if (type)
        return type;
    LLVMTypeRef *words = ARENA_NEW(compilation->arena, LLVMTypeRef, count);
    for (uint32_t index = 0; index < count; index++)
        words[index] = ir->address;
    type = LLVMStructCreateNamed(ir->context, name);
    LLVMStructSetBody(type, words, count, false);
    return type;
}

IrValue output_of(const Compilation *compilation, IrValue call, uint32_t index)
{
    bool has_several = LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMStructTypeKind;
    return has_several ? LLVMBuildExtractValue(compilation->ir.builder, call, index, "") : call;
}

const Step *instruction_of(const Compilation *compilation, IrValue function)
{
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
        function, LLVMAttributeFunctionIndex, INSTRUCTION_ATTRIBUTE, strlen(INSTRUCTION_ATTRIBUTE));
    if (!attribute)
        return NULL;
    unsigned length;
    unsigned long index = strtoul(LLVMGetStringAttributeValue(attribute, &length), NULL, 10);
    return index < compilation->instructions.count ? &compilation->instructions.items[index] : NULL;
}
