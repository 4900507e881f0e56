/* Sends each access to the device that has its address, or else to the memory. */
#include "sim/engine/system.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

/* An access has at most 64 MAUs, each of at most 64 bits. */
enum { ACCESS_LIMIT_BYTES = 64 * sizeof(uint64_t) };

/* The lowest that has some of the range, or NULL. */
static const Device *find_device(const System *system, SpaceId space, uint64_t address, uint64_t size_maus)
{
    const Device *lowest = NULL;
    for (uint32_t i = 0; system && i < system->devices.count; i++) {
        const Device *device = &system->devices.items[i];
        if (device->space == space &&
            (address - device->address < device->size_maus || device->address - address < size_maus) &&
            (!lowest || device->address < lowest->address))
            lowest = device;
    }
    return lowest;
}

/* Returns NULL if the access is the memory's own. */
static const Device *route(Simulator *simulator, SpaceId space, uint64_t address, uint32_t size_maus,
                           bool is_write)
{
    const Device *device = find_device(simulator->system, space, address, size_maus);
    if (simulator->system && !device)
        timing_access(simulator->system->timing, space, address, size_maus, is_write);
    return device;
}

/* The device is a copy, since its function may map another. */
static void use_device(Simulator *simulator, Device device, const Memory *window, uint32_t size_maus,
                       bool is_write)
{
    System *system = simulator->system;
    DeviceAccess access = {.offset_maus = window->first - device.address,
                           .bytes = window->cells,
                           .size_bytes = (size_t)size_maus * window->cell_bytes,
                           .is_write = is_write,
                           .cycle = simulator->outcome.cycles};
    assert(access.size_bytes <= ACCESS_LIMIT_BYTES);
    bool is_inside = size_maus <= device.size_maus && access.offset_maus <= device.size_maus - size_maus;
    if (system->fault)
        return;
    if (is_inside && device.access(device.context, &access))
        timing_device(system->timing, device.space, access.wait_cycles);
    else
        system->fault = arena_format(simulator->arena, "the %s at 0x%" PRIx64 " in '%s' %s '%s'",
                                     is_write ? "store" : "load", window->first,
                                     simulator->machine->spaces.items[device.space].name,
                                     is_inside ? "was refused by" : "lies across an end of", device.name);
}

uint64_t system_load(Simulator *simulator, SpaceId space, uint64_t address, uint32_t size_maus,
                     bool is_big_endian)
{
    const Device *device = route(simulator, space, address, size_maus, false);
    if (!device)
        return memory_read(&simulator->memories[space], address, size_maus, is_big_endian);
    uint8_t cells[ACCESS_LIMIT_BYTES];
    Memory window = memory_window(&simulator->memories[space], address, cells);
    memory_clear(&window, address, size_maus);
    use_device(simulator, *device, &window, size_maus, false);
    return memory_read(&window, address, size_maus, is_big_endian);
}

void system_store(Simulator *simulator, SpaceId space, uint64_t address, uint32_t size_maus,
                  bool is_big_endian, uint64_t value)
{
    const Device *device = route(simulator, space, address, size_maus, true);
    if (!device) {
        memory_write(&simulator->memories[space], address, size_maus, is_big_endian, value);
        return;
    }
    uint8_t cells[ACCESS_LIMIT_BYTES];
    Memory window = memory_window(&simulator->memories[space], address, cells);
    memory_write(&window, address, size_maus, is_big_endian, value);
    use_device(simulator, *device, &window, size_maus, true);
}

static bool holds(const Simulator *simulator, SpaceId space, uint64_t address, uint64_t size_maus)
{
    return space != NO_ID && simulator->memories[space].cells &&
           memory_holds(&simulator->memories[space], address, size_maus);
}

bool simulator_copy(const Simulator *simulator, SpaceId space, uint64_t address, uint64_t size_maus,
                    uint8_t *bytes, bool is_write)
{
    if (!holds(simulator, space, address, size_maus))
        return false;
    const Memory *memory = &simulator->memories[space];
    while (size_maus) {
        const Device *device = find_device(simulator->system, space, address, size_maus);
        uint64_t count = size_maus;
        if (device && device->address <= address) {
            uint64_t offset = address - device->address;
            count = MIN(count, device->size_maus - offset);
            DeviceAccess access = {.offset_maus = offset,
                                   .bytes = bytes,
                                   .size_bytes = count * memory->cell_bytes,
                                   .is_write = is_write,
                                   .is_debug = true,
                                   .cycle = simulator->outcome.cycles};
            if (!device->access(device->context, &access))
                return false;
        } else {
            count = device ? device->address - address : count;
            uint8_t *cells = memory->cells + (address - memory->first) * memory->cell_bytes;
            memcpy(is_write ? cells : bytes, is_write ? bytes : cells, count * memory->cell_bytes);
        }
        address += count;
        size_maus -= count;
        bytes += count * memory->cell_bytes;
    }
    return true;
}

static bool give_initial_data(Simulator *simulator, const Device *device)
{
    uint32_t cell_bytes = simulator->memories[device->space].cell_bytes;
    ARRAY_EACH (section, simulator->program->data) {
        if (section->space != device->space || !section->bytes || !section->size_maus)
            continue;
        uint64_t first = MAX(section->address, device->address);
        uint64_t last =
            MIN(section->address + section->size_maus - 1, device->address + device->size_maus - 1);
        if (first > last)
            continue;
        /* The program is constant, and a device may write to what it is given. */
        size_t size_bytes = (last - first + 1) * cell_bytes;
        uint8_t *bytes = ARENA_COPY(simulator->arena,
                                    section->bytes + (first - section->address) * cell_bytes, size_bytes);
        if (!device->access(device->context, &(DeviceAccess){first - device->address, bytes, size_bytes,
                                                             .is_write = true, .is_debug = true}))
            return false;
    }
    return true;
}

/* The blocks so far reach the memory directly. They stay in the list of all blocks, for their counts. */
static void decode_again(Simulator *simulator)
{
    for (uint32_t address = 0; address < simulator->program->instructions.count; address++)
        simulator->blocks.versions[address] = NULL;
    const Block *next = simulator->next;
    if (next && next->kind == BLOCK_ORDINARY)
        simulator->next = blocks_find(simulator, next->address, next->context, 1);
}

bool simulator_map_device(Simulator *simulator, const Device *device, Diagnostics *diagnostics)
{
    const AddressSpace *space = &simulator->machine->spaces.items[device->space];
    if (!simulator->memories[device->space].cells)
        return diagnostics_error(diagnostics, NOWHERE, "'%s' holds instructions; map '%s' in a data space",
                                 space->name, device->name);
    if (!device->size_maus || !holds(simulator, device->space, device->address, device->size_maus))
        return diagnostics_error(diagnostics, NOWHERE,
                                 "'%s' must have a size, and lie within '%s', which holds 0x%" PRIx64
                                 " to 0x%" PRIx64,
                                 device->name, space->name, space->min_address, space->max_address);
    const Device *other = find_device(simulator->system, device->space, device->address, device->size_maus);
    if (other)
        return diagnostics_error(diagnostics, NOWHERE, "'%s' overlaps '%s' in '%s'; move one", device->name,
                                 other->name, space->name);
    if (device->is_memory && !give_initial_data(simulator, device))
        return diagnostics_error(diagnostics, NOWHERE,
                                 "'%s' refused the program's initial data; it must take debug writes",
                                 device->name);
    if (!simulator->system) {
        if (!system_open(simulator, diagnostics))
            return false;
        decode_again(simulator);
    }
    ARRAY_PUSH(simulator->arena, simulator->system->devices, *device);
    return true;
}
