/* Gives the words of operations.def their meaning. */
#include "machine/operation.h"

#include <ctype.h>

/* Each kind brings its own comma, so that a list of them is one macro argument. */
#define NONE
#define S1 {.type = OPERAND_TYPE_SIGNED, .width_bits = 1},
#define S8 {.type = OPERAND_TYPE_SIGNED, .width_bits = 8},
#define S16 {.type = OPERAND_TYPE_SIGNED, .width_bits = 16},
#define S32 {.type = OPERAND_TYPE_SIGNED, .width_bits = 32},
#define S64 {.type = OPERAND_TYPE_SIGNED, .width_bits = 64},
#define U1 {.type = OPERAND_TYPE_UNSIGNED, .width_bits = 1},
#define U5 {.type = OPERAND_TYPE_UNSIGNED, .width_bits = 5},
#define U6 {.type = OPERAND_TYPE_UNSIGNED, .width_bits = 6},
#define U8 {.type = OPERAND_TYPE_UNSIGNED, .width_bits = 8},
#define U16 {.type = OPERAND_TYPE_UNSIGNED, .width_bits = 16},
#define U32 {.type = OPERAND_TYPE_UNSIGNED, .width_bits = 32},
#define U64 {.type = OPERAND_TYPE_UNSIGNED, .width_bits = 64},
#define R1 {.type = OPERAND_TYPE_RAW, .width_bits = 1},
#define R8 {.type = OPERAND_TYPE_RAW, .width_bits = 8},
#define R32 {.type = OPERAND_TYPE_RAW, .width_bits = 32},
#define R64 {.type = OPERAND_TYPE_RAW, .width_bits = 64},
#define F16 {.type = OPERAND_TYPE_FLOAT, .width_bits = 16},
#define F32 {.type = OPERAND_TYPE_FLOAT, .width_bits = 32},
#define F64 {.type = OPERAND_TYPE_FLOAT, .width_bits = 64},
#define ADDRESS {.type = OPERAND_TYPE_ADDRESS, .width_bits = 32},

enum {
    PURE = 0,
    TRAPS = OPERATION_MAY_TRAP,
    LOADS = OPERATION_READS_MEMORY,
    STORES = OPERATION_WRITES_MEMORY,
    BIG = OPERATION_IS_BIG_ENDIAN,
    SIGNED = OPERATION_SIGN_EXTENDS,
    OFFSET = OPERATION_ADDS_OFFSET,
    EFFECTS = OPERATION_HAS_SIDE_EFFECTS,
    CLOCKED = OPERATION_IS_CLOCKED,
    BRANCHES = OPERATION_IS_BRANCH,
    CALLS = OPERATION_IS_CALL,
    RELATIVE = OPERATION_IS_RELATIVE,
};

#define SWAPS(first, second) .can_swap = true, .swapped = {first, second}
#define ACCESSES(count, element_maus) .access_maus = (count) * (element_maus), .element_count = (count)
#define GIVES(...) /* for meaning.c */
#define TAKEN_IF(...)

#define KIND_COUNT(...) (sizeof((OperandKind[]){__VA_ARGS__{0}}) / sizeof(OperandKind) - 1)
#define OPERATION(NAME, lower_name, inputs, outputs, flag_set, ...)                                          \
    {.name = lower_name,                                                                                     \
     .input_count = KIND_COUNT(inputs),                                                                      \
     .output_count = KIND_COUNT(outputs),                                                                    \
     .operands = (const OperandKind[]){inputs outputs},                                                      \
     .flags = flag_set,                                                                                      \
     __VA_ARGS__},

const Operation base_operations[BASE_OPERATION_COUNT] = {
#include "machine/operations.def"
};

bool operation_name_is_valid(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return isalpha((unsigned char)*name) && !name[length] && length <= OPERATION_NAME_LIMIT;
}

const char *operation_fold_name(Arena *arena, const char *name)
{
    char *folded = arena_string(arena, name);
    for (char *letter = folded; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return folded;
}
