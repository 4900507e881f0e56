/* What the bench and the chip share: both put the core among its memories. */
#ifndef RTL_SURROUNDINGS_H
#define RTL_SURROUNDINGS_H
#include "rtl/design.h"

/* Writes the instance `core`, and a wire for each of its ports but `clk`. */
void surroundings_write_core(const Core *core, Text *text);

/* The ports of several channels as Verilog concatenations, the first channel on the right. */
typedef struct {
    uint32_t count, row_bits;
    const char *request, *ready, *address, *write_mask, *write_data;
} Bundle;

void bundle_add(Arena *arena, Bundle *bundle, const Channel *channel, MemoryShape shape);
/* The channels of a space. Also writes the wire `rows_SPACE`, whose parts are their `read_data`. */
Bundle bundle_of_space(const Core *core, SpaceId space, MemoryShape shape, uint32_t mau_bits, Text *text);
#endif
