/* Bit and byte manipulation: fields, swaps, scans, 24-bit products, saturation. */
#include "kernel.h"

KERNEL(bitfield)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u32 a = in[i], b = in[n + i], s = i & 31;
    u64 wide = (u64)a << 32 | b;
    u32 r = __builtin_bswap32(a) + (u32)__builtin_ctz(b << s | 1u << 31);
    r ^= (a & ~0x3ff0u) | (b << 4 & 0x3ff0u);
    r += (u32)((s32)(a << 7) >> 21) + (b >> s & 0x7f) + (a << s | a >> (-s & 31));
    r ^= (a & b) | (~a & r);
    r += (a & 0xffffff) * (b & 0xffffff) + (u32)((s16)a * (s16)(b >> 16));
    r ^= (u32)(((s64)(s32)a * (s32)b) >> 32) + (a + b < a ? ~0u : a + b) + (a > b ? a - b : b - a);
    r += (u32)__builtin_clzg(wide >> (i & 63) | 1) + 64 * (u32)__builtin_popcountg(wide);
    r ^= fold(wide << (i & 63) | wide >> (-i & 63));
    s32 halved = (s32)b >> 1;
    out[i] = r + (u32)(halved < 0 ? -halved : halved) + (u32)((s8)a < (s8)b ? (s8)a : (s8)b);
}
