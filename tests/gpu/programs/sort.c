/* Private arrays indexed by variables: local memory on Maxwell, scratch memory on GCN. */
#include "kernel.h"

KERNEL(sort)
{
    u32 i = GLOBAL_ID;
    if (i >= n)
        return;
    u32 keys[40], count = 3 + (in[i] & 7) + n / 250;
    s8 tags[24];
    for (u32 k = 0; k < count; k++) {
        u32 key = in[i + k], place = k;
        for (; place && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
        tags[k] = (s8)(key >> 3);
    }
    out[i] = keys[count / 2] - keys[0] + (u32)tags[keys[count - 1] % count];
}
