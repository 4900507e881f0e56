/* ttacc's command line, which includes that of OpenASIP's oacc. */
#ifndef COMPILE_COMMAND_OPTIONS_H
#define COMPILE_COMMAND_OPTIONS_H
#include "compile/compile.h"

typedef enum { MAKE_PROGRAM, MAKE_ASSEMBLY, MAKE_BITCODE, MAKE_OBJECTS, MAKE_NOTHING } Product;

typedef struct {
    Product product;
    const char *machine_path, *output_path, *graph_path, *map_path;
    const char *data_start; /* as given, since it names parts of the machine */
    bool names_abi;         /* `sources.abi` has a byte order and a word from a flag */
    bool keeps_lines, is_quiet, verifies;
    StringArray verify_arguments, verify_inputs;
    const char *verify_stdin;
    SourceOptions sources;
    CompileOptions compile;
} Request;

/* Answers --help and its kin itself, and then asks for MAKE_NOTHING. Returns false after an error. */
bool parse_command_line(Arena *arena, int count, char **arguments, Request *request,
                        Diagnostics *diagnostics);
/* Only the flags that say how to compile: no sources, machine or outputs. Any thread may call it. */
bool parse_flags(Arena *arena, StringArray flags, Request *request, Diagnostics *diagnostics);
/* Rewrites the relative paths among the flags, which start from `folder`. */
void flags_start_from(Arena *arena, const char *folder, StringArray flags);
/* Sets what follows from the machine, and refuses flags that do not suit it. */
bool request_take_machine(Arena *arena, const Machine *machine, Request *request, Diagnostics *diagnostics);
/* The part of that which needs no machine. */
bool request_check_abi(const Request *request, Diagnostics *diagnostics);
#endif
