/* Changes to a machine, each measured by compiling and running the programs on the changed machine. */
#ifndef REPORT_SUGGESTIONS_H
#define REPORT_SUGGESTIONS_H
#include "explore/study.h"
#include "report/observation.h"

typedef struct {
    const char *title, *edits;
    const char *module_name, *module; /* the .opp file that the edits need; or NULL */
    const char *operation;            /* that the module defines */
    uint32_t twin; /* the position of the suggestion of a base operation that computes the same; or NO_ID */
    bool leads;    /* it replaces an emulation that takes much of the time */
    Measurement measured;
} Suggestion;
typedef ARRAY(Suggestion) SuggestionArray;

/* Tries at most `limit`. The study has begun on `base`, and has an observation for each of its programs. */
bool suggestions_measure(Arena *arena, const Study *study, const Adf *base, const Observation *observations,
                         uint32_t limit, SuggestionArray *suggestions, Diagnostics *diagnostics);
void suggestions_format(const Study *study, SuggestionArray suggestions, Text *page);
#endif
