/* How instructions are encoded. The decoder and the printer both read this one description, so a listing that
 * agrees with NVIDIA's shows that the lifter is given the right fields. */
#ifndef GUEST_MAXWELL_FORMS_H
#define GUEST_MAXWELL_FORMS_H
#include "guest/maxwell/instruction.h"

/* Some bits of the word, and more of them that stand elsewhere. */
typedef struct {
    uint8_t low, width, upper_low, upper_width;
} BitField;

/* `names` has one for each value, with '|' between. A value that is named "?", or not named, is reserved.
 * The signs of a video instruction have no names: they are printed as types, with the operands' widths. */
typedef struct {
    MaxwellModifier modifier;
    BitField bits;
    const char *names;
} ModifierLayout;

typedef enum {
    LAYOUT_END,
    LAYOUT_REGISTER,
    LAYOUT_PREDICATE,
    LAYOUT_UNSIGNED,
    LAYOUT_SIGNED,
    LAYOUT_FLOAT,  /* the top bits of one */
    LAYOUT_DOUBLE, /* likewise */
    LAYOUT_HALVES, /* two of 16 bits, or of 9 bits and a sign */
    LAYOUT_CONSTANT,
    LAYOUT_INDEXED_CONSTANT,
    LAYOUT_MEMORY,
    LAYOUT_MEMORY_WORDS, /* the offset counts words */
    LAYOUT_ATTRIBUTE,
    LAYOUT_RELATIVE,
    LAYOUT_ABSOLUTE,
    LAYOUT_SPECIAL,
    LAYOUT_CONDITION,
    LAYOUT_FLAGS,
    LAYOUT_SECOND_SOURCE, /* as the variant says; `immediate` is the layout of an immediate */
    LAYOUT_THIRD_SOURCE,
    LAYOUT_COMPARED, /* the registers of a compare-and-swap: `select` says whether one of them is RZ */
    LAYOUT_SWAPPED,
} LayoutKind;

typedef struct {
    MaxwellRole role;
    LayoutKind kind;
    BitField bits;
    LayoutKind immediate;
    uint8_t negate, absolute, invert; /* the bit of each; 0 if there is none */
    BitField select;
    const char *select_names;
    bool is_optional; /* not printed when it has the value `usual` */
    uint8_t usual;
} OperandLayout;

/* Where the second and third sources come from. */
typedef enum {
    VARIANT_REGISTER,
    VARIANT_CONSTANT,
    VARIANT_IMMEDIATE, /* its sign is bit 56, amid the opcode */
    VARIANT_THIRD_CONSTANT,
    VARIANT_COUNT
} Variant;

typedef struct MaxwellForm {
    const char *name;
    MaxwellOpcode opcode;
    uint16_t mask, codes[VARIANT_COUNT]; /* the top 16 bits of each variant; 0 if there is none */
    OperandLayout operands[7];           /* in the order printed */
    ModifierLayout modifiers[8];
    uint8_t flags_bit; /* .CC; 0 if there is none */
    MaxwellFlavour flavour;
    bool has_no_guard, has_plus_one;
    uint64_t low_mask, low_match; /* further bits that tell it from its relatives */
} MaxwellForm;

/* The tests of the flags. */
#define MAXWELL_CONDITIONS                                                                                   \
    "F|LT|EQ|LE|GT|NE|GE|NUM|NAN|LTU|EQU|LEU|GTU|NEU|GEU|T|OFF|LO|SFF|LS|HI|SFT|HS|OFT|CSM_TA|CSM_TR|CSM_"   \
    "MX|"                                                                                                    \
    "FCSM_TA|FCSM_TR|FCSM_MX|RLE|RGT"

/* The first that matches is taken. The last has no name. */
extern const MaxwellForm maxwell_forms[];

/* The name of `value` in a list with '|' between, or NULL if it is reserved. */
const char *maxwell_value_name(const char *names, unsigned value, int *length);
#endif
