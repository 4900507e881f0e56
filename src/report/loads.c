#include "report/loads.h"

static void insert(Arena *arena, LoadArray *loads, Load load)
{
    if (!(load.share > 0))
        return;
    ARRAY_PUSH(arena, *loads, load);
    for (uint32_t at = loads->count - 1; at && loads->items[at - 1].share < load.share; at--) {
        loads->items[at] = loads->items[at - 1];
        loads->items[at - 1] = load;
    }
}

static void insert_ports(Arena *arena, LoadArray *loads, const Usage *usage, FileId file,
                         SocketDirection direction)
{
    uint32_t count = file_port_count(usage->machine, file, direction);
    bool writes = direction == SOCKET_INPUT;
    if (count)
        insert(arena, loads,
               (Load){arena_format(arena, "the %s port%s of %s", writes ? "write" : "read",
                                   count == 1 ? "" : "s", usage->machine->files.items[file].name),
                      usage_share(usage, (writes ? usage->file_writes : usage->file_reads)[file]) / count});
}

LoadArray loads_rank(Arena *arena, const Usage *executed)
{
    const Machine *machine = executed->machine;
    LoadArray loads = {0};
    uint64_t slots = 0;
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        slots += executed->bus_slots[bus];
    insert(arena, &loads,
           (Load){machine->buses.count == 1 ? "the bus" : "the buses",
                  usage_share(executed, slots) / machine->buses.count});
    for (UnitId unit = 0; unit < machine->units.count; unit++)
        insert(
            arena, &loads,
            (Load){machine->units.items[unit].name, usage_share(executed, executed->unit_busy_cycles[unit])});
    for (FileId file = 0; file < machine->files.count; file++) {
        insert_ports(arena, &loads, executed, file, SOCKET_OUTPUT);
        insert_ports(arena, &loads, executed, file, SOCKET_INPUT);
    }
    return loads;
}
