/* ttacc's command line, which includes that of OpenASIP's oacc. */
#ifndef TOOLS_TTACC_OPTIONS_H
#define TOOLS_TTACC_OPTIONS_H
#include "compile/compile.h"

typedef enum { MAKE_PROGRAM, MAKE_ASSEMBLY, MAKE_BITCODE, MAKE_OBJECTS, MAKE_NOTHING } Product;

typedef struct {
    Product product;
    const char *machine_path, *output_path, *graph_path, *map_path;
    const char *data_start; /* as given, since it names parts of the machine */
    bool names_abi;         /* `sources.abi` has a byte order and a word from a flag */
    bool keeps_lines, is_quiet;
    SourceOptions sources;
    CompileOptions compile;
} Request;

/* Answers --help and its kin itself, and then asks for MAKE_NOTHING. Returns false after an error. */
bool parse_command_line(Arena *arena, int count, char **arguments, Request *request,
                        Diagnostics *diagnostics);
bool parse_data_start(Arena *arena, const Machine *machine, Request *request, Diagnostics *diagnostics);
#endif
