#include "scheduler/place/save.h"

#include "scheduler/place/route.h"

const Task *save_home(const Board *board, ValueId value)
{
    TaskId id = board->interval ? NO_ID : graph_value(board->graph, value)->commit;
    if (id == NO_ID || board->cycles[id] != UNPLACED)
        return NULL;
    const Task *commit = graph_task(board->graph, id);
    return commit->previous_exit == NO_ID || board->cycles[commit->previous_exit] != UNPLACED ? commit : NULL;
}

static RegisterId roomiest_register(const Board *board, IdArray registers, int32_t cycle)
{
    RegisterId best = NO_ID;
    int32_t most = board->interval ? MIN(board->interval / 2, 3) : FAR_FUTURE - 1;
    ARRAY_EACH (id, registers) {
        int32_t room = location_room(board, *id, cycle);
        if (room == FAR_FUTURE || (board->interval && room > 24))
            return *id;
        if (room > most) {
            most = room;
            best = *id;
        }
    }
    return best;
}

RegisterId save_register(const Board *board, FileId file, int32_t cycle)
{
    return roomiest_register(board, board->graph->temporaries[file], cycle);
}

/* The copies that the users still to be placed would need from the file. */
static uint32_t count_detours(const Board *board, ValueId id, FileId file)
{
    const Target *target = board->target;
    uint32_t detours = 0;
    ARRAY_EACH (user, graph_value(board->graph, id)->users) {
        const Task *task = graph_task(board->graph, *user);
        uint32_t input = ids_find(task->inputs, id), least = task->ways.count ? UNREACHABLE : 1;
        if (board->cycles[*user] != UNPLACED || input == NO_ID)
            continue;
        if (task->kind == TASK_COMMIT)
            least = target_hops(target, file, target_station_of(board->target, task->destination));
        ARRAY_EACH (way, task->ways)
            least = MIN(least,
                        target_hops(target, file, target_port_station(target, (*way)->operands[input].port)));
        detours += least - 1;
    }
    return detours;
}

uint32_t save_rank_files(const Board *board, ValueId value, FileId *files)
{
    const Target *target = board->target;
    uint32_t count = 0, file_count = target->machine->files.count, costs[MACHINE_FILE_LIMIT];
    for (uint32_t turn = 0; turn < file_count; turn++) {
        FileId file = (turn + value) % file_count;
        if (!target_station(target, file)->holds_words)
            continue;
        uint32_t cost = target->is_sparse ? count_detours(board, value, file) : 0, position = count++;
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
static bool save_in(Board *board, ValueId value, IdArray registers, int32_t limit)
{
    if (!registers.count)
        return false;
    StationId file = target_station_of(board->target, registers.items[0]);
    Window window = route_window(board, value, file, limit, FROM_ANYWHERE);
    for (int32_t write = MAX(window.first, window.last - 4 * COPY_SPAN); write <= window.last; write++) {
        if (!transport_may_fit(board, NO_ID, file, write))
            continue;
        RegisterId holder = roomiest_register(board, registers, route_claim_start(board, value, write));
        StayId copy = holder == NO_ID ? 0 : route_copy_at(board, value, holder, write, write + 1, 0);
        if (copy) {
            stay_open(board, copy);
            return true;
        }
    }
    return false;
}

bool save_value(Board *board, ValueId id)
{
    const Value *value = graph_value(board->graph, id);
    StayId keeper = board->values[id].keeper;
    bool leaves_register = keeper && board_is_register(board, board->stays[keeper].location);
    STAYS_EACH (each, board, id) {
        const Stay *stay = &board->stays[each];
        if (each != keeper && stay->kind == STAY_PLAIN && board_is_register(board, stay->location) &&
            stay->bits == value->bits &&
            (stay->pins ||
             (!board->interval && location_room(board, stay->location, stay->to + 1) == FAR_FUTURE))) {
            stay_open(board, each);
            return true;
        }
    }
    Window window = route_window(board, id, NO_ID, FAR_FUTURE / 2, FROM_ANYWHERE);
    int32_t limit = MAX(board->frontier, window.first) + RELAY_SPAN;
    const Task *home = save_home(board, id);
    if (home && save_in(board, id, (IdArray){(RegisterId[]){home->destination}, 1, 1}, limit))
        return true;
    if (value->is_guard && value->bits == 1 && !leaves_register)
        ARRAY_EACH (holder, board->target->guard_registers)
            if (target_station(board->target, target_station_of(board->target, *holder))->output_buses &&
                save_in(board, id, (IdArray){holder, 1, 1}, limit))
                return true;
    FileId files[MACHINE_FILE_LIMIT];
    uint32_t count = save_rank_files(board, id, files);
    for (uint32_t index = 0; index < count; index++)
        if (save_in(board, id, board->graph->temporaries[files[index]], limit))
            return true;
    return false;
}
