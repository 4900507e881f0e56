/* Reads an expression of C, and evaluates it as it goes. */
#include "sim/debugger/values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { NESTING_LIMIT = 64 };

typedef struct {
    Call *call;
    const char *next;
    uint32_t depth;
} Parser;

static bool accept(Parser *parser, const char *symbol)
{
    parser->next += strspn(parser->next, " \t\n");
    bool is_there = strncmp(parser->next, symbol, strlen(symbol)) == 0;
    parser->next += is_there ? strlen(symbol) : 0;
    return is_there;
}

static bool report_expecting(Parser *parser, const char *what)
{
    return *parser->next ? CALL_ERROR(parser->call, "expected %s before '%s'", what, parser->next)
                         : CALL_ERROR(parser->call, "expected %s at the end of the expression", what);
}

static bool expect(Parser *parser, const char *symbol)
{
    return accept(parser, symbol) ||
           report_expecting(parser, arena_format(parser->call->arena, "'%s'", symbol));
}

/* Empty if there is none. */
static const char *read_identifier(Parser *parser)
{
    accept(parser, "");
    const char *start = parser->next;
    while (isalnum((unsigned char)*parser->next) || *parser->next == '_' || *parser->next & 0x80)
        parser->next++;
    return arena_substring(parser->call->arena, start, parser->next - start);
}

/* NAME, or OWNER::NAME, where the owner is a function, a file or nothing. */
static const char *read_name(Parser *parser)
{
    const char *start = parser->next, *end = start + strcspn(start, " \t\n:()[]*&+<>=!,");
    if (strncmp(end, "::", 2) == 0)
        parser->next = end + 2;
    read_identifier(parser);
    return arena_substring(parser->call->arena, start, parser->next - start);
}

static bool read_variable(Parser *parser, Value *value)
{
    Call *call = parser->call;
    const char *name = read_name(parser);
    if (!*name)
        return report_expecting(parser, "a name or a number");
    const SourceVariable *variable = scope_find(call, name);
    if (variable && !strchr(name, ':') && scope_is_ambiguous(call, variable))
        return CALL_ERROR(call, "several static variables are named '%s'; say FILE::%s or FUNCTION::%s", name,
                          name, name);
    if (variable)
        return scope_locate(call, variable, value);
    ARRAY_EACH (member, call->session->program->debug.members)
        if (member->type == NO_ID && strcmp(member->name, name) == 0) {
            *value = value_of_type(call, member->owner);
            value->bits = member->number;
            return true;
        }
    return CALL_ERROR(call, "no variable '%s' is in scope here", name);
}

static bool read_literal(Parser *parser, Value *value)
{
    char *end, *real_end;
    errno = 0;
    uint64_t number = strtoull(parser->next, &end, 0);
    bool is_too_large = errno, is_decimal = *parser->next != '0';
    double real = strtod(parser->next, &real_end);
    if (real_end > end && !isdigit((unsigned char)*end)) {
        uint64_t size_bytes = *real_end == 'f' ? sizeof(float) : sizeof(double);
        *value = value_of_bits(SOURCE_FLOAT, size_bytes, bits_of_real(real, size_bytes));
        parser->next = real_end + (*real_end == 'f');
        return true;
    }
    const char *suffix = arena_substring(parser->call->arena, end, strspn(end, "uUlL"));
    parser->next = end + strlen(suffix);
    bool is_unsigned = strpbrk(suffix, "uU");
    bool is_wide = strcasestr(suffix, "ll") ||
                   (strpbrk(suffix, "lL") && parser->call->machine->word_bits == 64) ||
                   number > (is_unsigned || !is_decimal ? UINT32_MAX : INT32_MAX);
    is_unsigned |= number > (is_wide ? INT64_MAX : INT32_MAX);
    *value = value_of_bits(is_unsigned ? SOURCE_UNSIGNED : SOURCE_SIGNED,
                           is_wide ? sizeof(int64_t) : INT_BYTES, number);
    return !is_too_large || CALL_ERROR(parser->call, "a number has more than 64 bits");
}

static bool take_address(Call *call, Value *value)
{
    if (!value_require_address(call, value))
        return false;
    if (value->width_bits || value->type_id == NO_ID)
        return CALL_ERROR(call, "a bit-field or a range has no address of its own");
    Value pointer = value_of_bits(SOURCE_POINTER, call->machine->word_bits / 8, value->address);
    pointer.type.target = value->type_id;
    pointer.target_space = value->space;
    *value = pointer;
    return true;
}

/* An array becomes a pointer to its first element. */
static bool decay(Call *call, Value *value)
{
    if (value->type.kind != SOURCE_ARRAY)
        return true;
    if (!value_require_address(call, value))
        return false;
    *value = value_part(call, value, value->type.target, 0);
    return take_address(call, value);
}

static bool take_element(Call *call, Value *value, uint64_t index)
{
    if (value->type.kind != SOURCE_ARRAY && value->type.kind != SOURCE_POINTER)
        return CALL_ERROR(call, "that is no pointer or array");
    Value target = value_of_type(call, value->type.target);
    if (value->type.kind == SOURCE_POINTER) {
        if (value->target_space == NO_ID)
            return CALL_ERROR(call, "the program has pointers into several address spaces, and that of this "
                                    "one is not recorded; use 'x /a SPACE'");
        if (!value_load(call, value, &target.address))
            return false;
        if (target.type.kind == SOURCE_OPAQUE && !target.type.size_bytes)
            return CALL_ERROR(call, "that points at void, a function or an incomplete type; use 'x'");
        target.home = HOME_MEMORY;
        target.space = value->target_space;
        *value = target;
    }
    *value = value_part(call, value, target.type_id, index * target.type.size_bytes);
    return true;
}

/* It may lie in a member that has no name. */
static bool find_member(Call *call, Value *value, const char *name, uint32_t depth)
{
    ARRAY_EACH (member, call->session->program->debug.members) {
        if (member->owner != value->type_id || member->type == NO_ID)
            continue;
        Value part = value_member(call, value, member);
        if (*member->name ? strcmp(member->name, name) == 0
                          : depth < NESTING_LIMIT && find_member(call, &part, name, depth + 1)) {
            *value = part;
            return true;
        }
    }
    return false;
}

static bool read_assignment(Parser *parser, Value *value);

static bool read_index(Parser *parser, Value *value)
{
    Value index;
    uint64_t number;
    return read_assignment(parser, &index) && expect(parser, "]") &&
           arithmetic_convert(parser->call, &index,
                              (SourceType){.kind = SOURCE_SIGNED, .size_bytes = sizeof number}, &number) &&
           take_element(parser->call, value, number);
}

/* As in gdb, a dot follows a pointer too. */
static bool read_member(Parser *parser, Value *value)
{
    const char *name = read_identifier(parser);
    if ((value->type.kind == SOURCE_POINTER || value->type.kind == SOURCE_ARRAY) &&
        !take_element(parser->call, value, 0))
        return false;
    return find_member(parser->call, value, name, 0) ||
           CALL_ERROR(parser->call, "there is no member '%s'", name);
}

static bool read_primary(Parser *parser, Value *value)
{
    if (accept(parser, "("))
        return read_assignment(parser, value) && expect(parser, ")");
    const char *next = parser->next;
    if (next[0] == '\'' && next[1] && next[2] == '\'') {
        *value = value_of_bits(SOURCE_SIGNED, INT_BYTES, (unsigned char)next[1]);
        parser->next += strlen("'c'");
        return true;
    }
    return isdigit((unsigned char)*next) ? read_literal(parser, value) : read_variable(parser, value);
}

static bool read_postfix(Parser *parser, Value *value)
{
    bool is_fine = read_primary(parser, value);
    while (is_fine)
        if (accept(parser, "["))
            is_fine = read_index(parser, value);
        else if (accept(parser, ".") || accept(parser, "->"))
            is_fine = read_member(parser, value);
        else
            break;
    return is_fine;
}

static bool apply_prefix(Call *call, char symbol, Value *value)
{
    if (symbol == '*')
        return take_element(call, value, 0);
    if (symbol == '&')
        return take_address(call, value);
    Value other = value_of_bits(SOURCE_SIGNED, INT_BYTES, symbol == '!' ? 0 : UINT64_MAX);
    return arithmetic_apply(call, symbol == '!' ? "==" : symbol == '-' ? "*" : "^", *value, other, value);
}

static bool read_unary(Parser *parser, Value *value)
{
    if (parser->depth++ == NESTING_LIMIT)
        return CALL_ERROR(parser->call, "the expression is nested more than %d deep", NESTING_LIMIT);
    accept(parser, "");
    char symbol = *parser->next;
    bool has_prefix = symbol && strchr("*&-~!", symbol);
    parser->next += has_prefix;
    bool is_fine = has_prefix ? read_unary(parser, value) && apply_prefix(parser->call, symbol, value)
                              : read_postfix(parser, value);
    parser->depth--;
    return is_fine;
}

/* gdb's `first@count`. */
static bool take_range(Call *call, Value *value, const Value *count)
{
    uint64_t number;
    if (!value_require_address(call, value) || !value_load(call, count, &number))
        return false;
    if (value->type_id == NO_ID || value->width_bits || !number || number > UINT32_MAX)
        return CALL_ERROR(call, "'@' takes an element and a positive count");
    value->type = (SourceType){
        .kind = SOURCE_ARRAY, .size_bytes = number * value->type.size_bytes, .target = value->type_id};
    value->type_id = NO_ID;
    return true;
}

typedef struct {
    const char *symbol;
    uint32_t precedence;
} Operator;

/* Each comes before those that it begins with. */
static const Operator OPERATORS[] = {{"<<", 6}, {">>", 6}, {"<=", 5}, {">=", 5}, {"==", 4}, {"!=", 4},
                                     {"*", 9},  {"/", 9},  {"%", 9},  {"+", 8},  {"-", 8},  {"@", 7},
                                     {"<", 5},  {">", 5},  {"&", 3},  {"^", 2},  {"|", 1}};

static const Operator *accept_operator(Parser *parser, uint32_t least_precedence)
{
    for (const Operator *each = OPERATORS; each < OPERATORS + COUNT_OF(OPERATORS); each++) {
        Parser ahead = *parser;
        if (!accept(&ahead, each->symbol))
            continue;
        if (each->precedence < least_precedence ||
            (strchr("&|", *each->symbol) && *ahead.next == *each->symbol))
            return NULL;
        *parser = ahead;
        return each;
    }
    return NULL;
}

static bool read_binary(Parser *parser, uint32_t least_precedence, Value *value)
{
    Call *call = parser->call;
    bool is_fine = read_unary(parser, value);
    for (const Operator *found; is_fine && (found = accept_operator(parser, least_precedence));) {
        Value right;
        is_fine = read_binary(parser, found->precedence + 1, &right) &&
                  (*found->symbol == '@' ? take_range(call, value, &right)
                                         : decay(call, value) && decay(call, &right) &&
                                               arithmetic_apply(call, found->symbol, *value, right, value));
    }
    return is_fine;
}

/* Nothing is stored unless the rest can be read. */
static bool read_assignment(Parser *parser, Value *value)
{
    Value source;
    uint64_t bits;
    if (!read_binary(parser, 0, value))
        return false;
    if (parser->depth || !accept(parser, "="))
        return true;
    if (!value_is_scalar(value))
        return CALL_ERROR(parser->call,
                          "only a number or a pointer can be set; choose a member or an element");
    if (!read_binary(parser, 0, &source))
        return false;
    return *parser->next ||
           (decay(parser->call, &source) && arithmetic_convert(parser->call, &source, value->type, &bits) &&
            value_store(parser->call, value, bits));
}

bool expression_evaluate(Call *call, const char *text, Value *value)
{
    Parser parser = {call, text, 0};
    return debugger_require_source(call) && read_assignment(&parser, value) &&
           (!*parser.next || report_expecting(&parser, "an operator"));
}
