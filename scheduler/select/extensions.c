/* The least and the greatest that each value can be, around loops too, and the extensions that this makes
 * needless. LLVM leaves the high bits of a narrow parameter open, so a loop would extend it again in every
 * trip.
 *
 * Ranges come from the operations, from the test that chooses an edge or a select's input, and from trip
 * counts. So they hold wherever the source computes the value, but not on speculation. An extension or a
 * comparison goes only if the ranges, found anew after all changes to high bits, settle its result. */
#include "scheduler/select/selector.h"
#include "scheduler/target/conditions.h"
#include "support/bits.h"

/* Signed. It is empty until the value is reached. */
typedef struct {
    int64_t least, most;
} Range;

static const Range EMPTY = {INT64_MAX, INT64_MIN};

/* The ranges of loops grow by bits for a few rounds, and then by bytes, so that they settle. */
enum { EXACT_ROUNDS = 1, BITWISE_ROUNDS = 4, ROUND_LIMIT = 24, COUNTER_BITS = 24 };

static Range signed_range(unsigned width_bits)
{
    return (Range){-(int64_t)bits_mask(width_bits - 1) - 1, (int64_t)bits_mask(width_bits - 1)};
}

static Range extended_range(unsigned width_bits, bool is_signed)
{
    return is_signed ? signed_range(width_bits) : (Range){0, (int64_t)bits_mask(width_bits)};
}

static bool is_within(Range inner, Range outer)
{
    return inner.least >= outer.least && inner.most <= outer.most;
}

static Range join(Range a, Range b)
{
    return (Range){MIN(a.least, b.least), MAX(a.most, b.most)};
}

/* All the numbers of as many bits, rounded up to a multiple. */
static Range widen(Range range, unsigned multiple)
{
    unsigned bits = bits_length((uint64_t)MAX(range.most, 0) | (uint64_t)~MIN(range.least, -1));
    return range.least < 0 ? signed_range(bits_align_up(bits + 1, multiple))
                           : (Range){0, (int64_t)bits_mask(MIN(bits_align_up(bits, multiple), 63))};
}

static Range operand_range(Selector *selector, const Range *ranges, Operand operand)
{
    return operand.kind == OPERAND_VALUE    ? ranges[operand.id]
           : operand.kind == OPERAND_NUMBER ? (Range){operand.offset, operand.offset}
                                            : signed_range(selector->target->word_bits);
}

/* Where the condition has that outcome: `x < C` or the like leaves x only on one side of C. */
static Range range_where(Selector *selector, const Range *ranges, Operand value, Operand condition,
                         bool holds)
{
    Range range = operand_range(selector, ranges, value);
    const Step *test = source_of(selector, condition);
    OperationId name = name_of(selector, test);
    if ((name != OPERATION_LT && name != OPERATION_GT && name != OPERATION_LTU) ||
        value.kind != OPERAND_VALUE || !operands_equal(test->inputs.items[0], value) ||
        test->inputs.items[1].kind != OPERAND_NUMBER)
        return range;
    int64_t limit = test->inputs.items[1].offset;
    if (limit == INT64_MIN || limit == INT64_MAX || (name == OPERATION_LTU && (!holds || limit < 0)))
        return range;
    if (name == OPERATION_LTU)
        range.least = MAX(range.least, 0);
    if ((name != OPERATION_GT) == holds)
        range.most = MIN(range.most, limit - holds);
    else
        range.least = MAX(range.least, limit + holds);
    return range.least > range.most ? EMPTY : range;
}

/* A counter goes only so far in a loop that makes a known number of trips. */
static Range parameter_range(Selector *selector, const Range *ranges, const Definition *definition)
{
    const Cfg *cfg = selector->cfg;
    const Node *node = cfg_node(cfg, definition->node);
    Range range = EMPTY, growth = {0, 0};
    ARRAY_EACH (predecessor, node->predecessors) {
        const Edge *edge = cfg_edge(cfg, *predecessor);
        const Step *branch = node_control(cfg_node(cfg, predecessor->from));
        Operand argument = edge->arguments.items[definition->index];
        Offset next = split_offset(selector, argument);
        if (edge->repeats.trip_count &&
            operands_equal(next.base, node->parameters.items[definition->index]) &&
            is_within((Range){next.offset, next.offset}, signed_range(COUNTER_BITS)) &&
            edge->repeats.trip_count <= bits_mask(COUNTER_BITS))
            growth = join(growth, (Range){next.offset * (edge->repeats.trip_count - 1),
                                          next.offset * (edge->repeats.trip_count - 1)});
        else
            range = join(range, range_where(selector, ranges, argument, branch ? branch->guard : NO_OPERAND,
                                            !predecessor->index));
    }
    if (range.least > range.most || (!growth.least && !growth.most))
        return range;
    return is_within(range, signed_range(32)) ? (Range){range.least + growth.least, range.most + growth.most}
                                              : signed_range(selector->target->word_bits);
}

static bool is_narrow_load(Selector *selector, const Step *step)
{
    return step->memory && step->outputs.count == 1 && step->memory->size_bytes &&
           8 * step->memory->size_bytes < selector->target->word_bits;
}

/* The result may exceed the word, and then means nothing. */
static Range operation_range(const Selector *selector, OperationId name, Range a, Range b, Range word)
{
    bool is_small = is_within(join(a, b), signed_range(32)),
         has_count = b.least == b.most && b.least >= 0 && b.least < 32;
    switch (name) {
    case OPERATION_AND:
        return a.least >= 0 || b.least >= 0
                   ? (Range){0, MIN(a.least < 0 ? INT64_MAX : a.most, b.least < 0 ? INT64_MAX : b.most)}
                   : widen(join(a, b), 1);
    case OPERATION_IOR:
    case OPERATION_XOR:
        return widen(join(a, b), 1);
    case OPERATION_ADD:
        return is_small ? (Range){a.least + b.least, a.most + b.most} : word;
    case OPERATION_SUB:
        return is_small ? (Range){a.least - b.most, a.most - b.least} : word;
    case OPERATION_MIN:
        return (Range){MIN(a.least, b.least), MIN(a.most, b.most)};
    case OPERATION_MAX:
        return (Range){MAX(a.least, b.least), MAX(a.most, b.most)};
    case OPERATION_MINU:
    case OPERATION_MAXU:
        return join(a, b);
    case OPERATION_SHL:
        return is_small && has_count
                   ? (Range){a.least * (INT64_C(1) << b.least), a.most * (INT64_C(1) << b.least)}
                   : word;
    case OPERATION_SHRU:
        if (a.least < 0)
            return has_count && b.least ? (Range){0, word.most >> (b.least - 1)} : word;
        return (Range){0, has_count ? a.most >> b.least : a.most};
    case OPERATION_SHR:
        return has_count ? (Range){a.least >> b.least, a.most >> b.least} : join(a, (Range){0, 0});
    case OPERATION_SXQW:
        return signed_range(8);
    case OPERATION_SXHW:
        return signed_range(16);
    case OPERATION_SXW64:
        return signed_range(32);
    default:
        return is_comparison(selector, name) ? (Range){0, 1} : word;
    }
}

static Range definition_range(Selector *selector, const Range *ranges, const Definition *definition)
{
    const Step *step = definition->step;
    Range word = signed_range(selector->target->word_bits);
    if (!step)
        return parameter_range(selector, ranges, definition);
    if (step->opcode == MACHINE_SELECT)
        return join(range_where(selector, ranges, step->inputs.items[0], step->guard, true),
                    range_where(selector, ranges, step->inputs.items[1], step->guard, false));
    if (is_narrow_load(selector, step))
        return extended_range(8 * step->memory->size_bytes,
                              base_operations[step->operation].flags & OPERATION_SIGN_EXTENDS);
    if (step->memory || name_of(selector, step) == NO_ID || !step->inputs.count)
        return word;
    Range a = operand_range(selector, ranges, step->inputs.items[0]),
          b = operand_range(selector, ranges, ARRAY_LAST(step->inputs));
    if (a.least > a.most || b.least > b.most)
        return EMPTY;
    Range range = operation_range(selector, name_of(selector, step), a, b, word);
    return is_within(range, word) ? range : word;
}

/* Returns whether the value's range grew. */
static bool grow_range(Selector *selector, Range *ranges, Operand value, int round)
{
    const Definition *definition = &selector->definitions[value.id];
    Range word = signed_range(selector->target->word_bits), *known = &ranges[value.id];
    Range found = definition->step && definition->step->outputs.count > 1
                      ? word
                      : definition_range(selector, ranges, definition);
    found = is_within(found, word) ? found : word;
    if (is_within(found, *known))
        return false;
    *known = definition->step || round < EXACT_ROUNDS
                 ? join(found, *known)
                 : widen(join(found, *known), round < BITWISE_ROUNDS ? 1 : 8);
    *known = is_within(*known, word) ? *known : word;
    return true;
}

/* NULL if they do not settle soon. */
static const Range *find_ranges(Selector *selector)
{
    const Cfg *cfg = selector->cfg;
    Range *ranges = ARENA_NEW(selector->arena, Range, cfg->value_count);
    for (uint32_t value = 0; value < cfg->value_count; value++)
        ranges[value] = EMPTY;
    for (int round = 0; round < ROUND_LIMIT; round++) {
        bool has_grown = false;
        ARRAY_EACH (id, cfg->order) {
            ARRAY_EACH (parameter, cfg_node(cfg, *id)->parameters)
                has_grown |= grow_range(selector, ranges, *parameter, round);
            ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
                ARRAY_EACH (output, step->outputs)
                    has_grown |= grow_range(selector, ranges, *output, round);
        }
        if (!has_grown)
            return ranges;
    }
    return NULL;
}

/* The width that the step extends from, or 0. */
static unsigned read_extension(Selector *selector, const Step *step, bool *is_signed)
{
    OperationId name = step->memory ? NO_ID : name_of(selector, step);
    *is_signed = name != OPERATION_AND;
    if (name != OPERATION_AND)
        return extension_width(name);
    Operand mask = step->inputs.items[1];
    return mask.kind == OPERAND_NUMBER && mask.offset > 0 &&
                   !((uint64_t)mask.offset & ((uint64_t)mask.offset + 1))
               ? bits_length(mask.offset)
               : 0;
}

/* The instructions behind an extension whose high bits nothing wants, so that they can be made its own. */
typedef struct {
    Selector *selector;
    const Range *ranges;
    uint64_t *wanted;
    unsigned width_bits;
    bool is_signed;
    uint32_t members[48], count;
} Web;

static OperationId other_load(const Web *web, const Step *load)
{
    return target_find_access(web->selector->target, load->memory->space,
                              web->is_signed ? ACCESS_LOAD_SIGNED : ACCESS_LOAD_UNSIGNED,
                              load->memory->size_bytes,
                              base_operations[load->operation].flags & OPERATION_ADDS_OFFSET);
}

static bool gather_web(Web *web, Operand operand)
{
    if (operand.kind != OPERAND_VALUE)
        return operand.kind == OPERAND_NUMBER || operand.kind == OPERAND_UNDEFINED;
    if (is_within(web->ranges[operand.id], extended_range(web->width_bits, web->is_signed)) ||
        ids_find((IdArray){web->members, web->count, web->count}, operand.id) != NO_ID)
        return true;
    if (web->wanted[operand.id] >> web->width_bits || web->count == COUNT_OF(web->members))
        return false;
    web->members[web->count++] = operand.id;
    const Definition *definition = &web->selector->definitions[operand.id];
    const Step *step = definition->step;
    if (step && step->memory)
        return is_narrow_load(web->selector, step) && 8 * step->memory->size_bytes == web->width_bits &&
               other_load(web, step) != NO_ID;
    OperationId name = name_of(web->selector, step);
    if (step && step->opcode != MACHINE_SELECT && name != OPERATION_XOR && name != OPERATION_IOR)
        return false;
    DEFINITION_EACH_SOURCE (source, web->selector->cfg, definition)
        if (!gather_web(web, *source))
            return false;
    return true;
}

static void extend_web(const Web *web)
{
    for (uint32_t member = 0; member < web->count; member++) {
        const Definition *definition = &web->selector->definitions[web->members[member]];
        web->wanted[web->members[member]] = UINT64_MAX;
        if (definition->step && definition->step->memory)
            definition->step->operation = other_load(web, definition->step);
        else
            DEFINITION_EACH_SOURCE (source, web->selector->cfg, definition)
                if (source->kind != OPERAND_VALUE)
                    *source =
                        operand_number((int64_t)bits_extend(source->offset, web->width_bits, web->is_signed));
    }
}

/* 0 or 1 if the ranges settle the comparison, and else OPERAND_UNDEFINED. */
static Operand settle_comparison(Selector *selector, const Range *ranges, const Step *step)
{
    Relation relation = step_is_plain(step) ? relation_of(selector->target, step->operation) : RELATION_NONE;
    if (relation == RELATION_NONE)
        return NO_OPERAND;
    Range a = operand_range(selector, ranges, step->inputs.items[0]),
          b = operand_range(selector, ranges, step->inputs.items[1]);
    if (a.least > a.most || b.least > b.most ||
        (relation_order(relation) == ORDER_UNSIGNED && MIN(a.least, b.least) < 0))
        return NO_OPERAND;
    relation = relation_order(relation) == ORDER_UNSIGNED ? relation_switch_order(relation) : relation;
    for (int holds = 0; holds < 2; holds++) {
        Relation tried = holds ? relation : relation_negate(relation);
        if (((tried == RELATION_LT || tried == RELATION_NE) && a.most < b.least) ||
            ((tried == RELATION_GT || tried == RELATION_NE) && a.least > b.most) ||
            (tried == RELATION_LE && a.most <= b.least) || (tried == RELATION_GE && a.least >= b.most))
            return operand_number(holds);
    }
    return NO_OPERAND;
}

void drop_needless_extensions(Selector *selector)
{
    Web web = {.selector = selector, .ranges = find_ranges(selector), .wanted = find_wanted_bits(selector)};
    if (!web.ranges)
        return;
    bool has_changed = false;
    CFG_EACH_STEP (id, step, selector->cfg) {
        web.count = 0;
        web.width_bits = read_extension(selector, step, &web.is_signed);
        if (web.width_bits && gather_web(&web, step->inputs.items[0]) && web.count) {
            extend_web(&web);
            has_changed = true;
        }
    }
    const Range *ranges = has_changed ? find_ranges(selector) : web.ranges;
    if (!ranges)
        return;
    CFG_EACH_STEP (id, step, selector->cfg) {
        bool is_signed;
        unsigned width_bits = read_extension(selector, step, &is_signed);
        Operand result = settle_comparison(selector, ranges, step);
        if (width_bits && is_within(operand_range(selector, ranges, step->inputs.items[0]),
                                    extended_range(width_bits, is_signed)))
            result = step->inputs.items[0];
        if (result.kind != OPERAND_UNDEFINED)
            rewrite(selector, step, NO_ID, &result, 1);
    }
}
