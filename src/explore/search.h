/* Chooses the next designs: a local search from the Pareto front, steered in turn by several goals.
 *
 * Each change comes with a guess of its effect, from how busy the parts were. Once a change has been measured
 * anywhere, that measurement takes over. The search tries the untried change, of any design on the front,
 * that promises the best value of the present goal, together with others that are known to serve that goal.
 */
#ifndef EXPLORE_SEARCH_H
#define EXPLORE_SEARCH_H
#include "explore/explore.h"

typedef struct Search Search;

typedef struct {
    uint32_t parent; /* NO_ID only for a design that the search did not choose */
    const char *title;
    StringArray steps;
    const char *lesson; /* the title of the change that the trial teaches about */
    Effect known;       /* of the other changes */
} Trial;

Search *search_create(Arena *arena, const ExploreOptions *options);
/* Designs are added in the order of their numbers. `trial` is NULL for the base. */
void search_add(Search *search, const Trial *trial, const Measurement *measured);
/* Returns false if nothing is left to try. */
bool search_next(Search *search, Trial *trial);
/* What the search shortens: the cycles, or the run time. */
double search_duration(const ExploreOptions *options, const Measurement *measured);
#endif
