/* Words as runs of bytes in memory. */
#ifndef CORE_BYTES_H
#define CORE_BYTES_H
#include <stdbool.h>
#include <stdint.h>
#include <ttaruntime.h>

typedef uintptr_t __attribute__((may_alias)) Word;

#define IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
/* Whether to spend code, and shifts by a variable count, on words that a run of bytes does not start. */
#define USES_SHIFTED_WORDS (!TTA_PROGRAM(is_small) && (sizeof(Word) == 8 ? TTA_HAS(shru64) : TTA_HAS(shru)))

static inline bool is_aligned(uintptr_t bits)
{
    return (bits & (sizeof(Word) - 1)) == 0;
}

/* Each moves the bytes of a word towards higher, or lower, addresses. */
static inline Word towards_end(Word word, unsigned bits)
{
    return IS_BIG_ENDIAN ? word >> bits : word << bits;
}

static inline Word towards_start(Word word, unsigned bits)
{
    return IS_BIG_ENDIAN ? word << bits : word >> bits;
}
#endif
