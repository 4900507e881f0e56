/* What is worth trying next on a machine, judged by how its programs used it. */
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
    double emulated_share;    /* of the cycles: those that go into emulating what it adds */
} Change;
typedef ARRAY(Change) ChangeArray;

/* growth.c: changes that should save cycles. */
void changes_propose_growth(Arena *arena, const Measurement *measured, ChangeArray *changes);
/* For a machine that has got vector units since `base`: the edits that give `base` only those of their
 * operations that the code has. NULL for any other machine, or if the code has none. */
const char *changes_list_used_vectors(Arena *arena, const Machine *base, const Usage *written);
/* trimming.c: changes that should save area. */
void changes_propose_trimming(Arena *arena, const Measurement *measured, ChangeArray *changes);
/* timing.c: other latencies and delay slots. Only for a search by time, since shorter ones cost no cycles. */
void changes_propose_timing(Arena *arena, const Measurement *measured, ChangeArray *changes);
/* The steps that remove each part that the code never names, the large parts first. */
StringArray changes_list_unused(Arena *arena, const Usage *written);

/* changes.c */
/* A change of one step. */
Change change_create(Arena *arena, const char *title, const char *edits, Effect guess);
/* Applies the steps that leave a machine that can run C. Returns their edits; "" if there were none. */
const char *changes_apply(Arena *arena, const Adf *base, StringArray steps, Adf *result);
#endif
