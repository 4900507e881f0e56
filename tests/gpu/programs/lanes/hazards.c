/* Each way in which running work-items side by side could go wrong. They are run with lanes whether that pays
 * or not. A work-item that loads or stores at WILD stops the simulator. */
#include "kernel.h"

#define WILD (1u << 28)

DEVICE float real(u32 bits)
{
    float f;
    __builtin_memcpy(&f, &bits, sizeof f);
    return f;
}

/* A NaN's bits are the machine's. */
DEVICE u32 result_bits(float f)
{
    return f != f ? 1 : float_bits(f);
}

/* Lanes that do not run have wild addresses: of their own, in a row with the others', or all the same. */
KERNEL(idle_lanes)
{
    u32 i = GLOBAL_ID, x = in[i], r = 0, far = n > 1000 ? 0 : WILD;
    u32 index = (x & 1) * far + x % 1000;
    if (index < IN_WORDS)
        r = in[index];
    if (x == n)
        r += in[far] + in[far + i];
    if (i - 5 < n - 9)
        r ^= in[i - 5];
    if (x == n + 1) {
        out[far] = n;
        out[far + i] = x;
    }
    if ((x & 6) && i < n)
        out[i] = r;
}

/* Such a loop would never end for a lane that does not enter it. */
KERNEL(idle_loop)
{
    u32 i = GLOBAL_ID, x = in[i];
    if (x == n)
        for (u32 k = n | 1; k; k += 2)
            x = x * 3 + in[k % 64];
    if (x & 4)
        for (u32 k = 0; k < n % 7; k++)
            x = x * 5 + in[k];
    out[i] = x;
}

/* Lanes leave in different trips and by different exits, some of which they all agree on. */
KERNEL(exits)
{
    u32 i = GLOBAL_ID, x = in[i], outer, inner = 99;
    for (outer = 0; outer < n % 9; outer++) {
        if (x >> outer & 1)
            continue;
        for (inner = outer; inner < 12; inner++) {
            x += in[inner + 4 * outer];
            if (x % 16 == 0)
                goto done;
            if (x % 8 == 1)
                break;
            if (x % 4 == 2 && inner == n % 5 + 3) {
                out[i] = inner;
                return;
            }
            if (in[inner] % 8 == n % 8)
                break;
        }
    }
done:
    out[i] = x ^ outer << 8 ^ in[inner + i];
}

/* Each reads back what it stored, in place, downward and with gaps that must keep their bytes. */
KERNEL(own_stores)
{
    u32 i = GLOBAL_ID;
    GLOBAL u8 *bytes = (GLOBAL u8 *)out;
    GLOBAL u16 *halves = (GLOBAL u16 *)out + 512;
    if (i >= n)
        return;
    u32 old = bytes[2 * i];
    bytes[2 * i] = (u8)in[1023 - i];
    halves[n - 1 - i] += (u16)(((GLOBAL const u8 *)in)[4000 - 3 * i] + old);
    bytes[2 * i + (in[i] & 1)] ^= ((GLOBAL const u16 *)in)[3 * i] >> 3;
    halves[n - 1 - i] -= bytes[2 * i];
}

KERNEL(private_array)
{
    u32 i = GLOBAL_ID, x = in[i];
    u8 own[37];
    for (u32 k = 0; k < 37; k++)
        own[k] = (u8)(i + k * n);
    for (u32 k = x % 5; k--; x >>= 6)
        own[x % 37] += own[k];
    out[i] = own[0] + 256 * own[x % 37] + 65536 * own[n % 37];
}

KERNEL(bit_counts)
{
    u32 i = GLOBAL_ID, x = i % 3 ? in[i] >> i % 32 << in[i + 1] % 32 : i % 2 ? 0 : ~0u >> i % 32;
    out[i] = (u32)__builtin_popcount(x) + ((u32)__builtin_clzg(x, 32) << 8) + ((u32)__builtin_ctzg(x, 32) << 16) +
             (__builtin_bitreverse32(x) ^ (u32)(((u64)x << 32 | in[i + 2]) >> i % 32));
}

KERNEL(pairs)
{
    u32 i = GLOBAL_ID, count = i % 64;
    u64 a = (u64)in[i] << 32 | in[i + 1], b = i % 4 ? (u64)in[i + 2] << 32 | in[i + 3] : a ^ in[i + 4] % 2;
    u64 r = (a << count) + (b >> count) - (u64)((s64)a >> count) + a * b + (u64)((s64)(s32)a * (s32)b >> 7);
    for (u32 k = in[i] % 3; k--;)
        r = (r << 3 ^ r >> 40) + (u64)(u32)r * 0xfffffffbu;
    out[i] = fold(r) + (a < b) + 2 * ((s64)a >= (s64)b) + 4 * (a == b) + 8 * fold((s64)a < (s64)r ? a : r);
}

/* Halves, zeros of both signs, and numbers that are too large to have a fraction. */
KERNEL(roundings)
{
    u32 i = GLOBAL_ID;
    float x = i % 2 ? real((in[i] & 0x80ffffff) + (120 + i % 36 << 23)) : (float)((s32)in[i] >> 28) * -0.25f;
    x = i % 61 ? x : real(in[i] & 0x80400000 | 0x7f800000);
    out[i] = result_bits(__builtin_floorf(x)) + 3 * result_bits(__builtin_ceilf(x)) +
             5 * result_bits(__builtin_truncf(x)) + 7 * result_bits(__builtin_rintf(x));
}

/* Each range of 32 work-items has one kind of operands, so that most need no routine. */
KERNEL(fused)
{
    u32 i = GLOBAL_ID, x = in[i], y = in[i + 1], z = in[i + 2], kind = i / 32 % 8, sign = 0x80000000;
    float a = real(x & 0x81ffffff | 0x3e000000), b = real(y & 0x81ffffff | 0x40000000), c;
    if (kind == 0) { /* the product's error is all that is left */
        c = -(a * b);
    } else if (kind == 1) { /* just off a tie, which two roundings get wrong */
        a = real(x & sign | 0x3f800000 + x % 512);
        b = real(0x3f800000 - 2 * (x % 512));
        c = real(z & 0x807fffff | 0x4b800000);
    } else if (kind == 2) {
        a = real(x & sign);
        c = real(z & sign);
    } else if (kind == 3) { /* around the least product that is exact */
        a = real(x & 0x807fffff | 64 + i / 4 % 8 * 2 << 23);
        b = real(y & 0x807fffff | 68 + i / 256 * 10 << 23);
        c = -(a * b);
    } else if (kind == 4) { /* a product that alone would overflow */
        a = real(x & 0x807fffff | 0x7f000000);
        b = real(y & 0x807fffff | 0x3f800000);
        c = real(z | 0x7f000000 & ~0x00800000);
    } else if (kind == 5) { /* a subnormal factor */
        a = real((x & 0x7fffff) >> i % 23 | x & sign);
        b = real(y & 0x807fffff | 0x7e000000);
        c = i % 2 ? -(a * b) : real(z & 0x807fffff | 0x30000000);
    } else {
        c = kind == 6 ? real(z & 0x8fffffff | 0x38000000) : real(z);
    }
    out[i] = result_bits(__builtin_fmaf(a, b, c));
}

KERNEL(software_doubles)
{
    u32 i = GLOBAL_ID, x = in[i];
    if (x & 1)
        x = double_bits(__builtin_fma((double)x, 0.3, (double)n));
    out[i] = x;
}
