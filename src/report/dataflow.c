#include "report/dataflow.h"

#include "machine/evaluate.h"

typedef struct {
    uint32_t cycle; /* the first that sees it */
    Terminal place;
    uint32_t value;
} Arrival;

typedef struct {
    Arena *arena;
    const Machine *machine;
    FlowValueArray values;
    Map contents; /* of registers and ports */
    ARRAY(Arrival) arrivals;
    uint32_t cycle, address, pass;
} Tracer;

static uint64_t key_of(Terminal place)
{
    return place.kind == TERMINAL_PORT ? place.port : (uint64_t)(place.file + 1) << 32 | place.index;
}

static uint32_t add_value(Tracer *tracer, FlowValue value)
{
    ARRAY_PUSH(tracer->arena, tracer->values, value);
    return tracer->values.count - 1;
}

static uint32_t value_at(Tracer *tracer, Terminal place)
{
    if (place.kind == TERMINAL_IMMEDIATE)
        return add_value(tracer, (FlowValue){.is_constant = place.immediate.space == NO_ID,
                                             .constant = place.immediate.bits});
    if (map_get_number(&tracer->contents, key_of(place)) == NO_ID)
        map_put_number(&tracer->contents, key_of(place), add_value(tracer, (FlowValue){0}));
    return map_get_number(&tracer->contents, key_of(place));
}

bool dataflow_follows(const Machine *machine, OperationId id)
{
    const Operation *operation = &machine->operations.items[id];
    bool is_plain = operation_is_evaluable(id) && !operation->flags && operation->output_count == 1 &&
                    operation->input_count <= FLOW_INPUT_LIMIT;
    for (uint32_t operand = 0; is_plain && operand <= operation->input_count; operand++)
        is_plain = operation->operands[operand].type != OPERAND_TYPE_FLOAT;
    return is_plain;
}

static void trigger(Tracer *tracer, Terminal port)
{
    const Machine *machine = tracer->machine;
    UnitId unit = machine->ports.items[port.port].unit;
    const UnitOperation *operation = unit_find_operation(&machine->units.items[unit], port.operation);
    FlowValue result = {.operation = dataflow_follows(machine, port.operation) ? operation : NULL,
                        .unit = unit,
                        .address = tracer->address,
                        .pass = tracer->pass};
    for (uint32_t operand = 0; operand < operation->operands.count; operand++) {
        const Binding *binding = &operation->operands.items[operand];
        Terminal place = {.kind = TERMINAL_PORT, .port = binding->port};
        if (operand >= machine->operations.items[port.operation].input_count) {
            Arrival arrival = {tracer->cycle + binding->latency_cycles, place, add_value(tracer, result)};
            ARRAY_PUSH(tracer->arena, tracer->arrivals, arrival);
            continue;
        }
        uint32_t input = value_at(tracer, place);
        tracer->values.items[input].use_count++;
        if (result.operation)
            result.inputs[operand] = input;
    }
}

static void deliver(Tracer *tracer)
{
    uint32_t kept = 0;
    ARRAY_EACH (arrival, tracer->arrivals) {
        if (arrival->cycle <= tracer->cycle)
            map_put_number(&tracer->contents, key_of(arrival->place), arrival->value);
        else
            tracer->arrivals.items[kept++] = *arrival;
    }
    tracer->arrivals.count = kept;
}

static void step(Tracer *tracer, const Instruction *instruction)
{
    deliver(tracer);
    ARRAY_EACH (move, instruction->moves) {
        Arrival arrival = {tracer->cycle, move->destination, value_at(tracer, move->source)};
        /* The register then holds one of two values. */
        if (move->guard != NO_ID && move->destination.kind == TERMINAL_REGISTER) {
            tracer->values.items[arrival.value].use_count++;
            arrival.value = add_value(tracer, (FlowValue){0});
        }
        ARRAY_PUSH(tracer->arena, tracer->arrivals, arrival);
    }
    ARRAY_EACH (immediate, instruction->long_immediates) {
        Arrival arrival = {
            tracer->cycle,
            {.kind = TERMINAL_REGISTER, .file = immediate->file, .index = immediate->index},
            value_at(tracer, (Terminal){.kind = TERMINAL_IMMEDIATE, .immediate = immediate->value})};
        ARRAY_PUSH(tracer->arena, tracer->arrivals, arrival);
    }
    deliver(tracer);
    ARRAY_EACH (move, instruction->moves)
        if (move->destination.kind == TERMINAL_PORT && move->destination.operation != NO_ID)
            trigger(tracer, move->destination);
    tracer->cycle++;
}

FlowValueArray dataflow_trace(Arena *arena, const Program *program, uint32_t first, uint32_t end,
                              uint32_t passes)
{
    Tracer tracer = {.arena = arena, .machine = program->machine, .contents = {.arena = arena}};
    for (; tracer.pass < passes; tracer.pass++)
        for (tracer.address = first; tracer.address < end; tracer.address++)
            step(&tracer, &program->instructions.items[tracer.address]);
    return tracer.values;
}
