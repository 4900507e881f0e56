/* Chooses the loops that LLVM's vectoriser may take, and says why it left the others. Those of widen/ have
 * gone before. LLVM proves that each is legal, and makes the tests for overlap and the scalar loop for the
 * remainder.
 *
 * A loop of few trips is first left to be unrolled, since the loop around it usually fills the lanes better.
 * A loop that runs too seldom to pay for its second copy is left alone. So is one with an irregular address:
 * LLVM would gather its lanes one by one, or test for a step of one, and mostly run the scalar copy. */
#include "compile/ir/heat.h"
#include "compile/ir/loops.h"
#include "compile/ir/passes.h"
#include "compile/ir/scopes.h"
#include "compile/ir/vectors/builder.h"
#include "compile/ir/vectors/widen/widen.h"
#include "shim/evolution.h"
#include "shim/vectoriser.h"

#include <stdlib.h>
#include <string.h>

#define NOT_VECTORISED "the loop is not vectorised: "
#define LEFT_ALONE "llvm.loop.disable_nonforced"

typedef struct {
    Compilation *compilation;
    IrValue function;
    bool is_last_round;
    const char *reason; /* for the loop at hand */
} Round;

static void remark(const Round *round, Place place, const char *text)
{
    Compilation *compilation = round->compilation;
    if (!compilation->scheduling.wants_remarks || !place.line)
        return;
    /* A loop that was vectorised leaves a remainder, and one that was inlined leaves copies. */
    ARRAY_EACH (made, compilation->diagnostics->list)
        if (made->place.line == place.line && !strcmp(made->place.file, place.file) &&
            (!strcmp(made->message, text) || has_prefix(made->message, "the loop is vectorised")))
            return;
    place.file = arena_string(compilation->arena, place.file);
    diagnostics_add(compilation->diagnostics, SEVERITY_REMARK, place, "%s", text);
}

static const char *explain(const Round *round, const ShimRemark *heard)
{
    static const char *const REASONS[][2] = {
        {"CantReorderFPOps", "the order of its float operations would change; -ffast-math allows that"},
        {"CantReorderMemOps", "too many of its pointers may overlap; declare them restrict"},
        {"UnsafeDep", "a trip depends on what an earlier one stored"},
        {"CantIdentifyArrayBounds", "an address is not a fixed step from the last, and may meet a store"},
        {"NonReductionValueUsedOutsideLoop",
         "a value passes from trip to trip, and is no sum, minimum or the like"},
        {"CFGNotUnderstood", "it can be left in several ways"},
        {"CantVectorizeLibcall", "it calls a function"},
        {"CantVectorizeCall", "it calls a function"}};
    Arena *arena = round->compilation->scratch;
    VectorShape lacking = round->compilation->vectors->lacking;
    for (size_t index = 0; index < COUNT_OF(REASONS); index++)
        if (!strcmp(heard->name, REASONS[index][0]))
            return REASONS[index][1];
    if (!strcmp(heard->name, "VectorizationNotBeneficial")) {
        const char *name =
            lacking.family ? vector_name(arena, lacking.family, lacking.element_bits, lacking.lanes) : NULL;
        return name ? arena_format(arena, "the machine lacks %s", name) : "scalars are faster here";
    }
    const char *prefix = "loop not vectorized: ";
    return has_prefix(heard->message, prefix) ? arena_string(arena, heard->message + strlen(prefix)) : NULL;
}

static void listen(void *context, const ShimRemark *heard)
{
    Round *round = context;
    Arena *arena = round->compilation->scratch;
    Place place = {heard->file, heard->line};
    const char *lanes = strstr(heard->message, "width: ");
    if (heard->is_success && lanes) {
        lanes += strlen("width: ");
        remark(round, place,
               arena_format(arena, "the loop is vectorised, %.*s trips at a time",
                            (int)strspn(lanes, "0123456789"), lanes));
    } else if (!strstr(heard->message, "disabled")) {
        round->reason = round->reason ? round->reason : explain(round, heard);
        /* These close a loop's remarks, and have its own line. */
        if (strcmp(heard->name, "MissedDetails") != 0 &&
            strcmp(heard->name, "VectorizationNotBeneficial") != 0)
            return;
        if (round->is_last_round && round->reason)
            remark(round, place, arena_format(arena, NOT_VECTORISED "%s", round->reason));
    }
    round->reason = NULL;
    round->compilation->vectors->lacking = (VectorShape){0};
}

static void run_vectoriser(void *context)
{
    const Round *round = context;
    run_function_passes(round->compilation, round->function, "loop-vectorize<interleave-forced-only>");
}

typedef struct {
    double size;
    uint32_t guarded_stores;
    bool loads, fills, is_irregular;
    bool is_sparse, is_outer_sparse; /* some address leaves wide gaps, from trip to trip of this loop or the
                                        one around it */
} LoopSurvey;

static bool leaves_gaps(ShimEvolution *evolution, LLVMBasicBlockRef header, IrValue value, int64_t unit)
{
    ShimRecurrence recurrence;
    int64_t step;
    return !shim_recurrence(evolution, header, value, &recurrence) ||
           !shim_is_number(recurrence.step, &step) || llabs(step) > VECTORISE_WIDEST_STRIDE * unit;
}

/* A guess, from the parts of an address that the inner loop does not change. An integer counts elements. */
static bool leaves_outer_gaps(ShimEvolution *evolution, const LoopNest *nest, const SimpleLoop *loop,
                              IrValue part, int64_t size_bytes)
{
    uint32_t outer = nest->blocks[loop->header].outer_loop;
    if (!LLVMIsAInstruction(part))
        return false;
    if (!loop_contains(nest, loop, block_number(nest, LLVMGetInstructionParent(part))))
        return leaves_gaps(evolution, nest->blocks[outer].block, part,
                           is_integer(LLVMTypeOf(part)) ? 1 : size_bytes);
    bool has_gaps = false;
    for (int index = 0; index < LLVMGetNumOperands(part); index++)
        if (LLVMIsAPHINode(part)
                ? LLVMGetIncomingBlock(part, index) == nest->blocks[loop->preheader].block
                : LLVMIsAGetElementPtrInst(part) || LLVMGetInstructionOpcode(part) == LLVMAdd ||
                      LLVMGetInstructionOpcode(part) == LLVMOr)
            has_gaps |= leaves_outer_gaps(evolution, nest, loop, LLVMGetOperand(part, index), size_bytes);
    return has_gaps;
}

static bool has_simple_parent(const LoopNest *nest, const SimpleLoop *loop)
{
    ARRAY_EACH (other, nest->loops)
        if (other->header == nest->blocks[loop->header].outer_loop)
            return true;
    return false;
}

/* Whether the loop is better unrolled, so that the one around it can be vectorised. */
static bool is_better_unrolled(const ShimBlockFacts *header, LoopSurvey survey)
{
    if (!header->trip_count || header->trip_count > UNROLL_TRIP_LIMIT)
        return false;
    return survey.is_sparse ||
           header->trip_count < (survey.is_outer_sparse ? VECTORISE_LEAST_TRIPS / 2 : VECTORISE_LEAST_TRIPS);
}

static LoopSurvey survey_loop(const Compilation *compilation, ShimEvolution *evolution, const LoopNest *nest,
                              const SimpleLoop *loop)
{
    LoopSurvey survey = {0};
    ARRAY_EACH (block, loop->blocks)
        BLOCK_EACH(instruction, nest->blocks[*block].block)
        {
            bool stores = LLVMIsAStoreInst(instruction);
            ShimRecurrence address;
            int64_t step;
            survey.size += target_instruction_size(&compilation->target, instruction);
            if (!stores && !LLVMIsALoadInst(instruction))
                continue;
            IrValue stored = LLVMGetOperand(instruction, 0);
            IrValue pointer = LLVMGetOperand(instruction, stores);
            int64_t size_bytes =
                (int64_t)type_size_bytes(&compilation->ir, LLVMTypeOf(stores ? stored : instruction));
            survey.is_sparse |= leaves_gaps(evolution, nest->blocks[loop->header].block, pointer, size_bytes);
            survey.is_outer_sparse |= has_simple_parent(nest, loop) &&
                                      leaves_outer_gaps(evolution, nest, loop, pointer, size_bytes);
            survey.loads |= !stores;
            survey.guarded_stores += stores && !nest->runs_each_trip[*block];
            survey.fills |=
                stores && !(LLVMIsAInstruction(stored) &&
                            loop_contains(nest, loop, block_number(nest, LLVMGetInstructionParent(stored))));
            survey.is_irregular |=
                !shim_recurrence(evolution, nest->blocks[loop->header].block, pointer, &address) ||
                !shim_is_number(address.step, &step);
        }
    return survey;
}

/* NULL if the loop is worth a try. */
static const char *find_objection(const Round *round, const Heat *heat, const ShimBlockFacts *header,
                                  LoopSurvey survey)
{
    double trips = heat_of(heat, round->function)->calls * header->frequency;
    if (survey.is_irregular)
        return "an address does not move by a constant step";
    if (!heat_pays(round->compilation, heat, trips * survey.size * VECTORISE_GAIN, survey.size))
        return "it seems to run too seldom to pay for more code";
    if (!header->trip_count && header->outer_loop != NO_ID && !survey.loads && !survey.fills)
        return "an inner loop that neither reads nor fills memory is seldom long";
    return NULL;
}

typedef struct {
    ARRAY(ShimLoopMark) marks; /* for those that are to be left alone */
    bool has_candidate, has_branches;
} Candidates;

/* Among the innermost loops. The last look comes just before LLVM's vectoriser. */
static Candidates find_candidates(const Round *round, const Heat *heat, bool is_last_look)
{
    Compilation *compilation = round->compilation;
    LoopNest nest = find_loop_nest(compilation->scratch, round->function);
    ShimEvolution *evolution = shim_open_evolution(round->function);
    Candidates found = {0};
    ARRAY_EACH (loop, nest.loops) {
        const ShimBlockFacts *header = &nest.blocks[loop->header];
        if (!loop->is_innermost || shim_loop_has_property(block_end(&nest, loop->latch), IS_VECTORISED))
            continue;
        LoopSurvey survey = survey_loop(compilation, evolution, &nest, loop);
        const char *objection = find_objection(round, heat, header, survey);
        if (!objection && is_last_look && survey.size < survey.guarded_stores * VECTORISE_GUARDED_STORE_SIZE)
            objection = "it stores on one side of a branch, to memory that it may not write otherwise";
        if (objection && round->is_last_round && is_last_look)
            remark(round, value_place(compilation->scratch, block_end(&nest, loop->latch)),
                   arena_format(compilation->scratch, NOT_VECTORISED "%s", objection));
        if (objection || (is_better_unrolled(header, survey) && !round->is_last_round)) {
            ARRAY_PUSH(compilation->scratch, found.marks, (ShimLoopMark){header->block, LEFT_ALONE, 0});
        } else {
            found.has_candidate = true;
            found.has_branches |= loop->blocks.count > 1;
        }
    }
    shim_close_evolution(evolution);
    return found;
}

/* Widens some. Returns whether any innermost loop is left unmarked. */
static bool prepare_loops(const Round *round, const Heat *heat)
{
    Compilation *compilation = round->compilation;
    /* Then a[best] passes from trip to trip. */
    if (compilation->enables[OPTIMISE_CHOSEN_LOADS])
        reuse_chosen_loads(compilation, round->function);
    run_function_passes(compilation, round->function, "loop-simplify");
    /* A store on both sides of a branch becomes one, of a value that is chosen. */
    if (find_candidates(round, heat, false).has_branches)
        run_function_passes(compilation, round->function,
                            "simplifycfg<hoist-common-insts;sink-common-insts>,loop-simplify");
    WidenedArray widened = widen_loops(compilation, heat, round->function, round->is_last_round);
    ARRAY_EACH (loop, widened)
        remark(round, loop->place,
               arena_format(compilation->scratch, "the loop is vectorised, %u trips %sat a time", loop->lanes,
                            loop->is_around ? "of the one around it " : ""));
    Candidates left = find_candidates(round, heat, true);
    if (left.has_candidate && left.marks.count)
        shim_mark_loops(round->function, left.marks.items, left.marks.count);
    return left.has_candidate;
}

static void align_variable(Compilation *compilation, IrValue access)
{
    IrValue variable =
        LLVMIsAGlobalVariable(base_of(LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL)));
    LLVMTypeRef type = LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
    if (variable && is_vector(type) && has_local_linkage(variable) && !LLVMGetSection(variable))
        LLVMSetAlignment(variable, MAX(LLVMGetAlignment(variable), compilation->vectors->bits / 8));
}

static uint32_t count_vectors(IrValue function)
{
    uint32_t count = 0;
    INSTRUCTIONS_EACH(instruction, function)
    count +=
        is_vector(LLVMTypeOf(LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction));
    return count;
}

static ValueArray vectorise(Compilation *compilation, bool is_last_round)
{
    ValueArray changed = {0};
    if (!computes_on_vectors(compilation))
        return changed;
    Heat heat = estimate_heat(compilation);
    compilation->vectors->spare_bytes = spare_data_bytes(compilation);
    ARRAY_EACH (entry, heat.functions) {
        Round round = {
            .compilation = compilation, .function = entry->function, .is_last_round = is_last_round};
        if (!is_for_speed(entry->function) || has_attribute(entry->function, "cold"))
            continue;
        uint32_t before = count_vectors(entry->function);
        bool has_candidate = has_loops(entry->blocks, entry->block_count) && prepare_loops(&round, &heat);
        remove_attribute(entry->function, "noimplicitfloat");
        if (has_candidate) {
            shim_hear_vectoriser(compilation->ir.context, run_vectoriser, listen, &round);
            shim_unmark_loops(entry->function, LEFT_ALONE);
            confine_vectorisers_scopes(compilation, entry->function);
        }
        if (is_last_round)
            run_function_passes(compilation, entry->function, "slp-vectorizer");
        ir_add_attribute(&compilation->ir, entry->function, "noimplicitfloat");
        if (count_vectors(entry->function) == before)
            continue;
        ARRAY_PUSH(compilation->scratch, changed, entry->function);
        INSTRUCTIONS_EACH(access, entry->function)
        if (!compilation->vectors->is_unaligned && (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)))
            align_variable(compilation, access);
    }
    return changed;
}

ValueArray vectorise_long_loops(Compilation *compilation)
{
    return vectorise(compilation, false);
}

ValueArray vectorise_the_rest(Compilation *compilation)
{
    return vectorise(compilation, true);
}
