/* Exchange between lanes: a butterfly sum, broadcasts, and a shuffle inside a loop. */
#include "kernel.h"

KERNEL(shuffles)
{
    u32 i = GLOBAL_ID;
    u32 x = i < n ? in[i] : 0, sum = x;
    sum += SHUFFLE_XOR(sum, 16);
    sum += SHUFFLE_XOR(sum, 8);
    sum += SHUFFLE_XOR(sum, 4);
    sum += SHUFFLE_XOR(sum, 2);
    sum += SHUFFLE_XOR(sum, 1);
    u32 r = sum ^ BROADCAST(x, 5);
    for (u32 round = 0; round < n / 100; round++) {
        if (r & 4)
            r += in[r % IN_WORDS];
        r = r * 3 + SHUFFLE_XOR(r, 7);
    }
    r -= BROADCAST(r, 31) >> 1;
    if (i < n)
        out[i] = r;
}
