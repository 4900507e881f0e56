/* What the steps from bitcode to a MachineModule share. */
#ifndef COMPILE_COMPILATION_H
#define COMPILE_COMPILATION_H
#include "compile/compile.h"
#include "compile/costs.h"
#include "llvm_ir/builder.h"
#include "scheduler/module/switches.h"

/* These go on from the optimisations on machine IR. */
enum {
    LAST_MACHINE_OPTIMISATION = MACHINE_OPTIMISATION_COUNT - 1,
#define OPTIMISATION(NAME, name) OPTIMISE_##NAME,
#include "compile/optimisations.def"
#undef OPTIMISATION
    OPTIMISATION_COUNT
};
typedef uint32_t Optimisation;

/* A use of a symbol that nothing defines, as it was before inlining. It is an error only if it survives. */
typedef struct {
    const char *symbol, *user;
    Place place;
} UndefinedUse;

typedef struct {
    Arena *arena;
    Arena *scratch; /* emptied after each pass on IR */
    Diagnostics *diagnostics;
    const Machine *machine;
    const CompileOptions *options;
    SchedulerOptions scheduling; /* the options of the back end, for this level */
    Abi abi;
    OptimisationLevel level;
    bool enables[OPTIMISATION_COUNT];
    double growth;                                /* how much code may be spent on speed; 1 at -O3 */
    bool multiplies_by_squares, divides_by_table; /* the emulation may use its tables */
    double cold_share; /* of the run's work, in functions that are compiled for size to make room; mostly 0 */
    bool is_profiled;  /* a profile has counted branches of this program */
    bool has_routines; /* the emulation linked some that may be hot */
    Target target;
    LLVMTargetMachineRef generator;
    Ir ir;

    /* What each call of an instruction function becomes: see ir/instructions.h. */
    ARRAY(Step) instructions;
    StringArray kept_symbols; /* with the OWN_PREFIX */
    Map facts;                /* that hold of the program: see ir/facts.c */
    ARRAY(UndefinedUse) undefined_uses;
    struct Description *description; /* see debug/describe.h */
    struct VectorUnits *vectors;     /* see vectors/builder.h */
    struct Marks *marks;             /* see marks.h */
} Compilation;

/* Runs a pipeline of LLVM's, in the syntax of `opt -passes`, with the machine's costs. */
void run_module_passes(Compilation *compilation, const char *passes);
void run_function_passes(Compilation *compilation, IrValue function, const char *passes);

/* Where to print the program after that pass, or NULL if nobody asked. */
Text *dump_after(const Compilation *compilation, const char *pass);
/* Says, once for each source line, that an operation is emulated there. */
void remark_emulation(Compilation *compilation, Place place, const char *operation, const char *means);
/* unused_operations.c. Says why each custom operation of a unit that the program never starts was not
 * selected. */
void remark_unused_operations(Compilation *compilation, const Program *program);
#endif
