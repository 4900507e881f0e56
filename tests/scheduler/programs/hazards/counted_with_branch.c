/* The branch is converted, and then the loop is copied for counts that `hwloop` cannot take. */
#include <stdio.h>

int from[40], to[40];
volatile int counts[] = {0, 1, 3, 33};

__attribute__((noinline)) void keep(int *restrict out, const int *in, int count)
{
#pragma nounroll
    for (int i = 0; i < count; i++)
        if (in[i] & 4)
            out[i] += in[i] * 3 + (in[i] >> 2 ^ i);
}

int main(void)
{
    unsigned hash = 0;
    for (int i = 0; i < 40; i++)
        from[i] = i * 2654435761u >> 9;
    for (int i = 0; i < 4; i++)
        keep(to, from, counts[i]);
    for (int i = 0; i < 40; i++)
        hash = hash * 31 + to[i];
    for (; hash; hash >>= 4)
        putchar('a' + (hash & 15));
}
