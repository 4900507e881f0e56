/* Vectors in IR. LLVM's vectorisers make them, by the machine's costs, and they stay LLVM's own types through
 * all the optimisations. Only then do they become the machine's operations. */
#ifndef COMPILE_VECTORS_VECTORS_H
#define COMPILE_VECTORS_VECTORS_H
#include "compile/compilation.h"
#include "compile/ir/walk.h"

/* builder.c. Before any of the others. */
void find_vector_units(Compilation *compilation);
/* The type of an instruction function's operand that is wider than the word; NULL if there can be none. */
LLVMTypeRef vector_register_type(const Compilation *compilation);
/* Whether vectors are worth keeping whole. */
bool computes_on_vectors(const Compilation *compilation);
/* The load or store of a whole register at that alignment, or NO_ID. */
OperationId vector_access(const Compilation *compilation, bool stores, SpaceId space,
                          uint32_t alignment_bytes);

/* costs.c */
ShimVectors describe_vectors(Compilation *compilation);
uint32_t vector_cost(Compilation *compilation, const ShimVectorQuery *query);

/* vectorise.c. Each returns the functions that it changed. The first leaves short loops to be unrolled; the
 * second takes all that are left, and straight code. */
ValueArray vectorise_long_loops(Compilation *compilation);
ValueArray vectorise_the_rest(Compilation *compilation);

/* lower.c. Leaves vectors only in the register type, and in the arguments and results of calls. Returns
 * whether the module had any. What it leaves to scalars may need emulation. */
bool lower_vectors(Compilation *compilation);
void lower_function_vectors(Compilation *compilation, IrValue function);
/* Last of all: the optimiser may have made constants of the register type since. */
void lower_vector_constants(Compilation *compilation, IrValue function);
#endif
