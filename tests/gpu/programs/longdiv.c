/* 64-bit division, remainder, products, shifts and comparisons. */
#include "kernel.h"

KERNEL(longdiv)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u64 a = (u64)in[i] << 32 | in[n + i];
    u64 b = ((u64)in[i + 1] << 32 | in[n + i + 1]) >> (i & 63) | 1;
    s64 sa = (s64)a >> (in[i + 2] & 31), sb = i & 64 ? -(s64)(b >> 1 | 1) : (s64)(b >> 1 | 1);
    u64 r = a / b + 3 * (a % b);
    r ^= (u64)(sa / sb) + 5 * (u64)(sa % sb);
    r += a / 1000003 + (u64)(sa / 77) + (a << (i & 63)) + a * b;
    r += (a < b << 20) + 2 * (sa <= sb) + (u64)(sa < sb * 64 ? sa : sb);
    out[i] = fold(r);
}
