#include "fuzz.h"
#include "program/tpef.h"
#include "program/tpef_dump.h"
#include "programs.h"

static void read_tpef(Arena *arena, const Machine *machine, const char *bytes, size_t length,
                      Diagnostics *diagnostics)
{
    fuzz_use_program(arena, tpef_parse(arena, machine, "input", bytes, length, diagnostics), diagnostics);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_each_machine(bytes, length, read_tpef);
    Arena *arena = arena_create();
    Text file = {.arena = arena}, text = {.arena = arena};
    text_append_bytes(&file, bytes, length);
    uint32_t section = file.length % 16;
    TpefParts parts = {true, true, true, true, true, file.length % 3 == 0, {.items = &section, .count = 1}};
    tpef_dump("input", &file, parts, &text, &(Diagnostics){.arena = arena});
    arena_destroy(arena);
    return 0;
}
