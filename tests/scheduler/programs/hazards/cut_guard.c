/* An emulated product tests each bit of its factor. The shifted word is only a guard, so any bus may carry it. */
#include <stdio.h>

unsigned data[40];
volatile int count = 15, rounds = 20;

__attribute__((noinline)) void scale(unsigned *values, int n)
{
#pragma nounroll
    for (int i = 0; i < n; i++)
        values[i] = (values[i + 2] ^ (unsigned)i) * (unsigned)i + 77;
}

int main(void)
{
    for (int round = 0; round < rounds; round++)
        scale(data, count);
    putchar('a' + (data[3] & 15));
    return 0;
}
