/* The steps on IR, in about the order in which they run. Each reports errors to the compilation. */
#ifndef COMPILE_IR_PASSES_H
#define COMPILE_IR_PASSES_H
#include "compile/compilation.h"
#include "compile/ir/walk.h"

/* library.c. Links what the module declares and the runtime or the C library defines. */
void link_libraries(Compilation *compilation);
StringArray missing_symbols(Compilation *compilation);
/* A function, a variable or an alias; or NULL. */
IrValue find_symbol(LLVMModuleRef module, const char *name);
/* Gives the definitions that are not shared internal linkage, and the functions among them the OWN_PREFIX. */
void hide_definitions(Compilation *compilation);
/* Sets a function's attributes, and lowers its asm and builtins. */
void prepare_function(Compilation *compilation, IrValue function);
/* Links the routines that the module has come to need since, and makes them ready to run. */
void link_routines(Compilation *compilation);
/* Whether every module of the program shares the one definition of this symbol. */
bool is_shared_symbol(const Compilation *compilation, const char *name);

/* program.c. Makes the user's module a whole program, with only its entry and its kept symbols visible. */
void link_program(Compilation *compilation);
/* start.c. Turns the asm that calls constructors and destructors into those calls, and matches calls of
 * `main` to its definition. */
void lower_start(Compilation *compilation);
/* assembly.c. Turns every asm into instruction functions, or into plain IR. */
void lower_assembly(Compilation *compilation, IrValue function);
/* arguments.c. Leaves no variadic or by-value argument in the module. */
void lower_arguments(Compilation *compilation);
/* parameter_blocks.c. After that: leaves no function or call with very many parameters. */
void gather_parameters(Compilation *compilation);
/* builtins.c. Before optimising: what the runtime's and the compiler's own builtins mean. */
void lower_builtins(Compilation *compilation, IrValue function);
/* After optimising: variable-sized frames and ends that must not be reached. */
void lower_stack_and_traps(Compilation *compilation, IrValue function);
enum { STACK_ALIGNMENT_BYTES = 8 };

/* patterns.c. Finds the DAGs of the machine's custom operations in the program. */
void select_custom_operations(Compilation *compilation);
/* memory.c. Turns block copies and fills into loops or calls, but for short ones. Returns whether it did. */
bool lower_block_operations(Compilation *compilation, IrValue function);
/* emulate.c. Turns float operations into the machine's, and what it lacks into calls. Returns whether it did.
 */
bool emulate_operations(Compilation *compilation, IrValue function);
/* Masks the operands of what will be emulated, where only their loops show that they are small. */
void expose_small_operands(Compilation *compilation, IrValue function);
/* Decides, before that, whether products and quotients are frequent enough for tables. */
void choose_emulation_tables(Compilation *compilation);
/* floats.c, divide.c. Each builds what replaces the instruction, or returns NULL if it may stay. */
IrValue lower_float(Compilation *compilation, IrValue instruction);
IrValue lower_division(Compilation *compilation, IrValue instruction);
/* emulate.c. Builds a call of a routine that only computes, in place of the `operation` at `origin`. */
IrValue call_routine(Compilation *compilation, IrValue origin, const char *operation, const char *routine,
                     LLVMTypeRef result, IrValue *arguments, size_t count);

/* specialise.c. Returns whether it made any copy. */
bool specialise_for_callees(Compilation *compilation);
/* inline.c, unroll.c. Each spends code where it saves most time, and returns the functions that it changed.
 */
ValueArray inline_hot_calls(Compilation *compilation);
typedef enum { UNROLL_WHOLE_LOOPS, UNROLL_IN_PART } UnrollKind;
ValueArray unroll_hot_loops(Compilation *compilation, UnrollKind kind);
/* Marks the loops under `#pragma nounroll`, before LLVM gives its own unrolled loops the same property. */
void keep_unroll_pragmas(Compilation *compilation, IrValue function);

/* tabulate.c. Returns the functions that it changed. */
ValueArray tabulate_hot_functions(Compilation *compilation);
/* overlap.c. Shows that the accesses of a loop do not meet. Returns the functions that it changed.
 */
ValueArray separate_streams(Compilation *compilation);
/* reload.c. Returns whether it replaced any load. */
bool reuse_chosen_loads(Compilation *compilation, IrValue function);
/* odds.c. Weighs branches that have no weights yet. */
void guess_odds(Compilation *compilation, IrValue function);
/* induction.c. Chooses the induction variables of each loop. */
void reduce_strength(Compilation *compilation, IrValue function);

/* optimise.c. Takes a linked module to one that is ready for selection. */
void optimise_program(Compilation *compilation);
/* The same for a module of routines that selection asked for. */
void optimise_routines(Compilation *compilation);
void simplify_function(Compilation *compilation, IrValue function);
#endif
