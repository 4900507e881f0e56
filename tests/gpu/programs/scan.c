/* Wide loads and stores, and a prefix sum whose barriers stand inside a loop. */
#include "kernel.h"

typedef struct __attribute__((aligned(16))) {
    u32 x, y, z, w;
} Quad;

KERNEL(scan)
{
    SHARED u64 sums[GROUP_SIZE];
    SHARED u8 marks[GROUP_SIZE];
    u32 i = GLOBAL_ID, t = LOCAL_ID;
    Quad q = ((GLOBAL const Quad *)in)[i % (IN_WORDS / 4)];
    u64 total = i < n ? (u64)q.x + q.y + q.z + (q.w ^ i) : 0;
    sums[t] = total;
    marks[t] = (u8)q.z;
#pragma nounroll
    for (u32 step = 1; step < GROUP_SIZE; step *= 2) {
        BARRIER();
        if (t >= step)
            total += sums[t - step];
        BARRIER();
        sums[t] = total;
    }
    BARRIER();
    if (t % 4 == 0) {
        Quad r = {fold(total), fold(sums[t + 3]), marks[GROUP_SIZE - 1 - t], q.w};
        ((GLOBAL Quad *)out)[i / 4] = r;
    }
}
