/* Prints the cycles that one use of each of the library's common routines takes, with its loop around it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COUNT = 64, ROOM = 1032 };

static _Alignas(8) char first[ROOM], second[ROOM];
static char *volatile one = first, *volatile other = second;
static volatile size_t size;
static volatile uint64_t sink;
static volatile uint32_t words[COUNT + 1], shorter[COUNT + 1];
static volatile uint64_t pairs[COUNT + 1];
static volatile float singles[COUNT + 1], single;
static volatile double doubles[COUNT + 1], twice;
static void *volatile blocks[COUNT];

static void fill(size_t length)
{
    for (size_t i = 0; i < ROOM; i++)
        one[i] = other[i] = i < length ? 'a' + i % 7 : 0;
    size = length;
}

#define ROUTINES(X)                                                                                          \
    X(memcpy_12, 12, memcpy(one, other, size))                                                               \
    X(memcpy_1000, 1000, memcpy(one, other, size))                                                           \
    X(memcpy_1000_both_odd, 1000, memcpy(one + 1, other + 1, size))                                          \
    X(memcpy_1000_one_odd, 1000, memcpy(one, other + 1, size))                                               \
    X(memmove_1001_up, 1001, memmove(one + 4, one, size))                                                    \
    X(memset_12, 12, memset(one, i, size))                                                                   \
    X(memset_1000, 1000, memset(one, i, size))                                                               \
    X(memcmp_6, 6, sink = memcmp(one, other, size))                                                          \
    X(memcmp_1000, 1000, sink = memcmp(one, other, size))                                                    \
    X(strlen_6, 6, sink = strlen(one))                                                                       \
    X(strlen_1000, 1000, sink = strlen(one))                                                                 \
    X(strcmp_6, 6, sink = strcmp(one, other))                                                                \
    X(strcmp_1000, 1000, sink = strcmp(one, other))                                                          \
    X(strchr_6, 6, sink = (uintptr_t)strchr(one, 'z' + (i & 1)))                                             \
    X(strchr_1000, 1000, sink = (uintptr_t)strchr(one, 'z' + (i & 1)))                                       \
    X(malloc_and_free, 0, free(blocks[i % 16]); blocks[i % 16] = malloc(words[i] % 64))                      \
    X(divide_32_by_10_bits, 0, sink = words[i] / (shorter[i] >> 6 | 1))                                      \
    X(divide_32_by_28_bits, 0, sink = words[i] / (words[i + 1] >> 4 | 1))                                    \
    X(divide_signed_16_by_6_bits, 0, sink = (int16_t)words[i] / (int)(shorter[i] >> 10 | 1))                 \
    X(divide_64_by_32_bits, 0, sink = pairs[i] / (words[i] | 1))                                             \
    X(divide_64_by_48_bits, 0, sink = pairs[i] / (pairs[i + 1] >> 16 | 1))                                   \
    X(divide_64_by_1000, 0, sink = pairs[i] / 1000)                                                          \
    X(multiply_64, 0, sink = pairs[i] * pairs[i + 1])                                                        \
    X(multiply_32_to_64, 0, sink = (uint64_t)words[i] * words[i + 1])                                        \
    X(multiply_signed_32_to_64, 0, sink = (int64_t)(int)words[i] * (int)words[i + 1])                        \
    X(multiply_signed_32_by_16, 0, sink = (int64_t)(int)words[i] * (int16_t)words[i + 1])                    \
    X(float_add, 0, single = singles[i] + singles[i + 1])                                                    \
    X(float_multiply, 0, single = singles[i] * singles[i + 1])                                               \
    X(float_divide, 0, single = singles[i] / singles[i + 1])                                                 \
    X(float_root, 0, single = __builtin_sqrtf(__builtin_fabsf(singles[i])))                                  \
    X(double_add, 0, twice = doubles[i] + doubles[i + 1])                                                    \
    X(double_multiply, 0, twice = doubles[i] * doubles[i + 1])                                               \
    X(double_divide, 0, twice = doubles[i] / doubles[i + 1])                                                 \
    X(double_root, 0, twice = __builtin_sqrt(__builtin_fabs(doubles[i])))

#define DEFINE(name, length, use)                                                                            \
    __attribute__((noinline)) static void name(int i)                                                        \
    {                                                                                                        \
        use;                                                                                                 \
    }
ROUTINES(DEFINE)

int main(void)
{
    uint32_t state = 1;
    for (int i = 0; i <= COUNT; i++) {
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
        words[i] = state, shorter[i] = state >> 7 & 0xffff,
        pairs[i] = (uint64_t)state << 32 | (state ^ state << 9);
        doubles[i] = (singles[i] = (float)((int)state >> i % 8)) / 3.0;
    }
#define ROW(name, length, use) {#name, length, name},
    static const struct {
        const char *name;
        size_t length;
        void (*use)(int);
    } ROWS[] = {ROUTINES(ROW)};
    for (volatile size_t row = 0; row < sizeof ROWS / sizeof *ROWS; row++) {
        fill(ROWS[row].length);
        void (*use)(int) = ROWS[row].use;
        clock_t start = clock();
        for (int i = 0; i < COUNT; i++)
            use(i);
        printf("%s %lu\n", ROWS[row].name, (clock() - start) / COUNT);
    }
}
