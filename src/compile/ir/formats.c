/* Reads format strings at compile time. A format is known only if it is a constant that reaches the call by
 * parameters, phis and selects, through functions all of whose callers are in sight. */
#include "compile/ir/formats.h"

#include "compile/ir/passes.h"
#include "shim/ir.h"

#include <string.h>

static unsigned conversion_features(const char *modifiers, size_t length, char letter)
{
    bool is_long = memchr(modifiers, 'l', length), is_longest = memchr(modifiers, 'L', length);
    bool is_rare =
        memchr(modifiers, '$', length) || strchr("bBCS", letter) || (is_long && strchr("cs", letter));
    unsigned features = is_rare ? FORMAT_RARE : 0;
    if (strchr("aAeEfFgG", letter))
        return features | FORMAT_REAL | (is_long ? FORMAT_LONG_REAL : 0) |
               (is_longest ? FORMAT_LONG_DOUBLE : 0);
    if (is_longest || memmem(modifiers, length, "ll", 2) || memchr(modifiers, 'j', length) ||
        memchr(modifiers, 'q', length))
        return features | FORMAT_LONG_LONG;
    return features;
}

/* Returns false unless the variable starts as a string, whose first NUL ends it. */
static bool add_features(IrValue variable, unsigned *features)
{
    IrValue text = LLVMGetInitializer(variable);
    if (!text || !LLVMIsAConstantDataSequential(text) || !LLVMIsConstantString(text))
        return text && LLVMIsNull(text);
    size_t length;
    const char *format = LLVMGetAsString(text, &length);
    if (!memchr(format, '\0', length))
        return false;
    while ((format = strchr(format, '%'))) {
        size_t span = strspn(++format, "0123456789$*.-+ #'hljztLq");
        if (!format[span])
            break;
        *features |= conversion_features(format, span, format[span]);
        format += span + 1;
    }
    return true;
}

typedef struct {
    Arena *arena;
    Map visited;
    unsigned features;
} Trace;

static bool trace_value(Trace *trace, IrValue value);

static bool trace_parameter(Trace *trace, IrValue parameter)
{
    IrValue function = LLVMGetParamParent(parameter);
    if (!has_local_linkage(function) || shim_is_address_taken(function))
        return false;
    unsigned index = 0;
    while (LLVMGetParam(function, index) != parameter)
        index++;
    ValueArray calls = calls_of(trace->arena, function);
    ARRAY_EACH (call, calls)
        if (index >= LLVMGetNumArgOperands(*call) || !trace_value(trace, LLVMGetOperand(*call, index)))
            return false;
    return true;
}

static bool trace_value(Trace *trace, IrValue value)
{
    if (map_get_number(&trace->visited, (uintptr_t)value) != NO_ID)
        return true;
    map_put_number(&trace->visited, (uintptr_t)value, 0);
    if (LLVMIsAGlobalVariable(value))
        return LLVMIsGlobalConstant(value) && add_features(value, &trace->features);
    if (LLVMIsAArgument(value))
        return trace_parameter(trace, value);
    if (!LLVMIsAPHINode(value) && !LLVMIsASelectInst(value))
        return false;
    for (int index = LLVMIsASelectInst(value) != NULL; index < LLVMGetNumOperands(value); index++)
        if (!trace_value(trace, LLVMGetOperand(value, index)))
            return false;
    return true;
}

bool trace_formats(Arena *arena, IrValue pointer, unsigned *features)
{
    Trace trace = {.arena = arena, .visited = {.arena = arena}};
    bool is_known = trace_value(&trace, pointer);
    *features |= trace.features;
    return is_known;
}

unsigned features_of_all_strings(LLVMModuleRef module)
{
    unsigned features = 0;
    VARIABLES_EACH(variable, module)
    add_features(variable, &features);
    return features;
}

/* A va_list holds a float only if some call has put one there. */
bool passes_variadic_floats(const Compilation *compilation)
{
    DEFINITIONS_EACH(function, compilation->ir.module)
    INSTRUCTIONS_EACH(call, function)
    {
        if (!LLVMIsACallInst(call) || !LLVMIsFunctionVarArg(callee_type(call)))
            continue;
        for (unsigned index = LLVMCountParamTypes(callee_type(call)); index < LLVMGetNumArgOperands(call);
             index++) {
            LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call, index));
            if (!is_integer(type) && LLVMGetTypeKind(type) != LLVMPointerTypeKind)
                return true;
        }
    }
    return false;
}

bool may_print_rare_formats(const Compilation *compilation)
{
    enum { FORMAT_PARAMETER = 1 };
    IrValue engine = LLVMGetNamedFunction(compilation->ir.module,
                                          arena_format(compilation->arena, "%c__tta_format", OWN_PREFIX));
    unsigned features = 0;
    return engine && LLVMCountParams(engine) > FORMAT_PARAMETER &&
           (!trace_formats(compilation->arena, LLVMGetParam(engine, FORMAT_PARAMETER), &features) ||
            features & FORMAT_RARE);
}
