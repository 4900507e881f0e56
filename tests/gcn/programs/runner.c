/* Launches each kernel of KERNELS as `NAME(in, out)` on standard input, and writes each one's output.
 * The arguments are the number of groups, their size, and the bytes of output, which start as 0xCD. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ttaguest.h>

#define KERNEL(name) extern const tta_kernel name;
#include "kernels.def"
#undef KERNEL

static void launch(const tta_kernel *kernel, const uint32_t numbers[3], const void *input)
{
    void *output = malloc(numbers[2]);
    memset(output, 0xcd, numbers[2]);
    uint64_t arguments[] = {(uintptr_t)input, (uintptr_t)output};
    int status = tta_launch(kernel, (tta_dim3){numbers[0], 1, 1}, (tta_dim3){numbers[1], 1, 1}, arguments, sizeof arguments);
    if (status)
        exit(status);
    fwrite(output, 1, numbers[2], stdout);
    free(output);
}

int main(int count, char **words)
{
    static uint32_t input[1 << 16];
    uint32_t numbers[3] = {0};
    for (int i = 1; i < count && i <= 3; i++)
        numbers[i - 1] = strtoul(words[i], NULL, 0);
    if (fread(input, 1, sizeof input, stdin) == sizeof input)
        return 1;
#define KERNEL(name) launch(&name, numbers, input);
#include "kernels.def"
    return 0;
}
