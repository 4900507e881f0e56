/* Ballots: each 32 work-items pack their odd inputs, and count votes in a loop. */
#include "kernel.h"

KERNEL(votes)
{
    u32 i = GLOBAL_ID, lane = i & 31;
    u32 x = i < n ? in[i] : 0, r = x;
    u32 odd = BALLOT(x & 1);
    for (u32 bit = 1; bit < n / 80; bit++) {
        u32 set = BALLOT(x >> bit & 1);
        if (set >> (31 - lane) & 1)
            r += in[set % IN_WORDS];
    }
    r += (BALLOT(x > 0xf8000000u) != 0) + 2 * (BALLOT(x > 0x04000000u) == ~0u);
    if (x & 1)
        out[i - lane + (u32)__builtin_popcount(odd & ((1u << lane) - 1))] = r;
}
