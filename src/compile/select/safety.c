/* Accesses that cannot fault, because masks keep their addresses within one object. */
#include "compile/select/values.h"
#include "support/bits.h"

/* `base` plus a multiple of `stride` of at most `most`, whatever the values that went into it. */
typedef struct {
    Operand base;
    uint64_t most, stride;
    bool is_known;
} Range;

static Range range_of(const Values *values, Operand operand, int depth)
{
    enum { DEPTH_LIMIT = 5, SIZE_LIMIT = 1 << 24 };
    const Range unknown = {0};
    if (operand.kind != OPERAND_VALUE)
        return (Range){operand, 0, SIZE_LIMIT,
                       operand.kind == OPERAND_NUMBER || operand.kind == OPERAND_GLOBAL ||
                           operand.kind == OPERAND_FRAME};
    const MachineInstruction *source = definition_of(values, operand);
    OperationId name = name_of(values, source);
    if (name == NO_ID || source->inputs.count != 2 || depth == DEPTH_LIMIT)
        return unknown;
    Operand a = source->inputs.items[0], b = source->inputs.items[1];
    bool is_small = b.kind == OPERAND_NUMBER && b.offset > 0 && b.offset < SIZE_LIMIT;
    if (name == OPERATION_AND && is_small)
        return (Range){number_operand(0), b.offset, b.offset & -b.offset, true};
    if (name == OPERATION_SHRU && is_small && values->emitter->target->machine->word_bits - b.offset < 24)
        return (Range){number_operand(0), bits_mask(values->emitter->target->machine->word_bits - b.offset),
                       1, true};
    int64_t shift = name == OPERATION_SHL1ADD   ? 1
                    : name == OPERATION_SHL2ADD ? 2
                    : name == OPERATION_ADD     ? 0
                                                : -1;
    if (name == OPERATION_SHL && is_small && b.offset < 8)
        shift = b.offset, b = number_operand(0);
    Range left = shift < 0 ? unknown : range_of(values, a, depth + 1),
          right = left.is_known ? range_of(values, b, depth + 1) : unknown;
    if (!right.is_known || (left.base.kind != OPERAND_NUMBER && (shift || right.base.kind != OPERAND_NUMBER)))
        return unknown;
    Operand base = left.base.kind == OPERAND_NUMBER ? right.base : left.base;
    base.offset = (int64_t)(((uint64_t)left.base.offset << shift) + (uint64_t)right.base.offset);
    return (Range){base, (left.most << shift) + right.most, MIN(left.stride << shift, right.stride), true};
}

static bool is_safe(const Values *values, const MachineInstruction *access)
{
    Range range = range_of(values, access->inputs.items[0], 0);
    uint64_t size_bytes = access->memory->size_bytes;
    FrameObject object = {0, 0};
    if (range.is_known && range.base.kind == OPERAND_FRAME)
        object = values->emitter->function->frame.items[range.base.id];
    const Global *global = range.is_known && range.base.kind == OPERAND_GLOBAL
                               ? &values->emitter->selection->module->globals.items[range.base.id]
                               : NULL;
    if (global && global->space == access->memory->space)
        object = (FrameObject){global->size_bytes, global->alignment_bytes};
    return range.base.offset >= 0 &&
           (uint64_t)range.base.offset + range.most + size_bytes <= object.size_bytes &&
           MIN(object.alignment_bytes, range.stride) >= size_bytes && range.base.offset % size_bytes == 0;
}

void mark_safe_accesses(Emitter *emitter)
{
    Values values = index_values(emitter);
    ARRAY_EACH (block, emitter->function->blocks)
        ARRAY_EACH (instruction, block->instructions)
            if (instruction->memory && instruction->memory->size_bytes && !instruction->memory->is_volatile &&
                !(base_operations[instruction->operation].flags & OPERATION_ADDS_OFFSET) &&
                is_safe(&values, instruction)) {
                MemoryAccess *access = ARENA_COPY(emitter->arena, instruction->memory, 1);
                access->is_safe = true;
                instruction->memory = access;
            }
}
