#include "compile/front/tceops.h"

#include "machine/vector.h"

#include <ctype.h>
#include <string.h>

/* NULL if the operand's bits pass as they are. */
static const char *c_type(OperandKind kind)
{
    static const char *const INTEGERS[2][4] = {
        {"signed char", "short", "int", "long long"},
        {"unsigned char", "unsigned short", "unsigned", "unsigned long long"}};
    if (kind.type == OPERAND_TYPE_FLOAT)
        return kind.width_bits == 32 ? "float" : kind.width_bits == 64 ? "double" : NULL;
    if (kind.type != OPERAND_TYPE_SIGNED && kind.type != OPERAND_TYPE_UNSIGNED)
        return NULL;
    return INTEGERS[kind.type == OPERAND_TYPE_UNSIGNED]
                   [(kind.width_bits > 8) + (kind.width_bits > 16) + (kind.width_bits > 32)];
}

static const char *lane_type(OperandKind kind)
{
    const char *type =
        c_type((OperandKind){.type = kind.lane_type, .width_bits = kind.width_bits / kind.lanes});
    return type ? type : "unsigned char";
}

static void append_parameters(Text *header, uint32_t count, const char *first_separator)
{
    for (uint32_t index = 0; index < count; index++)
        text_format(header, "%sp%u", index ? ", " : first_separator, index + 1);
}

/* The statement declares a temporary for each output. */
static void append_statement(Text *header, const Operation *operation, const char *prefix, const char *name,
                             bool has_lvalues)
{
    uint32_t inputs = operation->input_count, total = inputs + operation->output_count;
    for (uint32_t index = inputs; index < total; index++) {
        const char *type = c_type(operation->operands[index]);
        OperandKind kind = operation->operands[index];
        if (!has_lvalues && kind.lanes && kind.width_bits > 32)
            text_format(header, "%s __tce_%u __attribute__((vector_size(%u))); ", lane_type(kind), index + 1,
                        kind.width_bits / 8);
        else if (type || !has_lvalues)
            text_format(header, "%s __tce_%u; ", type ? type : "unsigned long", index + 1);
        else
            text_format(header, "__typeof__(p%u) __tce_%u; ", index + 1, index + 1);
    }
    bool is_volatile =
        operation->shares_state_with.count ||
        operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY | OPERATION_HAS_SIDE_EFFECTS |
                            OPERATION_IS_CLOCKED | OPERATION_IS_BRANCH | OPERATION_IS_CALL);
    text_format(header, "__asm__%s(%s\"%s\" :", is_volatile ? " __volatile__" : "", prefix, name);
    for (uint32_t index = inputs; index < total; index++)
        text_format(header, "%s \"=r\"(__tce_%u)", index > inputs ? "," : "", index + 1);
    text_append(header, " :");
    for (uint32_t index = 0; index < inputs; index++) {
        const char *type = c_type(operation->operands[index]);
        text_format(header, type ? "%s \"r\"((%s)(p%u))" : "%s \"r\"(%sp%u)", index ? "," : "",
                    type ? type : "", index + 1);
    }
    text_append(header, "); ");
}

static void append_macro(Text *header, const Operation *operation, const char *name, const char *form,
                         const char *prefix)
{
    uint32_t total = operation->input_count + operation->output_count;
    text_format(header, "#undef _TCE%s_%s\n#define _TCE%s_%s(%s", form, name, form, name,
                *form ? "where" : "");
    append_parameters(header, total, *form ? ", " : "");
    text_append(header, ") do { ");
    append_statement(header, operation, prefix, name, true);
    for (uint32_t index = operation->input_count; index < total; index++)
        text_format(header, "(p%u) = __tce_%u; ", index + 1, index + 1);
    text_format(header, "} while (0)\n#define _OA%s_%s _TCE%s_%s\n", form, name, form, name);
}

void tceops_append(Text *header, const Operation *operation)
{
    char *name = arena_string(header->arena, operation->name);
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    append_macro(header, operation, name, "", "");
    append_macro(header, operation, name, "FU", "where \".\" ");
    if (operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY | OPERATION_HAS_SIDE_EFFECTS))
        append_macro(header, operation, name, "AS", "\"_AS.\" where \".\" ");
    if (operation->output_count != 1)
        return;
    text_format(header, "#undef _tce_%s\n#define _tce_%s(", operation->name, operation->name);
    append_parameters(header, operation->input_count, "");
    text_append(header, ") (__extension__({ ");
    append_statement(header, operation, "", name, false);
    text_format(header, "__tce_%u; }))\n", operation->input_count + 1);
}

bool tceops_append_missed(Text *header, const char *messages)
{
    static const char *const PREFIXES[] = {"'_TCE_", "'_TCEAS_", "'_OA_", "'_OAAS_", "'_tce_"};
    size_t length = header->length;
    for (size_t index = 0; index < COUNT_OF(PREFIXES); index++)
        for (const char *name = messages; (name = strstr(name, PREFIXES[index]));) {
            name += strlen(PREFIXES[index]);
            Operation operation;
            if (vector_describe(header->arena, arena_substring(header->arena, name, strcspn(name, "'")), true,
                                &operation) &&
                !strcasestr(header->bytes, arena_format(header->arena, "#undef _TCE_%s\n", operation.name)))
                tceops_append(header, &operation);
        }
    return header->length > length;
}
