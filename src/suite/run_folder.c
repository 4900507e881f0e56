#include "suite/run_folder.h"

#include "runtime/libc/host_protocol.h"
#include "sim/code_map.h"
#include "suite/expected.h"
#include "support/file.h"
#include "support/paths.h"

#include <sys/stat.h>

bool run_folder_open(Arena *arena, const Program *program, const ProgramInput *input, RunFolder *folder,
                     HostOptions *host, Diagnostics *diagnostics)
{
    *folder = (RunFolder){0};
    if (!code_find_symbol(program, SYMBOL_PROCEDURE, HOST_PROCEDURE))
        return true;
    if (!(folder->root = folder_make_temporary(arena, NULL, diagnostics)))
        return false;
    folder->own = path_join(arena, folder->root, "files");
    *host = (HostOptions){.arguments = input->arguments,
                          .input_path = path_join(arena, folder->root, "stdin"),
                          .working_folder = folder->own};
    ARRAY_PUSH(arena, host->folders, folder->own);
    return folder_make(folder->own, diagnostics) && file_set_write(input->files, folder->own, diagnostics) &&
           file_write(host->input_path, text_string(&input->standard_input), input->standard_input.length,
                      diagnostics);
}

uint64_t run_folder_written_bytes(const RunFolder *folder, const ProgramInput *input)
{
    if (!folder->root)
        return 0;
    Arena *scratch = arena_create();
    uint64_t total = 0;
    StringArray names = folder_list(scratch, folder->own);
    ARRAY_EACH (name, names) {
        const NamedFile *given = file_set_find(input->files, *name);
        uint64_t before = given ? given->bytes.length : 0;
        struct stat status;
        if (stat(path_join(scratch, folder->own, *name), &status) == 0 && (uint64_t)status.st_size > before)
            total += (uint64_t)status.st_size - before;
    }
    arena_destroy(scratch);
    return total;
}

bool run_folder_collect(Arena *arena, const RunFolder *folder, const ProgramInput *input, FileSet *files,
                        Diagnostics *diagnostics)
{
    StringArray names = folder->root ? folder_list(arena, folder->own) : (StringArray){0};
    ARRAY_EACH (name, names) {
        if (!file_set_add(arena, files, *name, path_join(arena, folder->own, *name), diagnostics))
            return false;
        const NamedFile *given = file_set_find(input->files, *name);
        if (given && !expected_compare_bytes(arena, given->bytes, ARRAY_LAST(*files).bytes))
            files->count--;
    }
    return true;
}

void run_folder_close(const RunFolder *folder)
{
    if (folder->root)
        folder_remove(folder->root);
}
