/* A unit costs the circuits that its operations share, a multiplexer input for each result, and its
 * registers. Files and buses cost by the bit. tests/designer/test_cost.py compares these formulas with
 * synthesis. */
#include "explore/cost.h"

#include "machine/dag.h"
#include "program/image/encoding.h"
#include "support/bits.h"

#include <string.h>

#define CIRCUIT(NAME) (1U << COST_##NAME)

/* By the start of a base operation's name; the first match counts. Others are only wires. */
static const struct {
    const char *prefix;
    uint32_t integer_circuits, float_circuits;
} families[] = {
    {"mulh", CIRCUIT(MULTIPLIER) | CIRCUIT(HIGH_MULTIPLIER), CIRCUIT(FLOAT_MULTIPLIER)},
    {"mul", CIRCUIT(MULTIPLIER), CIRCUIT(FLOAT_MULTIPLIER)},
    {"square", 0, CIRCUIT(FLOAT_MULTIPLIER)},
    {"mac", CIRCUIT(MULTIPLIER) | CIRCUIT(ADDER), CIRCUIT(FLOAT_MULTIPLIER) | CIRCUIT(FLOAT_ADDER)},
    {"msu", 0, CIRCUIT(FLOAT_MULTIPLIER) | CIRCUIT(FLOAT_ADDER)},
    {"div", CIRCUIT(DIVIDER), CIRCUIT(FLOAT_DIVIDER)},
    {"mod", CIRCUIT(DIVIDER), 0},
    {"rem", CIRCUIT(DIVIDER), 0},
    {"sqrt", 0, CIRCUIT(FLOAT_ROOT)},
    {"invsqrt", 0, CIRCUIT(FLOAT_ROOT)},
    {"add", CIRCUIT(ADDER), CIRCUIT(FLOAT_ADDER)},
    {"sub", CIRCUIT(ADDER), CIRCUIT(FLOAT_ADDER)},
    {"neg", CIRCUIT(ADDER), 0},
    {"abs", CIRCUIT(ADDER), 0},
    {"min", CIRCUIT(COMPARATOR), CIRCUIT(COMPARATOR)},
    {"max", CIRCUIT(COMPARATOR), CIRCUIT(COMPARATOR)},
    {"shl1add", CIRCUIT(ADDER), 0},
    {"shl2add", CIRCUIT(ADDER), 0},
    {"shl3add", CIRCUIT(ADDER), 0},
    {"sh", CIRCUIT(SHIFTER), 0},
    {"rot", CIRCUIT(SHIFTER), 0},
    {"lmbd", CIRCUIT(SHIFTER), 0},
    {"and", CIRCUIT(LOGIC), 0},
    {"ior", CIRCUIT(LOGIC), 0},
    {"xor", CIRCUIT(LOGIC), 0},
    {"select", CIRCUIT(LOGIC), 0},
    {"c", 0, CIRCUIT(FLOAT_CONVERTER)},
};

/* These grow with the square of the width, and shrink when an operation may take several cycles over them. */
static const uint32_t array_circuits = CIRCUIT(MULTIPLIER) | CIRCUIT(HIGH_MULTIPLIER) | CIRCUIT(DIVIDER) |
                                       CIRCUIT(FLOAT_MULTIPLIER) | CIRCUIT(FLOAT_DIVIDER) |
                                       CIRCUIT(FLOAT_ROOT);

static uint32_t circuits_of(const Operation *operation)
{
    if (operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY))
        return CIRCUIT(MEMORY_INTERFACE) | (operation->flags & OPERATION_ADDS_OFFSET ? CIRCUIT(ADDER) : 0);
    if (operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL))
        return CIRCUIT(CONTROL) | (operation->input_count > 2 ? CIRCUIT(COMPARATOR) : 0);
    if (operation == &base_operations[OPERATION_HWLOOP])
        return CIRCUIT(ADDER) | CIRCUIT(COMPARATOR);
    if (operation->output_count == 1 && operation->operands[operation->input_count].width_bits == 1)
        return CIRCUIT(COMPARATOR);
    bool is_float = false;
    for (uint32_t operand = 0; operand < operation->input_count + operation->output_count; operand++)
        is_float |= operation->operands[operand].type == OPERAND_TYPE_FLOAT;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (strncmp(operation->name, families[i].prefix, strlen(families[i].prefix)) == 0) {
            uint32_t circuits = is_float ? families[i].float_circuits : families[i].integer_circuits;
            return circuits == CIRCUIT(SHIFTER) && operation->input_count == 1 ? 0 : circuits;
        }
    return 0;
}

static uint32_t operation_bits(const Operation *operation)
{
    uint32_t bits = 8;
    for (uint32_t operand = 0; operand < operation->input_count + operation->output_count; operand++)
        bits = MAX(bits, operation->operands[operand].type == OPERAND_TYPE_ADDRESS
                             ? 32
                             : operation->operands[operand].width_bits);
    return bits;
}

/* The areas of a set of circuits, by CostKey, and of those that nothing shares. */
typedef struct {
    double shared[COST_KEY_COUNT], own;
} Circuits;

static double total_area(const Circuits *circuits)
{
    double area = circuits->own;
    for (CostKey key = COST_LOGIC; key <= COST_CUSTOM; key++)
        area += circuits->shared[key];
    return area;
}

static double dag_area(const CostModel *model, const Machine *machine, const Dag *dag)
{
    double area = 0;
    ARRAY_EACH (step, dag->steps) {
        bool is_fixed_shift = step->operation < BASE_OPERATION_COUNT &&
                              circuits_of(&base_operations[step->operation]) == CIRCUIT(SHIFTER) &&
                              step->inputs[1].kind == DAG_CONSTANT;
        area += is_fixed_shift ? 0 : cost_of_operation(model, machine, step->operation);
    }
    return area;
}

static void add_circuits(const CostModel *model, const Machine *machine, OperationId id,
                         uint32_t interval_cycles, Circuits *circuits)
{
    const Operation *operation = &machine->operations.items[id];
    ARRAY_EACH (entry, model->operations)
        if (strcmp(entry->name, operation->name) == 0) {
            circuits->own += entry->area;
            return;
        }
    if (id >= BASE_OPERATION_COUNT) {
        circuits->own +=
            operation->dag_count ? dag_area(model, machine, &operation->dags[0]) : model->values[COST_CUSTOM];
        return;
    }
    double scale = operation_bits(operation) / 32.0;
    for (CostKey key = COST_LOGIC; key <= COST_CUSTOM; key++)
        if (circuits_of(&base_operations[id]) >> key & 1)
            circuits->shared[key] =
                MAX(circuits->shared[key],
                    model->values[key] * scale * (array_circuits >> key & 1 ? scale / interval_cycles : 1));
}

double cost_of_operation(const CostModel *model, const Machine *machine, OperationId operation)
{
    Circuits circuits = {0};
    add_circuits(model, machine, operation, 1, &circuits);
    return total_area(&circuits);
}

/* The widest result that comes out of the port, and the longest way to it. */
static double output_area(const CostModel *model, const Machine *machine, const Unit *unit, PortId id)
{
    const Port *port = &machine->ports.items[id];
    uint32_t widest_bits = 0, latency_cycles = 1, all_bits = 0;
    ARRAY_EACH (implementation, unit->operations) {
        const Operation *operation = &machine->operations.items[implementation->operation];
        uint32_t operand = unit_operation_find_operand(implementation, id);
        if (operand == NO_ID)
            continue;
        bool is_declared = operand < operation->input_count + operation->output_count;
        uint32_t bits =
            is_declared ? MIN(port->width_bits, operation->operands[operand].width_bits) : port->width_bits;
        all_bits += bits;
        widest_bits = MAX(widest_bits, bits);
        latency_cycles = MAX(latency_cycles, implementation->operands.items[operand].latency_cycles);
    }
    return all_bits * model->values[COST_RESULT_BIT] +
           widest_bits * ((port->no_register ? 0 : model->values[COST_PORT_BIT]) +
                          (latency_cycles - 1) * model->values[COST_FLIP_FLOP]);
}

static double unit_area(const CostModel *model, const Machine *machine, const Unit *unit)
{
    Circuits circuits = {0};
    ARRAY_EACH (operation, unit->operations) {
        uint32_t interval_cycles = 1;
        ARRAY_EACH (resource, operation->resources)
            interval_cycles = MAX(interval_cycles, resource->cycles);
        add_circuits(model, machine, operation->operation, interval_cycles, &circuits);
    }
    double area = total_area(&circuits);
    ARRAY_EACH (id, unit->ports) {
        const Port *port = &machine->ports.items[*id];
        if (port->input_socket == NO_ID)
            area += output_area(model, machine, unit, *id);
        else if (!port->triggers && !port->no_register)
            area += port->width_bits * model->values[COST_PORT_BIT];
    }
    return area;
}

static double file_area(const CostModel *model, const Machine *machine, FileId id)
{
    const RegisterFile *file = &machine->files.items[id];
    uint32_t writes = file->is_immediate_unit ? 1 : file_port_count(machine, id, SOCKET_INPUT);
    return (double)file->size * file->width_bits *
           (model->values[COST_FLIP_FLOP] + writes * model->values[COST_WRITE_PORT_BIT] +
            file_port_count(machine, id, SOCKET_OUTPUT) * model->values[COST_READ_PORT_BIT]);
}

static double bus_area(const CostModel *model, const Machine *machine, const Bus *bus)
{
    uint32_t bits = bus->immediate_bits;
    ARRAY_EACH (socket, bus->sockets) {
        uint32_t socket_bits = 0;
        ARRAY_EACH (port, machine->sockets.items[*socket].ports)
            socket_bits = MAX(socket_bits, machine->ports.items[*port].width_bits);
        bits += MIN(socket_bits, bus->width_bits);
    }
    return bits * model->values[COST_CONNECTION_BIT];
}

Cost cost_estimate(Arena *arena, const CostModel *model, const Machine *machine)
{
    Cost cost = {.model = model,
                 .machine = machine,
                 .bus_areas = ARENA_NEW(arena, double, machine->buses.count),
                 .unit_areas = ARENA_NEW(arena, double, machine->units.count),
                 .file_areas = ARENA_NEW(arena, double, machine->files.count)};
    ArenaMark start = arena_mark(arena);
    const Encoding *encoding = encoding_default(arena, machine, &(Diagnostics){.arena = arena});
    cost.instruction_bits = encoding ? encoding->width_bits : ENCODING_LIMIT_BITS;
    arena_release(arena, start);
    cost.core_area = cost.decoder_area = cost.instruction_bits * model->values[COST_DECODER_BIT];
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        cost.core_area += cost.bus_areas[bus] = bus_area(model, machine, &machine->buses.items[bus]);
    for (UnitId unit = 0; unit < machine->units.count; unit++)
        cost.core_area += cost.unit_areas[unit] = unit_area(model, machine, &machine->units.items[unit]);
    for (FileId file = 0; file < machine->files.count; file++)
        cost.core_area += cost.file_areas[file] = file_area(model, machine, file);
    return cost;
}

double cost_area(const Cost *cost, uint64_t instructions)
{
    return cost->core_area +
           (double)instructions * cost->instruction_bits * cost->model->values[COST_INSTRUCTION_MEMORY_BIT];
}

double cost_energy(const Cost *cost, const Usage *executed, uint64_t instructions)
{
    const Machine *machine = cost->machine;
    const double *values = cost->model->values;
    double energy = (double)*executed->cycles * (cost->instruction_bits * values[COST_FETCH_BIT] +
                                                 cost_area(cost, instructions) * values[COST_IDLE_ACTIVITY]);
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        energy += (double)executed->bus_slots[bus] * cost->bus_areas[bus] * values[COST_BUS_ACTIVITY];
    for (FileId file = 0; file < machine->files.count; file++)
        energy += (double)(executed->file_reads[file] + executed->file_writes[file]) *
                  cost->file_areas[file] * values[COST_FILE_ACTIVITY];
    for (UnitId id = 0; id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        for (uint32_t i = 0; i < unit->operations.count; i++) {
            OperationId operation = unit->operations.items[i].operation;
            bool reaches_memory = machine->operations.items[operation].flags &
                                  (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
            energy += (double)executed->unit_operations[id][i] *
                      (cost_of_operation(cost->model, machine, operation) * values[COST_OPERATION_ACTIVITY] +
                       (reaches_memory ? values[COST_MEMORY_ACCESS] : 0));
        }
    }
    return energy;
}
