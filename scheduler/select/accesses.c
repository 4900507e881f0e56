/* Loads and stores of the sizes that a unit lacks: part of a wider one, or else two of half the size.
 *
 * Every access is aligned to its size, so a wider one stays inside one word. A wider store writes its
 * neighbours back, so it loses all that was known of its object. */
#include "scheduler/select/selector.h"
#include "support/bits.h"

static OperationId find_access(const Selector *selector, const MemoryAccess *access, AccessKind kind,
                               uint32_t size_bytes)
{
    OperationId plain = target_find_access(selector->target, access->space, kind, size_bytes, false);
    return plain != NO_ID ? plain
                          : target_find_access(selector->target, access->space, kind, size_bytes, true);
}

static bool has_size(const Selector *selector, const MemoryAccess *access, bool stores, uint32_t size_bytes)
{
    return stores ? find_access(selector, access, ACCESS_STORE, size_bytes) != NO_ID
                  : find_access(selector, access, ACCESS_LOAD_SIGNED, size_bytes) != NO_ID ||
                        find_access(selector, access, ACCESS_LOAD_UNSIGNED, size_bytes) != NO_ID;
}

/* The next larger size that there is, or 0. */
static uint32_t wider_size(const Selector *selector, const MemoryAccess *access, bool stores)
{
    for (uint32_t size = 2 * access->size_bytes; 8 * size <= selector->target->word_bits; size *= 2)
        if (has_size(selector, access, stores, size))
            return size;
    return 0;
}

/* `value` is NULL for a load. */
static Operand emit_access(Selector *selector, OperationId operation, Operand address, const Operand *value,
                           MemoryAccess access)
{
    Operand inputs[] = {address, operand_number(0), NO_OPERAND};
    uint32_t count = base_operations[operation].input_count;
    if (value)
        inputs[count - 1] = *value;
    Step step = step_operation(selector->cfg->arena, operation,
                               value ? NO_OPERAND : cfg_new_value(selector->cfg), inputs, count);
    step.memory = ARENA_COPY(selector->cfg->arena, &access, 1);
    return emit_step(selector, step);
}

static void refuse(const Selector *selector, const MemoryAccess *access, const char *kind)
{
    const Machine *machine = selector->target->machine;
    Diagnostics *diagnostics = &selector->function->diagnostics;
    if (!diagnostics->error_count)
        diagnostics_error(diagnostics, selector->place,
                          "'%s' %s address space '%s', but no usable unit of %s does; add one",
                          cfg_function(selector->cfg)->name, kind, machine->spaces.items[access->space].name,
                          machine->path);
}

static Operand with_number(Selector *selector, OperationId generic, Operand value, int64_t number)
{
    return emit(selector, generic,
                OPERANDS(value, operand_number(bits_sign_extend(number, selector->target->word_bits))));
}

static Operand extend(Selector *selector, Operand value, uint32_t size_bytes, Extension extension)
{
    if (extension == EXTENDS_ANYHOW || 8 * size_bytes == selector->target->word_bits)
        return value;
    if (extension == EXTENDS_ZERO)
        return with_number(selector, OPERATION_AND, value, (int64_t)bits_mask(8 * size_bytes));
    return emit(selector,
                size_bytes == 1   ? OPERATION_SXQW
                : size_bytes == 2 ? OPERATION_SXHW
                                  : OPERATION_SXW64,
                &value, 1);
}

/* How far up in the wider value the access lies, in bits. */
static Operand position_in(Selector *selector, Operand address, uint32_t size_bytes, uint32_t wide_bytes)
{
    Operand offset = with_number(selector, OPERATION_AND, address, wide_bytes - size_bytes);
    if (!selector->target->machine->little_endian)
        offset = with_number(selector, OPERATION_XOR, offset, wide_bytes - size_bytes);
    return with_number(selector, OPERATION_SHL, offset, 3);
}

static Operand half_address(Selector *selector, Operand address, uint32_t half_bytes, bool is_high)
{
    return is_high == selector->target->machine->little_endian
               ? with_number(selector, OPERATION_ADD, address, half_bytes)
               : address;
}

Operand emit_load(Selector *selector, Operand address, MemoryAccess access, Extension extension)
{
    uint32_t size_bytes = access.size_bytes;
    OperationId with_sign = find_access(selector, &access, ACCESS_LOAD_SIGNED, size_bytes);
    OperationId without = find_access(selector, &access, ACCESS_LOAD_UNSIGNED, size_bytes);
    if (with_sign != NO_ID || without != NO_ID) {
        bool is_signed = without == NO_ID || (with_sign != NO_ID && extension == EXTENDS_SIGN);
        Operand value = emit_access(selector, is_signed ? with_sign : without, address, NULL, access);
        return is_signed == (extension == EXTENDS_SIGN) ? value
                                                        : extend(selector, value, size_bytes, extension);
    }
    uint32_t wide_bytes = wider_size(selector, &access, false);
    if (wide_bytes) {
        access.size_bytes = wide_bytes;
        Operand whole =
            emit_load(selector, with_number(selector, OPERATION_AND, address, -(int64_t)wide_bytes), access,
                      EXTENDS_ANYHOW);
        return extend(selector,
                      emit(selector, OPERATION_SHRU,
                           OPERANDS(whole, position_in(selector, address, size_bytes, wide_bytes))),
                      size_bytes, extension);
    }
    if (size_bytes == 1) {
        refuse(selector, &access, "reads");
        return operand_number(0);
    }
    access.size_bytes /= 2;
    Operand low =
        emit_load(selector, half_address(selector, address, access.size_bytes, false), access, EXTENDS_ZERO);
    Operand high =
        emit_load(selector, half_address(selector, address, access.size_bytes, true), access, extension);
    return emit(selector, OPERATION_IOR,
                OPERANDS(low, with_number(selector, OPERATION_SHL, high, 8 * access.size_bytes)));
}

void emit_store(Selector *selector, Operand address, Operand value, MemoryAccess access)
{
    uint32_t size_bytes = access.size_bytes, wide_bytes = wider_size(selector, &access, true);
    OperationId operation = find_access(selector, &access, ACCESS_STORE, size_bytes);
    if (operation != NO_ID) {
        emit_access(selector, operation, address, &value, access);
    } else if (wide_bytes && !has_size(selector, &access, true, 1)) {
        /* It rewrites its neighbours, which may be of any object. */
        access = (MemoryAccess){
            .space = access.space, .size_bytes = wide_bytes, .is_volatile = access.is_volatile};
        Operand position = position_in(selector, address, size_bytes, wide_bytes);
        address = with_number(selector, OPERATION_AND, address, -(int64_t)wide_bytes);
        Operand old = emit_load(selector, address, access, EXTENDS_ANYHOW);
        Operand change = emit(selector, OPERATION_XOR,
                              OPERANDS(emit(selector, OPERATION_SHRU, OPERANDS(old, position)), value));
        change = emit(selector, OPERATION_SHL,
                      OPERANDS(extend(selector, change, size_bytes, EXTENDS_ZERO), position));
        emit_store(selector, address, emit(selector, OPERATION_XOR, OPERANDS(old, change)), access);
    } else if (size_bytes > 1) {
        access.size_bytes /= 2;
        emit_store(selector, half_address(selector, address, access.size_bytes, false), value, access);
        Operand high = with_number(selector, OPERATION_SHRU, value, 8 * access.size_bytes);
        emit_store(selector, half_address(selector, address, access.size_bytes, true), high, access);
    } else {
        refuse(selector, &access, "writes");
    }
}

static bool lower_access(Selector *selector, const Step *step, void *context)
{
    (void)context;
    if (step->opcode != MACHINE_LOAD && step->opcode != MACHINE_STORE)
        return false;
    MemoryAccess access = *step->memory;
    access.extension = EXTENDS_ANYHOW;
    if (step->opcode == MACHINE_LOAD)
        emit_copy(selector, step->outputs.items[0],
                  emit_load(selector, step->inputs.items[0], access, step->memory->extension));
    else
        emit_store(selector, step->inputs.items[0], step->inputs.items[1], access);
    return true;
}

void lower_accesses(Selector *selector)
{
    ARRAY_EACH (id, selector->cfg->order)
        replace_steps(selector, *id, lower_access, NULL);
}
