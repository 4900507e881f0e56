/* The steps on IR; optimise.c has their order, and decides which run. Each reports errors to the compilation.
 */
#ifndef COMPILE_IR_PASSES_H
#define COMPILE_IR_PASSES_H
#include "compile/compilation.h"
#include "compile/ir/walk.h"

/* library.c. Links what the module declares and the runtime or the C library defines. */
void link_libraries(Compilation *compilation);
StringArray missing_symbols(Compilation *compilation);
/* A function, a variable or an alias; or NULL. */
IrValue find_symbol(LLVMModuleRef module, const char *name);
/* Reads runtime.bc or libc.bc lazily. The caller disposes of it. NULL after an error. */
LLVMModuleRef open_library(Compilation *compilation, const char *name);
/* Sets a function's attributes, and lowers its asm and builtins. */
void prepare_function(Compilation *compilation, IrValue function);
/* Links the routines that the module has come to need since, and makes them ready to run. */
void link_routines(Compilation *compilation);

/* names.c. Before the library is linked: sets the program's own names apart, but for the hooks. */
void claim_names(Compilation *compilation);
/* After that: gives every definition the OWN_PREFIX, and internal linkage unless it is shared. */
void hide_definitions(Compilation *compilation);
/* Whether every module of the program shares the one definition of this symbol. */
bool is_shared_symbol(const Compilation *compilation, const char *name);

/* facts.c. What the library may ask about the whole program. */
#define FACT_PREFIX "__tta_program_"
/* By this name putchar calls the `_write` of a program that has its own console. */
#define OWN_WRITE "__tta_own_write"
void state_fact(Compilation *compilation, const char *name);
bool is_fact(const Compilation *compilation, const char *name);
/* Each states its facts: before the library is linked, after that, and once definitions are hidden. */
void survey_own_code(Compilation *compilation);
void survey_hooks(Compilation *compilation);
void survey_printing(Compilation *compilation);
/* Answers the library's questions, and drops the code that they rule out. */
void fold_facts(Compilation *compilation);

/* mathematics.c. The <math.h> function, such as "sin", that an intrinsic or `frem` stands for; or NULL. */
const char *math_stem(Arena *arena, IrValue instruction);
/* Before claim_names(). */
void call_own_mathematics(Compilation *compilation);
/* Before the library is linked. */
void report_math_errors(Compilation *compilation);

/* imports.c. The first two come before the library is linked, and the check of the list after. */
typedef struct {
    const char *name;
    LLVMTypeRef type;
} Import;
typedef ARRAY(Import) ImportArray;
void check_foreign_formats(Compilation *compilation);
ImportArray list_imports(Compilation *compilation);
void check_imports(Compilation *compilation, ImportArray imports);
LLVMTypeRef c_double_type(const Compilation *compilation);
/* What to do about a module whose `double` is another. */
const char *double_remedy(const Compilation *compilation);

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
/* Ends that must not be reached become calls. */
void lower_traps(Compilation *compilation, IrValue function);
/* Moves the allocas with a fixed place to the start, where they keep it when the entry block is split. */
void gather_fixed_objects(Compilation *compilation, IrValue function);
void drop_lifetime_markers(Compilation *compilation, IrValue allocation);
/* Last of all: the other allocas move the stack pointer. */
void lower_stack(Compilation *compilation, IrValue function);
static inline uint32_t stack_alignment_bytes(const Compilation *compilation)
{
    return MAX(sizeof(uint64_t), compilation->target.vector_alignment_bytes);
}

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
/* floats.c, halves.c, divide.c. Each builds what replaces the instruction, or returns NULL if it may stay. */
IrValue lower_float(Compilation *compilation, IrValue instruction);
IrValue lower_half(Compilation *compilation, IrValue instruction);
IrValue lower_division(Compilation *compilation, IrValue instruction);
/* halves.c. Turns a call of one of LLVM's intrinsics for halves in memory into a plain conversion, which the
 * optimiser can narrow, if the machine could gain from that. */
void expose_half_conversion(Compilation *compilation, IrValue call);
/* products.c. A product of 64 bits on a machine of 32, in place of the one at `origin`. */
IrValue lower_wide_product(Compilation *compilation, IrValue origin, IrValue left, IrValue right);
/* Whether the machine has `mulhi` or `mulhiu`; and from either, the high word of a product of words. */
bool has_high_product(const Compilation *compilation);
IrValue build_high_product(Compilation *compilation, IrValue left, IrValue right, bool is_signed);
/* emulate.c. Builds a call of a routine that only computes, in place of the `operation` at `origin`. */
IrValue call_routine(Compilation *compilation, IrValue origin, const char *operation, const char *routine,
                     LLVMTypeRef result, IrValue *arguments, size_t count);

/* data_memory.c. The data memory that tables for speed may still take. */
uint64_t spare_data_bytes(const Compilation *compilation);
/* Gives each local a place of its own, if memory is to spare. Once LLVM lets two locals of a function share
 * one, it drops the types and scopes of all accesses through pointers there. */
void keep_locals_apart(Compilation *compilation);
/* Of its allocas; INT32_MAX if they have no bound. */
uint32_t frame_bytes(const Ir *ir, IrValue function);
/* Tells LLVM's inliner which frames are too large. */
void limit_inlined_frames(Compilation *compilation, IrValue function);

/* size_by_heat.c. Each marks cold functions for size: before simplify_program(), and after it. */
void make_room(Compilation *compilation);
void shrink_cold_functions(Compilation *compilation);
/* state_machines.c. Returns the functions that it changed. */
ValueArray thread_state_machines(Compilation *compilation);
/* accumulators.c */
void split_accumulators(Compilation *compilation, IrValue function);
/* specialise.c */
void specialise_for_callees(Compilation *compilation);
/* inline.c, unroll.c. Each spends code where it saves most time, and returns the functions that it changed.
 */
ValueArray inline_hot_calls(Compilation *compilation);
ValueArray unroll_whole_loops(Compilation *compilation);
ValueArray unroll_in_part(Compilation *compilation);
/* Marks the loops under `#pragma nounroll`, before LLVM gives its own unrolled loops the same property. */
void keep_unroll_pragmas(Compilation *compilation, IrValue function);

/* tables.c. Returns the functions that it changed. */
ValueArray tabulate_hot_functions(Compilation *compilation);
/* overlap.c. Shows that the accesses of a loop do not meet. Returns the functions that it changed.
 */
ValueArray separate_streams(Compilation *compilation);
/* chosen_loads.c */
void reuse_chosen_loads(Compilation *compilation, IrValue function);
/* sibling_loads.c. After the last pass that would sink the loads again. */
void hoist_sibling_loads(Compilation *compilation, IrValue function);
/* odds.c. Weighs branches that have no weights yet. */
void guess_odds(Compilation *compilation, IrValue function);
void set_odds(const Ir *ir, IrValue branch, uint32_t if_true, uint32_t if_false);
/* strength_reduction.c. Chooses the induction variables of each loop. */
void reduce_strength(Compilation *compilation, IrValue function);

/* optimise.c. Takes the user's module to a whole program that is ready for selection. */
void optimise_program(Compilation *compilation);
/* NULL past the last. */
const char *ir_pass_name(uint32_t index);
/* The same for a module of routines that selection asked for. */
void optimise_routines(Compilation *compilation);
/* LLVM's own simplification, with its inlining of what is small. */
void simplify_program(Compilation *compilation);
void simplify_function(Compilation *compilation, IrValue function);
#endif
