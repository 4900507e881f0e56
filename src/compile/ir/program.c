/* Makes the user's module a whole program.
 *
 * The order matters. Names are claimed before any pass can take a function of the program's for the
 * library's. What depends on the order of the source's calls, as errno does, comes before the first
 * optimisation. */
#include "compile/ir/passes.h"

#include <string.h>

static void drop_missing_weak_symbol(IrValue global)
{
    if (LLVMGetLinkage(global) == LLVMExternalWeakLinkage)
        LLVMReplaceAllUsesWith(global, LLVMConstNull(LLVMTypeOf(global)));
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

static void warn_of_interrupt_handlers(Compilation *compilation)
{
    static const char attribute[] = "interrupt";
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute, strlen(attribute)))
        diagnostics_add(
            compilation->diagnostics, SEVERITY_WARNING, value_place(compilation->arena, function),
            "'%s' has the attribute 'interrupt', but a TTA has no interrupts, so it is a plain function "
            "that saves no registers; call it where the program polls",
            source_name(function));
}

static void require(const Ir *ir, const char *name)
{
    if (!find_symbol(ir->module, name))
        LLVMAddFunction(ir->module, name, LLVMFunctionType(ir->void_type, NULL, 0, false));
}

/* Clang stores each parameter in a variable, whether or not anything reads that. */
static bool is_read(IrValue parameter)
{
    if (!has_one_use(parameter))
        return LLVMGetFirstUse(parameter);
    IrValue store = LLVMIsAStoreInst(LLVMGetUser(LLVMGetFirstUse(parameter)));
    return !store || !LLVMIsAAllocaInst(LLVMGetOperand(store, 1)) || !has_one_use(LLVMGetOperand(store, 1));
}

static bool reads_arguments(IrValue main)
{
    for (unsigned index = 0; main && index < LLVMCountParams(main); index++)
        if (is_read(LLVMGetParam(main, index)))
            return true;
    return false;
}

/* Returns the name of the library's function that is to become `_start`, if that is another. */
static const char *require_entry(Compilation *compilation)
{
    const Ir *ir = &compilation->ir;
    if (compilation->options->has_no_start_files || find_symbol(ir->module, "_start"))
        return NULL;
    bool fetches =
        is_fact(compilation, "uses_host") && reads_arguments(LLVMGetNamedFunction(ir->module, "main"));
    const char *name = fetches ? "__tta_start_with_arguments" : "_start";
    require(ir, name);
    return fetches ? name : NULL;
}

static void link_own_code(Compilation *compilation)
{
    const Ir *ir = &compilation->ir;
    warn_of_interrupt_handlers(compilation);
    call_own_mathematics(compilation);
    claim_names(compilation);
    run_module_passes(compilation, "globaldce");
    survey_own_code(compilation);
    check_foreign_formats(compilation);
    report_math_errors(compilation);
    /* While library functions are still known by name, a call may become a cheaper one. */
    if (compilation->level != LEVEL_O0 && missing_symbols(compilation).count)
        run_module_passes(compilation,
                          "inferattrs,function(lower-expect,sroa,instcombine<no-verify-fixpoint>),globaldce");
    const char *start = require_entry(compilation);
    require(ir, "__tta_trap");
    ImportArray imports = list_imports(compilation);
    link_libraries(compilation);
    if (start && find_symbol(ir->module, start))
        set_value_name(find_symbol(ir->module, start), "_start");
    check_imports(compilation, imports);
    survey_hooks(compilation);
}

void link_program(Compilation *compilation)
{
    const Ir *ir = &compilation->ir;
    compilation->facts = (Map){.arena = compilation->arena};
    link_own_code(compilation);
    if (compilation->diagnostics->error_count)
        return;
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
    survey_printing(compilation);
    fold_facts(compilation);
    run_module_passes(compilation, "globaldce");
    StringArray missing = missing_symbols(compilation);
    ARRAY_EACH (name, missing)
        list_uses(compilation, *name, find_symbol(ir->module, *name));
    DEFINITIONS_EACH(function, ir->module)
    prepare_function(compilation, function);
    lower_arguments(compilation);
    gather_parameters(compilation);
}
