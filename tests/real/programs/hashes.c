/* xxHash: its four functions at the lengths where their methods change, from odd addresses, whole and in pieces. */
#define XXH_INLINE_ALL
#define XXH_VECTOR 0
#include "report.h"
#include <xxhash.h>

static uint8_t input[2300];
static XXH3_state_t stream;

static void show(uint64_t hash)
{
    printf(" %08x%08x", (unsigned)(hash >> 32), (unsigned)hash);
}

int main(void)
{
    static const volatile unsigned lengths[] = {0, 1, 3, 4, 8, 9, 16, 17, 33, 97, 128, 129, 240, 241, 1024, 2243};
    uint32_t seed = 1;
    for (size_t index = 0; index < sizeof input; index++)
        input[index] = next_random(&seed);
    for (size_t index = 0; index < sizeof lengths / sizeof *lengths; index++) {
        const uint8_t *start = input + index % 4;
        size_t length = lengths[index];
        XXH128_hash_t wide = XXH3_128bits_withSeed(start, length, index);
        XXH3_64bits_reset(&stream);
        for (size_t done = 0; done < length; done += 100)
            XXH3_64bits_update(&stream, start + done, length - done < 100 ? length - done : 100);
        printf("%4u", (unsigned)length);
        show(XXH32(start, length, index));
        show(XXH64(start, length, index));
        show(wide.low64);
        show(wide.high64);
        show(XXH3_64bits_digest(&stream));
        putchar('\n');
    }
}
