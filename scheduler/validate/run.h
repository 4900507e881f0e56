/* A run of the IR beside one finished path of the code. */
#ifndef SCHEDULER_VALIDATE_RUN_H
#define SCHEDULER_VALIDATE_RUN_H
#include "scheduler/validate/replay.h"

/* What the run has made of an event. */
typedef struct {
    TermId guard, first_input; /* settled */
    TermId unexplained;        /* where it runs, and no step so far asks for it */
    bool is_used;
    uint8_t safety; /* LOAD_IS_SAFE and LOAD_IS_UNSAFE, by the steps that it serves */
} EventUse;

/* Where the run is, for questions about order. */
typedef struct {
    NodeId node;
    uint32_t barriers;
    uint32_t trip;       /* the edges into loop headers so far */
    uint32_t first_trip; /* from which on all of them said that trips are independent */
} Moment;

/* A step that touches memory or state, and the event that performs it. */
typedef struct {
    const Step *step; /* of a copy from the next region: NULL until that region's paths have shown it */
    Moment moment;
    OperationId operation;
    TermId guard, address; /* which is undefined if it is not known */
    uint32_t event, cycle;
    uint32_t latest_cycle; /* of it and all before it */
    uint32_t
        twin_of; /* if the event is only taken to equal that of the step: the cycle of that; else NO_ID */
    bool is_copy;
} Access;

typedef struct {
    const Step *step;
    TermId term;
} Result;

typedef struct {
    TermId from, to;
} Renaming;

typedef struct Run {
    Replay *replay;
    Terms *terms;
    Path path;
    TermId facts;
    TermId *registers, *transients;
    Moment moment;
    uint32_t first_step; /* in the node where it starts */

    EventUse *uses;             /* by event */
    uint32_t first_unexplained; /* no event before it has anything left to explain */
    ARRAY(Access) accesses;
    ARRAY(Renaming) renamings; /* of loads that give what an earlier one gave */
    TermId oldest_renamed;
    uint32_t version; /* of the renamings */
    bool must_restart;
    bool lacks_load; /* one of the IR's has found no event */

    ARRAY(Result) results; /* on a path with a loop */
    IdArray trip_starts;   /* in `results`, for the loop at hand */
    NodeId header;         /* of that loop, or NO_ID */
    bool began_at_header, has_counted;
    uint32_t trip_count;        /* if a branch was settled by it; else 0 */
    uint32_t last_counted_trip; /* in which that last happened */
} Run;

/* events.c */
/* To be called whenever the path has a new fact. */
void run_refresh(Run *run);
/* The simplest form of a term on this path. */
TermId run_settle(Run *run, TermId term);
bool run_covers(Run *run, TermId expected, TermId actual, TermId guard);
/* Finds the event that performs the step, and sets the outputs if the operation has state. */
bool run_perform(Run *run, const Step *step, TermId guard, const TermId *inputs, TermId *outputs);
/* The same for an event of the next region's first instructions. */
bool run_perform_copy(Run *run, uint32_t region, const Event *original);
/* Whether the code has no effect beyond those performed. If so, notes which loads were not asked for. */
bool run_finish_events(Run *run);

/* order.c */
/* The first access before the `latest`, in the IR, whose event comes too late for it; or NULL. */
const Access *run_find_conflict(Run *run, const Access *latest, bool heeds_twins);

/* repetition.c */
/* After a run that agreed: marks the path's loops whose state has repeated. */
void run_prove_loops(Run *run);
#endif
