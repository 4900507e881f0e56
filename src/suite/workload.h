/* A program that the designer's tools run: its files, and the part of compiling that suits many machines. */
#ifndef SUITE_WORKLOAD_H
#define SUITE_WORKLOAD_H
#include "compile/compile.h"

typedef enum { CODE_BITCODE, CODE_ASSEMBLY, CODE_TPEF } CodeKind;

typedef struct {
    const char *name;
    StringArray files; /* whatever ttacc takes; or one .tceasm or .tpef file */
    StringArray flags; /* -O, -D, -U, -I, -std=, -f and -W flags, one word each */
} Workload;

/* Bitcode suits every machine of one ABI. The other kinds are scheduled for one machine. */
typedef struct {
    const char *name;
    CodeKind kind;
    OptimisationLevel level;
    Text bytes;
} ProgramCode;
typedef ARRAY(ProgramCode) ProgramCodeArray;

/* Named after the file. */
Workload workload_of_file(Arena *arena, const char *path, StringArray flags);
/* Whether the suffix is one of a program. */
bool workload_takes_file(const char *path);
bool workload_check_flags(StringArray flags, Place place, Diagnostics *diagnostics);
bool workload_prepare(Arena *arena, const Workload *workload, const Machine *machine, bool has_line_numbers,
                      ProgramCode *code, Diagnostics *diagnostics);
/* The shell commands that build and run it with ttacc and ttasim. */
const char *workload_commands(Arena *arena, const Workload *workload, const char *adf_path);
#endif
