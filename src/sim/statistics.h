/* What a run has used of its machine. The engines count only blocks and true guards; the rest is derived
 * here. A squashed move counts for nothing but `squashed_moves` and its guard. */
#ifndef SIM_STATISTICS_H
#define SIM_STATISTICS_H
#include "sim/simulator.h"
#include "sim/stalls.h"

typedef struct {
    uint64_t cycles, stall_cycles; /* the first include the second */
    uint64_t moves, squashed_moves, long_immediates;
    uint64_t operations;                      /* triggered, those of the control unit too */
    uint64_t register_reads, register_writes; /* moves from and to register files, not immediate units */

    uint64_t *instruction_counts; /* by address: the times it ran */
    uint64_t *taken_counts;       /* by address: the times that its jump, branch or call was taken */
    uint64_t **move_counts;       /* [address][position in its `moves`]: the times it was not squashed */

    uint64_t *bus_moves;                /* by BusId */
    uint64_t *socket_moves;             /* by SocketId */
    uint64_t **connection_moves;        /* [SocketId][BusId] */
    uint64_t *port_reads, *port_writes; /* by PortId, of units and files */
    uint64_t *unit_triggers;            /* by UnitId */
    uint64_t **unit_operations;         /* [UnitId][position in its `operations`] */
    uint64_t *operation_triggers;       /* by OperationId */
    uint64_t *file_reads, *file_writes; /* by FileId; an immediate unit's writes are long immediates */
    uint64_t **register_read_counts;    /* [FileId][index] */
    uint64_t **register_write_counts;
    uint64_t *guard_uses; /* by GuardId: moves that it guarded, squashed or not */

    uint64_t
        *stall_counts; /* by address: the cycles for which it was locked. NULL if nothing could take time */
    StallSourceArray stall_sources;
} Statistics;

/* All the cycles of the instruction at that address. */
static inline uint64_t statistics_cycles_at(const Statistics *statistics, uint32_t address)
{
    return statistics->instruction_counts[address] +
           (statistics->stall_counts ? statistics->stall_counts[address] : 0);
}

/* Of the cycles completed so far. The result lives in `arena` and outlasts the simulator. */
Statistics simulator_statistics(Arena *arena, const Simulator *simulator);

/* Appends the JSON document of `ttasim --stats-json`. */
void statistics_format_json(const Program *program, const Statistics *statistics, Text *text);
#endif
