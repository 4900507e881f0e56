/* A loop on the page: what limits it, and its schedule beside its source. */
#ifndef REPORT_LOOP_VIEW_H
#define REPORT_LOOP_VIEW_H
#include "report/observation.h"

void loop_view_format(const Observation *observation, const CodeLoop *loop, Text *page);
#endif
