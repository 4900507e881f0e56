/* What OpenASIP's processor generator, ProGe, demands of a machine. */
#ifndef RTL_PROGE_H
#define RTL_PROGE_H
#include "machine/machine.h"

/* Adds an error, with the edit that mends it, for each thing that ProGe's decoder generator refuses. */
bool proge_check_machine(const Machine *machine, Diagnostics *diagnostics);
#endif
