/* Runs scheduled moves on numbered values, to see whether two versions of some code leave the same state. A
 * value's number is a hash of all that it was made from. */
#ifndef SCHEDULER_OVERLAP_REPLAY_H
#define SCHEDULER_OVERLAP_REPLAY_H
#include "scheduler/emit/layout.h"

/* A replay takes so many cycles of history for guards, results in flight, accesses and facts. */
enum { REPLAY_HISTORY = 4, REPLAY_RESULT_LIMIT = 48, REPLAY_ACCESS_LIMIT = 64, REPLAY_FACT_LIMIT = 8 };

typedef struct {
    uint64_t number;
    uint64_t condition; /* names its bit 0, whatever is known about guards */
} Content;

typedef struct {
    uint64_t condition;
    bool holds;
} Fact;

/* What a path tells about conditions. */
typedef struct {
    Fact items[REPLAY_FACT_LIMIT];
    uint32_t count;
} Facts;

/* The part of a replay that is the same for the whole function. */
typedef struct {
    const Function *function;
    LocationId *tested; /* by guard: the location that it shows, or NO_ID */
    IdArray guarding;   /* those locations */
    IdArray unlatched;
    bool has_barriers;
} ReplayModel;

typedef struct {
    LocationId port;
    int32_t cycle; /* in which it can be read */
    Content content;
    Content guard; /* all 0 if it surely lands */
    bool is_copy;
} Result;

typedef struct {
    const Step *step;
    uint64_t number;
} Store;

typedef struct {
    const ReplayModel *model;
    Facts facts;
    int32_t cycle;
    Content *contents;          /* by location */
    Content *history;           /* by cycle modulo REPLAY_HISTORY and position in `guarding` */
    bool *is_copied;            /* by location: a copied move has written it */
    const RegisterSet *live_in; /* where the copied moves begin */
    Result results[REPLAY_RESULT_LIMIT];
    Store stores[REPLAY_ACCESS_LIMIT];
    uint32_t result_count, store_count;
    uint64_t effects, order; /* the sum of all; the chain of those whose order matters */
    bool has_failed;         /* two results met in a port, an empty port was read, or a limit was passed */
} Replay;

typedef enum { GUARD_FAILS, GUARD_HOLDS, GUARD_UNKNOWN } GuardState;

/* Returns NULL if the machine's guards are too slow for a replay. */
const ReplayModel *replay_model(Arena *arena, const Function *function);
Replay *replay_create(Arena *arena, const ReplayModel *model);
/* Begins anew, with a value of its own in each location. */
void replay_start(Replay *replay, Facts facts, const RegisterSet *live_in);
/* Gives each location a value of its own again; results in flight go on. */
void replay_forget(Replay *replay);
void replay_assign(Replay *replay, const Replay *other);
/* One cycle. The moves from `first_copy` on are copied from another region. Each move's `cycle` is its name:
 * it differs from that of any other move, and is the same in every replay. */
void replay_step(Replay *replay, ScheduledMoveArray moves, uint32_t first_copy);
/* The condition that the guard tests in the present cycle. */
uint64_t replay_condition(const Replay *replay, GuardId guard);
GuardState replay_guard(const Replay *replay, GuardId guard);
/* The number of what the move would read in the present cycle. */
uint64_t replay_source(const Replay *replay, const ScheduledMove *move);
#endif
