#include "program/load.h"

#include "program/assembly.h"
#include "program/tpef.h"

#include <string.h>

Program *program_load(Arena *arena, const Machine *machine, const char *path, Diagnostics *diagnostics)
{
    const char *suffix = strrchr(path, '.');
    bool is_assembly = suffix && (strcasecmp(suffix, ".tceasm") == 0 || strcasecmp(suffix, ".s") == 0);
    return (is_assembly ? assembly_load : tpef_load)(arena, machine, path, diagnostics);
}
