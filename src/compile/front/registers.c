/* Registers named in C, as in `register int x asm("RF.5")` and in clobbers.
 *
 * Clang takes only the names of the target that it was borrowed from. So in the preprocessed source each of
 * ours is replaced by one of that target's float or vector registers, and in the IR's constraints it is put
 * back. */
#include "compile/front/front.h"
#include "compile/ir/walk.h"

#include <ctype.h>
#include <string.h>

static const char *stand_in(Arena *arena, Abi abi, uint32_t index)
{
    const char *family = abi.short_double ? (index < 32 ? "s" : "d") : (index < 32 ? "$f" : "$w");
    return arena_format(arena, "%s%u", family, index % 32);
}

static size_t token_length(const char *at)
{
    size_t length = 1;
    if (*at == '"' || *at == '\'') {
        while (at[length] && at[length] != *at && at[length] != '\n')
            length += at[length] == '\\' && at[length + 1] ? 2 : 1;
        return length + (at[length] == *at);
    }
    while ((isalnum((unsigned char)*at) || *at == '_') &&
           (isalnum((unsigned char)at[length]) || at[length] == '_'))
        length++;
    return length;
}

static bool token_is(const char *at, size_t length, const char *word)
{
    return strlen(word) == length && has_prefix(at, word);
}

/* "NAME.5", with its quotes. */
static bool is_register_name(const char *at, size_t length)
{
    const char *dot = *at == '"' ? memrchr(at, '.', length) : NULL;
    return dot && dot > at + 1 && at[1] != '.' && strcspn(at, " ;") >= length && dot + 2 < at + length &&
           dot + 1 + strspn(dot + 1, "0123456789") == at + length - 1;
}

static uint32_t name_index(Arena *arena, StringArray *names, const char *name)
{
    uint32_t index = 0;
    while (index < names->count && strcmp(names->items[index], name) != 0)
        index++;
    if (index == names->count)
        ARRAY_PUSH(arena, *names, name);
    return index;
}

StringArray disguise_registers(Abi abi, const char *source, Text *result)
{
    StringArray names = {0};
    bool is_in_asm = false;
    int depth = 0; /* of parentheses, since the keyword */
    for (size_t length; *source; source += length) {
        length = token_length(source);
        if (token_is(source, length, "asm") || token_is(source, length, "__asm") ||
            token_is(source, length, "__asm__"))
            is_in_asm = true, depth = 0;
        depth += (*source == '(') - (*source == ')');
        is_in_asm &= *source != ')' || depth > 0;
        if (is_in_asm && depth == 1 && is_register_name(source, length)) {
            uint32_t index =
                name_index(result->arena, &names, arena_substring(result->arena, source + 1, length - 2));
            text_format(result, "\"%s\"", stand_in(result->arena, abi, index));
        } else {
            text_append_bytes(result, source, length);
        }
    }
    return names;
}

static const char *restore_constraints(Arena *arena, Abi abi, StringArray names, const char *constraints)
{
    Text result = {.arena = arena};
    while (*constraints) {
        uint32_t index = *constraints == '{' ? 0 : names.count;
        while (index < names.count &&
               !has_prefix(constraints, arena_format(arena, "{%s}", stand_in(arena, abi, index))))
            index++;
        if (index < names.count) {
            text_format(&result, "{%s", names.items[index]);
            constraints = strchr(constraints, '}');
        }
        text_append_bytes(&result, constraints++, 1);
    }
    return text_string(&result);
}

void restore_registers(Arena *arena, Abi abi, StringArray names, LLVMModuleRef module)
{
    DEFINITIONS_EACH(function, module)
    INSTRUCTIONS_EACH(call, function)
    {
        IrValue old = LLVMIsACallInst(call) ? LLVMIsAInlineAsm(LLVMGetCalledValue(call)) : NULL;
        if (!old)
            continue;
        size_t length;
        const char *constraints =
            restore_constraints(arena, abi, names, LLVMGetInlineAsmConstraintString(old, &length));
        const char *text = LLVMGetInlineAsmAsmString(old, &length);
        LLVMSetOperand(call, LLVMGetNumOperands(call) - 1,
                       LLVMGetInlineAsm(LLVMGetInlineAsmFunctionType(old), text, length, constraints,
                                        strlen(constraints), LLVMGetInlineAsmHasSideEffects(old), false,
                                        LLVMInlineAsmDialectATT, false));
    }
}
