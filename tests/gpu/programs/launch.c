/* Launches one kernel on the target and writes its output buffer to standard output.
 * Build with -DNAME=<kernel>, together with the kernel's guest binary. */
#include <stdint.h>
#include <ttaguest.h>

#include "buffers.h"

extern const tta_kernel NAME;

int main(void)
{
    struct {
        u64 in, out;
        u32 n;
    } arguments = {LITTLE_64((uintptr_t)input), LITTLE_64((uintptr_t)output), LITTLE_32(COUNT)};
    int status = tta_launch(&NAME, (tta_dim3){GROUPS, 1, 1}, (tta_dim3){GROUP_SIZE, 1, 1}, &arguments,
                            sizeof arguments);
    return status ? status : write_output();
}
