/* Launches each kernel of kernels.def as `NAME(in, out)` in GROUPS groups of SIZE, and writes each one's output.
 * That is OUTPUT_WORDS long, and starts as bytes of 0xCD. */
#include <string.h>
#include <ttaguest.h>
#include <unistd.h>

#define KERNEL(name) extern const tta_kernel name;
#include "kernels.def"
#undef KERNEL

static _Alignas(16) const uint8_t input[] = {
#include "input.def"
};
static uint32_t output[OUTPUT_WORDS];

int main(void)
{
#define KERNEL(name) &name,
    static const tta_kernel *const kernels[] = {
#include "kernels.def"
    };
    uint64_t arguments[] = {tta_le64((uintptr_t)input), tta_le64((uintptr_t)output)};
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        memset(output, 0xcd, sizeof output);
        int status = tta_launch(kernels[i], (tta_dim3){GROUPS, 1, 1}, (tta_dim3){SIZE, 1, 1}, arguments, sizeof arguments);
        if (status || write(1, output, sizeof output) != sizeof output)
            return status ? status : 10;
    }
    return 0;
}
