/* Refuses a call whose two sides were built for ABIs that disagree about it.
 *
 * Such a call is right if both sides give it the same types in IR, and if what its pointers lead to lies
 * alike for both. The first is checked for every direct call. The second is checked where the library is
 * known to depend on it, which is in the conversions of printf and scanf. */
#include "compile/convention.h"
#include "compile/ir/formats.h"
#include "compile/ir/passes.h"

#include <string.h>

#define FROM_SOURCE "compile it from source"

LLVMTypeRef c_double_type(const Compilation *compilation)
{
    return compilation->abi.short_double ? compilation->ir.f32 : compilation->ir.f64;
}

const char *double_remedy(const Compilation *compilation)
{
    return compilation->abi.word_bits == 64 ? FROM_SOURCE
           : compilation->abi.short_double  ? "leave out --short-double"
                                            : "add --short-double";
}

static LLVMTypeRef result_or_parameter(Arena *arena, LLVMTypeRef function, unsigned position)
{
    LLVMTypeRef *parameters = ARENA_NEW(arena, LLVMTypeRef, LLVMCountParamTypes(function));
    LLVMGetParamTypes(function, parameters);
    return position ? parameters[position - 1] : LLVMGetReturnType(function);
}

ImportArray list_imports(Compilation *compilation)
{
    ImportArray imports = {0};
    FUNCTIONS_EACH(function, compilation->ir.module)
    if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function))
        ARRAY_PUSH(compilation->arena, imports,
                   (Import){arena_string(compilation->arena, value_name(function)),
                            LLVMGlobalGetValueType(function)});
    return imports;
}

/* A module whose `double` or `long long` has another size than the library's would pass it the wrong bits. */
static bool check_import(Compilation *compilation, const Import *import)
{
    const Ir *ir = &compilation->ir;
    IrValue function = find_symbol(ir->module, import->name);
    LLVMTypeRef real = function ? LLVMGlobalGetValueType(function) : import->type;
    if (LLVMGetTypeKind(real) != LLVMFunctionTypeKind)
        return diagnostics_error(compilation->diagnostics, NOWHERE,
                                 "no input defines the function '%s', and the library's is a variable; add "
                                 "the file that defines it",
                                 import->name);
    if (real == import->type || LLVMCountParamTypes(real) != LLVMCountParamTypes(import->type) ||
        LLVMIsFunctionVarArg(import->type))
        return true;
    for (unsigned position = 0; position <= LLVMCountParamTypes(real); position++) {
        LLVMTypeRef ours = result_or_parameter(compilation->arena, real, position);
        LLVMTypeRef theirs = result_or_parameter(compilation->arena, import->type, position);
        bool floats_differ = (ours == ir->f32 && theirs == ir->f64) || (ours == ir->f64 && theirs == ir->f32);
        if (floats_differ ||
            (position && ours == ir->i64 && theirs == ir->i32 && compilation->abi.word_bits == 32))
            return diagnostics_error(
                compilation->diagnostics, NOWHERE,
                "the program declares '%s' with another size of %s than the library has; %s", import->name,
                floats_differ ? "double" : "long long",
                floats_differ ? double_remedy(compilation) : FROM_SOURCE);
    }
    return true;
}

static bool fits_word(const Ir *ir, LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ||
           (is_integer(type) && type_width_bits(ir, type) <= type_width_bits(ir, ir->address));
}

static bool are_alike(const Ir *ir, LLVMTypeRef first, LLVMTypeRef second)
{
    return first == second || (fits_word(ir, first) && fits_word(ir, second) &&
                               type_width_bits(ir, first) == type_width_bits(ir, second));
}

/* A narrower integer, such as the result of `time` or `strtoll` where those have 32 bits, is the low part. */
static void narrow_result(Compilation *compilation, IrValue call, IrValue callee)
{
    const Ir *ir = &compilation->ir;
    unsigned count = LLVMCountParams(callee);
    IrValue *arguments = ARENA_NEW(compilation->arena, IrValue, count);
    ir_before(ir, call);
    for (unsigned index = 0; index < count; index++)
        arguments[index] =
            ir_reinterpret(ir, LLVMGetOperand(call, index), LLVMTypeOf(LLVMGetParam(callee, index)), false);
    replace_instruction(call, ir_resize(ir, ir_call(ir, callee, arguments, count), ir_width(call)));
}

static bool reconcile_call(Compilation *compilation, IrValue call, IrValue callee)
{
    const Ir *ir = &compilation->ir;
    LLVMTypeRef type = LLVMGlobalGetValueType(callee), result = LLVMGetReturnType(type);
    unsigned count = LLVMCountParams(callee), byval = attribute_kind("byval");
    if (LLVMGetNumArgOperands(call) < count)
        return false;
    for (unsigned index = 0; index < count; index++)
        if (!are_alike(ir, LLVMTypeOf(LLVMGetOperand(call, index)),
                       LLVMTypeOf(LLVMGetParam(callee, index))) ||
            (LLVMGetEnumAttributeAtIndex(callee, index + 1, byval) &&
             !LLVMGetCallSiteEnumAttribute(call, index + 1, byval)))
            return false;
    if (LLVMGetNumArgOperands(call) > count && !LLVMIsFunctionVarArg(type))
        return false;
    if (!LLVMGetFirstUse(call) || are_alike(ir, result, LLVMTypeOf(call)))
        return true;
    if (!is_integer(result) || !is_integer(LLVMTypeOf(call)) || LLVMIsFunctionVarArg(type) ||
        LLVMGetIntTypeWidth(result) < ir_width(call))
        return false;
    narrow_result(compilation, call, callee);
    return true;
}

static const char *target_name(const Convention *convention)
{
    return !convention ? "a TTA" : *convention->name ? convention->name : "another target";
}

void check_imports(Compilation *compilation, ImportArray imports)
{
    ARRAY_EACH (import, imports)
        if (!check_import(compilation, import))
            return;
    DEFINITIONS_EACH(function, compilation->ir.module)
    INSTRUCTIONS_EACH(call, function)
    {
        IrValue callee = direct_callee(call);
        if (callee && !LLVMIsDeclaration(callee) && convention_of(callee) != convention_of(function) &&
            strcmp(value_name(callee), "main") != 0 && strcmp(value_name(callee), "_exit") != 0 &&
            !reconcile_call(compilation, call, callee))
            diagnostics_error(
                compilation->diagnostics, value_place(compilation->arena, call),
                "'%s', built for %s, calls '%s', built for %s, and the two pass its arguments or "
                "its result in different ways; " FROM_SOURCE,
                source_name(function), target_name(convention_of(function)), source_name(callee),
                target_name(convention_of(callee)));
    }
}

/* What the caller's side has wrong about the conversions, or NULL. */
static const char *format_disagreement(const Compilation *compilation, const Convention *convention,
                                       unsigned features, bool scans, bool passes_list)
{
    bool doubles_differ = convention->has_short_types != compilation->abi.short_double;
    unsigned doubles = scans ? FORMAT_LONG_REAL | FORMAT_LONG_DOUBLE : FORMAT_REAL;
    if (features & FORMAT_LONG_LONG && convention->has_short_types)
        return "its long long has 32 bits; " FROM_SOURCE;
    if (features & FORMAT_LONG_DOUBLE && convention->has_own_long_double)
        return "its long double is not the library's; " FROM_SOURCE;
    if (features & doubles && doubles_differ)
        return arena_format(compilation->arena, "its double has another size than the library's; %s",
                            double_remedy(compilation));
    unsigned pairs = FORMAT_LONG_LONG | (compilation->abi.short_double ? 0 : FORMAT_REAL);
    if (passes_list && !scans && features & pairs && compilation->abi.word_bits == 32 &&
        convention->slots != (compilation->abi.short_double ? SLOTS_PACKED : SLOTS_ALIGNED))
        return "its va_list aligns 64-bit values in another way than the library's; " FROM_SOURCE;
    return NULL;
}

/* Of one of printf's or scanf's kin. The format comes last, but for the dots or the va_list. */
static void check_format(Compilation *compilation, IrValue call, const Convention *convention)
{
    const char *name = value_name(direct_callee(call));
    LLVMTypeRef type = LLVMGetCalledFunctionType(call);
    bool passes_list = name[name[0] == '_'] == 'v';
    unsigned count = LLVMCountParamTypes(type), features = 0;
    if (count <= passes_list)
        return;
    if (!trace_formats(compilation->arena, LLVMGetOperand(call, count - 1 - passes_list), &features))
        features |= features_of_all_strings(compilation->ir.module);
    const char *disagreement =
        format_disagreement(compilation, convention, features, strstr(name, "scanf"), passes_list);
    if (disagreement)
        diagnostics_error(compilation->diagnostics, value_place(compilation->arena, call),
                          "'%s' was built for %s, and cannot use '%s' for its formats: %s",
                          source_name(enclosing_function(call)), target_name(convention), name, disagreement);
}

void check_foreign_formats(Compilation *compilation)
{
    FUNCTIONS_EACH(function, compilation->ir.module)
    {
        const char *name = value_name(function);
        if (!LLVMIsDeclaration(function) || (!strstr(name, "printf") && !strstr(name, "scanf")))
            continue;
        ValueArray calls = calls_of(compilation->arena, function);
        ARRAY_EACH (call, calls)
            if (convention_of(enclosing_function(*call)) && !compilation->diagnostics->error_count)
                check_format(compilation, *call, convention_of(enclosing_function(*call)));
    }
}
