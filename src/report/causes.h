/* What the machine lacks, or has in vain: the causes that no busy resource shows. */
#ifndef REPORT_CAUSES_H
#define REPORT_CAUSES_H
#include "explore/study.h"
#include "report/observation.h"

/* Appends nothing if nothing worth naming is emulated. */
void causes_format_emulation(const Measurement *base, const Observation *observations, uint32_t count,
                             Text *page);
/* The custom operations of the machine that a program does not use, with the compiler's reasons. */
void causes_format_unselected(const Observation *observations, uint32_t count, Text *page);
#endif
