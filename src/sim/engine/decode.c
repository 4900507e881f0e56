/* Decodes a block by playing its cycles on symbolic values: guards, sources, destinations, operations, what
 * lands, stores. */
#include "sim/engine/decoder.h"
#include "sim/engine/liveness.h"

void decoder_launch(Decoder *decoder, Flight flight)
{
    if (flight.condition == SLOT_ZERO)
        return;
    ARRAY_EACH (other, decoder->flights)
        if (other->kind == flight.kind && other->subject == flight.subject &&
            other->remaining_cycles == flight.remaining_cycles) {
            other->value = builder_select(decoder->builder, flight.condition, flight.value, other->value);
            other->condition = builder_either(decoder->builder, flight.condition, other->condition);
            return;
        }
    ARRAY_PUSH(decoder->simulator->scratch, decoder->flights, flight);
}

void decoder_fault_if(Decoder *decoder, Slot condition, FaultKind kind, Slot detail)
{
    if (condition != SLOT_ZERO)
        builder_emit(decoder->builder, (Step){.code = STEP_FAULT, .index = kind, .a = detail, .c = condition},
                     0);
}

static uint32_t slot_bits(const Decoder *decoder, Slot slot)
{
    return decoder->simulator->slots.types.items[slot].bits;
}

/* The slot in which the event's value or condition passes from one block to the next. */
static Slot carry_slot(Decoder *decoder, Event event, bool is_condition)
{
    Simulator *simulator = decoder->simulator;
    uint32_t key[] = {event.kind, event.kind == EVENT_JUMP ? 0 : event.subject, event.remaining_cycles,
                      is_condition};
    Slot slot = map_get(&simulator->blocks.carry_slots, key, sizeof key);
    if (slot == NO_ID) {
        uint32_t bits = is_condition ? 1 : event.kind == EVENT_WRITE ? slot_bits(decoder, event.subject) : 64;
        slot = slots_add(&simulator->slots, SLOT_STATE, bits, 1);
        map_put(&simulator->blocks.carry_slots, key, sizeof key, slot);
    }
    return slot;
}

static bool carries_value(Event event)
{
    return event.kind == EVENT_WRITE || (event.kind == EVENT_JUMP && !event.has_known_target);
}

static void enter_context(Decoder *decoder, Context context)
{
    for (const Event *event = context.events; event != context.events + context.event_count; event++) {
        Flight flight = {event->kind, event->subject, event->remaining_cycles, SLOT_ZERO, SLOT_ONE};
        flight.value = carries_value(*event) ? carry_slot(decoder, *event, false)
                                             : builder_constant(decoder->builder, event->known_target);
        if (event->is_conditional)
            flight.condition = carry_slot(decoder, *event, true);
        ARRAY_PUSH(decoder->simulator->scratch, decoder->flights, flight);
    }
}

static ContextId leave_context(Decoder *decoder)
{
    const Slots *slots = &decoder->simulator->slots;
    Event *events = ARENA_NEW(decoder->simulator->scratch, Event, decoder->flights.count), *event = events;
    ARRAY_EACH (flight, decoder->flights) {
        *event = (Event){.kind = flight->kind,
                         .is_conditional = flight->condition != SLOT_ONE,
                         .subject = flight->subject,
                         .remaining_cycles = flight->remaining_cycles};
        if (flight->kind == EVENT_JUMP && slots_is_constant(slots, flight->value) &&
            slot_bits(decoder, flight->value) <= 32) {
            event->has_known_target = true;
            event->known_target = slots->values.items[flight->value];
        }
        if (carries_value(*event))
            builder_write(decoder->builder, carry_slot(decoder, *event, false), flight->value);
        if (event->is_conditional)
            builder_write(decoder->builder, carry_slot(decoder, *event, true), flight->condition);
        event++;
    }
    return blocks_context(decoder->simulator, events, decoder->flights.count);
}

static void write_state(Decoder *decoder, Slot state, Slot value, Slot condition)
{
    Builder *builder = decoder->builder;
    const Layout *layout = &decoder->simulator->layout;
    value = builder_cut(builder, value, slot_bits(decoder, state));
    builder_write(builder, state, builder_select(builder, condition, value, builder_read(builder, state)));
    if (state < layout->loop_turns && layout->delays[state].delay_cycles)
        decoder_launch(decoder,
                       (Flight){EVENT_WRITE, layout->delays[state].copy, layout->delays[state].delay_cycles,
                                builder_cut(builder, value, 1), condition});
}

static Slot guard_condition(Decoder *decoder, GuardId guard)
{
    if (guard == NO_ID)
        return SLOT_ONE;
    Builder *builder = decoder->builder;
    Slot bit = builder_cut(builder, builder_read(builder, decoder->simulator->layout.guard_terms[guard]), 1);
    return decoder->machine->guards.items[guard].inverted ? builder_not(builder, bit) : bit;
}

static Slot bus_word(Decoder *decoder, const Move *move, Slot condition, uint32_t word)
{
    Builder *builder = decoder->builder;
    const Layout *layout = &decoder->simulator->layout;
    const Bus *bus = &decoder->machine->buses.items[move->bus];
    if (move->source.kind == TERMINAL_IMMEDIATE)
        return builder_constant(builder, immediate_word(bus, move->source.immediate.bits, word));
    Slot value = builder_read(builder, layout_word(layout, layout_slot(layout, move->source), word));
    return builder_cut(builder, builder_assume(builder, condition, value),
                       bits_in_word(bus->width_bits, word));
}

/* As many words as the move's destination has. */
static Slot *bus_value(Decoder *decoder, const Move *move, Slot condition)
{
    const Layout *layout = &decoder->simulator->layout;
    uint32_t count = 1 + layout->wide[layout_slot(layout, move->destination)].upper_count,
             bus_words = words_for(decoder->machine->buses.items[move->bus].width_bits);
    Slot *words = ARENA_NEW(decoder->simulator->scratch, Slot, count);
    for (uint32_t word = 0; word < MIN(count, bus_words); word++)
        words[word] = bus_word(decoder, move, condition, word);
    return words;
}

static void check_heap(Decoder *decoder, Slot stack_pointer, Slot condition)
{
    Builder *builder = decoder->builder;
    const Symbol *word = decoder->simulator->heap_end;
    bool is_wide = decoder->machine->word_bits == 64 && decoder->machine->little_endian;
    /* Of a big-endian word, the last 32 bits. */
    uint64_t address = word->address + (is_wide ? 0 : decoder->machine->word_bits / 8 - 4);
    Step load = {.code = is_wide ? STEP_LOAD64 : STEP_LOAD32,
                 .index = word->space,
                 .a = builder_constant(builder, address),
                 .c = SLOT_ONE};
    Slot end = builder_emit(builder, load, is_wide ? 64 : 32);
    if (!decoder->machine->little_endian)
        end = builder_compute(builder, STEP_SWAP32, end, SLOT_ZERO, SLOT_ZERO);
    Slot is_in_heap = builder_compute(builder, STEP_GTU, end, stack_pointer, SLOT_ZERO);
    decoder_fault_if(decoder, builder_both(builder, condition, is_in_heap), FAULT_STACK_IN_HEAP,
                     stack_pointer);
}

static void check_stack(Decoder *decoder, Terminal destination, Slot value, Slot condition)
{
    const StackBounds *stack = &decoder->simulator->program->stack;
    if (!stack->is_known || destination.file != stack->file || destination.index != stack->index)
        return;
    Builder *builder = decoder->builder;
    value = builder_cut(builder, value, decoder->machine->files.items[stack->file].width_bits);
    /* A large frame takes the pointer past 0, and so beyond the other end of the space. */
    SpaceId space = machine_data_space(decoder->machine, 0);
    uint64_t top = space == NO_ID ? UINT64_MAX : decoder->machine->spaces.items[space].max_address + 1;
    Slot room = builder_compute(builder, STEP_SUB64, value, builder_constant(builder, stack->lowest_address),
                                SLOT_ZERO);
    Slot is_outside = builder_compute(builder, STEP_GTU, room,
                                      builder_constant(builder, top - stack->lowest_address), SLOT_ZERO);
    decoder_fault_if(decoder, builder_both(builder, condition, is_outside), FAULT_STACK, value);
    if (decoder->simulator->heap_end)
        check_heap(decoder, value, condition);
}

static void deliver(Decoder *decoder, Terminal destination, const Slot *words, Slot condition)
{
    if (destination.kind == TERMINAL_REGISTER) {
        if (destination.index == 0 && decoder->machine->files.items[destination.file].has_zero_register)
            return;
        check_stack(decoder, destination, words[0], condition);
    }
    const Layout *layout = &decoder->simulator->layout;
    Slot state = layout_slot(layout, destination);
    for (uint32_t word = 0; word <= layout->wide[state].upper_count; word++)
        write_state(decoder, layout_word(layout, state, word), words[word], condition);
}

static void deliver_long_immediate(Decoder *decoder, const LongImmediate *immediate)
{
    const Layout *layout = &decoder->simulator->layout;
    Slot state = layout->first_register[immediate->file] + immediate->index;
    bool is_signed = decoder->machine->files.items[immediate->file].sign_extends;
    for (uint32_t word = 0; word <= layout->wide[state].upper_count; word++)
        write_state(decoder, layout_word(layout, state, word),
                    builder_constant(decoder->builder, number_word(immediate->value.bits, is_signed, word)),
                    SLOT_ONE);
}

static UnitId triggered_unit(const Decoder *decoder, const Move *move)
{
    const Terminal *destination = &move->destination;
    return destination->kind == TERMINAL_PORT && destination->operation != NO_ID
               ? decoder->machine->ports.items[destination->port].unit
               : NO_ID;
}

/* Of several moves to one trigger, the last that runs starts its operation. */
static void trigger_unit(Decoder *decoder, const Instruction *instruction, const Slot *conditions,
                         UnitId unit)
{
    Builder *builder = decoder->builder;
    Slot overridden = SLOT_ZERO;
    for (uint32_t i = instruction->moves.count; i-- > 0;) {
        const Move *move = &instruction->moves.items[i];
        if (triggered_unit(decoder, move) != unit)
            continue;
        Slot condition = builder_both(builder, conditions[i], builder_not(builder, overridden));
        overridden = builder_either(builder, overridden, conditions[i]);
        if (condition != SLOT_ZERO)
            decode_operation(decoder,
                             sites_find(&decoder->simulator->sites, unit, move->destination.operation),
                             condition);
    }
}

static void trigger_units(Decoder *decoder, const Instruction *instruction, const Slot *conditions)
{
    for (UnitId from = 0;;) {
        UnitId unit = NO_ID;
        ARRAY_EACH (move, instruction->moves)
            if (triggered_unit(decoder, move) >= from)
                unit = MIN(unit, triggered_unit(decoder, move));
        if (unit == NO_ID)
            return;
        trigger_unit(decoder, instruction, conditions, unit);
        from = unit + 1;
    }
}

/* A store was probed where its unit stands in the cycle. If nothing can be seen between there and here, the
 * store's own check serves. */
static void drop_needless_probe(Decoder *decoder)
{
    Builder *builder = decoder->builder;
    if (decoder->stores.count != 1)
        return;
    Step *last = &ARRAY_LAST(builder->steps);
    while (last->code < STEP_FIRST_EFFECT)
        last--;
    if (last->code == STEP_PROBE)
        *last = (Step){.code = STEP_COPY, .result = builder_temporary(builder, 1)};
}

static void make_stores(Decoder *decoder)
{
    drop_needless_probe(decoder);
    ARRAY_EACH (store, decoder->stores) {
        decoder->builder->site = store->site;
        builder_emit(decoder->builder, *store, 0);
    }
    decoder->stores.count = 0;
}

static void turn_loop(Decoder *decoder, uint32_t length)
{
    Builder *builder = decoder->builder;
    Slot state = decoder->simulator->layout.loop_turns;
    Slot turns = builder_compute(builder, STEP_SUB32, builder_read(builder, state), SLOT_ONE, SLOT_ZERO);
    builder_write(builder, state, turns);
    decoder->exit.steps_back = length;
    decoder->exit.loops = builder_compute(builder, STEP_NE, turns, SLOT_ZERO, SLOT_ZERO);
    decoder->exit.loop_length = builder_constant(builder, length);
    decoder->exit.loop_delay = 0;
}

static void land(Decoder *decoder, Flight flight)
{
    if (flight.kind == EVENT_WRITE) {
        write_state(decoder, flight.subject, flight.value, flight.condition);
    } else if (flight.kind == EVENT_JUMP) {
        decoder->exit.jumps = flight.condition;
        decoder->exit.target = flight.value;
        decoder->exit.jump_address = flight.subject;
    } else if (flight.kind == EVENT_LOOP) {
        turn_loop(decoder, flight.subject);
    }
}

static void end_cycle(Decoder *decoder)
{
    /* A landing may launch a write to a delayed guard, which is never due at once. */
    for (uint32_t i = 0; i < decoder->flights.count; i++)
        if (decoder->flights.items[i].remaining_cycles == 0)
            land(decoder, decoder->flights.items[i]);
    uint32_t count = 0;
    ARRAY_EACH (flight, decoder->flights)
        if (flight->remaining_cycles-- > 0)
            decoder->flights.items[count++] = *flight;
    decoder->flights.count = count;
}

uint32_t decode_counting_move(const Machine *machine, const Instruction *instruction, uint32_t position)
{
    const Move *moves = instruction->moves.items;
    GuardId guard = moves[position].guard, opposite = machine->guards.items[guard].opposite;
    uint32_t first = 0;
    while (moves[first].guard != guard && (opposite == NO_ID || moves[first].guard != opposite))
        first++;
    return first;
}

static void count_if(Decoder *decoder, const Instruction *instruction, uint32_t position, Slot condition)
{
    Simulator *simulator = decoder->simulator;
    Slot *counters = &simulator->counters[decoder->address];
    if (condition == SLOT_ZERO)
        return;
    if (*counters == SLOT_ZERO)
        *counters = slots_add(&simulator->slots, SLOT_COUNTER, 64, instruction->moves.count + 1);
    builder_emit(decoder->builder, (Step){.code = STEP_COUNT, .result = *counters + position, .a = condition},
                 0);
}

static void count_guards(Decoder *decoder, const Instruction *instruction, const Slot *conditions)
{
    for (uint32_t i = 0; i < instruction->moves.count; i++)
        if (instruction->moves.items[i].guard != NO_ID &&
            decode_counting_move(decoder->machine, instruction, i) == i)
            count_if(decoder, instruction, i, conditions[i]);
    count_if(decoder, instruction, instruction->moves.count, decoder->taken);
    decoder->taken = SLOT_ZERO;
}

static void decode_instruction(Decoder *decoder, const Instruction *instruction)
{
    Slot conditions[MACHINE_BUS_LIMIT], *values[MACHINE_BUS_LIMIT];
    const Move *moves = instruction->moves.items;
    for (uint32_t i = 0; i < instruction->moves.count; i++) {
        conditions[i] = guard_condition(decoder, moves[i].guard);
        values[i] = bus_value(decoder, &moves[i], conditions[i]);
    }
    for (uint32_t i = 0; i < instruction->moves.count; i++)
        deliver(decoder, moves[i].destination, values[i], conditions[i]);
    trigger_units(decoder, instruction, conditions);
    make_stores(decoder);
    count_guards(decoder, instruction, conditions);
    ARRAY_EACH (immediate, instruction->long_immediates)
        deliver_long_immediate(decoder, immediate);
    end_cycle(decoder);
}

static Step exit_step(Decoder *decoder, const Block *block)
{
    const Exit *exit = &decoder->exit;
    const Slots *slots = &decoder->simulator->slots;
    if (exit->ends_run)
        return (Step){.code = STEP_GO};
    if (exit->asks_host)
        return (Step){.code = STEP_DISPATCH};
    bool knows_jump = slots_is_constant(slots, exit->jumps),
         knows_loop = slots_is_constant(slots, exit->loops);
    if (!slots_is_constant(slots, exit->target) || !slots_is_constant(slots, exit->loop_length) ||
        (!knows_jump && !knows_loop) ||
        (exit->jumps != SLOT_ZERO && block_reports_transfers(decoder->simulator, block)))
        return (Step){.code = STEP_DISPATCH};
    if (knows_jump && knows_loop)
        return (Step){.code = STEP_GO};
    return (Step){.code = STEP_BRANCH, .a = knows_jump ? exit->loops : exit->jumps};
}

/* Whether control flow is as the program's text shows it. A hardware loop moves it, and the jumps in flight.
 */
static bool follows_text(const Decoder *decoder)
{
    const Exit *exit = &decoder->exit;
    uint32_t delay_slots = decoder->machine->delay_slots;
    ARRAY_EACH (flight, decoder->flights)
        if (flight->kind == EVENT_LOOP ||
            (flight->kind == EVENT_JUMP &&
             flight->subject + delay_slots != decoder->address + 1 + flight->remaining_cycles))
            return false;
    return exit->loops == SLOT_ZERO &&
           (exit->jumps == SLOT_ZERO || exit->jump_address + delay_slots == decoder->address);
}

static void discard_dead_ports(Decoder *decoder)
{
    const Simulator *simulator = decoder->simulator;
    if (simulator->options.is_observed)
        return;
    uint32_t address = follows_text(decoder) ? decoder->address : NO_ID;
    ARRAY_EACH (state, decoder->builder->written) {
        PortId port = *state - simulator->layout.first_port;
        if (port < decoder->machine->ports.count && !port_may_be_read(simulator->program, port, address))
            for (uint32_t word = 0; word <= simulator->layout.wide[*state].upper_count; word++)
                builder_discard(decoder->builder, layout_word(&simulator->layout, *state, word));
    }
}

static void finish_block(Decoder *decoder, Block *block)
{
    Builder *builder = decoder->builder;
    Exit *exit = &decoder->exit;
    discard_dead_ports(decoder);
    exit->context = leave_context(decoder);
    Step last = exit_step(decoder, block);
    Slot *const kept[] = {&exit->jumps, &exit->target, &exit->loops, &exit->loop_length, &last.a};
    builder_finish(builder, kept, COUNT_OF(kept));
    builder_emit(builder, last, 0);
    block->steps = ARENA_COPY(decoder->simulator->arena, builder->steps.items, builder->steps.count);
    block->step_count = builder->steps.count;
    block->exit = *exit;
    builder->steps.count = 0;
}

void decode_block(Simulator *simulator, Block *block)
{
    ArenaMark start = arena_mark(simulator->scratch);
    const InstructionArray *instructions = &simulator->program->instructions;
    Decoder decoder = {.simulator = simulator, .machine = simulator->machine, .builder = &simulator->builder};
    const Exit *exit = &decoder.exit;
    enter_context(&decoder, simulator->blocks.contexts.items[block->context]);
    do {
        decoder.builder->offset = block->length;
        decoder.address = block->address + block->length++;
        decode_instruction(&decoder, &instructions->items[decoder.address]);
        decoder.exit.ends_run = bitset_has(simulator->last_instructions, decoder.address);
        decoder.exit.asks_host = decoder.address == simulator->request_address;
    } while (!exit->ends_run && !exit->asks_host && exit->jumps == SLOT_ZERO && exit->loops == SLOT_ZERO &&
             block->length < block->length_limit && decoder.address + 1 < instructions->count);
    finish_block(&decoder, block);
    arena_release(simulator->scratch, start);
}
