/* The rules about when and where results are read: outputs with no register, and the ADF's two flags for
 * compilers. */
#include "program/check/check.h"
#include "program/check/path.h"
#include "support/bits.h"

enum {
    SEARCH_STEP_LIMIT = 4096, /* for one read */
    LIFETIME_CYCLES = 256,    /* how far a result is followed from its trigger */
};

/* Looks back from a read of `port` for the triggers whose result is there just then. */
typedef struct {
    const Machine *machine;
    Path path;
    const Move *reader;
    PortId port;
    uint32_t delay_cycles; /* between the port and the reader */
    uint32_t most_cycles;
    IdArray steps; /* from the reader backwards */
    uint32_t steps_left;
    bool has_timely_path, has_untimely_path;
} TriggerSearch;

static uint32_t longest_latency(const Machine *machine, PortId port)
{
    uint32_t cycles = 0;
    ARRAY_EACH (operation, machine->units.items[machine->ports.items[port].unit].operations)
        ARRAY_EACH (binding, operation->operands)
            cycles = MAX(cycles, binding->port == port ? binding->latency_cycles : 0);
    return cycles;
}

static bool has_result_after(const Machine *machine, const Instruction *instruction, PortId port,
                             uint32_t cycles)
{
    ARRAY_EACH (move, instruction->moves)
        if (move_result_latency(machine, move, port) == cycles)
            return true;
    return false;
}

static bool searched_path_can_happen(TriggerSearch *search)
{
    bool can = path_start(&search->path, ARRAY_LAST(search->steps));
    for (uint32_t i = search->steps.count - 1; can && i--;)
        can = path_extend(&search->path, search->steps.items[i]);
    return can && path_may_execute(&search->path, search->reader);
}

static void search_back(TriggerSearch *search, StepId id)
{
    const Flow *flow = search->path.flow;
    const Step *step = &flow->steps.items[id];
    uint32_t distance = search->steps.count;
    ARRAY_PUSH(search->path.arena, search->steps, id);
    if (!search->steps_left || (distance > search->delay_cycles &&
                                has_result_after(search->machine, flow_instruction(flow, id), search->port,
                                                 distance - search->delay_cycles))) {
        search->has_timely_path = true;
    } else if (distance == search->most_cycles || (step->address == 0 && !step->predecessors.count)) {
        search->has_untimely_path |= searched_path_can_happen(search);
    } else {
        search->steps_left--;
        search->has_timely_path |= step->is_open;
        ARRAY_EACH (predecessor, step->predecessors)
            search_back(search, *predecessor);
    }
    search->steps.count--;
}

/* `is_sure` says that the value is used on every path; else one timely path is enough. */
static void check_timely_read(Checker *checker, TriggerSearch *search, StepId step, PortId port, bool is_sure)
{
    uint32_t latency =
        checker->machine->ports.items[port].no_register ? longest_latency(checker->machine, port) : 0;
    if (!latency)
        return;
    search->port = port;
    search->most_cycles = latency + search->delay_cycles;
    search->steps_left = SEARCH_STEP_LIMIT;
    search->has_timely_path = search->has_untimely_path = false;
    search_back(search, step);
    if (search->has_untimely_path && (is_sure || !search->has_timely_path))
        checker_report(checker, search->path.flow->steps.items[step].address, search->reader,
                       "'%s' has no register, so it must be read in the very cycle in which a result arrives",
                       machine_port_name(checker->arena, checker->machine, port));
}

static void check_reads(Checker *checker, TriggerSearch *search, StepId step, const Move *move)
{
    const Machine *machine = checker->machine;
    search->reader = move;
    search->delay_cycles = 0;
    if (move->source.kind == TERMINAL_PORT)
        check_timely_read(checker, search, step, move->source.port, !move_is_conditional(machine, move));
    search->delay_cycles = port_guard_delay_cycles(machine);
    if (move->guard != NO_ID && machine->guards.items[move->guard].kind == GUARD_PORT)
        check_timely_read(checker, search, step, machine->guards.items[move->guard].port, false);
}

/* One result, followed for as long as control has one way to go. */
typedef struct {
    const Flow *flow;
    const Move *trigger;
    uint32_t address;
    Binding output;
    StepId steps[LIFETIME_CYCLES]; /* by the cycles since the trigger */
} Lifetime;

/* The register's old value is lost from the trigger on, so nothing may read that after the trigger's cycle.
 */
static void check_old_value_unread(Checker *checker, const Lifetime *life, const Move *write_back,
                                   uint32_t cycle)
{
    for (uint32_t between = 1; between <= cycle; between++) {
        const Instruction *instruction = flow_instruction(life->flow, life->steps[between]);
        bool is_rewritten = false;
        ARRAY_EACH (move, instruction->moves) {
            is_rewritten |= terminals_coincide(move->destination, write_back->destination);
            if (terminals_coincide(move->source, write_back->destination) &&
                !guards_are_opposite(checker->machine, move->guard, life->trigger->guard))
                checker_report(checker, life->flow->steps.items[life->steps[between]].address, move,
                               "on a machine with <trigger-invalidates-old-results/>, this register lost its "
                               "value when instruction %u started the operation that writes it",
                               life->address);
        }
        if (is_rewritten)
            return;
    }
}

static void check_lifetime(Checker *checker, Lifetime *life)
{
    const Machine *machine = checker->machine;
    uint32_t end = NO_ID; /* the cycle in which a later result replaces it */
    for (uint32_t cycle = 1; cycle < end; cycle++) {
        const IdArray *successors = &life->flow->steps.items[life->steps[cycle - 1]].successors;
        if (successors->count != 1 || cycle == LIFETIME_CYCLES)
            return;
        life->steps[cycle] = successors->items[0];
        ARRAY_EACH (move, flow_instruction(life->flow, life->steps[cycle])->moves) {
            if (cycle >= life->output.latency_cycles && move->source.kind == TERMINAL_PORT &&
                move->source.port == life->output.port && move->destination.kind == TERMINAL_REGISTER) {
                if (machine->trigger_invalidates_old_results)
                    check_old_value_unread(checker, life, move, cycle);
                return;
            }
            uint32_t latency = move_result_latency(machine, move, life->output.port);
            if (!latency || cycle + latency <= life->output.latency_cycles)
                continue;
            if (move_is_conditional(machine, move))
                return;
            end = MIN(end, cycle + latency);
        }
    }
    if (machine->always_write_back_results)
        checker_report(checker, life->address, life->trigger,
                       "the machine has <always-write-back-results/>, but this result reaches no register");
}

static void check_lifetimes(Checker *checker, const Flow *flow, StepId step, const Move *move)
{
    const UnitOperation *started = move_started_operation(checker->machine, move);
    if (!started)
        return;
    ARRAY_EACH (binding, started->operands)
        if (binding->latency_cycles)
            check_lifetime(checker,
                           &(Lifetime){flow, move, flow->steps.items[step].address, *binding, {step}});
}

void check_results(Checker *checker, const Flow *flow)
{
    const Machine *machine = checker->machine;
    bool has_bare_ports = false;
    ARRAY_EACH (port, machine->ports)
        has_bare_ports |= port->no_register;
    bool has_flags = machine->trigger_invalidates_old_results || machine->always_write_back_results;
    TriggerSearch search = {.machine = machine, .path = {.arena = checker->arena, .flow = flow}};
    for (StepId step = 0;
         step < flow->steps.count && (has_bare_ports || has_flags) && !checker_is_full(checker); step++) {
        if (!flow->steps.items[step].is_reached)
            continue;
        ARRAY_EACH (move, flow_instruction(flow, step)->moves) {
            check_reads(checker, &search, step, move);
            if (has_flags)
                check_lifetimes(checker, flow, step, move);
        }
    }
}
