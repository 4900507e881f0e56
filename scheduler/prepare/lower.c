/* Comparisons and selects, made from what the machine has. Each rewrite gives the same bits for all inputs,
 * or rests on a guard that holds 0 or 1 wherever its result is used. */
#include "scheduler/module/profile.h"
#include "scheduler/prepare/prepare.h"
#include "scheduler/select/selector.h"
#include "scheduler/target/conditions.h"

bool step_gives_condition(const Target *target, const Step *step)
{
    if (!step_is_plain(step) || step->operation >= BASE_OPERATION_COUNT || step->outputs.count != 1)
        return false;
    return target_operation(target, step->operation)->operands[step->inputs.count].width_bits == 1 ||
           (step->operation == target->word.and && operand_is_number(step->inputs.items[1], 1));
}

static void invert(const Target *target, Node *node, Step *step)
{
    if (step->opcode == MACHINE_BRANCH) {
        Edge first = node->successors.items[0];
        node->successors.items[0] = node->successors.items[1];
        node->successors.items[1] = first;
        step->site = site_flipped(step->site);
    } else if (step->opcode == MACHINE_SELECT) {
        Operand first = step->inputs.items[0];
        step->inputs.items[0] = step->inputs.items[1];
        step->inputs.items[1] = first;
    } else {
        step->is_inverted = !step->is_inverted && target_has_guards(target);
    }
}

/* Looks through one step that only restates the guard. Returns whether it did. */
static bool fold_guard(const Selector *selector, Node *node, Step *step, bool takes_words)
{
    const Target *target = selector->target;
    const Step *source = source_of(selector, step->guard);
    if (!step_is_plain(source) || source->inputs.count != 2 || source->inputs.items[0].kind != OPERAND_VALUE)
        return false;
    Operand first = source->inputs.items[0], second = source->inputs.items[1];
    Relation relation = relation_of(target, source->operation);
    bool inverts = true;
    if ((relation == RELATION_EQ || relation == RELATION_NE) && second.kind == OPERAND_NUMBER &&
        cfg_is_condition(selector->cfg, first) && cfg_is_condition(selector->cfg, second))
        inverts = (relation == RELATION_EQ) != (second.offset == 1);
    else if (takes_words && source->operation == target->word.and && operand_is_number(second, 1))
        inverts = false;
    else if (source->operation != target->word.xor || !operand_is_number(second, 1))
        return false;
    step->guard = first;
    if (inverts)
        invert(target, node, step);
    return true;
}

static void fold_guards(Selector *selector, bool takes_words)
{
    selector->definitions = cfg_find_definitions(selector->arena, selector->cfg);
    CFG_EACH_STEP (id, step, selector->cfg)
        while (fold_guard(selector, cfg_node(selector->cfg, *id), step, takes_words))
            ;
}

/* With OPERAND_UNDEFINED for the output, it is a new value. */
static Operand emit_binary(Selector *selector, OperationId operation, Operand output, Operand first,
                           Operand second)
{
    return emit_step(selector,
                     step_binary(selector->cfg->arena, operation,
                                 output.kind == OPERAND_UNDEFINED ? cfg_new_value(selector->cfg) : output,
                                 first, second));
}

static bool emit_directly(Selector *selector, Relation relation, Operand output, Operand first,
                          Operand second)
{
    OperationId plain = relation_comparison(selector->target, relation);
    OperationId mirrored = relation_comparison(selector->target, relation_mirror(relation));
    if (target_has(selector->target, plain))
        emit_binary(selector, plain, output, first, second);
    else if (target_has(selector->target, mirrored))
        emit_binary(selector, mirrored, output, second, first);
    else
        return false;
    return true;
}

/* x >= 5 is x > 4, which needs no negation. */
static bool emit_by_neighbour(Selector *selector, Relation relation, Operand output, Operand first,
                              Operand second)
{
    bool is_upper_bound = relation == RELATION_LE || relation == RELATION_LEU;
    if (second.kind != OPERAND_NUMBER ||
        (!is_upper_bound && relation != RELATION_GE && relation != RELATION_GEU))
        return false;
    uint32_t bits = selector->target->word_bits;
    int64_t least =
        relation_order(relation) == ORDER_UNSIGNED ? 0 : bits_sign_extend(UINT64_C(1) << (bits - 1), bits);
    int64_t neighbour = bits_sign_extend((uint64_t)second.offset + (is_upper_bound ? 1 : UINT64_MAX), bits);
    return (is_upper_bound ? neighbour : second.offset) != least &&
           target_number_cost(selector->target, neighbour) <=
               target_number_cost(selector->target, second.offset) &&
           emit_directly(selector, relation_mirror(relation_negate(relation)), output, first,
                         operand_number(neighbour));
}

static void emit_comparison(Selector *selector, Relation relation, Operand output, Operand first,
                            Operand second)
{
    const Target *target = selector->target;
    if (emit_directly(selector, relation, output, first, second) ||
        emit_by_neighbour(selector, relation, output, first, second) ||
        (relation == RELATION_NE && operand_is_number(second, 0) &&
         emit_directly(selector, RELATION_GTU, output, first, second)))
        return;
    Operand negation = cfg_new_value(selector->cfg);
    if (emit_directly(selector, relation_negate(relation), negation, first, second)) {
        emit_binary(selector, target->word.xor, output, negation, operand_number(1));
    } else if (relation_order(relation) == ORDER_NONE) {
        Operand difference = operand_is_number(second, 0)
                                 ? first
                                 : emit_binary(selector, target->word.xor, NO_OPERAND, first, second);
        emit_comparison(selector, relation == RELATION_EQ ? RELATION_LEU : RELATION_GTU, output, difference,
                        operand_number(0));
    } else {
        /* Flipping both sign bits turns the signed order into the unsigned one, and back. */
        Operand sign =
            operand_number(bits_sign_extend(UINT64_C(1) << (target->word_bits - 1), target->word_bits));
        first = emit_binary(selector, target->word.xor, NO_OPERAND, first, sign);
        second = second.kind == OPERAND_NUMBER
                     ? operand_number(second.offset ^ sign.offset)
                     : emit_binary(selector, target->word.xor, NO_OPERAND, second, sign);
        emit_comparison(selector, relation_switch_order(relation), output, first, second);
    }
}

static bool lower_comparison(Selector *selector, const Step *step, void *context)
{
    (void)context;
    Relation relation =
        step->opcode == MACHINE_OPERATION ? relation_of(selector->target, step->operation) : RELATION_NONE;
    if (relation == RELATION_NONE || target_has(selector->target, step->operation))
        return false;
    emit_comparison(selector, relation, step->outputs.items[0], step->inputs.items[0], step->inputs.items[1]);
    return true;
}

static bool lower_select(Selector *selector, const Step *step, void *context)
{
    (void)context;
    const WordOperations *word = &selector->target->word;
    if (step->opcode != MACHINE_SELECT)
        return false;
    Arena *arena = selector->cfg->arena;
    Operand output = step->outputs.items[0], if_true = step->inputs.items[0],
            if_false = step->inputs.items[1];
    if (operand_is_number(if_true, 1) && operand_is_number(if_false, 0) &&
        cfg_is_condition(selector->cfg, step->guard)) {
        emit_step(selector, step_copy(arena, output, step->guard));
    } else if (word->select != NO_ID) {
        emit_step(selector, step_operation(arena, word->select, output,
                                           (Operand[]){if_true, if_false, step->guard}, 3));
    } else if (target_has_guards(selector->target)) {
        return false;
    } else if (operand_is_number(if_true, 0)) {
        emit_binary(selector, word->and, output, if_false,
                    emit_binary(selector, word->subtract, NO_OPERAND, step->guard, operand_number(1)));
    } else {
        Operand mask = emit_binary(selector, word->subtract, NO_OPERAND, operand_number(0), step->guard);
        if (operand_is_number(if_false, 0)) {
            emit_binary(selector, word->and, output, if_true, mask);
            return true;
        }
        Operand difference = if_true.kind == OPERAND_NUMBER && if_false.kind == OPERAND_NUMBER
                                 ? operand_number(if_true.offset ^ if_false.offset)
                                 : emit_binary(selector, word->xor, NO_OPERAND, if_true, if_false);
        emit_binary(selector, word->xor, output,
                    emit_binary(selector, word->and, NO_OPERAND, difference, mask), if_false);
    }
    return true;
}

void lower_comparisons(Selector *selector)
{
    fold_guards(selector, false);
    ARRAY_EACH (id, selector->cfg->order)
        replace_steps(selector, *id, lower_comparison, NULL);
    fold_guards(selector, false);
    cfg_simplify(selector->cfg);
}

void lower_selects(Selector *selector)
{
    ARRAY_EACH (id, selector->cfg->order)
        replace_steps(selector, *id, lower_select, NULL);
    fold_guards(selector, target_has_guards(selector->target));
    cfg_simplify(selector->cfg);
}
