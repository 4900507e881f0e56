/* The passes on IR, in one table. With TTA_VERIFY_PASSES=1 in the environment, LLVM's verifier runs after
 * each. */
#include "compile/ir/heat.h"
#include "compile/ir/instructions.h"
#include "compile/ir/lockstep/lockstep.h"
#include "compile/ir/passes.h"
#include "compile/ir/profile.h"
#include "compile/ir/vectors/vectors.h"
#include "support/bits.h"

#include <assert.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

#define COMBINE "instcombine<no-verify-fixpoint>"
#define TIDY "simplifycfg<switch-range-to-icmp>"

/* No pipeline here may find library functions in loops: each also runs on the routines that define them. */
static const char SIMPLIFY[] =
    "sroa,early-cse," TIDY "," COMBINE ",jump-threading,correlated-propagation," TIDY
    ",loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion),gvn,sccp,bdce," COMBINE ",dse,adce," TIDY;
static const char FOLD[] = "sroa,early-cse<memssa>," COMBINE "," TIDY;

static void run_passes(Compilation *compilation, IrValue function, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, false);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
    LLVMPassBuilderOptionsSetSLPVectorization(options, false);
    if (compilation->level != LEVEL_OS)
        LLVMPassBuilderOptionsSetInlinerThreshold(options,
                                                  (int)(LLVM_INLINE_THRESHOLD * compilation->growth));
    LLVMErrorRef error = function
                             ? LLVMRunPassesOnFunction(function, passes, compilation->generator, options)
                             : LLVMRunPasses(compilation->ir.module, passes, compilation->generator, options);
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

void simplify_function(Compilation *compilation, IrValue function)
{
    /* This folds the tests of what the machine has, and obeys pragmas. */
    run_passes(compilation, function, "early-cse," COMBINE "," TIDY ",loop(loop-rotate,loop-unroll-full)");
    run_passes(compilation, function, SIMPLIFY);
}

/* A routine may need other routines. */
static void emulate(Compilation *compilation)
{
    Map lowered = {.arena = compilation->scratch};
    for (bool is_done = false; !is_done && !compilation->diagnostics->error_count;) {
        is_done = true;
        DEFINITIONS_EACH(function, compilation->ir.module)
        {
            if (map_get_number(&lowered, (uintptr_t)function) != NO_ID)
                continue;
            map_put_number(&lowered, (uintptr_t)function, 0);
            gather_fixed_objects(compilation, function);
            lower_traps(compilation, function);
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
    Step model = {.opcode = MACHINE_OPERATION,
                  .operation = target_word_operation(&compilation->target, OPERATION_ABS),
                  .unit = NO_ID};
    INSTRUCTIONS_EACH(call, function)
    if (is_intrinsic_call(call, "llvm.abs") && LLVMTypeOf(call) == ir->address) {
        ir_before(ir, call);
        replace_instruction(call, call_instruction(compilation, "abs", &model, EFFECTS_NONE, ir->address,
                                                   IR_VALUES(LLVMGetOperand(call, 0))));
    }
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

void simplify_program(Compilation *compilation)
{
    DEFINITIONS_EACH(function, compilation->ir.module)
    {
        keep_unroll_pragmas(compilation, function);
        limit_inlined_frames(compilation, function);
    }
    /* LLVM's O3 copies a loop for each way of a test that does not change in it, however cold the loop is. */
    bool has_room = compilation->level == LEVEL_O3 && compilation->cold_share == 0;
    const char *level = has_room                         ? "O3"
                        : compilation->level == LEVEL_OS ? "Oz"
                        : compilation->level == LEVEL_O1 ? "O1"
                                                         : "O2";
    run_module_passes(compilation, arena_format(compilation->scratch, "thinlto-pre-link<%s>", level));
}

static void scalarise(Compilation *compilation)
{
    align_objects(compilation);
    run_module_passes(compilation,
                      arena_format(compilation->scratch,
                                   "globalopt,constmerge,function(lower-constant-intrinsics,float2int,loop("
                                   "loop-rotate,loop-deletion),"
                                   "div-rem-pairs,%s" COMBINE ",infer-alignment)",
                                   computes_on_vectors(compilation) ? "" : "scalarizer<load-store>,"));
}

static void lower_and_emulate_vectors(Compilation *compilation)
{
    if (lower_vectors(compilation))
        emulate(compilation);
}

/* A product with a counter is better a sum than a call. */
static void reduce_emulated_products(Compilation *compilation, IrValue function)
{
    if (!target_can_multiply(&compilation->target))
        reduce_strength(compilation, function);
}

static uint32_t count_warm_functions(const Compilation *compilation)
{
    uint32_t count = 0;
    DEFINITIONS_EACH(function, compilation->ir.module)
    count += !has_attribute(function, "cold");
    return count;
}

static void emulate_program(Compilation *compilation)
{
    choose_emulation_tables(compilation);
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (compilation->level != LEVEL_O0)
        expose_small_operands(compilation, function);
    uint32_t before = count_warm_functions(compilation);
    emulate(compilation);
    compilation->has_routines = count_warm_functions(compilation) > before;
}

static ValueArray inline_hot_routines(Compilation *compilation)
{
    return compilation->has_routines ? inline_hot_calls(compilation) : (ValueArray){0};
}

static void weigh_counted_loops(Compilation *compilation)
{
    estimate_heat(compilation);
}

typedef enum {
    ALWAYS,
    AT_O0,
    ABOVE_O0,
    IF_ENABLED,          /* by the pass's switch */
    IF_ENABLED_AND_ROOM, /* and code may be spent on speed */
} Condition;

/* At most one of the three functions is set. */
typedef struct {
    const char *name; /* for --print-after */
    Condition when;
    Optimisation optimisation; /* for --disable, if `when` asks for it */
    void (*on_module)(Compilation *compilation);
    void (*on_function)(Compilation *compilation, IrValue function);
    ValueArray (*on_hot_code)(Compilation *compilation);
    /* A pipeline of LLVM's that follows: on the functions that `on_hot_code` changed, or else on the module.
     */
    const char *then;
} Pass;

static const Pass PASSES[] = {
    {"link", ALWAYS, .on_module = link_program},
    {"promote", AT_O0,
     .then = "always-inline,function(lower-expect,mem2reg,lower-constant-intrinsics,scalarizer<load-store>)"},
    {"make-room", ABOVE_O0, .on_module = make_room},
    {"lockstep", IF_ENABLED_AND_ROOM, OPTIMISE_VECTORISE, .on_module = widen_work_items},
    {"simplify", ABOVE_O0, .on_module = simplify_program},
    {"profile", ABOVE_O0, .on_module = read_profile},
    {"odds", IF_ENABLED, OPTIMISE_ODDS, .on_function = guess_odds},
    {"size-by-heat", ABOVE_O0, .on_module = shrink_cold_functions},
    {"specialise", IF_ENABLED_AND_ROOM, OPTIMISE_SPECIALISE, .on_module = specialise_for_callees},
    {"state-machines", IF_ENABLED_AND_ROOM, OPTIMISE_STATE_MACHINES, .on_hot_code = thread_state_machines,
     .then = FOLD},
    {"inline", IF_ENABLED_AND_ROOM, OPTIMISE_INLINE, .on_hot_code = inline_hot_calls, .then = SIMPLIFY},
    {"pragmas", ABOVE_O0,
     .then = "globalopt,globaldce,function(loop-unroll<O1;no-partial;no-peeling;no-upperbound>)"},
    {"vectorise-loops", IF_ENABLED_AND_ROOM, OPTIMISE_VECTORISE, .on_hot_code = vectorise_long_loops,
     .then = SIMPLIFY},
    {"unroll-inner", IF_ENABLED_AND_ROOM, OPTIMISE_UNROLL, .on_hot_code = unroll_whole_loops,
     .then = SIMPLIFY},
    {"unroll", IF_ENABLED_AND_ROOM, OPTIMISE_UNROLL, .on_hot_code = unroll_whole_loops, .then = SIMPLIFY},
    {"vectorise", IF_ENABLED_AND_ROOM, OPTIMISE_VECTORISE, .on_hot_code = vectorise_the_rest,
     .then = SIMPLIFY},
    {"scalarise", ABOVE_O0, .on_module = scalarise},
    {"chosen-loads", IF_ENABLED, OPTIMISE_CHOSEN_LOADS, .on_function = reuse_chosen_loads},
    {"custom-operations", IF_ENABLED, OPTIMISE_CUSTOM_OPERATIONS, .on_module = select_custom_operations},
    {"accumulators", IF_ENABLED, OPTIMISE_ACCUMULATORS, .on_function = split_accumulators},
    {"tables", IF_ENABLED_AND_ROOM, OPTIMISE_TABLES, .on_hot_code = tabulate_hot_functions, .then = FOLD},
    {"reduce-products", IF_ENABLED, OPTIMISE_STRENGTH_REDUCTION, .on_function = reduce_emulated_products},
    {"emulate", ALWAYS, .on_module = emulate_program},
    {"inline-routines", IF_ENABLED_AND_ROOM, OPTIMISE_INLINE, .on_hot_code = inline_hot_routines,
     .then = SIMPLIFY},
    {"overlap", IF_ENABLED_AND_ROOM, OPTIMISE_OVERLAP, .on_hot_code = separate_streams,
     .then = "loop-mssa(licm)," COMBINE "," TIDY},
    {"unroll-in-part", IF_ENABLED_AND_ROOM, OPTIMISE_UNROLL, .on_hot_code = unroll_in_part, .then = FOLD},
    {"drop-unused", ALWAYS, .then = "globaldce"},
    {"merge-paths", ABOVE_O0,
     .then = "function(loop-mssa(licm),instsimplify,simplifycfg<switch-range-to-icmp;switch-to-lookup;"
             "no-keep-loops;hoist-common-insts;sink-common-insts>)"},
    {"expand-lanes", ABOVE_O0, .on_function = expand_lane_operations},
    {"lower-vectors", ALWAYS, .on_module = lower_and_emulate_vectors},
    {"strength-reduction", IF_ENABLED, OPTIMISE_STRENGTH_REDUCTION, .on_function = reduce_strength},
    {"hoist", ABOVE_O0, .then = "function(early-cse,loop-mssa(licm))"},
    {"sibling-loads", IF_ENABLED, OPTIMISE_SIBLING_LOADS, .on_function = hoist_sibling_loads},
    {"absolute-values", ABOVE_O0, .on_function = hide_absolute_values},
    {"loop-odds", ABOVE_O0, .on_module = weigh_counted_loops},
    {"vector-constants", ALWAYS, .on_function = lower_vector_constants},
    {"own-places", IF_ENABLED_AND_ROOM, OPTIMISE_ALIAS_ANALYSIS, .on_module = keep_locals_apart},
    {"stack", ALWAYS, .on_function = lower_stack},
};

const char *ir_pass_name(uint32_t index)
{
    return index < COUNT_OF(PASSES) ? PASSES[index].name : NULL;
}

static bool is_wanted(const Compilation *compilation, const Pass *pass)
{
    switch (pass->when) {
    case AT_O0:
        return compilation->level == LEVEL_O0;
    case ABOVE_O0:
        return compilation->level != LEVEL_O0;
    case IF_ENABLED:
        return compilation->enables[pass->optimisation];
    case IF_ENABLED_AND_ROOM:
        return compilation->enables[pass->optimisation] && compilation->growth > 0;
    default:
        return true;
    }
}

static void run_pass(Compilation *compilation, const Pass *pass)
{
    if (pass->on_hot_code) {
        ValueArray changed = pass->on_hot_code(compilation);
        ARRAY_EACH (function, changed)
            run_function_passes(compilation, *function, pass->then);
        return;
    }
    if (pass->on_module)
        pass->on_module(compilation);
    if (pass->on_function)
        DEFINITIONS_EACH(function, compilation->ir.module)
    pass->on_function(compilation, function);
    if (pass->then)
        run_module_passes(compilation, pass->then);
}

static void verify(Compilation *compilation, const Pass *pass)
{
    const char *setting = getenv("TTA_VERIFY_PASSES");
    char *message = NULL;
    if (setting && !strcmp(setting, "1") &&
        LLVMVerifyModule(compilation->ir.module, LLVMReturnStatusAction, &message))
        diagnostics_error(compilation->diagnostics, NOWHERE,
                          "internal error: the IR is not valid after '%s': %s", pass->name, message);
    LLVMDisposeMessage(message);
}

static void print_if_asked(Compilation *compilation, const Pass *pass)
{
    Text *dump = dump_after(compilation, pass->name);
    if (!dump)
        return;
    char *text = LLVMPrintModuleToString(compilation->ir.module);
    text_append(dump, text);
    LLVMDisposeMessage(text);
}

void optimise_program(Compilation *compilation)
{
    for (const Pass *pass = PASSES; pass < PASSES + COUNT_OF(PASSES); pass++) {
        ArenaMark start = arena_mark(compilation->scratch);
        if (is_wanted(compilation, pass))
            run_pass(compilation, pass);
        arena_release(compilation->scratch, start);
        if (compilation->diagnostics->error_count)
            return;
        verify(compilation, pass);
        print_if_asked(compilation, pass);
    }
}

void optimise_routines(Compilation *compilation)
{
    link_routines(compilation);
    emulate(compilation);
    DEFINITIONS_EACH(function, compilation->ir.module)
    lower_stack(compilation, function);
}
