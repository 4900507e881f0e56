/* PPU instructions: the table, the decoder and the disassembler. */
#ifndef GUEST_PPU_DECODE_H
#define GUEST_PPU_DECODE_H
#include "runtime/guest/ppu/abi.h"
#include "support/array.h"
#include "support/text.h"

typedef enum {
#define I(name, ...) PPU_##name,
#include "guest/ppu/instructions.def"
#undef I
    PPU_OPCODE_COUNT
} PpuOpcode;

typedef enum {
#define FAMILY(name) FAMILY_##name,
#include "guest/ppu/families.def"
#undef FAMILY
} PpuFamily;

/* Where the extended opcode is, and which of the bits Rc, OE, LK and AA there are. DOT forms always record.
 */
typedef enum {
    FORM_D,
    FORM_DOT,
    FORM_DS,
    FORM_JUMP,
    FORM_LINK,
    FORM_X,
    FORM_XDOT,
    FORM_XR,
    FORM_XO,
    FORM_XS,
    FORM_FIELDS,
    FORM_SPR,
    FORM_A,
    FORM_M,
    FORM_MD,
    FORM_MDS,
    FORM_VX,
    FORM_VA,
    FORM_VC,
} PpuForm;

/* A variant is a size, an operation and flags, or else one of the numbers below these or in abi.h. */
enum {
    BYTE = 1,
    HALF = 2,
    WORD = 4,
    DOUBLE = 8,
    SIZE_MASK = 15,

    OP_AND = 1 << 4,
    OP_OR = 2 << 4,
    OP_XOR = 3 << 4,
    OP_ADD = 4 << 4,
    OP_SUBTRACT = 5 << 4,
    OP_MAXIMUM = 6 << 4,
    OP_MINIMUM = 7 << 4,
    OP_AVERAGE = 8 << 4,
    OP_ROTATE = 9 << 4,
    OP_SHIFT_LEFT = 10 << 4,
    OP_SHIFT_RIGHT = 11 << 4,
    OP_EQUAL = 12 << 4,
    OP_GREATER = 13 << 4,
    OP_CARRY = 14 << 4,
    OP_NO_BORROW = 15 << 4,
    OP_MASK = 15 << 4,

    SIGNED = 1 << 8,
    WIDE = 1 << 9,
    IMMEDIATE = 1 << 10,
    SHIFTED = 1 << 11,
    NOT_SECOND = 1 << 12,
    NOT_RESULT = 1 << 13,
    STORES = 1 << 14,
    LEFT = 1 << 15,
};
/* Flags of a few families each. They share their bits. */
enum {
    BASE = 1 << 16, /* r0 stands for zero */
    SUBTRACTS = 1 << 17,
    SETS_CARRY = 1 << 18,
    ADDS_CARRY = 1 << 19,
    WITH_ZERO = 1 << 20,
    WITH_ONES = 1 << 21,
};
enum {
    UPDATES = 1 << 16,
    REVERSES = 1 << 17,
    RESERVES = 1 << 18,
    FLOATING = 1 << 19,
    AS_INTEGER = 1 << 20,
};
enum { CLEARS_LEFT = 1 << 16, CLEARS_RIGHT = 1 << 17, CLEARS_BOTH = 1 << 18, INSERTS = 1 << 19 };
enum {
    SATURATES = 1 << 16,
    SECOND = 1 << 17, /* the odd elements, or the second half */
    MIXED = 1 << 18,  /* the second operand or the result is unsigned */
    ROUNDS = 1 << 19,
    PIXELS = 1 << 20,
};
enum { FLIPS_SIGN = 1 << 16, CLEARS_SIGN = 1 << 17, ORDERED = 1 << 18, ONE_FIELD = 1 << 19 };
enum { TO_FAR, TO_NEAR, TO_LR, TO_CTR };
enum { SPR_XER = 1, SPR_LR = 8, SPR_CTR, SPR_VRSAVE = 256, SPR_TIME = 268, SPR_TIME_UPPER, SPR_PVR = 287 };

/* The lowest bit of each five-bit field. */
enum { FIELD_T = 21, FIELD_A = 16, FIELD_B = 11, FIELD_C = 6, FIELD_E = 1 };
/* Bits of a conditional branch's field T. */
enum { BRANCH_IF_ZERO = 2, BRANCH_KEEPS_CTR = 4, BRANCH_IF_SET = 8, BRANCH_IGNORES_CR = 16 };
enum { WIDE_COMPARISON_BIT = 1 << 21 };

typedef struct {
    const char *name, *operands;
    uint32_t mask, bits;
    PpuOpcode opcode;
    PpuForm form;
    PpuFamily family;
    uint32_t variant;
} PpuInstruction;

extern const PpuInstruction ppu_instructions[PPU_OPCODE_COUNT];

/* NULL for a word that is no instruction. Reserved bits are ignored, as the processor ignores them. */
const PpuInstruction *ppu_decode(uint32_t word);
/* The bit that makes the instruction record its result in the condition register, or 0 if it has none. */
uint32_t ppu_record_bit(const PpuInstruction *instruction);
/* Appends the instruction, without extended mnemonics and without a newline. */
void ppu_print(uint32_t word, uint32_t address, Text *out);

static inline uint32_t ppu_field(uint32_t word, unsigned low_bit)
{
    return word >> low_bit & 31;
}

/* Of the forms MD, MDS and XS. */
static inline uint32_t ppu_long_shift(uint32_t word)
{
    return ppu_field(word, FIELD_B) | (word & 2) << 4;
}

static inline uint32_t ppu_long_mask(uint32_t word)
{
    return ppu_field(word, FIELD_C) | (word & 32);
}

/* Of b and bc. */
uint32_t ppu_branch_target(uint32_t word, uint32_t address);
#endif
