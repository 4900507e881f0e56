/* A run of steps, with what it tells about guards: a taken jump's guard held, and that of an untaken one did
 * not. A path that needs a guard both ways, with nothing between to change it, cannot happen. What happened
 * before the path is taken to change nothing, so an impossible path is never thought possible for that
 * reason. */
#ifndef PROGRAM_CHECK_PATH_H
#define PROGRAM_CHECK_PATH_H
#include "program/check/flow.h"

typedef struct {
    uint32_t cycle; /* a position in `steps` */
    GuardId guard;
    bool holds;
} GuardFact;

typedef struct {
    Arena *arena;
    const Flow *flow;
    IdArray steps;
    ARRAY(GuardFact) facts;
} Path;

typedef struct {
    uint32_t step_count, fact_count;
} PathMark;

/* Each returns whether the path can still happen. */
/* Makes `step` the last of the path, after the few that must have run before it. */
bool path_start(Path *path, StepId step);
bool path_extend(Path *path, StepId step);
/* Adds that the move, of the last step, is not squashed. */
bool path_assume_executed(Path *path, const Move *move);
/* The same, without adding it. */
bool path_may_execute(Path *path, const Move *move);

static inline PathMark path_mark(const Path *path)
{
    return (PathMark){path->steps.count, path->facts.count};
}

static inline void path_rewind(Path *path, PathMark mark)
{
    path->steps.count = mark.step_count;
    path->facts.count = mark.fact_count;
}
#endif
