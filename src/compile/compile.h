/* The compiler as a library. Every call may run on any thread, beside any other.
 *
 * compile_link() turns sources into bitcode that suits every machine of one ABI. compile_program() makes a
 * checked program of that for one machine, in an LLVM context of its own. */
#ifndef COMPILE_COMPILE_H
#define COMPILE_COMPILE_H
#include "guest/guest.h"
#include "scheduler/scheduler.h"

/* What C code can know of a machine. */
typedef struct {
    bool little_endian;
    uint32_t word_bits; /* 32 or 64 */
    bool short_double;  /* `double` has 32 bits */
} Abi;

Abi compile_abi(const Machine *machine);

/* The first is the default. */
typedef enum { LEVEL_O3, LEVEL_O2, LEVEL_O1, LEVEL_O0, LEVEL_OS } OptimisationLevel;

/* All but `abi` may be zero. */
typedef struct {
    Abi abi;
    const Machine *machine; /* whose custom operations tceops.h offers besides the base ones, or NULL */
    OptimisationLevel level;
    StringArray inputs;          /* C, C++, IR, archives of bitcode, guest files */
    StringArray clang_arguments; /* -D, -I and so on, one word each */
    StringArray library_folders; /* -L */
    StringArray libraries;       /* -l */
    const char *language;        /* -x, or NULL to go by each file's suffix */
    bool has_line_numbers;       /* -g; remarks need them too */
    bool has_variables;          /* -g: with the line numbers come variables and their types */
    bool shows_clang_messages;   /* on standard error; else its errors become diagnostics */
    StringArray *files_read;     /* if not NULL, gets the inputs, the libraries and the headers */
    GuestOptions guest;
} SourceOptions;

/* The user's code as one module, not yet optimised, and without the runtime. */
typedef struct {
    Abi abi;
    const char *bytes;
    size_t length;
} Bitcode;

bool compile_link(Arena *arena, const SourceOptions *options, Bitcode *bitcode, Diagnostics *diagnostics);
/* Sets `is_cold` and `profile` from a file of `ttasim --profile-out`. */
bool compile_load_guest_profile(Arena *arena, const char *path, GuestOptions *options,
                                Diagnostics *diagnostics);

/* All zero means -O3. */
typedef struct {
    OptimisationLevel level;
    /* `is_unoptimised` and `optimises_for_size` follow from the level. `disabled` and `print_after` may also
     * hold the names that compile_optimisation_name() and compile_pass_name() give. */
    SchedulerOptions scheduler;
    StringArray kept_symbols; /* -k: stay in the program, with every store to them */
    bool keeps_all_symbols;
    bool describes_locals; /* -g: at -O0 they stay in memory */
    bool has_no_start_files;
    bool has_no_host; /* for hardware: the library never asks a simulator for files, arguments or the time */
} CompileOptions;

/* The machine has passed compile_check_machine(), and has the bitcode's byte order and word. The program has
 * passed the checker. */
bool compile_program(Arena *arena, const Machine *machine, const Bitcode *bitcode,
                     const CompileOptions *options, Program *program, Diagnostics *diagnostics);

/* How the remark on a custom operation that the program does not use begins. */
#define REMARK_NOT_SELECTED "did not select "

/* Whether the machine can run C. If not, an error for each lack says what to add. */
bool compile_check_machine(const Machine *machine, Diagnostics *diagnostics);

/* The optimisations that can be disabled, and the passes that can be printed, before the scheduler's own.
 * NULL past the last. */
const char *compile_optimisation_name(uint32_t index);
const char *compile_pass_name(uint32_t index);
#endif
