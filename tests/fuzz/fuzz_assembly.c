#include "fuzz.h"
#include "program/assembly.h"
#include "programs.h"

static void read_assembly(Arena *arena, const Machine *machine, const char *bytes, size_t length,
                          Diagnostics *diagnostics)
{
    fuzz_use_program(arena, assembly_parse(arena, machine, "input", bytes, length, diagnostics), diagnostics);
    assembly_parse_fragment(arena, machine, bytes, (Place){"input", 1}, &(AssemblyFragment){0}, diagnostics);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_each_machine(bytes, length, read_assembly);
    return 0;
}
