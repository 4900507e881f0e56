#include "fuzz.h"
#include "program/image/image.h"
#include "programs.h"

static void read_image(Arena *arena, const Machine *machine, const char *bytes, size_t length,
                       Diagnostics *diagnostics)
{
    const Encoding *encoding = encoding_default(arena, machine, diagnostics);
    for (ImageFormat format = 0; format < IMAGE_FORMAT_COUNT; format++) {
        Image image;
        Program program = {.machine = machine};
        if (image_parse(arena, format, encoding->width_bits, "input", bytes, length, &image, diagnostics) &&
            image.row_count && image_decode(arena, encoding, &image, "input", &program, diagnostics))
            fuzz_use_program(arena, &program, diagnostics);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_each_machine(bytes, length, read_image);
    return 0;
}
