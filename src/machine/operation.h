/* What an operation is, whichever unit has it: its operands, its properties and its result. */
#ifndef MACHINE_OPERATION_H
#define MACHINE_OPERATION_H
#include "support/diagnostics.h"

/* An index into a machine's `operations`. The base operations come first, with the same ids on every machine:
 * OPERATION_ADD, OPERATION_LD32, OPERATION_SHR1_32 and so on. */
typedef uint32_t OperationId;
enum {
#define OPERATION(NAME, ...) OPERATION_##NAME,
#include "machine/operations.def"
#undef OPERATION
    BASE_OPERATION_COUNT
};

typedef enum {
    OPERAND_TYPE_SIGNED,
    OPERAND_TYPE_UNSIGNED,
    OPERAND_TYPE_RAW,
    OPERAND_TYPE_FLOAT, /* of 16, 32 or 64 bits */
    OPERAND_TYPE_ADDRESS,
} OperandType;

typedef struct {
    OperandType type;
    uint32_t width_bits; /* that matter: 5 for a shift count, 8 for the data of st8, 1 for the result of eq */
    uint32_t lanes;      /* of a vector, whose type is raw and whose width is that of all lanes; else 0 */
    OperandType lane_type;
} OperandKind;

/* Which built-in vector operation one is: see machine/vector.h. */
typedef struct {
    uint16_t family; /* a VectorFamily; 0 for all other operations */
    uint16_t element_bits, lanes;
} VectorShape;

enum {
    OPERATION_READS_MEMORY = 1 << 0,
    OPERATION_WRITES_MEMORY = 1 << 1,
    OPERATION_MAY_TRAP = 1 << 2,         /* divisions too; a load or store may fault without this flag */
    OPERATION_HAS_SIDE_EFFECTS = 1 << 3, /* state, input or output: never dropped, repeated or reordered */
    OPERATION_IS_CLOCKED = 1 << 4,
    OPERATION_IS_BRANCH = 1 << 5, /* the target is the last input */
    OPERATION_IS_CALL = 1 << 6,
    OPERATION_IS_RELATIVE = 1 << 7,
    OPERATION_IS_UNDEFINED = 1 << 8,  /* named by the ADF and by no module: a program may not use it */
    OPERATION_IS_BIG_ENDIAN = 1 << 9, /* a base load or store, or a vector operation */
    OPERATION_SIGN_EXTENDS = 1 << 10, /* a base load: each element, to 64 bits */
    OPERATION_ADDS_OFFSET = 1 << 11,  /* the address or target is the sum of the first two inputs */
};

/* The most operands of one operation, inputs and outputs together. */
enum { OPERATION_OPERAND_LIMIT = 64, OPERATION_NAME_LIMIT = 128 };

typedef struct Dag Dag; /* machine/dag.h */

/* Operands are counted from 0 here, inputs first. Users count them from 1. */
typedef struct {
    const char *name; /* lower case */
    uint32_t input_count, output_count;
    const OperandKind *operands;
    uint32_t flags;
    bool can_swap; /* whether the two inputs of `swapped` may really trade places */
    uint8_t swapped[2];
    uint32_t access_maus;   /* of a load or store; else 0 */
    uint32_t element_count; /* of a base load or store: the adjacent values that share `access_maus` */
    VectorShape vector;

    /* The rest is for operations of OSAL modules. */
    Place place;     /* of the definition */
    const Dag *dags; /* equivalent to each other; none leads back to this operation */
    uint32_t dag_count;
    const char *plugin_path;   /* the module's behaviour source or library, which beats the DAGs; or NULL */
    IdArray shares_state_with; /* OperationId: `affects` and `affected-by`, in both directions */
} Operation;

extern const Operation base_operations[BASE_OPERATION_COUNT];

/* A letter, then letters, digits or '_'. */
bool operation_name_is_valid(const char *name);
/* In lower case. */
const char *operation_fold_name(Arena *arena, const char *name);
#endif
