/* Selects the program, then whatever routines that asked for, and so on until nothing is missing. Each later
 * round has a small IR module of its own, and shares symbols with the earlier ones by name. */
#include "compile/select/selection.h"

#include "compile/ir/passes.h"
#include "shim/ir.h"

#include <assert.h>
#include <llvm-c/Analysis.h>

/* LLVM selects an alias as a symbol of its own. */
static void replace_aliases(LLVMModuleRef module)
{
    LIST_EACH(alias, LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias)
    LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
}

/* Each body that the builder made goes as soon as its successor is there. */
static void select_functions(Selection *selection)
{
    Compilation *compilation = selection->compilation;
    ReceivedArray functions = receive_functions(selection);
    ARRAY_EACH (function, functions) {
        if (compilation->diagnostics->error_count)
            selection->module->functions.items[function->id].body = NULL;
        else
            scheduler_select(&compilation->target, selection->module, function->id, &compilation->scheduling,
                             compilation->diagnostics);
        if (function == &ARRAY_LAST(functions) || function[1].arena != function->arena)
            arena_destroy(function->arena);
    }
}

static void select_module(Selection *selection)
{
    Compilation *compilation = selection->compilation;
    LLVMModuleRef module = compilation->ir.module;
    selection->locals = (Map){.arena = compilation->arena};
    selection->label_ids = (Map){.arena = compilation->arena};
    replace_aliases(module);
    assert(!LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
    /* Symbols that scripts look for get their names first. */
    VARIABLES_EACH(variable, module)
    if (!LLVMIsDeclaration(variable) && is_shared_symbol(compilation, value_name(variable)))
        select_symbol(selection, variable);
    for (int is_local = 0; is_local < 2; is_local++)
        DEFINITIONS_EACH(function, module)
    if (has_local_linkage(function) == is_local)
        select_symbol(selection, function);
    select_functions(selection);
    select_variables(selection);
    resolve_labels(selection);
}

static void drop_if_selected(const Selection *selection, IrValue global)
{
    Operand symbol =
        has_local_linkage(global) ? NO_OPERAND : module_find_shared(selection->module, value_name(global));
    if (!LLVMIsDeclaration(global) &&
        (symbol.kind == OPERAND_GLOBAL ||
         (symbol.kind == OPERAND_FUNCTION && selection->module->functions.items[symbol.id].body)))
        shim_drop_definition(global);
}

static void select_routines(Selection *selection)
{
    Compilation *compilation = selection->compilation;
    Ir *ir = &compilation->ir, program = *ir;
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("routines", ir->context);
    LLVMSetTarget(module, LLVMGetTarget(ir->module));
    LLVMSetDataLayout(module, LLVMGetDataLayoutStr(ir->module));
    *ir = ir_open(module);
    StringArray wanted = selection->module->missing_routines;
    selection->module->missing_routines = (StringArray){0};
    ARRAY_EACH (name, wanted)
        LLVMAddFunction(module, *name, LLVMFunctionType(ir->void_type, NULL, 0, false));
    optimise_routines(compilation);
    ARRAY_EACH (name, wanted) {
        IrValue function = LLVMGetNamedFunction(module, *name);
        if (!function || LLVMIsDeclaration(function))
            diagnostics_error(compilation->diagnostics, NOWHERE,
                              "the program needs the function '%s', which the runtime does not have", *name);
        else
            LLVMSetLinkage(function, LLVMExternalLinkage);
    }
    FUNCTIONS_EACH(function, module)
    drop_if_selected(selection, function);
    VARIABLES_EACH(variable, module)
    drop_if_selected(selection, variable);
    run_module_passes(compilation, "globaldce");
    if (!compilation->diagnostics->error_count)
        select_module(selection);
    ir_close(ir);
    LLVMDisposeModule(module);
    *ir = program;
}

/* The scheduler keeps what the entry and the globals reach. */
static void keep_functions(Selection *selection, StringArray names)
{
    Compilation *compilation = selection->compilation;
    uint32_t word_bytes = compilation->abi.word_bits / 8;
    Global list = {.name = "__tta_kept_functions",
                   .space = compilation->target.data_space,
                   .alignment_bytes = word_bytes};
    ARRAY_EACH (name, names) {
        Operand symbol = module_find_shared(selection->module, *name);
        if (symbol.kind != OPERAND_FUNCTION)
            continue;
        selection->module->functions.items[symbol.id].is_kept = true;
        ARRAY_PUSH(compilation->arena, list.relocations,
                   (GlobalRelocation){list.size_bytes, word_bytes, symbol});
        list.size_bytes += word_bytes;
    }
    list.bytes = ARENA_NEW(compilation->arena, uint8_t, list.size_bytes);
    if (list.size_bytes)
        module_add_global(selection->module, list);
}

bool select_program(Compilation *compilation, MachineModule *module)
{
    *module = module_create(compilation->arena, stack_alignment_bytes(compilation));
    Selection selection = {.compilation = compilation, .module = module};
    IrValue entry = LLVMGetNamedFunction(compilation->ir.module, "_start");
    if (!entry || LLVMIsDeclaration(entry))
        return diagnostics_error(compilation->diagnostics, NOWHERE,
                                 "no input defines '_start'; define it, or leave out --no-startfiles");
    module->entry = select_symbol(&selection, entry).id;
    select_module(&selection);
    while (module->missing_routines.count && !compilation->diagnostics->error_count)
        select_routines(&selection);
    keep_functions(&selection, compilation->kept_symbols);
    return !compilation->diagnostics->error_count;
}
