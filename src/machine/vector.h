/* The built-in vector operations. vector_operations.def declares each family once, for all shapes, and says
 * what it computes.
 *
 * A machine's `operations` hold only those that its ADF or a module's DAG names. Their ids lie beyond the
 * base ones, among those of modules, and `Operation.vector` tells them apart and gives their family and
 * shape. A module that gives a behaviour under such a name takes the name over: that operation is the
 * module's.
 *
 * A vector in a register is the integer that a load of its bytes gives in the machine's byte order. So lane 0
 * is at the lowest address, in the lowest bits on a little-endian machine and in the highest on a big-endian
 * one, and to view the same bits in another shape costs nothing. On a big-endian machine, every vector
 * operation has OPERATION_IS_BIG_ENDIAN.
 *
 * A scalar input is cut to the element's width. A scalar output is sign-extended if its type is signed, and
 * else zero-extended. */
#ifndef MACHINE_VECTOR_H
#define MACHINE_VECTOR_H
#include "machine/machine.h"

enum { VECTOR_LEAST_BITS = 32, VECTOR_MOST_BITS = 1024 };

typedef enum {
    VECTOR_NONE,
#define VECTOR(NAME, ...) VECTOR_##NAME,
#include "machine/vector_operations.def"
#undef VECTOR
    VECTOR_FAMILY_COUNT
} VectorFamily;

/* The kind of unit that a family usually stands in. */
typedef enum {
    VECTOR_UNIT_ALU,
    VECTOR_UNIT_MUL,
    VECTOR_UNIT_FPU,
    VECTOR_UNIT_LSU,
    VECTOR_UNIT_COUNT
} VectorUnit;

static inline bool operation_is_vector(const Operation *operation)
{
    return operation->vector.family != VECTOR_NONE;
}

static inline uint32_t vector_bits(VectorShape shape)
{
    return (uint32_t)shape.element_bits * shape.lanes;
}

static inline bool vector_is_unaligned(VectorShape shape)
{
    return shape.family == VECTOR_ULD || shape.family == VECTOR_UST;
}

/* Whether that operand, from 0, is a vector that no word register can hold. */
bool operand_is_wide(const Machine *machine, const Operation *operation, uint32_t index);

/* Whether lanes mean nothing to the family: the bitwise operations, loads and stores. Their shapes are kept
 * with elements of 8 bits, and the functions below take any shape of the same size. */
bool vector_family_is_whole(VectorFamily family);
VectorUnit vector_family_unit(VectorFamily family);

/* The operation of that shape that some unit of the machine has, or NO_ID. The shape is that in the name: of
 * the inputs that are widened, packed or summed. It searches the units, so keep the answer. */
OperationId vector_find(const Machine *machine, VectorFamily family, uint32_t element_bits, uint32_t lanes);
/* Such as "add8x16" or "ld128"; NULL if the family has no such shape. */
const char *vector_name(Arena *arena, VectorFamily family, uint32_t element_bits, uint32_t lanes);
/* Describes the operation of that name, in any case. Returns false if there is none. */
bool vector_describe(Arena *arena, const char *name, bool little_endian, Operation *operation);
/* While loading: the operation of that name, which is added if it is a vector one and new. Else NO_ID. */
OperationId machine_want_operation(Arena *arena, Machine *machine, const char *name);
/* The names of all operations for such a unit, on vectors of `bits`, whose elements have at most
 * `element_bits`. Of the floats, the halves are left out. */
StringArray vector_unit_operations(Arena *arena, VectorUnit unit, uint32_t bits, uint32_t element_bits);
#endif
