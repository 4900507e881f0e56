/* What a program gets when it runs: where that comes from, and the same in memory. */
#ifndef SUITE_INPUT_H
#define SUITE_INPUT_H
#include "machine/machine.h"
#include "suite/file_set.h"

typedef struct {
    const char *given; /* as the user wrote it */
    const char *path;
} InputFile;

typedef struct {
    ARRAY(InputFile) files;
    StringArray arguments;
    const char *standard_input; /* a path, or NULL */
    const char *memory_model;   /* for sim/memory_model.h, or NULL */
} InputSources;

typedef struct {
    FileSet files; /* of its own folder. UNIT.in is also the stream of that unit */
    StringArray arguments;
    Text standard_input;
    const char *memory_model;
} ProgramInput;

/* What the program calls the file: the path as given if that stays within a folder, and else its last part.
 */
const char *input_name(const InputFile *file);
/* The arguments, where one that is an input file as given has become that file's name. */
StringArray input_arguments(Arena *arena, const InputSources *sources);
/* The sources, with the files that go to a program by where they lie: those of NAME.inputs/ beside its first
 * file, and UNIT.in beside that for each unit with an input stream. `machine` may be NULL. */
InputSources input_complete(Arena *arena, const InputSources *sources, const char *name,
                            const char *first_file, const Machine *machine);
/* Reads what `input` lacks as yet, and appends the paths to `files_read`. */
bool input_load(Arena *arena, const InputSources *sources, ProgramInput *input, StringArray *files_read,
                Diagnostics *diagnostics);
#endif
