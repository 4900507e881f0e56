/* Clean-ups that every pass may rely on afterwards, so that none has to tidy up after itself. */
#include "cfg/cfg.h"

static bool follows_call(const Cfg *cfg, const Node *node)
{
    return node->predecessors.count && cfg_edge(cfg, node->predecessors.items[0])->kind == EDGE_CALL_PASS;
}

/* Code that belongs after inline assembly or before it needs a node to stand in. */
static bool adjoins_assembly(const Cfg *cfg, const Node *node)
{
    return node_is_assembly(cfg_node(cfg, node->successors.items[0].to)) ||
           (node->predecessors.count && node_is_assembly(cfg_node(cfg, node->predecessors.items[0].from)));
}

static bool is_skippable(const Cfg *cfg, NodeId id)
{
    const Node *node = cfg_node(cfg, id);
    return id != CFG_ENTRY && !node->steps.count && !node->parameters.count && node->successors.count == 1 &&
           !node->is_address_taken && !follows_call(cfg, node) && !adjoins_assembly(cfg, node) &&
           node->successors.items[0].to != id;
}

static void skip_empty_nodes(Cfg *cfg)
{
    for (uint32_t position = cfg->order.count; position--;) {
        NodeId id = cfg->order.items[position];
        ARRAY_EACH (edge, cfg_node(cfg, id)->successors) {
            if (!is_skippable(cfg, edge->to))
                continue;
            const Edge *onward = &cfg_node(cfg, edge->to)->successors.items[0];
            edge->to = onward->to;
            edge->kind = onward->kind == EDGE_JUMP ? EDGE_JUMP : edge->kind;
            edge->arguments = (OperandArray){0};
            ARRAY_EACH (argument, onward->arguments)
                ARRAY_PUSH(cfg->arena, edge->arguments, *argument);
        }
    }
}

static void join_nodes(Cfg *cfg)
{
    ARRAY_EACH (id, cfg->order) {
        Node *node = cfg_node(cfg, *id);
        while (node->successors.count == 1 && !node_control(node) && !node_is_assembly(node)) {
            Edge edge = node->successors.items[0];
            Node *next = cfg_node(cfg, edge.to);
            if (next->predecessors.count != 1 || next == node || node_is_assembly(next))
                break;
            for (uint32_t index = 0; index < edge.arguments.count; index++)
                ARRAY_PUSH(cfg->arena, node->steps,
                           step_copy(cfg->arena, next->parameters.items[index], edge.arguments.items[index]));
            node_append(cfg->arena, node, next->steps);
            node->successors = next->successors;
            *next = (Node){0};
        }
    }
}

void cfg_drop_empty_nodes(Cfg *cfg)
{
    skip_empty_nodes(cfg);
    cfg_analyse(cfg);
    join_nodes(cfg);
    cfg_analyse(cfg);
}

/* `equals` is by value: what it stands for, or itself. */
static Operand resolve(const Operand *equals, Operand operand)
{
    while (operand.kind == OPERAND_VALUE && !operands_equal(equals[operand.id], operand))
        operand = equals[operand.id];
    return operand;
}

static bool find_needless_parameters(const Cfg *cfg, const Node *node, Operand *equals)
{
    bool found = false;
    for (uint32_t index = 0; index < node->parameters.count; index++) {
        Operand parameter = node->parameters.items[index], only = parameter;
        bool is_needless = operands_equal(equals[parameter.id], parameter);
        ARRAY_EACH (predecessor, node->predecessors) {
            Operand argument = resolve(equals, cfg_edge(cfg, *predecessor)->arguments.items[index]);
            if (operands_equal(only, parameter))
                only = argument;
            is_needless &= operands_equal(argument, parameter) || operands_equal(argument, only);
        }
        if (is_needless && !operands_equal(only, parameter)) {
            equals[parameter.id] = only;
            found = true;
        }
    }
    return found;
}

static bool find_copy(const Step *step, Operand *equals)
{
    if ((step->opcode != MACHINE_COPY && step->opcode != MACHINE_SELECT) ||
        step->outputs.items[0].kind != OPERAND_VALUE)
        return false;
    Operand output = step->outputs.items[0], source = resolve(equals, step->inputs.items[0]);
    if (step->opcode == MACHINE_SELECT) {
        Operand other = resolve(equals, step->inputs.items[1]), guard = resolve(equals, step->guard);
        if (source.kind == OPERAND_UNDEFINED || guard.kind == OPERAND_UNDEFINED ||
            (guard.kind == OPERAND_NUMBER && !(guard.offset & 1)))
            source = other;
        else if (guard.kind != OPERAND_NUMBER && other.kind != OPERAND_UNDEFINED &&
                 !operands_equal(source, other))
            return false;
    }
    if (source.kind >= OPERAND_REGISTER || !operands_equal(equals[output.id], output) ||
        operands_equal(source, output))
        return false;
    equals[output.id] = source;
    return true;
}

static void propagate_copies(Cfg *cfg, Arena *scratch)
{
    Operand *equals = ARENA_NEW(scratch, Operand, cfg->value_count);
    for (uint32_t value = 0; value < cfg->value_count; value++)
        equals[value] = (Operand){OPERAND_VALUE, value, 0};
    for (bool changed = true; changed;) {
        changed = false;
        ARRAY_EACH (id, cfg->order) {
            changed |= find_needless_parameters(cfg, cfg_node(cfg, *id), equals);
            ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
                changed |= find_copy(step, equals);
        }
    }
    ARRAY_EACH (id, cfg->order) {
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps) {
            bool had_guard = step->guard.kind != OPERAND_UNDEFINED;
            STEP_EACH_USE (use, step)
                *use = resolve(equals, *use);
            if (had_guard && step->guard.kind == OPERAND_UNDEFINED)
                step->guard = operand_number(0);
        }
        ARRAY_EACH (edge, cfg_node(cfg, *id)->successors)
            ARRAY_EACH (argument, edge->arguments)
                *argument = resolve(equals, *argument);
    }
}

static bool edges_agree(const Edge *first, const Edge *second)
{
    bool agree = first->to == second->to;
    for (uint32_t index = 0; agree && index < first->arguments.count; index++)
        agree = operands_equal(first->arguments.items[index], second->arguments.items[index]);
    return agree;
}

static bool fold_branches(Cfg *cfg)
{
    bool folded = false;
    ARRAY_EACH (id, cfg->order) {
        Node *node = cfg_node(cfg, *id);
        const Step *branch = node_control(node);
        if (!branch || branch->opcode != MACHINE_BRANCH)
            continue;
        Edge *edges = node->successors.items;
        if (branch->guard.kind != OPERAND_NUMBER && !edges_agree(&edges[0], &edges[1]))
            continue;
        edges[0] = edges[branch->guard.offset & 1 ? 0 : 1];
        edges[0].probability = 1;
        node->successors.count = 1;
        node->steps.count--;
        folded = true;
    }
    return folded;
}

typedef struct {
    const Step *step; /* NULL for a parameter */
    const Node *node;
    uint32_t index; /* of the parameter */
    bool is_used;
} Definition;

static void mark_used(Arena *scratch, Definition *definitions, IdArray *pending, Operand operand)
{
    if (operand.kind != OPERAND_VALUE || definitions[operand.id].is_used)
        return;
    definitions[operand.id].is_used = true;
    ARRAY_PUSH(scratch, *pending, operand.id);
}

static bool is_root(const Cfg *cfg, const Step *step)
{
    return step_has_effects(cfg->machine, step) ||
           (step->outputs.count && step->outputs.items[0].kind != OPERAND_VALUE);
}

static const Definition *find_used_values(const Cfg *cfg, Arena *scratch)
{
    Definition *definitions = ARENA_NEW(scratch, Definition, cfg->value_count);
    IdArray pending = {0};
    ARRAY_EACH (id, cfg->order) {
        const Node *node = cfg_node(cfg, *id);
        for (uint32_t index = 0; index < node->parameters.count; index++) {
            definitions[node->parameters.items[index].id].node = node;
            definitions[node->parameters.items[index].id].index = index;
        }
        ARRAY_EACH (step, node->steps) {
            ARRAY_EACH (output, step->outputs)
                if (output->kind == OPERAND_VALUE)
                    definitions[output->id].step = step;
            if (is_root(cfg, step))
                STEP_EACH_USE (use, step)
                    mark_used(scratch, definitions, &pending, *use);
        }
    }
    while (pending.count) {
        Definition definition = definitions[pending.items[--pending.count]];
        if (definition.step) {
            STEP_EACH_USE (use, definition.step)
                mark_used(scratch, definitions, &pending, *use);
        } else if (definition.node) {
            ARRAY_EACH (predecessor, definition.node->predecessors)
                mark_used(scratch, definitions, &pending,
                          cfg_edge(cfg, *predecessor)->arguments.items[definition.index]);
        }
    }
    return definitions;
}

static void keep_used(OperandArray *operands, OperandArray parameters, const Definition *definitions)
{
    operands->count = 0;
    for (uint32_t index = 0; index < parameters.count; index++)
        if (definitions[parameters.items[index].id].is_used)
            operands->items[operands->count++] = operands->items[index];
}

static void drop_dead_code(Cfg *cfg, Arena *scratch)
{
    const Definition *definitions = find_used_values(cfg, scratch);
    ARRAY_EACH (id, cfg->order) {
        Node *node = cfg_node(cfg, *id);
        ARRAY_EACH (predecessor, node->predecessors)
            keep_used(&cfg_edge(cfg, *predecessor)->arguments, node->parameters, definitions);
        keep_used(&node->parameters, node->parameters, definitions);
        uint32_t kept = 0;
        ARRAY_EACH (step, node->steps) {
            bool is_needed = is_root(cfg, step);
            ARRAY_EACH (output, step->outputs)
                is_needed |= output->kind == OPERAND_VALUE && definitions[output->id].is_used;
            if (is_needed)
                node->steps.items[kept++] = *step;
        }
        node->steps.count = kept;
    }
}

void cfg_simplify(Cfg *cfg)
{
    Arena *scratch = arena_create();
    cfg_analyse(cfg);
    for (bool changed = true; changed;) {
        uint32_t node_count = cfg->order.count;
        propagate_copies(cfg, scratch);
        drop_dead_code(cfg, scratch);
        changed = fold_branches(cfg);
        if (changed)
            cfg_analyse(cfg);
        cfg_drop_empty_nodes(cfg);
        changed |= cfg->order.count != node_count;
    }
    arena_destroy(scratch);
}
