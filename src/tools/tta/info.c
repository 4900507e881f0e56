/* tta info: a machine at a glance. */
#include "machine/osal.h"
#include "report/drawing.h"
#include "support/bits.h"
#include "tools/tta/command.h"

#include <inttypes.h>
#include <string.h>

enum { LINE_COLUMNS = 100 };

static const char *plural(uint32_t count)
{
    return count == 1 ? "" : "s";
}

static uint32_t count_sockets(const Machine *machine, const Bus *bus, SocketDirection direction)
{
    uint32_t count = 0;
    ARRAY_EACH (socket, bus->sockets)
        count += machine->sockets.items[*socket].direction == direction;
    return count;
}

static void print_buses(const Machine *machine)
{
    printf("\nBuses (%u)\n", machine->buses.count);
    ARRAY_EACH (bus, machine->buses) {
        uint32_t guards = 0;
        ARRAY_EACH (guard, bus->guards)
            guards += machine->guards.items[*guard].kind >= GUARD_REGISTER;
        uint32_t sources = count_sockets(machine, bus, SOCKET_OUTPUT);
        uint32_t destinations = count_sockets(machine, bus, SOCKET_INPUT);
        printf("  %-12s %u bit%s, %u source%s, %u destination%s, %u guard%s", bus->name, bus->width_bits,
               plural(bus->width_bits), sources, plural(sources), destinations, plural(destinations), guards,
               plural(guards));
        if (bus->immediate_bits)
            printf(", %s %u-bit immediate", bus->immediate_sign_extends ? "signed" : "unsigned",
                   bus->immediate_bits);
        putchar('\n');
    }
}

/* "add(1)", with the latency of the last result; "name?" if no module defines it. */
static const char *describe_operation(Arena *arena, const Machine *machine,
                                      const UnitOperation *implementation)
{
    const Operation *operation = &machine->operations.items[implementation->operation];
    uint32_t latency = 0;
    ARRAY_EACH (binding, implementation->operands)
        latency = MAX(latency, binding->latency_cycles);
    return arena_format(arena, "%s%s%s", operation->name,
                        operation->flags & OPERATION_IS_UNDEFINED ? "?" : "",
                        latency ? arena_format(arena, "(%u)", latency) : "");
}

static void print_units(Arena *arena, const Machine *machine)
{
    printf("\nUnits (%u), with each operation's latency; ? marks one that no module defines\n",
           machine->units.count);
    ARRAY_EACH (unit, machine->units) {
        printf("  %-12s ports", unit->name);
        ARRAY_EACH (id, unit->ports) {
            const Port *port = &machine->ports.items[*id];
            printf(" %s:%u%s", port->name, port->width_bits, port->triggers ? "(trigger)" : "");
        }
        if (unit->space != NO_ID)
            printf(", address space %s", machine->spaces.items[unit->space].name);
        size_t column = LINE_COLUMNS;
        ARRAY_EACH (operation, unit->operations) {
            const char *word = describe_operation(arena, machine, operation);
            if (column + strlen(word) >= LINE_COLUMNS)
                column = (size_t)printf("\n%14s", "") - 1;
            column += (size_t)printf(" %s", word);
        }
        putchar('\n');
    }
}

static void print_files(const Machine *machine)
{
    printf("\nRegister files and immediate units (%u)\n", machine->files.count);
    ARRAY_EACH (file, machine->files) {
        uint32_t reads = 0, writes = 0;
        ARRAY_EACH (port, file->ports) {
            reads += machine->ports.items[*port].output_socket != NO_ID;
            writes += machine->ports.items[*port].input_socket != NO_ID;
        }
        printf("  %-12s %u x %u bit%s, %u read port%s", file->name, file->size, file->width_bits,
               plural(file->width_bits), reads, plural(reads));
        if (file->is_immediate_unit)
            printf(", %s long immediates", file->sign_extends ? "signed" : "unsigned");
        else
            printf(", %u write port%s", writes, plural(writes));
        printf("%s%s\n", file->type == FILE_RESERVED ? ", reserved" : "",
               file->has_zero_register ? ", zero register" : "");
    }
}

static void print_templates(const Machine *machine)
{
    printf("\nInstruction templates (%u)\n", machine->templates.count);
    ARRAY_EACH (layout, machine->templates) {
        printf("  %-12s%s", layout->name, layout->slots.count ? "" : " no long immediate");
        ARRAY_EACH (slot, layout->slots)
            printf("%s %u bits of %s in %s", slot == layout->slots.items ? "" : ",", slot->width_bits,
                   machine->files.items[slot->file].name,
                   slot->bus != NO_ID ? machine->buses.items[slot->bus].name
                                      : machine->immediate_slots.items[slot->immediate_slot]);
        putchar('\n');
    }
}

static void print_spaces(const Machine *machine)
{
    printf("\nAddress spaces (%u)\n", machine->spaces.count);
    for (SpaceId id = 0; id < machine->spaces.count; id++) {
        const AddressSpace *space = &machine->spaces.items[id];
        printf("  %-12s %" PRIu64 " to %" PRIu64, space->name, space->min_address, space->max_address);
        if (id == machine_code_space(machine))
            printf(", instructions");
        else
            printf(", %u bits each", space->mau_bits);
        ARRAY_EACH (number, space->numerical_ids)
            printf(", address_space(%u)", *number);
        putchar('\n');
    }
}

static int run(Invocation *invocation)
{
    const Machine *machine = invocation->machine;
    if (option_is_given(invocation, "svg")) {
        Text svg = {.arena = invocation->arena};
        drawing_format(machine, NULL, &svg);
        return command_write_output(invocation, &svg);
    }
    printf("%u-bit, %s-endian, %u delay slot%s, guard latency %u%s\n", machine->word_bits,
           machine->little_endian ? "little" : "big", machine->delay_slots, plural(machine->delay_slots),
           machine->guard_latency_cycles, machine->is_operation_triggered ? ", operation-triggered" : "");
    print_buses(machine);
    print_units(invocation->arena, machine);
    print_files(machine);
    print_templates(machine);
    print_spaces(machine);
    Text modules = {.arena = invocation->arena};
    osal_list_modules(machine, &modules);
    if (modules.length)
        printf("\nModules, with the operations that come from each\n%s", text_string(&modules));
    return STATUS_SUCCESS;
}

const Command info_command = {
    .summary = "describe a machine",
    .usage = "-a MACHINE.adf [--svg]",
    .description = "Prints a machine's buses, units, operations, register files, templates, address spaces "
                   "and modules.\n",
    .example = "  tta info -a machine.adf\n  tta info -a machine.adf --svg > machine.svg\n",
    .adf = ADF_REQUIRED,
    .options = (const CommandOption[]){{"svg", 0, NULL, "draw the machine instead"}, {0}},
    .run = run,
};
