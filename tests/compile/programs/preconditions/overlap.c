#include <stdint.h>
#include <stdio.h>
#define APART __attribute__((noinline))
unsigned memory[300], *volatile start = memory;

/* The stride wraps to zero, or to less than the two elements of a trip. */
APART void scale(unsigned *p, unsigned stride, unsigned n)
{
    if (stride)
        for (unsigned i = 0; i < n; i++)
            p[i * stride * 4] = p[i * stride * 4] * 3 + 1;
}
APART void pairs(unsigned *p, unsigned stride, unsigned n)
{
    if (stride)
        for (unsigned i = 0; i < n; i++) {
            unsigned *pair = &p[i * stride * 3];
            pair[1] = pair[0] * pair[0] * 3 + pair[1];
        }
}
APART void shifted(unsigned *p, unsigned exponent, unsigned n)
{
    for (unsigned i = 0; i < n; i++)
        p[i * (4u << exponent)] = p[i * (4u << exponent)] * 5 + 1;
}
APART void column(unsigned *p, int width, int n)
{
    for (int i = 0; i < n; i++)
        p[i * width] = p[i * width] * 7 + i;
}

/* Only the first trip touches anything, and the stretches of all trips would wrap around. */
APART void sparse(unsigned *to, const unsigned *from, unsigned mask)
{
    for (uintptr_t i = 0; i < 4097; i++)
        if (i < mask) {
            to[i << 18] = from[i << 18] * 3 + 1;
            to[(i << 18) + 1] = from[(i << 18) + 1] * 5;
        }
}

APART void copy(unsigned *to, const unsigned *from, int n, int step)
{
    for (int i = 0; i < n; i++)
        to[i] = from[-i] * 3 + step;
}

/* A copy of this loop would jump into the original. */
APART void threaded(unsigned *to, const unsigned *from, const unsigned char *kinds)
{
    static void *const labels[] = {&&one, &&two, &&three};
    for (int i = 0; i < 100; i++) {
        goto *labels[kinds[i & 3]];
    one:
        to[i] = from[i] + 1;
        continue;
    two:
        to[i] = from[i] * 2;
        continue;
    three:
        to[i + 1] ^= from[i];
    }
}

static void show(void)
{
    unsigned hash = 0;
    for (int i = 0; i < 300; i++)
        hash = hash * 31 + memory[i], memory[i] = i * i + 1;
    printf("%08x\n", hash);
}

volatile unsigned strides[] = {1, 2, 0x40000000u}, third = 0xaaaaaaabu, exponents[] = {0, 2, 30}, ten = 10;
volatile int widths[] = {0, 1, -1, 7, -7};
unsigned char kinds[] = {0, 2, 1, 0}, *volatile kind = kinds;
int main(void)
{
    for (int i = 0; i < 3; i++)
        scale(start, strides[i], ten), show(), shifted(start, exponents[i], ten), show();
    pairs(start, third, ten), show();
    for (int i = 0; i < 5; i++)
        column(start + 150, widths[i], 2 * ten), show();
    sparse(start + 1, start, ten / 10), show();
    for (int lag = -2; lag < 44; lag += lag == 2 ? 35 : 1)
        copy(start + 100, start + 100 + lag, lag & 1 ? 2 * ten + 1 : 2 * ten, lag), show();
    threaded(start + 1, start, kind), show();
    threaded(start + 150, start, kind), show();
}
