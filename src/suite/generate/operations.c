/* Starting operations, and printing values with them. */
#include "suite/generate/probes.h"

#include "support/bits.h"

/* In the order of choice. A step of 0 takes the distance as an operand. */
static const struct {
    OperationId operation;
    uint32_t step_bits, width_bits;
} shifts[] = {
    {OPERATION_SHRU, 0, 32},     {OPERATION_SHR, 0, 32},      {OPERATION_SHRU8_32, 8, 32},
    {OPERATION_SHRU1_32, 1, 32}, {OPERATION_SHR1_32, 1, 32},  {OPERATION_SHRU64, 0, 64},
    {OPERATION_SHR64, 0, 64},    {OPERATION_SHRU8_64, 8, 64}, {OPERATION_SHRU1_64, 1, 64},
    {OPERATION_SHR1_64, 1, 64},
};

/* It seldom has a second read port, so the other moves of the instruction must do without it. */
static void reserve_immediate_unit(Emitter *emitter, Terminal source)
{
    const RegisterFile *file =
        source.kind == TERMINAL_REGISTER ? &emitter->machine->files.items[source.file] : NULL;
    for (uint32_t index = 0; file && file->is_immediate_unit && index < file->size; index++)
        ARRAY_PUSH(emitter->arena, emitter->pins, register_terminal(source.file, index));
}

static bool move_to_any_register(Emitter *emitter, Terminal source)
{
    const Machine *machine = emitter->machine;
    for (FileId file = 0; file < machine->files.count; file++) {
        Terminal holder = register_terminal(file, emitter_free_register(emitter, file));
        if (holder.index != NO_ID && emitter_move(emitter, (Input){source, false}, ANY_BUS, holder, ANY_BUS))
            return true;
    }
    return false;
}

/* For <always-write-back-results/>. A result without a latch can be read once, which is left to the caller.
 */
static bool write_back(Emitter *emitter, const UnitOperation *operation, uint32_t input_count)
{
    const Binding *outputs = operation->operands.items + input_count;
    uint32_t output_count = operation->operands.count - input_count;
    for (uint32_t output = 0; output < output_count; output++)
        if (outputs[output].port == NO_ID || emitter->machine->ports.items[outputs[output].port].no_register)
            return true;
    uint32_t trigger = emitter->code.count - 1;
    for (uint32_t output = 0; output < output_count; output++) {
        emitter_wait(emitter, trigger + outputs[output].latency_cycles);
        if (!move_to_any_register(emitter, port_terminal(outputs[output].port, NO_ID)))
            return false;
    }
    return true;
}

/* The trigger, and inputs without a latch, are written together and last. */
static bool trigger_with(Emitter *emitter, const UnitOperation *operation, const Input *inputs,
                         BusSet first_buses, Passage passage)
{
    const Machine *machine = emitter->machine;
    uint32_t input_count = machine->operations.items[operation->operation].input_count,
             pin_count = emitter->pins.count;
    Instruction last = {0};
    BusSet taken = 0;
    bool has_trigger = false;
    for (uint32_t step = 0; step < 2 * input_count && input_count <= operation->operands.count; step++) {
        uint32_t operand = step % input_count;
        PortId id = operation->operands.items[operand].port;
        if (id == NO_ID)
            return false;
        const Port *port = &machine->ports.items[id];
        bool is_late = port->triggers || port->no_register;
        if (is_late != (step >= input_count))
            continue;
        Terminal destination = port_terminal(id, port->triggers ? operation->operation : NO_ID);
        BusSet buses = (passage.port == id ? buses_only(passage.bus) : ANY_BUS) & ~taken;
        Move move;
        if (!(is_late ? emitter_approach(emitter, inputs[operand], first_buses, destination, buses, &move)
                      : emitter_move(emitter, inputs[operand], first_buses, destination, buses)))
            return false;
        if (is_late) {
            ARRAY_PUSH(emitter->arena, last.moves, move);
            taken |= buses_only(move.bus);
            has_trigger |= port->triggers;
            reserve_immediate_unit(emitter, move.source);
        }
    }
    if (!has_trigger || !emitter_can_join(emitter, &last, NO_PASSAGE))
        return false;
    emitter->quiet_address =
        MAX(emitter->quiet_address, emitter->code.count + unit_operation_cycles(operation));
    ARRAY_PUSH(emitter->arena, emitter->code, last);
    emitter->pins.count = pin_count;
    return !machine->always_write_back_results || write_back(emitter, operation, input_count);
}

bool emitter_trigger(Emitter *emitter, const UnitOperation *operation, const Input *inputs, Passage passage)
{
    emitter_wait(emitter, emitter->quiet_address);
    return trigger_with(emitter, operation, inputs, ANY_BUS, passage);
}

Terminal emitter_await(Emitter *emitter, const UnitOperation *operation, uint32_t operand)
{
    const Binding *binding = &operation->operands.items[operand];
    emitter_wait(emitter, emitter->code.count - 1 + binding->latency_cycles);
    return port_terminal(binding->port, NO_ID);
}

bool emitter_print_byte(Emitter *emitter, Input input, BusSet first_buses)
{
    /* A unit's result may be gone a cycle later. */
    if (input.source.kind != TERMINAL_PORT)
        emitter_wait(emitter, emitter->quiet_address);
    EmitterMark start = emitter_mark(emitter);
    ARRAY_EACH (unit, emitter->machine->units) {
        const UnitOperation *print = unit_find_operation(unit, OPERATION_STDOUT);
        if (print && trigger_with(emitter, print, &input, first_buses, NO_PASSAGE))
            return true;
        emitter_rollback(emitter, start);
    }
    return false;
}

static bool shift_with(Emitter *emitter, const UnitOperation *shift, uint32_t step_bits, Terminal holder)
{
    Input inputs[] = {{holder, false}, exact_input(8)};
    for (uint32_t bits = 0; bits < 8; bits += step_bits ? step_bits : 8) {
        if (!emitter_trigger(emitter, shift, inputs, NO_PASSAGE))
            return false;
        Input result = {emitter_await(emitter, shift, shift->operands.count - 1), false};
        if (!emitter_move(emitter, result, ANY_BUS, holder, ANY_BUS))
            return false;
    }
    return true;
}

static bool shift_byte_out(Emitter *emitter, Terminal holder, uint32_t bits)
{
    const Machine *machine = emitter->machine;
    EmitterMark start = emitter_mark(emitter);
    for (size_t i = 0; i < COUNT_OF(shifts); i++)
        ARRAY_EACH (unit, machine->units) {
            const UnitOperation *shift = unit_find_operation(unit, shifts[i].operation);
            if (shift &&
                MIN(shifts[i].width_bits,
                    machine->ports.items[ARRAY_LAST(shift->operands).port].width_bits) >= bits &&
                shift_with(emitter, shift, shifts[i].step_bits, holder))
                return true;
            emitter_rollback(emitter, start);
        }
    return false;
}

static bool print_through(Emitter *emitter, Terminal source, BusSet first_buses, Terminal holder,
                          uint32_t bits)
{
    ARRAY_PUSH(emitter->arena, emitter->pins, holder);
    if (!emitter_move(emitter, (Input){source, false}, first_buses, holder, ANY_BUS))
        return false;
    for (uint32_t printed = 0; printed < bits; printed += 8)
        if ((printed && !shift_byte_out(emitter, holder, bits)) ||
            !emitter_print_byte(emitter, (Input){holder, false}, ANY_BUS))
            return false;
    emitter->pins.count--;
    return true;
}

static bool print_directly(Emitter *emitter, Terminal source, BusSet first_buses)
{
    const Machine *machine = emitter->machine;
    EmitterMark start = emitter_mark(emitter);
    for (uint32_t bits = MIN(terminal_width_bits(machine, source), 64); bits > 8; bits /= 2)
        for (FileId file = 0; file < machine->files.count; file++) {
            Terminal holder = register_terminal(file, emitter_free_register(emitter, file));
            if (holder.index != NO_ID && machine->files.items[file].width_bits >= bits &&
                print_through(emitter, source, first_buses, holder, bits))
                return true;
            emitter_rollback(emitter, start);
        }
    return emitter_print_byte(emitter, (Input){source, false}, first_buses);
}

/* The value goes in as that operand, and 0 as the other. */
static bool print_through_unit(Emitter *emitter, const UnitOperation *operation, uint32_t operand,
                               Terminal source, BusSet first_buses)
{
    Input inputs[] = {exact_input(0), exact_input(0)};
    inputs[operand] = (Input){source, false};
    emitter_wait(emitter, emitter->quiet_address);
    return trigger_with(emitter, operation, inputs, first_buses, NO_PASSAGE) &&
           print_directly(emitter, emitter_await(emitter, operation, 2), ANY_BUS);
}

/* Some buses lead only from unit to unit. */
bool emitter_print(Emitter *emitter, Terminal source, BusSet first_buses)
{
    static const OperationId relays[] = {OPERATION_ADD64, OPERATION_IOR64, OPERATION_ADD,
                                         OPERATION_IOR,   OPERATION_XOR,   OPERATION_SHRU};
    EmitterMark start = emitter_mark(emitter);
    if (probes_print_vector(emitter, source, first_buses))
        return true;
    emitter_rollback(emitter, start);
    if (print_directly(emitter, source, first_buses))
        return true;
    if (source.kind != TERMINAL_PORT || emitter->machine->ports.items[source.port].no_register)
        return false;
    for (size_t i = 0; i < 2 * COUNT_OF(relays); i++)
        ARRAY_EACH (unit, emitter->machine->units) {
            const UnitOperation *relay = unit_find_operation(unit, relays[i / 2]);
            emitter_rollback(emitter, start);
            if (relay && print_through_unit(emitter, relay, i % 2, source, first_buses))
                return true;
        }
    return false;
}
