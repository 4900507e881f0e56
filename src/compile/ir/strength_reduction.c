/* Strength reduction, for machines whose loads and stores add no offset.
 *
 * Every value that grows by a fixed step in each trip is thrown away, and built again at its uses from the
 * cheapest set of induction variables. Values at constant distances form a family. A family either has a
 * variable of its own, or is derived from that of another; one addition a trip is the least that either
 * costs. An exit test with a known count needs no variable: it compares one that is there anyway.
 * A narrow counter becomes the low bits of a word, which needs no mask in each trip.
 *
 * What must hold:
 * - All that is built wraps around as the machine does, and promises nothing else.
 * - The variable that ends a loop has another value in each trip up to the last. Either the count is too
 *   small for it to wrap, or every trip uses it as an address, and so no run gets as far as that. The count
 *   may still be larger, if the loop can end in another way first; then it is cut to the longest run.
 * - A variable starts from a value that is set on every path, though the source may not need that;
 * shim_expand sees to it.
 * - A pointer is never derived from a pointer to another object, which would mislead alias analysis. */
#include "compile/ir/loops.h"
#include "compile/ir/passes.h"
#include "compile/ir/tuning.h"
#include "shim/evolution.h"
#include "support/bits.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { FAMILY_LIMIT = 40 };
/* Steps up to this pass through every page of memory before they wrap. */
enum { SWEEPING_STEP_BYTES = 1 << 16 };

typedef struct {
    IrValue user;
    uint32_t operand, block;
    int64_t distance; /* from the start of its family */
    double frequency; /* in a trip */
} Use;

typedef struct {
    ShimRecurrence recurrence;
    ARRAY(Use) uses;
    double frequency;  /* of its most used member, or two, which a variable of its own gives for nothing */
    bool is_addressed; /* in every trip */
    bool is_stored_to, is_chosen;
    IrValue variable, next;
} Family;

typedef struct {
    IrValue test;
    uint32_t block;
    ShimExpression count;
    uint64_t most;
    bool is_only_end;
} Exit;

typedef struct {
    Compilation *compilation;
    const LoopNest *nest;
    const SimpleLoop *loop;
    ShimEvolution *evolution;
    ValueArray old; /* every recurrence, and the exit test that is replaced */
    ARRAY(ShimRecurrence) recurrences;
    Map positions; /* in both */
    ARRAY(Family) families;
    Exit exit;
    bool is_for_size;
    double set_up, keeping; /* in operations a trip: one before the loop, and a register */
} Reduction;

/* How a family is computed from a variable: rest + factor * variable. */
typedef struct {
    int64_t factor;
    IrValue base;
    ShimExpression rest;
    bool is_immediate; /* the rest needs no register */
} Derivation;

static bool is_old(const Reduction *reduction, IrValue value)
{
    return map_get_number(&reduction->positions, (uintptr_t)value) != NO_ID;
}

static void find_recurrences(Reduction *reduction)
{
    const LoopNest *nest = reduction->nest;
    Arena *arena = reduction->compilation->scratch;
    ARRAY_EACH (block, reduction->loop->blocks)
        BLOCK_EACH(instruction, nest->blocks[*block].block)
        {
            ShimRecurrence recurrence;
            int64_t step;
            if (LLVMIsACallInst(instruction) || LLVMIsALoadInst(instruction) ||
                is_integer_of(LLVMTypeOf(instruction), 1) ||
                !shim_recurrence(reduction->evolution, nest->blocks[reduction->loop->header].block,
                                 instruction, &recurrence) ||
                (shim_is_number(recurrence.step, &step) && !step))
                continue;
            map_put_number(&reduction->positions, (uintptr_t)instruction, reduction->old.count);
            ARRAY_PUSH(arena, reduction->old, instruction);
            ARRAY_PUSH(arena, reduction->recurrences, recurrence);
        }
}

/* The last test that runs in every trip and has a count. */
static Exit find_exit(const Reduction *reduction)
{
    const LoopNest *nest = reduction->nest;
    const SimpleLoop *loop = reduction->loop;
    for (uint32_t block = loop->latch; block != loop->preheader; block = nest->blocks[block].dominator) {
        IrValue branch = block_end(nest, block);
        if (nest->blocks[block].loop != loop->header || !LLVMIsABranchInst(branch) ||
            !LLVMIsConditional(branch))
            continue;
        Exit exit = {.test = LLVMIsAICmpInst(LLVMGetCondition(branch)), .block = block};
        if (exit.test && has_one_use(exit.test) &&
            (is_old(reduction, LLVMGetOperand(exit.test, 0)) ||
             is_old(reduction, LLVMGetOperand(exit.test, 1))))
            exit.count = shim_exit_count(reduction->evolution, nest->blocks[loop->header].block,
                                         nest->blocks[block].block, &exit.most);
        if (exit.count) {
            exit.is_only_end =
                shim_ends_only_by_count(reduction->evolution, nest->blocks[loop->header].block);
            return exit;
        }
    }
    return (Exit){0};
}

static Family *family_of(Reduction *reduction, ShimRecurrence recurrence, int64_t *distance)
{
    ARRAY_EACH (family, reduction->families)
        if (family->recurrence.base == recurrence.base && family->recurrence.step == recurrence.step &&
            shim_is_number(
                shim_add_multiple(reduction->evolution, recurrence.start, -1, family->recurrence.start),
                distance))
            return family;
    *distance = 0;
    ARRAY_PUSH(reduction->compilation->scratch, reduction->families, (Family){.recurrence = recurrence});
    return &ARRAY_LAST(reduction->families);
}

static void add_use(Reduction *reduction, IrValue value, LLVMUseRef link)
{
    const LoopNest *nest = reduction->nest;
    Use use = {.user = LLVMGetUser(link)};
    while (LLVMGetOperandUse(use.user, use.operand) != link)
        use.operand++;
    use.block = block_number(nest, LLVMIsAPHINode(use.user) ? LLVMGetIncomingBlock(use.user, use.operand)
                                                            : LLVMGetInstructionParent(use.user));
    use.frequency =
        reduction->is_for_size
            ? 1
            : fmin(nest->blocks[use.block].frequency / nest->blocks[reduction->loop->header].frequency, 1);
    Family *family = family_of(
        reduction, reduction->recurrences.items[map_get_number(&reduction->positions, (uintptr_t)value)],
        &use.distance);
    ARRAY_PUSH(reduction->compilation->scratch, family->uses, use);
    family->is_stored_to |= LLVMIsAStoreInst(use.user) != NULL;
    family->is_addressed |= nest->runs_each_trip[use.block] &&
                            nest->blocks[use.block].loop == reduction->loop->header &&
                            (LLVMIsALoadInst(use.user) || (LLVMIsAStoreInst(use.user) && use.operand == 1));
}

/* Moves the family's start to its most used member; of those, to the first in the direction of the step. */
static void anchor(const Reduction *reduction, Family *family)
{
    int64_t step = 0;
    shim_is_number(family->recurrence.step, &step);
    Use best = family->uses.items[0];
    ARRAY_EACH (use, family->uses)
        if (use->frequency > best.frequency + 0.01 ||
            (use->frequency > best.frequency - 0.01 &&
             (step < 0 ? use->distance > best.distance : use->distance < best.distance)))
            best = *use;
    double following = 0;
    ARRAY_EACH (use, family->uses) {
        use->distance = (int64_t)((uint64_t)use->distance - (uint64_t)best.distance);
        if (step && use->distance == step)
            following = fmax(following, use->frequency);
    }
    family->frequency = best.frequency + following;
    family->recurrence.start = shim_add_multiple(reduction->evolution, family->recurrence.start,
                                                 best.distance, shim_number(reduction->evolution, 1));
}

static bool find_families(Reduction *reduction)
{
    reduction->families.count = 0;
    ARRAY_EACH (value, reduction->old)
        for (LLVMUseRef use = LLVMGetFirstUse(*value); use; use = LLVMGetNextUse(use)) {
            if (!is_old(reduction, LLVMGetUser(use)) && LLVMGetUser(use) != reduction->exit.test)
                add_use(reduction, *value, use);
            if (reduction->families.count > FAMILY_LIMIT)
                return false;
        }
    /* Variables that nothing needs for itself, but that several families may share: an index from zero for
     * each step, and the counters that the loop has. */
    int64_t distance;
    for (uint32_t index = 0, count = reduction->families.count; index < count; index++) {
        anchor(reduction, &reduction->families.items[index]);
        family_of(reduction,
                  (ShimRecurrence){NULL, shim_number(reduction->evolution, 0),
                                   reduction->families.items[index].recurrence.step},
                  &distance);
    }
    for (uint32_t index = 0; index < reduction->old.count && reduction->families.count < 2 * FAMILY_LIMIT;
         index++)
        if (LLVMIsAPHINode(reduction->old.items[index]))
            family_of(reduction, reduction->recurrences.items[index], &distance);
    return true;
}

static bool derive(const Reduction *reduction, const Family *family, const Family *source, Derivation *way)
{
    const ShimRecurrence *wanted = &family->recurrence, *given = &source->recurrence;
    int64_t step, given_step, number;
    way->factor = 1;
    if (given->base && (given->base != wanted->base || given->step != wanted->step))
        return false;
    if (given->step != wanted->step) {
        if (!shim_is_number(wanted->step, &step) || !shim_is_number(given->step, &given_step) ||
            step == INT64_MIN || step % given_step)
            return false;
        way->factor = step / given_step;
    }
    way->base = given->base ? NULL : wanted->base;
    way->rest = shim_add_multiple(reduction->evolution, wanted->start, -way->factor, given->start);
    way->is_immediate = shim_is_number(way->rest, &number) &&
                        (!way->base || LLVMIsConstant(way->base) || LLVMIsAAllocaInst(way->base));
    return true;
}

static double scaling_cost(const Target *target, int64_t factor)
{
    uint64_t size = llabs(factor);
    if (size == 1)
        return 0;
    if ((factor == 2 && target_has_word(target, OPERATION_SHL1ADD)) ||
        (factor == 4 && target_has_word(target, OPERATION_SHL2ADD)))
        return 0.1;
    double shift = target_has_word(target, OPERATION_SHL) ? 1 : bits_length(size) - 1;
    if (!(size & (size - 1)))
        return shift;
    return target_can_multiply(target) ? 1.2 : shift + 2 * __builtin_popcountll(size);
}

static double derivation_cost(const Reduction *reduction, const Family *family, const Family *source)
{
    Derivation way;
    if (family == source || !family->uses.count)
        return 0;
    if (!derive(reduction, family, source, &way))
        return INFINITY;
    const Target *target = &reduction->compilation->target;
    int64_t rest = 1;
    bool adds = way.base || way.factor < 0 || !shim_is_number(way.rest, &rest) || rest;
    /* The scheduler keeps a long constant in a register too, if it has one to spare. */
    bool is_long =
        way.base ? !target_is_short_immediate(target, 1 << 14) : !target_is_short_immediate(target, rest);
    return fmin(family->frequency, 1) * (scaling_cost(target, way.factor) + adds) +
           fmax(family->frequency - 1, 0) +
           (!way.is_immediate ? reduction->keeping + reduction->set_up
            : is_long         ? LONG_CONSTANT_COST
                              : 0);
}

/* The most steps after which a variable has not yet come back to its start. */
static uint64_t steps_without_repeat(const Reduction *reduction, int64_t step)
{
    return bits_mask(reduction->compilation->abi.word_bits - __builtin_ctzll(step));
}

/* Whether its variable has another value in each trip before the exit. */
static bool can_count(const Reduction *reduction, const Family *family)
{
    int64_t step;
    if (!shim_is_number(family->recurrence.step, &step))
        return false;
    return reduction->exit.most <= steps_without_repeat(reduction, step) ||
           (family->is_addressed && step >= -SWEEPING_STEP_BYTES && step <= SWEEPING_STEP_BYTES);
}

/* The chosen family that gives this one for least, or NO_ID. */
static uint32_t cheapest_source(const Reduction *reduction, const double *costs, uint32_t family)
{
    uint32_t count = reduction->families.count, best = NO_ID;
    const double *row = costs + (size_t)family * count;
    if (reduction->families.items[family].is_chosen)
        return family;
    for (uint32_t source = 0; source < count; source++)
        if (reduction->families.items[source].is_chosen && (best == NO_ID || row[source] < row[best]))
            best = source;
    return best;
}

static double total_cost(const Reduction *reduction, const double *costs)
{
    uint32_t count = reduction->families.count;
    bool counts = !reduction->exit.test;
    double total = 0;
    for (uint32_t index = 0; index < count; index++) {
        const Family *family = &reduction->families.items[index];
        uint32_t source = cheapest_source(reduction, costs, index);
        if (source == NO_ID)
            return INFINITY;
        total += costs[index * count + source];
        /* A variable is also written back, to a register or to the frame. */
        if (family->is_chosen)
            total += INDUCTION_VARIABLE_COST + 2 * reduction->keeping + reduction->set_up / 2;
        counts |= family->is_chosen && can_count(reduction, family);
    }
    return counts ? total : INFINITY;
}

/* Drops the variable that saves most, for as long as one does. */
static double drop_variables(Reduction *reduction, const double *costs)
{
    double best = total_cost(reduction, costs);
    for (Family *dropped = NULL;; dropped->is_chosen = false, dropped = NULL) {
        ARRAY_EACH (family, reduction->families) {
            if (!family->is_chosen)
                continue;
            family->is_chosen = false;
            double cost = total_cost(reduction, costs);
            family->is_chosen = true;
            if (cost < best)
                best = cost, dropped = family;
        }
        if (!dropped)
            return best;
    }
}

/* Returns the table of costs, or NULL if no choice serves. It starts from all the variables that are used,
 * with each spare one in turn. */
static const double *choose_variables(Reduction *reduction)
{
    uint32_t count = reduction->families.count, best_spare = NO_ID;
    Family *families = reduction->families.items;
    double *costs = ARENA_NEW(reduction->compilation->scratch, double, (size_t)count *count), best = INFINITY;
    for (uint32_t index = 0; index < count * count; index++)
        costs[index] = derivation_cost(reduction, &families[index / count], &families[index % count]);
    for (uint32_t spare = 0; spare <= count; spare++) {
        if (spare && spare < count && families[spare].uses.count)
            continue;
        for (uint32_t index = 0; index < count; index++)
            families[index].is_chosen =
                families[index].uses.count || index == (spare < count ? spare : best_spare);
        double cost = drop_variables(reduction, costs);
        if (cost < best)
            best = cost, best_spare = spare;
    }
    return isinf(best) ? NULL : costs;
}

static IrValue add_offset(const Ir *ir, IrValue value, IrValue offset)
{
    if (LLVMIsAConstantInt(offset) && LLVMIsNull(offset))
        return value;
    return is_integer(LLVMTypeOf(value)) ? ir_binary(ir, LLVMAdd, value, offset)
                                         : ir_offset(ir, value, offset);
}

static IrValue before_loop(const Reduction *reduction, IrValue base, ShimExpression offset)
{
    return shim_expand(reduction->evolution, base, offset,
                       block_end(reduction->nest, reduction->loop->preheader));
}

static void build_variable(const Reduction *reduction, Family *family)
{
    const Ir *ir = &reduction->compilation->ir;
    const ShimBlockFacts *blocks = reduction->nest->blocks;
    const SimpleLoop *loop = reduction->loop;
    IrValue start = before_loop(reduction, family->recurrence.base, family->recurrence.start);
    IrValue step = before_loop(reduction, NULL, family->recurrence.step);
    ir_before(ir, LLVMGetFirstInstruction(blocks[loop->header].block));
    family->variable = LLVMBuildPhi(ir->builder, LLVMTypeOf(start), "");
    ir_before(ir, block_end(reduction->nest, loop->latch));
    family->next = add_offset(ir, family->variable, step);
    LLVMAddIncoming(family->variable, (IrValue[]){start, family->next},
                    (LLVMBasicBlockRef[]){blocks[loop->preheader].block, blocks[loop->latch].block}, 2);
}

/* After the latch, only the next value of a variable is still in its register. */
static bool follows_latch(const Reduction *reduction, const Use *use)
{
    uint32_t block = use->block;
    if (LLVMIsAPHINode(use->user) && block == reduction->loop->latch)
        return true;
    if (loop_contains(reduction->nest, reduction->loop, block))
        return false;
    while (block != NO_ID && !loop_contains(reduction->nest, reduction->loop, block))
        block = reduction->nest->blocks[block].dominator;
    return block == reduction->loop->latch;
}

static void build_use(const Reduction *reduction, const Family *family, const Family *source, const Use *use)
{
    const Ir *ir = &reduction->compilation->ir;
    ShimEvolution *evolution = reduction->evolution;
    Derivation way;
    derive(reduction, family, source, &way);
    int64_t step = 0, rest = 0;
    bool is_late =
        follows_latch(reduction, use) && shim_is_number(family->recurrence.step, &step) && use->distance;
    uint64_t distance = (uint64_t)use->distance - (is_late ? (uint64_t)step : 0);
    IrValue invariant;
    if (way.is_immediate) {
        shim_is_number(way.rest, &rest);
        invariant =
            before_loop(reduction, way.base, shim_number(evolution, (int64_t)((uint64_t)rest + distance)));
        distance = 0;
    } else {
        invariant = before_loop(reduction, way.base, way.rest);
    }
    ir_before(ir, LLVMIsAPHINode(use->user) ? block_end(reduction->nest, use->block) : use->user);
    IrValue value = is_late ? source->next : source->variable;
    if (way.factor != 1)
        value = ir_binary_constant(ir, LLVMMul, value, way.factor);
    value = way.base ? ir_offset(ir, invariant, value) : add_offset(ir, value, invariant);
    value = add_offset(ir, value, ir_constant(ir->address, distance));
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(use->user, use->operand));
    if (is_integer(type))
        value = ir_resize(ir, value, LLVMGetIntTypeWidth(type));
    if (!LLVMIsAPHINode(use->user))
        LLVMSetOperand(use->user, use->operand, value);
    /* A phi has one value for all the edges from a block. */
    for (unsigned index = 0; LLVMIsAPHINode(use->user) && index < LLVMCountIncoming(use->user); index++)
        if (LLVMGetIncomingBlock(use->user, index) == reduction->nest->blocks[use->block].block)
            LLVMSetOperand(use->user, index, value);
}

static void build_exit_test(Reduction *reduction)
{
    const Ir *ir = &reduction->compilation->ir;
    const Exit *exit = &reduction->exit;
    bool is_late = exit->block == reduction->loop->latch;
    const Family *counter = NULL;
    ShimExpression limit = NULL;
    int best = INT_MIN;
    ARRAY_EACH (family, reduction->families) {
        int64_t step, constant, factor;
        IrValue value;
        if (!family->is_chosen || !can_count(reduction, family))
            continue;
        shim_is_number(family->recurrence.step, &step);
        uint64_t longest = steps_without_repeat(reduction, step);
        ShimExpression count = exit->is_only_end || exit->most <= longest
                                   ? exit->count
                                   : shim_at_most(reduction->evolution, exit->count, longest);
        ShimExpression end = shim_add_multiple(reduction->evolution, family->recurrence.start, step, count);
        end = shim_add_multiple(reduction->evolution, end, is_late, family->recurrence.step);
        int merit = !family->recurrence.base +
                    (shim_is_linear(end, &constant, &factor, &value) ? 2 + (factor == 1) + 2 * !value : 0);
        /* A pointer that a store waits for is needed too late for a pipelined loop to end by it. */
        merit -= 8 * family->is_stored_to;
        if (merit > best)
            best = merit, counter = family, limit = end;
    }
    IrValue end = before_loop(reduction, counter->recurrence.base, limit),
            branch = block_end(reduction->nest, exit->block);
    bool stays = loop_contains(reduction->nest, reduction->loop,
                               block_number(reduction->nest, LLVMGetSuccessor(branch, 0)));
    ir_before(ir, branch);
    LLVMSetCondition(branch, ir_compare(ir, stays ? LLVMIntNE : LLVMIntEQ,
                                        is_late ? counter->next : counter->variable, end));
    ARRAY_PUSH(reduction->compilation->scratch, reduction->old, exit->test);
}

static void reduce_loop(Reduction *reduction)
{
    find_recurrences(reduction);
    if (!reduction->old.count)
        return;
    reduction->exit = find_exit(reduction);
    const double *costs = find_families(reduction) ? choose_variables(reduction) : NULL;
    if (!costs && reduction->exit.test) {
        reduction->exit = (Exit){0};
        costs = find_families(reduction) ? choose_variables(reduction) : NULL;
    }
    if (!costs)
        return;
    Family *families = reduction->families.items;
    ARRAY_EACH (family, reduction->families)
        if (family->is_chosen)
            build_variable(reduction, family);
    ARRAY_EACH (family, reduction->families)
        ARRAY_EACH (use, family->uses)
            build_use(reduction, family, &families[cheapest_source(reduction, costs, family - families)],
                      use);
    if (reduction->exit.test)
        build_exit_test(reduction);
    shim_delete_instructions(reduction->old.items, reduction->old.count);
}

/* Phis of one value, as after a loop, would keep what a later block needs inside it. */
static void remove_plain_phis(IrValue function)
{
    INSTRUCTIONS_EACH(instruction, function)
    if (LLVMIsAPHINode(instruction) && LLVMCountIncoming(instruction) == 1 &&
        LLVMGetIncomingValue(instruction, 0) != instruction)
        replace_instruction(instruction, LLVMGetIncomingValue(instruction, 0));
}

void reduce_strength(Compilation *compilation, IrValue function)
{
    const Target *target = &compilation->target;
    if (has_attribute(function, "optnone") || LLVMCountBasicBlocks(function) == 1)
        return;
    run_function_passes(compilation, function, "loop(canon-freeze)");
    remove_plain_phis(function);
    LoopNest nest = find_loop_nest(compilation->scratch, function);
    ShimEvolution *evolution = shim_open_evolution(function);
    double keeping = target->word_registers.count <= FEW_REGISTERS    ? SCARCE_REGISTER_COST
                     : target->word_registers.count <= SOME_REGISTERS ? REGISTER_COST
                                                                      : PLENTIFUL_REGISTER_COST;
    ARRAY_EACH (loop, nest.loops) {
        Reduction reduction = {.compilation = compilation,
                               .nest = &nest,
                               .loop = loop,
                               .evolution = evolution,
                               .positions = {.arena = compilation->scratch},
                               .is_for_size = !is_for_speed(function),
                               .set_up = !is_for_speed(function) ? 1
                                                                 : nest.blocks[loop->preheader].frequency /
                                                                       nest.blocks[loop->header].frequency,
                               .keeping = loop->is_innermost
                                              ? keeping
                                              : fmin(OUTER_REGISTER_FACTOR * keeping, SCARCE_REGISTER_COST)};
        reduce_loop(&reduction);
    }
    shim_close_evolution(evolution);
}
