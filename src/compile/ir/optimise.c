/* The order of the work on IR. */
#include "compile/ir/heat.h"
#include "compile/ir/instructions.h"
#include "compile/ir/passes.h"
#include "support/bits.h"

#include <assert.h>
#include <llvm-c/Transforms/PassBuilder.h>

#define COMBINE "instcombine<no-verify-fixpoint>"
#define TIDY "simplifycfg<switch-range-to-icmp>"

/* No pipeline here may find library functions in loops: each also runs on the routines that define them. */
static const char SIMPLIFY[] =
    "sroa,early-cse," TIDY "," COMBINE ",jump-threading,correlated-propagation," TIDY
    ",loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion),gvn,sccp,bdce," COMBINE ",dse,adce," TIDY;
static const char FOLD[] = "sroa,early-cse<memssa>," COMBINE "," TIDY;
static const char FINISH[] =
    "lower-constant-intrinsics,float2int,loop(loop-rotate,loop-deletion),div-rem-pairs,"
    "scalarizer<load-store>," COMBINE ",infer-alignment";

static void run_passes(Compilation *compilation, IrValue function, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, false);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
    LLVMPassBuilderOptionsSetSLPVectorization(options, false);
    if (compilation->level != LEVEL_OS)
        LLVMPassBuilderOptionsSetInlinerThreshold(options, (int)(100 * compilation->growth));
    LLVMErrorRef error =
        function ? LLVMRunPassesOnFunction(function, passes, compilation->target.generator, options)
                 : LLVMRunPasses(compilation->ir.module, passes, compilation->target.generator, options);
    LLVMDisposePassBuilderOptions(options);
    assert(!error);
}

void run_module_passes(Compilation *compilation, const char *passes)
{
    run_passes(compilation, NULL, passes);
}

void run_function_passes(Compilation *compilation, IrValue function, const char *passes)
{
    run_passes(compilation, function, passes);
}

static void run_on_each(Compilation *compilation, ValueArray functions, const char *passes)
{
    ARRAY_EACH (function, functions)
        if (!has_attribute(*function, "optnone"))
            run_passes(compilation, *function, passes);
}

void simplify_function(Compilation *compilation, IrValue function)
{
    /* This folds the tests of what the machine has, and obeys pragmas. */
    run_passes(compilation, function, "early-cse," COMBINE "," TIDY ",loop(loop-rotate,loop-unroll-full)");
    run_passes(compilation, function, SIMPLIFY);
}

static void finish_stage(Compilation *compilation, const char *name)
{
    Text *dump = dump_after(compilation, name);
    if (!dump)
        return;
    char *text = LLVMPrintModuleToString(compilation->ir.module);
    text_append(dump, text);
    LLVMDisposeMessage(text);
}

/* A routine may need other routines. */
static void emulate(Compilation *compilation)
{
    Map lowered = {.arena = compilation->arena};
    for (bool is_done = false; !is_done && !compilation->diagnostics->error_count;) {
        is_done = true;
        DEFINITIONS_EACH(function, compilation->ir.module)
        {
            if (map_get_number(&lowered, (uintptr_t)function) != NO_ID)
                continue;
            map_put_number(&lowered, (uintptr_t)function, 0);
            lower_stack_and_traps(compilation, function);
            lower_block_operations(compilation, function);
            /* A remainder by a constant leaves a product behind. */
            while (emulate_operations(compilation, function))
                ;
            is_done = false;
        }
        if (!is_done)
            link_routines(compilation);
    }
}

/* LLVM's selection would turn the absolute value of a difference into a maximum less a minimum. */
static void hide_absolute_values(Compilation *compilation, IrValue function)
{
    const Ir *ir = &compilation->ir;
    MachineInstruction model = {.opcode = MACHINE_OPERATION,
                                .operation = target_word_operation(&compilation->target, OPERATION_ABS),
                                .unit = NO_ID};
    INSTRUCTIONS_EACH(call, function)
    if (is_intrinsic_call(call, "llvm.abs") && LLVMTypeOf(call) == ir->address) {
        ir_before(ir, call);
        replace_instruction(call, call_instruction(compilation, "abs", &model, EFFECTS_NONE, ir->address,
                                                   IR_VALUES(LLVMGetOperand(call, 0))));
    }
}

static void prepare_for_selection(Compilation *compilation)
{
    run_module_passes(compilation, "globaldce");
    if (compilation->level == LEVEL_O0)
        return;
    run_module_passes(compilation, "function(loop-mssa(licm),instsimplify,"
                                   "simplifycfg<switch-range-to-icmp;switch-to-lookup;no-keep-loops;hoist-"
                                   "common-insts;sink-common-insts>)");

    DEFINITIONS_EACH(function, compilation->ir.module)
    reduce_strength(compilation, function);
    run_module_passes(compilation, "function(early-cse,loop-mssa(licm))");
    DEFINITIONS_EACH(function, compilation->ir.module)
    hide_absolute_values(compilation, function);
    estimate_heat(compilation); /* for the odds that it leaves on counted loops */
}

/* So that neighbouring bytes can be moved as words. */
static void align_objects(Compilation *compilation)
{
    unsigned word_bytes = compilation->abi.word_bits / 8;
    VARIABLES_EACH(variable, compilation->ir.module)
    if (has_local_linkage(variable) && !LLVMGetSection(variable) && LLVMGetAlignment(variable) &&
        type_size_bytes(&compilation->ir, LLVMGlobalGetValueType(variable)) >= 4 * word_bytes)
        LLVMSetAlignment(variable, MAX(LLVMGetAlignment(variable), word_bytes));
    DEFINITIONS_EACH(function, compilation->ir.module)
    BLOCK_EACH(object, LLVMGetEntryBasicBlock(function))
    if (LLVMIsAAllocaInst(object) &&
        type_size_bytes(&compilation->ir, LLVMGetAllocatedType(object)) >= word_bytes)
        LLVMSetAlignment(object, MAX(LLVMGetAlignment(object), word_bytes));
}

static void guess_all_odds(Compilation *compilation)
{
    run_module_passes(compilation, "function(loop-simplify)");
    DEFINITIONS_EACH(function, compilation->ir.module)
    guess_odds(compilation, function);
}

static void optimise_without_machine(Compilation *compilation)
{
    DEFINITIONS_EACH(function, compilation->ir.module)
    keep_unroll_pragmas(compilation, function);
    const char *level = compilation->level == LEVEL_OS ? "Oz" : compilation->level == LEVEL_O1 ? "O1" : "O2";
    run_module_passes(compilation, arena_format(compilation->arena, "thinlto-pre-link<%s>", level));
    if (specialise_for_callees(compilation))
        run_module_passes(compilation, "globaldce,deadargelim");
    guess_all_odds(compilation);
    finish_stage(compilation, "simplify");

    run_on_each(compilation, inline_hot_calls(compilation), SIMPLIFY);
    run_module_passes(compilation,
                      "globalopt,globaldce,function(loop-unroll<O1;no-partial;no-peeling;no-upperbound>)");
    finish_stage(compilation, "inline");
    /* Each round may leave an outer loop innermost. */
    for (int round = 0; round < 2; round++) {
        ValueArray changed = unroll_hot_loops(compilation, UNROLL_WHOLE_LOOPS);
        run_on_each(compilation, changed, SIMPLIFY);
        if (!changed.count)
            break;
    }
    align_objects(compilation);
    run_module_passes(compilation,
                      arena_format(compilation->arena, "globalopt,constmerge,function(%s)", FINISH));
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (compilation->enables[OPTIMISE_CHOSEN_LOADS] && is_for_speed(function) &&
        reuse_chosen_loads(compilation, function))
        run_passes(compilation, function, "dce");
    finish_stage(compilation, "unroll");
}

void optimise_program(Compilation *compilation)
{
    bool optimises = compilation->level != LEVEL_O0;
    finish_stage(compilation, "link");
    if (optimises)
        optimise_without_machine(compilation);
    else
        run_module_passes(
            compilation,
            "always-inline,function(lower-expect,mem2reg,lower-constant-intrinsics,scalarizer<load-store>)");
    if (optimises && compilation->enables[OPTIMISE_CUSTOM_OPERATIONS])
        select_custom_operations(compilation);

    run_on_each(compilation, tabulate_hot_functions(compilation), FOLD);
    /* A product with a counter is better a sum than a call. */
    if (!target_can_multiply(&compilation->target))
        DEFINITIONS_EACH(function, compilation->ir.module)
    reduce_strength(compilation, function);
    choose_emulation_tables(compilation);
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (optimises)
        expose_small_operands(compilation, function);
    Map known = {.arena = compilation->arena};
    DEFINITIONS_EACH(function, compilation->ir.module) map_put_number(&known, (uintptr_t)function, 0);
    emulate(compilation);
    bool has_routines = false;
    DEFINITIONS_EACH(function, compilation->ir.module)
    has_routines |= map_get_number(&known, (uintptr_t)function) == NO_ID && !has_attribute(function, "cold");
    if (has_routines)
        run_on_each(compilation, inline_hot_calls(compilation), SIMPLIFY);
    finish_stage(compilation, "emulate");
    run_on_each(compilation, separate_streams(compilation), "loop-mssa(licm)," COMBINE "," TIDY);

    run_on_each(compilation, unroll_hot_loops(compilation, UNROLL_IN_PART), FOLD);
    prepare_for_selection(compilation);
    finish_stage(compilation, "strength-reduction");
}

void optimise_routines(Compilation *compilation)
{
    link_routines(compilation);
    emulate(compilation);
}
