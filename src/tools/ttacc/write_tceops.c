/* Run by the build: writes the tceops.h of the base operations to the file that its argument names. */
#include "compile/front/tceops.h"
#include "support/file.h"

int main(int count, char **arguments)
{
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    Text header = {.arena = arena};
    text_append(&header, "/* The base operations, for C: _TCE_NAME(inputs, outputs). Made by the build. */\n"
                         "#ifndef TCEOPS_H\n#define TCEOPS_H\n#pragma GCC system_header\n");
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++)
        tceops_append(&header, &base_operations[id]);
    text_append(&header, "#endif\n");
    bool is_written = count == 2 && file_write(arguments[1], header.bytes, header.length, &diagnostics);
    diagnostics_flush(&diagnostics, arguments[0], stderr);
    arena_destroy(arena);
    return !is_written;
}
