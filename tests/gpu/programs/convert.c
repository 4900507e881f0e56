/* Single precision: division, square root, rounding to integers, and wide conversions. */
#include "kernel.h"

KERNEL(convert)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u32 a = in[i], b = in[n + i];
    float x = (float)((s32)a >> 12) * 0.125f, y = (float)b * 0x1p-22f + 0.5f;
    u32 r = float_bits(x / y) + 3 * float_bits(__builtin_sqrtf(y)) + 5 * float_bits(1.0f / y);
    r ^= float_bits(__builtin_floorf(x)) + 3 * float_bits(__builtin_ceilf(y));
    r += float_bits(__builtin_truncf(x)) ^ 3 * float_bits(__builtin_rintf(x));
    r ^= float_bits(__builtin_fminf(x, y)) + 3 * float_bits(__builtin_fmaxf(-__builtin_fabsf(x), -y));
    r += float_bits(__builtin_copysignf(y, x)) + (u32)(s32)x + (u32)y + (x >= y) + (u32)(s16)(x * 0.25f);
    u64 wide = (u64)a << 32 | b;
    r ^= float_bits((float)wide) + 3 * float_bits((float)((s64)wide >> (i & 63)));
    r += fold((u64)(s64)(x * 1e9f)) + fold((u64)(y * 3e12f)) + double_bits((double)(s64)wide);
    out[i] = r + float_bits((float)(u8)a + (float)(s16)(b >> 16));
}
