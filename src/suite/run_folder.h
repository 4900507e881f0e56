/* A folder for one run of a program that asks the host for files. It holds the program's inputs and nothing
 * else. */
#ifndef SUITE_RUN_FOLDER_H
#define SUITE_RUN_FOLDER_H
#include "sim/simulator.h"
#include "suite/input.h"

typedef struct {
    const char *root; /* NULL if the program needs none */
    const char *own;  /* within it: all that the program can reach */
} RunFolder;

/* Sets the options of the host. Whatever it returns, the folder is to be closed. */
bool run_folder_open(Arena *arena, const Program *program, const ProgramInput *input, RunFolder *folder,
                     HostOptions *host, Diagnostics *diagnostics);
/* Of the files that are no inputs, and by which inputs have grown. */
uint64_t run_folder_written_bytes(const RunFolder *folder, const ProgramInput *input);
/* Appends the files that are new or changed. */
bool run_folder_collect(Arena *arena, const RunFolder *folder, const ProgramInput *input, FileSet *files,
                        Diagnostics *diagnostics);
void run_folder_close(const RunFolder *folder);
#endif
