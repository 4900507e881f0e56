/* What every emulation routine shares: the machine's word, what the machine can do, and wide products.
 *
 * A routine may use any C operator but the one that it implements; the compiler emulates those in turn. */
#ifndef ARITHMETIC_WORD_H
#define ARITHMETIC_WORD_H
#include <stdbool.h>
#include <stdint.h>
#include <ttaruntime.h>

/* The host's tests set this themselves, to run the code of both widths. */
#ifndef WORD_BITS
#define WORD_BITS (__SIZEOF_POINTER__ * 8)
#endif

#if WORD_BITS == 32
typedef uint32_t Word;
typedef int32_t SignedWord;
typedef uint64_t Pair;
typedef int64_t SignedPair;
#define WORD_ROUTINE(name, operands) __##name##si##operands
#define PAIR_ROUTINE(name, operands) __##name##di##operands
#define HAS_MULTIPLIER (TTA_HAS(mul) || TTA_HAS(mac))
#define HAS_HIGH_MULTIPLIER (TTA_HAS(mulhiu) || TTA_HAS(mulhi))
#define HAS_SHIFTER TTA_HAS(shru)
#define HAS_DIVIDER TTA_HAS(divu)
#else
typedef uint64_t Word;
typedef int64_t SignedWord;
typedef unsigned __int128 Pair;
typedef __int128 SignedPair;
#define WORD_ROUTINE(name, operands) __##name##di##operands
#define PAIR_ROUTINE(name, operands) __##name##ti##operands
#define HAS_MULTIPLIER (TTA_HAS(mul64) || TTA_HAS(mac64))
#define HAS_HIGH_MULTIPLIER false
#define HAS_SHIFTER TTA_HAS(shru64)
#define HAS_DIVIDER TTA_HAS(divu64)
#endif

#define INLINE static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline, cold))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Hides a value from the optimiser, which would otherwise rebuild the very operation that is being emulated.
 */
INLINE Word opaque(Word value)
{
    __asm__("" : "+r"(value));
    return value;
}

INLINE Word high_word(Pair pair)
{
    return (Word)(pair >> WORD_BITS);
}

INLINE Pair make_pair(Word high, Word low)
{
    return (Pair)high << WORD_BITS | low;
}

/* The carry out of the lowest partial product is recovered from the low word, which is usually needed anyway.
 */
INLINE Word multiply_high_word(Word a, Word b)
{
    /* The compiler makes this of whichever high product the machine has. */
    if (HAS_HIGH_MULTIPLIER)
        return high_word((Pair)a * b);
    enum { HALF = WORD_BITS / 2 };
    const Word mask = ((Word)1 << HALF) - 1;
    Word cross = (a & mask) * (b >> HALF);
    Word middle = (a >> HALF) * (b & mask) + (cross & mask) + (~(a * b) >> HALF);
    return (a >> HALF) * (b >> HALF) + (cross >> HALF) + (middle >> HALF);
}

INLINE uint64_t multiply_wide32(uint32_t a, uint32_t b)
{
    return WORD_BITS == 64 ? (uint64_t)a * b : (uint64_t)make_pair(multiply_high_word(a, b), a * b);
}

/* Returns the high half of the product. */
INLINE uint32_t multiply32(uint32_t a, uint32_t b, uint32_t *low)
{
    uint64_t product = multiply_wide32(a, b);
    *low = (uint32_t)product;
    return (uint32_t)(product >> 32);
}

INLINE uint64_t multiply64(uint64_t a, uint64_t b, uint64_t *low)
{
    if (WORD_BITS == 64) {
        *low = a * b;
        return multiply_high_word(a, b);
    }
    uint64_t bottom = multiply_wide32(a, b);
    uint64_t first = multiply_wide32(a >> 32, b) + (bottom >> 32);
    uint64_t second = multiply_wide32(a, b >> 32) + (uint32_t)first;
    *low = second << 32 | (uint32_t)bottom;
    return multiply_wide32(a >> 32, b >> 32) + (first >> 32) + (second >> 32);
}

/* Shifts a value that is not zero until its top bit is set, and returns by how much. */
INLINE int normalise32(uint32_t *value)
{
    int count = 0;
#pragma GCC unroll 5
    for (int step = 16; step; step >>= 1) {
        if (*value < (uint32_t)1 << (32 - step)) {
            *value = HAS_SHIFTER ? *value << step : opaque(*value << step);
            count += step;
        }
    }
    return count;
}

INLINE int normalise64(uint64_t *value)
{
    int count = *value >> 32 ? 0 : 32;
    uint32_t high = count ? *value : *value >> 32, low = count ? 0 : *value;
    int rest = normalise32(&high);
    *value = (uint64_t)(high | low >> 1 >> (31 - rest)) << 32 | (uint32_t)(low << rest);
    return count + rest;
}
#endif
