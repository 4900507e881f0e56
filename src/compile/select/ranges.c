/* The least and the greatest that each value can be, around loops too, and the extensions that this makes
 * needless. LLVM leaves the high bits of a narrow phi open, so a loop would extend it again in every trip. */
#include "compile/select/values.h"
#include "support/bits.h"

/* Signed. It is empty until the value is reached. */
typedef struct {
    int64_t least, most;
} Range;

static const Range EMPTY = {INT64_MAX, INT64_MIN};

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

static Range operand_range(const Values *values, const Range *ranges, Operand operand)
{
    return operand.kind == OPERAND_VALUE    ? ranges[operand.id]
           : operand.kind == OPERAND_NUMBER ? (Range){operand.offset, operand.offset}
                                            : signed_range(values->emitter->target->machine->word_bits);
}

/* An arm of `x < C ? x : y` or the like is chosen only on one side of C. */
static Range arm_range(const Values *values, const Range *ranges, const MachineInstruction *select, int arm)
{
    Operand value = select->inputs.items[arm];
    Range range = operand_range(values, ranges, value);
    const MachineInstruction *test = definition_of(values, select->inputs.items[0]);
    OperationId name = name_of(values, test);
    if ((name != OPERATION_LT && name != OPERATION_GT) || value.kind != OPERAND_VALUE ||
        test->inputs.items[0].kind != OPERAND_VALUE || test->inputs.items[0].id != value.id ||
        test->inputs.items[1].kind != OPERAND_NUMBER || range.least > range.most)
        return range;
    int64_t limit = test->inputs.items[1].offset;
    return (name == OPERATION_LT) == (arm == 1) ? (Range){MIN(range.least, limit), MIN(range.most, limit)}
                                                : (Range){MAX(range.least, limit), MAX(range.most, limit)};
}

static bool is_narrow_load(const Values *values, const MachineInstruction *instruction)
{
    return instruction->memory && instruction->outputs.count == 1 && instruction->memory->size_bytes &&
           8 * instruction->memory->size_bytes < values->emitter->target->machine->word_bits;
}

/* The result may exceed the word, and then means nothing. */
static Range operation_range(OperationId name, Range a, Range b, Range word)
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
        return is_comparison(name) ? (Range){0, 1} : word;
    }
}

static Range instruction_range(const Values *values, const Range *ranges,
                               const MachineInstruction *instruction)
{
    Range word = signed_range(values->emitter->target->machine->word_bits), range = EMPTY;
    if (instruction->opcode == MACHINE_SELECT)
        return join(arm_range(values, ranges, instruction, 1), arm_range(values, ranges, instruction, 2));
    if (instruction->opcode == MACHINE_PHI) {
        ARRAY_EACH (input, instruction->inputs)
            range = join(range, operand_range(values, ranges, *input));
        return range;
    }
    if (is_narrow_load(values, instruction))
        return extended_range(8 * instruction->memory->size_bytes,
                              base_operations[instruction->operation].flags & OPERATION_SIGN_EXTENDS);
    if (instruction->memory || name_of(values, instruction) == NO_ID || !instruction->inputs.count)
        return word;
    Range a = operand_range(values, ranges, instruction->inputs.items[0]),
          b = operand_range(values, ranges, ARRAY_LAST(instruction->inputs));
    if (a.least > a.most || b.least > b.most)
        return EMPTY;
    range = operation_range(name_of(values, instruction), a, b, word);
    return is_within(range, word) ? range : word;
}

/* NULL if they do not settle soon. */
static const Range *find_ranges(const Values *values)
{
    enum { ROUND_LIMIT = 24 };
    const MachineFunction *function = values->emitter->function;
    Range *ranges = ARENA_NEW(values->emitter->arena, Range, function->value_count);
    Range word = signed_range(values->emitter->target->machine->word_bits);
    for (uint32_t value = 0; value < function->value_count; value++)
        ranges[value] =
            values->definitions[value] && values->definitions[value]->outputs.count == 1 ? EMPTY : word;
    for (int round = 0; round < ROUND_LIMIT; round++) {
        bool has_grown = false;
        ARRAY_EACH (block, function->blocks)
            ARRAY_EACH (instruction, block->instructions) {
                if (instruction->outputs.count != 1)
                    continue;
                Range *known = &ranges[instruction->outputs.items[0]],
                      found = instruction_range(values, ranges, instruction);
                if (is_within(found, *known))
                    continue;
                *known =
                    instruction->opcode == MACHINE_PHI ? widen(join(found, *known), 8) : join(found, *known);
                *known = is_within(*known, word) ? *known : word;
                has_grown = true;
            }
        if (!has_grown)
            return ranges;
    }
    return NULL;
}

/* The width that the instruction extends from, or 0. */
static unsigned read_extension(const Values *values, const MachineInstruction *instruction, bool *is_signed)
{
    OperationId name = instruction->memory ? NO_ID : name_of(values, instruction);
    *is_signed = name != OPERATION_AND;
    if (name != OPERATION_AND)
        return extension_width(name);
    Operand mask = instruction->inputs.items[1];
    return mask.kind == OPERAND_NUMBER && mask.offset > 0 &&
                   !((uint64_t)mask.offset & ((uint64_t)mask.offset + 1))
               ? bits_length(mask.offset)
               : 0;
}

/* The instructions behind an extension whose high bits nothing wants, so that they can be made its own. */
typedef struct {
    const Values *values;
    const Range *ranges;
    uint64_t *wanted;
    unsigned width_bits;
    bool is_signed;
    uint32_t members[48], count;
} Web;

static OperationId other_load(const Web *web, const MachineInstruction *load)
{
    return target_find_access(web->values->emitter->target, load->memory->space,
                              web->is_signed ? ACCESS_LOAD_SIGNED : ACCESS_LOAD_UNSIGNED,
                              load->memory->size_bytes,
                              base_operations[load->operation].flags & OPERATION_ADDS_OFFSET);
}

static bool gather_web(Web *web, Operand operand)
{
    const MachineInstruction *source = definition_of(web->values, operand);
    if (!source)
        return operand.kind == OPERAND_NUMBER || operand.kind == OPERAND_UNDEFINED;
    if (is_within(web->ranges[operand.id], extended_range(web->width_bits, web->is_signed)) ||
        ids_find((IdArray){web->members, web->count, web->count}, operand.id) != NO_ID)
        return true;
    if (web->wanted[operand.id] >> web->width_bits || web->count == COUNT_OF(web->members))
        return false;
    web->members[web->count++] = operand.id;
    if (source->memory)
        return is_narrow_load(web->values, source) && 8 * source->memory->size_bytes == web->width_bits &&
               other_load(web, source) != NO_ID;
    OperationId name = name_of(web->values, source);
    if (source->opcode != MACHINE_PHI && source->opcode != MACHINE_SELECT && name != OPERATION_XOR &&
        name != OPERATION_IOR)
        return false;
    for (uint32_t index = source->opcode == MACHINE_SELECT; index < source->inputs.count; index++)
        if (!gather_web(web, source->inputs.items[index]))
            return false;
    return true;
}

static void extend_web(const Web *web)
{
    for (uint32_t member = 0; member < web->count; member++) {
        MachineInstruction *source = web->values->definitions[web->members[member]];
        web->wanted[web->members[member]] = UINT64_MAX;
        if (source->memory)
            source->operation = other_load(web, source);
        for (uint32_t index = source->opcode == MACHINE_SELECT;
             index < source->inputs.count && !source->memory; index++)
            if (source->inputs.items[index].kind != OPERAND_VALUE)
                source->inputs.items[index] = number_operand((int64_t)bits_extend(
                    source->inputs.items[index].offset, web->width_bits, web->is_signed));
    }
}

void drop_needless_extensions(Emitter *emitter)
{
    Values values = index_values(emitter);
    Web web = {.values = &values, .ranges = find_ranges(&values), .wanted = find_wanted_bits(emitter)};
    if (!web.ranges)
        return;
    bool has_changed = false;
    ARRAY_EACH (block, emitter->function->blocks)
        ARRAY_EACH (instruction, block->instructions) {
            web.count = 0;
            web.width_bits = read_extension(&values, instruction, &web.is_signed);
            if (web.width_bits && gather_web(&web, instruction->inputs.items[0]) && web.count) {
                extend_web(&web);
                has_changed = true;
            }
        }
    const Range *ranges = has_changed ? find_ranges(&values) : web.ranges;
    ARRAY_EACH (block, emitter->function->blocks)
        ARRAY_EACH (instruction, block->instructions) {
            bool is_signed;
            unsigned width_bits = ranges ? read_extension(&values, instruction, &is_signed) : 0;
            if (!width_bits)
                continue;
            Operand value = instruction->inputs.items[0];
            if (is_within(operand_range(&values, ranges, value), extended_range(width_bits, is_signed)))
                rewrite(&values, instruction, NO_ID, &value, 1);
        }
}
