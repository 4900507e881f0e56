/* The pages of `tta report` and `tta explore`. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H
#include "explore/explore.h"

/* The study has begun on the machine. Code that is scheduled already gets no suggestions. */
bool report_format(const Study *study, const Adf *adf, uint32_t suggestion_limit, Text *page,
                   Diagnostics *diagnostics);
/* front_page.c */
void report_format_exploration(const Exploration *exploration, Text *page);
#endif
