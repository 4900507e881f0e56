/* One GCN 1.1 instruction, decoded and printed. */
#ifndef GUEST_GCN_INSTRUCTION_H
#define GUEST_GCN_INSTRUCTION_H
#include "guest/gcn/opcodes.h"
#include "support/array.h"
#include "support/bits.h"
#include "support/text.h"

#include <string.h>

/* Operand codes. Those below GCN_SCALAR_COUNT are scalar registers. */
enum {
    GCN_FLAT_SCRATCH = 104,
    GCN_VCC = 106,
    GCN_TRAP_BASE = 108,
    GCN_TRAP_TEMPORARY = 112,
    GCN_M0 = 124,
    GCN_EXEC = 126,
    GCN_SCALAR_COUNT = 128,
    GCN_ZERO = 128,      /* up to 64 */
    GCN_MINUS_ONE = 193, /* down to -16 */
    GCN_HALF = 240,      /* then -0.5, 1, -1, 2, -2, 4 and -4 */
    GCN_VCC_IS_ZERO = 251,
    GCN_EXEC_IS_ZERO = 252,
    GCN_SCC = 253,
    GCN_LDS_DIRECT = 254,
    GCN_LITERAL = 255,
    GCN_V0 = 256,
    GCN_IMMEDIATE = 512, /* ours: a field of the instruction */
};

enum { GCN_EXPORT_DEPTH = 8, GCN_EXPORT_NULL = 9, GCN_EXPORT_POSITION = 12, GCN_EXPORT_PARAMETER = 32 };

typedef struct {
    uint16_t code;
    char type; /* a letter of GcnOpcode.types; 0 if there is no operand */
    bool negates, takes_magnitude;
} GcnOperand;

typedef struct {
    uint64_t address;
    uint32_t words[2], size_bytes;
    GcnEncoding encoding;
    const GcnOpcode *opcode; /* NULL if the words are no instruction */
    const char *fault;       /* then, why not */
    GcnOperand destination, carry, sources[4];
    uint32_t literal;
    int32_t immediate; /* or offset */
    bool clamps;
    uint8_t output_modifier; /* 1: times 2; 2: times 4; 3: halved */
    /* Memory. The sources are the data. */
    GcnOperand location, descriptor, scalar_offset, sampler;
    bool has_offset, has_index, is_address_64, is_coherent, is_streaming, is_global_share, loads_shared,
        reports_failure;
    uint8_t format; /* of a typed buffer access: the number format times 16, plus the data format */
    /* Images, exports and interpolation */
    uint8_t channels, target, attribute, component, term;
    bool is_compressed, is_done, has_valid_mask;
} GcnInstruction;

/* `bytes` has `available_bytes` from `address` on. An instruction that is not one has a size of at least 4.
 */
GcnInstruction gcn_decode(const uint8_t *bytes, uint64_t available_bytes, uint64_t address);
/* In the syntax of LLVM's assembler, without a newline. */
void gcn_print(const GcnInstruction *instruction, Text *out);
/* The address, the bytes and the text, for messages. */
const char *gcn_describe(Arena *arena, const GcnInstruction *instruction);
/* How many registers hold a value of the type. */
unsigned gcn_type_words(char type);

static inline bool gcn_is_vector_register(GcnOperand operand)
{
    return operand.type && operand.code >= GCN_V0 && operand.code < GCN_IMMEDIATE;
}

/* Whether the operand is a register, or a run of them, that holds `code`. */
static inline bool gcn_covers(GcnOperand operand, unsigned code)
{
    return operand.type && code - operand.code < gcn_type_words(operand.type);
}

static inline bool gcn_writes_exec(const GcnInstruction *instruction)
{
    return (instruction->opcode->flags & GCN_WRITES_EXEC) || gcn_covers(instruction->destination, GCN_EXEC) ||
           gcn_covers(instruction->destination, GCN_EXEC + 1) || gcn_covers(instruction->carry, GCN_EXEC);
}

/* The bits of a hardware register that s_getreg or s_setreg names. */
typedef struct {
    uint32_t low_bit, mask;
} GcnModeField;

static inline GcnModeField gcn_mode_field(const GcnInstruction *instruction)
{
    unsigned low_bit = instruction->immediate >> 6 & 31, width_bits = (instruction->immediate >> 11 & 31) + 1;
    return (GcnModeField){low_bit, bits_mask(width_bits) << low_bit};
}

/* Of a conditional branch: whether it is taken if what it tests is not zero. */
static inline bool gcn_branches_if_set(const GcnInstruction *branch)
{
    return strstr(branch->opcode->formula, "nz") || strchr(branch->opcode->formula, '1');
}

static inline uint64_t gcn_next_address(const GcnInstruction *instruction)
{
    return instruction->address + instruction->size_bytes;
}

static inline uint64_t gcn_branch_target(const GcnInstruction *instruction)
{
    return (uint32_t)(gcn_next_address(instruction) + 4 * (int64_t)instruction->immediate);
}
#endif
