#include "guest/gcn/formula.h"

#include "support/bits.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_LIMIT = 32, VARIABLE_LIMIT = 16, ARGUMENT_LIMIT = 3 };

/* Without a value, it is a number that has no type yet. */
typedef struct {
    IrValue value;
    uint64_t integer;
    double real;
} Term;

typedef struct {
    char name[NAME_LIMIT];
    Term term;
} Variable;

typedef struct {
    const FormulaInputs *inputs;
    const Ir *ir;
    const char *next;
    Variable variables[VARIABLE_LIMIT];
    unsigned variable_count;
} Reader;

static Term read_expression(Reader *reader);
static Term read_formula(Reader *reader);

static Term known(IrValue value)
{
    return (Term){.value = value};
}

static Term number(uint64_t integer)
{
    return (Term){.integer = integer, .real = (double)integer};
}

static bool is_integer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

/* The term as a value. A number takes the type of `model`, unless that is a number or a truth value. */
static IrValue typed(const Ir *ir, Term term, Term model)
{
    if (term.value)
        return term.value;
    LLVMTypeRef type = model.value && LLVMTypeOf(model.value) != ir->i1 ? LLVMTypeOf(model.value) : ir->i32;
    return is_integer(type) ? ir_constant(type, term.integer) : LLVMConstReal(type, term.real);
}

static void match_types(const Ir *ir, Term left, Term right, IrValue pair[2])
{
    pair[0] = typed(ir, left, right);
    pair[1] = typed(ir, right, left);
    if (!is_integer(LLVMTypeOf(pair[0])))
        return;
    unsigned width_bits = MAX(ir_width(pair[0]), ir_width(pair[1]));
    for (int i = 0; i < 2; i++)
        pair[i] = ir_resize(ir, pair[i], width_bits);
}

static IrValue shift(const Ir *ir, LLVMOpcode opcode, IrValue value, IrValue count)
{
    unsigned width_bits = ir_width(value);
    count = ir_binary_constant(ir, LLVMAnd, count, width_bits - 1);
    return ir_binary(ir, opcode, value, ir_resize(ir, count, width_bits));
}

static bool accept(Reader *reader, const char *token)
{
    reader->next += strspn(reader->next, " ");
    bool found = strncmp(reader->next, token, strlen(token)) == 0;
    reader->next += found ? strlen(token) : 0;
    return found;
}

static void expect(Reader *reader, const char *token)
{
    bool found = accept(reader, token);
    assert(found);
}

static void read_name(Reader *reader, char name[NAME_LIMIT])
{
    reader->next += strspn(reader->next, " ");
    size_t length = strspn(reader->next, "abcdefghijklmnopqrstuvwxyz0123456789_.");
    assert(length < NAME_LIMIT);
    memcpy(name, reader->next, length);
    name[length] = 0;
    reader->next += length;
}

static Term *find_variable(Reader *reader, const char *name)
{
    for (unsigned i = reader->variable_count; i-- > 0;)
        if (strcmp(reader->variables[i].name, name) == 0)
            return &reader->variables[i].term;
    return NULL;
}

static void assign(Reader *reader, const char *name, Term term)
{
    assert(reader->variable_count < VARIABLE_LIMIT);
    Variable *variable = &reader->variables[reader->variable_count++];
    memcpy(variable->name, name, strlen(name) + 1);
    variable->term = term;
}

static Reader open_reader(const FormulaInputs *inputs, const char *formula, const Term *arguments)
{
    static const char *const parameters[ARGUMENT_LIMIT] = {"a", "b", "c"};
    Reader reader = {.inputs = inputs, .ir = inputs->ir, .next = formula};
    for (unsigned i = 0; i < ARGUMENT_LIMIT; i++)
        assign(&reader, parameters[i], arguments[i]);
    return reader;
}

static Term call_intrinsic(const Ir *ir, const char *name, IrValue *values, unsigned count)
{
    if (strcmp(name, "llvm.ldexp") == 0) {
        LLVMTypeRef type = LLVMTypeOf(values[0]);
        return known(ir_call_named(ir, type == ir->f32 ? "llvm.ldexp.f32.i32" : "llvm.ldexp.f64.i32", type,
                                   values, 2));
    }
    if (strcmp(name, "llvm.ctlz") == 0 || strcmp(name, "llvm.cttz") == 0)
        values[count++] = ir_constant(ir->i1, true); /* zero is dealt with in the formula */
    return known(ir_intrinsic(ir, name, values, count));
}

/* `resize` and the conversions take a width in bits as their second argument. */
static IrValue convert(const Ir *ir, const char *name, IrValue value, unsigned width_bits)
{
    LLVMTypeRef real = width_bits == 32 ? ir->f32 : ir->f64;
    if (strcmp(name, "resize") == 0)
        return is_integer(LLVMTypeOf(value)) ? ir_resize(ir, value, width_bits)
                                             : LLVMBuildFPCast(ir->builder, value, real, "");
    if (strcmp(name, "extend") == 0)
        return ir_resize_signed(ir, value, width_bits);
    bool is_signed = strcmp(name, "signed_float") == 0;
    assert(is_signed || strcmp(name, "unsigned_float") == 0);
    return LLVMBuildCast(ir->builder, is_signed ? LLVMSIToFP : LLVMUIToFP, value, real, "");
}

static Term call_primitive(const Reader *reader, const char *name, const Term *arguments, unsigned count)
{
    const Ir *ir = reader->ir;
    IrValue values[ARGUMENT_LIMIT] = {0};
    for (unsigned i = 0; i < count; i++)
        values[i] = typed(ir, arguments[i], arguments[0]);
    LLVMTypeRef type = LLVMTypeOf(values[0]);
    unsigned width_bits = is_integer(type) ? ir_width(values[0]) : type == ir->f32 ? 32 : 64;
    if (strncmp(name, "llvm.", strlen("llvm.")) == 0)
        return call_intrinsic(ir, name, values, count);
    if (strncmp(name, "__tta_", strlen("__tta_")) == 0)
        return known(ir_call_named(ir, name, type, values, count));
    if (strcmp(name, "width") == 0)
        return number(width_bits);
    if (strcmp(name, "like") == 0)
        return known(values[1]);
    if (strcmp(name, "less") == 0)
        return known(ir_compare(ir, LLVMIntSLT, values[0], values[1]));
    if (strcmp(name, "shift_signed") == 0)
        return known(shift(ir, LLVMAShr, values[0], values[1]));
    if (strcmp(name, "bits") == 0)
        return known(ir_bitcast(ir, values[0], ir_integer_type(ir, width_bits)));
    if (strcmp(name, "real") == 0)
        return known(ir_bitcast(ir, values[0], width_bits == 32 ? ir->f32 : ir->f64));
    if (strcmp(name, "flush") == 0)
        return known(gpu_flush(reader->inputs->gpu, values[0]));
    if (strcmp(name, "to_signed") == 0 || strcmp(name, "to_unsigned") == 0)
        return known(
            gpu_float_to_integer(reader->inputs->gpu, values[0], 32, strcmp(name, "to_signed") == 0));
    return known(convert(ir, name, values[0], arguments[1].integer));
}

static Term read_call(Reader *reader, const char *name)
{
    Term arguments[ARGUMENT_LIMIT] = {0};
    unsigned count = 0;
    do {
        assert(count < ARGUMENT_LIMIT);
        arguments[count++] = read_expression(reader);
    } while (accept(reader, ","));
    expect(reader, ")");
    const char *definition = formula_definition(name);
    if (!definition)
        return call_primitive(reader, name, arguments, count);
    Reader inner = open_reader(reader->inputs, definition, arguments);
    return read_formula(&inner);
}

static Term read_operand(Reader *reader)
{
    const Ir *ir = reader->ir;
    if (accept(reader, "~")) {
        Term term = read_operand(reader);
        return term.value ? known(ir_not(ir, term.value)) : number(~term.integer);
    }
    if (accept(reader, "-")) {
        Term term = read_operand(reader);
        return term.value ? known(LLVMBuildFNeg(ir->builder, term.value, ""))
                          : (Term){NULL, -term.integer, -term.real};
    }
    if (accept(reader, "(")) {
        Term term = read_expression(reader);
        expect(reader, ")");
        return term;
    }
    if (isdigit((unsigned char)*reader->next)) {
        char *end;
        Term term = {.integer = strtoull(reader->next, NULL, 0), .real = strtod(reader->next, &end)};
        reader->next = end;
        return term;
    }
    char name[NAME_LIMIT];
    read_name(reader, name);
    if (accept(reader, "("))
        return read_call(reader, name);
    const Term *variable = find_variable(reader, name);
    return variable ? *variable : known(reader->inputs->look_up(reader->inputs->context, name));
}

typedef struct {
    const char *token;
    unsigned precedence;
    LLVMOpcode on_integers, on_reals;
    LLVMIntPredicate integer_order;
    LLVMRealPredicate real_order;
} Operator;

#define COMPARISON(token, precedence, integer, real) {token, precedence, LLVMICmp, LLVMFCmp, integer, real}
#define ARITHMETIC(token, precedence, integer, real)                                                         \
    {token, precedence, integer, real, LLVMIntEQ, LLVMRealOEQ}

/* Longer tokens first. */
static const Operator operators[] = {
    ARITHMETIC("<<", 6, LLVMShl, LLVMShl),        ARITHMETIC(">>", 6, LLVMLShr, LLVMLShr),
    COMPARISON("<=", 5, LLVMIntULE, LLVMRealOLE), COMPARISON(">=", 5, LLVMIntUGE, LLVMRealOGE),
    COMPARISON("==", 4, LLVMIntEQ, LLVMRealOEQ),  COMPARISON("!=", 4, LLVMIntNE, LLVMRealUNE),
    COMPARISON("<", 5, LLVMIntULT, LLVMRealOLT),  COMPARISON(">", 5, LLVMIntUGT, LLVMRealOGT),
    ARITHMETIC("|", 1, LLVMOr, LLVMOr),           ARITHMETIC("^", 2, LLVMXor, LLVMXor),
    ARITHMETIC("&", 3, LLVMAnd, LLVMAnd),         ARITHMETIC("+", 7, LLVMAdd, LLVMFAdd),
    ARITHMETIC("-", 7, LLVMSub, LLVMFSub),        ARITHMETIC("*", 8, LLVMMul, LLVMFMul),
    ARITHMETIC("/", 8, LLVMUDiv, LLVMFDiv),
};

static IrValue apply(const Ir *ir, const Operator *operation, Term left, Term right)
{
    if (operation->on_integers == LLVMShl || operation->on_integers == LLVMLShr)
        return shift(ir, operation->on_integers, typed(ir, left, number(0)), typed(ir, right, number(0)));
    IrValue pair[2];
    match_types(ir, left, right, pair);
    bool on_integers = is_integer(LLVMTypeOf(pair[0]));
    if (operation->on_integers != LLVMICmp)
        return ir_binary(ir, on_integers ? operation->on_integers : operation->on_reals, pair[0], pair[1]);
    return on_integers ? ir_compare(ir, operation->integer_order, pair[0], pair[1])
                       : LLVMBuildFCmp(ir->builder, operation->real_order, pair[0], pair[1], "");
}

static Term read_operations(Reader *reader, unsigned least_precedence)
{
    Term left = read_operand(reader);
    for (;;) {
        const char *start = reader->next;
        const Operator *operation = operators, *end = operators + COUNT_OF(operators);
        while (operation < end && !accept(reader, operation->token))
            operation++;
        if (operation == end || operation->precedence < least_precedence) {
            reader->next = start;
            return left;
        }
        left = known(apply(reader->ir, operation, left, read_operations(reader, operation->precedence + 1)));
    }
}

static Term read_expression(Reader *reader)
{
    Term condition = read_operations(reader, 0);
    if (!accept(reader, "?"))
        return condition;
    Term if_true = read_expression(reader);
    expect(reader, ":");
    IrValue pair[2];
    match_types(reader->ir, if_true, read_expression(reader), pair);
    return known(ir_select(reader->ir, condition.value, pair[0], pair[1]));
}

static Term read_formula(Reader *reader)
{
    while (*reader->next) {
        const char *start = reader->next;
        char name[NAME_LIMIT];
        read_name(reader, name);
        if (!accept(reader, "= ")) {
            reader->next = start;
            Term result = read_expression(reader);
            assert(!*reader->next);
            return known(typed(reader->ir, result, result));
        }
        assign(reader, name, read_expression(reader));
        accept(reader, ";");
    }
    return known(NULL);
}

FormulaResult formula_build(const FormulaInputs *inputs, const char *formula)
{
    const IrValue *sources = inputs->sources;
    Reader reader =
        open_reader(inputs, formula, (Term[]){known(sources[0]), known(sources[1]), known(sources[2])});
    IrValue value = read_formula(&reader).value;
    const Term *scc = find_variable(&reader, "scc"), *carry = find_variable(&reader, "carry");
    return (FormulaResult){value, scc ? scc->value : NULL, carry ? carry->value : NULL};
}
