/* A schedule in the making: which moves run in which cycle, and which value each register and port holds
 * when. Every change is logged, so a search can try something and take it back. With an interval, cycles that
 * differ by a multiple of it share their resources. */
#ifndef SCHEDULER_PLACE_BOARD_H
#define SCHEDULER_PLACE_BOARD_H
#include "scheduler/graph/graph.h"

#include <string.h>

/* Both count from 1; 0 is none. */
typedef uint32_t StayId, TransportId;
enum { UNPLACED = -1000000, FAR_FUTURE = 1000000 };

typedef enum {
    STAY_PLAIN,
    STAY_OPERAND,   /* in an input port, from the cycle of its move; no move can read it */
    STAY_INVARIANT, /* all through a loop */
    STAY_CARRIED,   /* from the previous iteration; `from` and `to` are its first and last reads */
    STAY_COMMITTED, /* for the next iteration: readable from `from` to `to`, whatever the rows say */
} StayKind;

/* A value's stay in a location. It holds the cycles from `from` to `to`, and may be prolonged while nothing
 * else needs the location. An open stay keeps all later cycles too. */
typedef struct {
    ValueId value;
    LocationId location;
    StayKind kind;
    int32_t from, to;
    int32_t held_to; /* for the sake of something that is no move */
    uint32_t bits;   /* of the value that it has */
    uint32_t readers, pins;
    TransportId writer; /* 0 for a result or an entry value */
    StayId next;        /* of the same value */
} Stay;

/* A move, or with `form` a long immediate. */
typedef struct {
    ValueId value;
    StayId source; /* 0 for an immediate */
    LocationId destination;
    SocketId source_socket, destination_socket;
    GuardId guard;
    int32_t cycle;
    BusId bus;
    BusSet buses; /* that could carry it */
    const LongForm *form;
    TaskId task; /* that it triggers, or NO_ID */
    const Way *way;
    StayId later_source; /* in a loop, for all iterations but the first: a stay in the one before; or 0 */
    GuardId later_guard; /* likewise, or NO_ID */
    uint32_t is_removed;
    TransportId next; /* of the same value */
} Transport;

typedef struct {
    uint32_t uses_left;
    StayId stays;
    StayId keeper; /* the open stay that is sure to serve the uses that are left */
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
    uint32_t switches;
    int32_t interval, horizon;
    uint64_t reciprocal; /* of the interval, times 2 to the 32; 0 if there is none */
    uint32_t row_words, bus_count;
    BusSet all_buses;
    uint32_t socket_rows, resource_rows, edge_row, flight_row; /* after one for each location */
    uint64_t *rows;
    Slot *slots;
    TransportId *riders; /* by slot and bus */
    StayId *open_stays;  /* by location */
    ValueState *values;
    int32_t *cycles;         /* by task */
    StayId *pins;            /* by commit */
    TransportId *main_moves; /* by task: its trigger, or in a loop its commit's move */
    Stay *stays;
    Transport *transports;
    uint32_t stay_count, transport_count, capacity;
    int32_t frontier; /* after the last cycle that holds anything */
    int32_t cost;     /* of the moves so far */
    ARRAY(Change) log;

    /* Not logged. */
    bool *is_risked;      /* by value: it need not be saved, since its users come next */
    int64_t effort;       /* counts the moves tried */
    uint32_t relay_count; /* of the copies that the current route has tried */
} Board;

/* With the entry values in their registers. */
Board *board_create(Arena *arena, const Graph *graph, int32_t interval);
/* `size` is 4, 8 or 16. */
static inline void board_remember(Board *board, void *place, uint32_t size)
{
    ARRAY_RESERVE(board->graph->arena, board->log, board->log.count + 2);
    for (uint32_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        Change *change = &board->log.items[board->log.count++];
        change->place = (char *)place + offset;
        change->size = MIN(size, sizeof(uint64_t));
        memcpy(&change->old, (char *)place + offset, MIN(size, sizeof(uint64_t)));
    }
}
#define BOARD_SET(board, place, value)                                                                       \
    (board_remember(board, &(place), sizeof(place)), (void)((place) = (value)))
void board_undo(Board *board, uint32_t mark);

static inline uint32_t board_mark(const Board *board)
{
    return board->log.count;
}

static inline bool board_optimises(const Board *board, uint32_t optimisation)
{
    return board->switches & optimisation;
}

static inline bool board_is_register(const Board *board, LocationId location)
{
    return location < board->target->register_count;
}

static inline uint32_t board_slot(const Board *board, int32_t cycle)
{
    /* A division, by the reciprocal: this is the search's most frequent step. */
    return (uint32_t)cycle -
           (uint32_t)((uint32_t)cycle * board->reciprocal >> 32) * (uint32_t)board->interval;
}

/* Rows of cycles. The first claimed cycle from `from` to `to`, or `to` + 1. */
int32_t row_first_claim(const Board *board, uint32_t row, int32_t from, int32_t to);
void row_set_span(Board *board, uint32_t row, int32_t from, int32_t to, bool claims);

static inline uint64_t *row_word(const Board *board, uint32_t row, uint32_t slot)
{
    return &board->rows[(size_t)row * board->row_words + slot / 64];
}

static inline bool row_has_slot(const Board *board, uint32_t row, uint32_t slot)
{
    return *row_word(board, row, slot) >> slot % 64 & 1;
}

static inline bool row_is_free(const Board *board, uint32_t row, int32_t from, int32_t to)
{
    if (from < 0 || to >= board->horizon)
        return false;
    if (from == to)
        return !row_has_slot(board, row, board_slot(board, from));
    return (!board->interval || to - from < board->interval) && row_first_claim(board, row, from, to) > to;
}

static inline void row_set(Board *board, uint32_t row, int32_t from, int32_t to, bool claims)
{
    if (from < to) {
        row_set_span(board, row, from, to, claims);
    } else if (from == to) {
        uint32_t slot = board_slot(board, from);
        uint64_t *word = row_word(board, row, slot), mask = UINT64_C(1) << slot % 64;
        BOARD_SET(board, *word, claims ? *word | mask : *word & ~mask);
    }
}

/* Stays, in place/stay.c. */
bool location_is_free(const Board *board, LocationId location, int32_t from, int32_t to);
/* For how many cycles from `from` on an open stay could count on the location: FAR_FUTURE for good. */
int32_t location_room(const Board *board, LocationId location, int32_t from);
/* The location is free for those cycles. Returns 0 if the board is full. */
StayId stay_add(Board *board, ValueId value, LocationId location, StayKind kind, int32_t from, int32_t to);
/* The first and the last cycle, up to `limit`, in which it can be read. */
int32_t stay_first(const Board *board, const Stay *stay);
int32_t stay_last(const Board *board, const Stay *stay, int32_t limit);
bool stay_covers(const Board *board, const Stay *stay, int32_t cycle);
/* Prolongs it for a read. `holds` is for a reader that is no move. */
void stay_read(Board *board, StayId id, int32_t cycle, bool holds);
/* Makes it the value's keeper. */
void stay_open(Board *board, StayId id);
void stay_close(Board *board, StayId id);
/* Removes the copies of the value that nothing reads and whose sources last until `since`. */
void stays_drop_unread(Board *board, ValueId value, int32_t since);
/* Counts a use as served. */
void value_consume(Board *board, ValueId value);

#define STAYS_EACH(id, board, value)                                                                         \
    for (StayId id = (board)->values[value].stays; id; id = (board)->stays[id].next)

/* Moves, in place/transport.c. Each returns 0, changing nothing, if the cycle has no room. */
TransportId transport_move(Board *board, ValueId value, StayId source, LocationId destination, int32_t cycle,
                           GuardId guard);
TransportId transport_long_immediate(Board *board, ValueId value, LocationId destination, int32_t cycle);
/* A quick test that rules out most moves that would fail. `from` may be NO_ID for any source. */
bool transport_may_fit(const Board *board, StationId from, StationId to, int32_t cycle);
/* Allows the move only those of its buses. */
bool transport_restrict(Board *board, TransportId id, BusSet buses);
void transport_remove(Board *board, TransportId id);
#endif
