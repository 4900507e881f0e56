/* The text of `info proc stats`, laid out as the scripts of OpenASIP's users parse it. */
#ifndef SIM_DEBUGGER_UTILISATION_H
#define SIM_DEBUGGER_UTILISATION_H
#include "sim/statistics.h"

/* Appends it. A part that was never used has no line. */
void utilisation_format(const Machine *machine, const Statistics *statistics, Text *text);
#endif
