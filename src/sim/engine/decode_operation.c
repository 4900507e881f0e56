/* Decodes a trigger. Common operations become steps of their own; the rest call the host. */
#include "machine/evaluate.h"
#include "machine/vector.h"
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
    return !decoder->simulator->system && site->id < BASE_OPERATION_COUNT && operation->element_count == 1 &&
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

static bool is_plain_vector_access(const Decoder *decoder, const Site *site)
{
    const Operation *operation = site->operation;
    return !decoder->simulator->system && operation_is_vector(operation) &&
           operation->access_maus >= sizeof(uint64_t) && decoder->machine->little_endian &&
           decoder->simulator->memories[decoder->machine->units.items[site->unit].space].mau_bits == 8;
}

static void decode_vector_access(Decoder *decoder, const Site *site, const Slot *inputs, Slot *outputs,
                                 Slot condition)
{
    Builder *builder = decoder->builder;
    const Operation *operation = site->operation;
    Slot address = builder_cut(builder, inputs[0], decoder->machine->word_bits);
    Step step = {.code = host_alignment_maus(operation) > 1 ? STEP_PROBE_ALIGNED : STEP_PROBE_UNALIGNED,
                 .index = decoder->machine->units.items[site->unit].space,
                 .a = address,
                 .b = builder_constant(builder, operation->access_maus),
                 .c = condition,
                 .site = builder->site};
    builder_emit(builder, step, 0);
    for (uint32_t word = 0; word < operation->access_maus / sizeof(uint64_t); word++) {
        if (word)
            step.a = builder_compute(builder, STEP_ADD64, address,
                                     builder_constant(builder, word * sizeof(uint64_t)), SLOT_ZERO);
        step.code = operation->output_count ? STEP_PEEK : STEP_POKE;
        step.b = operation->output_count ? SLOT_ZERO : inputs[1 + word];
        if (operation->output_count)
            outputs[word] = builder_emit(builder, step, 64);
        else
            ARRAY_PUSH(decoder->simulator->scratch, decoder->stores, step);
    }
}

static void call(Builder *builder, StepCode code, const Operation *operation, const Slot *inputs,
                 Slot *outputs, Slot condition)
{
    for (uint32_t i = 0; i < operation_input_words(operation); i++)
        builder_emit(builder, (Step){.code = STEP_ARGUMENT, .index = i, .a = inputs[i]}, 0);
    builder_emit(builder, (Step){.code = code, .c = condition}, 0);
    for (uint32_t i = 0; i < operation_output_words(operation); i++)
        outputs[i] = builder_emit(builder, (Step){.code = STEP_RESULT, .index = i}, 64);
}

static void call_host(Decoder *decoder, const Site *site, const Slot *inputs, Slot *outputs, Slot condition)
{
    Builder *builder = decoder->builder;
    call(builder, STEP_HOST, site->operation, inputs, outputs, condition);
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

static void read_inputs(Decoder *decoder, const Site *site, Slot condition, Slot *words)
{
    Builder *builder = decoder->builder;
    const Layout *layout = &decoder->simulator->layout;
    for (uint32_t i = 0; i < site->operation->input_count; i++) {
        PortId port = site->timing->operands.items[i].port;
        for (uint32_t word = 0; word < operand_words(site->operation, i); word++) {
            Slot state = port == NO_ID ? SLOT_ZERO : layout_word(layout, layout->first_port + port, word);
            *words++ = builder_assume(builder, condition, builder_read(builder, state));
        }
    }
}

/* An output is zero-extended or cut to its port. */
static void launch_outputs(Decoder *decoder, const Site *site, Slot condition, const Slot *words)
{
    const Operation *operation = site->operation;
    const Layout *layout = &decoder->simulator->layout;
    for (uint32_t i = operation->input_count; i < operation->input_count + operation->output_count; i++) {
        const Binding *binding = &site->timing->operands.items[i];
        uint32_t latency = site->id == OPERATION_APC ? 1 : MAX(binding->latency_cycles, 1);
        for (uint32_t word = 0; binding->port != NO_ID && word < words_for(site->port_bits[i]); word++) {
            Slot value = word < operand_words(operation, i) ? words[word] : SLOT_ZERO;
            decoder_launch(
                decoder,
                (Flight){
                    EVENT_WRITE, layout_word(layout, layout->first_port + binding->port, word), latency - 1,
                    builder_cut(decoder->builder, value, bits_in_word(site->port_bits[i], word)), condition});
        }
        words += operand_words(operation, i);
    }
}

void decode_operation(Decoder *decoder, SiteId id, Slot condition)
{
    const Site *site = &decoder->simulator->sites.list.items[id];
    const Operation *operation = site->operation;
    Slot inputs[OPERATION_WORD_LIMIT] = {0}, *outputs = inputs + operation_input_words(operation);
    decoder->builder->site = id;
    check_pipeline(decoder, id, condition);
    read_inputs(decoder, site, condition, inputs);
    if (is_control(site))
        outputs[0] = decode_control(decoder, site, inputs, condition);
    else if (is_plain_access(decoder, site))
        outputs[0] = decode_access(decoder, site, inputs, condition);
    else if (is_plain_vector_access(decoder, site))
        decode_vector_access(decoder, site, inputs, outputs, condition);
    else if (operation_is_vector(operation) && !operation->access_maus)
        call(decoder->builder, STEP_VECTOR, operation, inputs, outputs, condition);
    else if (operation_is_wide(operation) || !decode_computation(decoder, site, inputs, outputs))
        call_host(decoder, site, inputs, outputs, condition);
    launch_outputs(decoder, site, condition, outputs);
}
