/* The addresses of one block, from fewer operations and shorter constants. Each rewrite is an identity modulo
 * the word, so it holds when sums wrap. */
#include "scheduler/select/selector.h"
#include "support/bits.h"

typedef struct {
    uint64_t first, second;
} Key;

/* Scaled indices. A ring buffer's ((x + c) & m) << s becomes ((x << s) + (c << s)) & (m << s), where several
 * such share their x << s. */

typedef struct {
    Operand base;
    int64_t addend, mask, shift;
} Index;

static bool read_index(Selector *selector, NodeId node, const Step *shift, Index *index)
{
    if (name_of(selector, shift) != OPERATION_SHL || shift->inputs.items[1].kind != OPERAND_NUMBER)
        return false;
    const Step *mask = private_source(selector, node, shift->inputs.items[0], OPERATION_AND);
    if (!mask || mask->inputs.items[1].kind != OPERAND_NUMBER)
        return false;
    *index =
        (Index){mask->inputs.items[0], 0, mask->inputs.items[1].offset, shift->inputs.items[1].offset & 63};
    const Step *sum = private_source(selector, node, index->base, OPERATION_ADD);
    if (sum && sum->inputs.items[1].kind == OPERAND_NUMBER) {
        index->base = sum->inputs.items[0];
        index->addend = sum->inputs.items[1].offset;
    }
    return index->base.kind == OPERAND_VALUE;
}

static Operand scaled(const Selector *selector, int64_t number, int64_t shift)
{
    return operand_number(bits_sign_extend((uint64_t)number << shift, selector->target->word_bits));
}

typedef struct {
    NodeId node;
    Map is_shared, shifted; /* by base and shift */
} Scaling;

static bool share_scaling(Selector *selector, const Step *step, void *context)
{
    Scaling *scaling = context;
    Index index;
    if (!read_index(selector, scaling->node, step, &index))
        return false;
    Key key = {index.base.id, index.shift};
    if (!map_get(&scaling->is_shared, &key, sizeof key))
        return false;
    if (map_get(&scaling->shifted, &key, sizeof key) == NO_ID)
        map_put(&scaling->shifted, &key, sizeof key,
                emit(selector, OPERATION_SHL, OPERANDS(index.base, operand_number(index.shift))).id);
    Operand value = operand_value(map_get(&scaling->shifted, &key, sizeof key));
    /* Under a mask of low bits, the addend nearest to zero does as well. */
    if (index.mask > 0 && !((uint64_t)index.mask & ((uint64_t)index.mask + 1)))
        index.addend = bits_sign_extend(index.addend, bits_length(index.mask));
    if (index.addend)
        value = emit(selector, OPERATION_ADD, OPERANDS(value, scaled(selector, index.addend, index.shift)));
    emit_copy(selector, step->outputs.items[0],
              emit(selector, OPERATION_AND, OPERANDS(value, scaled(selector, index.mask, index.shift))));
    return true;
}

void share_scaled_indices(Selector *selector)
{
    if (target_has_word(selector->target, OPERATION_SHL2ADD))
        return; /* which scales for nothing */
    ARRAY_EACH (id, selector->cfg->order) {
        Scaling scaling = {*id, {.arena = selector->arena}, {.arena = selector->arena}};
        Index index;
        ARRAY_EACH (step, cfg_node(selector->cfg, *id)->steps)
            if (read_index(selector, *id, step, &index)) {
                Key key = {index.base.id, index.shift};
                map_put(&scaling.is_shared, &key, sizeof key,
                        map_get(&scaling.is_shared, &key, sizeof key) != NO_ID);
            }
        if (scaling.is_shared.count)
            replace_steps(selector, *id, share_scaling, &scaling);
    }
}

/* Near constants. x + C becomes (x + B) + (C - B), if x + B is at hand and only the difference is short. */

typedef struct {
    uint32_t value, position;
    int64_t offset;
} Sum;

static void shorten_constants(Selector *selector, const Node *node)
{
    const Target *target = selector->target;
    Map ids = {.arena = selector->arena};
    ARRAY(Sum) sums = {0};
    ARRAY_EACH (sum, node->steps) {
        if (name_of(selector, sum) != OPERATION_ADD || sum->inputs.items[0].kind != OPERAND_VALUE)
            continue;
        Operand constant = sum->inputs.items[1];
        bool is_address = constant.kind == OPERAND_GLOBAL || constant.kind == OPERAND_FRAME;
        if (!is_address &&
            (constant.kind != OPERAND_NUMBER || target_is_short_immediate(target, constant.offset)))
            continue;
        Key key = {sum->inputs.items[0].id, (uint64_t)constant.id << 8 | constant.kind};
        Sum current = {sum->outputs.items[0].id, sum - node->steps.items, constant.offset};
        uint32_t id = map_get(&ids, &key, sizeof key);
        if (id == NO_ID) {
            map_put(&ids, &key, sizeof key, sums.count);
            ARRAY_PUSH(selector->arena, sums, current);
            continue;
        }
        Sum *earlier = &sums.items[id];
        int64_t step =
            bits_sign_extend((uint64_t)current.offset - (uint64_t)earlier->offset, target->word_bits);
        bool adds = target_is_short_immediate(target, step);
        if (current.position - earlier->position <= SHARING_REACH_STEPS &&
            (adds || (step > INT32_MIN && target_is_short_immediate(target, -step))))
            rewrite(selector, sum, target_word_operation(target, adds ? OPERATION_ADD : OPERATION_SUB),
                    OPERANDS(operand_value(earlier->value), operand_number(adds ? step : -step)));
        /* A narrow machine gains from a chain, whose links pass from port to port. A wide one would wait for
         * it. */
        if (target->width_moves <= NARROW_MACHINE_MOVES || sum->inputs.items[0].id != earlier->value)
            *earlier = current;
    }
}

/* x + -c becomes x - c where only c is short, as on buses that extend with zeros. */
static void choose_sign(Selector *selector, Step *sum)
{
    const Target *target = selector->target;
    if (name_of(selector, sum) != OPERATION_ADD)
        return;
    Operand value = sum->inputs.items[0], constant = sum->inputs.items[1];
    if (constant.kind == OPERAND_NUMBER && constant.offset > INT32_MIN &&
        !target_is_short_immediate(target, constant.offset) &&
        target_is_short_immediate(target, -constant.offset))
        rewrite(selector, sum, target_word_operation(target, OPERATION_SUB),
                OPERANDS(value, operand_number(-constant.offset)));
}

/* A store ignores the high bits of its value. */
static void choose_extension(const Target *target, Step *store)
{
    if (!store->memory || !store->memory->size_bytes || store->outputs.count ||
        ARRAY_LAST(store->inputs).kind != OPERAND_NUMBER)
        return;
    int64_t *number = &ARRAY_LAST(store->inputs).offset,
            negative = bits_sign_extend(*number, 8 * store->memory->size_bytes);
    if (target_is_short_immediate(target, negative))
        *number = negative;
}

void choose_short_constants(Selector *selector)
{
    ARRAY_EACH (id, selector->cfg->order) {
        ARRAY_EACH (step, cfg_node(selector->cfg, *id)->steps) {
            choose_sign(selector, step);
            choose_extension(selector->target, step);
        }
        if (!target_is_short_immediate(selector->target, TYPICAL_ADDRESS))
            shorten_constants(selector, cfg_node(selector->cfg, *id));
    }
}
