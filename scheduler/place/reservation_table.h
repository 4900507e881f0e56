/* A schedule in the making: which moves run in which cycle, and which value each register and port holds
 * when. Every change is logged, so a search can try something and take it back. With an interval, cycles that
 * differ by a multiple of it share their resources. */
#ifndef SCHEDULER_PLACE_RESERVATION_TABLE_H
#define SCHEDULER_PLACE_RESERVATION_TABLE_H
#include "scheduler/graph/graph.h"
#include "scheduler/region/schedule.h"

#include <string.h>

/* Both count from 1; 0 is none. */
typedef uint32_t RangeId, TransportId;
enum { UNPLACED = -1000000, FAR_FUTURE = 1000000 };

typedef enum {
    RANGE_PLAIN,
    RANGE_OPERAND,   /* in an input port, from the cycle of its move; no move can read it */
    RANGE_INVARIANT, /* all through a loop */
    RANGE_CARRIED,   /* from the previous iteration; `from` and `to` are its first and last reads */
    RANGE_COMMITTED, /* for the next iteration: readable from `from` to `to`, whatever the rows say */
} RangeKind;

/* A value's range in a location. It holds the cycles from `from` to `to`, and may be prolonged while nothing
 * else needs the location. An open range keeps all later cycles too. */
typedef struct {
    ValueId value;
    LocationId location;
    RangeKind kind;
    int32_t from, to;
    int32_t trigger; /* of a result in its port: the cycle in which its operation started */
    int32_t held_to; /* for the sake of something that is no move */
    uint32_t bits;   /* of the value that it has */
    uint32_t readers, pins;
    TransportId writer; /* 0 for a result or an entry value */
    RangeId next;       /* of the same value */
} LiveRange;

/* A move, or with `form` a long immediate. */
typedef struct {
    ValueId value;
    RangeId source; /* 0 for an immediate */
    LocationId destination;
    SocketId source_socket, destination_socket;
    GuardId guard;
    int32_t cycle;
    BusId bus;
    BusSet buses; /* that could carry it */
    const LongImmediateForm *form;
    VertexId vertex; /* that it triggers, or NO_ID */
    const Alternative *alternative;
    RangeId later_source; /* in a loop, for all iterations but the first: a range in the one before; or 0 */
    GuardId later_guard;  /* likewise, or NO_ID */
    uint32_t is_removed;
    TransportId next; /* of the same value */
} Transport;

typedef struct {
    uint32_t uses_left;
    RangeId ranges;
    RangeId open_range; /* the open range that is sure to serve the uses that are left */
    TransportId transports;
} ValueState;

typedef struct {
    BusSet used, blocked; /* by moves; by the long immediate */
    TransportId long_immediate;
} Slot;

typedef struct {
    void *place;
    uint64_t old;
    uint32_t size;
} Change;

typedef struct {
    const Graph *graph;
    const Target *target;
    Switches switches;
    int32_t interval, horizon;
    uint64_t reciprocal; /* of the interval, times 2 to the 32; 0 if there is none */
    uint32_t row_words, bus_count;
    BusSet all_buses;
    uint32_t socket_rows, resource_rows, edge_row, flight_row; /* after one for each location */
    uint64_t *rows;
    Slot *slots;
    TransportId *bus_moves; /* by slot and bus */
    RangeId *open_ranges;   /* by location */
    ValueState *values;
    int32_t *cycles;         /* by vertex */
    RangeId *pins;           /* by commit */
    TransportId *main_moves; /* by vertex: its trigger, or in a loop its commit's move */
    LiveRange *ranges;
    Transport *transports;
    uint32_t range_count, transport_count, capacity;
    int32_t frontier; /* after the last cycle that holds anything */
    int32_t cost;     /* of the moves so far */
    ARRAY(Change) log;

    /* Not logged. */
    bool *is_bypass_only; /* by value: it need not be saved, since its users come next */
    int64_t effort;       /* counts the moves tried */
    uint32_t relay_count; /* of the copies that the current route has tried */
} ReservationTable;

/* With the entry values in their registers. */
ReservationTable *table_create(Arena *arena, const Graph *graph, int32_t interval);
/* In place/extract.c. Once every vertex is placed. */
const Schedule *table_extract(Arena *arena, const ReservationTable *table);
/* `size` is 4, 8 or 16. */
static inline void table_remember(ReservationTable *table, void *place, uint32_t size)
{
    ARRAY_RESERVE(table->graph->arena, table->log, table->log.count + 2);
    for (uint32_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        Change *change = &table->log.items[table->log.count++];
        change->place = (char *)place + offset;
        change->size = MIN(size, sizeof(uint64_t));
        memcpy(&change->old, (char *)place + offset, MIN(size, sizeof(uint64_t)));
    }
}
#define TABLE_SET(table, place, value)                                                                       \
    (table_remember(table, &(place), sizeof(place)), (void)((place) = (value)))
void table_undo(ReservationTable *table, uint32_t mark);

static inline uint32_t table_mark(const ReservationTable *table)
{
    return table->log.count;
}

static inline bool table_optimises(const ReservationTable *table, uint32_t optimisation)
{
    return table->switches >> optimisation & 1;
}

static inline bool table_is_register(const ReservationTable *table, LocationId location)
{
    return location < table->target->register_count;
}

static inline uint32_t table_slot(const ReservationTable *table, int32_t cycle)
{
    /* A division, by the reciprocal: this is the search's most frequent step. */
    return (uint32_t)cycle -
           (uint32_t)((uint32_t)cycle * table->reciprocal >> 32) * (uint32_t)table->interval;
}

/* Rows of cycles. The first claimed cycle from `from` to `to`, or `to` + 1. */
int32_t row_first_claim(const ReservationTable *table, uint32_t row, int32_t from, int32_t to);
void row_set_span(ReservationTable *table, uint32_t row, int32_t from, int32_t to, bool claims);

static inline uint64_t *row_word(const ReservationTable *table, uint32_t row, uint32_t slot)
{
    return &table->rows[(size_t)row * table->row_words + slot / 64];
}

static inline bool row_has_slot(const ReservationTable *table, uint32_t row, uint32_t slot)
{
    return *row_word(table, row, slot) >> slot % 64 & 1;
}

static inline bool row_is_free(const ReservationTable *table, uint32_t row, int32_t from, int32_t to)
{
    if (from < 0 || to >= table->horizon)
        return false;
    if (from == to)
        return !row_has_slot(table, row, table_slot(table, from));
    return (!table->interval || to - from < table->interval) && row_first_claim(table, row, from, to) > to;
}

static inline void row_set(ReservationTable *table, uint32_t row, int32_t from, int32_t to, bool claims)
{
    if (from < to) {
        row_set_span(table, row, from, to, claims);
    } else if (from == to) {
        uint32_t slot = table_slot(table, from);
        uint64_t *word = row_word(table, row, slot), mask = UINT64_C(1) << slot % 64;
        TABLE_SET(table, *word, claims ? *word | mask : *word & ~mask);
    }
}

/* Live ranges, in place/live_ranges.c. */
bool location_is_free(const ReservationTable *table, LocationId location, int32_t from, int32_t to);
/* For how many cycles from `from` on an open range could count on the location: FAR_FUTURE for good. */
int32_t location_room(const ReservationTable *table, LocationId location, int32_t from);
/* The location is free for those cycles. Returns 0 if the table is full. */
RangeId range_add(ReservationTable *table, ValueId value, LocationId location, RangeKind kind, int32_t from,
                  int32_t to);
/* The first and the last cycle, up to `limit`, in which it can be read. */
int32_t range_first(const ReservationTable *table, const LiveRange *range);
int32_t range_last(const ReservationTable *table, const LiveRange *range, int32_t limit);
bool range_covers(const ReservationTable *table, const LiveRange *range, int32_t cycle);
/* Prolongs it for a read. `holds` is for a reader that is no move. */
void range_read(ReservationTable *table, RangeId id, int32_t cycle, bool holds);
/* Makes it the value's open range. */
void range_open(ReservationTable *table, RangeId id);
void range_close(ReservationTable *table, RangeId id);
/* Removes the copies of the value that nothing reads and whose sources last until `since`. */
void ranges_drop_unread(ReservationTable *table, ValueId value, int32_t since);
/* Counts a use as served. */
void value_consume(ReservationTable *table, ValueId value);

#define RANGES_EACH(id, table, value)                                                                        \
    for (RangeId id = (table)->values[value].ranges; id; id = (table)->ranges[id].next)

/* Moves, in place/transport.c. Each returns 0, changing nothing, if the cycle has no room. */
TransportId transport_move(ReservationTable *table, ValueId value, RangeId source, LocationId destination,
                           int32_t cycle, GuardId guard);
TransportId transport_long_immediate(ReservationTable *table, ValueId value, LocationId destination,
                                     int32_t cycle);
/* A quick test that rules out most moves that would fail. `from` may be NO_ID for any source. */
bool transport_may_fit(const ReservationTable *table, StorageId from, StorageId to, int32_t cycle);
/* Allows the move only those of its buses. */
bool transport_restrict(ReservationTable *table, TransportId id, BusSet buses);
void transport_remove(ReservationTable *table, TransportId id);
#endif
