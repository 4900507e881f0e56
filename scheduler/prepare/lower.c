/* Comparisons and selects, made from what the machine has. */
#include "scheduler/prepare/prepare.h"
#include "scheduler/profile.h"
#include "scheduler/target/conditions.h"

typedef struct {
    const Target *target;
    Cfg *cfg;
    StepArray steps;
    Place place;
} Lowering;

const Step **find_definitions(Arena *arena, const Cfg *cfg)
{
    const Step **definitions = ARENA_NEW(arena, const Step *, cfg->value_count);
    ARRAY_EACH (id, cfg->order)
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
            ARRAY_EACH (output, step->outputs)
                if (output->kind == OPERAND_VALUE)
                    definitions[output->id] = step;
    return definitions;
}

static bool is_plain_operation(const Step *step, OperationId operation)
{
    return step && step->opcode == MACHINE_OPERATION && step->operation == operation &&
           step->guard.kind == OPERAND_UNDEFINED && !step->is_volatile && step->unit == NO_ID;
}

bool step_gives_condition(const Target *target, const Step *step)
{
    if (!step || !is_plain_operation(step, step->operation) || step->operation >= BASE_OPERATION_COUNT ||
        step->outputs.count != 1)
        return false;
    return target_operation(target, step->operation)->operands[step->inputs.count].width_bits == 1 ||
           (step->operation == target->word.and && operand_is_number(step->inputs.items[1], 1));
}

static bool is_condition(const Target *target, const Step **definitions, Operand operand, int depth)
{
    if (operand.kind != OPERAND_VALUE)
        return operand_is_number(operand, 0) || operand_is_number(operand, 1);
    const Step *step = definitions[operand.id];
    if (step_gives_condition(target, step))
        return true;
    return depth &&
           (is_plain_operation(step, target->word.and) || is_plain_operation(step, target->word.or) ||
            is_plain_operation(step, target->word.xor)) &&
           is_condition(target, definitions, step->inputs.items[0], depth - 1) &&
           is_condition(target, definitions, step->inputs.items[1], depth - 1);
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
static bool fold_guard(const Target *target, const Step **definitions, Node *node, Step *step,
                       bool takes_words)
{
    const Step *source = step->guard.kind == OPERAND_VALUE ? definitions[step->guard.id] : NULL;
    if (!source || !is_plain_operation(source, source->operation) || source->inputs.count != 2 ||
        source->inputs.items[0].kind != OPERAND_VALUE)
        return false;
    Operand first = source->inputs.items[0], second = source->inputs.items[1];
    Relation relation = relation_of(target, source->operation);
    bool inverts = true;
    if (relation <= RELATION_NE && (operand_is_number(second, 0) || operand_is_number(second, 1)) &&
        is_condition(target, definitions, first, 3))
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

static void fold_guards(const Target *target, Cfg *cfg, bool takes_words)
{
    const Step **definitions = find_definitions(cfg->arena, cfg);
    ARRAY_EACH (id, cfg->order)
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
            while (fold_guard(target, definitions, cfg_node(cfg, *id), step, takes_words))
                ;
}

static Operand emit(Lowering *lowering, OperationId operation, Operand output, Operand first, Operand second)
{
    if (output.kind == OPERAND_UNDEFINED)
        output = cfg_new_value(lowering->cfg);
    Step step = step_binary(lowering->cfg->arena, operation, output, first, second);
    step.place = lowering->place;
    ARRAY_PUSH(lowering->cfg->arena, lowering->steps, step);
    return output;
}

static bool emit_directly(Lowering *lowering, Relation relation, Operand output, Operand first,
                          Operand second)
{
    OperationId plain = relation_comparison(lowering->target, relation);
    OperationId mirrored = relation_comparison(lowering->target, relation_mirror(relation));
    if (target_has(lowering->target, plain))
        emit(lowering, plain, output, first, second);
    else if (target_has(lowering->target, mirrored))
        emit(lowering, mirrored, output, second, first);
    else
        return false;
    return true;
}

/* x >= 5 is x > 4, which needs no negation. */
static bool emit_by_neighbour(Lowering *lowering, Relation relation, Operand output, Operand first,
                              Operand second)
{
    if (second.kind != OPERAND_NUMBER || relation <= RELATION_NE || !(relation & 1))
        return false;
    uint32_t bits = lowering->target->word_bits;
    bool is_upper_bound = relation == RELATION_LE || relation == RELATION_LEU;
    int64_t least = relation >= RELATION_GTU ? 0 : bits_sign_extend(UINT64_C(1) << (bits - 1), bits);
    int64_t neighbour = bits_sign_extend((uint64_t)second.offset + (is_upper_bound ? 1 : UINT64_MAX), bits);
    return (is_upper_bound ? neighbour : second.offset) != least &&
           target_number_cost(lowering->target, neighbour) <=
               target_number_cost(lowering->target, second.offset) &&
           emit_directly(lowering, relation_mirror(relation_negate(relation)), output, first,
                         operand_number(neighbour));
}

static void emit_comparison(Lowering *lowering, Relation relation, Operand output, Operand first,
                            Operand second)
{
    const Target *target = lowering->target;
    if (emit_directly(lowering, relation, output, first, second) ||
        emit_by_neighbour(lowering, relation, output, first, second) ||
        (relation == RELATION_NE && operand_is_number(second, 0) &&
         emit_directly(lowering, RELATION_GTU, output, first, second)))
        return;
    Operand negation = cfg_new_value(lowering->cfg);
    if (emit_directly(lowering, relation_negate(relation), negation, first, second)) {
        emit(lowering, target->word.xor, output, negation, operand_number(1));
    } else if (relation <= RELATION_NE) {
        Operand difference = operand_is_number(second, 0)
                                 ? first
                                 : emit(lowering, target->word.xor, NO_OPERAND, first, second);
        emit_comparison(lowering, relation == RELATION_EQ ? RELATION_LEU : RELATION_GTU, output, difference,
                        operand_number(0));
    } else {
        /* Flipping both sign bits turns the signed order into the unsigned one, and back. */
        Operand sign =
            operand_number(bits_sign_extend(UINT64_C(1) << (target->word_bits - 1), target->word_bits));
        int shift = relation >= RELATION_GTU ? RELATION_GT - RELATION_GTU : RELATION_GTU - RELATION_GT;
        first = emit(lowering, target->word.xor, NO_OPERAND, first, sign);
        second = second.kind == OPERAND_NUMBER ? operand_number(second.offset ^ sign.offset)
                                               : emit(lowering, target->word.xor, NO_OPERAND, second, sign);
        emit_comparison(lowering, (Relation)((int)relation + shift), output, first, second);
    }
}

static bool lower_comparison(Lowering *lowering, const Step *step)
{
    Relation relation =
        step->opcode == MACHINE_OPERATION ? relation_of(lowering->target, step->operation) : RELATION_NONE;
    if (relation == RELATION_NONE || target_has(lowering->target, step->operation))
        return false;
    emit_comparison(lowering, relation, step->outputs.items[0], step->inputs.items[0], step->inputs.items[1]);
    return true;
}

static bool lower_select(Lowering *lowering, const Step *step)
{
    const WordOperations *word = &lowering->target->word;
    if (step->opcode != MACHINE_SELECT)
        return false;
    Arena *arena = lowering->cfg->arena;
    Operand output = step->outputs.items[0], if_true = step->inputs.items[0],
            if_false = step->inputs.items[1];
    if (operand_is_number(if_true, 1) && operand_is_number(if_false, 0)) {
        ARRAY_PUSH(arena, lowering->steps, step_copy(arena, output, step->guard));
    } else if (word->select != NO_ID) {
        ARRAY_PUSH(
            arena, lowering->steps,
            step_operation(arena, word->select, output, (Operand[]){if_true, if_false, step->guard}, 3));
    } else if (target_has_guards(lowering->target)) {
        return false;
    } else if (operand_is_number(if_true, 0)) {
        emit(lowering, word->and, output, if_false,
             emit(lowering, word->subtract, NO_OPERAND, step->guard, operand_number(1)));
    } else {
        Operand mask = emit(lowering, word->subtract, NO_OPERAND, operand_number(0), step->guard);
        if (operand_is_number(if_false, 0)) {
            emit(lowering, word->and, output, if_true, mask);
            return true;
        }
        Operand difference = if_true.kind == OPERAND_NUMBER && if_false.kind == OPERAND_NUMBER
                                 ? operand_number(if_true.offset ^ if_false.offset)
                                 : emit(lowering, word->xor, NO_OPERAND, if_true, if_false);
        emit(lowering, word->xor, output, emit(lowering, word->and, NO_OPERAND, difference, mask), if_false);
    }
    return true;
}

static void rewrite(Function *function, bool (*lower)(Lowering *, const Step *))
{
    Cfg *cfg = function->cfg;
    ARRAY_EACH (id, cfg->order) {
        Node *node = cfg_node(cfg, *id);
        Lowering lowering = {.target = function->target, .cfg = cfg};
        ARRAY_RESERVE(cfg->arena, lowering.steps, node->steps.count);
        ARRAY_EACH (step, node->steps) {
            lowering.place = step->place;
            if (!lower(&lowering, step))
                ARRAY_PUSH(cfg->arena, lowering.steps, *step);
        }
        node->steps = lowering.steps;
    }
}

void lower_comparisons(Function *function)
{
    fold_guards(function->target, function->cfg, false);
    rewrite(function, lower_comparison);
    fold_guards(function->target, function->cfg, false);
    cfg_simplify(function->cfg);
}

void lower_selects(Function *function)
{
    rewrite(function, lower_select);
    fold_guards(function->target, function->cfg, target_has_guards(function->target));
    cfg_simplify(function->cfg);
}
