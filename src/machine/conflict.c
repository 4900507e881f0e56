#include "machine/conflict.h"

static bool overlap(uint64_t start, uint32_t cycles, uint64_t other_start, uint32_t other_cycles)
{
    return cycles && other_cycles && start < other_start + other_cycles && other_start < start + cycles;
}

bool unit_operations_share_resource(const UnitOperation *earlier, const UnitOperation *later,
                                    uint32_t distance_cycles)
{
    ARRAY_EACH (held, earlier->resources)
        ARRAY_EACH (wanted, later->resources)
            if (held->resource == wanted->resource &&
                overlap(held->start_cycle, held->cycles, (uint64_t)wanted->start_cycle + distance_cycles,
                        wanted->cycles))
                return true;
    return false;
}

bool unit_operations_share_port(const UnitOperation *earlier, const UnitOperation *later,
                                uint32_t distance_cycles)
{
    ARRAY_EACH (held, earlier->operands)
        ARRAY_EACH (wanted, later->operands)
            if (held->port == wanted->port &&
                overlap(held->start_cycle, held->cycles, (uint64_t)wanted->start_cycle + distance_cycles,
                        wanted->cycles))
                return true;
    return false;
}
