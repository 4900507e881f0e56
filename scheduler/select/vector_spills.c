/* Keeps the vectors that are live at any point within the vector registers, so that the allocator, whose
 * slots hold words, never has to spill one. A chosen value lives in a frame object: it is stored where it is
 * defined and loaded before each use. Chosen are those that live across a call, inline assembly or an
 * indirect jump, and then, where too many are live, those that are used least often for the
 * length of their lives.
 *
 * What must hold: a parameter is passed in an object other than the one that it lives in, so that no edge
 * overwrites a live value; and no later pass makes a vector live for longer. */
#include "cfg/liveness.h"
#include "scheduler/select/selector.h"

/* For a cycle among the copies of an edge, and for the scheduler's own copies. */
enum { SPARE_VECTOR_REGISTERS = 1, ROUND_LIMIT = 64 };
/* With that many registers, what one step reloaded may wait for the next. */
enum { ROOM_TO_KEEP_RELOADS = 8 };

typedef struct {
    Function *function;
    Cfg *cfg;
    Arena *arena;
    uint32_t first_reload; /* values from this one on are too short-lived to be spilled */
    float *costs;          /* by value: how often it is defined and used */
    uint32_t *objects;     /* by value: its frame object, or NO_ID */
    bool *is_done;         /* by value: spilled in an earlier round */
    bool has_chosen, is_stuck;
} Spiller;

static bool is_spilled(const Spiller *spiller, Operand operand)
{
    return operand.kind == OPERAND_VALUE && operand.id < spiller->first_reload &&
           spiller->objects[operand.id] != NO_ID && !spiller->is_done[operand.id];
}

static bool can_spill(const Spiller *spiller, uint32_t value)
{
    return value < spiller->first_reload && spiller->objects[value] == NO_ID;
}

static void choose(Spiller *spiller, uint32_t value)
{
    const Target *target = spiller->function->target;
    spiller->objects[value] = spiller->cfg->frame.count;
    ARRAY_PUSH(spiller->cfg->arena, spiller->cfg->frame,
               (FrameObject){target->vector_bits / 8, target->vector_alignment_bytes});
    spiller->has_chosen = true;
}

static void remove_at(IdArray *list, uint32_t index)
{
    list->items[index] = ARRAY_LAST(*list);
    list->count--;
}

/* Spills from the list until at most `room` are left. */
static void limit(Spiller *spiller, IdArray *live, uint32_t room)
{
    while (live->count > room) {
        uint32_t *cheapest = NULL;
        ARRAY_EACH (value, *live)
            if (is_spilled(spiller, operand_value(*value))) {
                cheapest = value;
                break;
            } else if (can_spill(spiller, *value) &&
                       (!cheapest || spiller->costs[*value] < spiller->costs[*cheapest])) {
                cheapest = value;
            }
        spiller->is_stuck |= !cheapest;
        if (!cheapest)
            return;
        if (can_spill(spiller, *cheapest))
            choose(spiller, *cheapest);
        remove_at(live, (uint32_t)(cheapest - live->items));
    }
}

static void add_live(Spiller *spiller, IdArray *live, Operand operand)
{
    if (cfg_is_vector(spiller->cfg, operand) && ids_find(*live, operand.id) == NO_ID)
        ARRAY_PUSH(spiller->arena, *live, operand.id);
}

static uint32_t register_room(const Spiller *spiller)
{
    return spiller->function->target->vector_registers.count - SPARE_VECTOR_REGISTERS;
}

static bool empties_registers(MachineOpcode opcode)
{
    return opcode == MACHINE_CALL || opcode == MACHINE_ASSEMBLY || opcode == MACHINE_INDIRECT;
}

static void survey_node(Spiller *spiller, const Node *node, LiveArray on_exit)
{
    uint32_t room = register_room(spiller);
    IdArray live = {0};
    ARRAY_EACH (each, on_exit)
        add_live(spiller, &live, operand_value(each->value));
    for (uint32_t index = node->steps.count; index--;) {
        const Step *step = &node->steps.items[index];
        ARRAY_EACH (output, step->outputs)
            add_live(spiller, &live, *output);
        limit(spiller, &live, room);
        ARRAY_EACH (output, step->outputs)
            if (output->kind == OPERAND_VALUE && ids_find(live, output->id) != NO_ID)
                remove_at(&live, ids_find(live, output->id));
        if (empties_registers(step->opcode))
            limit(spiller, &live, 0);
        ARRAY_EACH (input, step->inputs)
            add_live(spiller, &live, *input);
    }
    ARRAY_EACH (parameter, node->parameters)
        add_live(spiller, &live, *parameter);
    limit(spiller, &live, node->is_address_taken ? 0 : room);
}

static void add_access(const Spiller *spiller, StepArray *steps, uint32_t spilled, Operand value, bool stores)
{
    const Target *target = spiller->function->target;
    Arena *arena = spiller->cfg->arena;
    Operand object = {OPERAND_FRAME, spiller->objects[spilled], 0};
    MemoryAccess memory = {.space = target->data_space,
                           .size_bytes = target->vector_bits / 8,
                           .is_safe = true,
                           .is_private = true,
                           .object = object};
    Step step = stores ? step_binary(arena, target->vector_store, NO_OPERAND, object, value)
                       : step_operation(arena, target->vector_load, value, &object, 1);
    step.memory = ARENA_COPY(arena, &memory, 1);
    ARRAY_PUSH(arena, *steps, step);
}

/* A spilled value, and the one that holds it. */
typedef struct {
    uint32_t spilled;
    Operand loaded;
} Reload;
typedef ARRAY(Reload) ReloadArray;

static Reload reload(const Spiller *spiller, StepArray *steps, uint32_t spilled, ReloadArray held)
{
    ARRAY_EACH (earlier, held)
        if (earlier->spilled == spilled)
            return *earlier;
    Operand loaded = cfg_new_value(spiller->cfg);
    spiller->cfg->types[loaded.id] = spiller->cfg->types[spilled];
    add_access(spiller, steps, spilled, loaded, false);
    return (Reload){spilled, loaded};
}

/* Returns what it reloaded, or took from `held`. */
static ReloadArray reload_all(const Spiller *spiller, StepArray *steps, OperandArray uses, ReloadArray held)
{
    ReloadArray made = {0};
    ARRAY_EACH (use, uses)
        if (is_spilled(spiller, *use)) {
            ARRAY_PUSH(spiller->arena, made, reload(spiller, steps, use->id, held));
            *use = ARRAY_LAST(made).loaded;
        }
    return made;
}

static void rewrite_steps(const Spiller *spiller, Node *node)
{
    StepArray steps = {0};
    ReloadArray held = {0};
    ARRAY_EACH (step, node->steps) {
        held = reload_all(spiller, &steps, step->inputs, held);
        if (register_room(spiller) < ROOM_TO_KEEP_RELOADS || empties_registers(step->opcode))
            held.count = 0;
        ARRAY_PUSH(spiller->cfg->arena, steps, *step);
        ARRAY_EACH (output, step->outputs)
            if (is_spilled(spiller, *output))
                add_access(spiller, &steps, output->id, *output, true);
    }
    node->steps = steps;
    steps = (StepArray){0};
    ARRAY_EACH (edge, node->successors)
        reload_all(spiller, &steps, edge->arguments, (ReloadArray){0});
    node_append(spiller->cfg->arena, node, steps);
}

/* A parameter that is spilled goes through an object of its own: each edge stores it, and the node loads it.
 */
static void demote_parameter(Spiller *spiller, NodeId id, uint32_t index)
{
    Cfg *cfg = spiller->cfg;
    Operand parameter = cfg_node(cfg, id)->parameters.items[index];
    ARRAY_EACH (predecessor, cfg_node(cfg, id)->predecessors) {
        OperandArray *arguments = &cfg_edge(cfg, *predecessor)->arguments;
        StepArray store = {0};
        if (arguments->items[index].kind != OPERAND_UNDEFINED)
            add_access(spiller, &store, parameter.id, arguments->items[index], true);
        node_append(cfg->arena, cfg_node(cfg, predecessor->from), store);
        arguments->items[index] = ARRAY_LAST(*arguments);
        arguments->count--;
    }
    Node *node = cfg_node(cfg, id);
    StepArray load = {0};
    add_access(spiller, &load, parameter.id, parameter, false);
    node_prepend(cfg->arena, node, load);
    node->parameters.items[index] = ARRAY_LAST(node->parameters);
    node->parameters.count--;
    /* The next edge may store before the value's last use, so the value itself needs another object. */
    choose(spiller, parameter.id);
}

/* The spilled arguments of a node's edges are all reloaded at its end. Where they would not fit there, their
 * parameters are spilled too, so that they pass one at a time. Returns whether any was. */
static bool spill_crowded_edges(Spiller *spiller, const Node *node, LiveArray on_exit)
{
    MachineOpcode end = node->steps.count ? ARRAY_LAST(node->steps).opcode : MACHINE_COPY;
    uint32_t needed = 0, room = empties_registers(end) ? 0 : register_room(spiller);
    ARRAY_EACH (each, on_exit)
        needed += cfg_is_vector(spiller->cfg, operand_value(each->value)) &&
                  !is_spilled(spiller, operand_value(each->value));
    bool has_spilled = false;
    for (int round = 0; round < 2 && (!round || needed > room); round++)
        ARRAY_EACH (edge, node->successors)
            for (uint32_t index = 0; index < edge->arguments.count; index++) {
                uint32_t parameter = cfg_node(spiller->cfg, edge->to)->parameters.items[index].id;
                if (!is_spilled(spiller, edge->arguments.items[index]) || !can_spill(spiller, parameter))
                    continue;
                needed += !round;
                has_spilled |= round;
                if (round)
                    choose(spiller, parameter);
            }
    return has_spilled;
}

static void rewrite_function(Spiller *spiller, const Liveness *liveness)
{
    Cfg *cfg = spiller->cfg;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        ARRAY_EACH (id, cfg->order)
            has_changed |= spill_crowded_edges(spiller, cfg_node(cfg, *id), liveness->on_exit[*id]);
    }
    ARRAY_EACH (id, cfg->order)
        for (uint32_t index = cfg_node(cfg, *id)->parameters.count; index--;)
            if (is_spilled(spiller, cfg_node(cfg, *id)->parameters.items[index]))
                demote_parameter(spiller, *id, index);
    ARRAY_EACH (id, cfg->order)
        rewrite_steps(spiller, cfg_node(cfg, *id));
    for (uint32_t value = 0; value < spiller->first_reload; value++)
        spiller->is_done[value] = spiller->objects[value] != NO_ID;
}

static void add_cost(const Spiller *spiller, const Node *node, OperandArray operands)
{
    ARRAY_EACH (operand, operands)
        if (operand->kind == OPERAND_VALUE)
            spiller->costs[operand->id] += node->frequency;
}

/* By value: about how many steps it lives through. Spilling one that lives for a step or two frees nothing.
 */
static const uint32_t *find_lengths(const Spiller *spiller)
{
    uint32_t *lengths = ARENA_NEW(spiller->arena, uint32_t, spiller->first_reload),
             *ends = ARENA_NEW(spiller->arena, uint32_t, spiller->first_reload);
    Liveness liveness = liveness_find(spiller->arena, spiller->cfg);
    ARRAY_EACH (id, spiller->cfg->order) {
        const Node *node = cfg_node(spiller->cfg, *id);
        ARRAY_EACH (each, liveness.on_exit[*id]) {
            ends[each->value] = *id + 1;
            lengths[each->value] += node->steps.count;
        }
        for (uint32_t index = node->steps.count; index--;) {
            ARRAY_EACH (output, node->steps.items[index].outputs)
                if (output->kind == OPERAND_VALUE && ends[output->id] == *id + 1)
                    lengths[output->id] -= index;
            ARRAY_EACH (input, node->steps.items[index].inputs)
                if (input->kind == OPERAND_VALUE && ends[input->id] != *id + 1) {
                    ends[input->id] = *id + 1;
                    lengths[input->id] += index;
                }
        }
    }
    return lengths;
}

static void find_costs(const Spiller *spiller)
{
    ARRAY_EACH (id, spiller->cfg->order) {
        const Node *node = cfg_node(spiller->cfg, *id);
        add_cost(spiller, node, node->parameters);
        ARRAY_EACH (edge, node->successors)
            add_cost(spiller, node, edge->arguments);
        ARRAY_EACH (step, node->steps) {
            add_cost(spiller, node, step->inputs);
            add_cost(spiller, node, step->outputs);
        }
    }
    const uint32_t *lengths = find_lengths(spiller);
    for (uint32_t value = 0; value < spiller->first_reload; value++)
        spiller->costs[value] /= (float)(lengths[value] + 1);
}

/* The arguments of a node's edges are stored before it is known which edge is taken. */
static void part_twin_edges(Cfg *cfg)
{
    uint32_t node_count = cfg->nodes.count;
    ARRAY_EACH (id, cfg->order)
        for (uint32_t index = 1; index < cfg_node(cfg, *id)->successors.count; index++) {
            const Edge *edges = cfg_node(cfg, *id)->successors.items, *edge = &edges[index];
            bool differs = false;
            for (const Edge *other = edges; other < edge; other++)
                for (uint32_t at = 0; other->to == edge->to && at < edge->arguments.count; at++)
                    differs |= cfg_is_vector(cfg, cfg_node(cfg, edge->to)->parameters.items[at]) &&
                               !operands_equal(edge->arguments.items[at], other->arguments.items[at]);
            if (differs)
                cfg_split_edge(cfg, *id, index);
        }
    if (cfg->nodes.count > node_count)
        cfg_analyse(cfg);
}

void spill_vectors(Function *function)
{
    Cfg *cfg = function->cfg;
    const Target *target = function->target;
    if (!target->vector_bits)
        return;
    part_twin_edges(cfg);
    Arena *arena = arena_create();
    Spiller spiller = {.function = function,
                       .cfg = cfg,
                       .arena = arena,
                       .first_reload = cfg->value_count,
                       .costs = ARENA_NEW(arena, float, cfg->value_count),
                       .objects = ids_unset(arena, cfg->value_count),
                       .is_done = ARENA_NEW(arena, bool, cfg->value_count)};
    find_costs(&spiller);
    bool can_access = target->vector_load != NO_ID && target->vector_store != NO_ID;
    for (int round = 0; round < ROUND_LIMIT; round++) {
        Liveness liveness = liveness_find(arena, cfg);
        spiller.has_chosen = spiller.is_stuck = false;
        ARRAY_EACH (id, cfg->order)
            survey_node(&spiller, cfg_node(cfg, *id), liveness.on_exit[*id]);
        if (!spiller.has_chosen || !can_access)
            break;
        rewrite_function(&spiller, &liveness);
    }
    if (spiller.has_chosen || spiller.is_stuck)
        diagnostics_error(&function->diagnostics, function->source->place,
                          "'%s' needs more vector registers than the machine has; add registers%s",
                          function->source->name, can_access ? "" : ", or a load and a store of their width");
    arena_destroy(arena);
}
