/* Arithmetic on values of 0 to 64 bits. */
#ifndef SUPPORT_BITS_H
#define SUPPORT_BITS_H
#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

/* Widths above 64 count as 64. */
static inline uint64_t bits_mask(unsigned width_bits)
{
    return width_bits >= 64 ? UINT64_MAX : (UINT64_C(1) << width_bits) - 1;
}

static inline int64_t bits_sign_extend(uint64_t value, unsigned width_bits)
{
    if (width_bits == 0)
        return 0;
    unsigned unused = width_bits >= 64 ? 0 : 64 - width_bits;
    return (int64_t)(value << unused) >> unused;
}

/* The low `width_bits` of `value`, extended with its sign or with zeros. */
static inline uint64_t bits_extend(uint64_t value, unsigned width_bits, bool sign_extends)
{
    return sign_extends ? (uint64_t)bits_sign_extend(value, width_bits) : value & bits_mask(width_bits);
}

/* 0 for 0. */
static inline unsigned bits_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* `alignment` is a power of two. */
static inline uint64_t bits_align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & -alignment;
}
#endif
