/* Less of whatever is idle. The guesses only order the trials. */
#include "explore/changes.h"

#include "machine/vector.h"
#include "support/bits.h"

enum { LARGE_OPERATION_AREA = 1500, IMMEDIATE_STEP_BITS = 4 };

typedef struct {
    Arena *arena;
    const Machine *machine;
    const Measurement *measured;
    ChangeArray *changes;
} Trimmer;

static void propose_steps(const Trimmer *trimmer, const char *title, StringArray steps, double loss,
                          double area)
{
    if (steps.count)
        ARRAY_PUSH(
            trimmer->arena, *trimmer->changes,
            (Change){.title = title, .steps = steps, .guess = {loss, -area / trimmer->measured->area}});
}

static void propose(const Trimmer *trimmer, const char *title, const char *edits, double loss, double area)
{
    propose_steps(trimmer, title, change_create(trimmer->arena, title, edits, (Effect){0}).steps, loss, area);
}

#define FORMAT(...) arena_format(trimmer->arena, __VA_ARGS__)

static double share(const Trimmer *trimmer, uint64_t count)
{
    return usage_share(&trimmer->measured->executed, count);
}

static const char *bus_names(Arena *arena, const Machine *machine, BusSet buses)
{
    Text names = {.arena = arena};
    BUSES_EACH (bus, buses)
        text_format(&names, "%s%s", names.length ? "," : "", machine->buses.items[bus].name);
    return text_string(&names);
}

static void list_unused_operations(Arena *arena, const Usage *usage, StringArray *steps)
{
    const Machine *machine = usage->machine;
    for (UnitId id = 0; id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        if (!usage->unit_triggers[id] && id != machine->control_unit)
            ARRAY_PUSH(arena, *steps, arena_format(arena, "remove-unit %s", unit->name));
    }
    for (UnitId id = 0; id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        /* C needs no vector operation, so they can go in one step. */
        Text vectors = {.arena = arena};
        for (uint32_t i = 0; usage->unit_triggers[id] && i < unit->operations.count; i++) {
            const Operation *operation = &machine->operations.items[unit->operations.items[i].operation];
            if (usage->unit_operations[id][i])
                continue;
            if (operation_is_vector(operation))
                text_format(&vectors, "%s%s", vectors.length ? "," : "", operation->name);
            else
                ARRAY_PUSH(arena, *steps,
                           arena_format(arena, "remove-operation %s %s", unit->name, operation->name));
        }
        if (vectors.length)
            ARRAY_PUSH(arena, *steps,
                       arena_format(arena, "remove-operation %s %s", unit->name, text_string(&vectors)));
    }
}

/* Those that carried at most `most_share` of their port's moves. A port keeps its busiest. Returns their
 * number. */
static uint32_t list_idle_connections(Arena *arena, const Usage *usage, BusSet buses, double most_share,
                                      StringArray *steps)
{
    const Machine *machine = usage->machine;
    uint32_t count = 0;
    for (PortId id = 0; id < machine->ports.count; id++) {
        const Port *port = &machine->ports.items[id];
        bool is_input = port->input_buses != 0;
        SocketId socket = is_input ? port->input_socket : port->output_socket;
        uint64_t total = usage_of_port(usage, id);
        if (!total || (is_input && port->output_buses))
            continue;
        BusSet idle = 0, own = (is_input ? port->input_buses : port->output_buses) & buses;
        BusId busiest = buses_first(own);
        BUSES_EACH (bus, own) {
            idle |=
                (double)usage->connections[socket][bus] <= most_share * (double)total ? buses_only(bus) : 0;
            busiest = usage->connections[socket][bus] > usage->connections[socket][busiest] ? bus : busiest;
        }
        idle &= own ? ~buses_only(busiest) : 0;
        count += buses_count(idle);
        if (idle)
            ARRAY_PUSH(arena, *steps,
                       arena_format(arena, "remove-connection %s %s", machine_port_name(arena, machine, id),
                                    bus_names(arena, machine, idle)));
    }
    return count;
}

/* A file that only guards read is in use too, so writes count. */
static void list_unused_registers(Arena *arena, const Usage *usage, StringArray *steps)
{
    for (FileId id = 0; id < usage->machine->files.count; id++) {
        const RegisterFile *file = &usage->machine->files.items[id];
        if (!usage->file_reads[id] && !usage->file_writes[id])
            ARRAY_PUSH(arena, *steps, arena_format(arena, "remove-file %s", file->name));
        else if (usage->file_registers[id] < file->size)
            ARRAY_PUSH(
                arena, *steps,
                arena_format(arena, "set-file %s size=%u", file->name, (unsigned)usage->file_registers[id]));
    }
}

StringArray changes_list_unused(Arena *arena, const Usage *written)
{
    const Machine *machine = written->machine;
    StringArray steps = {0};
    BusSet used = 0;
    for (BusId bus = 0; bus < machine->buses.count; bus++) {
        used |= written->bus_slots[bus] ? buses_only(bus) : 0;
        if (!written->bus_slots[bus])
            ARRAY_PUSH(arena, steps, arena_format(arena, "remove-bus %s", machine->buses.items[bus].name));
    }
    list_unused_operations(arena, written, &steps);
    list_unused_registers(arena, written, &steps);
    list_idle_connections(arena, written, used, 0, &steps);
    return steps;
}

static void propose_operations(const Trimmer *trimmer)
{
    const Machine *machine = trimmer->machine;
    const Measurement *measured = trimmer->measured;
    double unused_area = 0;
    for (UnitId id = 0; id < machine->control_unit; id++) {
        const Unit *unit = &machine->units.items[id];
        double load = share(trimmer, measured->executed.unit_triggers[id]),
               area = measured->cost.unit_areas[id] + measured->cost.bus_areas[0];
        if (!measured->written.unit_triggers[id]) {
            unused_area += area;
            continue;
        }
        if (!unit_find_operation(unit, OPERATION_STDOUT))
            propose(trimmer, FORMAT("no %s", unit->name), FORMAT("remove-unit %s", unit->name),
                    area > 3 * LARGE_OPERATION_AREA ? 3 * load : 0.4 * load, area);
        for (uint32_t i = 0; i < unit->operations.count; i++) {
            const Operation *operation = &machine->operations.items[unit->operations.items[i].operation];
            double own_area =
                cost_of_operation(measured->cost.model, machine, unit->operations.items[i].operation);
            if (!measured->written.unit_operations[id][i])
                unused_area += 100 + own_area / 2;
            else if (own_area > LARGE_OPERATION_AREA && !operation->access_maus && unit->operations.count > 1)
                propose(trimmer, FORMAT("no %s in %s", operation->name, unit->name),
                        FORMAT("remove-operation %s %s", unit->name, operation->name),
                        20 * share(trimmer, measured->executed.unit_operations[id][i]), own_area / 2);
        }
    }
    StringArray steps = {0};
    list_unused_operations(trimmer->arena, &measured->written, &steps);
    propose_steps(trimmer, "no unused units or operations", steps, 0, unused_area);
}

static void propose_connections(const Trimmer *trimmer)
{
    static const double shares[] = {0, 0.05, 0.15, 0.3};
    const Measurement *measured = trimmer->measured;
    uint32_t earlier_count = 0;
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        StringArray steps = {0};
        uint32_t count = list_idle_connections(trimmer->arena, i ? &measured->executed : &measured->written,
                                               ~(BusSet)0, shares[i], &steps);
        if (count > earlier_count)
            propose_steps(
                trimmer,
                i ? FORMAT("no connections with under %.0f%% of their port's moves", 100 * shares[i])
                  : "no unused connections",
                steps, 0.4 * shares[i],
                1.5 * count * trimmer->machine->word_bits *
                    measured->cost.model->values[COST_CONNECTION_BIT]);
        earlier_count = count;
    }
}

static const char *guard_terms(const Trimmer *trimmer)
{
    Text terms = {.arena = trimmer->arena};
    ARRAY_EACH (guard, trimmer->machine->guards)
        if (guard->kind == GUARD_REGISTER && !guard->inverted)
            text_format(&terms, "%s%s.%u", terms.length ? "," : "",
                        trimmer->machine->files.items[guard->file].name, guard->index);
    return text_string(&terms);
}

static BusSet latter_half(BusSet buses)
{
    for (uint32_t kept = (buses_count(buses) + 1) / 2; kept; kept--)
        buses &= buses - 1;
    return buses;
}

/* Each bit of the instruction costs a column of its memory. */
static void propose_instruction_fields(const Trimmer *trimmer)
{
    const Machine *machine = trimmer->machine;
    const Measurement *measured = trimmer->measured;
    double bit_area = (measured->area - measured->cost.core_area) / MAX(measured->cost.instruction_bits, 1);
    BusSet with_immediates = 0, with_guards = 0;
    uint32_t bits = 0;
    for (BusId bus = 0; bus < machine->buses.count; bus++) {
        with_immediates |= machine->buses.items[bus].immediate_bits ? buses_only(bus) : 0;
        bits = MAX(bits, machine->buses.items[bus].immediate_bits);
    }
    ARRAY_EACH (guard, machine->guards)
        with_guards |= guard->kind == GUARD_REGISTER ? guard->buses : 0;
    if (bits > 2 * IMMEDIATE_STEP_BITS - 1) {
        uint32_t fewer = bits > 20 ? 16 : bits - (bits > 8 ? IMMEDIATE_STEP_BITS : 2);
        const char *unit =
            ARRAY_LAST(machine->files).is_immediate_unit
                ? ""
                : FORMAT(" add-immediate-unit IU %s:%u", ARRAY_LAST(machine->buses).name, machine->word_bits);
        propose(trimmer, FORMAT("%u-bit immediates", fewer),
                FORMAT("set-bus %s immediate=%u%s", bus_names(trimmer->arena, machine, with_immediates),
                       fewer, unit),
                0.01, bit_area * (bits - fewer) * buses_count(with_immediates));
    }
    BusSet buses = latter_half(with_immediates);
    const char *names = bus_names(trimmer->arena, machine, buses);
    if (buses)
        propose(trimmer, FORMAT("no immediates on %s", names), FORMAT("set-bus %s immediate=0", names),
                0.05 / buses_count(buses), bit_area * (MAX(bits, 6) - 5) * buses_count(buses));
    buses = latter_half(with_guards);
    names = bus_names(trimmer->arena, machine, buses);
    if (buses)
        propose(trimmer, FORMAT("no guards on %s", names),
                FORMAT("remove-guard %s buses=%s", guard_terms(trimmer), names), 0.02 / buses_count(buses),
                bit_area * 3 * buses_count(buses));
}

static void propose_bus(const Trimmer *trimmer)
{
    const Measurement *measured = trimmer->measured;
    uint32_t count = trimmer->machine->buses.count;
    BusId idlest = 0;
    for (BusId bus = 1; bus < count; bus++)
        idlest = measured->executed.bus_slots[bus] <= measured->executed.bus_slots[idlest] ? bus : idlest;
    if (count > 1)
        propose(trimmer, count > 2 ? FORMAT("%u buses", count - 1) : "one bus",
                FORMAT("remove-bus %s", trimmer->machine->buses.items[idlest].name),
                share(trimmer, *measured->executed.full_cycles) / (count - 1),
                measured->cost.bus_areas[idlest] + (measured->area - measured->cost.core_area) / count);
}

static void propose_file(const Trimmer *trimmer, FileId id)
{
    const Machine *machine = trimmer->machine;
    const Usage *executed = &trimmer->measured->executed;
    const RegisterFile *file = &machine->files.items[id];
    double area = trimmer->measured->cost.file_areas[id];
    uint32_t reads = file_port_count(machine, id, SOCKET_OUTPUT),
             writes = file_port_count(machine, id, SOCKET_INPUT), alike = 0;
    uint32_t size = executed->file_registers[id] <= file->size / 2 ? file->size / 2 : file->size * 3 / 4;
    if (size)
        propose(trimmer, FORMAT("%u register%s in %s", size, size == 1 ? "" : "s", file->name),
                FORMAT("set-file %s size=%u", file->name, size),
                executed->file_registers[id] <= size ? 0 : MIN(0.4 / size, 0.05),
                area * (file->size - size) / file->size);
    if (reads > 1)
        propose(trimmer, FORMAT("%u read port%s on %s", reads - 1, reads == 2 ? "" : "s", file->name),
                FORMAT("set-file %s reads=%u", file->name, reads - 1),
                0.3 * share(trimmer, executed->file_full_reads[id]), area / 4);
    if (writes > 1)
        propose(trimmer, FORMAT("%u write port%s on %s", writes - 1, writes == 2 ? "" : "s", file->name),
                FORMAT("set-file %s writes=%u", file->name, writes - 1),
                0.3 * share(trimmer, executed->file_full_writes[id]), area / 4);
    ARRAY_EACH (other, machine->files)
        alike += other->width_bits == file->width_bits && other->is_immediate_unit == file->is_immediate_unit;
    if (alike > 1)
        propose(trimmer, FORMAT("no %s", file->name), FORMAT("remove-file %s", file->name),
                0.2 * share(trimmer, executed->file_reads[id]), area);
}

void changes_propose_trimming(Arena *arena, const Measurement *measured, ChangeArray *changes)
{
    Trimmer trimmer = {arena, measured->cost.machine, measured, changes};
    propose_operations(&trimmer);
    propose_connections(&trimmer);
    propose_instruction_fields(&trimmer);
    propose_bus(&trimmer);
    for (FileId file = 0; file < trimmer.machine->files.count; file++)
        propose_file(&trimmer, file);
}
