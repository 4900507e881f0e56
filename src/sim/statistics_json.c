#include "sim/json.h"
#include "sim/statistics.h"

static void put_interconnect(json_t *document, const Machine *machine, const Statistics *statistics)
{
    json_t *buses = json_child(document, "buses"), *sockets = json_child(document, "sockets");
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        json_put_count(json_child(buses, machine->buses.items[bus].name), "moves",
                       statistics->bus_moves[bus]);
    for (SocketId id = 0; id < machine->sockets.count; id++) {
        json_t *socket = json_child(sockets, machine->sockets.items[id].name);
        json_put_count(socket, "moves", statistics->socket_moves[id]);
        json_t *connections = json_child(socket, "connections");
        BUSES_EACH (bus, machine->sockets.items[id].buses)
            json_put_count(connections, machine->buses.items[bus].name,
                           statistics->connection_moves[id][bus]);
    }
}

static void put_ports(json_t *owner, const Machine *machine, IdArray ids, const Statistics *statistics)
{
    json_t *ports = json_child(owner, "ports");
    ARRAY_EACH (id, ids) {
        json_t *port = json_child(ports, machine->ports.items[*id].name);
        json_put_count(port, "reads", statistics->port_reads[*id]);
        json_put_count(port, "writes", statistics->port_writes[*id]);
    }
}

static void put_units(json_t *document, const Machine *machine, const Statistics *statistics)
{
    json_t *units = json_child(document, "units"), *totals = json_child(document, "operation_triggers");
    for (UnitId id = 0; id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        json_t *entry = json_child(units, unit->name);
        json_put_count(entry, "triggers", statistics->unit_triggers[id]);
        json_t *operations = json_child(entry, "operations");
        for (uint32_t i = 0; i < unit->operations.count; i++) {
            OperationId operation = unit->operations.items[i].operation;
            const char *name = machine->operations.items[operation].name;
            json_put_count(operations, name, statistics->unit_operations[id][i]);
            json_put_count(totals, name, statistics->operation_triggers[operation]);
        }
        put_ports(entry, machine, unit->ports, statistics);
    }
}

static void put_files(json_t *document, const Machine *machine, const Statistics *statistics)
{
    json_t *registers = json_child(document, "register_files"),
           *immediates = json_child(document, "immediate_units");
    for (FileId id = 0; id < machine->files.count; id++) {
        const RegisterFile *file = &machine->files.items[id];
        json_t *entry = json_child(file->is_immediate_unit ? immediates : registers, file->name);
        uint32_t used = 0;
        for (uint32_t i = 0; i < file->size; i++)
            used += statistics->register_read_counts[id][i] || statistics->register_write_counts[id][i];
        json_put_count(entry, "reads", statistics->file_reads[id]);
        json_put_count(entry, "writes", statistics->file_writes[id]);
        json_put_count(entry, "registers_used", used);
        put_ports(entry, machine, file->ports, statistics);
    }
}

static void put_stalls(json_t *document, const Statistics *statistics)
{
    json_put_count(document, "stall_cycles", statistics->stall_cycles);
    json_t *spaces = json_child(document, "address_spaces"), *streams = json_child(document, "streams");
    ARRAY_EACH (source, statistics->stall_sources) {
        json_t *entry = json_child(source->is_stream ? streams : spaces, source->name);
        json_put_count(entry, "requests", source->requests);
        if (!source->is_stream)
            json_put_count(entry, "misses", source->misses);
        json_t *stalls = json_child(entry, "stall_cycles");
        for (StallCause cause = 0; cause < STALL_CAUSE_COUNT; cause++)
            json_put_count(stalls, stall_cause_key(cause), source->cycles[cause]);
    }
}

void statistics_format_json(const Program *program, const Statistics *statistics, Text *text)
{
    json_t *document = json_pack("{s:s, s:i}", "format", "tta-statistics", "version", 1);
    json_put_count(document, "cycles", statistics->cycles);
    json_put_count(document, "code_instructions", program->instructions.count);
    json_put_count(document, "operations", statistics->operations);
    json_put_count(document, "register_reads", statistics->register_reads);
    json_put_count(document, "register_writes", statistics->register_writes);
    json_put_count(document, "moves", statistics->moves);
    json_put_count(document, "squashed_moves", statistics->squashed_moves);
    json_put_count(document, "long_immediates", statistics->long_immediates);
    if (statistics->stall_counts)
        put_stalls(document, statistics);
    put_interconnect(document, program->machine, statistics);
    put_units(document, program->machine, statistics);
    put_files(document, program->machine, statistics);
    json_finish(document, text);
}
