/* Pairs the IR's accesses and effects with the code's events.
 *
 * An effect needs an event of its own, with its operands and under its guard. A load takes the symbol of the
 * earliest event at its address that comes after all that it must follow. Usually each load has its own, too.
 * But the code may swap two loads that give the same, so if the run fails it is tried again, with later loads
 * of the address taken for twins of the first and renamed: first only those with no doubtful store between,
 * and then all. If the IR comes to a store that does lie between twins, the later is marked and the run
 * begins again. */
#include "scheduler/validate/run.h"

enum { RESTATEMENT_ROUNDS = 4, COPY_REACH_CYCLES = 16 };

static TermId rename_loads(Run *run, TermId id)
{
    if (!run->renamings.count || id < run->oldest_renamed)
        return id;
    MemoKey key = {MEMO_RENAME, {id, run->version}};
    TermId result = memo_get(run->terms, key);
    if (result != NO_ID)
        return result;
    Term term = *term_at(run->terms, id);
    if (term.kind == KIND_RESULT)
        ARRAY_EACH (renaming, run->renamings)
            if (renaming->from == id)
                return memo_put(run->terms, key, renaming->to);
    for (uint32_t index = 0; index < term.operand_count; index++) {
        TermId operand = term.operands[index];
        bool is_old_atom = term.kind == KIND_TEST && !index && operand < run->oldest_renamed;
        term.operands[index] =
            is_old_atom ? condition_of_atom(run->terms, operand) : rename_loads(run, operand);
    }
    return memo_put(run->terms, key, term_rebuild(run->terms, id, term.operands));
}

TermId run_settle(Run *run, TermId term)
{
    return run->facts == TERM_FALSE ? term : term_on_path(run->terms, rename_loads(run, term), run->facts);
}

bool run_covers(Run *run, TermId expected, TermId actual, TermId guard)
{
    return expected == actual || term_covers(run->terms, run_settle(run, expected), run_settle(run, actual),
                                             condition_and(run->terms, guard, run->facts));
}

void run_refresh(Run *run)
{
    Terms *terms = run->terms;
    const Fact *facts = run->replay->facts.items;
    run->facts = rename_loads(run, run->path.facts);
    /* A later fact may settle a choice within the operands of an earlier one. */
    for (int round = 0; round < RESTATEMENT_ROUNDS && run->facts > TERM_UNDEFINED; round++) {
        TermId before = run->facts;
        for (uint32_t index = 0; index < run->path.fact_count; index++) {
            TermId fact = rename_loads(run, facts[index].condition),
                   restated = condition_restate(terms, fact, before);
            if (restated != fact)
                run->facts = condition_and(terms, restated, run->facts);
        }
        if (run->facts == before)
            break;
    }
    run->first_unexplained = 0;
    for (uint32_t index = 0; index < run->path.event_count; index++) {
        const Event *event = &run->replay->events.items[index];
        EventUse *use = &run->uses[index];
        use->guard = run_settle(run, event->guard);
        use->unexplained = use->is_used ? run_settle(run, use->unexplained) : use->guard;
        use->first_input = target_operation(run->replay->validator->target, event->operation)->input_count
                               ? run_settle(run, event->inputs[0])
                               : TERM_FALSE;
    }
}

static const Operation *operation_of(const Run *run, OperationId operation)
{
    return target_operation(run->replay->validator->target, operation);
}

static bool implies(Run *run, TermId first, TermId second)
{
    return second == TERM_TRUE || first == second ||
           condition_implies(run->terms, condition_and(run->terms, first, run->facts), second);
}

/* The first input that differs, or NO_ID. */
static uint32_t find_wrong_input(Run *run, const Event *event, const TermId *inputs, TermId guard, bool swaps)
{
    const Operation *operation = operation_of(run, event->operation);
    for (uint32_t index = 0; index < operation->input_count; index++) {
        bool moves = swaps && (index == operation->swapped[0] || index == operation->swapped[1]);
        TermId actual = event->inputs[moves ? operation->swapped[0] + operation->swapped[1] - index : index];
        if (!run_covers(run, inputs[index], actual, guard) &&
            term_as_input(run->terms, event->operation, index, run_settle(run, inputs[index])) !=
                term_as_input(run->terms, event->operation, index, run_settle(run, actual)))
            return index;
    }
    return NO_ID;
}

/* `inputs` are settled. */
static bool has_inputs(Run *run, uint32_t index, const TermId *inputs, TermId guard)
{
    const Event *event = &run->replay->events.items[index];
    const Operation *operation = operation_of(run, event->operation);
    TermId first = run->uses[index].first_input;
    if (operation->input_count && !operation->can_swap && first != inputs[0] &&
        !term_at(run->terms, inputs[0])->has_undefined &&
        ((guard == TERM_TRUE && run->uses[index].guard == TERM_TRUE &&
          term_at(run->terms, first)->newest_atom == 0) ||
         (!term_at(run->terms, first)->newest_atom && !term_at(run->terms, inputs[0])->newest_atom)))
        return false;
    return find_wrong_input(run, event, inputs, guard, false) == NO_ID ||
           (operation->can_swap && find_wrong_input(run, event, inputs, guard, true) == NO_ID);
}

static TermId find_address(Run *run, OperationId id, const TermId *inputs)
{
    uint32_t flags = operation_of(run, id)->flags;
    if (id >= BASE_OPERATION_COUNT || flags & OPERATION_HAS_SIDE_EFFECTS ||
        !operation_of(run, id)->access_maus)
        return TERM_UNDEFINED;
    return flags & OPERATION_ADDS_OFFSET ? term_operation(run->terms,
                                                          target_by_width(run->replay->validator->target,
                                                                          OPERATION_ADD, OPERATION_ADD64),
                                                          inputs, 0)
                                         : inputs[0];
}

static Access performed_by(const Run *run, Access access, uint32_t event)
{
    access.event = event;
    access.cycle = run->replay->events.items[event].cycle;
    access.latest_cycle = MAX(access.cycle, run->accesses.count ? ARRAY_LAST(run->accesses).latest_cycle : 0);
    return access;
}

static const char *describe(const Run *run, uint32_t index)
{
    const Event *event = &run->replay->events.items[index];
    return arena_format(run->replay->validator->arena, "the %s of %s (cycle %u)",
                        operation_of(run, event->operation)->name, replay_move_name(run->replay, event->move),
                        event->cycle);
}

/* The step that a move of that region has been seen to perform, or NULL. */
static const Step *find_performed(const Run *run, uint32_t region, MoveId move)
{
    uint32_t index = map_get_number(&run->replay->validator->performers, (uint64_t)region << 32 | move);
    return index == NO_ID ? NULL : run->replay->validator->steps.items[index];
}

/* Only a region's first instructions are ever copied. */
static void note_performed(const Run *run, const Event *event, const Step *step)
{
    Validator *validator = run->replay->validator;
    if (event->cycle > validator->machine->delay_slots + COPY_REACH_CYCLES ||
        find_performed(run, run->replay->region, event->move))
        return;
    map_put_number(&validator->performers, (uint64_t)run->replay->region << 32 | event->move,
                   validator->steps.count);
    ARRAY_PUSH(validator->arena, validator->steps, step);
}

/* Checks the order, and notes that the event is asked for. */
static bool record(Run *run, Access access)
{
    const Step *step = access.step;
    bool has_order = operation_has_state(operation_of(run, access.operation)) || (step && step->is_volatile);
    const Access *conflict = has_order ? run_find_conflict(run, &access, true) : NULL;
    if (conflict && conflict->twin_of != NO_ID) {
        run->replay->events.items[conflict->event].first_equal_cycle = conflict->twin_of + 1;
        run->must_restart = true;
        return false;
    }
    if (conflict)
        return replay_fail(
            run->replay, &run->path,
            "%s at %s must follow %s at %s, which comes %u trips earlier in the IR: they may meet",
            describe(run, access.event), replay_term_name(run->replay, access.address),
            describe(run, conflict->event), replay_term_name(run->replay, conflict->address),
            access.moment.trip - conflict->moment.trip);
    EventUse *use = &run->uses[access.event];
    use->is_used = true;
    if (run_covers(run, access.guard, use->unexplained, TERM_TRUE))
        use->unexplained = TERM_FALSE;
    use->unexplained = condition_and(run->terms, use->unexplained, condition_not(run->terms, access.guard));
    if (step)
        note_performed(run, &run->replay->events.items[access.event], step);
    if (!access.is_copy && step->memory)
        use->safety |= step->memory->is_safe && !step->memory->is_volatile ? LOAD_IS_SAFE : LOAD_IS_UNSAFE;
    if (has_order)
        ARRAY_PUSH(run->replay->paths, run->accesses, access);
    return true;
}

static bool may_separate_twins(Run *run, const Access *load, uint32_t index)
{
    const Event *event = &run->replay->events.items[index];
    const Operation *store = operation_of(run, event->operation);
    const MemoryAccess *memory = load->step->memory;
    int64_t gap;
    if (!(store->flags & OPERATION_WRITES_MEMORY) || run->uses[index].guard == TERM_FALSE)
        return false;
    if (!term_find_gap(run->terms, run_settle(run, find_address(run, event->operation, event->inputs)), -1,
                       load->address, &gap))
        return run->replay->twinning == TWINS_CAUTIOUS &&
               !(memory && (memory->is_private || memory->is_invariant));
    return run->uses[index].guard == TERM_TRUE &&
           gap < (int64_t)operation_of(run, load->operation)->access_maus &&
           gap > -(int64_t)store->access_maus;
}

static void find_twins(Run *run, Access access, const TermId *inputs)
{
    const Event *events = run->replay->events.items, *first = &events[access.event];
    uint32_t before = run->renamings.count;
    access.twin_of = first->cycle;
    uint32_t last_cycle = NO_ID;
    for (uint32_t index = access.event + 1;
         index < run->path.event_count && events[index].cycle <= last_cycle; index++) {
        EventUse *use = &run->uses[index];
        last_cycle = may_separate_twins(run, &access, index) ? events[index].cycle : last_cycle;
        if (events[index].operation != access.operation || use->is_used || use->guard == TERM_FALSE ||
            events[index].first_equal_cycle > first->cycle || !has_inputs(run, index, inputs, use->guard) ||
            !implies(run, use->guard, access.guard) || term_at(run->terms, inputs[0])->has_undefined ||
            run->replay->validator->machine->units.items[events[index].unit].space !=
                run->replay->validator->machine->units.items[first->unit].space)
            continue;
        for (uint32_t output = 0; output < operation_of(run, access.operation)->output_count; output++) {
            Renaming renaming = {event_result(run->terms, &events[index], output),
                                 rename_loads(run, event_result(run->terms, first, output))};
            run->oldest_renamed =
                run->renamings.count ? MIN(run->oldest_renamed, renaming.from) : renaming.from;
            ARRAY_PUSH(run->replay->paths, run->renamings, renaming);
            run->version = ++run->replay->renamings;
        }
        use->is_used = true;
        use->unexplained = TERM_FALSE;
        ARRAY_PUSH(run->replay->paths, run->accesses, performed_by(run, access, index));
    }
    if (run->renamings.count != before)
        run_refresh(run);
}

static bool runs_where_asked(const Run *run, const Event *event, const Step *step)
{
    const Unit *unit = &run->replay->validator->machine->units.items[event->unit];
    return event->operation == step->operation && (step->unit == NO_ID || step->unit == event->unit) &&
           (!step->memory || !operation_of(run, event->operation)->access_maus ||
            unit->space == step->memory->space);
}

/* Whether the event's inputs and guard are the step's as they stand, with no reasoning by cases. */
static bool suits_plainly(Run *run, uint32_t index, const TermId *inputs, TermId guard, TermId runs)
{
    const Event *event = &run->replay->events.items[index];
    if (!implies(run, guard, runs))
        return false;
    for (uint32_t input = 0; input < operation_of(run, event->operation)->input_count; input++) {
        TermId actual = input ? run_settle(run, event->inputs[input]) : run->uses[index].first_input;
        if (inputs[input] != actual && inputs[input] != TERM_UNDEFINED &&
            inputs[input] != term_given(run->terms, actual, guard))
            return false;
    }
    return true;
}

static bool suits(Run *run, uint32_t index, const TermId *inputs, TermId guard, TermId runs)
{
    return conditions_can_meet(run->terms, guard, runs) && has_inputs(run, index, inputs, guard) &&
           (implies(run, guard, runs) || run_covers(run, guard, runs, TERM_TRUE));
}

/* The scheduler says which step a move starts. A wrong hint can only keep an event from being found. */
static bool hint_denies(const Run *run, uint32_t index, const Step *step)
{
    const Step *hint = run->replay->events.items[index].hint;
    return hint && hint != step;
}

/* The first event that suits and is in order, else the first that suits, else NO_ID. To refute an event by
 * cases costs far more than to recognise the right one, so all but the last attempt look for a plain match
 * first. */
static uint32_t find_event(Run *run, Access access, const TermId *inputs, bool is_effect)
{
    bool follows_hints = run->replay->twinning == TWINS_NONE, is_exclusive = is_effect || follows_hints;
    while (run->first_unexplained < run->path.event_count &&
           run->uses[run->first_unexplained].unexplained == TERM_FALSE)
        run->first_unexplained++;
    uint32_t found = NO_ID;
    for (int by_cases = run->replay->twinning == TWINS_ALL; by_cases < 2; by_cases++)
        for (uint32_t index = is_exclusive ? run->first_unexplained : 0; index < run->path.event_count;
             index++) {
            const EventUse *use = &run->uses[index];
            TermId runs = is_exclusive ? use->unexplained : use->guard;
            if (runs == TERM_FALSE || (follows_hints && hint_denies(run, index, access.step)) ||
                !runs_where_asked(run, &run->replay->events.items[index], access.step) ||
                !(by_cases ? suits : suits_plainly)(run, index, inputs, access.guard, runs))
                continue;
            access = performed_by(run, access, index);
            if (!operation_has_state(operation_of(run, access.operation)) ||
                !run_find_conflict(run, &access, false))
                return index;
            found = MIN(found, index);
        }
    /* A load that nothing needs may be gone, and then another run of the same step seems to suit it. */
    return follows_hints && !is_effect ? NO_ID : found;
}

static bool report_missing(Run *run, const Step *step, TermId guard, const TermId *inputs)
{
    const char *nearest = "the code has none left";
    int best = -1;
    for (uint32_t index = 0; index < run->path.event_count; index++) {
        const Event *event = &run->replay->events.items[index];
        if (event->operation != step->operation || run->uses[index].unexplained == TERM_FALSE)
            continue;
        uint32_t wrong = find_wrong_input(run, event, inputs, guard, false);
        if ((int)MIN(wrong, INT16_MAX) <= best)
            continue;
        best = (int)MIN(wrong, INT16_MAX);
        nearest =
            wrong == NO_ID
                ? arena_format(run->replay->validator->arena, "the guard of %s %s", describe(run, index),
                               replay_difference(run->replay, guard, run->uses[index].unexplained))
                : arena_format(
                      run->replay->validator->arena, "input %u of %s %s", wrong + 1, describe(run, index),
                      replay_difference(run->replay, inputs[wrong], run_settle(run, event->inputs[wrong])));
    }
    return replay_fail(run->replay, &run->path, "no move performs the %s of n%u: %s",
                       operation_of(run, step->operation)->name, run->moment.node, nearest);
}

bool run_perform(Run *run, const Step *step, TermId guard, const TermId *raw_inputs, TermId *outputs)
{
    const Operation *operation = operation_of(run, step->operation);
    bool is_effect =
        step_is_ordered(run->replay->validator->machine, step) || operation->flags & OPERATION_WRITES_MEMORY;
    bool has_state = operation_has_state(operation);
    TermId inputs[OPERATION_OPERAND_LIMIT] = {0};
    guard = run_settle(run, guard);
    for (uint32_t index = 0; guard != TERM_FALSE && index < operation->input_count; index++)
        inputs[index] = term_given(run->terms, run_settle(run, raw_inputs[index]), guard);
    Access access = {step,
                     run->moment,
                     step->operation,
                     guard,
                     find_address(run, step->operation, inputs),
                     .twin_of = NO_ID};
    uint32_t index = guard == TERM_FALSE ? NO_ID : find_event(run, access, inputs, is_effect);
    /* A load that the code lacks gives what no cell holds, which is right if nothing needs it. */
    for (uint32_t output = 0; has_state && output < operation->output_count; output++)
        outputs[output] =
            index == NO_ID
                ? term_intern(run->terms,
                              (Term){.kind = KIND_RESULT, .label = NO_ID, .number = run->terms->list.count})
                : event_result(run->terms, &run->replay->events.items[index], output);
    run->lacks_load |= index == NO_ID && guard != TERM_FALSE;
    if (index == NO_ID)
        return !is_effect || guard == TERM_FALSE || report_missing(run, step, guard, inputs);
    access = performed_by(run, access, index);
    if (!record(run, access))
        return false;
    if (has_state && !is_effect && run->replay->twinning != TWINS_NONE)
        find_twins(run, access, inputs);
    return true;
}

bool run_perform_copy(Run *run, uint32_t region, const Event *original)
{
    TermId guard = run_settle(run, original->guard);
    for (uint32_t index = run->path.event_count; index--;) {
        const Event *event = &run->replay->events.items[index];
        const EventUse *use = &run->uses[index];
        if (event->cycle != original->cycle || event->unit != original->unit ||
            event->operation != original->operation)
            continue;
        uint32_t wrong = find_wrong_input(run, event, original->inputs, use->guard, false);
        bool is_load = !(operation_of(run, event->operation)->flags &
                         ~(uint32_t)(OPERATION_READS_MEMORY | OPERATION_MAY_TRAP | OPERATION_IS_BIG_ENDIAN |
                                     OPERATION_SIGN_EXTENDS | OPERATION_ADDS_OFFSET));
        if (wrong != NO_ID)
            return replay_fail(run->replay, &run->path, "input %u of %s, a copy from the next region, %s",
                               wrong + 1, describe(run, index),
                               replay_difference(run->replay, run_settle(run, original->inputs[wrong]),
                                                 run_settle(run, event->inputs[wrong])));
        if (!run_covers(run, guard, is_load ? use->guard : use->unexplained, TERM_TRUE))
            break;
        Access access = {find_performed(run, region, original->move),
                         run->moment,
                         event->operation,
                         use->guard,
                         run_settle(run, find_address(run, event->operation, event->inputs)),
                         .twin_of = NO_ID,
                         .is_copy = true};
        access.moment.barriers += run->replay->validator->has_barriers;
        access.moment.first_trip = ++access.moment.trip;
        return record(run, performed_by(run, access, index));
    }
    return guard == TERM_FALSE ||
           replay_fail(run->replay, &run->path,
                       "the jump skips the %s of %s of the next region, and no copy runs in its place",
                       operation_of(run, original->operation)->name,
                       replay_move_name(run->replay, original->move));
}

/* An unrolled loop that carries no value is in the same state after every trip, so only the loads that are
 * left over show that the IR has more trips to make. The last attempt takes the scheduler's word for which
 * those are: a wrong hint can only refuse an arrival. */
static bool awaits_later_trip(const Run *run, uint32_t index)
{
    const Step *hint = run->replay->events.items[index].hint;
    return run->terms->tries_all_cases && !run->uses[index].is_used && hint && hint->memory &&
           !hint->memory->is_safe;
}

bool run_finish_events(Run *run)
{
    for (int is_sure = 0; is_sure < 2; is_sure++)
        for (uint32_t index = 0; index < run->path.event_count; index++) {
            const Event *event = &run->replay->events.items[index];
            const Operation *operation = operation_of(run, event->operation);
            const EventUse *use = &run->uses[index];
            bool strays = conditions_can_meet(
                run->terms, condition_try_all_cases(run->terms, use->unexplained, run->facts), run->facts);
            bool must_not = operation->shares_state_with.count ||
                            operation->flags & (OPERATION_WRITES_MEMORY | OPERATION_HAS_SIDE_EFFECTS |
                                                OPERATION_IS_CLOCKED | OPERATION_MAY_TRAP);
            if (strays && (must_not || awaits_later_trip(run, index)))
                return replay_fail(run->replay, &run->path, "%s runs where the IR has none: if %s",
                                   describe(run, index), replay_term_name(run->replay, use->unexplained));
            if (is_sure && operation->flags & OPERATION_READS_MEMORY)
                run->replay->loads[event->move] |= use->safety | (strays ? LOAD_STRAYS : 0);
        }
    return true;
}
