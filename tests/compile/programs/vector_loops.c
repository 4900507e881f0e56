/* Each idiom of the vector lowering, for no trips, for remainders, at odd addresses and on overlapping data. */
#include <stdint.h>
int putchar(int);

enum { SIZE = 320 };
static uint8_t bytes[SIZE];
static int16_t halves[SIZE];
static float reals[SIZE];
static volatile int counts[] = {0, 1, 15, 16, 37, 70}, distances[] = {0, 1, 3, 17, 75, 141};
static uint32_t hash;

#define LOOP(name, element, total_type, body)                                                                \
    __attribute__((noinline)) static total_type name(element *out, const element *a, const element *b, int n) \
    {                                                                                                        \
        total_type total = 0;                                                                                \
        for (int i = 0; i < n; i++)                                                                          \
            body;                                                                                            \
        return total;                                                                                        \
    }

static inline int clamp(int value, int least, int most)
{
    return value < least ? least : value > most ? most : value;
}

LOOP(saturate, uint8_t, int, out[i] = clamp(a[i] + b[i], 0, 255))
LOOP(nearly_saturate, uint8_t, int, out[i] = clamp(a[i] + b[i], 0, 254) ^ i)
LOOP(mean, uint8_t, int, out[i] = (a[i] + b[i] + 1) >> 1)
LOOP(scale, uint8_t, int, out[i] = a[i] * b[i] / 255 + i)
LOOP(three_ways, uint8_t, int, out[i] = a[3 * i] + 5 * a[3 * i + 1] - a[3 * i + 2])
LOOP(four_ways, uint8_t, int, out[i] = (a[4 * i] ^ a[4 * i + 1]) + (a[4 * i + 2] ^ a[4 * i + 3]))
LOOP(distance, uint8_t, int, total += __builtin_abs(a[i] - b[i]))
LOOP(dot_bytes, uint8_t, int, total += (int8_t)a[i] * (int8_t)b[i])
LOOP(dot_halves, int16_t, uint32_t, total += a[i] * b[i])
LOOP(fraction, int16_t, int, out[i] = clamp(a[i] * b[i] >> 12, INT16_MIN, INT16_MAX))
LOOP(peak, int16_t, int16_t, total = a[i] > total ? a[i] : total)
LOOP(wide_peak, int16_t, int, total = a[i] < total ? a[i] : total)
LOOP(count, uint8_t, int, total += a[i] > b[i])
LOOP(blend, float, int, out[i] = a[i] * 0.25f + b[i])

static void mix(uint32_t value)
{
    hash = hash * 31 + value;
}

static void fill(void)
{
    for (int i = 0; i < SIZE; i++) {
        hash = hash * 1664525 + 1013904223;
        bytes[i] = hash >> 24;
        halves[i] = (int16_t)(hash >> 12);
        reals[i] = (float)(hash >> 22);
    }
}

int main(void)
{
    int (*const volatile of_bytes[])(uint8_t *, const uint8_t *, const uint8_t *, int) = {
        saturate, nearly_saturate, mean, scale, three_ways, four_ways, distance, dot_bytes};
    for (int trial = 0; trial < 36; trial++) {
        int n = counts[trial % 6], gap = distances[trial / 6];
        if (trial % 6 == 0)
            fill();
        for (int loop = 0; loop < 8; loop++)
            mix(of_bytes[loop](bytes + 5 + gap + (gap > 100) * 100, bytes + 5, bytes + 9 + loop, n - (gap > 100 && n > 60) * 11));
        mix(dot_halves(halves, halves + 1, halves + gap, n));
        mix(peak(halves, halves + gap, halves, n));
        mix(wide_peak(halves, halves + gap, halves, n));
        mix(count(bytes, bytes + gap, bytes + 1, n));
        mix(fraction(halves + 3 + gap, halves + 3, halves + 2, n));
        mix(blend(reals + 1 + gap, reals + 1, reals + 2, n));
        for (int i = 0; i < SIZE; i++)
            mix(bytes[i] + halves[i]);
        mix((uint32_t)reals[gap + n]);
    }
    for (; hash; hash >>= 4)
        putchar('a' + (hash & 15));
}
