/* Runs the KERNELS of SOURCE for each of the COUNTS, and prints a checksum of each output. With DIRECT it is
 * the host's reference, and else it needs their binary. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define SILENT
#include "buffers.h"

#ifdef DIRECT
#include SOURCE
#define LAUNCH(name)                                                                                         \
    for (u32 item = 0; item < GROUPS * GROUP_SIZE; item++)                                                   \
    name((const u32 *)input, (u32 *)output, n, item / GROUP_SIZE, item % GROUP_SIZE)
#else
#include <ttaguest.h>
#define LAUNCH(name)                                                                                         \
    extern const tta_kernel name;                                                                            \
    launch(&name, n)

static __attribute__((noinline)) void launch(const tta_kernel *kernel, u32 n)
{
    u64 arguments[] = {LITTLE_64((uintptr_t)input), LITTLE_64((uintptr_t)output), LITTLE_64(n)};
    tta_launch(kernel, (tta_dim3){GROUPS, 1, 1}, (tta_dim3){GROUP_SIZE, 1, 1}, arguments, sizeof arguments);
}
#endif

static __attribute__((noinline)) void report(const char *name, u32 n)
{
    u32 sum = 0;
    for (u32 i = 0; i < sizeof output; i++)
        sum = (sum ^ sum >> 9) * 33 + output[i];
    printf("%s %u %x\n", name, n, sum);
    memset(output, OUT_FILL, sizeof output);
}

#define RUN(name)                                                                                            \
    {                                                                                                        \
        LAUNCH(name);                                                                                        \
        report(#name, n);                                                                                    \
    }

int main(void)
{
    static const volatile u32 counts[] = {COUNT, 511, 139, 12, 3};
    for (u32 run = 0; run < sizeof counts / sizeof *counts; run++) {
        u32 n = counts[run];
        KERNELS
    }
    return write_output();
}
