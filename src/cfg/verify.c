#include "cfg/verify.h"

#include "cfg/definitions.h"
#include "machine/evaluate.h"
#include "support/bits.h"

enum { REPLAYED_STEP_LIMIT = 20000 };

typedef struct {
    Arena *arena;
    const Cfg *cfg;
    bool is_ssa;
    const Definition *definitions;
    NodeId id; /* of the node at hand */
    const char *fault;
} Verifier;

__attribute__((format(printf, 3, 4))) static bool expect(Verifier *verifier, bool holds, const char *format,
                                                         ...)
{
    if (holds || verifier->fault)
        return holds;
    va_list arguments;
    va_start(arguments, format);
    verifier->fault = arena_format(verifier->arena, "n%u: %s", verifier->id,
                                   arena_format_list(verifier->arena, format, arguments));
    va_end(arguments);
    return false;
}

static bool dominates(const Cfg *cfg, NodeId first, NodeId second)
{
    while (cfg_node(cfg, second)->position > cfg_node(cfg, first)->position)
        second = cfg_node(cfg, second)->dominator;
    return first == second;
}

/* `position` is that of the step, or the count of steps for an argument. */
static void check_use(Verifier *verifier, Operand use, uint32_t position)
{
    const Cfg *cfg = verifier->cfg;
    expect(verifier,
           use.kind != OPERAND_NUMBER ||
               use.offset == bits_sign_extend((uint64_t)use.offset, cfg->machine->word_bits),
           "the number %lld is wider than the word", (long long)use.offset);
    expect(verifier, use.kind != OPERAND_FRAME || use.id < cfg->frame.count, "there is no frame%u", use.id);
    if (use.kind != OPERAND_VALUE || !expect(verifier, verifier->is_ssa, "%%%u has no register", use.id))
        return;
    const Definition *definition = &verifier->definitions[use.id];
    if (expect(verifier, definition->node != NO_ID, "%%%u is never defined", use.id))
        expect(verifier,
               definition->node == verifier->id ? !definition->step || definition->index < position
                                                : dominates(cfg, definition->node, verifier->id),
               "the definition of %%%u does not dominate its use", use.id);
}

static void check_definition(Verifier *verifier, Operand value, const Step *step, ptrdiff_t index)
{
    const Cfg *cfg = verifier->cfg;
    expect(verifier, value.kind != OPERAND_UNDEFINED && !operand_is_constant(value),
           "a constant is assigned to");
    if (value.kind != OPERAND_VALUE || !expect(verifier, verifier->is_ssa, "%%%u has no register", value.id))
        return;
    const Definition *definition = &verifier->definitions[value.id];
    expect(verifier,
           definition->step == step && definition->node == verifier->id && definition->index == index,
           "%%%u is defined twice", value.id);
    ValueType type = cfg->types[value.id];
    expect(verifier,
           type.element_bits && type.lanes &&
               (type.element_bits * type.lanes > cfg_bank_type(cfg, type.bank).element_bits) ==
                   (type.bank == BANK_VECTOR),
           "the type of %%%u does not fit its bank", value.id);
    expect(verifier,
           verifier->fault || type.bank != BANK_GUARD || definition_gives_condition(cfg, definition),
           "%%%u is a guard, but may hold more than 0 or 1", value.id);
}

static void check_operands(Verifier *verifier, const Step *step)
{
    static const struct {
        bool is_fixed;
        uint32_t input_count, output_count;
    } COUNTS[] = {[MACHINE_COPY] = {true, 1, 1},           [MACHINE_SELECT] = {true, 2, 1},
                  [MACHINE_LOAD] = {true, 1, 1},           [MACHINE_STORE] = {true, 2, 0},
                  [MACHINE_BARRIER] = {true, 0, 0},        [MACHINE_READ_STACK] = {true, 0, 1},
                  [MACHINE_WRITE_STACK] = {true, 1, 0},    [MACHINE_ENTRY_STACK] = {true, 0, 1},
                  [MACHINE_RETURN_ADDRESS] = {true, 0, 1}, [MACHINE_BRANCH] = {true, 0, 0},
                  [MACHINE_INDIRECT] = {true, 1, 0}};
    uint32_t inputs = step->inputs.count, outputs = step->outputs.count;
    bool accesses = step->opcode == MACHINE_LOAD || step->opcode == MACHINE_STORE;
    if (step->opcode == MACHINE_OPERATION) {
        const Operation *operation = &verifier->cfg->machine->operations.items[step->operation];
        expect(verifier, inputs == operation->input_count && outputs == operation->output_count,
               "'%s' has the wrong number of operands", operation->name);
        accesses = operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
    } else {
        expect(
            verifier,
            step->opcode >= COUNT_OF(COUNTS) || !COUNTS[step->opcode].is_fixed ||
                (inputs == COUNTS[step->opcode].input_count && outputs == COUNTS[step->opcode].output_count),
            "a step has the wrong number of operands");
        expect(verifier,
               !step->is_inverted && (step->guard.kind != OPERAND_UNDEFINED) ==
                                         (step->opcode == MACHINE_SELECT || step->opcode == MACHINE_BRANCH),
               "a guard is missing, misplaced or inverted");
    }
    expect(verifier, step->opcode != MACHINE_CALL || inputs, "a call has no callee");
    expect(verifier, step->opcode != MACHINE_ARGUMENTS || verifier->id == CFG_ENTRY,
           "arguments stand outside the entry");
    expect(verifier,
           step->opcode != MACHINE_ASSEMBLY ||
               (step->assembly && step->assembly->operands.count == inputs + outputs),
           "inline assembly has other operands than it describes");
    expect(verifier, accesses == (step->memory != NULL), "a step and its description of memory disagree");
}

static void check_steps(Verifier *verifier, const Node *node)
{
    uint32_t assembly_count = 0;
    ARRAY_EACH (step, node->steps) {
        check_operands(verifier, step);
        STEP_EACH_USE (use, step)
            check_use(verifier, *use, (uint32_t)(step - node->steps.items));
        ARRAY_EACH (output, step->outputs)
            check_definition(verifier, *output, step, step - node->steps.items);
        expect(verifier, !step_transfers_control(step) || step == &ARRAY_LAST(node->steps),
               "a step follows a transfer of control");
        assembly_count += step->opcode == MACHINE_ASSEMBLY;
    }
    expect(verifier, assembly_count == node->is_assembly,
           "the node is %s as assembly, and holds %u blocks of it",
           node->is_assembly ? "marked" : "not marked", assembly_count);
}

static void check_edge(Verifier *verifier, const Node *node, const Edge *edge)
{
    const Cfg *cfg = verifier->cfg;
    const Node *target = cfg_node(cfg, edge->to);
    const Step *control = node_control(node);
    MachineOpcode opcode = control ? control->opcode : MACHINE_COPY;
    bool leaves = opcode == MACHINE_RETURN || opcode == MACHINE_LONG_JUMP;
    bool passes_call = opcode == MACHINE_CALL && !(control->is_tail_call && edge->to == CFG_EXIT);
    expect(verifier, (edge->to == CFG_EXIT) == (leaves || (opcode == MACHINE_CALL && !passes_call)),
           "only returns lead to the exit, and all do");
    expect(verifier,
           (edge->kind == EDGE_CALL_PASS) == passes_call && (!passes_call || target->predecessors.count == 1),
           "a call, and only a call, passes to a node of its own");
    expect(verifier, target->is_address_taken == (opcode == MACHINE_INDIRECT),
           "indirect jumps, and only they, lead to landings");
    expect(verifier, edge->to != CFG_ENTRY, "an edge leads to the entry");
    expect(verifier, edge->probability >= -1e-3F && edge->probability <= 1.001F,
           "an edge has the probability %g", edge->probability);
    expect(verifier, edge->arguments.count == target->parameters.count,
           "n%u has %u parameters, and gets %u arguments", edge->to, target->parameters.count,
           edge->arguments.count);
    expect(
        verifier,
        (!edge->repeats.trip_count && !edge->repeats.least_trips && !edge->repeats.has_independent_trips) ||
            dominates(cfg, edge->to, verifier->id),
        "the edge to n%u has the facts of a loop, and repeats none", edge->to);
}

/* What the other checks rest on: the analysis is current, and the edges suit the steps. */
static void check_edges(Verifier *verifier, const Node *node)
{
    const Cfg *cfg = verifier->cfg;
    const Step *control = node_control(node);
    uint32_t count = node->successors.count;
    expect(verifier,
           !control
               ? count <= 1
               : control->opcode == MACHINE_INDIRECT || count == 1U + (control->opcode == MACHINE_BRANCH),
           "%u successors do not suit the last step", count);
    ARRAY_EACH (predecessor, node->predecessors)
        expect(verifier,
               predecessor->index < cfg_node(cfg, predecessor->from)->successors.count &&
                   cfg_edge(cfg, *predecessor)->to == verifier->id,
               "the graph changed after its analysis");
    ARRAY_EACH (edge, node->successors)
        if (expect(verifier, cfg_node(cfg, edge->to)->position != NO_ID,
                   "the graph changed after its analysis"))
            check_edge(verifier, node, edge);
}

/* `numbers` is by value: the number that it holds, or OPERAND_UNDEFINED. */
static Operand number_of(const Operand *numbers, Operand operand)
{
    return operand.kind == OPERAND_VALUE ? numbers[operand.id] : operand;
}

static void replay_step(const Cfg *cfg, const Step *step, Operand *numbers)
{
    if (step->outputs.count != 1 || step->outputs.items[0].kind != OPERAND_VALUE)
        return;
    bool is_known = step_is_plain(step) && operation_is_evaluable(step->operation);
    uint64_t inputs[OPERATION_OPERAND_LIMIT], result;
    for (uint32_t index = 0; is_known && index < step->inputs.count; index++) {
        Operand input = number_of(numbers, step->inputs.items[index]);
        is_known = input.kind == OPERAND_NUMBER;
        inputs[index] = (uint64_t)input.offset & bits_mask(cfg->machine->word_bits);
    }
    numbers[step->outputs.items[0].id] =
        is_known && !operation_evaluate(step->operation, inputs, NULL, &result)
            ? operand_number((int64_t)result)
            : NO_OPERAND;
}

/* Runs a loop of one node on its constants, for as long as they decide its branch. */
static void check_trip_count(Verifier *verifier, const Node *node, const Edge *entry, uint32_t trip_count)
{
    const Step *branch = node_control(node);
    Operand *numbers = ARENA_NEW(verifier->arena, Operand, verifier->cfg->value_count);
    Operand *arguments = ARENA_NEW(verifier->arena, Operand, node->parameters.count);
    const Edge *edge = entry;
    for (uint32_t trip = 1; trip <= MIN(trip_count, REPLAYED_STEP_LIMIT / node->steps.count); trip++) {
        for (uint32_t index = 0; index < node->parameters.count; index++)
            arguments[index] = number_of(numbers, edge->arguments.items[index]);
        for (uint32_t index = 0; index < node->parameters.count; index++)
            numbers[node->parameters.items[index].id] = arguments[index];
        ARRAY_EACH (step, node->steps)
            replay_step(verifier->cfg, step, numbers);
        Operand condition = number_of(numbers, branch->guard);
        edge = &node->successors.items[!(condition.offset & 1)];
        if (condition.kind != OPERAND_NUMBER ||
            !expect(verifier, (edge->to == verifier->id) == (trip < trip_count),
                    "the loop is said to make %u trips, but %s after %u", trip_count,
                    trip < trip_count ? "ends" : "goes on", trip))
            return;
    }
}

static void check_node(Verifier *verifier, const Node *node)
{
    const Cfg *cfg = verifier->cfg;
    ARRAY_EACH (parameter, node->parameters)
        check_definition(verifier, *parameter, NULL, parameter - node->parameters.items);
    check_steps(verifier, node);
    ARRAY_EACH (edge, node->successors)
        ARRAY_EACH (argument, edge->arguments)
            check_use(verifier, *argument, node->steps.count);
    const Step *control = node_control(node);
    uint32_t trip_count = cfg_self_loop_facts(cfg, verifier->id).trip_count;
    if (verifier->fault || !verifier->is_ssa || !trip_count || !control || control->opcode != MACHINE_BRANCH)
        return;
    ARRAY_EACH (predecessor, node->predecessors)
        if (predecessor->from != verifier->id)
            check_trip_count(verifier, node, cfg_edge(cfg, *predecessor), trip_count);
}

const char *cfg_verify(Arena *arena, const Cfg *cfg, bool is_ssa)
{
    Verifier verifier = {.arena = arena_create(), .cfg = cfg, .is_ssa = is_ssa};
    verifier.definitions = cfg_find_definitions(verifier.arena, cfg);
    ARRAY_EACH (id, cfg->order)
        check_edges(&verifier, cfg_node(cfg, verifier.id = *id));
    for (uint32_t position = 0; !verifier.fault && position < cfg->order.count; position++)
        check_node(&verifier, cfg_node(cfg, verifier.id = cfg->order.items[position]));
    const char *fault = verifier.fault ? arena_string(arena, verifier.fault) : NULL;
    arena_destroy(verifier.arena);
    return fault;
}
