/* What an operation is, whichever unit has it: its operands, its properties and its result. */
#ifndef MACHINE_OPERATION_H
#define MACHINE_OPERATION_H
#include "support/array.h"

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
} OperandKind;

enum {
    OPERATION_READS_MEMORY = 1 << 0,
    OPERATION_WRITES_MEMORY = 1 << 1,
    OPERATION_MAY_TRAP = 1 << 2,         /* divisions too; a load or store may fault without this flag */
    OPERATION_HAS_SIDE_EFFECTS = 1 << 3, /* state, input or output: never dropped, repeated or reordered */
    OPERATION_IS_CLOCKED = 1 << 4,
    OPERATION_IS_BRANCH = 1 << 5, /* the target is the last input */
    OPERATION_IS_CALL = 1 << 6,
    OPERATION_IS_RELATIVE = 1 << 7,
    OPERATION_IS_UNDEFINED = 1 << 8, /* named by the ADF and by no module: a program may not use it */
};

/* Operands are counted from 0 here, inputs first. Users count them from 1. */
typedef struct {
    const char *name; /* lower case */
    uint32_t input_count, output_count;
    const OperandKind *operands;
    uint32_t flags;
    bool can_swap; /* whether the two inputs of `swapped` may really trade places */
    uint8_t swapped[2];
    uint32_t access_maus; /* of a load or store; else 0 */
} Operation;
#endif
