/* Maxwell instructions as plain data, decoded and printed from one table of forms. */
#ifndef GUEST_MAXWELL_INSTRUCTION_H
#define GUEST_MAXWELL_INSTRUCTION_H
#include "support/array.h"
#include "support/text.h"

enum { MAXWELL_RZ = 255, MAXWELL_PT = 7, MAXWELL_BUNDLE_BYTES = 32, MAXWELL_WORD_BYTES = 8 };

/* Forms that differ only in their encoding, such as IADD and IADD32I, share an opcode. */
// clang-format off
typedef enum {
    MAXWELL_UNKNOWN,
    /* Known by name only */
    MAXWELL_TEXTURE, MAXWELL_GEOMETRY, MAXWELL_UNSUPPORTED,
    /* Integer arithmetic */
    MAXWELL_IADD, MAXWELL_IADD3, MAXWELL_ISCADD, MAXWELL_LEA, MAXWELL_LEA_HI, MAXWELL_IMAD, MAXWELL_XMAD,
    MAXWELL_IMNMX, MAXWELL_ICMP, MAXWELL_ISET,
    /* Bits and predicates */
    MAXWELL_MOV, MAXWELL_SEL, MAXWELL_LOP, MAXWELL_LOP3, MAXWELL_SHL, MAXWELL_SHR, MAXWELL_SHF_L, MAXWELL_SHF_R,
    MAXWELL_BFE, MAXWELL_BFI, MAXWELL_FLO, MAXWELL_POPC, MAXWELL_PRMT, MAXWELL_PSET, MAXWELL_CSET, MAXWELL_P2R,
    MAXWELL_R2P,
    /* Packed bytes and halfwords */
    MAXWELL_VADD, MAXWELL_VABSDIFF, MAXWELL_VMNMX, MAXWELL_VSHL, MAXWELL_VSHR, MAXWELL_VSET, MAXWELL_VSETP,
    MAXWELL_VMAD, MAXWELL_VABSDIFF4,
    /* Single and double precision */
    MAXWELL_FADD, MAXWELL_FMUL, MAXWELL_FFMA, MAXWELL_FMNMX, MAXWELL_FSET, MAXWELL_FCMP, MAXWELL_FCHK,
    MAXWELL_RRO, MAXWELL_MUFU,
    /* Pairs of halves */
    MAXWELL_HADD2, MAXWELL_HMUL2, MAXWELL_HFMA2, MAXWELL_HSET2,
    /* Conversions */
    MAXWELL_I2I, MAXWELL_I2F, MAXWELL_F2I, MAXWELL_F2F, MAXWELL_F2F_ROUND,
    /* Memory */
    MAXWELL_LD, MAXWELL_ST, MAXWELL_LDC, MAXWELL_ATOM, MAXWELL_ATOM_CAS,
    /* The work-item and its neighbours */
    MAXWELL_S2R, MAXWELL_BAR, MAXWELL_B2R, MAXWELL_SHFL, MAXWELL_VOTE, MAXWELL_IPA, MAXWELL_LEPC, MAXWELL_NOP,
    /* Control */
    MAXWELL_BRA, MAXWELL_BRX, MAXWELL_CAL, MAXWELL_PUSH, MAXWELL_POP, MAXWELL_KIL, MAXWELL_BPT,
    MAXWELL_OPCODE_COUNT
} MaxwellOpcode;
// clang-format on

/* What else a form's name says. */
typedef enum {
    MAXWELL_PLAIN,
    MAXWELL_DOUBLE, /* of a floating-point instruction */
    MAXWELL_GENERIC,
    MAXWELL_GLOBAL,
    MAXWELL_SHARED,
    MAXWELL_LOCAL,
    MAXWELL_ENTRY_SYNC, /* kinds of entry on the control stack */
    MAXWELL_ENTRY_BREAK,
    MAXWELL_ENTRY_CONTINUE,
    MAXWELL_ENTRY_RETURN,
    MAXWELL_ENTRY_EXIT,
    MAXWELL_ENTRY_LONG_JUMP,
} MaxwellFlavour;

/* The meaning of each value is its name in forms.c. A modifier that a form lacks is 0. */
typedef enum {
    MODIFIER_NONE,
    MODIFIER_MODE,    /* the instruction's own: which logic, which function, which shuffle */
    MODIFIER_SUBMODE, /* a second one */
    MODIFIER_TYPE,    /* of the result, or of the memory access */
    MODIFIER_SOURCE,  /* the type of a conversion's source; signedness of A in bit 0 and of B in bit 1 */
    MODIFIER_COMPARE, /* bit 0 less, bit 1 equal, bit 2 greater, bit 3 unordered */
    MODIFIER_COMBINE, /* with the source predicate: AND, OR, XOR */
    MODIFIER_ROUND,   /* nearest, down, up, towards zero */
    MODIFIER_FLUSH,   /* 1 flushes denormals; 2 also makes zero times anything zero */
    MODIFIER_SATURATE,
    MODIFIER_EXTENDED, /* .X: takes the carry in */
    MODIFIER_HIGH,     /* .HI; XMAD's .PSL */
    MODIFIER_WRAP,     /* a shift count is taken modulo the width */
    MODIFIER_REVERSE,  /* .BREV */
    MODIFIER_AS_FLOAT, /* .BF: true is 1.0 */
    MODIFIER_WIDE,     /* .E: the address is a pair of registers */
    MODIFIER_PLUS_ONE, /* .PO, which is encoded as two negations */
    MODIFIER_SETS_FLAGS,
    MODIFIER_HINT, /* changes no result here */
    MODIFIER_COUNT
} MaxwellModifier;

typedef enum {
    ROLE_D, /* the register written */
    ROLE_A,
    ROLE_B,
    ROLE_C,
    ROLE_P,         /* the predicate written */
    ROLE_Q,         /* the second one */
    ROLE_PREDICATE, /* the one read */
    ROLE_EXTRA,     /* a shift, mask or truth table */
    ROLE_CONDITION, /* a test of the flags */
    ROLE_COUNT
} MaxwellRole;

typedef enum {
    OPERAND_ABSENT,
    OPERAND_REGISTER,
    OPERAND_PREDICATE,
    OPERAND_INTEGER,
    OPERAND_FLOAT,
    OPERAND_DOUBLE,
    OPERAND_HALVES,
    OPERAND_CONSTANT,  /* c[bank][number + value] */
    OPERAND_MEMORY,    /* [number + value] */
    OPERAND_ATTRIBUTE, /* a[number + value] */
    OPERAND_TARGET,    /* an offset in the code */
    OPERAND_SPECIAL,
    OPERAND_CONDITION,
    OPERAND_FLAGS, /* value 0: all predicates; 1: the condition code */
} MaxwellOperandKind;

typedef struct {
    MaxwellOperandKind kind;
    uint8_t number; /* of a register or predicate */
    uint8_t bank;
    uint8_t select; /* which part of the register, as the form names it */
    bool negate, absolute, invert;
    int64_t value; /* a float's bits */
} MaxwellOperand;

typedef struct {
    const struct MaxwellForm *form; /* NULL for MAXWELL_UNKNOWN */
    const char *name;
    MaxwellOpcode opcode;
    MaxwellFlavour flavour;
    uint32_t address;
    uint64_t word;
    MaxwellOperand guard;
    uint8_t modifiers[MODIFIER_COUNT];
    MaxwellOperand operands[ROLE_COUNT];
} MaxwellInstruction;

/* The test of the flags that always holds. */
enum { MAXWELL_CONDITION_TRUE = 15 };
enum { MAXWELL_SPECIAL_SHARED_WINDOW = 0x30, MAXWELL_SPECIAL_LOCAL_WINDOW = 0x34 };

/* `address` counts from the start of the code. A word with a reserved modifier is MAXWELL_UNKNOWN. */
MaxwellInstruction maxwell_decode(uint64_t word, uint32_t address);
/* In nvdisasm's syntax, without the semicolon. */
void maxwell_print(const MaxwellInstruction *instruction, Text *out);
/* Whether the guard or a test of the flags can keep it from running. */
bool maxwell_is_conditional(const MaxwellInstruction *instruction);

/* Steps over the control word that opens each bundle. */
static inline uint32_t maxwell_skip_control(uint32_t address)
{
    return address % MAXWELL_BUNDLE_BYTES ? address : address + MAXWELL_WORD_BYTES;
}

static inline uint32_t maxwell_next(uint32_t address)
{
    return maxwell_skip_control(address + MAXWELL_WORD_BYTES);
}

static inline uint32_t maxwell_previous(uint32_t address)
{
    address -= MAXWELL_WORD_BYTES;
    return address % MAXWELL_BUNDLE_BYTES ? address : address - MAXWELL_WORD_BYTES;
}

/* Whether control goes elsewhere, and does not come back. */
static inline bool maxwell_transfers(MaxwellOpcode opcode)
{
    return opcode >= MAXWELL_BRA && opcode != MAXWELL_CAL && opcode != MAXWELL_PUSH;
}

/* Of a load or store. */
static inline unsigned maxwell_access_bytes(const MaxwellInstruction *instruction)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 8, 16, 16};
    return sizes[instruction->modifiers[MODIFIER_TYPE]];
}

/* What a BRX adds to its register. */
static inline int64_t maxwell_table_base(const MaxwellInstruction *instruction)
{
    return (int64_t)instruction->address + MAXWELL_WORD_BYTES + instruction->operands[ROLE_B].value;
}
#endif
