/* Shifts on a machine with no barrel shifter. A long one goes through memory: a store, then a load of another
 * size or at another offset, moves whole bytes for the price of a few single steps. */
#include "compile/select/selection.h"
#include "support/bits.h"

typedef struct {
    unsigned count;
    OperationId left, right, unsigned_right;
} Step;

static const Step STEPS[] = {
    {16, OPERATION_SHL16_32, OPERATION_SHR16_32, OPERATION_SHRU16_32},
    {8, OPERATION_SHL8_32, OPERATION_SHR8_32, OPERATION_SHRU8_32},
    {4, OPERATION_SHL4_32, OPERATION_SHR4_32, OPERATION_SHRU4_32},
    {2, OPERATION_SHL2_32, OPERATION_SHR2_32, OPERATION_SHRU2_32},
    {1, OPERATION_SHL1_32, OPERATION_SHR1_32, OPERATION_SHRU1_32},
};

enum { MEMORY_COST = 7 };

/* The longest step that fits. Its operation is NO_ID for a doubling by addition. */
static unsigned next_step(const Target *target, OperationId generic, unsigned count, OperationId *operation)
{
    for (const Step *step = STEPS; step < STEPS + COUNT_OF(STEPS); step++) {
        *operation = generic == OPERATION_SHL   ? step->left
                     : generic == OPERATION_SHR ? step->right
                                                : step->unsigned_right;
        if (step->count <= count && target_has(target, *operation))
            return step->count;
    }
    *operation = NO_ID;
    return 1;
}

static uint32_t steps_cost(const Target *target, OperationId generic, unsigned count)
{
    uint32_t cost = 0;
    for (OperationId operation; count; cost += operation == NO_ID ? 2 : 1)
        count -= next_step(target, generic, count, &operation);
    return cost;
}

/* How many bytes survive a shift through memory: 1 or 2, or 0 if steps are as good. */
static uint32_t surviving_bytes(const Target *target, OperationId generic, unsigned count)
{
    uint32_t bytes = count >= 24 ? 1 : 2;
    AccessKind kind = generic == OPERATION_SHL ? ACCESS_STORE : ACCESS_LOAD_SIGNED;
    if (target->machine->word_bits != 32 || count < 16 ||
        (target_find_access(target, target->default_space, kind, bytes, false) == NO_ID &&
         (kind == ACCESS_STORE ||
          target_find_access(target, target->default_space, ACCESS_LOAD_UNSIGNED, bytes, false) == NO_ID)))
        return 0;
    return MEMORY_COST + steps_cost(target, generic, count % 8) < steps_cost(target, generic, count) ? bytes
                                                                                                     : 0;
}

uint32_t left_shift_cost(const Target *target, unsigned count)
{
    if (!count || target_has(target, OPERATION_SHL))
        return count ? 2 : 0;
    uint32_t cost = surviving_bytes(target, OPERATION_SHL, count)
                        ? MEMORY_COST + steps_cost(target, OPERATION_SHL, count % 8)
                        : steps_cost(target, OPERATION_SHL, count);
    return target_can_multiply(target) ? MIN(cost, 3) : cost;
}

/* Word 0 is for right shifts. Only the top 1 or 2 bytes of words 1 and 2 are ever written, so the rest stay
 * zero. */
static Operand shift_bytes(Emitter *emitter, OperationId generic, Operand value, uint32_t bytes)
{
    Selection *selection = emitter->selection;
    uint32_t *global = &selection->scratch[generic == OPERATION_SHL ? bytes : 0];
    if (*global == NO_ID)
        *global = add_global(selection, (Global){.name = "__tta_shift",
                                                 .space = emitter->target->default_space,
                                                 .size_bytes = 4,
                                                 .alignment_bytes = 4})
                      .id;
    Operand word = {OPERAND_GLOBAL, *global, 0}, top = word;
    top.offset = emitter->target->machine->little_endian ? 4 - bytes : 0;
    MemoryAccess whole = {.space = emitter->target->default_space,
                          .size_bytes = 4,
                          .alias_class = emitter->scratch_class,
                          .object = word};
    MemoryAccess part = whole;
    part.size_bytes = bytes;
    if (generic == OPERATION_SHL) {
        emit_store(emitter, top, value, part);
        return emit_load(emitter, word, whole, SHIM_EXTENDS_ANYHOW);
    }
    emit_store(emitter, word, value, whole);
    return emit_load(emitter, top, part, generic == OPERATION_SHR ? SHIM_EXTENDS_SIGN : SHIM_EXTENDS_ZERO);
}

/* From the other kind of right shift. */
static Operand convert_right_shift(Emitter *emitter, OperationId generic, Operand value, unsigned count)
{
    unsigned kept_bits = emitter->target->machine->word_bits - count;
    value = emit(emitter, generic == OPERATION_SHR ? OPERATION_SHRU : OPERATION_SHR,
                 OPERANDS(value, number_operand(count)));
    if (generic == OPERATION_SHRU)
        return emit(emitter, OPERATION_AND, OPERANDS(value, number_operand((int64_t)bits_mask(kept_bits))));
    Operand sign = number_operand(INT64_C(1) << (kept_bits - 1));
    return emit(emitter, OPERATION_SUB, OPERANDS(emit(emitter, OPERATION_XOR, OPERANDS(value, sign)), sign));
}

static Operand shift_by_constant(Emitter *emitter, OperationId generic, Operand value, unsigned count)
{
    const Target *target = emitter->target;
    unsigned word_bits = target->machine->word_bits;
    if (generic != OPERATION_SHL && count == word_bits - 1) {
        Operand negative = emit(emitter, OPERATION_GT, OPERANDS(number_operand(0), value));
        return generic == OPERATION_SHRU ? negative : emit(emitter, OPERATION_NEG, &negative, 1);
    }
    if (generic != OPERATION_SHL &&
        !target_has(target, generic == OPERATION_SHR ? OPERATION_SHR1_32 : OPERATION_SHRU1_32))
        return convert_right_shift(emitter, generic, value, count);
    if (generic == OPERATION_SHL && target_can_multiply(target) && steps_cost(target, generic, count) > 3)
        return emit(emitter, OPERATION_MUL,
                    OPERANDS(value, number_operand(bits_sign_extend(UINT64_C(1) << count, word_bits))));
    uint32_t bytes = surviving_bytes(target, generic, count);
    if (bytes) {
        value = shift_bytes(emitter, generic, value, bytes);
        count %= 8;
    }
    while (count) {
        OperationId operation;
        count -= next_step(target, generic, count, &operation);
        value = operation == NO_ID ? emit(emitter, OPERATION_ADD, OPERANDS(value, value))
                                   : emit(emitter, operation, &value, 1);
    }
    return value;
}

Operand emit_shift(Emitter *emitter, OperationId generic, Operand value, Operand count)
{
    if (count.kind != OPERAND_NUMBER)
        return emit_routine(emitter, generic,
                            generic == OPERATION_SHL   ? "ashl"
                            : generic == OPERATION_SHR ? "ashr"
                                                       : "lshr",
                            OPERANDS(value, count));
    unsigned places = count.offset & (emitter->target->machine->word_bits - 1);
    return places ? shift_by_constant(emitter, generic, value, places) : value;
}
