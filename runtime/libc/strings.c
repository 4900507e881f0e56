/* The searches of <string.h> that programs spend most time in, a word at a time.
 *
 * They read all of each aligned word that holds a byte of the string, and no other. Such a word can reach
 * outside the string's object, so its address is hidden from the optimiser, which would take a load that is
 * wider than an object to be of some other. */
#include "../core/bytes.h"
#include <string.h>

static const Word ONES = (Word)-1 / 255;

/* Has a top bit set in each byte that is 0, and maybe in more significant ones too. */
static inline Word rough_zeros(Word word)
{
    return (word - ONES) & ~word & ONES << 7;
}

/* A shorter test, for inner loops. It also holds of some words with a byte beyond ASCII. */
static inline Word may_have_zero(Word word)
{
    return (word - ONES) & ONES << 7;
}

/* As rough_zeros, but in no byte that lies before the first 0 in memory. */
static inline Word zeros(Word word)
{
    const Word low_bits = ONES * 0x7f;
    return IS_BIG_ENDIAN ? ~(((word & low_bits) + low_bits) | word | low_bits) : rough_zeros(word);
}

/* Ones in the first `count` bytes, which are fewer than a word's. */
static inline Word first_bytes(size_t count)
{
    return ~towards_end((Word)-1, 8 * count);
}

static inline size_t first_marked_byte(Word marks)
{
    size_t index = 0;
#pragma GCC unroll 7
    for (size_t count = 1; count < sizeof(Word); count++)
        index += !(marks & first_bytes(count));
    return index;
}

static inline const Word *word_at(const char *text)
{
    uintptr_t address = (uintptr_t)text & -sizeof(Word);
    __asm__("" : "+r"(address));
    return (const Word *)address;
}

size_t strlen(const char *text)
{
    const char *end = text;
    if (!USES_SHIFTED_WORDS) {
        /* Volatile, or the optimiser would make a call of strlen of this loop. */
        while (*(const volatile char *)end)
            end++;
        return (size_t)(end - text);
    }
    const Word *at = word_at(text);
    Word word = *at | first_bytes((uintptr_t)text % sizeof(Word));
    while (!rough_zeros(word))
        do
            word = *++at;
        while (!may_have_zero(word));
    return (uintptr_t)at + first_marked_byte(zeros(word)) - (uintptr_t)text;
}

char *strchr(const char *text, int character)
{
    if (USES_SHIFTED_WORDS) {
        Word wanted = (unsigned char)character, before = first_bytes((uintptr_t)text % sizeof(Word));
#pragma GCC unroll 3
        for (size_t bits = 8; bits < 8 * sizeof(Word); bits *= 2)
            wanted |= wanted << bits;
        const Word *at = word_at(text);
        Word word = *at | before, difference = (*at ^ wanted) | before;
        while (!(rough_zeros(word) | rough_zeros(difference)))
            word = *++at, difference = word ^ wanted;
        text += (uintptr_t)at + first_marked_byte(zeros(word) | zeros(difference)) - (uintptr_t)text;
    } else {
        while (*text && *text != (char)character)
            text++;
    }
    return *text == (char)character ? (char *)text : NULL;
}

int strcmp(const char *first, const char *second)
{
    const unsigned char *a = (const unsigned char *)first, *b = (const unsigned char *)second;
    if (!TTA_PROGRAM(is_small) && is_aligned((uintptr_t)a | (uintptr_t)b)) {
        const Word *x = word_at(first), *y = word_at(second);
        while (!((*x ^ *y) | rough_zeros(*x)))
            x++, y++;
        if (*x == *y)
            return 0;
        a = (const unsigned char *)x, b = (const unsigned char *)y;
    }
    while ((*a != 0) & (*a == *b))
        a++, b++;
    return *a - *b;
}

char *strcpy(char *restrict target, const char *restrict source)
{
    char *to = target;
    if (!TTA_PROGRAM(is_small) && is_aligned((uintptr_t)target | (uintptr_t)source)) {
        for (const Word *from = word_at(source); !rough_zeros(*from); to += sizeof(Word))
            *(Word *)to = *from++;
        source += to - target;
    }
    while ((*to++ = *source++))
        ;
    return target;
}
