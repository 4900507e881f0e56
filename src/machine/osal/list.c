/* Tells the user whose code a machine runs. */
#include "machine/dag.h"
#include "machine/osal/reader.h"
#include "machine/vector.h"

#include <string.h>

static void mark_used(const Machine *machine, OperationId id, bool *is_used)
{
    const Operation *operation = &machine->operations.items[id];
    if (id < BASE_OPERATION_COUNT || is_used[id] || (operation->flags & OPERATION_IS_UNDEFINED) ||
        operation_is_vector(operation))
        return;
    is_used[id] = true;
    for (uint32_t i = 0; i < operation->dag_count; i++)
        ARRAY_EACH (step, operation->dags[i].steps)
            mark_used(machine, step->operation, is_used);
}

static bool has_base_name(const Operation *operation)
{
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++)
        if (strcmp(base_operations[id].name, operation->name) == 0)
            return true;
    return false;
}

bool osal_replaces_natively(Arena *arena, const Machine *machine)
{
    bool *is_used = ARENA_NEW(arena, bool, machine->operations.count);
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++)
        mark_used(machine, machine_find_operation(machine, base_operations[id].name), is_used);
    for (OperationId id = BASE_OPERATION_COUNT; id < machine->operations.count; id++)
        if (osal_replaces_vector(arena, &machine->operations.items[id]))
            mark_used(machine, id, is_used);
    for (OperationId id = BASE_OPERATION_COUNT; id < machine->operations.count; id++)
        if (is_used[id] && machine->operations.items[id].plugin_path)
            return true;
    return false;
}

void osal_list_modules(const Machine *machine, Text *text)
{
    bool *is_used = ARENA_NEW(text->arena, bool, machine->operations.count);
    ARRAY_EACH (unit, machine->units)
        ARRAY_EACH (implementation, unit->operations)
            mark_used(machine, implementation->operation, is_used);
    const char *module = NULL; /* a module's operations stand together */
    for (OperationId id = BASE_OPERATION_COUNT; id < machine->operations.count; id++) {
        const Operation *operation = &machine->operations.items[id];
        if (!is_used[id])
            continue;
        if (!module || strcmp(module, operation->place.file) != 0)
            text_format(text, "%s  module %s%s%s:", module ? "\n" : "", operation->place.file,
                        operation->plugin_path ? ", with the plug-in " : "",
                        operation->plugin_path ? operation->plugin_path : "");
        module = operation->place.file;
        text_format(text, " %s%s", operation->name,
                    has_base_name(operation) || osal_replaces_vector(text->arena, operation)
                        ? " (not the built-in one)"
                        : "");
    }
    text_append(text, module ? "\n" : "");
}
