/* Traces that have an entry for each cycle. They write to streams, since they may outgrow the memory. */
#ifndef SIM_TRACE_WAVES_H
#define SIM_TRACE_WAVES_H
#include "sim/inspect.h"

/* A line: the cycle, then each bus's value in hex, with commas. A bus that carries nothing shows 0. */
void bus_trace_write(const Machine *machine, const Cycle *cycle, FILE *stream);

/* A value change dump, with one unit of time for each cycle. */
typedef struct Vcd Vcd;
/* Writes the declarations: the address, the buses, the ports of units and the registers that the program
 * names. */
Vcd *vcd_create(Arena *arena, const Program *program, FILE *stream);
/* The simulator must be about to run that cycle. */
void vcd_write(Vcd *vcd, const Simulator *simulator, const Cycle *cycle);
/* Gives the last cycle its length. */
void vcd_finish(Vcd *vcd, uint64_t cycles);
#endif
