/* Atomics on shared and global memory. Each word sees operations that commute. */
#include "kernel.h"

KERNEL(atomics)
{
    SHARED u32 bins[32];
    SHARED s32 extremes[2];
    u32 i = GLOBAL_ID, t = LOCAL_ID;
    if (t < 32)
        bins[t] = 0;
    if (t < 2)
        extremes[t] = 0;
    BARRIER();
    if (i < n) {
        u32 x = in[i], slot = x >> 8 & 15;
        ATOMIC(add, &bins[slot], x & 255);
        ATOMIC(xor, &bins[16 + slot], x);
        ATOMIC(min, &extremes[0], (s32)x);
        ATOMIC(max, &extremes[1], (s32)x);
        ATOMIC(sub, &out[160 + slot], x);
        ATOMIC(and, &out[176 + slot], ~(1u << (x & 31)));
        ATOMIC(or, &out[192 + slot], 1u << (x & 31));
        ATOMIC(min, &out[208 + slot], x);
        ATOMIC(max, (GLOBAL s32 *)&out[224 + slot], (s32)x);
        ATOMIC(add, (GLOBAL u64 *)&out[240 + 2 * slot], (u64)x << 4);
        u32 seen = 0;
        while (!__atomic_compare_exchange_n(&out[272 + slot], &seen, seen * (x | 1), 0, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED)) {
        }
        if (i < 100)
            out[400 + i] = __atomic_exchange_n(&out[300 + i], x, __ATOMIC_RELAXED) + i;
    }
    BARRIER();
    if (t < 32)
        out[GROUP_ID * 34 + t] = bins[t];
    else if (t < 34)
        out[GROUP_ID * 34 + t] = (u32)extremes[t - 32];
}
