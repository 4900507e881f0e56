/* The block routines that the compiler itself calls. They move words where the addresses allow it.
 * Built with -fno-builtin, or the optimiser would turn each loop into a call of the function that it is in.
 */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

typedef uintptr_t __attribute__((may_alias)) Word;

static inline bool is_aligned(uintptr_t bits)
{
    return (bits & (sizeof(Word) - 1)) == 0;
}

static inline __attribute__((always_inline)) void copy_upwards(char *to, const char *from, size_t size)
{
    char *end = to + size;
    if (is_aligned((uintptr_t)to | (uintptr_t)from)) {
        for (char *words_end = to + (size & -sizeof(Word)); to != words_end;
             to += sizeof(Word), from += sizeof(Word))
            *(Word *)to = *(const Word *)from;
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
    if (is_aligned((uintptr_t)target | (uintptr_t)source | size)) {
        while (to != target) {
            to -= sizeof(Word), from -= sizeof(Word);
            *(Word *)to = *(const Word *)from;
        }
    }
    while (to != target)
        *--to = *--from;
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
    for (const unsigned char *end = a + size; a != end; a++, b++) {
        if (*a != *b)
            return *a - *b;
    }
    return 0;
}

int bcmp(const void *first, const void *second, size_t size)
{
    return memcmp(first, second, size);
}
