/* Makes the user's module a whole program. */
#include "compile/ir/passes.h"

#include <string.h>

static bool passes_floats(IrValue call)
{
    for (unsigned index = 0; index < LLVMGetNumArgOperands(call); index++) {
        LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, index)));
        if (kind != LLVMIntegerTypeKind && kind != LLVMPointerTypeKind)
            return true;
    }
    return false;
}

static IrValue declare_like(const Ir *ir, IrValue function, const char *name)
{
    IrValue known = LLVMGetNamedFunction(ir->module, name);
    return known ? known : LLVMAddFunction(ir->module, name, LLVMGlobalGetValueType(function));
}

/* The runtime's printf for integers is a small part of the size of the C library's. */
static void choose_integer_printing(Compilation *compilation)
{
    static const char *const FORMS[][2] = {
        {"printf", "iprintf"}, {"sprintf", "siprintf"}, {"snprintf", "sniprintf"}};
    const Ir *ir = &compilation->ir;
    for (size_t form = 0; form < COUNT_OF(FORMS); form++) {
        IrValue function = LLVMGetNamedFunction(ir->module, FORMS[form][0]);
        IrValue replacement = LLVMGetNamedFunction(ir->module, FORMS[form][1]);
        if (!function || !LLVMIsDeclaration(function) || (replacement && !LLVMIsDeclaration(replacement)))
            continue;
        ValueArray calls = calls_of(compilation->arena, function);
        ARRAY_EACH (call, calls)
            if (!passes_floats(*call))
                LLVMSetOperand(*call, LLVMGetNumOperands(*call) - 1,
                               declare_like(ir, function, FORMS[form][1]));
        if (!LLVMGetFirstUse(function))
            LLVMDeleteFunction(function);
    }
}

static void drop_missing_weak_symbol(IrValue global)
{
    if (LLVMGetLinkage(global) == LLVMExternalWeakLinkage)
        LLVMReplaceAllUsesWith(global, LLVMConstNull(LLVMTypeOf(global)));
}

static void check_kept_symbols(Compilation *compilation)
{
    ARRAY_EACH (name, compilation->options->kept_symbols) {
        IrValue symbol = find_symbol(compilation->ir.module, *name);
        if (!symbol || LLVMIsDeclaration(symbol))
            diagnostics_add(compilation->diagnostics, SEVERITY_WARNING, NOWHERE,
                            "cannot keep '%s': nothing defines it", *name);
    }
}

/* The simulator stops at the first instruction of `_exit`, too early for it to store its status. */
static void redirect_exit(const Ir *ir)
{
    IrValue function = LLVMGetNamedFunction(ir->module, "_exit");
    if (function && LLVMIsDeclaration(function)) {
        LLVMReplaceAllUsesWith(function, declare_like(ir, function, "_Exit"));
        LLVMDeleteFunction(function);
    }
}

static void keep_if_visible(Compilation *compilation, IrValue global)
{
    if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) == LLVMExternalLinkage)
        ARRAY_PUSH(compilation->arena, compilation->kept_symbols,
                   arena_string(compilation->arena, value_name(global)));
}

static void list_kept_symbols(Compilation *compilation)
{
    ARRAY_EACH (name, compilation->options->kept_symbols)
        ARRAY_PUSH(compilation->arena, compilation->kept_symbols, *name);
    if (!compilation->options->keeps_all_symbols)
        return;
    FUNCTIONS_EACH(function, compilation->ir.module)
    keep_if_visible(compilation, function);
    VARIABLES_EACH(variable, compilation->ir.module)
    keep_if_visible(compilation, variable);
}

/* A static symbol that is kept must be visible before any pass runs. */
static void expose_kept_symbols(Compilation *compilation)
{
    ARRAY_EACH (name, compilation->kept_symbols) {
        IrValue symbol = find_symbol(compilation->ir.module, *name);
        if (symbol && !LLVMIsDeclaration(symbol))
            LLVMSetLinkage(symbol, LLVMExternalLinkage);
    }
}

typedef struct {
    const char *name;
    LLVMTypeRef type;
} Import;
typedef ARRAY(Import) ImportArray;

static ImportArray list_imports(Compilation *compilation)
{
    ImportArray imports = {0};
    FUNCTIONS_EACH(function, compilation->ir.module)
    if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function))
        ARRAY_PUSH(compilation->arena, imports,
                   (Import){arena_string(compilation->arena, value_name(function)),
                            LLVMGlobalGetValueType(function)});
    return imports;
}

static LLVMTypeRef result_or_parameter(Arena *arena, LLVMTypeRef function, unsigned position)
{
    LLVMTypeRef *parameters = ARENA_NEW(arena, LLVMTypeRef, LLVMCountParamTypes(function));
    LLVMGetParamTypes(function, parameters);
    return position ? parameters[position - 1] : LLVMGetReturnType(function);
}

/* A module whose `double` or `long long` has another size than the library's would pass it the wrong bits. */
static void check_import(Compilation *compilation, const Import *import)
{
    const Ir *ir = &compilation->ir;
    IrValue function = LLVMGetNamedFunction(ir->module, import->name);
    LLVMTypeRef real = function ? LLVMGlobalGetValueType(function) : import->type;
    if (real == import->type || LLVMCountParamTypes(real) != LLVMCountParamTypes(import->type) ||
        LLVMIsFunctionVarArg(import->type))
        return;
    for (unsigned position = 0; position <= LLVMCountParamTypes(real); position++) {
        LLVMTypeRef ours = result_or_parameter(compilation->arena, real, position);
        LLVMTypeRef theirs = result_or_parameter(compilation->arena, import->type, position);
        bool floats_differ = (ours == ir->f32 && theirs == ir->f64) || (ours == ir->f64 && theirs == ir->f32);
        if (floats_differ ||
            (position && ours == ir->i64 && theirs == ir->i32 && compilation->abi.word_bits == 32)) {
            diagnostics_error(compilation->diagnostics, NOWHERE,
                              "the program declares '%s' with another size of %s than the library has; %s",
                              import->name, floats_differ ? "double" : "long long",
                              !floats_differ                  ? "compile it from source"
                              : compilation->abi.short_double ? "leave out --short-double"
                                                              : "add --short-double");
            return;
        }
    }
}

static void list_uses(Compilation *compilation, const char *symbol, IrValue value)
{
    Arena *arena = compilation->arena;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        IrValue user = LLVMGetUser(use);
        if (LLVMIsAInstruction(user))
            ARRAY_PUSH(arena, compilation->undefined_uses,
                       (UndefinedUse){symbol, arena_string(arena, source_name(enclosing_function(user))),
                                      value_place(arena, user)});
        else if (LLVMIsAGlobalValue(user))
            ARRAY_PUSH(arena, compilation->undefined_uses,
                       (UndefinedUse){symbol, arena_string(arena, source_name(user)), NOWHERE});
        else
            list_uses(compilation, symbol, user);
    }
}

void link_program(Compilation *compilation)
{
    const Ir *ir = &compilation->ir;
    list_kept_symbols(compilation);
    expose_kept_symbols(compilation);
    /* While library functions are still known by name, a call may become a cheaper one. */
    if (compilation->level != LEVEL_O0 && missing_symbols(compilation).count)
        run_module_passes(compilation,
                          "inferattrs,function(lower-expect,sroa,instcombine<no-verify-fixpoint>),globaldce");
    choose_integer_printing(compilation);
    redirect_exit(ir);
    static const char *const NEEDED[] = {"_start", "__tta_trap"};
    for (size_t index = compilation->options->has_no_start_files; index < COUNT_OF(NEEDED); index++)
        if (!find_symbol(ir->module, NEEDED[index]))
            LLVMAddFunction(ir->module, NEEDED[index], LLVMFunctionType(ir->void_type, NULL, 0, false));
    ImportArray imports = list_imports(compilation);
    link_libraries(compilation);
    ARRAY_EACH (import, imports)
        check_import(compilation, import);
    check_kept_symbols(compilation);

    FUNCTIONS_EACH(function, ir->module)
    drop_missing_weak_symbol(function);
    VARIABLES_EACH(variable, ir->module)
    {
        drop_missing_weak_symbol(variable);
        LLVMSetThreadLocal(variable, false);
    }
    lower_start(compilation);
    hide_definitions(compilation);
    run_module_passes(compilation, "globaldce");
    StringArray missing = missing_symbols(compilation);
    ARRAY_EACH (name, missing)
        list_uses(compilation, *name, find_symbol(ir->module, *name));
    DEFINITIONS_EACH(function, ir->module)
    prepare_function(compilation, function);
    lower_arguments(compilation);
    gather_parameters(compilation);
}
