/* Searches the machines near a base for those that trade cycles against area best.
 *
 * The search is a function of its options and of the measurements, and not of the budget or the order in
 * which jobs end. So an exploration resumes by starting again, and finding its measurements in the store. */
#ifndef EXPLORE_EXPLORE_H
#define EXPLORE_EXPLORE_H
#include "explore/changes.h"

typedef struct {
    const char *adf_path; /* from the exploration's folder */
    uint32_t parent;      /* NO_ID for the base, which is design 0, and where it is not known */
    const char *title;    /* of the changes from the parent */
    const char *edits;
    const char *summary; /* of its parts */
    const char *status, *message;
    bool is_ok, is_within_limits, is_on_front;
    bool is_unexpected; /* as in Measurement */
    uint64_t cycles, instructions;
    double area, energy;
    uint32_t instruction_bits;
    double core_area, data_memory_area, period_ns;
    double duration; /* what the front weighs against area: the cycles, or the run time in nanoseconds */
    double synthesised_core_area, synthesised_period_ns; /* 0 unless confirmed */
} Design;

typedef struct {
    const char *folder;
    const Study *study;
    bool ranks_by_time;
    ARRAY(Design) designs;
} Exploration;

typedef struct {
    const char *folder;
    uint32_t budget;     /* designs, the base among them */
    uint32_t batch_size; /* designs that are chosen before any of them is measured */
    uint64_t seed;
    double most_area, most_cycles; /* 0: no limit */
    bool ranks_by_time;            /* in place of cycles; latencies and delay slots then vary too */
    bool confirms_front;           /* by synthesis, in the end */
    /* Called after each batch, when results.csv has been written. Returns false after an error. */
    bool (*on_progress)(void *context, const Exploration *exploration);
    void *context;
} ExploreOptions;

/* The study has its codes, model and runner. */
bool explore(Arena *arena, Study *study, const Adf *base, const ExploreOptions *options,
             Exploration *exploration, Diagnostics *diagnostics);

/* confirm.c: synthesises each design of the front. */
bool exploration_confirm_front(Exploration *exploration, Diagnostics *diagnostics);

/* results.c */
/* Sets `is_on_front` of each design that is within the limits, and that no other such design beats. */
void exploration_mark_front(Exploration *exploration);
/* The numbers of those designs, the fastest first. */
IdArray exploration_front(Arena *arena, const Exploration *exploration);
void exploration_format_csv(const Exploration *exploration, Text *text);
/* "6 buses, 5 units, 32 registers". */
const char *machine_summary(Arena *arena, const Machine *machine);
#endif
