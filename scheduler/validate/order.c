/* Two accesses or effects that the code runs in another order than the IR need a reason. Their guards exclude
 * each other; or they lie in different spaces or objects; or LLVM said that they cannot meet; or their
 * addresses differ by a constant that keeps them apart. */
#include "scheduler/validate/run.h"

bool step_is_ordered(const Machine *machine, const Step *step)
{
    const Operation *operation = &machine->operations.items[step->operation];
    return step->is_volatile || (step->memory && step->memory->is_volatile) ||
           operation->shares_state_with.count ||
           operation->flags & (OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_CLOCKED);
}

static const MemoryAccess *memory_of(const Access *access)
{
    return access->step ? access->step->memory : NULL;
}

static bool is_held_by_barriers(const Access *access)
{
    const MemoryAccess *memory = memory_of(access);
    return !memory || !(memory->is_private || memory->is_invariant);
}

/* A copy from the next region may be of any step of the function with its operation. */
static bool keeps_order(const Validator *validator, const Access *access)
{
    return access->step ? step_is_ordered(validator->machine, access->step)
                        : bitset_has(validator->volatile_operations, access->operation);
}

static bool facts_separate(const Run *run, const Access *earlier, const Access *later)
{
    const MemoryAccess *first = memory_of(earlier), *second = memory_of(later);
    const Cfg *cfg = run->replay->validator->cfg;
    if (!first || !second)
        return false;
    if (first->is_private || second->is_private)
        return !operands_equal(first->object, second->object);
    if (first->is_invariant || second->is_invariant)
        return true;
    if (first->object.kind != OPERAND_UNDEFINED && second->object.kind != OPERAND_UNDEFINED &&
        (first->object.kind != second->object.kind || first->object.id != second->object.id))
        return true;
    if (first->keeps_to_trip && second->keeps_to_trip && earlier->moment.trip != later->moment.trip &&
        earlier->moment.trip >= later->moment.first_trip &&
        cfg_node(cfg, earlier->moment.node)->loop == cfg_node(cfg, later->moment.node)->loop)
        return true;
    return first->alias_class && second->alias_class &&
           first->alias_class < cfg_function(cfg)->may_alias.count &&
           !bitset_has(cfg_function(cfg)->may_alias.items[first->alias_class], second->alias_class);
}

/* Only some passes of a loop are replayed, so a gap there counts only if it is the same in all of them. */
static bool gap_is_steady(Run *run, const Access *earlier, const Access *later, int64_t gap)
{
    if (!run->path.visit_count || cfg_node(run->replay->validator->cfg, earlier->moment.node)->loop == NO_ID)
        return true;
    uint64_t key[] = {(uintptr_t)earlier->step, (uintptr_t)later->step,
                      later->moment.trip - earlier->moment.trip,
                      later->is_copy ? later->cycle - earlier->cycle + 1 : 0};
    TermId known = map_get(&run->replay->gaps, key, sizeof key), now = term_number(run->terms, (uint64_t)gap);
    if (known == NO_ID)
        map_put(&run->replay->gaps, key, sizeof key, now);
    return known == NO_ID || known == now;
}

static bool must_follow(Run *run, const Access *earlier, const Access *later)
{
    const Validator *validator = run->replay->validator;
    const Operation *first = target_operation(validator->target, earlier->operation),
                    *second = target_operation(validator->target, later->operation);
    const Event *events = run->replay->events.items;
    const uint32_t touches = OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY;
    if (earlier->is_copy && later->is_copy)
        return false; /* copies keep their cycles */
    if ((keeps_order(validator, earlier) && keeps_order(validator, later)) ||
        (earlier->moment.barriers != later->moment.barriers && is_held_by_barriers(earlier) &&
         is_held_by_barriers(later)))
        return true;
    /* A load does not see a store of its own cycle. */
    if (!(first->flags & touches) || !(second->flags & touches) ||
        !((first->flags | second->flags) & OPERATION_WRITES_MEMORY) ||
        (earlier->cycle == later->cycle && !(first->flags & OPERATION_WRITES_MEMORY)))
        return false;
    if (validator->machine->units.items[events[earlier->event].unit].space !=
            validator->machine->units.items[events[later->event].unit].space ||
        facts_separate(run, earlier, later))
        return false;
    int64_t gap;
    return !term_find_gap(run->terms, run_settle(run, later->address), -1, run_settle(run, earlier->address),
                          &gap) ||
           (gap < (int64_t)first->access_maus && gap > -(int64_t)second->access_maus) ||
           !gap_is_steady(run, earlier, later, gap);
}

const Access *run_find_conflict(Run *run, const Access *latest, bool heeds_twins)
{
    for (uint32_t index = run->accesses.count;
         index-- && run->accesses.items[index].latest_cycle >= latest->cycle;) {
        const Access *earlier = &run->accesses.items[index];
        if (earlier->cycle >= latest->cycle && (heeds_twins || earlier->twin_of == NO_ID) &&
            must_follow(run, earlier, latest) &&
            conditions_can_meet(run->terms,
                                condition_and(run->terms, run_settle(run, earlier->guard), latest->guard),
                                run->facts))
            return earlier;
    }
    return NULL;
}
