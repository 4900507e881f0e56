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

/* Whether a volatile access may lie outside the program's own variables. */
static bool may_have_devices(LLVMModuleRef module)
{
    DEFINITIONS_EACH(function, module)
    INSTRUCTIONS_EACH(access, function)
    {
        if ((!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access)) || !LLVMGetVolatile(access))
            continue;
        IrValue object = base_of(LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL));
        if (!LLVMIsAGlobalVariable(object) && !LLVMIsAAllocaInst(object))
            return true;
    }
    return false;
}

static void select_module(Selection *selection)
{
    Compilation *compilation = selection->compilation;
    LLVMModuleRef module = compilation->ir.module;
    selection->locals = (Map){.arena = compilation->arena};
    selection->label_ids = (Map){.arena = compilation->arena};
    replace_aliases(module);
    selection->may_have_devices |= may_have_devices(module);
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
    uint32_t code = has_local_linkage(global) ? NO_ID : map_get_name(&selection->shared, value_name(global));
    if (code != NO_ID && !LLVMIsDeclaration(global) &&
        (code % 2 || selection->module->functions.items[code / 2].blocks.count))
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
    StringArray wanted = selection->routines;
    selection->routines = (StringArray){0};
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
                   .space = selection->target->default_space,
                   .alignment_bytes = word_bytes};
    ARRAY_EACH (name, names) {
        uint32_t code = map_get_name(&selection->shared, *name);
        if (code == NO_ID || code % 2)
            continue;
        ARRAY_PUSH(compilation->arena, list.relocations,
                   (GlobalRelocation){list.size_bytes, word_bytes, {OPERAND_FUNCTION, code / 2, 0}});
        list.size_bytes += word_bytes;
    }
    list.bytes = ARENA_NEW(compilation->arena, uint8_t, list.size_bytes);
    if (list.size_bytes)
        add_global(selection, list);
}

bool select_program(Compilation *compilation, MachineModule *module)
{
    Arena *arena = compilation->arena;
    *module = (MachineModule){.stack_alignment_bytes = STACK_ALIGNMENT_BYTES};
    Selection selection = {.compilation = compilation,
                           .target = &compilation->target,
                           .module = module,
                           .shared = {.arena = arena},
                           .names = {.arena = arena}};
    for (size_t index = 0; index < SCRATCH_COUNT; index++)
        selection.scratch[index] = NO_ID;
    IrValue entry = LLVMGetNamedFunction(compilation->ir.module, "_start");
    if (!entry || LLVMIsDeclaration(entry))
        return diagnostics_error(compilation->diagnostics, NOWHERE,
                                 "no input defines '_start'; define it, or leave out --no-startfiles");
    module->entry = select_symbol(&selection, entry).id;
    select_module(&selection);
    while (selection.routines.count && !compilation->diagnostics->error_count)
        select_routines(&selection);
    keep_functions(&selection, compilation->kept_symbols);
    return !compilation->diagnostics->error_count;
}
