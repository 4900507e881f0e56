#include "fuzz.h"
#include "program/tpef.h"
#include "programs.h"

static void read_tpef(Arena *arena, const Machine *machine, const char *bytes, size_t length,
                      Diagnostics *diagnostics)
{
    fuzz_use_program(arena, tpef_parse(arena, machine, "input", bytes, length, diagnostics), diagnostics);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_each_machine(bytes, length, read_tpef);
    return 0;
}
