/* The rules that hold while an operation is in flight. From each trigger, every path is walked for as long as
 * the operation occupies anything. A step is visited once at each distance, so the walk does not grow
 * exponentially. */
#include "program/check/check.h"
#include "program/check/path.h"
#include "support/bits.h"

typedef struct {
    Checker *checker;
    Path path;
    uint32_t address; /* of the trigger */
    const UnitOperation *started;
    UnitId unit;
    uint32_t busy_cycles;
    Map visited; /* the joins, by step and distance */
} Walk;

static bool windows_overlap(uint32_t first_start, uint32_t first_cycles, uint32_t second_start,
                            uint32_t second_cycles)
{
    return MAX(first_start, second_start) < MIN(first_start + first_cycles, second_start + second_cycles);
}

/* What both occupy in one cycle if `later` starts `distance` cycles after ours; or NULL. */
static const char *find_conflict(const Walk *walk, const UnitOperation *later, uint32_t distance)
{
    const Checker *checker = walk->checker;
    ARRAY_EACH (ours, walk->started->resources)
        ARRAY_EACH (theirs, later->resources)
            if (ours->resource == theirs->resource &&
                windows_overlap(ours->start_cycle, ours->cycles, distance + theirs->start_cycle,
                                theirs->cycles))
                return arena_format(
                    checker->arena, "resource '%s'",
                    checker->machine->units.items[walk->unit].resources.items[ours->resource]);
    ARRAY_EACH (ours, walk->started->operands)
        ARRAY_EACH (theirs, later->operands)
            if (ours->port == theirs->port && windows_overlap(ours->start_cycle, ours->cycles,
                                                              distance + theirs->start_cycle, theirs->cycles))
                return arena_format(checker->arena, "port '%s'",
                                    machine_port_name(checker->arena, checker->machine, ours->port));
    return NULL;
}

static const char *describe_trigger(const Walk *walk, uint32_t distance)
{
    return arena_format(walk->checker->arena, "'%s' of instruction %u, %u cycle%s earlier,",
                        walk->checker->machine->operations.items[walk->started->operation].name,
                        walk->address, distance, distance == 1 ? "" : "s");
}

static void check_move(Walk *walk, uint32_t address, const Move *move, uint32_t distance)
{
    Checker *checker = walk->checker;
    const Machine *machine = checker->machine;
    const UnitOperation *later = move_started_operation(machine, move);
    const char *shared = later ? find_conflict(walk, later, distance) : NULL;
    if (shared && path_may_execute(&walk->path, move))
        checker_report(checker, address, move, "%s needs %s in the same cycle",
                       describe_trigger(walk, distance), shared);

    uint32_t operand = unit_operation_find_operand(walk->started, move->destination.port);
    if (operand == NO_ID)
        return;
    const Binding *binding = &walk->started->operands.items[operand];
    if (!binding->latency_cycles && !machine->ports.items[binding->port].no_register &&
        distance < binding->start_cycle + binding->cycles && path_may_execute(&walk->path, move))
        checker_report(checker, address, move, "%s has not finished reading this port",
                       describe_trigger(walk, distance));
}

static bool writes_port(const Instruction *instruction, PortId port)
{
    ARRAY_EACH (move, instruction->moves)
        if (move->destination.kind == TERMINAL_PORT && move->destination.port == port)
            return true;
    return false;
}

static void check_step(Walk *walk, StepId step, uint32_t distance)
{
    Checker *checker = walk->checker;
    const Machine *machine = checker->machine;
    const Instruction *instruction = flow_instruction(walk->path.flow, step);
    uint32_t address = walk->path.flow->steps.items[step].address;
    ARRAY_EACH (move, instruction->moves)
        if (move->destination.kind == TERMINAL_PORT &&
            machine->ports.items[move->destination.port].unit == walk->unit)
            check_move(walk, address, move, distance);
    ARRAY_EACH (binding, walk->started->operands)
        if (!binding->latency_cycles && machine->ports.items[binding->port].no_register &&
            binding->start_cycle == distance && !writes_port(instruction, binding->port))
            checker_report(checker, address, NULL,
                           "%s reads '%s' now; it has no register, so it must be written in this cycle",
                           describe_trigger(walk, distance),
                           machine_port_name(checker->arena, machine, binding->port));
}

static bool is_first_visit(Walk *walk, StepId step, uint32_t distance)
{
    if (walk->path.flow->steps.items[step].predecessors.count < 2)
        return true;
    uint64_t key = (uint64_t)step << 32 | distance;
    if (map_get_number(&walk->visited, key) != NO_ID)
        return false;
    map_put_number(&walk->visited, key, 0);
    return true;
}

static void walk_on(Walk *walk, StepId from, uint32_t distance)
{
    if (distance >= walk->busy_cycles)
        return;
    PathMark mark = path_mark(&walk->path);
    ARRAY_EACH (step, walk->path.flow->steps.items[from].successors) {
        if (path_extend(&walk->path, *step) && is_first_visit(walk, *step, distance)) {
            check_step(walk, *step, distance);
            walk_on(walk, *step, distance + 1);
        }
        path_rewind(&walk->path, mark);
    }
}

void check_pipelines(Checker *checker, const Flow *flow)
{
    const Machine *machine = checker->machine;
    Walk walk = {.checker = checker, .path = {.arena = checker->arena, .flow = flow}};
    Arena *scratch = arena_create();
    for (StepId step = 0; step < flow->steps.count && !checker_is_full(checker); step++) {
        if (!flow->steps.items[step].is_reached)
            continue;
        ARRAY_EACH (move, flow_instruction(flow, step)->moves) {
            if (!(walk.started = move_started_operation(machine, move)))
                continue;
            walk.unit = machine->ports.items[move->destination.port].unit;
            walk.busy_cycles = unit_operation_cycles(walk.started);
            if (walk.busy_cycles < 2 || walk.unit == machine->control_unit || !path_start(&walk.path, step) ||
                !path_assume_executed(&walk.path, move))
                continue;
            ArenaMark mark = arena_mark(scratch);
            walk.address = flow->steps.items[step].address;
            walk.visited = (Map){.arena = scratch};
            walk_on(&walk, step, 1);
            arena_release(scratch, mark);
        }
    }
    arena_destroy(scratch);
}
