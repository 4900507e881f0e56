/* The buffers of a run on the target. They are initialised data, so that setting them up costs no cycles.
 * With -DSILENT the output is not written either, which leaves the kernel's cycles alone. */
#include <unistd.h>

#include "kernel.h"

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define LITTLE_32(x) __builtin_bswap32(x)
#define LITTLE_64(x) __builtin_bswap64(x)
#else
#define LITTLE_32(x) (x)
#define LITTLE_64(x) (x)
#endif

#pragma clang diagnostic ignored "-Wc23-extensions"
_Alignas(16) u8 input[4 * IN_WORDS] = {
#embed "input.bin"
};
_Alignas(16) u8 output[4 * OUT_WORDS] = {[0 ... 4 * OUT_WORDS - 1] = OUT_FILL};

static int write_output(void)
{
#ifdef SILENT
    static u8 *volatile escaped; /* keeps the stores to the buffer alive */
    escaped = output;
    return !escaped;
#else
    return write(1, output, sizeof output) != sizeof output;
#endif
}
