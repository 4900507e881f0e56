/* How long logic takes, in nanoseconds of the OSU 0.18 um cells. Only the ratios matter for pipelining. */
#ifndef RTL_CIRCUIT_DELAY_H
#define RTL_CIRCUIT_DELAY_H
#include "rtl/circuit/netlist.h"

/* Whether it takes no gates, or only inverters, which synthesis folds into their neighbours. */
bool net_is_wiring(const Net *net);
/* From an operand of wiring or logic to its result. */
double net_delay(const Net *net, uint32_t operand);
/* Of a sum or difference: from the lowest of so many bits to the highest. */
double net_carry_delay(const Net *net, uint32_t bits);
/* The longest delay to the net from a register or an input of its module. Its wires must have drivers. */
double net_depth(Net *net);
#endif
