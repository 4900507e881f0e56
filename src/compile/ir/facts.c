/* What the library asks about the whole program, through TTA_PROGRAM() of ttaruntime.h. The answers are
 * folded at every level, so a program carries only the parts of the library that it can reach.
 *
 * A fact that switches a part off must be false only where no run can need that part. */
#include "compile/ir/formats.h"
#include "compile/ir/passes.h"
#include "compile/ir/vectors/builder.h"

#include <string.h>

void state_fact(Compilation *compilation, const char *name)
{
    map_put_name(&compilation->facts, name, 0);
}

bool is_fact(const Compilation *compilation, const char *name)
{
    return map_get_name(&compilation->facts, name) != NO_ID;
}

static bool is_imported(const Compilation *compilation, const char *name)
{
    IrValue symbol = find_symbol(compilation->ir.module, name);
    return symbol && LLVMIsDeclaration(symbol) && LLVMGetFirstUse(symbol);
}

/* Without these operations, a guest's vectors would spend more time moving between lanes and scalars than
 * they save. */
static bool has_128_bit_units(Compilation *compilation)
{
    VectorBuilder builder = vector_builder(compilation);
    return compilation->enables[OPTIMISE_VECTORISE] && computes_on_vectors(compilation) &&
           builder.units->bits == 128 && vector_has(&builder, VECTOR_SHUFFLE, 8) &&
           vector_has(&builder, VECTOR_AND, 8) && vector_has(&builder, VECTOR_ADD, 32);
}

void survey_own_code(Compilation *compilation)
{
    if (is_imported(compilation, "__errno") || is_imported(compilation, "perror") ||
        is_imported(compilation, "_perror_r"))
        state_fact(compilation, "reads_errno");
    if (!compilation->options->has_no_host)
        state_fact(compilation, "uses_host");
    if (compilation->level == LEVEL_OS)
        state_fact(compilation, "is_small");
    if (has_128_bit_units(compilation))
        state_fact(compilation, "has_128_bit_units");
}

/* A `_write` that itself prints cannot also be where printing goes. */
void survey_hooks(Compilation *compilation)
{
    LLVMModuleRef module = compilation->ir.module;
    IrValue write = LLVMGetNamedFunction(module, "_write"), use = LLVMGetNamedFunction(module, OWN_WRITE);
    if (!is_fact(compilation, "defines__write") || !write || LLVMCountParams(write) != 3)
        return;
    Map reached = functions_reached(compilation->arena, write);
    if (map_get_number(&reached, (uintptr_t)LLVMGetNamedFunction(module, "putchar")) != NO_ID)
        return;
    state_fact(compilation, "has_own_console");
    if (use)
        LLVMReplaceAllUsesWith(use, write);
}

void survey_printing(Compilation *compilation)
{
    if (passes_variadic_floats(compilation))
        state_fact(compilation, "prints_floats");
    if (may_print_rare_formats(compilation))
        state_fact(compilation, "prints_rare_formats");
}

void fold_facts(Compilation *compilation)
{
    ValueArray askers = {0};
    VARIABLES_EACH(variable, compilation->ir.module)
    {
        if (!LLVMIsDeclaration(variable) || !has_prefix(value_name(variable), FACT_PREFIX))
            continue;
        bool holds = is_fact(compilation, value_name(variable) + strlen(FACT_PREFIX));
        for (LLVMUseRef use; (use = LLVMGetFirstUse(variable)) && LLVMIsALoadInst(LLVMGetUser(use));) {
            IrValue load = LLVMGetUser(use);
            ARRAY_PUSH(compilation->arena, askers, enclosing_function(load));
            replace_instruction(load, ir_constant(LLVMTypeOf(load), holds));
        }
        if (!LLVMGetFirstUse(variable))
            LLVMDeleteGlobal(variable);
    }
    ARRAY_EACH (function, askers)
        run_function_passes(compilation, *function, "sccp,simplifycfg");
}
