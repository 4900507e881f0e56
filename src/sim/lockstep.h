/* ENGINE_RTL: the machine's Verilog runs beside the interpreter, in a process of its own, and tells what is
 * on each bus in each cycle. The first difference is a fault. */
#ifndef SIM_LOCKSTEP_H
#define SIM_LOCKSTEP_H
#include "sim/simulator.h"

typedef struct Lockstep Lockstep;

/* After the host is open. Does nothing for another engine. */
bool lockstep_open(Simulator *simulator, Diagnostics *diagnostics);
/* Accepts NULL. */
void lockstep_close(Lockstep *lockstep);
/* Each sets the outcome if the hardware differs: in the cycle that runs next, or in how the run has ended. */
bool lockstep_compare_cycle(Simulator *simulator);
void lockstep_compare_end(Simulator *simulator);
#endif
