/* Decodes a trigger. Common operations become steps of their own; the rest call the host. */
#include "machine/evaluate.h"
#include "sim/engine/decoder.h"
#include "sim/engine/host.h"

static void check_pipeline(Decoder *decoder, SiteId id, Slot condition)
{
    const Site *sites = decoder->simulator->sites.list.items, *site = &sites[id];
    ARRAY_EACH (flight, decoder->flights) {
        if (flight->kind != EVENT_BUSY || sites[flight->subject].unit != site->unit)
            continue;
        uint32_t distance = sites[flight->subject].busy_cycles - flight->remaining_cycles;
        if (distance && sites_conflict(&sites[flight->subject], site, distance))
            decoder_fault_if(decoder, builder_both(decoder->builder, flight->condition, condition),
                             FAULT_PIPELINE, builder_constant(decoder->builder, flight->subject));
    }
    if (site->busy_cycles)
        decoder_launch(decoder, (Flight){EVENT_BUSY, id, site->busy_cycles, SLOT_ZERO, condition});
}

static bool is_plain_access(const Decoder *decoder, const Site *site)
{
    const Operation *operation = site->operation;
    SpaceId space = decoder->machine->units.items[site->unit].space;
    return site->id < BASE_OPERATION_COUNT && operation->element_count == 1 &&
           !(operation->flags & OPERATION_HAS_SIDE_EFFECTS) && site->id != OPERATION_LDD &&
           site->id != OPERATION_STD && space != NO_ID && decoder->simulator->memories[space].mau_bits == 8;
}

static Slot in_byte_order(Builder *builder, const Operation *operation, Slot value)
{
    if (!(operation->flags & OPERATION_IS_BIG_ENDIAN) || operation->access_maus == 1)
        return value;
    return builder_compute(builder, operation->access_maus == 2 ? STEP_SWAP16 : STEP_SWAP32,
                           builder_cut(builder, value, 32), SLOT_ZERO, SLOT_ZERO);
}

static Slot access_address(Builder *builder, const Site *site, const Slot *inputs)
{
    Slot address = builder_cut(builder, inputs[0], host_address_bits(site->id));
    if (!(site->operation->flags & OPERATION_ADDS_OFFSET))
        return address;
    return builder_compute(builder, STEP_ADD32, address, builder_cut(builder, inputs[1], 32), SLOT_ZERO);
}

static Slot decode_access(Decoder *decoder, const Site *site, const Slot *inputs, Slot condition)
{
    Builder *builder = decoder->builder;
    const Operation *operation = site->operation;
    uint32_t size_order = bits_length(operation->access_maus) - 1, bits = 8 * operation->access_maus;
    Step step = {.index = decoder->machine->units.items[site->unit].space,
                 .a = access_address(builder, site, inputs),
                 .c = condition,
                 .site = builder->site};
    if (operation->flags & OPERATION_WRITES_MEMORY) {
        Step probe = step;
        probe.code = STEP_PROBE;
        probe.b = builder_constant(builder, operation->access_maus);
        builder_emit(builder, probe, 0);
        step.code = STEP_STORE8 + size_order;
        step.b = in_byte_order(builder, operation, inputs[operation->input_count - 1]);
        ARRAY_PUSH(decoder->simulator->scratch, decoder->stores, step);
        return SLOT_ZERO;
    }
    step.code = STEP_LOAD8 + size_order;
    Slot value = in_byte_order(builder, operation, builder_emit(builder, step, bits));
    uint32_t port_bits = site->port_bits[operation->input_count];
    if (!(operation->flags & OPERATION_SIGN_EXTENDS) || bits >= MIN(port_bits, 64))
        return value;
    return builder_compute(builder, port_bits > 32 ? STEP_EXTEND64 : STEP_EXTEND32, value,
                           builder_constant(builder, 64 - bits), SLOT_ZERO);
}

static void call_host(Decoder *decoder, const Site *site, const Slot *inputs, Slot *outputs, Slot condition)
{
    Builder *builder = decoder->builder;
    for (uint32_t i = 0; i < site->operation->input_count; i++)
        builder_emit(builder, (Step){.code = STEP_ARGUMENT, .index = i, .a = inputs[i]}, 0);
    builder_emit(builder, (Step){.code = STEP_HOST, .c = condition}, 0);
    for (uint32_t i = 0; i < site->operation->output_count; i++)
        outputs[i] = builder_emit(builder, (Step){.code = STEP_RESULT, .index = i}, 64);
    /* A module may store without declaring it. */
    if (site->operation->flags & OPERATION_WRITES_MEMORY ||
        (site->id >= BASE_OPERATION_COUNT && decoder->machine->units.items[site->unit].space != NO_ID))
        ARRAY_PUSH(decoder->simulator->scratch, decoder->stores,
                   (Step){.code = STEP_COMMIT, .site = builder->site});
}

static bool is_control(const Site *site)
{
    return site->operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL) || site->id == OPERATION_APC ||
           site->id == OPERATION_HWLOOP;
}

void decode_operation(Decoder *decoder, SiteId id, Slot condition)
{
    Builder *builder = decoder->builder;
    const Site *site = &decoder->simulator->sites.list.items[id];
    const Binding *bindings = site->timing->operands.items;
    uint32_t input_count = site->operation->input_count;
    Slot first_port = decoder->simulator->layout.first_port;
    Slot inputs[OPERATION_OPERAND_LIMIT] = {0}, outputs[OPERATION_OPERAND_LIMIT] = {0};
    builder->site = id;
    check_pipeline(decoder, id, condition);
    for (uint32_t i = 0; i < input_count; i++)
        if (bindings[i].port != NO_ID)
            inputs[i] =
                builder_assume(builder, condition, builder_read(builder, first_port + bindings[i].port));

    if (is_control(site))
        outputs[0] = decode_control(decoder, site, inputs, condition);
    else if (is_plain_access(decoder, site))
        outputs[0] = decode_access(decoder, site, inputs, condition);
    else if (!decode_computation(decoder, site->id, site->port_bits, inputs, outputs))
        call_host(decoder, site, inputs, outputs, condition);

    for (uint32_t i = 0; i < site->operation->output_count; i++) {
        const Binding *binding = &bindings[input_count + i];
        uint32_t latency = site->id == OPERATION_APC ? 1 : MAX(binding->latency_cycles, 1);
        if (binding->port != NO_ID)
            decoder_launch(decoder,
                           (Flight){EVENT_WRITE, first_port + binding->port, latency - 1,
                                    builder_cut(builder, outputs[i], site->port_bits[input_count + i]),
                                    condition});
    }
}
