#include "cfg/module.h"

#include <ctype.h>

MachineModule module_create(Arena *arena, uint32_t stack_alignment_bytes)
{
    return (MachineModule){.arena = arena,
                           .stack_alignment_bytes = stack_alignment_bytes,
                           .names = {.arena = arena},
                           .shared_functions = {.arena = arena},
                           .shared_globals = {.arena = arena}};
}

static const char *take_name(MachineModule *module, const char *wanted)
{
    Arena *arena = module->arena;
    char *stem = arena_format(arena, "%s%s", *wanted && !isdigit((unsigned char)*wanted) ? "" : "_", wanted),
         *name = stem;
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    uint32_t uses = map_get_name(&module->names, stem);
    for (; map_get_name(&module->names, name) != NO_ID; uses++)
        name = arena_format(arena, "%s_%u", stem, uses);
    map_put_name(&module->names, stem, uses == NO_ID ? 1 : uses);
    if (name != stem)
        map_put_name(&module->names, name, 1);
    return name;
}

Operand module_add_global(MachineModule *module, Global global)
{
    global.name = take_name(module, global.name);
    ARRAY_PUSH(module->arena, module->globals, global);
    return (Operand){OPERAND_GLOBAL, module->globals.count - 1, 0};
}

Operand module_add_function(MachineModule *module, const char *name)
{
    ARRAY_PUSH(module->arena, module->functions, (MachineFunction){.name = take_name(module, name)});
    return (Operand){OPERAND_FUNCTION, module->functions.count - 1, 0};
}

Operand module_find_shared(const MachineModule *module, const char *name)
{
    uint32_t function = map_get_name(&module->shared_functions, name),
             global = map_get_name(&module->shared_globals, name);
    if (function != NO_ID)
        return (Operand){OPERAND_FUNCTION, function, 0};
    return global == NO_ID ? NO_OPERAND : (Operand){OPERAND_GLOBAL, global, 0};
}

void module_share(MachineModule *module, const char *name, Operand symbol)
{
    map_put_name(symbol.kind == OPERAND_FUNCTION ? &module->shared_functions : &module->shared_globals, name,
                 symbol.id);
}

Operand module_routine(MachineModule *module, const char *name)
{
    if (module_find_shared(module, name).kind == OPERAND_UNDEFINED) {
        module_share(module, name, module_add_function(module, name));
        ARRAY_PUSH(module->arena, module->missing_routines, arena_string(module->arena, name));
    }
    return module_find_shared(module, name);
}
