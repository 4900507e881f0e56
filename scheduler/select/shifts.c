/* Shifts on a machine with no barrel shifter. A long one goes through memory: a store, then a load of another
 * size or at another offset, moves whole bytes for the price of a few single steps.
 *
 * Nothing but these sequences touches those words, and they start as zeros. A result is right only in the
 * bits that were asked for. */
#include "scheduler/select/selector.h"
#include "support/bits.h"

typedef struct {
    unsigned count;
    OperationId left, right, unsigned_right;
} FixedShift;

static const FixedShift STEPS[] = {
    {16, OPERATION_SHL16_32, OPERATION_SHR16_32, OPERATION_SHRU16_32},
    {8, OPERATION_SHL8_32, OPERATION_SHR8_32, OPERATION_SHRU8_32},
    {4, OPERATION_SHL4_32, OPERATION_SHR4_32, OPERATION_SHRU4_32},
    {2, OPERATION_SHL2_32, OPERATION_SHR2_32, OPERATION_SHRU2_32},
    {1, OPERATION_SHL1_32, OPERATION_SHR1_32, OPERATION_SHRU1_32},
};

/* The longest step that fits. Its operation is NO_ID for a doubling by addition. */
static unsigned next_step(const Target *target, OperationId generic, unsigned count, OperationId *operation)
{
    for (const FixedShift *step = STEPS; step < STEPS + COUNT_OF(STEPS); step++) {
        *operation = generic == OPERATION_SHL   ? step->left
                     : generic == OPERATION_SHR ? step->right
                                                : step->unsigned_right;
        if (step->count <= count && target_has_word(target, *operation))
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

/* The byte or the half of a word that a right shift loads from memory, or that a left shift stores to. */
typedef struct {
    unsigned low_bit, size_bytes; /* no size: single steps are as good */
} Window;

static bool can_access(const Target *target, OperationId generic, unsigned size_bytes)
{
    SpaceId space = target->data_space;
    if (generic == OPERATION_SHL)
        return target_find_access(target, space, ACCESS_STORE, size_bytes, false) != NO_ID;
    return target_find_access(target, space, ACCESS_LOAD_SIGNED, size_bytes, false) != NO_ID ||
           target_find_access(target, space, ACCESS_LOAD_UNSIGNED, size_bytes, false) != NO_ID;
}

static Window choose_window(const Target *target, OperationId generic, unsigned count, uint64_t wanted_bits)
{
    static const Window WINDOWS[] = {{24, 1}, {16, 1}, {16, 2}, {8, 1}};
    unsigned top_bit = MIN(bits_length(wanted_bits) + (generic == OPERATION_SHL ? 0 : count), 32);
    for (const Window *window = WINDOWS; window < WINDOWS + COUNT_OF(WINDOWS) && target->word_bits == 32;
         window++) {
        /* A left shift leaves what is above the window empty, and then moves the window up. */
        unsigned end_bit = window->low_bit + 8 * window->size_bytes +
                           (generic == OPERATION_SHL ? count - window->low_bit : 0);
        if (window->low_bit <= count && top_bit <= end_bit &&
            can_access(target, generic, window->size_bytes) &&
            SHIFT_IN_MEMORY_MOVES + steps_cost(target, generic, count - window->low_bit) <
                steps_cost(target, generic, count))
            return *window;
    }
    return (Window){0, 0};
}

uint32_t left_shift_cost(const Target *target, unsigned count)
{
    if (!count || target_has_word(target, OPERATION_SHL))
        return count ? 2 : 0;
    Window window = choose_window(target, OPERATION_SHL, count, UINT64_MAX);
    uint32_t cost = (window.size_bytes ? SHIFT_IN_MEMORY_MOVES : 0) +
                    steps_cost(target, OPERATION_SHL, count - window.low_bit);
    return target_can_multiply(target) ? MIN(cost, 3) : cost;
}

/* One word is for right shifts. Each other is only ever written in one window, so the rest of it stays
 * zero. */
static Operand shift_bytes(Selector *selector, OperationId generic, Operand value, Window window)
{
    MachineModule *module = selector->function->backend->module;
    const char *name = generic != OPERATION_SHL ? "tta.shift"
                                                : arena_format(selector->arena, "tta.shift.%u.%u",
                                                               window.low_bit, window.size_bytes);
    if (module_find_shared(module, name).kind == OPERAND_UNDEFINED)
        module_share(module, name,
                     module_add_global(module, (Global){.name = "__tta_shift",
                                                        .space = selector->target->data_space,
                                                        .size_bytes = 4,
                                                        .alignment_bytes = 4}));
    Operand word = module_find_shared(module, name), part = word;
    part.offset = selector->target->machine->little_endian ? window.low_bit / 8
                                                           : 4 - window.size_bytes - window.low_bit / 8;
    MemoryAccess whole = {.space = selector->target->data_space,
                          .size_bytes = 4,
                          .alias_class = cfg_function(selector->cfg)->own_class,
                          .object = word};
    MemoryAccess narrow = whole;
    narrow.size_bytes = window.size_bytes;
    if (generic == OPERATION_SHL) {
        emit_store(selector, part, value, narrow);
        return emit_load(selector, word, whole, EXTENDS_ANYHOW);
    }
    if (!selector->known || value.kind != OPERAND_VALUE || selector->stashed.kind != OPERAND_VALUE ||
        selector->stashed.id != value.id)
        emit_store(selector, word, value, whole);
    selector->stashed = value;
    return emit_load(selector, part, narrow, generic == OPERATION_SHR ? EXTENDS_SIGN : EXTENDS_ZERO);
}

/* Just short of 16 places: x >> rest << 16 | x << 16 >> rest, where the two parts agree on the bits that they
 * share. */
static Operand overshoot(Selector *selector, Operand value, unsigned rest)
{
    const Window HALF = {16, 2};
    Operand high = shift_bytes(selector, OPERATION_SHL,
                               emit(selector, OPERATION_SHRU, OPERANDS(value, operand_number(rest))), HALF);
    Operand low = emit(selector, OPERATION_SHRU,
                       OPERANDS(shift_bytes(selector, OPERATION_SHL, value, HALF), operand_number(rest)));
    return emit(selector, OPERATION_IOR, OPERANDS(high, low));
}

/* From the other kind of right shift. */
static Operand convert_right_shift(Selector *selector, OperationId generic, Operand value, unsigned count)
{
    unsigned kept_bits = selector->target->word_bits - count;
    value = emit(selector, generic == OPERATION_SHR ? OPERATION_SHRU : OPERATION_SHR,
                 OPERANDS(value, operand_number(count)));
    if (generic == OPERATION_SHRU)
        return emit(selector, OPERATION_AND, OPERANDS(value, operand_number((int64_t)bits_mask(kept_bits))));
    Operand sign = operand_number(INT64_C(1) << (kept_bits - 1));
    return emit(selector, OPERATION_SUB,
                OPERANDS(emit(selector, OPERATION_XOR, OPERANDS(value, sign)), sign));
}

static Operand shift_by_constant(Selector *selector, OperationId generic, Operand value, unsigned count,
                                 uint64_t wanted_bits)
{
    const Target *target = selector->target;
    unsigned word_bits = target->word_bits;
    if (generic != OPERATION_SHL && count == word_bits - 1) {
        Operand negative = emit(selector, OPERATION_GT, OPERANDS(operand_number(0), value));
        return generic == OPERATION_SHRU ? negative : emit(selector, OPERATION_NEG, &negative, 1);
    }
    if (generic != OPERATION_SHL &&
        !target_has_word(target, generic == OPERATION_SHR ? OPERATION_SHR1_32 : OPERATION_SHRU1_32))
        return convert_right_shift(selector, generic, value, count);
    if (generic == OPERATION_SHL && target_can_multiply(target) && steps_cost(target, generic, count) > 3)
        return emit(selector, OPERATION_MUL,
                    OPERANDS(value, operand_number(bits_sign_extend(UINT64_C(1) << count, word_bits))));
    Window window = choose_window(target, generic, count, wanted_bits);
    if (window.size_bytes) {
        value = shift_bytes(selector, generic, value, window);
        count -= window.low_bit;
    } else if (generic == OPERATION_SHL && count < 16 &&
               choose_window(target, generic, 16, UINT64_MAX).size_bytes &&
               target_has_word(target, OPERATION_SHRU1_32) &&
               2 * (SHIFT_IN_MEMORY_MOVES + steps_cost(target, OPERATION_SHRU, 16 - count)) + 2 <
                   steps_cost(target, generic, count)) {
        return overshoot(selector, value, 16 - count);
    }
    while (count) {
        OperationId operation;
        count -= next_step(target, generic, count, &operation);
        value = operation == NO_ID ? emit(selector, OPERATION_ADD, OPERANDS(value, value))
                                   : emit(selector, operation, &value, 1);
    }
    return value;
}

Operand emit_shift(Selector *selector, OperationId generic, Operand value, Operand count,
                   uint64_t wanted_bits)
{
    if (count.kind != OPERAND_NUMBER)
        return emit_routine(selector, generic,
                            generic == OPERATION_SHL   ? "ashl"
                            : generic == OPERATION_SHR ? "ashr"
                                                       : "lshr",
                            value, count);
    unsigned places = count.offset & (selector->target->word_bits - 1);
    return places ? shift_by_constant(selector, generic, value, places, wanted_bits) : value;
}
