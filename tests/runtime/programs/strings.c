/* The routines of <string.h> that work on words, at every alignment, against plain loops. Prints what differs. */
#include <stdio.h>
#include <string.h>

enum { WORD = sizeof(void *), ROOM = 96 };
static _Alignas(8) unsigned char one[ROOM], other[ROOM];
static volatile unsigned char *const a = one, *const b = other;

/* 1 and 128 beside a 0 fool the usual test for zeros. */
static unsigned char pattern(int i) { return i % 5 == 0 ? 1 : i % 5 == 1 ? 128 : 2 + i; }
static int sign(int value) { return (value > 0) - (value < 0); }
#define CHECK(holds) ((holds) ? 0 : printf("line %d: from %d to %d, %d bytes\n", __LINE__, from, to, size))

static void reset(int from, int to, int size)
{
    for (int i = 0; i < ROOM; i++)
        a[i] = b[i] = i & 1 ? 0 : 255;
    for (int i = 0; i < size; i++)
        a[from + i] = b[to + i] = pattern(i);
    a[from + size] = b[to + size] = 0;
}

/* Whether `bytes` holds the pattern at `at`, and the rest is as `before`. */
static int holds(volatile unsigned char *bytes, const unsigned char *before, int at, int size)
{
    for (int i = 0; i < ROOM; i++)
        if (bytes[i] != (i >= at && i < at + size ? pattern(i - at) : before[i]))
            return 0;
    return 1;
}

__attribute__((noinline)) static void check(int from, int to, int size)
{
    unsigned char before[ROOM];
    char *text = (char *)one + from, *copy = (char *)other + to;
    reset(from, to, size);
    CHECK(strlen(text) == (size_t)size && strchr(text, 0) == text + size && !strchr(text, 255));
    CHECK(!strcmp(text, copy) && !memcmp(text, copy, size));
    for (int i = size > 9 ? size - 9 : 0; i < size; i++) {
        CHECK(strchr(text, 256 + pattern(i)) == text + (i % 5 < 2 ? i % 5 : i));
        b[to + i] ^= 0x80;
        int order = sign(a[from + i] - b[to + i]);
        CHECK(sign(strcmp(text, copy)) == order && sign(memcmp(text, copy, size)) == order && !memcmp(text, copy, i));
        b[to + i] ^= 0x80;
    }
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < ROOM; i++)
            before[i] = b[i] = 77;
        before[to + size] = round ? 0 : 77;
        CHECK((round ? strcpy(copy, text) : memcpy(copy, text, size)) == copy && holds(b, before, to, size));
    }
    for (int distance = 0; distance <= WORD; distance += WORD) {
        reset(from, to, size);
        for (int i = 0; i < ROOM; i++)
            before[i] = a[i];
        CHECK(memmove(one + to + distance, text, size) == one + to + distance && holds(a, before, to + distance, size));
    }
}

/* Smaller than a word, so that the optimiser could take a load of a word to be of something else. */
static _Alignas(8) char tiny[3];
static volatile int letter = 'x';

int main(void)
{
    static const unsigned char SIZES[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 23, 24, 25, 26, 27, 47, 48, 49, 55, 70};
    for (int from = 0; from < WORD; from++)
        for (int to = 0; to < WORD; to++)
            for (unsigned i = 0; i < sizeof SIZES; i++)
                check(from, to, SIZES[i]);
    for (volatile int i = 0; i < 27; i++) {
        long words[8] = {1, 2, 3, 4, 5, 6, 7, 8};
        memmove(words + i % 3, words + i / 3 % 3, i / 9 * 2 * sizeof *words);
        for (int j = 0; j < 8; j++)
            putchar('0' + words[j]);
    }
    int sum = 0;
    for (int i = 0; i < 100; i++) {
        tiny[0] = i & 1 ? letter : 0, tiny[1] = i & 2 ? letter : 0;
        sum += strlen(tiny);
    }
    printf("%d\n", sum);
}
