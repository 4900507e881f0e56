#include "machine/origin.h"

void machine_list_files(Arena *arena, const Machine *machine, StringArray *paths)
{
    if (machine->path)
        ARRAY_PUSH(arena, *paths, machine->path);
    ARRAY_EACH (operation, machine->operations) {
        if (operation->place.file)
            ARRAY_PUSH(arena, *paths, operation->place.file);
        if (operation->plugin_path)
            ARRAY_PUSH(arena, *paths, operation->plugin_path);
    }
}
