#include "program/image/image.h"

#include "support/bits.h"

#include <inttypes.h>

bool image_create(Arena *arena, uint32_t width_bits, uint64_t row_count, Image *image, Place place,
                  Diagnostics *diagnostics)
{
    if (row_count > IMAGE_LIMIT_BITS / MAX(width_bits, 8))
        return diagnostics_error(diagnostics, place,
                                 "an image may have at most %d MiB, but this one has %" PRIu64
                                 " rows of %u bits",
                                 IMAGE_LIMIT_BITS >> 23, row_count, width_bits);
    *image = (Image){width_bits, (uint32_t)row_count, arena_allocate(arena, row_count, (width_bits + 7) / 8)};
    return true;
}

uint8_t *image_row(const Image *image, uint32_t row)
{
    return image->bytes + (size_t)row * ((image->width_bits + 7) / 8);
}

void row_put(uint8_t *row, uint32_t offset_bits, uint32_t width_bits, uint64_t value)
{
    for (value &= bits_mask(width_bits); value; value >>= 1, offset_bits++)
        row[offset_bits / 8] |= (uint8_t)((value & 1) << offset_bits % 8);
}

uint64_t row_get(const uint8_t *row, uint32_t offset_bits, uint32_t width_bits)
{
    uint64_t value = 0;
    for (uint32_t bit = offset_bits + MIN(width_bits, 64); bit-- > offset_bits;)
        value = value << 1 | (row[bit / 8] >> bit % 8 & 1);
    return value;
}
