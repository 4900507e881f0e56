/* Generic vectors, and integers of odd widths. */
#include "check.h"

typedef int32_t Words __attribute__((vector_size(16)));
typedef uint8_t Bytes __attribute__((vector_size(4)));
typedef int16_t Halves __attribute__((vector_size(16)));
typedef float Floats __attribute__((vector_size(16)));

static NOINLINE Words blend(Words a, Words b, int lane)
{
    Words less = a < b;
    a[lane & 3] = b[(lane + 1) & 3];
    return ((a & less) | (b * 3 & ~less)) / (Words){1, -2, 3, 4} + __builtin_shufflevector(a, b, 7, 0, 5, 2);
}

static NOINLINE Floats halve(const Words *words) { return __builtin_convertvector(*words, Floats) * 0.5f; }

#define TEST_WIDTH(bits)                                                                                     \
    for (int i = 0; i < 6; i++) {                                                                            \
        static volatile unsigned _BitInt(bits) stored;                                                       \
        stored = (unsigned _BitInt(bits))random64() << (bits > 64 ? bits - 64 : 0);                          \
        unsigned _BitInt(bits) a = stored + i, b = (unsigned _BitInt(bits))random64() | 2;                   \
        int count = random32() % bits;                                                                       \
        mix(a * b >> count), mix(a / b), mix(a % b), mix(a << count), mix(a - b < a);                        \
        mix((_BitInt(bits))a >> count), mix((_BitInt(bits))a / 3);                                           \
    }                                                                                                        \
    report("width " #bits)

int main(void)
{
    static Halves halves = {1, -2, 3, -4, 5, -6, 7, -8};
    for (int i = 0; i < 6; i++) {
        Words a, b;
        for (int lane = 0; lane < 4; lane++)
            a[lane] = (int32_t)random32() >> 8, b[lane] = (int32_t)random32() >> 8;
        Words c = blend(a, b, unknown(i));
        Bytes bytes = __builtin_convertvector(c, Bytes) >> (Bytes){0, 1, 2, 3};
        Floats floats = halve(&c);
        halves = (halves << 1) - (int16_t)i;
        for (int lane = 0; lane < 4; lane++)
            mix(c[lane]), mix((bytes + bytes)[lane]), mix((int)floats[lane]), mix(halves[2 * lane + i % 2]);
        mix(__builtin_reduce_add(c)), mix(__builtin_reduce_max(halves));
    }
    report("vectors");
    TEST_WIDTH(5);
    TEST_WIDTH(24);
    TEST_WIDTH(37);
    TEST_WIDTH(100);
    return 0;
}
