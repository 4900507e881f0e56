/* Clean-ups that every pass may rely on afterwards, so that none has to tidy up after itself.
 *
 * What must hold: only values and constants are propagated, since a register or a slot may change; an
 * operation folds only if it is plain, has the word's width and does not fault; edges merge only if they say
 * the same of their loop; and the nodes after a call and around inline assembly stay. */
#include "cfg/definitions.h"
#include "machine/evaluate.h"
#include "support/bits.h"

static bool follows_call(const Cfg *cfg, const Node *node)
{
    return node->predecessors.count && cfg_edge(cfg, node->predecessors.items[0])->kind == EDGE_CALL_PASS;
}

/* Code that belongs after inline assembly or before it needs a node to stand in. */
static bool adjoins_assembly(const Cfg *cfg, const Node *node)
{
    return cfg_node(cfg, node->successors.items[0].to)->is_assembly ||
           (node->predecessors.count && cfg_node(cfg, node->predecessors.items[0].from)->is_assembly);
}

static bool is_skippable(const Cfg *cfg, NodeId id)
{
    const Node *node = cfg_node(cfg, id);
    return id != CFG_ENTRY && !node->steps.count && !node->parameters.count && node->successors.count == 1 &&
           !node->is_address_taken && !follows_call(cfg, node) && !adjoins_assembly(cfg, node) &&
           node->successors.items[0].to != id;
}

/* These two return whether they changed anything. */
static bool skip_empty_nodes(Cfg *cfg)
{
    bool changed = false;
    for (uint32_t position = cfg->order.count; position--;) {
        NodeId id = cfg->order.items[position];
        ARRAY_EACH (edge, cfg_node(cfg, id)->successors) {
            if (!is_skippable(cfg, edge->to))
                continue;
            const Edge *onward = &cfg_node(cfg, edge->to)->successors.items[0];
            edge->to = onward->to;
            edge->repeats = onward->repeats;
            edge->kind = onward->kind == EDGE_JUMP ? EDGE_JUMP : edge->kind;
            edge->arguments = (OperandArray){0};
            ARRAY_EACH (argument, onward->arguments)
                ARRAY_PUSH(cfg->arena, edge->arguments, *argument);
            changed = true;
        }
    }
    return changed;
}

static bool join_nodes(Cfg *cfg)
{
    bool changed = false;
    ARRAY_EACH (id, cfg->order) {
        Node *node = cfg_node(cfg, *id);
        while (node->successors.count == 1 && !node_control(node) && !node->is_assembly) {
            Edge edge = node->successors.items[0];
            Node *next = cfg_node(cfg, edge.to);
            if (next->predecessors.count != 1 || next == node || next->is_assembly)
                break;
            for (uint32_t index = 0; index < edge.arguments.count; index++)
                ARRAY_PUSH(cfg->arena, node->steps,
                           step_copy(cfg->arena, next->parameters.items[index], edge.arguments.items[index]));
            node_append(cfg->arena, node, next->steps);
            node->successors = next->successors;
            *next = (Node){0};
            changed = true;
        }
    }
    return changed;
}

void cfg_drop_empty_nodes(Cfg *cfg)
{
    if (skip_empty_nodes(cfg))
        cfg_analyse(cfg);
    if (join_nodes(cfg))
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

static Operand fold_select(const Step *step, const Operand *equals)
{
    Operand if_true = resolve(equals, step->inputs.items[0]),
            if_false = resolve(equals, step->inputs.items[1]), guard = resolve(equals, step->guard);
    if (if_true.kind == OPERAND_UNDEFINED || guard.kind == OPERAND_UNDEFINED)
        return if_false;
    if (guard.kind == OPERAND_NUMBER)
        return guard.offset & 1 ? if_true : if_false;
    return if_false.kind == OPERAND_UNDEFINED || operands_equal(if_true, if_false) ? if_true
                                                                                   : step->outputs.items[0];
}

static bool is_word_operation(const Cfg *cfg, const Step *step, OperationId narrow, OperationId wide)
{
    return step->operation == (cfg->machine->word_bits == 64 ? wide : narrow);
}

/* Of a plain operation with two inputs. */
static Operand fold_operation(const Cfg *cfg, const Step *step, const Operand *equals)
{
    unsigned word_bits = cfg->machine->word_bits;
    Operand first = resolve(equals, step->inputs.items[0]), second = resolve(equals, step->inputs.items[1]);
    if (first.kind == OPERAND_NUMBER && second.kind == OPERAND_NUMBER) {
        unsigned result_bits = base_operations[step->operation].operands[2].width_bits;
        uint64_t inputs[] = {(uint64_t)first.offset & bits_mask(word_bits),
                             (uint64_t)second.offset & bits_mask(word_bits)},
                 result;
        if ((result_bits == word_bits || result_bits == 1) &&
            base_operations[step->operation].operands[0].width_bits == word_bits &&
            !operation_evaluate(step->operation, inputs, NULL, &result))
            return operand_number(bits_sign_extend(result, word_bits));
    }
    bool swaps = first.kind == OPERAND_NUMBER && base_operations[step->operation].can_swap;
    Operand other = swaps ? second : first, number = swaps ? first : second;
    if (number.kind != OPERAND_NUMBER)
        return step->outputs.items[0];
    if (is_word_operation(cfg, step, OPERATION_ADD, OPERATION_ADD64) &&
        (other.kind == OPERAND_GLOBAL || other.kind == OPERAND_FRAME)) {
        other.offset = bits_sign_extend((uint64_t)other.offset + (uint64_t)number.offset, word_bits);
        return other;
    }
    bool keeps_condition = number.offset == 1
                               ? is_word_operation(cfg, step, OPERATION_AND, OPERATION_AND64) ||
                                     is_word_operation(cfg, step, OPERATION_EQ, OPERATION_EQ64)
                               : !number.offset && is_word_operation(cfg, step, OPERATION_NE, OPERATION_NE64);
    return keeps_condition && cfg_is_condition(cfg, other) ? other : step->outputs.items[0];
}

static bool find_copy(const Cfg *cfg, const Step *step, Operand *equals)
{
    if (step->outputs.count != 1 || step->outputs.items[0].kind != OPERAND_VALUE ||
        !operands_equal(equals[step->outputs.items[0].id], step->outputs.items[0]))
        return false;
    Operand output = step->outputs.items[0], source = output;
    if (step->opcode == MACHINE_COPY)
        source = resolve(equals, step->inputs.items[0]);
    else if (step->opcode == MACHINE_SELECT)
        source = fold_select(step, equals);
    else if (step_is_plain(step) && step->inputs.count == 2 && operation_is_evaluable(step->operation))
        source = fold_operation(cfg, step, equals);
    /* A register or a slot may change before the output is used. */
    bool lasts =
        source.kind == OPERAND_VALUE || source.kind == OPERAND_UNDEFINED || operand_is_constant(source);
    if (!lasts || operands_equal(source, output))
        return false;
    equals[output.id] = source;
    return true;
}

static void propagate_copies(Cfg *cfg, Arena *scratch)
{
    Operand *equals = ARENA_NEW(scratch, Operand, cfg->value_count);
    for (uint32_t value = 0; value < cfg->value_count; value++)
        equals[value] = operand_value(value);
    for (bool changed = true; changed;) {
        changed = false;
        ARRAY_EACH (id, cfg->order) {
            changed |= find_needless_parameters(cfg, cfg_node(cfg, *id), equals);
            ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
                changed |= find_copy(cfg, step, equals);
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
    bool agree = edges_can_merge(first, second);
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

static void mark_used(Arena *scratch, bool *is_used, IdArray *pending, Operand operand)
{
    if (operand.kind != OPERAND_VALUE || is_used[operand.id])
        return;
    is_used[operand.id] = true;
    ARRAY_PUSH(scratch, *pending, operand.id);
}

static bool is_root(const Cfg *cfg, const Step *step)
{
    return step_has_effects(cfg->machine, step) ||
           (step->outputs.count && step->outputs.items[0].kind != OPERAND_VALUE);
}

static const bool *find_used_values(const Cfg *cfg, Arena *scratch, const Definition *definitions)
{
    bool *is_used = ARENA_NEW(scratch, bool, cfg->value_count);
    IdArray pending = {0};
    CFG_EACH_STEP (id, step, cfg)
        if (is_root(cfg, step))
            STEP_EACH_USE (use, step)
                mark_used(scratch, is_used, &pending, *use);
    while (pending.count) {
        const Definition *definition = &definitions[pending.items[--pending.count]];
        DEFINITION_EACH_SOURCE (source, cfg, definition)
            mark_used(scratch, is_used, &pending, *source);
        if (definition->step)
            mark_used(scratch, is_used, &pending, definition->step->guard);
    }
    return is_used;
}

static void keep_used(OperandArray *operands, OperandArray parameters, const bool *is_used)
{
    operands->count = 0;
    for (uint32_t index = 0; index < parameters.count; index++)
        if (is_used[parameters.items[index].id])
            operands->items[operands->count++] = operands->items[index];
}

static void drop_dead_code(Cfg *cfg, const bool *is_used)
{
    ARRAY_EACH (id, cfg->order) {
        Node *node = cfg_node(cfg, *id);
        ARRAY_EACH (predecessor, node->predecessors)
            keep_used(&cfg_edge(cfg, *predecessor)->arguments, node->parameters, is_used);
        keep_used(&node->parameters, node->parameters, is_used);
        uint32_t kept = 0;
        ARRAY_EACH (step, node->steps) {
            bool is_needed = is_root(cfg, step);
            ARRAY_EACH (output, step->outputs)
                is_needed |= output->kind == OPERAND_VALUE && is_used[output->id];
            if (is_needed)
                node->steps.items[kept++] = *step;
        }
        node->steps.count = kept;
    }
}

void cfg_clean(Cfg *cfg)
{
    Arena *scratch = arena_create();
    const Definition *definitions = cfg_find_definitions(scratch, cfg);
    cfg_find_types(cfg, definitions);
    propagate_copies(cfg, scratch);
    drop_dead_code(cfg, find_used_values(cfg, scratch, definitions));
    arena_destroy(scratch);
}

void cfg_simplify(Cfg *cfg)
{
    cfg_analyse(cfg);
    for (bool changed = true; changed;) {
        uint32_t node_count = cfg->order.count;
        cfg_clean(cfg);
        changed = fold_branches(cfg);
        if (changed)
            cfg_analyse(cfg);
        cfg_drop_empty_nodes(cfg);
        changed |= cfg->order.count != node_count;
    }
}
