/* How much code uses each part of its machine. A squashed move counts, since it takes its bus and ports too.
 * All counts lie in one array, so that usages can be added and stored. */
#ifndef SUITE_USAGE_H
#define SUITE_USAGE_H
#include "program/program.h"

typedef struct {
    const Machine *machine;
    uint64_t *counts; /* all that the members below point to */
    size_t count;

    uint64_t *cycles;
    uint64_t *full_cycles; /* in which no bus was free */
    uint64_t *long_immediates;
    uint64_t *bus_slots;                          /* by BusId: moves, and long immediates that took the bus */
    uint64_t **connections;                       /* [SocketId][BusId] */
    uint64_t *unit_triggers;                      /* by UnitId */
    uint64_t *unit_busy_cycles;                   /* by UnitId: in which it could start nothing else */
    uint64_t **unit_operations;                   /* [UnitId][position in its `operations`] */
    uint64_t *file_reads, *file_writes;           /* by FileId */
    uint64_t *file_full_reads, *file_full_writes; /* by FileId: cycles in which every such port was taken */
    uint64_t *file_registers; /* by FileId: how many are named at all; adding takes the most */
} Usage;

Usage usage_create(Arena *arena, const Machine *machine);
/* Of the instructions from `first` up to `end`, each as often as `runs` says by address, or once if that is
 * NULL. */
Usage usage_count(Arena *arena, const Program *program, uint32_t first, uint32_t end, const uint64_t *runs);
/* Both have machines of the same ADF. */
void usage_add(Usage *total, const Usage *other);
/* `count` as a share of the cycles; 0 if there were none. */
double usage_share(const Usage *usage, uint64_t count);
/* The moves over the port's sockets. */
uint64_t usage_of_port(const Usage *usage, PortId id);

uint32_t file_port_count(const Machine *machine, FileId file, SocketDirection direction);
#endif
