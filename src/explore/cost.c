/* Areas and the period come from the core's netlist (rtl/estimate.h). The formulas here say how the numbers
 * of a cost model move a part's area from that, and stand in for a machine that cannot be built. In them, a
 * unit costs the circuits that its operations share, a multiplexer input for each result, and its registers.
 * Files and buses cost by the bit. */
#include "explore/cost.h"

#include "machine/dag.h"
#include "machine/vector.h"
#include "program/image/encoding.h"
#include "rtl/estimate.h"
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

/* The same for one lane of a vector operation. Others are only wires. */
static const struct {
    VectorFamily first, last;
    uint32_t circuits;
} vector_families[] = {
    {VECTOR_ADD, VECTOR_SUBSATU, CIRCUIT(ADDER)},
    {VECTOR_MIN, VECTOR_MAXU, CIRCUIT(COMPARATOR)},
    {VECTOR_AVGU, VECTOR_ABSDIFFU, CIRCUIT(ADDER) | CIRCUIT(COMPARATOR)},
    {VECTOR_EQ, VECTOR_GEU, CIRCUIT(COMPARATOR)},
    {VECTOR_SHL, VECTOR_SHRUSAME, CIRCUIT(SHIFTER)},
    {VECTOR_AND, VECTOR_BITSELECT, CIRCUIT(LOGIC)},
    {VECTOR_PACKSAT, VECTOR_PACKSATU, CIRCUIT(COMPARATOR)},
    {VECTOR_INSERT, VECTOR_EXTRACTU, CIRCUIT(LOGIC)},
    {VECTOR_REDADD, VECTOR_REDADD, CIRCUIT(ADDER)},
    {VECTOR_REDMIN, VECTOR_REDMAXU, CIRCUIT(COMPARATOR)},
    {VECTOR_REDAND, VECTOR_REDXOR, CIRCUIT(LOGIC)},
    {VECTOR_SAD, VECTOR_SADU, CIRCUIT(ADDER) | CIRCUIT(COMPARATOR)},
    {VECTOR_MUL, VECTOR_MUL, CIRCUIT(MULTIPLIER)},
    {VECTOR_MULHI, VECTOR_MULHIU, CIRCUIT(MULTIPLIER) | CIRCUIT(HIGH_MULTIPLIER)},
    {VECTOR_MAC, VECTOR_MAC, CIRCUIT(MULTIPLIER) | CIRCUIT(ADDER)},
    {VECTOR_WMULLO, VECTOR_WMULHIU, CIRCUIT(MULTIPLIER) | CIRCUIT(HIGH_MULTIPLIER)},
    {VECTOR_WMACLO, VECTOR_DOTSU, CIRCUIT(MULTIPLIER) | CIRCUIT(HIGH_MULTIPLIER) | CIRCUIT(ADDER)},
    {VECTOR_ADDF, VECTOR_SUBF, CIRCUIT(FLOAT_ADDER)},
    {VECTOR_MULF, VECTOR_MULF, CIRCUIT(FLOAT_MULTIPLIER)},
    {VECTOR_DIVF, VECTOR_DIVF, CIRCUIT(FLOAT_DIVIDER)},
    {VECTOR_MACF, VECTOR_MACF, CIRCUIT(FLOAT_MULTIPLIER) | CIRCUIT(FLOAT_ADDER)},
    {VECTOR_SQRTF, VECTOR_SQRTF, CIRCUIT(FLOAT_ROOT)},
    {VECTOR_MINF, VECTOR_GEF, CIRCUIT(COMPARATOR)},
    {VECTOR_CIF, VECTOR_PACKF, CIRCUIT(FLOAT_CONVERTER)},
    {VECTOR_LD, VECTOR_ST, CIRCUIT(MEMORY_INTERFACE)},
    {VECTOR_ULD, VECTOR_UST, CIRCUIT(MEMORY_INTERFACE) | CIRCUIT(SHIFTER)},
};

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

enum { ELEMENT_WIDTH_COUNT = 4 };

/* The areas of a set of circuits, by CostKey, and of those that nothing shares. */
typedef struct {
    double shared[COST_KEY_COUNT], own;
    double lanes[ELEMENT_WIDTH_COUNT]
                [COST_KEY_COUNT]; /* vectors share only with those of the same elements */
} Circuits;

static double total_area(const Circuits *circuits)
{
    double area = circuits->own;
    for (CostKey key = COST_LOGIC; key <= COST_CUSTOM; key++) {
        area += circuits->shared[key];
        for (uint32_t width = 0; width < ELEMENT_WIDTH_COUNT; width++)
            area += circuits->lanes[width][key];
    }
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

/* Its real logic, in the proportion in which the model prices its steps. */
static double custom_area(const CostModel *model, const Machine *machine, OperationId id)
{
    const Dag *dag = machine->operations.items[id].dags;
    CostModel usual = cost_model_default();
    double logic = operation_estimate_area(machine, id), steps = dag_area(model, machine, dag);
    double usual_steps = logic < 0 ? 0 : dag_area(&usual, machine, dag);
    return usual_steps > 0 ? logic * steps / usual_steps : steps;
}

/* Raises `areas` to those of `count` circuits of each kind in the set. */
static void need_circuits(const CostModel *model, uint32_t set, uint32_t bits, uint32_t count,
                          uint32_t interval_cycles, double *areas)
{
    double scale = bits / 32.0;
    for (CostKey key = COST_LOGIC; key <= COST_CUSTOM; key++)
        if (set >> key & 1)
            areas[key] = MAX(areas[key], count * model->values[key] * scale *
                                             (array_circuits >> key & 1 ? scale / interval_cycles : 1));
}

static void add_vector_circuits(const CostModel *model, VectorShape shape, uint32_t interval_cycles,
                                Circuits *circuits)
{
    /* Each bit of the result is chosen from that of every lane of two vectors. */
    if (shape.family == VECTOR_SHUFFLE || shape.family == VECTOR_SLIDE)
        circuits->own += 2.0 * shape.lanes * vector_bits(shape) * model->values[COST_READ_PORT_BIT];
    for (size_t i = 0; i < COUNT_OF(vector_families); i++)
        if (shape.family >= vector_families[i].first && shape.family <= vector_families[i].last)
            need_circuits(model, vector_families[i].circuits, shape.element_bits, shape.lanes,
                          interval_cycles, circuits->lanes[bits_length(shape.element_bits / 16)]);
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
    if (operation_is_vector(operation))
        add_vector_circuits(model, operation->vector, interval_cycles, circuits);
    else if (id >= BASE_OPERATION_COUNT)
        circuits->own += operation->dag_count ? custom_area(model, machine, id) : model->values[COST_CUSTOM];
    else
        need_circuits(model, circuits_of(&base_operations[id]), operation_bits(operation), 1, interval_cycles,
                      circuits->shared);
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

static Cost apply_formulas(Arena *arena, const CostModel *model, const Machine *machine)
{
    Cost cost = {.model = model,
                 .machine = machine,
                 .slowest_unit = NO_ID,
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

/* The netlist has nothing for an operation with only a plug-in. */
static double plugin_area(const CostModel *model, const Machine *machine, const Unit *unit)
{
    double area = 0;
    ARRAY_EACH (timing, unit->operations)
        if (timing->operation >= BASE_OPERATION_COUNT &&
            !operation_is_vector(&machine->operations.items[timing->operation]) &&
            !machine->operations.items[timing->operation].dag_count)
            area += model->values[COST_CUSTOM];
    return area;
}

static double moved(double *area, double usual_area, double netlist_area)
{
    return *area = MAX(netlist_area + *area - usual_area, 0);
}

static void follow_netlist(Arena *arena, const CoreEstimate *netlist, Cost *cost)
{
    const Machine *machine = cost->machine;
    CostModel model = cost_model_default();
    Cost usual = apply_formulas(arena, &model, machine);
    double all_buses = 0;
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        all_buses += usual.bus_areas[bus];
    cost->core_area = moved(&cost->decoder_area, usual.decoder_area, netlist->decoder_area);
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        cost->core_area += moved(&cost->bus_areas[bus], usual.bus_areas[bus],
                                 netlist->interconnect_area * usual.bus_areas[bus] / MAX(all_buses, 1));
    for (UnitId id = 0; id < machine->units.count; id++)
        cost->core_area +=
            moved(&cost->unit_areas[id], usual.unit_areas[id],
                  netlist->unit_areas[id] + plugin_area(&model, machine, &machine->units.items[id]));
    for (FileId id = 0; id < machine->files.count; id++)
        cost->core_area += moved(&cost->file_areas[id], usual.file_areas[id], netlist->file_areas[id]);
    cost->core_period_ns = netlist->core_period_ns * cost->model->values[COST_TIME_SCALE];
    cost->period_ns = netlist->period_ns * cost->model->values[COST_TIME_SCALE];
    cost->slowest_unit = netlist->slowest_unit;
}

/* Each space as large as the ADF says, once for each unit that needs a port on it. */
static double data_memory_bits(const Machine *machine)
{
    double bits = 0;
    ARRAY_EACH (unit, machine->units) {
        if (unit->space == NO_ID || unit->space == machine_code_space(machine))
            continue;
        const AddressSpace *space = &machine->spaces.items[unit->space];
        bits += ((double)(space->max_address - space->min_address) + 1) * space->mau_bits;
    }
    return bits;
}

Cost cost_estimate_core(Arena *arena, const CostModel *model, const Machine *machine,
                        const CoreOptions *options)
{
    Cost cost = apply_formulas(arena, model, machine);
    CoreEstimate netlist;
    if (core_estimate(arena, machine, options, model->values[COST_MEMORY_NS], &netlist))
        follow_netlist(arena, &netlist, &cost);
    if (options->dictionary)
        cost.instruction_bits = options->dictionary->packed.width_bits;
    cost.data_memory_area = data_memory_bits(machine) * model->values[COST_DATA_MEMORY_BIT];
    return cost;
}

Cost cost_estimate(Arena *arena, const CostModel *model, const Machine *machine)
{
    return cost_estimate_core(arena, model, machine, &(CoreOptions){.omits_undefined = true});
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
