/* Runs the IR along a path's facts, and compares the two where the path left its region. */
#include "scheduler/validate/run.h"

enum {
    GUESS_LIMIT = 3,   /* branches of the IR that the path does not settle, for which both ways are tried */
    UNROLL_LIMIT = 16, /* trips of the IR in one pass of a hardware loop */
};

typedef enum { RUN_AGREES, RUN_DIFFERS, RUN_GOES_ON, RUN_UNSETTLED } Outcome;

static TermId read_operand(Run *run, Operand operand)
{
    if (operand.kind == OPERAND_REGISTER)
        return run->registers[operand.id];
    return operand.kind == OPERAND_TRANSIENT ? run->transients[operand.id]
                                             : term_constant(run->terms, operand);
}

static TermId read_guard(Run *run, const Step *step)
{
    if (step->guard.kind == OPERAND_UNDEFINED)
        return TERM_TRUE;
    TermId holds = condition_low_bit(run->terms, read_operand(run, step->guard));
    return step->is_inverted ? condition_not(run->terms, holds) : holds;
}

static bool run_step(Run *run, const Step *step)
{
    const Validator *validator = run->replay->validator;
    Terms *terms = run->terms;
    TermId inputs[OPERATION_OPERAND_LIMIT], outputs[OPERATION_OPERAND_LIMIT], guard = read_guard(run, step);
    for (uint32_t index = 0; index < step->inputs.count; index++)
        inputs[index] = read_operand(run, step->inputs.items[index]);
    terms_spend(terms, 1);
    run->moment.barriers += step->opcode == MACHINE_BARRIER;
    if (step->opcode == MACHINE_COPY)
        outputs[0] = inputs[0];
    if (step->opcode == MACHINE_SELECT)
        outputs[0] = term_choice(terms, guard, inputs[0], inputs[1]);
    if (step->opcode == MACHINE_OPERATION) {
        const Operation *operation = target_operation(validator->target, step->operation);
        bool has_state = operation_has_state(operation);
        for (uint32_t index = 0; !has_state && index < step->outputs.count; index++)
            outputs[index] = term_operation(terms, step->operation, inputs, index);
        if ((has_state || step->is_volatile || operation->flags & OPERATION_MAY_TRAP) &&
            !run_perform(run, step, guard, inputs, outputs))
            return false;
        for (uint32_t index = 0; index < step->outputs.count; index++)
            outputs[index] = term_choice(terms, guard, outputs[index], TERM_UNDEFINED);
    }
    for (uint32_t index = 0; index < step->outputs.count; index++) {
        Operand output = step->outputs.items[index];
        if (output.kind == OPERAND_TRANSIENT)
            run->transients[output.id] = outputs[index];
        else
            run->registers[output.id] = outputs[index] = replay_fit(run->replay, output.id, outputs[index]);
        if (run->path.visit_count)
            ARRAY_PUSH(run->replay->paths, run->results, (Result){step, outputs[index]});
    }
    return true;
}

static bool compare_cell(Run *run, const Path *actual, CellId cell, TermId expected, const char *where)
{
    Replay *replay = run->replay;
    const Machine *machine = replay->validator->machine;
    PortId port = cell - replay->validator->target->register_count;
    const Port *held = port < machine->ports.count ? &machine->ports.items[port] : NULL;
    /* No operation sees what a trigger port, or an input with no latch, held before its own move. */
    if ((held && (held->triggers || (held->no_register && !held->output_buses))) ||
        run_covers(run, expected, actual->cells[cell], TERM_TRUE))
        return true;
    return replay_fail(
        replay, &run->path, "%s %s, last written by %s, %s", where, replay_cell_name(replay, cell),
        replay_move_name(replay, actual->writers[cell]),
        replay_difference(replay, run_settle(run, expected), run_settle(run, actual->cells[cell])));
}

/* Whether the result lands before any that the code beyond could start on its port. */
static bool lands_in_time(const Run *run, const Flight *flight)
{
    const Machine *machine = run->replay->validator->machine;
    PortId port = flight->cell - run->replay->validator->target->register_count;
    ARRAY_EACH (operation, machine->units.items[machine->ports.items[port].unit].operations)
        ARRAY_EACH (binding, operation->operands)
            if (binding->port == port && binding->latency_cycles &&
                run->path.cycle + binding->latency_cycles <= flight->cycle)
                return false;
    return true;
}

/* Every cell that `expected` defines must agree, now and as its results land. */
static bool compare_states(Run *run, Path *expected)
{
    Replay *replay = run->replay;
    const Target *target = replay->validator->target;
    ARRAY_EACH (flight, run->path.flights) {
        bool is_expected = false;
        ARRAY_EACH (other, expected->flights)
            is_expected |= other->cell == flight->cell && other->cycle == flight->cycle;
        if (!is_expected && !lands_in_time(run, flight) && run_settle(run, flight->guard) != TERM_FALSE)
            return replay_fail(replay, &run->path, "the result of %s is still in flight at the exit",
                               replay_move_name(replay, flight->move));
    }
    for (CellId cell = 0; cell < replay->validator->cell_count; cell++)
        if (expected->cells[cell] != TERM_UNDEFINED &&
            !compare_cell(run, &run->path, cell, expected->cells[cell], "at the exit"))
            return false;
    if (!expected->instruction)
        return true;
    Path actual = path_copy(replay, &run->path);
    while (expected->flights.count || actual.flights.count) {
        path_tick(replay, expected);
        path_tick(replay, &actual);
        for (CellId cell = target->register_count; cell < replay->validator->cell_count; cell++)
            if (expected->cells[cell] != TERM_UNDEFINED &&
                !compare_cell(run, &actual, cell, expected->cells[cell], "after the exit"))
                return false;
    }
    return true;
}

/* The path enters `region`, unless that is NO_ID, after its first `skipped` instructions. It must be in the
 * state that they would have made from the IR's, which is all that the region's own proof relies on. */
static bool compare(Run *run, const RegisterSet *live, uint32_t region, uint32_t skipped)
{
    Replay *replay = run->replay;
    Path expected = path_create(replay, region == NO_ID ? replay->region : region, TERM_UNDEFINED);
    REGISTERS_EACH (id, live)
        expected.cells[id] = run->registers[id];
    if (region != NO_ID && skipped < path_code(replay, &expected)->skipped)
        return replay_fail(replay, &run->path, "the exit leads to an instruction that is left out");
    if (skipped > MIN(run->path.cycle, path_code(replay, &expected)->instructions.count))
        return replay_fail(replay, &run->path, "the exit skips %u instructions, more than there are",
                           skipped);
    ARRAY_EACH (assembly, path_code(replay, &expected)->assemblies)
        if (assembly->first < skipped)
            return replay_fail(replay, &run->path, "the exit skips inline assembly");
    expected.cycle = run->path.cycle - skipped;
    expected.event_count = run->path.event_count;
    expected.facts = run->path.facts;
    while (expected.instruction < skipped)
        if (!path_execute(replay, &expected))
            return false;
    if (expected.transfers.count)
        return replay_fail(replay, &run->path, "the exit skips a jump of the next region");
    /* The run may go on, to a later arrival at the same node. */
    Run trial = *run;
    if (skipped)
        trial.uses = ARENA_COPY(replay->paths, run->uses, run->path.event_count);
    bool agrees = true;
    for (uint32_t index = run->path.event_count; agrees && index < expected.event_count; index++)
        agrees = run_perform_copy(&trial, region, &replay->events.items[index]);
    run->must_restart = trial.must_restart;
    return agrees && compare_states(&trial, &expected) && run_finish_events(&trial);
}

/* At a call, a return, an indirect jump or inline assembly. */
static bool compare_at_step(Run *run, const Step *step, Exit exit)
{
    Replay *replay = run->replay;
    const Validator *validator = replay->validator;
    const Node *node = cfg_node(validator->cfg, run->moment.node);
    RegisterSet live =
        validator_live_before(validator, run->moment.node, (uint32_t)(step - node->steps.items));
    if (exit.assembly || step->opcode == MACHINE_ASSEMBLY)
        return exit.assembly == step
                   ? compare(run, &live, NO_ID, 0)
                   : replay_fail(replay, &run->path,
                                 "in n%u the code and the IR do not come to the same inline assembly",
                                 run->moment.node);
    TermId destination = read_operand(run, step->inputs.items[0]);
    if (!run_covers(run, destination, exit.destination, TERM_TRUE))
        return replay_fail(
            replay, &run->path, "the destination of n%u %s", run->moment.node,
            replay_difference(replay, run_settle(run, destination), run_settle(run, exit.destination)));
    /* The destination may have come by a bypass. */
    Step rest = *step;
    rest.inputs = (OperandArray){step->inputs.items + 1, step->inputs.count - 1, 0};
    live = validator_live_before(validator, run->moment.node, node->steps.count);
    validator_step_back(validator, &rest, &live);
    RegisterId link = validator->target->return_address;
    if (step->opcode == MACHINE_CALL && !step->is_tail_call && link != NO_ID) {
        if (validator->region_of[node->successors.items[0].to] != replay->region + 1)
            return replay_fail(replay, &run->path, "the code after the call of n%u does not follow it",
                               run->moment.node);
        run->registers[link] =
            instruction_address(replay, replay->region, path_code(replay, &run->path)->instructions.count);
        registers_add(&live, link);
    }
    return compare(run, &live, NO_ID, 0);
}

static bool is_header(const Cfg *cfg, NodeId id)
{
    LoopId loop = cfg_node(cfg, id)->loop;
    return loop != NO_ID && cfg->loops.items[loop].header == id;
}

static void take_edge(Run *run, const Edge *edge)
{
    run->moment.node = edge->to;
    if (!is_header(run->replay->validator->cfg, edge->to))
        return;
    run->moment.trip++;
    if (!edge->repeats.has_independent_trips)
        run->moment.first_trip = run->moment.trip;
    if (!edge->is_back || edge->to != run->header || (run->has_counted && !edge->repeats.trip_count)) {
        if (run->trip_starts.count > 2 && edge->to != run->header)
            return; /* the loop that the code repeats stays the one at hand */
        run->header = edge->is_back && edge->repeats.trip_count ? NO_ID : edge->to;
        run->began_at_header = run->has_counted = false;
        run->trip_starts.count = 0;
    }
    ARRAY_PUSH(run->replay->paths, run->trip_starts, run->results.count);
}

/* The trip count of the loop at hand if the edge is its only way to repeat, else 0. */
static uint32_t trip_count_by(const Run *run, const Edge *edge)
{
    const Cfg *cfg = run->replay->validator->cfg;
    while (!is_header(cfg, edge->to) && cfg_node(cfg, edge->to)->successors.count == 1 &&
           cfg_node(cfg, edge->to)->predecessors.count == 1)
        edge = cfg_node(cfg, edge->to)->successors.items;
    if (edge->to != run->header)
        return 0;
    ARRAY_EACH (predecessor, cfg_node(cfg, edge->to)->predecessors)
        if (cfg_edge(cfg, *predecessor) != edge && cfg_edge(cfg, *predecessor)->repeats.trip_count)
            return 0;
    return edge->repeats.trip_count;
}

static void learn(Run *run, TermId fact)
{
    path_assume(run->replay, &run->path, fact, NO_ID);
    run_refresh(run);
}

static void learn_equivalence(Run *run, TermId first, TermId second)
{
    learn(run, condition_if(run->terms, first, second, condition_not(run->terms, second)));
}

/* What may settle a comparison for equality that the code never made. */
static void learn_of_comparison(Run *run, TermId condition)
{
    Terms *terms = run->terms;
    TermId id = term_at(terms, condition)->operands[0], holds = condition_of_atom(terms, id);
    Term atom = *term_at(terms, id);
    if (atom.kind != KIND_EQUAL || !run->path.loop.passes || term_at(terms, run->path.loop.count)->is_known)
        return;
    /* a = b is count = n, if a - b is n - count or its negation. */
    TermId count = run_settle(run, run->path.loop.count);
    TermId difference =
        term_operation(terms, target_by_width(run->replay->validator->target, OPERATION_SUB, OPERATION_SUB64),
                       atom.operands, 0);
    int64_t gap;
    TermId passes = term_number(terms, run->path.loop.passes);
    for (int sign = -1; sign <= 1; sign += 2) {
        if (!term_find_gap(terms, count, sign, difference, &gap))
            continue;
        TermId number = term_number(terms, (uint64_t)gap), is_number = term_equal(terms, count, number);
        learn_equivalence(run, holds, is_number);
        /* The count is only one number. */
        if (number != passes)
            learn(run,
                  condition_not(terms, condition_and(terms, is_number, term_equal(terms, count, passes))));
    }
}

/* Sets `condition` to that of the node's branch, settled as far as is possible. */
static Outcome settle_branch(Run *run, const Node *node, TermId *condition)
{
    Terms *terms = run->terms;
    const Step *branch = &ARRAY_LAST(node->steps);
    TermId holds = read_guard(run, branch), word = read_operand(run, branch->guard);
    *condition = run_settle(run, holds);
    if (*condition != TERM_UNDEFINED && !target_has_guards(run->replay->validator->target) &&
        !term_is_condition(terms, word)) {
        /* There a condition is a word that holds 0 or 1. Even if its low bit is settled, that may show that
         * no run takes this path. */
        learn_equivalence(run, holds, condition_not(terms, term_equal(terms, word, TERM_FALSE)));
        learn_equivalence(run, holds, term_equal(terms, word, TERM_TRUE));
    }
    *condition = condition_try_all_cases(terms, *condition, run->facts);
    if (*condition <= TERM_UNDEFINED)
        return RUN_GOES_ON;
    learn_of_comparison(run, *condition);
    bool knows_trip =
        !run->began_at_header || !bitset_has(run->replay->validator->resumed_at_head, run->header);
    for (uint32_t index = 0; knows_trip && index < 2 && run_settle(run, holds) > TERM_UNDEFINED; index++) {
        uint32_t trip_count = trip_count_by(run, &node->successors.items[index]),
                 trip = run->trip_starts.count;
        if (!trip_count)
            continue;
        uint64_t skipped = run->path.loop.skipped * run->replay->trips_per_pass;
        if (trip + skipped > trip_count) {
            if (run->path.loop.passes)
                return RUN_GOES_ON;
            if (run->path.visit_count)
                run->replay->visits.items[run->path.visit_count - 1].is_proved = true;
            return RUN_AGREES; /* no run gets this far */
        }
        bool repeats = trip + skipped < trip_count;
        learn(run, repeats == !index ? holds : condition_not(terms, holds));
        run->has_counted = true;
        run->trip_count = trip_count;
        run->last_counted_trip = trip;
        if (run->began_at_header)
            bitset_add(run->replay->validator->counted_from_head, run->header);
    }
    *condition = run_settle(run, holds);
    return RUN_GOES_ON;
}

static Outcome outcome_of(bool agrees)
{
    return agrees ? RUN_AGREES : RUN_DIFFERS;
}

/* Runs the node's steps from `first` on, and sets the edge to take, or the condition that is not settled. */
static Outcome run_node(Run *run, uint32_t first, Exit exit, const Edge **edge, TermId *condition)
{
    const Node *node = cfg_node(run->replay->validator->cfg, run->moment.node);
    *edge = node->successors.items;
    for (uint32_t index = first; index < node->steps.count; index++) {
        const Step *step = &node->steps.items[index];
        if (step->opcode == MACHINE_BRANCH) {
            Outcome outcome = settle_branch(run, node, condition);
            *edge += *condition != TERM_TRUE;
            return outcome == RUN_GOES_ON && *condition > TERM_TRUE ? RUN_UNSETTLED : outcome;
        }
        if (step == node_control(node) || step->opcode == MACHINE_ASSEMBLY)
            return outcome_of(compare_at_step(run, step, exit));
        if (!run_step(run, step))
            return RUN_DIFFERS;
    }
    /* Control never comes to the end of a node without successors. */
    return node->successors.count ? RUN_GOES_ON : RUN_AGREES;
}

/* With copies of nodes in the region, the IR may come to the exit's node several times, and any will do. */
static Outcome run_to_exit(Run *run, Exit exit, TermId *condition)
{
    Replay *replay = run->replay;
    Validator *validator = replay->validator;
    Operand destination = exit.calls ? NO_OPERAND : term_address(run->terms, exit.destination);
    uint32_t region = destination.kind == OPERAND_NODE ? validator->region_of[destination.id] : NO_ID;
    uint64_t nodes_left = ((uint64_t)run->path.cycle + 2) * UNROLL_LIMIT +
                          validator->function->regions.items[replay->region].nodes.count;
    const char *fault_on_arrival = NULL;
    Outcome outcome = RUN_GOES_ON;
    for (uint32_t first = run->first_step; outcome == RUN_GOES_ON; first = 0) {
        const Edge *edge;
        outcome = nodes_left--
                      ? run_node(run, first, exit, &edge, condition)
                      : outcome_of(replay_fail(replay, &run->path, "the IR does not come to the exit"));
        if (run->facts == TERM_FALSE)
            return RUN_AGREES;
        if (outcome != RUN_GOES_ON)
            break;
        if (region != NO_ID && edge->to == destination.id) {
            if (compare(run, &validator->live_on_entry[edge->to], region, (uint32_t)destination.offset)) {
                if (edge->repeats.trip_count)
                    bitset_add(validator->resumed_at_head, edge->to);
                return RUN_AGREES;
            }
            if (run->must_restart)
                return RUN_DIFFERS;
            fault_on_arrival = validator->fault;
        }
        take_edge(run, edge);
    }
    /* A run that has gone past its exit proves nothing by what it meets there. */
    if (!fault_on_arrival || run->must_restart ||
        (outcome == RUN_AGREES && node_control(cfg_node(validator->cfg, run->moment.node))))
        return outcome;
    validator->fault = fault_on_arrival;
    return RUN_DIFFERS;
}

static Run run_from_head(Replay *replay)
{
    const Validator *validator = replay->validator;
    Run run = {.replay = replay,
               .terms = &replay->terms,
               .registers = ARENA_COPY(replay->paths, replay->entry, validator->target->register_count),
               .transients = validator->transients,
               .moment = {.node = replay->node},
               .first_step = replay->step,
               .header = NO_ID};
    if (!replay->step && is_header(validator->cfg, replay->node)) {
        run.header = replay->node;
        run.began_at_header = true;
        ARRAY_PUSH(replay->paths, run.trip_starts, 0);
    }
    return run;
}

static Run run_from_checkpoint(Replay *replay)
{
    Run run = *replay->checkpoint;
    run.registers = ARENA_COPY(replay->paths, run.registers, replay->validator->target->register_count);
    run.transients = ARENA_COPY(replay->paths, run.transients, replay->validator->transient_count);
    run.accesses.items =
        ARENA_COPY(replay->paths, run.accesses.items, run.accesses.capacity = run.accesses.count);
    run.trip_starts.items =
        ARENA_COPY(replay->paths, run.trip_starts.items, run.trip_starts.capacity = run.trip_starts.count);
    return run;
}

static Run start_run(Replay *replay, const Path *path, bool resumes)
{
    terms_spend(&replay->terms, 1 + path->event_count + path->fact_count);
    Run run = resumes ? run_from_checkpoint(replay) : run_from_head(replay);
    EventUse *uses = ARENA_NEW(replay->paths, EventUse, path->event_count);
    for (uint32_t index = 0; index < run.path.event_count; index++)
        uses[index] = run.uses[index];
    run.uses = uses;
    run.path = *path;
    run_refresh(&run);
    return run;
}

/* Runs one node and takes its edge, unless that needs more facts or events than the path has, or leaves the
 * region. */
static bool run_settled_node(Run *run)
{
    const Node *node = cfg_node(run->replay->validator->cfg, run->moment.node);
    TermId condition = TERM_TRUE;
    for (uint32_t index = run->first_step; index < node->steps.count; index++) {
        const Step *step = &node->steps.items[index];
        if (step->opcode == MACHINE_BRANCH)
            condition = run_settle(run, read_guard(run, step));
        else if (step == node_control(node) || step->opcode == MACHINE_ASSEMBLY || !run_step(run, step))
            return false;
    }
    if (condition > TERM_TRUE || run->lacks_load || !node->successors.count)
        return false;
    run->first_step = 0;
    take_edge(run, &node->successors.items[!condition]);
    return true;
}

/* A checkpoint has no twins and keeps no results, so it cannot serve a path with a loop. */
static bool suits_checkpoint(const Replay *replay, const Path *path)
{
    return replay->twinning == TWINS_NONE && !path->visit_count && !path->loop.passes;
}

/* Every later path has the trunk's facts and events, so what the IR has done under those holds on all of
 * them. A node that fails leaves its run half done, so a first run counts the nodes for a second. */
void replay_advance_checkpoint(Replay *replay)
{
    const Validator *validator = replay->validator;
    if (!suits_checkpoint(replay, replay->trunk))
        return;
    uint32_t count = 0, limit = validator->function->regions.items[replay->region].nodes.count;
    ArenaMark mark = arena_mark(replay->paths);
    Run run = start_run(replay, replay->trunk, replay->checkpoint);
    while (run.facts != TERM_FALSE && count < limit && run_settled_node(&run))
        count++;
    arena_release(replay->paths, mark);
    if (!count)
        return;
    if (!replay->checkpoint)
        replay->checkpoint_nodes = bitset_create(replay->paths, validator->cfg->nodes.count);
    run = start_run(replay, replay->trunk, replay->checkpoint);
    while (count--) {
        if (!run_settled_node(&run))
            return;
        bitset_add(replay->checkpoint_nodes, run.moment.node);
    }
    run.transients = ARENA_COPY(replay->paths, run.transients, validator->transient_count);
    replay->checkpoint = ARENA_COPY(replay->paths, &run, 1);
}

static bool check(Replay *replay, const Path *path, Exit exit, bool resumes, int guesses)
{
    for (;;) {
        ArenaMark mark = arena_mark(replay->paths);
        Run run = start_run(replay, path, resumes);
        TermId condition = TERM_UNDEFINED;
        Outcome outcome = run.facts == TERM_FALSE ? RUN_AGREES : run_to_exit(&run, exit, &condition);
        if (outcome == RUN_AGREES && run.facts != TERM_FALSE)
            run_prove_loops(&run);
        arena_release(replay->paths, mark);
        if (run.must_restart && outcome != RUN_AGREES)
            continue;
        if (outcome != RUN_UNSETTLED)
            return outcome == RUN_AGREES;
        Path ways[2] = {*path, *path};
        bool agrees = guesses < GUESS_LIMIT && !term_at(&replay->terms, condition)->has_undefined;
        for (int holds = 0; agrees && holds < 2; holds++) {
            path_assume(replay, &ways[holds], holds ? condition : condition_not(&replay->terms, condition),
                        NO_ID);
            agrees = check(replay, &ways[holds], exit, resumes, guesses + 1);
        }
        return agrees ||
               replay_fail(replay, path, "the code leaves for %s without testing the condition of n%u, %s",
                           replay_term_name(replay, exit.destination), run.moment.node,
                           replay_term_name(replay, condition));
    }
}

static bool check_with_any_unrolling(Replay *replay, const Path *path, Exit exit)
{
    if (!path->loop.skipped || replay->trips_per_pass)
        return check(replay, path, exit, false, 0);
    const char *first_fault = NULL;
    for (replay->trips_per_pass = 1; replay->trips_per_pass <= UNROLL_LIMIT; replay->trips_per_pass++) {
        if (check(replay, path, exit, false, 0))
            return true;
        first_fault = first_fault ? first_fault : replay->validator->fault;
    }
    replay->validator->fault = first_fault;
    return false;
}

bool replay_check_exit(Replay *replay, const Path *path, Exit exit)
{
    Operand destination = term_address(&replay->terms, exit.destination);
    /* A run from the checkpoint would miss an earlier arrival. If it fails, other pairings may yet serve. */
    if (replay->checkpoint && suits_checkpoint(replay, path) &&
        !(destination.kind == OPERAND_NODE && bitset_has(replay->checkpoint_nodes, destination.id)) &&
        check(replay, path, exit, true, 0))
        return true;
    uint32_t trips_per_pass = replay->trips_per_pass;
    while (!check_with_any_unrolling(replay, path, exit)) {
        if (replay->twinning == TWINS_ALL)
            return false;
        replay->twinning++;
        replay->trips_per_pass = trips_per_pass;
    }
    return true;
}
