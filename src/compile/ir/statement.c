#include "compile/ir/statement.h"

#include "compile/ir/walk.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool statement_error(const Statement *statement, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(statement->compilation->arena, format, arguments);
    va_end(arguments);
    return diagnostics_error(statement->compilation->diagnostics, statement->place, "in '%s': %s",
                             source_name(enclosing_function(statement->call)), message);
}

/* `text` follows a '{'. A name with no dot is a register of the target that clang borrowed, and is ignored.
 */
static bool read_register(const Statement *statement, const char *text, NamedRegister *named)
{
    Compilation *compilation = statement->compilation;
    char *name = arena_substring(compilation->arena, text, strcspn(text, "}")), *dot = strrchr(name, '.'),
         *end;
    *named = (NamedRegister){NO_ID, 0};
    if (!dot)
        return true;
    unsigned long index = strtoul(dot + 1, &end, 10);
    FileId file =
        machine_find_file(compilation->machine, arena_substring(compilation->arena, name, dot - name));
    if (file == NO_ID || *end || end == dot + 1 || index >= compilation->machine->files.items[file].size)
        return statement_error(statement, "%s has no register %s", compilation->machine->path, name);
    *named = (NamedRegister){file, index};
    return true;
}

static bool read_constraint(Statement *statement, const char *text, uint32_t *argument, uint32_t *result)
{
    Arena *arena = statement->compilation->arena;
    StatementOperand operand = {.constraint = {.fixed = {NO_ID, 0}, .tied_output = NO_ID},
                                .is_output = text[0] == '='};
    const char *brace = strchr(text, '{');
    if (brace && !read_register(statement, brace + 1, &operand.constraint.fixed))
        return false;
    if (text[0] == '!')
        return statement_error(statement,
                               "asm goto is not supported; give the asm an output and branch on it in C");
    if (text[0] == '~') {
        statement->clobbers_memory |= !strcmp(text, "~{memory}");
        if (operand.constraint.fixed.file != NO_ID)
            ARRAY_PUSH(arena, statement->clobbers, operand.constraint.fixed);
        return true;
    }
    operand.is_indirect = strchr(text, '*') != NULL;
    operand.allows_constant = !brace && strpbrk(text, "insX");
    operand.allows_memory = !brace && strpbrk(text, "moX");
    operand.constraint.in_register = brace || strpbrk(text, "rX") || isdigit((unsigned char)text[0]);
    if (isdigit((unsigned char)text[0]))
        operand.constraint.tied_output = strtoul(text, NULL, 10);
    if (operand.is_output && !operand.is_indirect) {
        LLVMTypeRef results = LLVMTypeOf(statement->call);
        operand.type = LLVMGetTypeKind(results) == LLVMStructTypeKind
                           ? LLVMStructGetTypeAtIndex(results, (*result)++)
                           : results;
    } else {
        operand.value = LLVMGetOperand(statement->call, (*argument)++);
        operand.type = !operand.is_indirect ? LLVMTypeOf(operand.value)
                                            : LLVMGetTypeAttributeValue(LLVMGetCallSiteEnumAttribute(
                                                  statement->call, *argument, attribute_kind("elementtype")));
    }
    statement->output_count += operand.is_output;
    ARRAY_PUSH(arena, statement->operands, operand);
    return true;
}

bool statement_read(Compilation *compilation, IrValue call, Statement *statement)
{
    IrValue assembly = LLVMGetCalledValue(call);
    size_t length;
    const char *text = LLVMGetInlineAsmAsmString(assembly, &length);
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    *statement = (Statement){.compilation = compilation,
                             .call = call,
                             .place = value_place(compilation->arena, call),
                             .text = arena_substring(compilation->arena, text, length),
                             .is_volatile = LLVMGetInlineAsmHasSideEffects(assembly)};
    char *rest = arena_string(compilation->arena, LLVMGetInlineAsmConstraintString(assembly, &length));
    uint32_t argument = 0, result = 0;
    for (const char *constraint; (constraint = strsep(&rest, ","));)
        if (*constraint && !read_constraint(statement, constraint, &argument, &result))
            return false;
    return true;
}

bool statement_expect_words(Statement *statement)
{
    const Ir *ir = &statement->compilation->ir;
    ARRAY_EACH (operand, statement->operands) {
        unsigned number = operand - statement->operands.items;
        LLVMTypeKind kind = LLVMGetTypeKind(operand->type);
        if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
            type_width_bits(ir, operand->type) > ir_width(LLVMConstNull(ir->address)))
            return statement_error(
                statement, "operand %u of the asm does not fit in a register; pass it in parts", number);
        if (operand->allows_memory && !operand->constraint.in_register && !operand->allows_constant)
            return statement_error(statement,
                                   "operand %u of the asm is in memory; pass its address with \"r\"", number);
        if (operand->is_indirect && !operand->is_output)
            operand->value = ir_load(ir, operand->type, operand->value, 1);
    }
    return true;
}

void statement_finish(const Statement *statement)
{
    const Ir *ir = &statement->compilation->ir;
    LLVMTypeRef type = LLVMTypeOf(statement->call);
    IrValue whole = type == ir->void_type ? NULL : LLVMGetUndef(type);
    uint32_t position = 0;
    ARRAY_EACH (operand, statement->operands) {
        IrValue result = operand->result ? ir_reinterpret(ir, operand->result, operand->type, false) : NULL;
        if (result && operand->is_indirect)
            ir_store(ir, result, operand->value, 1);
        else if (result)
            whole = LLVMGetTypeKind(type) == LLVMStructTypeKind
                        ? LLVMBuildInsertValue(ir->builder, whole, result, position, "")
                        : result;
        position += operand->is_output && !operand->is_indirect;
    }
    replace_instruction(statement->call, whole);
}
