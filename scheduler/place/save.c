#include "scheduler/place/save.h"

#include "scheduler/place/route.h"

const Vertex *save_home(const ReservationTable *table, ValueId value)
{
    VertexId id = table->interval ? NO_ID : graph_value(table->graph, value)->commit;
    if (id == NO_ID || table->cycles[id] != UNPLACED)
        return NULL;
    const Vertex *commit = graph_vertex(table->graph, id);
    /* That port is no register for a result to be written back to. */
    if (commit->destination == table->target->return_address &&
        table->target->machine->always_write_back_results)
        return NULL;
    return commit->previous_exit == NO_ID || table->cycles[commit->previous_exit] != UNPLACED ? commit : NULL;
}

static RegisterId roomiest_register(const ReservationTable *table, IdArray registers, int32_t cycle)
{
    RegisterId best = NO_ID;
    int32_t most = table->interval ? MIN(table->interval / 2, 3) : FAR_FUTURE - 1;
    ARRAY_EACH (id, registers) {
        int32_t room = location_room(table, *id, cycle);
        if (room == FAR_FUTURE || (table->interval && room > 24))
            return *id;
        if (room > most) {
            most = room;
            best = *id;
        }
    }
    return best;
}

RegisterId save_register(const ReservationTable *table, FileId file, int32_t cycle)
{
    return roomiest_register(table, table->graph->temporaries[file], cycle);
}

/* The copies that the users still to be placed would need from the file. */
static uint32_t count_detours(const ReservationTable *table, ValueId id, FileId file)
{
    const Target *target = table->target;
    uint32_t detours = 0;
    ARRAY_EACH (user, graph_value(table->graph, id)->users) {
        const Vertex *vertex = graph_vertex(table->graph, *user);
        uint32_t input = ids_find(vertex->inputs, id), least = vertex->alternatives.count ? UNREACHABLE : 1;
        if (table->cycles[*user] != UNPLACED || input == NO_ID)
            continue;
        if (vertex->kind == VERTEX_COMMIT)
            least = target_hops(target, file, target_storage_of(table->target, vertex->destination));
        ARRAY_EACH (alternative, vertex->alternatives)
            least =
                MIN(least, target_hops(target, file,
                                       target_port_storage(target, (*alternative)->operands[input].port)));
        detours += least - 1;
    }
    return detours;
}

uint32_t save_rank_files(const ReservationTable *table, ValueId value, FileId *files)
{
    const Target *target = table->target;
    uint32_t count = 0, file_count = target->machine->files.count, costs[MACHINE_FILE_LIMIT];
    for (uint32_t turn = 0; turn < file_count; turn++) {
        FileId file = (turn + value) % file_count;
        if (!storage_holds(target, target_storage(target, file), graph_value(table->graph, value)->bits))
            continue;
        uint32_t cost = target->is_sparse ? count_detours(table, value, file) : 0, position = count++;
        for (; position && costs[position - 1] > cost; position--) {
            costs[position] = costs[position - 1];
            files[position] = files[position - 1];
        }
        costs[position] = cost;
        files[position] = file;
    }
    return count;
}

/* `registers` all lie in one file. */
static bool save_in(ReservationTable *table, ValueId value, IdArray registers, int32_t limit)
{
    if (!registers.count)
        return false;
    StorageId file = target_storage_of(table->target, registers.items[0]);
    Window window = route_window(table, value, file, limit, FROM_ANYWHERE);
    for (int32_t write = MAX(window.first, window.last - 4 * COPY_SPAN); write <= window.last; write++) {
        if (!transport_may_fit(table, NO_ID, file, write))
            continue;
        RegisterId holder = roomiest_register(table, registers, route_claim_start(table, value, write));
        RangeId copy = holder == NO_ID ? 0 : route_copy_at(table, value, holder, write, write + 1, 0);
        if (copy) {
            range_open(table, copy);
            return true;
        }
    }
    return false;
}

bool save_value(ReservationTable *table, ValueId id)
{
    const Value *value = graph_value(table->graph, id);
    RangeId open_range = table->values[id].open_range;
    bool leaves_register = open_range && table_is_register(table, table->ranges[open_range].location);
    RANGES_EACH(each, table, id)
    {
        const LiveRange *range = &table->ranges[each];
        if (each != open_range && range->kind == RANGE_PLAIN && table_is_register(table, range->location) &&
            range->bits == value->bits &&
            (range->pins ||
             (!table->interval && location_room(table, range->location, range->to + 1) == FAR_FUTURE))) {
            range_open(table, each);
            return true;
        }
    }
    Window window = route_window(table, id, NO_ID, FAR_FUTURE / 2, FROM_ANYWHERE);
    int32_t limit = MAX(table->frontier, window.first) + RELAY_SPAN;
    const Vertex *home = save_home(table, id);
    if (home && save_in(table, id, (IdArray){(RegisterId[]){home->destination}, 1, 1}, limit))
        return true;
    if (value->is_guard && value->bits == 1 && !leaves_register)
        ARRAY_EACH (holder, table->target->guard_registers)
            if (target_storage(table->target, target_storage_of(table->target, *holder))->output_buses &&
                save_in(table, id, (IdArray){holder, 1, 1}, limit))
                return true;
    FileId files[MACHINE_FILE_LIMIT];
    uint32_t count = save_rank_files(table, id, files);
    for (uint32_t index = 0; index < count; index++)
        if (save_in(table, id, table->graph->temporaries[files[index]], limit))
            return true;
    return false;
}
