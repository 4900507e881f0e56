/* Common shapes of kernels, which lanes should make faster. */
#include "kernel.h"

KERNEL(stencil)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u32 left = i > 0 ? in[i - 1] : 0, right = i + 1 < n ? in[i + 1] : 0;
    out[i] = (left >> 2) + (in[i] >> 1) + (right >> 2) + (left * right >> 28);
}

KERNEL(grey)
{
    u32 i = GLOBAL_ID;
    GLOBAL const u8 *pixel = (GLOBAL const u8 *)in + 3 * i;
    if (i < n)
        ((GLOBAL u8 *)out)[i] = (u8)((77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2] + 128) >> 8);
}

KERNEL(complex_product)
{
    u32 i = GLOBAL_ID;
    if (i >= n / 2)
        return;
    float a = (float)(s32)in[2 * i], b = (float)(s32)in[2 * i + 1];
    float c = (float)(s32)in[n + 2 * i], d = (float)(s32)in[n + 2 * i + 1];
    out[2 * i] = float_bits(a * c - b * d);
    out[2 * i + 1] = float_bits(a * d + b * c);
}

KERNEL(colours)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    GLOBAL const u8 *from = (GLOBAL const u8 *)in + 3 * i;
    GLOBAL u8 *to = (GLOBAL u8 *)out + 3 * i;
    u32 red = from[0], green = from[1], blue = from[2];
    to[0] = (u8)((red * 3 + green) >> 2);
    to[1] = (u8)(255 - green);
    to[2] = (u8)(blue > red ? blue - red : 0);
}

KERNEL(polynomial)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    float x = (float)(s32)in[i] * 0x1p-31f;
    out[i] = float_bits(__builtin_fmaf(__builtin_fmaf(__builtin_fmaf(0.1666f, x, 0.5f), x, 1.0f), x, 1.0f));
}

KERNEL(filter)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    s32 sum = 0;
    for (u32 k = 0; k < n / 30; k++)
        sum += ((s32)in[i + k] >> 20) * ((s32)in[1000 + k] >> 20);
    out[i] = (u32)sum;
}

KERNEL(checksum)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u32 crc = in[i];
    for (u32 k = 0; k < n / 20; k++)
        crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    out[i] = crc;
}

KERNEL(divisor)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u32 a = in[i] >> 8, b = in[n + i] >> 8;
    while (b) {
        u32 rest = a % b;
        a = b;
        b = rest;
    }
    out[i] = a;
}

KERNEL(threshold)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    float x = (float)(s32)in[i] * 0x1p-20f, y = (float)(s32)in[n + i] * 0x1p-20f;
    if (x > y)
        out[i] = float_bits(__builtin_sqrtf(x * x + y * y));
}

KERNEL(blur)
{
    u32 i = GLOBAL_ID, x = i % 25, y = i / 25, sum = 0;
    if (i >= n)
        return;
    if (x == 0 || x == 24 || y == 0) {
        out[i] = in[i];
        return;
    }
    for (u32 row = 0; row < 3; row++)
        for (u32 column = 0; column < 3; column++)
            sum += in[i + row * 25 + column - 26] >> (4 + (row != 1) + (column != 1));
    out[i] = sum;
}

KERNEL(generator)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u64 state = (u64)in[i] << 32 | i;
    for (u32 k = 0; k < n / 100; k++)
        state = (state ^ state >> 29) * 6364136223846793005ul + 1442695040888963407ul;
    out[i] = fold(state);
}

KERNEL(search)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u32 low = 0, high = n;
    while (low < high) {
        u32 middle = (low + high) / 2;
        if (in[n + middle] < in[i])
            low = middle + 1;
        else
            high = middle;
    }
    out[i] = low;
}

KERNEL(look_up)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u32 x = in[i] * 0x9e3779b1u;
    out[i] = (in[x >> 22] ^ x) * 5 + (in[(i + 7) % IN_WORDS] >> 3);
}

KERNEL(shrink)
{
    u32 i = GLOBAL_ID, steps = 0;
    if (i >= n)
        return;
    for (u32 x = in[i]; x; x &= x - 1)
        steps += x >> 28;
    out[i] = steps;
}
