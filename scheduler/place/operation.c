/* An operation on a given unit in a given cycle: its guard, the moves of its inputs, and the landing of its
 * results. */
#include "scheduler/place/place.h"
#include "scheduler/place/route.h"
#include "scheduler/place/save.h"

enum { RECONSIDER_SPAN = 8, UNSAVED_COST = 5, TEST_SPAN = 4, LOOP_SAVE_SPAN = 2 };

/* An operation about to be placed. */
typedef struct {
    const Alternative *alternative;
    const ValueId *inputs, *outputs;
    uint32_t input_count, output_count;
    int32_t cycle;
} Trigger;

static int32_t read_end(const Trigger *trigger, uint32_t input)
{
    Binding binding = trigger->alternative->operands[input];
    bool is_control = !trigger->output_count && !binding.cycles;
    return trigger->cycle + (is_control ? 0 : (int32_t)MAX(binding.start_cycle + binding.cycles, 1) - 1);
}

static int32_t landing(const Trigger *trigger, uint32_t output)
{
    return trigger->cycle +
           (int32_t)trigger->alternative->operands[trigger->input_count + output].latency_cycles;
}

static bool unit_is_free(const ReservationTable *table, const Trigger *trigger)
{
    const Alternative *alternative = trigger->alternative;
    LocationId port = alternative_location(table->target, alternative, alternative->trigger);
    if (!transport_may_fit(table, NO_ID, target_storage_of(table->target, port), trigger->cycle) ||
        !location_is_free(table, port, trigger->cycle, read_end(trigger, alternative->trigger)))
        return false;
    for (uint32_t output = 0; output < trigger->output_count; output++)
        if (!row_is_free(table,
                         alternative_location(table->target, alternative, trigger->input_count + output),
                         landing(trigger, output), landing(trigger, output)))
            return false;
    return table->interval || alternative->tail_cycles == 1 ||
           row_is_free(table, table->edge_row, trigger->cycle + 1,
                       trigger->cycle + alternative->tail_cycles - 1);
}

bool operation_has_free_unit(const ReservationTable *table, const Vertex *vertex, int32_t cycle)
{
    ARRAY_EACH (alternative, vertex->alternatives)
        if (unit_is_free(table, &(Trigger){*alternative, NULL, NULL, vertex->inputs.count,
                                           vertex->outputs.count, cycle}))
            return true;
    return !vertex->alternatives.count;
}

static bool occupy_unit(ReservationTable *table, const Trigger *trigger)
{
    ARRAY_EACH (reservation, trigger->alternative->reservations) {
        int32_t from = trigger->cycle + reservation->start_cycle, to = from + reservation->cycles - 1;
        if (!row_is_free(table, table->resource_rows + reservation->resource, from, to))
            return false;
        row_set(table, table->resource_rows + reservation->resource, from, to, true);
    }
    row_set(table, alternative_location(table->target, trigger->alternative, trigger->alternative->trigger),
            trigger->cycle, read_end(trigger, trigger->alternative->trigger), true);
    if (!table->interval)
        row_set(table, table->flight_row, trigger->cycle + 1,
                trigger->cycle + trigger->alternative->tail_cycles - 1, true);
    return true;
}

static bool is_chosen(const ReservationTable *table, const Trigger *trigger, VertexId vertex, uint32_t input)
{
    return vertex != NO_ID &&
           vertex_selects(table->graph, graph_vertex(table->graph, vertex), trigger->inputs[input]);
}

static bool deliver_trigger(ReservationTable *table, const Trigger *trigger, GuardId guard, VertexId vertex)
{
    const Alternative *alternative = trigger->alternative;
    if (is_chosen(table, trigger, vertex, alternative->trigger))
        return port_select_trigger(table, vertex, alternative, trigger->cycle);
    TransportId move = route_move(table, trigger->inputs[alternative->trigger],
                                  alternative_location(table->target, alternative, alternative->trigger),
                                  trigger->cycle, guard);
    if (!move)
        return false;
    table->transports[move].alternative = alternative;
    table->transports[move].vertex = vertex;
    if (vertex != NO_ID)
        TABLE_SET(table, table->main_moves[vertex], move);
    return true;
}

static bool deliver_operand(ReservationTable *table, const Trigger *trigger, VertexId vertex, uint32_t input)
{
    LocationId port = alternative_location(table->target, trigger->alternative, input);
    if (is_chosen(table, trigger, vertex, input))
        return port_select_operand(
            table, graph_vertex(table->graph, graph_vertex(table->graph, vertex)->port_select), port,
            trigger->cycle, read_end(trigger, input));
    bool is_unlatched = target_location(table->target, port)->is_unlatched;
    return (!is_unlatched && graph_value(table->graph, trigger->inputs[input])->kind == VALUE_UNDEFINED) ||
           route_operand(table, trigger->inputs[input], port,
                         trigger->cycle +
                             (is_unlatched ? (int32_t)trigger->alternative->operands[input].start_cycle : 0),
                         read_end(trigger, input));
}

static bool deliver_inputs(ReservationTable *table, const Trigger *trigger, GuardId guard, VertexId vertex)
{
    if (!deliver_trigger(table, trigger, guard, vertex))
        return false;
    for (uint32_t input = 0; input < trigger->input_count; input++)
        if (input != trigger->alternative->trigger && !deliver_operand(table, trigger, vertex, input))
            return false;
    return true;
}

/* The value is about to lose its port. */
static bool secure(ReservationTable *table, ValueId value)
{
    if (!table->values[value].uses_left)
        return true;
    if (table->is_bypass_only[value]) {
        TABLE_SET(table, table->cost, table->cost + UNSAVED_COST);
        return true;
    }
    return save_value(table, value);
}

/* For a result that has to reach a register whether or not anything reads it there. Returns that move. */
static TransportId move_to_any_register(ReservationTable *table, RangeId id)
{
    const LiveRange *result = &table->ranges[id];
    for (int32_t write = result->from; write <= range_last(table, result, result->from + COPY_SPAN); write++)
        for (FileId file = 0; file < table->target->machine->files.count; file++) {
            RegisterId holder =
                storage_holds(table->target, target_storage(table->target, file), result->bits)
                    ? save_register(table, file, write + 1)
                    : NO_ID;
            uint32_t mark = table_mark(table);
            TransportId move =
                holder != NO_ID && range_add(table, result->value, holder, RANGE_PLAIN, write + 1, write + 1)
                    ? transport_move(table, result->value, id, holder, write, NO_ID)
                    : 0;
            if (move)
                return move;
            table_undo(table, mark);
        }
    return 0;
}

/* Under <always-write-back-results/>. No exit may come between the trigger and the write. */
static bool write_back(ReservationTable *table, RangeId id, bool is_copy)
{
    const LiveRange *result = &table->ranges[id];
    const ValueState *state = &table->values[result->value];
    TransportId move = 0;
    if (is_copy || !state->uses_left)
        move = move_to_any_register(table, id);
    else if (save_value(table, result->value))
        move = table->ranges[state->open_range].writer;
    if (!move || table->interval)
        return move;
    if (!row_is_free(table, table->edge_row, result->trigger + 1, table->transports[move].cycle))
        return false;
    row_set(table, table->flight_row, result->trigger + 1, table->transports[move].cycle, true);
    return true;
}

/* Whether the result can stay in its port unsaved. In a loop every port is soon wanted again, so there it is
 * enough that a copy can still be made later. */
static bool port_lasts(const ReservationTable *table, RangeId id)
{
    const LiveRange *range = &table->ranges[id];
    int32_t last = MIN(table->horizon - 1,
                       table->interval ? range->from + MIN(LOOP_SAVE_SPAN, table->interval - 1) : FAR_FUTURE);
    return !target_location(table->target, range->location)->is_unlatched &&
           range_last(table, range, last) >= last;
}

/* `is_copy`: the result is a value that has other ranges. */
static bool land_result(ReservationTable *table, const Trigger *trigger, uint32_t output, bool is_copy)
{
    ValueId value = trigger->outputs[output];
    LocationId port =
        alternative_location(table->target, trigger->alternative, trigger->input_count + output);
    int32_t cycle = landing(trigger, output);
    RangeId old = table->open_ranges[port];
    RangeId id =
        row_is_free(table, port, cycle, cycle) ? range_add(table, value, port, RANGE_PLAIN, cycle, cycle) : 0;
    if (!id)
        return false;
    table->ranges[id].bits = graph_value(table->graph, value)->bits;
    table->ranges[id].trigger = trigger->cycle;
    if (old && (table->ranges[old].from < cycle || (table->interval && !port_lasts(table, old)))) {
        range_close(table, old);
        if (!secure(table, table->ranges[old].value))
            return false;
    }
    if (table->target->machine->always_write_back_results)
        return write_back(table, id, is_copy);
    if (is_copy)
        return true;
    bool lasts = !table->open_ranges[port] && port_lasts(table, id);
    bool writes_back = !table_optimises(table, OPTIMISE_DEAD_RESULTS) && !table->is_bypass_only[value];
    if (!lasts || writes_back)
        return secure(table, value);
    if (table->values[value].uses_left)
        range_open(table, id);
    return true;
}

bool place_guard_test(ReservationTable *table, ValueId value, bool is_inverted, int32_t cycle)
{
    const Target *target = table->target;
    /* A result that has to be written back must not take the bus of the move that it guards. */
    for (int32_t early = target->machine->always_write_back_results; early < TEST_SPAN; early++)
        ARRAY_EACH (alternative, target->alternatives[target->word.or]) {
            const Location *result =
                target_location(target, alternative_location(table->target, alternative, 2));
            Trigger trigger = {
                alternative,
                (ValueId[]){value, value},
                &value,
                2,
                1,
                cycle - result->guard_cycles - (int32_t)alternative->operands[2].latency_cycles - early};
            uint32_t mark = table_mark(table);
            if (result->guards[is_inverted] != NO_ID && unit_is_free(table, &trigger) &&
                occupy_unit(table, &trigger) && deliver_inputs(table, &trigger, NO_ID, NO_ID) &&
                land_result(table, &trigger, 0, true))
                return true;
            table_undo(table, mark);
        }
    return false;
}

void place_reconsider_inputs(ReservationTable *table, const Vertex *vertex, int32_t cycle)
{
    ARRAY_EACH (input, vertex->uses)
        if (table->values[*input].uses_left == 1 && !graph_value(table->graph, *input)->is_guard &&
            graph_value(table->graph, *input)->kind == VALUE_RESULT &&
            table_optimises(table, OPTIMISE_BYPASSING))
            ranges_drop_unread(table, *input, MAX(cycle - RECONSIDER_SPAN, 1));
}

void place_consume_inputs(ReservationTable *table, const Vertex *vertex)
{
    ARRAY_EACH (use, vertex->uses)
        value_consume(table, *use);
}

/* Sets `guard`, which stays NO_ID if the vertex needs none. */
static bool find_guard(ReservationTable *table, const Vertex *vertex, const Trigger *trigger, GuardId *guard)
{
    const Vertex *guarded = vertex;
    if (!table->interval && vertex->guarding_branch != NO_ID &&
        trigger->cycle < table->cycles[vertex->guarding_branch])
        guarded = graph_vertex(table->graph, vertex->guarding_branch);
    if (guarded->guard == NO_ID)
        return true;
    BusSet buses = table->target->machine->ports
                       .items[trigger->alternative->operands[trigger->alternative->trigger].port]
                       .input_buses;
    *guard = route_guard(table, guarded->guard, guarded->is_inverted != (guarded != vertex), trigger->cycle,
                         buses);
    return *guard != NO_ID;
}

bool operation_mark_edge(ReservationTable *table, const Vertex *vertex, int32_t cycle)
{
    RegisterId port = table->target->return_address;
    if (!row_is_free(table, table->flight_row, cycle, cycle))
        return false;
    row_set(table, table->edge_row, cycle, cycle, true);
    if (vertex->item->exit != EXIT_CALL || port == NO_ID)
        return true;
    if (!location_is_free(table, port, cycle - table->target->delay_slots, cycle))
        return false;
    row_set(table, port, cycle - table->target->delay_slots, cycle, true);
    return true;
}

bool operation_place(ReservationTable *table, VertexId id, const Alternative *alternative, bool swaps,
                     int32_t cycle)
{
    const Vertex *vertex = graph_vertex(table->graph, id);
    ValueId inputs[OPERATION_OPERAND_LIMIT];
    Trigger trigger = {
        alternative,           vertex->inputs.items,
        vertex->outputs.items, vertex->inputs.count,
        vertex->outputs.count, vertex->kind == VERTEX_EXIT ? cycle - table->target->delay_slots - 1 : cycle};
    if (swaps) {
        const uint8_t *swapped = target_operation(table->target, vertex->operation)->swapped;
        for (uint32_t input = 0; input < vertex->inputs.count; input++)
            inputs[input] = vertex->inputs.items[input];
        inputs[swapped[0]] = vertex->inputs.items[swapped[1]];
        inputs[swapped[1]] = vertex->inputs.items[swapped[0]];
        trigger.inputs = inputs;
    }
    GuardId guard = NO_ID;
    if (!unit_is_free(table, &trigger) || !occupy_unit(table, &trigger) ||
        !find_guard(table, vertex, &trigger, &guard) || !deliver_inputs(table, &trigger, guard, id))
        return false;
    TABLE_SET(table, table->cycles[id], cycle);
    place_consume_inputs(table, vertex);
    for (uint32_t output = 0; output < vertex->outputs.count; output++)
        if (!land_result(table, &trigger, output, false))
            return false;
    if (table->interval)
        return carry_guard_early_work(table, id);
    return vertex->kind != VERTEX_EXIT || operation_mark_edge(table, vertex, cycle);
}
