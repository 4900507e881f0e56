/* Marks the loads that may run before the branches that lead to them: those that stay inside one object.
 *
 * Such a load also runs on paths and in iterations that the source never takes, where any value may be junk.
 * So an address is bounded only by what holds for all inputs: by masks, shifts and minimums, and by the width
 * of a load that is itself safe. No branch, trip count or promise of the source counts. */
#include "scheduler/select/selector.h"
#include "support/bits.h"

enum { DEPTH_LIMIT = 8, SIZE_BITS = 24, SIZE_LIMIT = 1 << SIZE_BITS };

/* `base` plus a multiple of `stride`, which is a power of two, of at most `most`. */
typedef struct {
    Operand base;
    uint64_t most, stride;
    bool is_known;
} Range;

static const Range UNKNOWN = {0};

static Range up_to(uint64_t most, uint64_t stride)
{
    return (Range){operand_number(0), most, stride, most < SIZE_LIMIT};
}

static bool is_small(Range range)
{
    return range.is_known && range.base.kind == OPERAND_NUMBER && (uint64_t)range.base.offset < SIZE_LIMIT;
}

static Range add_ranges(Range left, Range right)
{
    if (!left.is_known || !right.is_known ||
        (left.base.kind != OPERAND_NUMBER && right.base.kind != OPERAND_NUMBER))
        return UNKNOWN;
    Operand base = left.base.kind == OPERAND_NUMBER ? right.base : left.base;
    base.offset = (int64_t)((uint64_t)left.base.offset + (uint64_t)right.base.offset);
    return (Range){base, left.most + right.most, MIN(left.stride, right.stride),
                   left.most + right.most < SIZE_LIMIT};
}

static Range scale_range(Range range, uint64_t factor)
{
    if (!range.is_known || range.base.kind != OPERAND_NUMBER || !factor || factor >= SIZE_LIMIT)
        return UNKNOWN;
    Range scaled = up_to(range.most * factor, MIN(range.stride * (factor & -factor), SIZE_LIMIT));
    scaled.base.offset = (int64_t)((uint64_t)range.base.offset * factor);
    return scaled;
}

static Range range_of(Selector *selector, Operand operand, int depth);

static Range range_of_operation(Selector *selector, OperationId name, Operand a, Operand b, int depth)
{
    unsigned word_bits = selector->target->word_bits;
    uint64_t number = b.kind == OPERAND_NUMBER ? (uint64_t)b.offset : UINT64_MAX;
    Range left = range_of(selector, a, depth);
    uint64_t greatest = is_small(left) ? (uint64_t)left.base.offset + left.most : bits_mask(word_bits);
    switch (name) {
    case OPERATION_AND:
        return up_to(MIN(number, greatest), number ? number & -number : 1);
    case OPERATION_MINU:
        return up_to(MIN(number, greatest), 1);
    case OPERATION_SHRU:
        return up_to(number < word_bits ? greatest >> number : greatest, 1);
    case OPERATION_IOR:
    case OPERATION_XOR: {
        Range right = range_of(selector, b, depth);
        return is_small(right)
                   ? up_to(bits_mask(bits_length(greatest | ((uint64_t)right.base.offset + right.most))), 1)
                   : UNKNOWN;
    }
    case OPERATION_SHL:
        return number < SIZE_BITS ? scale_range(left, UINT64_C(1) << number) : UNKNOWN;
    case OPERATION_MUL:
        return scale_range(left, number);
    case OPERATION_SHL1ADD:
    case OPERATION_SHL2ADD:
        return add_ranges(scale_range(left, name == OPERATION_SHL1ADD ? 2 : 4), range_of(selector, b, depth));
    case OPERATION_ADD:
        return add_ranges(left, range_of(selector, b, depth));
    default:
        return is_comparison(selector, name) ? up_to(1, 1) : UNKNOWN;
    }
}

static Range range_of(Selector *selector, Operand operand, int depth)
{
    if (operand.kind != OPERAND_VALUE)
        return (Range){operand, 0, SIZE_LIMIT,
                       operand.kind == OPERAND_NUMBER || operand.kind == OPERAND_GLOBAL ||
                           operand.kind == OPERAND_FRAME};
    const Step *source = source_of(selector, operand);
    if (!source)
        return UNKNOWN;
    /* A load that is not safe may be squashed, and then leaves any word in its port. */
    if (source->memory)
        return source->memory->is_safe && !(base_operations[source->operation].flags & OPERATION_SIGN_EXTENDS)
                   ? up_to(bits_mask(8 * source->memory->size_bytes), 1)
                   : UNKNOWN;
    OperationId name = name_of(selector, source);
    const Operand *inputs = source->inputs.items;
    if (name == OPERATION_MAC && depth < DEPTH_LIMIT)
        return add_ranges(range_of(selector, inputs[0], depth + 1),
                          range_of_operation(selector, OPERATION_MUL, inputs[1], inputs[2], depth + 1));
    return name == NO_ID || source->inputs.count != 2 || depth == DEPTH_LIMIT
               ? UNKNOWN
               : range_of_operation(selector, name, inputs[0], inputs[1], depth + 1);
}

static bool stays_in_object(Selector *selector, const Step *load)
{
    Range range = range_of(selector, load->inputs.items[0], 0);
    if (base_operations[load->operation].flags & OPERATION_ADDS_OFFSET)
        range = add_ranges(range, range_of(selector, load->inputs.items[1], 0));
    uint64_t size_bytes = load->memory->size_bytes;
    FrameObject object = {0, 0};
    if (range.is_known && range.base.kind == OPERAND_FRAME &&
        load->memory->space == selector->target->data_space)
        object = selector->cfg->frame.items[range.base.id];
    const Global *global = range.is_known && range.base.kind == OPERAND_GLOBAL
                               ? &selector->cfg->module->globals.items[range.base.id]
                               : NULL;
    if (global && global->space == load->memory->space)
        object = (FrameObject){global->size_bytes, global->alignment_bytes};
    return range.base.offset >= 0 &&
           (uint64_t)range.base.offset + range.most + size_bytes <= object.size_bytes &&
           MIN(object.alignment_bytes, range.stride) >= size_bytes && range.base.offset % size_bytes == 0;
}

void mark_safe_loads(Selector *selector)
{
    CFG_EACH_STEP (id, load, selector->cfg)
        if (load->memory && load->memory->size_bytes && load->outputs.count && !load->memory->is_volatile &&
            stays_in_object(selector, load)) {
            MemoryAccess *access = ARENA_COPY(selector->cfg->arena, load->memory, 1);
            access->is_safe = true;
            load->memory = access;
        }
}
