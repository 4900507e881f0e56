/* Most values in ports are never read again, and a block need not store those. */
#ifndef SIM_ENGINE_LIVENESS_H
#define SIM_ENGINE_LIVENESS_H
#include "program/program.h"

/* False only if no run can read what the port holds after the instruction at `address`, given that no
 * hardware loop is active. NO_ID stands for any address, in a loop or not. */
bool port_may_be_read(const Program *program, PortId port, uint32_t address);
#endif
