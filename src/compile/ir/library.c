/* Linking with the runtime and the C library, by symbol. A library is read lazily and only while something is
 * undefined, so what a program does not use costs no time.
 *
 * A routine that is linked after the program's definitions were hidden brings its own copy of all that it
 * uses. That is right only while such routines, which are arithmetic, <math.h> and <string.h>, share no
 * state. */
#include "compile/abi.h"
#include "compile/ir/passes.h"
#include "shim/ir.h"

#include <llvm-c/BitReader.h>
#include <string.h>

#define HAS_PREFIX "__tta_has_"

static bool is_defined_by_compiler(const char *name)
{
    return has_prefix(name, "llvm.") || has_prefix(name, "tta.") || has_prefix(name, HAS_PREFIX) ||
           has_prefix(name, FACT_PREFIX) || !strcmp(name, OWN_WRITE) || !strcmp(name, "_end") ||
           !strcmp(name, "__tta_entry_stack") || !strcmp(name, "__tta_long_jump");
}

static void list_if_missing(Arena *arena, IrValue global, StringArray *names)
{
    if (LLVMIsDeclaration(global) && !is_defined_by_compiler(value_name(global)))
        ARRAY_PUSH(arena, *names, arena_string(arena, value_name(global)));
}

StringArray missing_symbols(Compilation *compilation)
{
    StringArray names = {0};
    FUNCTIONS_EACH(function, compilation->ir.module)
    list_if_missing(compilation->arena, function, &names);
    VARIABLES_EACH(variable, compilation->ir.module)
    list_if_missing(compilation->arena, variable, &names);
    return names;
}

IrValue find_symbol(LLVMModuleRef module, const char *name)
{
    IrValue function = LLVMGetNamedFunction(module, name);
    IrValue symbol = function ? function : LLVMGetNamedGlobal(module, name);
    return symbol ? symbol : LLVMGetNamedGlobalAlias(module, name, strlen(name));
}

LLVMModuleRef open_library(Compilation *compilation, const char *name)
{
    const char *path = abi_file(compilation->arena, compilation->abi, name, compilation->diagnostics);
    LLVMMemoryBufferRef contents;
    LLVMModuleRef library;
    char *message = NULL;
    if (!path)
        return NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &contents, &message) ||
        LLVMGetBitcodeModuleInContext2(compilation->ir.context, contents, &library)) {
        diagnostics_error(compilation->diagnostics, (Place){path, 0},
                          "cannot read this library; build or install it again");
        LLVMDisposeMessage(message);
        return NULL;
    }
    LLVMSetTarget(library, LLVMGetTarget(compilation->ir.module));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(compilation->ir.module));
    return library;
}

/* Returns whether it linked anything. */
static bool link_library(Compilation *compilation, const char *name)
{
    StringArray missing = missing_symbols(compilation);
    LLVMModuleRef library = missing.count ? open_library(compilation, name) : NULL;
    if (!library)
        return false;
    ARRAY_EACH (wanted, missing) {
        IrValue symbol = find_symbol(library, *wanted);
        if (symbol && !LLVMIsDeclaration(symbol) && !has_local_linkage(symbol))
            return shim_link_needed(compilation->ir.module, library);
    }
    LLVMDisposeModule(library);
    return false;
}

static void define_machine_facts(Compilation *compilation)
{
    VARIABLES_EACH(variable, compilation->ir.module)
    {
        const char *name = value_name(variable);
        if (!LLVMIsDeclaration(variable) || !has_prefix(name, HAS_PREFIX) ||
            !is_integer(LLVMGlobalGetValueType(variable)))
            continue;
        OperationId operation = machine_find_operation(compilation->machine, name + strlen(HAS_PREFIX));
        LLVMSetInitializer(variable, ir_constant(LLVMGlobalGetValueType(variable),
                                                 target_has(&compilation->target, operation)));
        LLVMSetGlobalConstant(variable, true);
        LLVMSetLinkage(variable, LLVMInternalLinkage);
    }
}

void link_libraries(Compilation *compilation)
{
    do
        link_library(compilation, "runtime.bc");
    while (link_library(compilation, "libc.bc"));
    define_machine_facts(compilation);
}

void prepare_function(Compilation *compilation, IrValue function)
{
    static const char *const BORROWED[] = {"target-cpu", "target-features", "tune-cpu", "no-builtins", "ssp",
                                           "sspstrong",  "sspreq",          "naked",    "probe-stack"};
    const Ir *ir = &compilation->ir;
    for (size_t index = 0; index < COUNT_OF(BORROWED); index++)
        remove_attribute(function, BORROWED[index]);
    /* Else the optimiser finds float operations in the integer code that emulates them. */
    ir_add_attribute(ir, function, "noimplicitfloat");
    if (compilation->level == LEVEL_OS && !has_attribute(function, "optnone")) {
        ir_add_attribute(ir, function, "optsize");
        ir_add_attribute(ir, function, "minsize");
    }
    if (!compilation->enables[OPTIMISE_INLINE] && !has_attribute(function, "alwaysinline") &&
        compilation->level != LEVEL_O0)
        ir_add_attribute(ir, function, "noinline");
    /* The scheduler knows a primary function by its name, which inlining would lose. */
    ARRAY_EACH (name, compilation->options->scheduler.primary_functions)
        if (!strcmp(*name, source_name(function))) {
            remove_attribute(function, "alwaysinline");
            ir_add_attribute(ir, function, "noinline");
        }
    if (LLVMHasPersonalityFn(function))
        run_function_passes(compilation, function, "lower-invoke,unreachableblockelim");
    LLVMSetPersonalityFn(function, NULL);
    lower_assembly(compilation, function);
    lower_builtins(compilation, function);
}

void link_routines(Compilation *compilation)
{
    LLVMModuleRef module = compilation->ir.module;
    Map known = {.arena = compilation->arena};
    DEFINITIONS_EACH(function, module)
    map_put_number(&known, (uintptr_t)function, 0);
    link_libraries(compilation);
    fold_facts(compilation);
    ValueArray added = {0};
    DEFINITIONS_EACH(function, module)
    if (map_get_number(&known, (uintptr_t)function) == NO_ID)
        ARRAY_PUSH(compilation->arena, added, function);
    ARRAY_EACH (function, added) {
        /* It keeps its name, for whatever asks for it later, but goes if nothing does. */
        if (!has_local_linkage(*function) && !is_shared_symbol(compilation, value_name(*function)))
            LLVMSetLinkage(*function, LLVMLinkOnceODRLinkage);
        /* Selection does not extend the arguments of a routine as C's callers do. */
        for (unsigned index = 1; index <= LLVMCountParams(*function); index++) {
            LLVMRemoveEnumAttributeAtIndex(*function, index, attribute_kind("signext"));
            LLVMRemoveEnumAttributeAtIndex(*function, index, attribute_kind("zeroext"));
        }
        prepare_function(compilation, *function);
        simplify_function(compilation, *function);
    }
}
