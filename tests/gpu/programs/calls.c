/* Functions that stay calls, nested and under divergence, and a constant table. */
#include "kernel.h"

TABLE u16 primes[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};

CALLED u32 common_divisor(u32 a, u32 b)
{
    while (b) {
        u32 rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

CALLED u32 score(u32 x, GLOBAL const u32 *in)
{
    if (x % 4 == 0)
        return in[x % IN_WORDS];
    return common_divisor(x & 0xfff, 360) * primes[x >> 28] + common_divisor(x >> 24, 84);
}

KERNEL(calls)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u32 r = score(in[i], in);
    if (r & 1)
        r = r * 256 + score(in[n + i], in);
    out[i] = r + primes[i % 16];
}
