/* The yardstick for speed: a kernel's own C inside a loop over work-items, for little-endian targets.
 * Build with -DNAME=<kernel> -DSOURCE='"<kernel>.c"'. Kernels with barriers or lane exchange do not build. */
#define DIRECT
#include "buffers.h"
#include SOURCE

int main(void)
{
    /* A guest binary was compiled without knowing its arguments, so this must not know them either. */
    const u32 *volatile hidden_in = (const u32 *)input;
    u32 *volatile hidden_out = (u32 *)output;
    volatile u32 hidden_n = COUNT;
    const u32 *in = hidden_in;
    u32 *out = hidden_out, n = hidden_n;
    for (u32 group = 0; group < GROUPS; group++)
        for (u32 item = 0; item < GROUP_SIZE; item++)
            NAME(in, out, n, group, item);
    return write_output();
}
