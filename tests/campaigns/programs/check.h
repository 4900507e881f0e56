/* These programs print the same on the host and on every machine, whatever its word and byte order. */
#ifndef CHECK_H
#define CHECK_H
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static volatile uint32_t random_state = 0x2545f491;
static uint32_t checksum;

static NOINLINE uint32_t random32(void)
{
    uint32_t x = random_state;
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
    return random_state = x;
}

/* Of any size, and of either sign. */
static inline uint64_t random64(void)
{
    uint64_t value = random32();
    value = value << 32 | random32();
    uint32_t shape = random32();
    value >>= shape & 63;
    return shape & 64 ? -value : value;
}

static NOINLINE void mix(uint64_t value)
{
    checksum = (checksum << 5) + checksum + (uint32_t)value;
    checksum = (checksum << 3 | checksum >> 29) ^ (uint32_t)(value >> 32);
}

/* Prints the checksum of what was mixed since the last report. */
static NOINLINE void report(const char *topic)
{
    printf("%s %08x\n", topic, (unsigned)checksum);
    checksum = 0;
}

/* Hides a number from the optimiser. */
static inline int unknown(int value)
{
    volatile int copy = value;
    return copy;
}
#endif
