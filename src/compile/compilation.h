/* What the steps from bitcode to a MachineModule share. */
#ifndef COMPILE_COMPILATION_H
#define COMPILE_COMPILATION_H
#include "compile/compile.h"
#include "compile/target.h"
#include "guest/ir.h"

typedef enum {
#define OPTIMISATION(NAME, name) OPTIMISE_##NAME,
#include "compile/optimisations.def"
#undef OPTIMISATION
    OPTIMISATION_COUNT
} Optimisation;

/* A use of a symbol that nothing defines, as it was before inlining. It is an error only if it survives. */
typedef struct {
    const char *symbol, *user;
    Place place;
} UndefinedUse;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const Machine *machine;
    const CompileOptions *options;
    Abi abi;
    OptimisationLevel level;
    bool enables[OPTIMISATION_COUNT];
    double growth;                                /* how much code may be spent on speed; 1 at -O3 */
    bool multiplies_by_squares, divides_by_table; /* the emulation may use its tables */
    Target target;
    Ir ir;

    /* What each call of an instruction function becomes: see ir/instructions.h. */
    ARRAY(MachineInstruction) instructions;
    StringArray kept_symbols;
    ARRAY(UndefinedUse) undefined_uses;
    Map remarks; /* that were made already */
} Compilation;

/* Runs a pipeline of LLVM's, in the syntax of `opt -passes`, with the machine's costs. */
void run_module_passes(Compilation *compilation, const char *passes);
void run_function_passes(Compilation *compilation, IrValue function, const char *passes);

/* Where to print the program after that pass, or NULL if nobody asked. */
Text *dump_after(const Compilation *compilation, const char *pass);
/* Says, once for each source line, that an operation is emulated there. */
void remark_emulation(Compilation *compilation, Place place, const char *operation, const char *means);
#endif
