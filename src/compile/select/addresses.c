/* The addresses of one block, from fewer operations and shorter constants. */
#include "compile/select/values.h"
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

static bool read_index(const Values *values, uint32_t block, const MachineInstruction *shift, Index *index)
{
    if (name_of(values, shift) != OPERATION_SHL || shift->inputs.items[1].kind != OPERAND_NUMBER)
        return false;
    const MachineInstruction *mask = private_source(values, block, shift->inputs.items[0], OPERATION_AND);
    if (!mask || mask->inputs.items[1].kind != OPERAND_NUMBER)
        return false;
    *index =
        (Index){mask->inputs.items[0], 0, mask->inputs.items[1].offset, shift->inputs.items[1].offset & 63};
    const MachineInstruction *sum = private_source(values, block, index->base, OPERATION_ADD);
    if (sum && sum->inputs.items[1].kind == OPERAND_NUMBER) {
        index->base = sum->inputs.items[0];
        index->addend = sum->inputs.items[1].offset;
    }
    return index->base.kind == OPERAND_VALUE;
}

static Operand scaled(const Emitter *emitter, int64_t number, int64_t shift)
{
    return number_operand(bits_sign_extend((uint64_t)number << shift, emitter->target->machine->word_bits));
}

static void share_scaling(const Values *values, uint32_t block_id)
{
    Emitter *emitter = values->emitter;
    MachineBlock *block = &emitter->function->blocks.items[block_id];
    Map counts = {.arena = emitter->arena}, shifted = {.arena = emitter->arena};
    Index index;
    ARRAY_EACH (instruction, block->instructions)
        if (read_index(values, block_id, instruction, &index)) {
            Key key = {index.base.id, index.shift};
            map_put(&counts, &key, sizeof key, map_get(&counts, &key, sizeof key) != NO_ID);
        }
    ARRAY_EACH (instruction, block->instructions) {
        Key key = read_index(values, block_id, instruction, &index) ? (Key){index.base.id, index.shift}
                                                                    : (Key){NO_ID, 0};
        if (map_get(&counts, &key, sizeof key) != 1) {
            ARRAY_PUSH(emitter->arena, *emitter->list, *instruction);
            continue;
        }
        emitter->place = instruction->place;
        if (map_get(&shifted, &key, sizeof key) == NO_ID)
            map_put(&shifted, &key, sizeof key,
                    emit(emitter, OPERATION_SHL, OPERANDS(index.base, number_operand(index.shift))).id);
        Operand value = value_operand(map_get(&shifted, &key, sizeof key));
        /* Under a mask of low bits, the addend nearest to zero does as well. */
        if (index.mask > 0 && !(index.mask & (index.mask + 1)))
            index.addend = bits_sign_extend(index.addend, bits_length(index.mask));
        if (index.addend)
            value = emit(emitter, OPERATION_ADD, OPERANDS(value, scaled(emitter, index.addend, index.shift)));
        emit_copy(emitter, instruction->outputs.items[0],
                  emit(emitter, OPERATION_AND, OPERANDS(value, scaled(emitter, index.mask, index.shift))));
    }
    ARRAY_MOVE(block->instructions, *emitter->list);
}

void share_scaled_indices(Emitter *emitter)
{
    if (target_has(emitter->target, OPERATION_SHL2ADD))
        return; /* which scales for nothing */
    Values values = index_values(emitter);
    for (uint32_t block = 0; block < emitter->function->blocks.count; block++)
        share_scaling(&values, block);
}

/* Near constants. x + C becomes (x + B) + (C - B), if x + B is at hand and only the difference is short. */

typedef struct {
    uint32_t value, position;
    int64_t offset;
} Sum;

static void shorten_constants(const Values *values, MachineBlock *block)
{
    enum { REACH = 40 }; /* in instructions; an older sum would hold a register for long */
    const Target *target = values->emitter->target;
    Map ids = {.arena = values->emitter->arena};
    ARRAY(Sum) sums = {0};
    ARRAY_EACH (sum, block->instructions) {
        if (name_of(values, sum) != OPERATION_ADD || sum->inputs.items[0].kind != OPERAND_VALUE)
            continue;
        Operand constant = sum->inputs.items[1];
        bool is_address = constant.kind == OPERAND_GLOBAL || constant.kind == OPERAND_FRAME;
        if (!is_address &&
            (constant.kind != OPERAND_NUMBER || target_is_short_immediate(target, constant.offset)))
            continue;
        Key key = {sum->inputs.items[0].id, (uint64_t)constant.id << 8 | constant.kind};
        Sum current = {sum->outputs.items[0], sum - block->instructions.items, constant.offset};
        uint32_t id = map_get(&ids, &key, sizeof key);
        if (id == NO_ID) {
            map_put(&ids, &key, sizeof key, sums.count);
            ARRAY_PUSH(values->emitter->arena, sums, current);
            continue;
        }
        Sum *earlier = &sums.items[id];
        int64_t step = current.offset - earlier->offset;
        bool adds = target_is_short_immediate(target, step);
        if (current.position - earlier->position <= REACH &&
            (adds || target_is_short_immediate(target, -step)))
            rewrite(values, sum, target_word_operation(target, adds ? OPERATION_ADD : OPERATION_SUB),
                    OPERANDS(value_operand(earlier->value), number_operand(adds ? step : -step)));
        /* A narrow machine gains from a chain, whose links pass from port to port. A wide one would wait for
         * it. */
        if (target->width_moves <= 3 || sum->inputs.items[0].id != earlier->value)
            *earlier = current;
    }
}

/* x + -c becomes x - c where only c is short, as on buses that extend with zeros. */
static void choose_sign(const Values *values, MachineInstruction *sum)
{
    const Target *target = values->emitter->target;
    if (name_of(values, sum) != OPERATION_ADD)
        return;
    Operand value = sum->inputs.items[0], constant = sum->inputs.items[1];
    if (constant.kind == OPERAND_NUMBER && constant.offset > INT32_MIN &&
        !target_is_short_immediate(target, constant.offset) &&
        target_is_short_immediate(target, -constant.offset))
        rewrite(values, sum, target_word_operation(target, OPERATION_SUB),
                OPERANDS(value, number_operand(-constant.offset)));
}

/* A store ignores the high bits of its value. */
static void choose_extension(const Target *target, MachineInstruction *store)
{
    if (!store->memory || !store->memory->size_bytes || store->outputs.count ||
        ARRAY_LAST(store->inputs).kind != OPERAND_NUMBER)
        return;
    int64_t *number = &ARRAY_LAST(store->inputs).offset,
            negative = bits_sign_extend(*number, 8 * store->memory->size_bytes);
    if (target_is_short_immediate(target, negative))
        *number = negative;
}

void choose_short_constants(Emitter *emitter)
{
    Values values = index_values(emitter);
    ARRAY_EACH (block, emitter->function->blocks) {
        ARRAY_EACH (instruction, block->instructions) {
            choose_sign(&values, instruction);
            choose_extension(emitter->target, instruction);
        }
        if (!target_is_short_immediate(emitter->target, 1 << 14))
            shorten_constants(&values, block);
    }
}
