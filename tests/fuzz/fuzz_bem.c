#include "fuzz.h"
#include "program/image/image.h"
#include "programs.h"
#include "support/random.h"

#include <assert.h>

/* Decodes random rows, and encodes whatever they turn out to be. */
static void read_bem(Arena *arena, const Machine *machine, const char *bytes, size_t length,
                     Diagnostics *diagnostics)
{
    const Encoding *encoding = bem_parse(arena, machine, "input", bytes, length, diagnostics);
    assert(encoding || diagnostics->error_count);
    Image image;
    if (!encoding || !image_create(arena, encoding->width_bits, 1, &image, NOWHERE, diagnostics))
        return;
    Random random = {length};
    for (int round = 0; round < 16; round++) {
        for (uint32_t byte = 0; byte * 8 < image.width_bits; byte++)
            image.bytes[byte] = (uint8_t)(random_next(&random) & random_next(&(Random){random.state + 1}));
        Program program = {.machine = machine};
        if (image_decode(arena, encoding, &image, "row", &program, diagnostics))
            image_encode(arena, encoding, &program, &(Image){0}, diagnostics);
    }
    bem_format(encoding, &(Text){.arena = arena});
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_each_machine(bytes, length, read_bem);
    return 0;
}
