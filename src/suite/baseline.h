/* The accepted cycles and size of each case of a suite: a sorted table, one case a line. */
#ifndef SUITE_BASELINE_H
#define SUITE_BASELINE_H
#include "support/diagnostics.h"
#include "support/map.h"

typedef struct {
    const char *machine, *program;
    uint64_t cycles, instructions;
} BaselineRow;
typedef ARRAY(BaselineRow) BaselineRowArray;

typedef struct {
    BaselineRowArray rows;
    Map positions;
} Baseline;

/* A missing file is an empty baseline. */
bool baseline_load(Arena *arena, const char *path, Baseline *baseline, Diagnostics *diagnostics);
/* NULL if there is none. */
const BaselineRow *baseline_find(const Baseline *baseline, const char *machine, const char *program);
/* Sets these rows in the file as it is now, so that those of another process stay. */
bool baseline_update(Arena *arena, const char *path, BaselineRowArray rows, Diagnostics *diagnostics);
#endif
