/* A bit is tested by a shift to the right, which unlike `shl` does not take its count modulo the width. */
#include <stdio.h>
#ifdef __TCE__
#include <tceops.h>
#else
#define _TCE_SHL(value, count, result) ((result) = (unsigned)(value) << (count) % 32)
#endif

static volatile unsigned set = 0x80000010;

int main(void)
{
    for (unsigned place = 0; place < 100; place++) {
        unsigned mask;
        _TCE_SHL(1, place, mask);
        if (set & mask)
            putchar('0' + place / 10), putchar('0' + place % 10);
    }
}
