/* What is worth trying next on a machine, judged by how its programs used it. Latencies and delay slots are
 * left alone: the cost model knows nothing of the clock rate, so shorter ones would look free. */
#ifndef EXPLORE_CHANGES_H
#define EXPLORE_CHANGES_H
#include "explore/study.h"

/* Natural logarithms of ratios, so that the effects of changes add. */
typedef struct {
    double cycles, area;
} Effect;

typedef struct {
    const char *title; /* "a copy of LSU" */
    StringArray steps; /* edits, each of which may be left out */
    Effect guess;
    IdArray added_operations; /* if that is all that it does */
} Change;
typedef ARRAY(Change) ChangeArray;

/* growth.c: changes that should save cycles. */
void changes_propose_growth(Arena *arena, const Measurement *measured, ChangeArray *changes);
/* trimming.c: changes that should save area. */
void changes_propose_trimming(Arena *arena, const Measurement *measured, ChangeArray *changes);
/* The steps that remove each part that the code never names, the large parts first. */
StringArray changes_list_unused(Arena *arena, const Usage *written);

/* changes.c */
/* A change of one step. */
Change change_create(Arena *arena, const char *title, const char *edits, Effect guess);
/* Applies the steps that leave a machine that can run C. Returns their edits; "" if there were none. */
const char *changes_apply(Arena *arena, const Adf *base, StringArray steps, Adf *result);
#endif
