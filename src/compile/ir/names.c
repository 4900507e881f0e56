/* Whose a name is: the program's or the library's.
 *
 * Before any pass runs, the program's definitions get the OWN_PREFIX. From then on no pass takes one of them
 * for a library function that it knows, the library's parts call each other whatever the program has named
 * its own things, and a routine that the compiler asks for by name is the library's. Only the hooks keep
 * their names until the library is linked, which is how it comes to call them.
 *
 * For this to be right, the library must not expect of the program any symbol but the hooks, and whatever is
 * found by name later must be one of FIXED_NAMES or go through source_name(). */
#include "compile/ir/passes.h"

#include <llvm-c/Comdat.h>
#include <string.h>

/* The loader and the simulator look for these. */
static const char *const FIXED_NAMES[] = {"_start", "_exit", PROGRAM_EXIT_STATUS, PROGRAM_TRAP_KIND,
                                          PROGRAM_TRAP_ADDRESS};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (!strcmp(name, names[index]))
            return true;
    return false;
}

bool is_shared_symbol(const Compilation *compilation, const char *name)
{
    return is_among(name, FIXED_NAMES, COUNT_OF(FIXED_NAMES)) ||
           is_among(name, compilation->kept_symbols.items, compilation->kept_symbols.count);
}

/* Whether the library is to use the program's definition too. */
static bool is_hook(IrValue global)
{
    static const char *const FUNCTIONS[] = {
        "main",   "exit",    "abort",    "putchar",       "malloc",         "free",
        "calloc", "realloc", "memalign", "aligned_alloc", "posix_memalign", "malloc_usable_size"};
    static const char *const INTEGERS[] = {"errno", "opterr", "optind", "optopt"};
    static const char *const POINTERS[] = {"environ", "optarg"};
    const char *name = value_name(global);
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    if (has_local_linkage(global))
        return false;
    if (LLVMGetTypeKind(type) != LLVMFunctionTypeKind)
        return has_prefix(name, "__") ||
               (is_integer_of(type, 32) && is_among(name, INTEGERS, COUNT_OF(INTEGERS))) ||
               (LLVMGetTypeKind(type) == LLVMPointerTypeKind && is_among(name, POINTERS, COUNT_OF(POINTERS)));
    return (name[0] == '_' && strcmp(name, "_end") != 0) || is_among(name, FUNCTIONS, COUNT_OF(FUNCTIONS));
}

static ValueArray list_definitions(Compilation *compilation)
{
    LLVMModuleRef module = compilation->ir.module;
    ValueArray globals = {0};
    DEFINITIONS_EACH(function, module)
    ARRAY_PUSH(compilation->arena, globals, function);
    VARIABLES_EACH(variable, module)
    if (!LLVMIsDeclaration(variable) && !has_prefix(value_name(variable), "llvm."))
        ARRAY_PUSH(compilation->arena, globals, variable);
    LIST_EACH(alias, LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias)
    ARRAY_PUSH(compilation->arena, globals, alias);
    return globals;
}

static const char *own_name(Compilation *compilation, const char *name)
{
    return arena_format(compilation->arena, "%c%s", OWN_PREFIX, name);
}

static void hide(Compilation *compilation, IrValue global, bool renames)
{
    if (!LLVMIsAGlobalAlias(global))
        LLVMSetComdat(global, NULL);
    if (renames)
        set_value_name(global, own_name(compilation, value_name(global)));
    LLVMSetVisibility(global, LLVMDefaultVisibility);
    LLVMSetLinkage(global, is_shared_symbol(compilation, value_name(global)) ? LLVMExternalLinkage
                                                                             : LLVMInternalLinkage);
}

static void list_kept_symbols(Compilation *compilation, ValueArray definitions)
{
    ARRAY_EACH (name, compilation->options->kept_symbols)
        ARRAY_PUSH(compilation->arena, compilation->kept_symbols, own_name(compilation, *name));
    ARRAY_EACH (global, definitions)
        if (compilation->options->keeps_all_symbols && LLVMGetLinkage(*global) == LLVMExternalLinkage)
            ARRAY_PUSH(compilation->arena, compilation->kept_symbols,
                       own_name(compilation, value_name(*global)));
}

/* A run ends at the first instruction of the procedure `_exit`, whoever defines it and however privately.
 * That is too early for it to store the status, so the program's calls go by way of `_Exit`, which does. */
static void store_status_first(Compilation *compilation, IrValue function)
{
    const Ir *ir = &compilation->ir;
    IrValue storing = find_symbol(ir->module, "_Exit");
    if (storing && !LLVMIsDeclaration(storing))
        return;
    LLVMTypeRef type = LLVMFunctionType(ir->void_type, (LLVMTypeRef[]){ir->i32}, 1, false);
    storing = storing ? storing : LLVMAddFunction(ir->module, "_Exit", type);
    /* A private function may have lost its parameter, and C's calling convention, to an optimiser. */
    ValueArray calls = calls_of(compilation->arena, function);
    ARRAY_EACH (call, calls) {
        ir_before(ir, *call);
        IrValue status = LLVMGetNumArgOperands(*call) ? LLVMGetOperand(*call, 0) : ir_i32(ir, 0);
        LLVMBuildCall2(ir->builder, type, storing, (IrValue[]){ir_reinterpret(ir, status, ir->i32, true)}, 1,
                       "");
        replace_instruction(*call, LLVMGetFirstUse(*call) ? LLVMConstNull(LLVMTypeOf(*call)) : NULL);
    }
    LLVMReplaceAllUsesWith(function, storing);
    LLVMSetFunctionCallConv(function, LLVMCCallConv);
}

static void claim_exit(Compilation *compilation)
{
    const Ir *ir = &compilation->ir;
    IrValue function = LLVMGetNamedFunction(ir->module, "_exit");
    if (!function)
        return;
    store_status_first(compilation, function);
    if (LLVMIsDeclaration(function))
        return;
    LLVMSetLinkage(function, LLVMExternalLinkage);
    /* Whatever it does, even nothing, it must be called. */
    static const char *const HINDRANCES[] = {"alwaysinline", "optsize", "minsize", "memory", "willreturn"};
    for (size_t index = 0; index < COUNT_OF(HINDRANCES); index++)
        remove_attribute(function, HINDRANCES[index]);
    ir_add_attribute(ir, function, "noinline");
    ir_add_attribute(ir, function, "optnone");
}

void claim_names(Compilation *compilation)
{
    claim_exit(compilation);
    ValueArray definitions = list_definitions(compilation);
    list_kept_symbols(compilation, definitions);
    /* A name that has the prefix already must make room before another comes to need it. */
    ARRAY_EACH (global, definitions)
        if (value_name(*global)[0] == OWN_PREFIX)
            hide(compilation, *global, true);
    ARRAY_EACH (global, definitions) {
        const char *name = value_name(*global);
        if (is_hook(*global))
            state_fact(compilation, arena_format(compilation->arena, "defines_%s", name));
        else if (name[0] != OWN_PREFIX)
            hide(compilation, *global, true);
    }
}

void hide_definitions(Compilation *compilation)
{
    ValueArray definitions = list_definitions(compilation);
    ARRAY_EACH (global, definitions) {
        const char *name = value_name(*global);
        if (name[0] != OWN_PREFIX)
            hide(compilation, *global, !is_among(name, FIXED_NAMES, COUNT_OF(FIXED_NAMES)));
    }
    ARRAY_EACH (name, compilation->options->kept_symbols)
        if (!find_symbol(compilation->ir.module, own_name(compilation, *name)) &&
            !is_shared_symbol(compilation, *name))
            diagnostics_add(compilation->diagnostics, SEVERITY_WARNING, NOWHERE,
                            "cannot keep '%s': nothing defines it", *name);
}
