#include "sim/debugger/utilisation.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    uint64_t count;
} Use;

static void add_share(Text *text, Use use, uint64_t total, const char *of, const char *noun)
{
    if (use.count)
        text_format(text, "%-15s %g%%%s (%" PRIu64 " %s)\n", use.name,
                    100.0 * (double)use.count / (double)total, of, use.count, noun);
}

static Use operation_use(Text *text, const Machine *machine, OperationId id, uint64_t count)
{
    char *name = arena_string(text->arena, machine->operations.items[id].name);
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return (Use){name, count};
}

static void add_unit(Text *text, const Machine *machine, const Statistics *statistics, UnitId id)
{
    const Unit *unit = &machine->units.items[id];
    uint64_t triggers = statistics->unit_triggers[id];
    if (triggers == 0)
        return;
    text_format(text, "%s:\n", unit->name);
    for (uint32_t i = 0; i < unit->operations.count; i++)
        add_share(text,
                  operation_use(text, machine, unit->operations.items[i].operation,
                                statistics->unit_operations[id][i]),
                  triggers, " of FU total", "executions");
    add_share(text, (Use){"TOTAL", triggers}, statistics->cycles, "", "triggers");
    text_append(text, "\n");
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(((const Use *)first)->name, ((const Use *)second)->name);
}

static void add_operations(Text *text, const Machine *machine, const Statistics *statistics)
{
    Use *uses = ARENA_NEW(text->arena, Use, machine->operations.count);
    for (OperationId id = 0; id < machine->operations.count; id++)
        uses[id] = operation_use(text, machine, id, statistics->operation_triggers[id]);
    qsort(uses, machine->operations.count, sizeof *uses, compare_names);
    for (uint32_t i = 0; i < machine->operations.count; i++)
        add_share(text, uses[i], statistics->cycles, "", "executions");
}

static uint64_t guard_reads(const Machine *machine, const Statistics *statistics, Terminal tested)
{
    uint64_t reads = 0;
    for (GuardId id = 0; id < machine->guards.count; id++) {
        const Guard *guard = &machine->guards.items[id];
        if ((guard->kind == GUARD_REGISTER || guard->kind == GUARD_PORT) &&
            terminals_coincide(guard_terminal(guard), tested))
            reads += statistics->guard_uses[id];
    }
    return reads;
}

static void add_port_guards(Text *text, const Machine *machine, const Statistics *statistics,
                            const Unit *unit)
{
    size_t start = text->length;
    ARRAY_EACH (port, unit->ports) {
        uint64_t reads = guard_reads(machine, statistics, (Terminal){.kind = TERMINAL_PORT, .port = *port});
        if (reads && text->length == start)
            text_format(text, "\n%s:\n", unit->name);
        if (reads)
            text_format(text, "%-15s: %" PRIu64 " reads\n", machine->ports.items[*port].name, reads);
    }
}

typedef struct {
    uint64_t reads, guard_reads, writes;
} Accesses;

static void add_accesses(Text *text, const RegisterFile *file, const char *name, Accesses accesses)
{
    text_format(text, "%-15s %-14s ", name, arena_format(text->arena, "%" PRIu64 " reads,", accesses.reads));
    if (!file->is_immediate_unit)
        text_format(text, "%-19s ",
                    arena_format(text->arena, "%" PRIu64 " guard reads,", accesses.guard_reads));
    text_format(text, "%" PRIu64 " writes\n", accesses.writes);
}

static void add_file(Text *text, const Machine *machine, const Statistics *statistics, FileId id)
{
    const RegisterFile *file = &machine->files.items[id];
    uint32_t used = 0;
    Accesses total = {0};
    text_format(text, "%s:\n", file->name);
    for (uint32_t index = 0; index < file->size; index++) {
        Accesses own = {statistics->register_read_counts[id][index],
                        guard_reads(machine, statistics,
                                    (Terminal){.kind = TERMINAL_REGISTER, .file = id, .index = index}),
                        statistics->register_write_counts[id][index]};
        if (!own.reads && !own.writes && !own.guard_reads)
            continue;
        used++;
        total = (Accesses){total.reads + own.reads, total.guard_reads + own.guard_reads,
                           total.writes + own.writes};
        add_accesses(text, file, arena_format(text->arena, "%u", index), own);
    }
    if (!file->is_immediate_unit)
        add_accesses(text, file, "TOTAL", total);
    text_format(text, "TOTAL %u registers used\n\n", used);
}

void utilisation_format(const Machine *machine, const Statistics *statistics, Text *text)
{
    text_append(text, "\nutilizations\n------------\n\nbuses:\n\n");
    for (BusId id = 0; id < machine->buses.count; id++)
        add_share(text, (Use){machine->buses.items[id].name, statistics->bus_moves[id]}, statistics->cycles,
                  "", "writes");
    text_append(text, "\nsockets:\n\n");
    for (SocketId id = 0; id < machine->sockets.count; id++)
        add_share(text, (Use){machine->sockets.items[id].name, statistics->socket_moves[id]},
                  statistics->cycles, "", "writes");
    text_append(text, "\noperations executed in function units:\n\n");
    for (UnitId id = 0; id < machine->units.count; id++)
        add_unit(text, machine, statistics, id);
    text_append(text, "\noperations:\n\n");
    add_operations(text, machine, statistics);
    text_append(text, "\nFU port guard accesses:\n");
    ARRAY_EACH (unit, machine->units)
        add_port_guards(text, machine, statistics, unit);
    text_append(text, "\nregister accesses:\n\n");
    FileId id = 0;
    for (; id < machine->files.count && !machine->files.items[id].is_immediate_unit; id++)
        add_file(text, machine, statistics, id);
    text_append(text, "\nimmediate unit accesses:\n\n");
    for (; id < machine->files.count; id++)
        add_file(text, machine, statistics, id);
}
