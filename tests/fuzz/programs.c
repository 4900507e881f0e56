#include "programs.h"

#include "program/assembly.h"
#include "program/checker.h"
#include "program/image/image.h"
#include "program/tpef.h"

#include <assert.h>
#include <string.h>

void fuzz_each_machine(const uint8_t *bytes, size_t length,
                       void (*read)(Arena *arena, const Machine *machine, const char *bytes, size_t length,
                                    Diagnostics *diagnostics))
{
    static const char *const names[] = {"formats/one_be", "formats/two_le", "formats/three_be",
                                        "timing/core",    "timing/branch",  "timing/slowguard"};
    static const Machine *machines[COUNT_OF(names)];
    static Arena *lasting;
    if (!lasting)
        lasting = arena_create();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Arena *arena = arena_create();
        Diagnostics diagnostics = {.arena = arena};
        if (!machines[i])
            machines[i] = machine_load(lasting, arena_format(arena, "tests/conformance/%s.adf", names[i]),
                                       &diagnostics);
        assert(machines[i]);
        read(arena, machines[i], arena_substring(arena, (const char *)bytes, length), length, &diagnostics);
        arena_destroy(arena);
    }
}

static void check_round_trip(Arena *arena, const Program *program, Diagnostics *diagnostics)
{
    Text first = {.arena = arena}, text = {.arena = arena}, second = {.arena = arena};
    if (!tpef_format(program, &first, diagnostics))
        return;
    const Program *read =
        tpef_parse(arena, program->machine, "first", first.bytes, first.length, diagnostics);
    if (read) {
        assembly_format(read, true, &text);
        read = assembly_parse(arena, program->machine, "text", text.bytes, text.length, diagnostics);
    }
    bool is_same = read && tpef_format(read, &second, diagnostics) && first.length == second.length &&
                   memcmp(first.bytes, second.bytes, first.length) == 0;
    if (!is_same)
        diagnostics_flush(diagnostics, "round trip", stderr);
    assert(is_same);
}

void fuzz_use_program(Arena *arena, const Program *program, Diagnostics *diagnostics)
{
    assert(program ? program_check_loadable(program, diagnostics) : diagnostics->error_count);
    if (!program)
        return;
    if (program_check(program, diagnostics))
        check_round_trip(arena, program, diagnostics);
    Image image;
    image_encode(arena, encoding_default(arena, program->machine, diagnostics), program, &image, diagnostics);
}
