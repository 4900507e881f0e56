/* Runs the work-items of a GPU kernel side by side, where that seems faster. LLVM's vectoriser takes only
 * inner loops with regular addresses, and cannot know that work-items are independent.
 *
 * What must hold: the guest marked the loop, and so promises that no trip relies on another's stores. Each
 * lane makes its own work-item's loads, stores and calls, in their order. Those that do not fill all lanes
 * stay with the scalar loop.
 *
 * Each likely number of lanes is tried on a copy of the function, and lowered to the machine's operations. So
 * the choice knows what the machine lacks. */
#include "compile/ir/lockstep/lockstep.h"

#include "compile/ir/lockstep/row.h"
#include "compile/ir/passes.h"
#include "compile/ir/tuning.h"
#include "compile/ir/vectors/builder.h"
#include "support/bits.h"

#include <stdlib.h>

static const char TIDY[] = "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce,loop-mssa(licm)";

static uint32_t row_items(const Row *row)
{
    return row->most_items ? MIN(row->most_items, (uint32_t)LOCKSTEP_ROW_ITEMS) : LOCKSTEP_ROW_ITEMS;
}

/* Tells the optimiser how many work-items to expect of the scalar loop. */
static void expect_trips(const Row *row, uint32_t trips)
{
    bool repeats_if_true = LLVMGetSuccessor(row->latch, 0) != row->exit;
    set_odds(row->ir, row->latch, repeats_if_true ? trips - 1 : 1, repeats_if_true ? 1 : trips - 1);
}

/* Of a copy, which is gone afterwards. */
static double try_out(Compilation *compilation, IrValue function)
{
    IrValue copy = shim_clone_function(function);
    run_function_passes(compilation, copy, TIDY);
    expand_lane_operations(compilation, copy);
    lower_function_vectors(compilation, copy);
    double cycles = guess_call_cycles(compilation, copy);
    LLVMDeleteFunction(copy);
    return cycles;
}

static IrValue widened_copy(Compilation *compilation, IrValue function, uint32_t lanes)
{
    IrValue copy = shim_clone_function(function);
    Row row;
    read_row(compilation, copy, &row);
    plan_row(&row);
    expect_trips(&row, MAX(lanes / 2, 2U));
    LLVMBasicBlockRef header = row.nodes.items[0].block;
    shim_mark_loops(
        copy,
        (ShimLoopMark[]){{header, "llvm.loop.isvectorized", 1}, {header, "llvm.loop.unroll.disable", 0}}, 2);
    widen_row(&row, lanes, row_items(&row));
    LLVMAddTargetDependentFunctionAttr(copy, WIDENED_ATTRIBUTE, "");
    run_function_passes(compilation, copy, "unreachableblockelim,sroa");
    return copy;
}

/* Of the narrowest elements that can be loaded or stored whole, or else of a word. */
static uint32_t narrowest_bytes(const Row *row)
{
    uint64_t size_bytes = sizeof(uint32_t);
    INSTRUCTIONS_EACH(access, row->function)
    if (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) {
        bool stores = LLVMIsAStoreInst(access);
        uint64_t own = type_size_bytes(row->ir, LLVMTypeOf(stores ? LLVMGetOperand(access, 0) : access));
        size_bytes = shape_of(row, LLVMGetOperand(access, stores)).stride ? MIN(size_bytes, own) : size_bytes;
    }
    return (uint32_t)size_bytes;
}

/* More lanes than a register has words soon run out of registers, so they only serve to fill one with narrow
 * elements. */
static uint32_t most_lanes(const Row *row)
{
    uint64_t private_bytes = 0;
    ARRAY_EACH (variable, row->variables)
        private_bytes += variable_stride(row, *variable);
    uint32_t lanes = MIN(row->compilation->vectors->bits / 8 / narrowest_bytes(row), row_items(row));
    return private_bytes ? MIN(lanes, LOCKSTEP_PRIVATE_BYTES / private_bytes) : lanes;
}

static double scalar_cycles(Compilation *compilation, IrValue function)
{
    IrValue copy = shim_clone_function(function);
    Row row;
    read_row(compilation, copy, &row);
    expect_trips(&row, MAX(row_items(&row), 2U));
    double cycles = try_out(compilation, copy);
    LLVMDeleteFunction(copy);
    return cycles;
}

/* Returns 1 for scalars. The tests set the variable, to reach what would not pay. */
static uint32_t choose_lanes(const Row *row)
{
    Compilation *compilation = row->compilation;
    const char *forced = getenv("TTA_LOCKSTEP_LANES");
    if (forced)
        return 1U << bits_length(MIN(strtoul(forced, NULL, 10), (unsigned long)LANE_LIMIT) / 2);
    uint32_t most = most_lanes(row), words = MAX(compilation->vectors->bits / 32, 2U), best = 1;
    double least = scalar_cycles(compilation, row->function) / LOCKSTEP_LEAST_GAIN;
    for (uint32_t lanes = MIN(words, 1U << bits_length(most / 2));
         lanes > 1 && lanes <= most && lanes * row->shapes.count <= LOCKSTEP_SIZE_LIMIT * words; lanes *= 2) {
        IrValue copy = widened_copy(compilation, row->function, lanes);
        double cycles = try_out(compilation, copy);
        LLVMDeleteFunction(copy);
        if (cycles < least) {
            best = lanes;
            least = cycles / LOCKSTEP_DOUBLING_GAIN;
        }
    }
    return best;
}

static bool has_variables(IrValue function)
{
    BLOCK_EACH(variable, LLVMGetEntryBasicBlock(function))
    if (LLVMIsAAllocaInst(variable))
        return true;
    return false;
}

static void widen_function(Compilation *compilation, IrValue function)
{
    const char *name = arena_string(compilation->scratch, value_name(function));
    IrValue prepared = shim_clone_function(function);
    /* An address in a variable differs between lanes, and must stay in the loop. */
    run_function_passes(compilation, prepared,
                        has_variables(prepared) ? "unreachableblockelim"
                                                : "unreachableblockelim,loop-mssa(licm),early-cse");
    merge_joined_expressions(compilation, prepared);
    run_function_passes(compilation, prepared, "adce,loop-simplify,lcssa");
    Row row;
    const char *objection = read_row(compilation, prepared, &row);
    if (!objection)
        plan_row(&row);
    uint32_t lanes = objection ? 1 : choose_lanes(&row);
    IrValue best = lanes > 1 ? widened_copy(compilation, prepared, lanes) : NULL;
    LLVMDeleteFunction(prepared);
    if (compilation->scheduling.wants_remarks)
        diagnostics_add(compilation->diagnostics, SEVERITY_REMARK, NOWHERE, "the work-items of '%s' run %s",
                        source_name(function),
                        best ? arena_format(compilation->scratch, "%u at a time", lanes)
                             : arena_format(compilation->scratch, "one by one: %s",
                                            objection ? objection : "that seems faster"));
    if (!best)
        return;
    LLVMReplaceAllUsesWith(function, best);
    LLVMDeleteFunction(function);
    set_value_name(best, name);
}

void widen_work_items(Compilation *compilation)
{
    ValueArray rows = {0};
    if (!computes_on_vectors(compilation))
        return;
    DEFINITIONS_EACH(function, compilation->ir.module)
    if (is_for_speed(function) && find_row_test(&compilation->ir, function))
        ARRAY_PUSH(compilation->scratch, rows, function);
    ARRAY_EACH (function, rows)
        widen_function(compilation, *function);
}
