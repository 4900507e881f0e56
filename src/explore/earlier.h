/* The designs that another release of tta left in an exploration's folder. */
#ifndef EXPLORE_EARLIER_H
#define EXPLORE_EARLIER_H
#include "support/diagnostics.h"
#include "support/text.h"

typedef struct {
    Text adf;
    uint32_t parent; /* an earlier design; NO_ID if that is not known */
    const char *title, *edits;
} EarlierDesign;
typedef ARRAY(EarlierDesign) EarlierDesigns; /* from number 1: the base is not among them */

/* "designs/0007.adf". */
const char *design_path(Arena *arena, uint32_t number);
/* Reads the designs, with their origins from results.csv, and copies that to results-RELEASE.csv. */
bool earlier_gather(Arena *arena, const char *folder, const char *release, EarlierDesigns *designs,
                    Diagnostics *diagnostics);
#endif
