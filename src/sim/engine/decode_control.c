/* Decodes the operations of the control unit. */
#include "sim/engine/decoder.h"

static Slot relative_to_here(Decoder *decoder, Slot offset, uint32_t port_bits)
{
    Builder *builder = decoder->builder;
    uint32_t bits = MIN(port_bits, 32);
    if (slots_is_constant(builder->slots, offset))
        return builder_constant(
            builder,
            (uint32_t)(decoder->address + bits_sign_extend(builder->slots->values.items[offset], bits)));
    offset = builder_compute(builder, STEP_EXTEND32, builder_cut(builder, offset, 32),
                             builder_constant(builder, 64 - bits), SLOT_ZERO);
    return builder_compute(builder, STEP_ADD32, offset, builder_constant(builder, decoder->address),
                           SLOT_ZERO);
}

static Slot branch_target(Decoder *decoder, const Site *site, const Slot *inputs)
{
    Builder *builder = decoder->builder;
    uint32_t last = site->operation->input_count - 1;
    if (site->operation->flags & OPERATION_IS_RELATIVE)
        return relative_to_here(decoder, inputs[last], site->port_bits[last]);
    if (site->operation->flags & OPERATION_ADDS_OFFSET)
        return builder_compute(builder, STEP_ADD32, builder_cut(builder, inputs[0], 32),
                               builder_cut(builder, inputs[1], 32), SLOT_ZERO);
    return builder_cut(builder, inputs[last], 32);
}

static void decode_branch(Decoder *decoder, const Site *site, const Slot *inputs, Slot condition)
{
    Builder *builder = decoder->builder;
    const Machine *machine = decoder->machine;
    Slot taken = builder_both(builder, condition, decode_branch_condition(builder, site, inputs));
    if (site->operation->flags & OPERATION_IS_BRANCH && site->operation->input_count > 1)
        decoder->taken = builder_either(builder, decoder->taken, taken);
    ARRAY_EACH (flight, decoder->flights)
        if (flight->kind == EVENT_JUMP && flight->remaining_cycles < machine->delay_slots)
            decoder_fault_if(decoder, builder_both(builder, flight->condition, taken),
                             FAULT_JUMP_IN_DELAY_SLOT, builder_constant(builder, flight->subject));
    decoder_launch(decoder, (Flight){EVENT_JUMP, decoder->address, machine->delay_slots,
                                     branch_target(decoder, site, inputs), taken});
    if (site->operation->flags & OPERATION_IS_CALL && machine->return_address != NO_ID)
        decoder_launch(
            decoder, (Flight){EVENT_WRITE, decoder->simulator->layout.first_port + machine->return_address, 0,
                              builder_constant(builder, decoder->address + machine->delay_slots + 1), taken});
}

/* The last turn of a loop does not step back, so a loop of N turns is N - 1 events, one after the other. */
static void decode_hardware_loop(Decoder *decoder, const Slot *inputs, Slot condition)
{
    Builder *builder = decoder->builder;
    Slot turns = builder_cut(builder, inputs[0], 32), length = builder_cut(builder, inputs[1], 32);
    Slot is_empty =
        builder_compute(builder, STEP_EQ, builder_compute(builder, STEP_MINU, turns, length, SLOT_ZERO),
                        SLOT_ZERO, SLOT_ZERO);
    decoder_fault_if(decoder, builder_both(builder, condition, is_empty), FAULT_EMPTY_LOOP, turns);
    ARRAY_EACH (flight, decoder->flights)
        if (flight->kind == EVENT_LOOP)
            decoder_fault_if(decoder, condition, FAULT_NESTED_LOOP, SLOT_ZERO);

    Slot state = decoder->simulator->layout.loop_turns;
    Slot steps_back = builder_compute(builder, STEP_SUB32, turns, SLOT_ONE, SLOT_ZERO);
    builder_write(builder, state,
                  builder_select(builder, condition, steps_back, builder_read(builder, state)));
    Exit *exit = &decoder->exit;
    exit->loop_length =
        exit->loops == SLOT_ZERO ? length : builder_select(builder, condition, length, exit->loop_length);
    exit->loops =
        builder_either(builder, exit->loops,
                       builder_both(builder, condition,
                                    builder_compute(builder, STEP_NE, steps_back, SLOT_ZERO, SLOT_ZERO)));
    exit->loop_delay = decoder->machine->delay_slots;
}

Slot decode_control(Decoder *decoder, const Site *site, const Slot *inputs, Slot condition)
{
    if (site->id == OPERATION_APC)
        return relative_to_here(decoder, inputs[0], site->port_bits[0]);
    if (site->id == OPERATION_HWLOOP)
        decode_hardware_loop(decoder, inputs, condition);
    else
        decode_branch(decoder, site, inputs, condition);
    return SLOT_ZERO;
}
