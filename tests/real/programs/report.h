/* What the programs here share: seeded input, and a line of output for each result. */
#include <stdint.h>
#include <stdio.h>

static inline uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

static inline void report(const char *name, const void *bytes, size_t length)
{
    uint32_t hash = 2166136261u;
    for (size_t index = 0; index < length; index++)
        hash = (hash ^ ((const uint8_t *)bytes)[index]) * 16777619;
    printf("%s: %u bytes, %08x\n", name, (unsigned)length, (unsigned)hash);
}
