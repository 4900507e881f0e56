/* Makes the vector operations from the rows of vector_operations.def. */
#include "machine/vector.h"

#include "support/bits.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A set of element widths is their sum. */
enum { E8 = 8, E16 = 16, E32 = 32, E64 = 64, REALS = E16 | E32 | E64, ANY = E8 | REALS, WHOLE = ANY | 1 };

typedef struct {
    const char *stem, *operands;
    VectorUnit unit;
    OperandType type;
    uint32_t widths, flags;
    bool can_swap;
    uint8_t swapped[2];
} Family;

#define SWAPS(first, second) .can_swap = true, .swapped = {first, second}
#define LOADS .flags = OPERATION_READS_MEMORY
#define STORES .flags = OPERATION_WRITES_MEMORY
#define LANES(...) /* for vector_meaning.c */
#define VECTOR(NAME, name, UNIT, TYPE, width_set, letters, ...)                                              \
    [VECTOR_##NAME] = {.stem = name,                                                                         \
                       .operands = letters,                                                                  \
                       .unit = VECTOR_UNIT_##UNIT,                                                           \
                       .type = OPERAND_TYPE_##TYPE,                                                          \
                       .widths = width_set,                                                                  \
                       __VA_ARGS__},
static const Family families[VECTOR_FAMILY_COUNT] = {
#include "machine/vector_operations.def"
};

bool vector_family_is_whole(VectorFamily family)
{
    return families[family].widths == WHOLE;
}

VectorUnit vector_family_unit(VectorFamily family)
{
    return families[family].unit;
}

/* Of the family VECTOR_NONE if there is no such operation. */
static VectorShape make_shape(VectorFamily family, uint64_t element_bits, uint64_t lanes)
{
    if (element_bits > VECTOR_MOST_BITS || lanes > VECTOR_MOST_BITS)
        return (VectorShape){0};
    uint64_t bits = element_bits * lanes;
    if (bits < VECTOR_LEAST_BITS || bits > VECTOR_MOST_BITS || __builtin_popcountll(bits) != 1)
        return (VectorShape){0};
    if (vector_family_is_whole(family))
        return (VectorShape){family, 8, (uint16_t)(bits / 8)};
    if (lanes < 2 || !(families[family].widths & element_bits))
        return (VectorShape){0};
    return (VectorShape){family, (uint16_t)element_bits, (uint16_t)lanes};
}

OperationId vector_find(const Machine *machine, VectorFamily family, uint32_t element_bits, uint32_t lanes)
{
    VectorShape wanted = make_shape(family, element_bits, lanes);
    if (wanted.family == VECTOR_NONE)
        return NO_ID;
    ARRAY_EACH (unit, machine->units)
        ARRAY_EACH (implemented, unit->operations) {
            VectorShape shape = machine->operations.items[implemented->operation].vector;
            if (shape.family == family && shape.element_bits == wanted.element_bits &&
                shape.lanes == wanted.lanes)
                return implemented->operation;
        }
    return NO_ID;
}

const char *vector_name(Arena *arena, VectorFamily family, uint32_t element_bits, uint32_t lanes)
{
    VectorShape shape = make_shape(family, element_bits, lanes);
    if (shape.family == VECTOR_NONE)
        return NULL;
    /* Up to 64 bits, names such as ld32 and and64 are those of scalars. */
    if (vector_family_is_whole(family) && vector_bits(shape) > 64)
        return arena_format(arena, "%s%u", families[family].stem, vector_bits(shape));
    return arena_format(arena, "%s%ux%u", families[family].stem, shape.element_bits, shape.lanes);
}

/* 0 unless the text starts with a number that has no leading zero. */
static uint64_t read_count(const char **text)
{
    if (!isdigit((unsigned char)**text) || **text == '0')
        return 0;
    char *end;
    uint64_t count = strtoull(*text, &end, 10);
    *text = end;
    return count;
}

static VectorShape read_name(const char *name)
{
    size_t length = strcspn(name, "0123456789");
    const char *rest = name + length;
    uint64_t element_bits = read_count(&rest), lanes = 1;
    bool has_lanes = tolower((unsigned char)*rest) == 'x';
    if (has_lanes) {
        rest++;
        lanes = read_count(&rest);
    }
    if (*rest || (!has_lanes && element_bits <= 64))
        return (VectorShape){0};
    for (VectorFamily family = VECTOR_NONE + 1; family < VECTOR_FAMILY_COUNT; family++)
        if (strlen(families[family].stem) == length && strncasecmp(families[family].stem, name, length) == 0)
            return make_shape(family, element_bits, lanes);
    return (VectorShape){0};
}

static OperandKind operand_kind(VectorShape shape, char letter)
{
    OperandType type = families[shape.family].type;
    uint32_t bits = vector_bits(shape), element_bits = shape.element_bits;
    switch (letter) {
    case 'p':
        return (OperandKind){.type = OPERAND_TYPE_ADDRESS, .width_bits = 32};
    case 'i':
        return (OperandKind){.type = OPERAND_TYPE_UNSIGNED, .width_bits = 8};
    case 'e':
        return (OperandKind){.type = type, .width_bits = element_bits};
    case 'm':
        type = OPERAND_TYPE_SIGNED;
        break;
    case 'w':
        element_bits *= 2;
        break;
    case 'n':
        element_bits /= 2;
        break;
    case 'a':
        element_bits = 32;
        break;
    default:
        break;
    }
    return (OperandKind){OPERAND_TYPE_RAW, bits, bits / element_bits, type};
}

bool vector_describe(Arena *arena, const char *name, bool little_endian, Operation *operation)
{
    VectorShape shape = read_name(name);
    if (shape.family == VECTOR_NONE)
        return false;
    const Family *family = &families[shape.family];
    uint32_t count = (uint32_t)strlen(family->operands) - 1,
             inputs = (uint32_t)strcspn(family->operands, ":");
    OperandKind *kinds = ARENA_NEW(arena, OperandKind, count);
    for (uint32_t operand = 0; operand < count; operand++)
        kinds[operand] = operand_kind(shape, family->operands[operand + (operand >= inputs)]);
    *operation = (Operation){.name = operation_fold_name(arena, name),
                             .input_count = inputs,
                             .output_count = count - inputs,
                             .operands = kinds,
                             .flags = family->flags | (little_endian ? 0 : OPERATION_IS_BIG_ENDIAN),
                             .can_swap = family->can_swap,
                             .swapped = {family->swapped[0], family->swapped[1]},
                             .access_maus = family->flags ? vector_bits(shape) / 8 : 0,
                             .vector = shape};
    return true;
}

OperationId machine_want_operation(Arena *arena, Machine *machine, const char *name)
{
    OperationId id = machine_find_operation(machine, name);
    Operation operation;
    if (id == NO_ID && vector_describe(arena, name, machine->little_endian, &operation))
        return machine_add_operation(arena, machine, operation);
    return id;
}

StringArray vector_unit_operations(Arena *arena, VectorUnit unit, uint32_t bits, uint32_t element_bits)
{
    StringArray names = {0};
    for (VectorFamily id = VECTOR_NONE + 1; id < VECTOR_FAMILY_COUNT; id++) {
        const Family *family = &families[id];
        uint32_t least_bits = family->type == OPERAND_TYPE_FLOAT ? 32 : 8, most_bits = element_bits;
        least_bits *= strchr(family->operands, 'n') ? 2 : 1;
        most_bits = family->widths == WHOLE ? 8 : strchr(family->operands, 'w') ? most_bits / 2 : most_bits;
        for (uint32_t width = least_bits; family->unit == unit && width <= most_bits; width *= 2) {
            const char *name = vector_name(arena, id, width, bits / width);
            if (name)
                ARRAY_PUSH(arena, names, name);
        }
    }
    return names;
}

bool operand_is_wide(const Machine *machine, const Operation *operation, uint32_t index)
{
    OperandKind kind = operation->operands[index];
    return kind.width_bits > machine->word_bits && (kind.lanes || kind.width_bits > 64);
}
