/* Lets the first instructions of a region run beside the last of those that lead to it. */
#ifndef SCHEDULER_OVERLAP_DELAY_SLOTS_H
#define SCHEDULER_OVERLAP_DELAY_SLOTS_H
#include "scheduler/emit/layout.h"

/* Changes the layouts of the function's regions, and sets each one's `code.skipped`. */
void overlap_regions(Function *function);
#endif
