/* Loads and stores of the sizes that a unit lacks: part of a wider one, or else two of half the size. */
#include "compile/select/selection.h"
#include "support/bits.h"

static OperationId find_access(const Emitter *emitter, const MemoryAccess *access, AccessKind kind,
                               uint32_t size_bytes)
{
    OperationId plain = target_find_access(emitter->target, access->space, kind, size_bytes, false);
    return plain != NO_ID ? plain
                          : target_find_access(emitter->target, access->space, kind, size_bytes, true);
}

static bool has_size(const Emitter *emitter, const MemoryAccess *access, bool stores, uint32_t size_bytes)
{
    return stores ? find_access(emitter, access, ACCESS_STORE, size_bytes) != NO_ID
                  : find_access(emitter, access, ACCESS_LOAD_SIGNED, size_bytes) != NO_ID ||
                        find_access(emitter, access, ACCESS_LOAD_UNSIGNED, size_bytes) != NO_ID;
}

/* The next larger size that there is, or 0. */
static uint32_t wider_size(const Emitter *emitter, const MemoryAccess *access, bool stores)
{
    for (uint32_t size = 2 * access->size_bytes; 8 * size <= emitter->target->machine->word_bits; size *= 2)
        if (has_size(emitter, access, stores, size))
            return size;
    return 0;
}

static MachineInstruction *emit_access(Emitter *emitter, OperationId operation, Operand address,
                                       const Operand *value, const MemoryAccess *access)
{
    MachineInstruction *instruction = emit_instruction(emitter, MACHINE_OPERATION, !value, &address, 1);
    instruction->operation = operation;
    instruction->memory = ARENA_COPY(emitter->arena, access, 1);
    if (base_operations[operation].flags & OPERATION_ADDS_OFFSET)
        ARRAY_PUSH(emitter->arena, instruction->inputs, number_operand(0));
    if (value)
        ARRAY_PUSH(emitter->arena, instruction->inputs, *value);
    return instruction;
}

static void refuse(const Emitter *emitter, const MemoryAccess *access, const char *kind)
{
    const Machine *machine = emitter->target->machine;
    Diagnostics *diagnostics = emitter->selection->compilation->diagnostics;
    if (!diagnostics->error_count)
        diagnostics_error(
            diagnostics, emitter->place, "'%s' %s address space '%s', but no usable unit of %s does; add one",
            emitter->function->name, kind, machine->spaces.items[access->space].name, machine->path);
}

static Operand with_number(Emitter *emitter, OperationId generic, Operand value, int64_t number)
{
    return emit(
        emitter, generic,
        OPERANDS(value, number_operand(bits_sign_extend(number, emitter->target->machine->word_bits))));
}

static Operand extend(Emitter *emitter, Operand value, uint32_t size_bytes, ShimExtension extension)
{
    if (extension == SHIM_EXTENDS_ANYHOW || 8 * size_bytes == emitter->target->machine->word_bits)
        return value;
    if (extension == SHIM_EXTENDS_ZERO)
        return with_number(emitter, OPERATION_AND, value, (int64_t)bits_mask(8 * size_bytes));
    return emit(emitter,
                size_bytes == 1   ? OPERATION_SXQW
                : size_bytes == 2 ? OPERATION_SXHW
                                  : OPERATION_SXW64,
                &value, 1);
}

/* How far up in the wider value the access lies, in bits. */
static Operand position_in(Emitter *emitter, Operand address, uint32_t size_bytes, uint32_t wide_bytes)
{
    Operand offset = with_number(emitter, OPERATION_AND, address, wide_bytes - size_bytes);
    if (!emitter->target->machine->little_endian)
        offset = with_number(emitter, OPERATION_XOR, offset, wide_bytes - size_bytes);
    return with_number(emitter, OPERATION_SHL, offset, 3);
}

static Operand half_address(Emitter *emitter, Operand address, uint32_t half_bytes, bool is_high)
{
    return is_high == emitter->target->machine->little_endian
               ? with_number(emitter, OPERATION_ADD, address, half_bytes)
               : address;
}

Operand emit_load(Emitter *emitter, Operand address, MemoryAccess access, ShimExtension extension)
{
    uint32_t size_bytes = access.size_bytes;
    OperationId with_sign = find_access(emitter, &access, ACCESS_LOAD_SIGNED, size_bytes);
    OperationId without = find_access(emitter, &access, ACCESS_LOAD_UNSIGNED, size_bytes);
    if (with_sign != NO_ID || without != NO_ID) {
        bool is_signed = without == NO_ID || (with_sign != NO_ID && extension == SHIM_EXTENDS_SIGN);
        Operand value = value_operand(
            emit_access(emitter, is_signed ? with_sign : without, address, NULL, &access)->outputs.items[0]);
        return is_signed == (extension == SHIM_EXTENDS_SIGN) ? value
                                                             : extend(emitter, value, size_bytes, extension);
    }
    uint32_t wide_bytes = wider_size(emitter, &access, false);
    if (wide_bytes) {
        access.size_bytes = wide_bytes;
        Operand whole = emit_load(emitter, with_number(emitter, OPERATION_AND, address, -(int64_t)wide_bytes),
                                  access, SHIM_EXTENDS_ANYHOW);
        return extend(emitter,
                      emit(emitter, OPERATION_SHRU,
                           OPERANDS(whole, position_in(emitter, address, size_bytes, wide_bytes))),
                      size_bytes, extension);
    }
    if (size_bytes == 1) {
        refuse(emitter, &access, "reads");
        return number_operand(0);
    }
    access.size_bytes /= 2;
    Operand low = emit_load(emitter, half_address(emitter, address, access.size_bytes, false), access,
                            SHIM_EXTENDS_ZERO);
    Operand high =
        emit_load(emitter, half_address(emitter, address, access.size_bytes, true), access, extension);
    return emit(emitter, OPERATION_IOR,
                OPERANDS(low, with_number(emitter, OPERATION_SHL, high, 8 * access.size_bytes)));
}

void emit_store(Emitter *emitter, Operand address, Operand value, MemoryAccess access)
{
    uint32_t size_bytes = access.size_bytes, wide_bytes = wider_size(emitter, &access, true);
    OperationId operation = find_access(emitter, &access, ACCESS_STORE, size_bytes);
    if (operation != NO_ID) {
        emit_access(emitter, operation, address, &value, &access);
    } else if (wide_bytes && !has_size(emitter, &access, true, 1)) {
        /* It rewrites its neighbours, which may be of any object. */
        access = (MemoryAccess){
            .space = access.space, .size_bytes = wide_bytes, .is_volatile = access.is_volatile};
        Operand position = position_in(emitter, address, size_bytes, wide_bytes);
        address = with_number(emitter, OPERATION_AND, address, -(int64_t)wide_bytes);
        Operand old = emit_load(emitter, address, access, SHIM_EXTENDS_ANYHOW);
        Operand change = emit(emitter, OPERATION_XOR,
                              OPERANDS(emit(emitter, OPERATION_SHRU, OPERANDS(old, position)), value));
        change = emit(emitter, OPERATION_SHL,
                      OPERANDS(extend(emitter, change, size_bytes, SHIM_EXTENDS_ZERO), position));
        emit_store(emitter, address, emit(emitter, OPERATION_XOR, OPERANDS(old, change)), access);
    } else if (size_bytes > 1) {
        access.size_bytes /= 2;
        emit_store(emitter, half_address(emitter, address, access.size_bytes, false), value, access);
        Operand high = with_number(emitter, OPERATION_SHRU, value, 8 * access.size_bytes);
        emit_store(emitter, half_address(emitter, address, access.size_bytes, true), high, access);
    } else {
        refuse(emitter, &access, "writes");
    }
}
