/* A program that the designer's tools run: its files, and the part of compiling that suits many machines. */
#ifndef SUITE_WORKLOAD_H
#define SUITE_WORKLOAD_H
#include "compile/command/options.h"
#include "suite/input.h"

typedef enum { CODE_BITCODE, CODE_ASSEMBLY, CODE_TPEF } CodeKind;

typedef struct {
    const char *name;
    StringArray files; /* whatever ttacc takes; or one .tceasm or .tpef file */
    StringArray flags; /* of ttacc, as parse_flags() takes them */
    InputSources input;
    bool has_line_numbers;
    bool has_reference; /* it is compiled without optimisation too, for jobs that verify */
} Workload;

/* Bitcode suits every machine of one ABI. The other kinds are scheduled for one machine. */
typedef struct {
    const char *name;
    CodeKind kind;
    StringArray flags;
    Request request; /* what they say */
    Text profile;    /* the file of --profile-use, if they name one */
    Text bytes;
    Text reference; /* bitcode as -O0 makes it; or empty */
    ProgramInput input;
    StringArray files_read; /* all that it was made from */
} ProgramCode;
typedef ARRAY(ProgramCode) ProgramCodeArray;

/* Named after the file. */
Workload workload_of_file(Arena *arena, const char *path, StringArray flags);
/* Whether the suffix is one of a program. */
bool workload_takes_file(const char *path);
bool workload_check_flags(StringArray flags, Place place, Diagnostics *diagnostics);
bool workload_prepare(Arena *arena, const Workload *workload, const Machine *machine, ProgramCode *code,
                      Diagnostics *diagnostics);
/* Adds to prepared code what it lacks of its input for a run on that machine. */
bool workload_add_input(Arena *arena, const Workload *workload, const Machine *machine, ProgramCode *code,
                        Diagnostics *diagnostics);
/* The bitcode that -O0 makes of the sources. `optimised` stands in for it if they cannot be read again. */
bool workload_link_reference(Arena *arena, const SourceOptions *sources, const Bitcode *optimised,
                             Bitcode *reference, Diagnostics *diagnostics);
/* The shell commands that build and run it with ttacc and ttasim. `machine` may be NULL. */
const char *workload_commands(Arena *arena, const Workload *workload, const char *adf_path,
                              const Machine *machine);
#endif
