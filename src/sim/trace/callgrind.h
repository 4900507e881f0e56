/* The profile that KCachegrind and callgrind_annotate read. */
#ifndef SIM_TRACE_CALLGRIND_H
#define SIM_TRACE_CALLGRIND_H
#include "sim/statistics.h"
#include "sim/trace/calls.h"

/* Appends the cycles of each instruction and call. A call that has not returned counts until now. */
void callgrind_format(const Calls *calls, const Statistics *statistics, Text *text);
#endif
