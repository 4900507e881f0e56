/* libttacc: load a transport triggered machine, compile for it, and simulate.
 *
 * A function that fails returns NULL or false. If `error` is not NULL, it then gets a message, which the
 * caller releases with free(). Any function may run on any thread. Machines and programs do not change, so
 * threads may share them. Free a machine only after its programs. Each free function accepts NULL. */
#ifndef TTACC_H
#define TTACC_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ttacc_machine ttacc_machine;
typedef struct ttacc_program ttacc_program;

typedef enum {
    TTACC_EXITED,      /* the program ended by itself */
    TTACC_TRAPPED,     /* through abort() or another trap */
    TTACC_FAULTED,     /* by a bad access, a division by zero or a stack overflow */
    TTACC_CYCLE_LIMIT, /* it had not ended */
} ttacc_outcome;

/* Only the library makes one, so later versions may add members at the end. */
typedef struct {
    ttacc_outcome outcome;
    int exit_status; /* as that of ttasim */
    uint64_t cycles;
    const char *output; /* what the program printed, and a NUL */
    size_t output_length;
    const char *message; /* of a trap or a fault; else "" */
} ttacc_run;

/* Such as "0.1.0". */
const char *ttacc_version(void);

ttacc_machine *ttacc_machine_load(const char *adf_path, char **error);
/* A changed copy. `edits` are the words of `tta edit`, such as "add-bus set-file RF size=32". */
ttacc_machine *ttacc_machine_edit(const ttacc_machine *machine, const char *edits, char **error);
bool ttacc_machine_save(const ttacc_machine *machine, const char *adf_path, char **error);
void ttacc_machine_free(ttacc_machine *machine);

/* `files` are sources, bitcode or guest binaries; or one .tceasm or .tpef file. `flags` may be NULL, and
 * takes -O0 to -O3, -Os, and -D, -U, -I, -std=, -f and -W joined to their values. Both lists end with NULL.
 */
ttacc_program *ttacc_compile(const ttacc_machine *machine, const char *const *files, const char *const *flags,
                             char **error);
size_t ttacc_program_instructions(const ttacc_program *program);
bool ttacc_program_save(const ttacc_program *program, const char *tpef_path, char **error);
void ttacc_program_free(ttacc_program *program);

/* A `cycle_limit` of 0 is no limit. */
ttacc_run *ttacc_simulate(const ttacc_program *program, uint64_t cycle_limit, char **error);
void ttacc_run_free(ttacc_run *run);

#ifdef __cplusplus
}
#endif
#endif
