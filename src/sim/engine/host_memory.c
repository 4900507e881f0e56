/* Every base load and store, on MAUs of any width. */
#include "machine/vector.h"
#include "sim/engine/host_unit.h"
#include "sim/engine/system.h"

#include <inttypes.h>

uint32_t host_address_bits(OperationId operation)
{
    switch (operation) {
    case OPERATION_LD16:
    case OPERATION_LDU16:
    case OPERATION_LD32:
    case OPERATION_LDU32:
    case OPERATION_LD64:
    case OPERATION_ST16:
    case OPERATION_ST64:
        return 64;
    default:
        return 32;
    }
}

uint32_t host_alignment_maus(const Operation *operation)
{
    return vector_is_unaligned(operation->vector) ? 1 : operation->access_maus;
}

const char *host_check_access(Simulator *simulator, SpaceId id, uint64_t address, uint32_t size_maus,
                              uint32_t alignment_maus)
{
    if (id == NO_ID || !simulator->memories[id].cells)
        return "its unit has no data address space";
    const AddressSpace *space = &simulator->machine->spaces.items[id];
    if (!memory_holds(&simulator->memories[id], address, size_maus))
        return arena_format(simulator->arena,
                            "address 0x%" PRIx64 " is out of range: '%s' holds 0x%" PRIx64 " to 0x%" PRIx64,
                            address, space->name, space->min_address, space->max_address);
    if (address % alignment_maus)
        return arena_format(simulator->arena, "address 0x%" PRIx64 " in '%s' is not aligned to %u", address,
                            space->name, alignment_maus);
    return NULL;
}

typedef struct {
    uint64_t address;
    uint32_t size_maus, alignment_maus;
    bool is_big_endian;
} Access;

static const char *check(HostUnit *unit, Access access)
{
    return host_check_access(unit->simulator, unit->unit->space, access.address, access.size_maus,
                             access.alignment_maus);
}

static const char *load(HostUnit *unit, OperationId id, Access access, uint64_t *value)
{
    const char *fault = check(unit, access);
    if (fault)
        return fault;
    const Memory *memory = &unit->simulator->memories[unit->unit->space];
    *value = system_load(unit->simulator, unit->unit->space, access.address, access.size_maus,
                         access.is_big_endian);
    bool extends_byte = id == OPERATION_LD8 || id == OPERATION_ALD8;
    if (base_operations[id].flags & OPERATION_SIGN_EXTENDS)
        *value = bits_sign_extend(*value, extends_byte ? 8 : access.size_maus * memory->mau_bits);
    return NULL;
}

static const char *store(HostUnit *unit, Access access, uint64_t value)
{
    const char *fault = check(unit, access);
    if (!fault)
        ARRAY_PUSH(unit->simulator->arena, unit->stores,
                   (QueuedStore){access.address, value, access.size_maus, access.is_big_endian});
    return fault;
}

static const char *access_implicitly(HostUnit *unit, OperationId id, const uint64_t *inputs,
                                     uint64_t *outputs)
{
    const Operation *operation = &base_operations[id];
    const char *fault = NULL;
    if (operation->flags & OPERATION_WRITES_MEMORY) {
        uint32_t size = id == OPERATION_ILDU32_IST8 ? 1 : operation->access_maus;
        fault = store(unit, (Access){unit->store_address, size, size, false}, inputs[0]);
        unit->store_address += unit->store_stride;
    }
    if (operation->flags & OPERATION_READS_MEMORY && !fault) {
        uint32_t size = operation->access_maus;
        fault = load(unit, id, (Access){unit->load_address, size, size, false}, outputs);
        unit->load_address += unit->load_stride;
    }
    return fault;
}

const char *host_access_memory(HostUnit *unit, OperationId id, const uint64_t *inputs, uint64_t *outputs)
{
    const Operation *operation = &base_operations[id];
    if (operation->flags & OPERATION_HAS_SIDE_EFFECTS)
        return access_implicitly(unit, id, inputs, outputs);

    uint32_t size = operation->access_maus / operation->element_count;
    Access access = {.address = inputs[0] & bits_mask(host_address_bits(id)),
                     .size_maus = size,
                     .alignment_maus = id == OPERATION_LDD || id == OPERATION_STD ? 4 : size,
                     .is_big_endian = operation->flags & OPERATION_IS_BIG_ENDIAN};
    if (operation->flags & OPERATION_ADDS_OFFSET)
        access.address = (uint32_t)(inputs[0] + inputs[1]);
    const char *fault = NULL;
    for (uint32_t i = 0; i < operation->element_count && !fault; i++, access.address += size)
        fault = operation->flags & OPERATION_READS_MEMORY
                    ? load(unit, id, access, &outputs[i])
                    : store(unit, access, inputs[operation->input_count - operation->element_count + i]);
    return fault;
}

const char *host_access_vector(HostUnit *unit, const Operation *operation, const uint64_t *inputs,
                               uint64_t *outputs)
{
    Simulator *simulator = unit->simulator;
    uint32_t size = operation->access_maus, word_maus = MIN(size, sizeof(uint64_t));
    Access access = {inputs[0] & bits_mask(simulator->machine->word_bits), size,
                     host_alignment_maus(operation), operation->flags & OPERATION_IS_BIG_ENDIAN};
    const char *fault = check(unit, access);
    if (fault)
        return fault;
    const Memory *memory = &simulator->memories[unit->unit->space];
    if (memory->mau_bits != 8)
        return "vectors need an address space whose width is 8 bits";
    for (uint32_t word = 0; word < size / word_maus; word++) {
        uint64_t address =
            access.address + (access.is_big_endian ? size - (word + 1) * word_maus : word * word_maus);
        if (operation->output_count)
            outputs[word] =
                system_load(simulator, unit->unit->space, address, word_maus, access.is_big_endian);
        else
            ARRAY_PUSH(simulator->arena, unit->stores,
                       (QueuedStore){address, inputs[1 + word], word_maus, access.is_big_endian});
    }
    return NULL;
}
