/* Double precision: arithmetic, division, square root, comparisons and conversions. */
#include "kernel.h"

KERNEL(doubles)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    double x = (double)(s32)in[i] * 0x1p-20, y = (double)in[n + i] * 1e-5 + 0.25;
    double sum = __builtin_fma(x, y, -3.5) - x * x;
    double ratio = sum / y;
    double root = __builtin_sqrt(__builtin_fabs(sum) + 1.0);
    double pick = x < y - 20000.0 ? __builtin_fmin(ratio, root) : __builtin_fmax(ratio, -root);
    u32 r = double_bits(ratio) + 5 * double_bits(root) + 7 * double_bits(pick);
    r ^= (u32)(s32)(x * 1000.5) + (u32)y + float_bits((float)sum);
    out[i] = r + double_bits(__builtin_floor(x) + (double)((float)y * 0.3f));
}
