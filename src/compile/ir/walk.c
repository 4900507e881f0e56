#include "compile/ir/walk.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

static IrValue skip_declarations(IrValue function)
{
    while (function && LLVMIsDeclaration(function))
        function = LLVMGetNextFunction(function);
    return function;
}

IrValue first_definition(LLVMModuleRef module)
{
    return skip_declarations(LLVMGetFirstFunction(module));
}

IrValue next_definition(IrValue function)
{
    return skip_declarations(LLVMGetNextFunction(function));
}

IrValue first_instruction(IrValue function)
{
    LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

IrValue next_instruction(IrValue instruction)
{
    IrValue next = LLVMGetNextInstruction(instruction);
    LLVMBasicBlockRef block = next ? NULL : LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : next;
}

IrValue enclosing_function(IrValue instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

ValueArray calls_of(Arena *arena, IrValue function)
{
    ValueArray calls = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        IrValue user = LLVMGetUser(use);
        if (LLVMIsACallInst(user) && LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1) == use)
            ARRAY_PUSH(arena, calls, user);
    }
    return calls;
}

const char *value_name(IrValue value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

const char *source_name(IrValue value)
{
    const char *name = value_name(value);
    name += name[0] == OWN_PREFIX;
    return name + (name[0] == '\1'); /* LLVM's mark on a name from asm("...") */
}

void set_value_name(IrValue value, const char *name)
{
    LLVMSetValueName2(value, name, strlen(name));
}

bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

Place value_place(Arena *arena, IrValue value)
{
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(value, &length);
    return length ? (Place){arena_substring(arena, file, length), LLVMGetDebugLocLine(value)} : NOWHERE;
}

bool is_integer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

bool is_integer_of(LLVMTypeRef type, unsigned width_bits)
{
    return is_integer(type) && LLVMGetIntTypeWidth(type) == width_bits;
}

bool is_number(IrValue value, uint64_t *number)
{
    if (!LLVMIsAConstantInt(value) || !is_integer(LLVMTypeOf(value)) || ir_width(value) > 64)
        return false;
    *number = LLVMConstIntGetZExtValue(value);
    return true;
}

bool is_division(IrValue instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMSDiv || opcode == LLVMSRem;
}

bool has_one_use(IrValue value)
{
    return LLVMGetFirstUse(value) && !LLVMGetNextUse(LLVMGetFirstUse(value));
}

bool has_fixed_place(IrValue allocation)
{
    return LLVMIsAConstantInt(LLVMGetOperand(allocation, 0)) &&
           LLVMGetInstructionParent(allocation) == LLVMGetEntryBasicBlock(enclosing_function(allocation));
}

IrValue base_of(IrValue pointer)
{
    while (LLVMIsAGetElementPtrInst(pointer) ||
           (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMGetElementPtr))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

IrValue direct_callee(IrValue value)
{
    return LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
}

LLVMTypeRef callee_type(IrValue call)
{
    IrValue callee = direct_callee(call);
    return callee && !LLVMIsDeclaration(callee) ? LLVMGlobalGetValueType(callee)
                                                : LLVMGetCalledFunctionType(call);
}

Map functions_reached(Arena *arena, IrValue function)
{
    Map reached = {.arena = arena};
    ValueArray waiting = {0};
    map_put_number(&reached, (uintptr_t)function, 0);
    ARRAY_PUSH(arena, waiting, function);
    for (uint32_t index = 0; index < waiting.count; index++)
        INSTRUCTIONS_EACH(instruction, waiting.items[index])
        {
            IrValue callee = direct_callee(instruction);
            if (!callee || map_get_number(&reached, (uintptr_t)callee) != NO_ID)
                continue;
            map_put_number(&reached, (uintptr_t)callee, 0);
            ARRAY_PUSH(arena, waiting, callee);
        }
    return reached;
}

void forget_memory_effects(IrValue call)
{
    LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, attribute_kind("memory"));
}

bool is_intrinsic_call(IrValue value, const char *name)
{
    IrValue callee = direct_callee(value);
    return callee && LLVMGetIntrinsicID(callee) && has_prefix(value_name(callee), name) &&
           LLVMGetIntrinsicID(callee) == LLVMLookupIntrinsicID(name, strlen(name));
}

bool is_annotation(IrValue function)
{
    const char *name = value_name(function);
    return has_prefix(name, "llvm.lifetime") || has_prefix(name, "llvm.assume") ||
           has_prefix(name, "llvm.experimental.noalias") || has_prefix(name, "llvm.invariant");
}

bool is_instruction_function(IrValue function)
{
    return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, INSTRUCTION_ATTRIBUTE,
                                         strlen(INSTRUCTION_ATTRIBUTE)) != NULL;
}

bool has_local_linkage(IrValue global)
{
    return LLVMGetLinkage(global) == LLVMInternalLinkage || LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool has_attribute(IrValue function, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name)) != NULL;
}

bool is_for_speed(IrValue function)
{
    return !has_attribute(function, "optsize") && !has_attribute(function, "optnone");
}

void remove_attribute(IrValue function, const char *name)
{
    unsigned kind = attribute_kind(name);
    if (kind)
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
    else
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
}

void ir_before(const Ir *ir, IrValue instruction)
{
    LLVMPositionBuilderBefore(ir->builder, instruction);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(instruction));
}

void replace_instruction(IrValue instruction, IrValue value)
{
    if (value && LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

uint64_t type_size_bytes(const Ir *ir, LLVMTypeRef type)
{
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(ir->module), type);
}

uint64_t type_width_bits(const Ir *ir, LLVMTypeRef type)
{
    return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(ir->module), type);
}

IrValue ir_reinterpret(const Ir *ir, IrValue value, LLVMTypeRef type, bool sign_extends)
{
    if (LLVMTypeOf(value) == type)
        return value;
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind)
        value = LLVMBuildPtrToInt(ir->builder, value, ir->address, "");
    value = ir_bitcast(ir, value, ir_integer_type(ir, type_width_bits(ir, LLVMTypeOf(value))));
    unsigned width_bits = type_width_bits(ir, type);
    value = sign_extends ? ir_resize_signed(ir, value, width_bits) : ir_resize(ir, value, width_bits);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? LLVMBuildIntToPtr(ir->builder, value, type, "")
                                                        : ir_bitcast(ir, value, type);
}
