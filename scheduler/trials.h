/* Choices that are made by scheduling each candidate and comparing the cycles. */
#ifndef SCHEDULER_TRIALS_H
#define SCHEDULER_TRIALS_H
#include "scheduler/module/function.h"

/* Sets the `strategies` of the functions, whose callees are scheduled. They live in `arena`. */
void trials_choose_strategies(Arena *arena, const Backend *backend, FunctionArray functions);
#endif
