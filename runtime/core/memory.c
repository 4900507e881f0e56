/* The block routines that the compiler itself calls. They move words where the addresses allow it.
 * Built with -fno-builtin, or the optimiser would turn each loop into a call of the function that it is in.
 */
#include "bytes.h"
#include <string.h>
#include <strings.h>

enum { SHORTEST_SHIFTED_COPY = 6 * sizeof(Word) };

/* Copies most of a block upwards, making each aligned word of the target from two of the source, and returns
 * how many bytes that was. The first word and the last go by bytes, so that no load leaves the source. */
__attribute__((noinline)) static size_t copy_shifted(char *target, const char *source, size_t size)
{
    size_t head = sizeof(Word) + -(uintptr_t)target % sizeof(Word);
#pragma nounroll
    for (size_t i = 0; i < head; i++)
        target[i] = source[i];
    /* Of the earlier word, from one to all of its bytes are behind. */
    size_t behind = ((uintptr_t)source + head - 1) % sizeof(Word) + 1;
    size_t count = (size - head) / sizeof(Word) - 1;
    const Word *from = (const Word *)(source + head - behind);
    Word *to = (Word *)(target + head), earlier = *from;
#pragma nounroll
    for (Word *end = to + count; to != end; to++) {
        Word later = *++from;
        *to = towards_start(towards_start(earlier, 8), 8 * behind - 8) |
              towards_end(later, 8 * (sizeof(Word) - behind));
        earlier = later;
    }
    return head + count * sizeof(Word);
}

static inline __attribute__((always_inline)) void copy_upwards(char *to, const char *from, size_t size)
{
    char *end = to + size;
    if (is_aligned((uintptr_t)to | (uintptr_t)from)) {
        for (char *words_end = to + (size & -sizeof(Word)); to != words_end;
             to += sizeof(Word), from += sizeof(Word))
            *(Word *)to = *(const Word *)from;
    } else if (USES_SHIFTED_WORDS && size >= SHORTEST_SHIFTED_COPY) {
        size_t done = copy_shifted(to, from, size);
        to += done, from += done;
    }
    while (to != end)
        *to++ = *from++;
}

void *memcpy(void *restrict target, const void *restrict source, size_t size)
{
    copy_upwards(target, source, size);
    return target;
}

void *memmove(void *target, const void *source, size_t size)
{
    if ((uintptr_t)target - (uintptr_t)source >= size) {
        copy_upwards(target, source, size);
        return target;
    }
    char *to = (char *)target + size;
    const char *from = (const char *)source + size;
    if (is_aligned((uintptr_t)target | (uintptr_t)source)) {
#pragma nounroll
        for (size_t rest = size % sizeof(Word); rest; rest--)
            *--to = *--from;
        while (to != target) {
            to -= sizeof(Word), from -= sizeof(Word);
            *(Word *)to = *(const Word *)from;
        }
    }
    while (to != target)
        *--to = *--from;
    return target;
}

/* What the compiler calls for memmove where both addresses and the size are multiples of a word. */
void *__tta_move_words(Word *target, const Word *source, size_t size)
{
    Word *end = (Word *)((char *)target + size);
    if ((uintptr_t)target - (uintptr_t)source >= size) {
        for (Word *to = target; to != end;)
            *to++ = *source++;
    } else {
        for (source = (const Word *)((const char *)source + size); end != target;)
            *--end = *--source;
    }
    return target;
}

void *memset(void *target, int value, size_t size)
{
    char *to = target, *end = to + size;
    if (size >= 2 * sizeof(Word)) {
        Word word = (unsigned char)value;
        if (word)
            word *= (Word)-1 / 255;
        while (!is_aligned((uintptr_t)to))
            *to++ = (char)value;
        for (char *words_end = end - (uintptr_t)end % sizeof(Word); to != words_end; to += sizeof(Word))
            *(Word *)to = word;
    }
    while (to != end)
        *to++ = (char)value;
    return target;
}

int memcmp(const void *first, const void *second, size_t size)
{
    const unsigned char *a = first, *b = second;
    const unsigned char *end = a + size;
    if (!TTA_PROGRAM(is_small) && is_aligned((uintptr_t)a | (uintptr_t)b))
        for (const unsigned char *words_end = a + (size & -sizeof(Word));
             a != words_end && *(const Word *)a == *(const Word *)b;)
            a += sizeof(Word), b += sizeof(Word);
#pragma nounroll
    for (; a != end; a++, b++) {
        if (*a != *b)
            return *a - *b;
    }
    return 0;
}

int bcmp(const void *first, const void *second, size_t size)
{
    return memcmp(first, second, size);
}
