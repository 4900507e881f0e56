/* libttacc: load a transport triggered machine, compile for it, and simulate it, alone or in a system.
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
    const char *message;   /* of a trap or a fault; else "" */
    uint64_t stall_cycles; /* among the cycles */
} ttacc_run;

/* Such as "0.1.0". */
const char *ttacc_version(void);

ttacc_machine *ttacc_machine_load(const char *adf_path, char **error);
/* A changed copy. `edits` are the words of `tta edit`, such as "add-bus set-file RF size=32". */
ttacc_machine *ttacc_machine_edit(const ttacc_machine *machine, const char *edits, char **error);
bool ttacc_machine_save(const ttacc_machine *machine, const char *adf_path, char **error);
void ttacc_machine_free(ttacc_machine *machine);

/* `files` are sources, bitcode or guest binaries; or one .tceasm or .tpef file. `flags` may be NULL, and
 * takes the flags of ttacc that say how to compile, a word each. Both lists end with NULL. */
ttacc_program *ttacc_compile(const ttacc_machine *machine, const char *const *files, const char *const *flags,
                             char **error);
size_t ttacc_program_instructions(const ttacc_program *program);
bool ttacc_program_save(const ttacc_program *program, const char *tpef_path, char **error);
void ttacc_program_free(ttacc_program *program);

/* A `cycle_limit` of 0 is no limit. */
ttacc_run *ttacc_simulate(const ttacc_program *program, uint64_t cycle_limit, char **error);
void ttacc_run_free(ttacc_run *run);

/* A core is a run that you drive. One thread at a time may use it, and its program must outlive it. As on
 * hardware, the program has no files and no arguments.
 *
 * A `space` is the name of a data address space, or NULL for that of ordinary variables. Addresses and sizes
 * count its MAUs. In `bytes`, a MAU of up to 8 bits is a byte, and a wider one is several, the highest first.
 */
typedef struct ttacc_core ttacc_core;

/* It stands before its first instruction. `memory_model` is the text of `ttasim --memory`, or NULL. */
ttacc_core *ttacc_core_create(const ttacc_program *program, const char *memory_model, char **error);
void ttacc_core_free(ttacc_core *core);

/* Each gives the state of the run, which is the core's own and changes as that runs on. Its outcome is
 * TTACC_CYCLE_LIMIT until the run has ended. An instruction is never parted from its stall. */
const ttacc_run *ttacc_core_state(const ttacc_core *core);
/* Runs one instruction. */
const ttacc_run *ttacc_core_step(ttacc_core *core);
/* Runs to the end, or until at least `cycle` cycles have passed since the start. UINT64_MAX is no limit. */
const ttacc_run *ttacc_core_resume(ttacc_core *core, uint64_t cycle);
/* The instruction that runs next, or that has faulted; UINT64_MAX after the end. */
uint64_t ttacc_core_address(const ttacc_core *core);
/* The document of `ttasim --stats-json`, which the caller releases with free(). */
char *ttacc_core_statistics(const ttacc_core *core);

/* Of a variable, a function or a label. `space` may be NULL; it gets a variable's, and else NULL. */
bool ttacc_core_find_symbol(const ttacc_core *core, const char *name, const char **space, uint64_t *address,
                            char **error);
/* These take no time. They reach devices too, as debug accesses. */
bool ttacc_core_read(ttacc_core *core, const char *space, uint64_t address, uint64_t size, void *bytes,
                     char **error);
bool ttacc_core_write(ttacc_core *core, const char *space, uint64_t address, uint64_t size, const void *bytes,
                      char **error);
/* Of a register file or an immediate unit; of a wider register, only the lowest 64 bits. After a fault
 * they fail, unless the core went an instruction at a time. */
bool ttacc_core_read_register(const ttacc_core *core, const char *file, uint32_t index, uint64_t *value,
                              char **error);
bool ttacc_core_write_register(ttacc_core *core, const char *file, uint32_t index, uint64_t value,
                               char **error);

/* Only the library makes one, so later versions may add members at the end. */
typedef struct {
    uint64_t offset; /* in MAUs, from the start of the device */
    uint8_t *bytes;  /* to take or to fill, by rising address */
    size_t length;   /* of `bytes` */
    bool is_write;
    bool is_debug;        /* the core did not ask: it takes no time, and should have no side effect */
    uint64_t cycle;       /* in which the instruction began */
    uint64_t wait_cycles; /* 0; set it to lock the core for so long */
} ttacc_access;

/* Returning false ends the run with a fault. It may use other cores, and read and write the memory of its
 * own, but must not run or free that. */
typedef bool (*ttacc_device_function)(void *context, ttacc_access *access);

typedef struct {
    const char *name; /* for messages; may be NULL */
    const char *space;
    uint64_t address, size;
    ttacc_device_function access;
    void *context;
    bool is_memory; /* mapping writes the program's initial data to it, by debug accesses */
} ttacc_device;

/* From now on, the loads and stores in that range go to the device. Ranges must not overlap. */
bool ttacc_core_map_device(ttacc_core *core, const ttacc_device *device, char **error);

/* A memory that cores share, also on different threads: each access is atomic. It starts as zeros, and must
 * outlive the cores that have it mapped. */
typedef struct ttacc_memory ttacc_memory;

ttacc_memory *ttacc_memory_create(size_t size_bytes, uint32_t wait_cycles, char **error);
void ttacc_memory_free(ttacc_memory *memory);
/* Maps all of it, and writes the program's initial data to it. The space's MAUs must have at most 8 bits. */
bool ttacc_core_map_memory(ttacc_core *core, const char *space, uint64_t address, ttacc_memory *memory,
                           char **error);

#ifdef __cplusplus
}
#endif
#endif
