/* Whether two operations of a unit, triggered so far apart, hold the same thing in one cycle. */
#ifndef MACHINE_CONFLICT_H
#define MACHINE_CONFLICT_H
#include "machine/machine.h"

bool unit_operations_share_resource(const UnitOperation *earlier, const UnitOperation *later,
                                    uint32_t distance_cycles);
bool unit_operations_share_port(const UnitOperation *earlier, const UnitOperation *later,
                                uint32_t distance_cycles);
#endif
