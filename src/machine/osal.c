#include "machine/osal.h"

void osal_load_operations(Arena *arena, Machine *machine, Diagnostics *diagnostics)
{
    (void)diagnostics;
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++)
        machine_add_operation(arena, machine, base_operations[id]);
}
