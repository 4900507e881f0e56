#include "fuzz.h"
#include "program/image/encoding.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    const Machine *machine = machine_parse(arena, "input", (const char *)bytes, length, &diagnostics);
    assert(machine || diagnostics.error_count);
    const Encoding *encoding = machine ? encoding_default(arena, machine, &diagnostics) : NULL;
    if (encoding) {
        Text text = {.arena = arena};
        bem_format(encoding, &text);
        const Encoding *again = bem_parse(arena, machine, "written", text.bytes, text.length, &diagnostics);
        assert(again && again->width_bits == encoding->width_bits);
    }
    arena_destroy(arena);
    return 0;
}
