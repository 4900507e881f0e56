/* Storages, routes, registers, guards and immediates. */
#include "scheduler/target/target.h"

#include "cfg/cfg.h"
#include "machine/vector.h"
#include "scheduler/target/conditions.h"

#include <string.h>

/* More registers than these gain nothing, and would slow every search for a free one. */
enum {
    WORD_REGISTER_LIMIT = 160,
    FILE_REGISTER_LIMIT = 64,
    GUARD_REGISTER_LIMIT = 16,
    IMMEDIATE_REGISTER_LIMIT = 4,
    NAMED_REGISTER_ROOM = 48,
    LEAST_VECTOR_REGISTERS = 4,
    VECTOR_REGISTER_LIMIT = 32,
};

static void add_port(Arena *arena, const Machine *machine, BusSet buses, Storage *storage, PortId id)
{
    const Port *port = &machine->ports.items[id];
    storage->input_buses |= port->input_buses & buses;
    storage->output_buses |= port->output_buses & buses;
    if (port->input_buses & buses)
        ARRAY_PUSH(arena, storage->input_ports, id);
    if (port->output_buses & buses)
        ARRAY_PUSH(arena, storage->output_ports, id);
}

static bool is_plain_file(const RegisterFile *file, uint32_t bits)
{
    return !file->is_immediate_unit && file->type != FILE_RESERVED && file->width_bits >= bits &&
           file->size > file->has_zero_register;
}

/* Vectors need a file of their own, beside one for words. */
static bool has_vector_file(const Machine *machine, uint32_t bits)
{
    bool has_wide = false, has_narrow = false;
    ARRAY_EACH (file, machine->files) {
        has_wide |= is_plain_file(file, bits) && file->size >= LEAST_VECTOR_REGISTERS;
        has_narrow |= is_plain_file(file, machine->word_bits) && file->width_bits < bits;
    }
    return has_wide && has_narrow;
}

static uint32_t find_vector_bits(const Machine *machine)
{
    uint32_t most = 0;
    ARRAY_EACH (unit, machine->units)
        ARRAY_EACH (implemented, unit->operations) {
            const Operation *operation = &machine->operations.items[implemented->operation];
            for (uint32_t index = 0; index < operation->input_count + operation->output_count; index++) {
                uint32_t bits = operation->operands[index].width_bits;
                if (bits > most && operand_is_wide(machine, operation, index) &&
                    has_vector_file(machine, bits))
                    most = bits;
            }
        }
    return most;
}

static void find_storages(Arena *arena, Target *target, BusSet buses)
{
    const Machine *machine = target->machine;
    target->vector_bits = find_vector_bits(machine);
    uint32_t widest = MAX(target->word_bits, target->vector_bits);
    ARRAY_EACH (file, machine->files) {
        Storage storage = {.holds_vectors = target->vector_bits && is_plain_file(file, target->vector_bits)};
        storage.width_bits = storage.holds_vectors ? widest : MIN(file->width_bits, target->word_bits);
        ARRAY_EACH (port, file->ports)
            add_port(arena, machine, buses, &storage, *port);
        storage.holds_words = is_plain_file(file, target->word_bits) && !storage.holds_vectors;
        ARRAY_PUSH(arena, target->storages, storage);
    }
    for (PortId port = 0; port < machine->ports.count; port++) {
        Storage storage = {.width_bits = MIN(machine->ports.items[port].width_bits, widest)};
        if (machine->ports.items[port].unit != NO_ID)
            add_port(arena, machine, buses, &storage, port);
        ARRAY_PUSH(arena, target->storages, storage);
    }
    target->wide_buses = ARENA_NEW(arena, BusSet, widest + 1);
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        for (uint32_t bits = 0; bits <= MIN(machine->buses.items[bus].width_bits, widest); bits++)
            target->wide_buses[bits] |= buses_only(bus);
}

/* Breadth first, through the files that hold words, and from a wide source those that hold vectors. */
static void find_hops_from(Arena *arena, Target *target, Storage *source)
{
    uint32_t count = target->storages.count;
    source->hops = memset(ARENA_NEW(arena, uint8_t, count), UNREACHABLE, count);
    BusSet buses = source->output_buses;
    for (uint8_t hops = 1; buses && hops < UNREACHABLE; hops++) {
        BusSet next = 0;
        for (StorageId id = 0; id < count; id++) {
            const Storage *storage = target_storage(target, id);
            uint32_t bits = MIN(source->width_bits, storage->width_bits);
            if (source->hops[id] != UNREACHABLE || !(buses & storage->input_buses & target->wide_buses[bits]))
                continue;
            source->hops[id] = hops;
            next |= storage->holds_words || (storage->holds_vectors && source->width_bits > target->word_bits)
                        ? storage->output_buses
                        : 0;
        }
        buses = next;
    }
}

static void find_hops(Arena *arena, Target *target)
{
    ARRAY_EACH (storage, target->storages)
        if (storage->output_buses)
            find_hops_from(arena, target, storage);
}

static bool exchange_words(const Target *target, FileId first, FileId second)
{
    return target_storage(target, first)->holds_words && target_storage(target, second)->holds_words &&
           target_hops(target, first, second) != UNREACHABLE &&
           target_hops(target, second, first) != UNREACHABLE;
}

/* Values may live in any word register, so only the largest group of files that all reach each
 * other counts. */
static void keep_connected_files(Arena *arena, Target *target)
{
    const Machine *machine = target->machine;
    FileId best = 0;
    uint32_t best_size = 0;
    for (FileId file = 0; file < machine->files.count; file++) {
        uint32_t size = 0;
        for (FileId other = 0; other < machine->files.count; other++)
            size += exchange_words(target, file, other) ? machine->files.items[other].size : 0;
        if (size > best_size) {
            best = file;
            best_size = size;
        }
    }
    bool changed = false;
    for (FileId file = 0; file < machine->files.count; file++)
        if (target->storages.items[file].holds_words && !exchange_words(target, best, file)) {
            target->storages.items[file].holds_words = false;
            changed = true;
        }
    if (changed)
        find_hops(arena, target);
}

RegisterId target_find_register(const Target *target, FileId file, uint32_t index)
{
    for (RegisterId id = 0; id < target->locations.count; id++) {
        Terminal terminal = target_location(target, id)->terminal;
        if (terminal.kind == TERMINAL_REGISTER && terminal.file == file && terminal.index == index)
            return id;
    }
    return NO_ID;
}

static RegisterId add_register(Arena *arena, Target *target, FileId file, uint32_t index)
{
    Terminal terminal = {.kind = TERMINAL_REGISTER, .file = file, .index = index};
    ARRAY_PUSH(arena, target->locations, (Location){file, terminal, {NO_ID, NO_ID}, 0, false});
    ARRAY_PUSH(arena, target->storages.items[file].registers, target->locations.count - 1);
    return target->locations.count - 1;
}

static Location port_location(const Target *target, PortId port)
{
    Terminal terminal = {.kind = TERMINAL_PORT, .port = port, .operation = NO_ID};
    return (Location){target_port_storage(target, port),
                      terminal,
                      {NO_ID, NO_ID},
                      0,
                      target->machine->ports.items[port].no_register};
}

static bool is_fed_by_registers(const Target *target, StorageId storage)
{
    for (FileId file = 0; file < target->machine->files.count; file++)
        if (target_storage(target, file)->holds_words && target_hops(target, file, storage) != UNREACHABLE)
            return true;
    return false;
}

/* A guard must serve jumps, and moves into some register. */
static bool guard_is_useful(const Target *target, GuardId id)
{
    if (id == NO_ID)
        return false;
    const Machine *machine = target->machine;
    const Guard *guard = &machine->guards.items[id];
    BusSet into_registers = 0;
    for (FileId file = 0; file < machine->files.count; file++)
        into_registers |=
            target_storage(target, file)->holds_words ? target_storage(target, file)->input_buses : 0;
    PortId trigger = machine->units.items[machine->control_unit].trigger;
    if (trigger == NO_ID ||
        !(guard->buses & target_storage(target, target_port_storage(target, trigger))->input_buses) ||
        !(guard->buses & into_registers & target->wide_buses[target->word_bits]))
        return false;
    if (guard->kind == GUARD_PORT)
        return true;
    if (guard->kind != GUARD_REGISTER)
        return false;
    const RegisterFile *file = &machine->files.items[guard->file];
    return file->type != FILE_RESERVED && !file->is_immediate_unit &&
           !(file->has_zero_register && !guard->index) && is_fed_by_registers(target, guard->file);
}

/* Guards of one kind are all used alike, so they must agree in polarity: both if any has both. */
static IdArray choose_guards(Arena *arena, const Target *target, GuardKind kind)
{
    const Machine *machine = target->machine;
    IdArray chosen = {0};
    for (int choice = 0; choice < 3 && !chosen.count; choice++)
        for (GuardId id = 0; id < machine->guards.count; id++) {
            const Guard *guard = &machine->guards.items[id];
            if (guard->kind == kind && guard->inverted == (choice == 2) && guard_is_useful(target, id) &&
                (choice || guard_is_useful(target, guard->opposite)))
                ARRAY_PUSH(arena, chosen, id);
        }
    return chosen;
}

static void set_guards(Target *target, Location *location, GuardId id, int32_t cycles)
{
    const Guard *guard = &target->machine->guards.items[id];
    location->guards[guard->inverted] = id;
    if (guard_is_useful(target, guard->opposite))
        location->guards[!guard->inverted] = guard->opposite;
    location->guard_cycles = MAX(cycles, 0);
}

static void find_guard_registers(Arena *arena, Target *target)
{
    const Machine *machine = target->machine;
    IdArray guards = choose_guards(arena, target, GUARD_REGISTER);
    for (int from_word_files = 0; from_word_files < 2; from_word_files++)
        ARRAY_EACH (id, guards) {
            const Guard *guard = &machine->guards.items[*id];
            const RegisterFile *file = &machine->files.items[guard->file];
            Storage *storage = &target->storages.items[guard->file];
            uint32_t limit = from_word_files ? MIN(MAX(file->size / 8, 1), 3) : GUARD_REGISTER_LIMIT;
            if (storage->holds_words != from_word_files || target->guard_registers.count >= limit)
                continue;
            RegisterId added = add_register(arena, target, guard->file, guard->index);
            Location *location = &target->locations.items[added];
            set_guards(target, location, *id,
                       (int32_t)(machine->guard_latency_cycles + file->guard_latency_cycles) - 1);
            storage->holds_guards = true;
            ARRAY_PUSH(arena, target->guard_registers, added);
            for (int inverted = 0; inverted < 2; inverted++)
                target->can_guard[inverted] = location->guards[inverted] != NO_ID;
        }
}

static void find_word_registers(Arena *arena, Target *target)
{
    const Machine *machine = target->machine;
    for (uint32_t index = 0; index < FILE_REGISTER_LIMIT; index++)
        for (FileId id = 0; id < machine->files.count; id++) {
            const RegisterFile *file = &machine->files.items[id];
            if (index >= file->size || target->locations.count >= REGISTER_LIMIT - NAMED_REGISTER_ROOM)
                continue;
            if (file->is_immediate_unit && index < IMMEDIATE_REGISTER_LIMIT)
                add_register(arena, target, id, index);
            if (!target_storage(target, id)->holds_words || (file->has_zero_register && !index) ||
                target->word_registers.count == WORD_REGISTER_LIMIT ||
                target_find_register(target, id, index) != NO_ID)
                continue;
            RegisterId added = add_register(arena, target, id, index);
            ARRAY_PUSH(arena, target->word_registers, added);
        }
}

static void find_vector_registers(Arena *arena, Target *target)
{
    const Machine *machine = target->machine;
    for (uint32_t index = 0; index < VECTOR_REGISTER_LIMIT; index++)
        for (FileId id = 0; id < machine->files.count; id++) {
            const RegisterFile *file = &machine->files.items[id];
            if (!target_storage(target, id)->holds_vectors || index >= file->size ||
                (file->has_zero_register && !index) ||
                target->vector_registers.count == VECTOR_REGISTER_LIMIT)
                continue;
            RegisterId added = add_register(arena, target, id, index);
            ARRAY_PUSH(arena, target->vector_registers, added);
        }
}

static void add_named_register(Arena *arena, Target *target, NamedRegister named)
{
    if (named.file != NO_ID && target_find_register(target, named.file, named.index) == NO_ID &&
        target->locations.count < REGISTER_LIMIT)
        add_register(arena, target, named.file, named.index);
}

static void find_named_registers(Arena *arena, Target *target, const MachineModule *module)
{
    ARRAY_EACH (function, module->functions)
        if (function->body)
            CFG_EACH_STEP (id, step, function->body)
                if (step->assembly)
                    ARRAY_EACH (operand, step->assembly->operands)
                        add_named_register(arena, target, operand->fixed);
}

static void find_port_locations(Arena *arena, Target *target)
{
    const Machine *machine = target->machine;
    target->register_count = target->locations.count;
    target->register_names = ARENA_NEW(arena, const char *, target->register_count);
    for (RegisterId id = 0; id < target->register_count; id++) {
        Terminal terminal = target_location(target, id)->terminal;
        target->register_names[id] =
            terminal.kind == TERMINAL_PORT
                ? "ra"
                : arena_format(arena, "%s.%u", machine->files.items[terminal.file].name, terminal.index);
    }
    for (PortId port = 0; port < machine->ports.count; port++)
        ARRAY_PUSH(arena, target->locations, port_location(target, port));
    IdArray guards = choose_guards(arena, target, GUARD_PORT);
    ARRAY_EACH (id, guards) {
        LocationId location = target_port_location(target, machine->guards.items[*id].port);
        set_guards(target, &target->locations.items[location], *id,
                   (int32_t)machine->guard_latency_cycles - 1);
        ARRAY_PUSH(arena, target->guard_ports, location);
    }
}

static void find_long_forms(Arena *arena, Target *target)
{
    for (uint32_t bus_count = 0; bus_count <= target->machine->buses.count; bus_count++)
        ARRAY_EACH (layout, target->machine->templates) {
            if (!layout->slots.count || buses_count(layout->buses) != bus_count)
                continue;
            LongImmediateForm form = {layout->slots.items[0].file, 0, layout->buses};
            bool has_one_unit = true;
            ARRAY_EACH (slot, layout->slots) {
                has_one_unit &= slot->file == form.file;
                form.field_bits += slot->width_bits;
            }
            if (has_one_unit && target_storage(target, form.file)->registers.count)
                ARRAY_PUSH(arena, target->long_forms, form);
        }
}

BusSet target_short_buses(const Target *target, int64_t number, uint32_t bits)
{
    BusSet buses = 0;
    for (BusId id = 0; id < target->machine->buses.count; id++) {
        const Bus *bus = &target->machine->buses.items[id];
        uint64_t carried = bits_extend((uint64_t)number, bus->immediate_bits, bus->immediate_sign_extends) &
                           bits_mask(MIN(bus->width_bits, 64));
        if (bus->immediate_bits && !((carried ^ (uint64_t)number) & bits_mask(MIN(bits, target->word_bits))))
            buses |= buses_only(id);
    }
    return buses;
}

bool target_long_fits(const Target *target, const LongImmediateForm *form, int64_t number, uint32_t bits)
{
    const RegisterFile *unit = &target->machine->files.items[form->file];
    uint64_t held =
        bits_extend((uint64_t)number, form->field_bits, unit->sign_extends) & bits_mask(unit->width_bits);
    return !((held ^ (uint64_t)number) & bits_mask(bits));
}

uint32_t target_number_cost(const Target *target, int64_t number)
{
    BusSet buses = target_short_buses(target, number, target->word_bits);
    for (FileId file = 0; file < target->machine->files.count; file++)
        if (target_storage(target, file)->holds_words && buses & target_storage(target, file)->input_buses)
            return 0;
    if (!target->word_registers.count)
        return UNREACHABLE;
    StorageId file = target_storage_of(target, target->word_registers.items[0]);
    ARRAY_EACH (form, target->long_forms)
        if (target_long_fits(target, form, number, target->word_bits) &&
            target_hops(target, form->file, file) != UNREACHABLE)
            return MIN(MAX(buses_count(form->buses), 1), UNREACHABLE - 1);
    return UNREACHABLE;
}

/* The port serves as a register only if its address can be saved and restored. */
static void find_return_address(Arena *arena, Target *target)
{
    const Machine *machine = target->machine;
    const Unit *control = &machine->units.items[machine->control_unit];
    target->return_address = NO_ID;
    if (machine->return_address == NO_ID || !target->word_registers.count ||
        (!unit_find_operation(control, OPERATION_CALL) && !unit_find_operation(control, OPERATION_CALLR)))
        return;
    StorageId port = target_port_storage(target, machine->return_address);
    StorageId file = target_storage_of(target, target->word_registers.items[0]);
    if (target_hops(target, port, file) == UNREACHABLE || target_hops(target, file, port) == UNREACHABLE)
        return;
    target->return_address = target->locations.count;
    ARRAY_PUSH(arena, target->locations, port_location(target, machine->return_address));
}

static const Target *create_on_buses(Arena *arena, const Machine *machine, const MachineModule *module,
                                     BusSet buses)
{
    Target *target = ARENA_NEW(arena, Target, 1);
    *target = (Target){.machine = machine,
                       .word_bits = machine->word_bits,
                       .word_bytes = machine->word_bits / 8,
                       .delay_slots = (int32_t)machine->delay_slots,
                       .data_space = machine_data_space(machine, 0)};
    find_storages(arena, target, buses);
    find_hops(arena, target);
    keep_connected_files(arena, target);
    find_guard_registers(arena, target);
    find_vector_registers(arena, target);
    find_word_registers(arena, target);
    find_return_address(arena, target);
    if (module)
        find_named_registers(arena, target, module);
    find_port_locations(arena, target);
    find_long_forms(arena, target);
    while (target->immediate_bits < target->word_bits &&
           target_number_cost(target, (int64_t)bits_mask(target->immediate_bits + 1)) != UNREACHABLE)
        target->immediate_bits++;
    target_find_alternatives(arena, target);
    return target;
}

/* A bus that lists guards, but not `always-true`, has no code for a move without a guard. */
static BusSet find_guarded_only_buses(const Machine *machine)
{
    BusSet listing = 0, unguarded = 0;
    ARRAY_EACH (guard, machine->guards) {
        listing |= guard->buses;
        unguarded |= guard->kind == GUARD_ALWAYS_TRUE ? guard->buses : 0;
    }
    return listing & ~unguarded;
}

/* Whether `fewer` compiles what `all` does. It may lack base operations that others can stand in for. */
static bool serves_as_well(const Target *fewer, const Target *all)
{
    for (OperationId id = 0; id < all->machine->operations.count; id++) {
        OperationId generic = id < BASE_OPERATION_COUNT ? target_generic_operation(all, id) : NO_ID;
        bool is_needed =
            id >= BASE_OPERATION_COUNT || base_operations[id].flags & OPERATION_HAS_SIDE_EFFECTS ||
            relation_of(all, id) != RELATION_NONE || generic == OPERATION_SHR || generic == OPERATION_SHRU;
        if (is_needed && target_has(all, id) && !target_has(fewer, id))
            return false;
    }
    WordOperations word = all->word;
    word.multiply = fewer->word.multiply;
    return !memcmp(&fewer->word, &word, sizeof word) && fewer->immediate_bits == all->immediate_bits &&
           fewer->word_registers.count >= FEWEST_REGISTERS &&
           (condition_can_jump(fewer, false) || condition_can_jump(fewer, true));
}

/* No image could hold an unguarded move on a bus of guarded ones, so such buses stay idle. A machine that
 * needs them gets them, and its programs can only be simulated. */
const Target *target_create(Arena *arena, const Machine *machine, const MachineModule *module)
{
    BusSet idle = find_guarded_only_buses(machine);
    const Target *all = create_on_buses(arena, machine, module, ~(BusSet)0);
    const Target *fewer = idle ? create_on_buses(arena, machine, module, ~idle) : NULL;
    return fewer && serves_as_well(fewer, all) ? fewer : all;
}
