/* Stands in for libFuzzer in the ordinary tests: gives the target each file named, and seeded mutations of
 * it. */
#include "fuzz.h"
#include "support/file.h"
#include "support/random.h"

#include <string.h>

enum { MUTATIONS = 60 };

static size_t mutate(Random *random, uint8_t *bytes, size_t length)
{
    size_t place = random_below(random, (uint32_t)length), other = random_below(random, (uint32_t)length);
    size_t span = random_below(random, (uint32_t)(length - (place > other ? place : other))) % 24 + 1;
    switch (random_below(random, 5)) {
    case 0:
        return place + 1;
    case 1:
        bytes[place] = (uint8_t)random_next(random);
        return length;
    case 2:
        bytes[place] ^= 1 << random_below(random, 3);
        return length;
    case 3:
        memmove(bytes + place, bytes + other, span);
        return length;
    default:
        memmove(bytes + place + 1, bytes + place + span, length - place - span);
        return length - span + 1;
    }
}

int main(int count, char **arguments)
{
    Random random = {1};
    for (int i = 1; i < count; i++) {
        Arena *arena = arena_create();
        Diagnostics diagnostics = {.arena = arena};
        Text seed = {.arena = arena};
        bool is_read = file_read(arguments[i], &seed, &diagnostics);
        for (uint32_t round = 0; seed.length && round <= MUTATIONS; round++) {
            uint8_t *bytes = arena_copy(arena, seed.bytes, seed.length, 1);
            LLVMFuzzerTestOneInput(bytes, round ? mutate(&random, bytes, seed.length) : seed.length);
        }
        diagnostics_flush(&diagnostics, arguments[0], stderr);
        arena_destroy(arena);
        if (!is_read)
            return 1;
    }
    return count < 2;
}
