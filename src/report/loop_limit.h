/* What keeps a loop from being faster. */
#ifndef REPORT_LOOP_LIMIT_H
#define REPORT_LOOP_LIMIT_H
#include "report/observation.h"

/* What the compiler said of a loop that it scheduled as one block. */
typedef struct {
    int interval, resource_bound, recurrence_bound;
    const char *resource;
    const char *recurrence; /* its chain of operations, or NULL */
} LoopBounds;

/* Returns false unless it is the remark on such a loop. */
bool loop_bounds_read(Arena *arena, const char *remark, LoopBounds *bounds);
/* Appends the headline. `usage` is the loop's; `bounds` may be NULL. */
void loop_limit_format(const Observation *observation, const CodeLoop *loop, const Usage *usage,
                       const LoopBounds *bounds, Text *page);
#endif
