/* The first word's top bits choose an encoding, the encoding's opcode field a row of its table, and the row's
 * types say which of the encoding's fields are operands. */
#include "guest/elf_file.h"
#include "guest/gcn/instruction.h"
#include "support/bits.h"

unsigned gcn_type_words(char type)
{
    switch (type) {
    case 0:
        return 0;
    case 'l':
    case 'd':
    case 'm':
        return 2;
    case 't':
        return 3;
    case 'q':
        return 4;
    case 'o':
        return 8;
    case 'x':
        return 16;
    default:
        return 1;
    }
}

/* Bits count on from the first word into the second. */
static uint32_t field(const GcnInstruction *instruction, unsigned low_bit, unsigned width_bits)
{
    return instruction->words[low_bit / 32] >> low_bit % 32 & bits_mask(width_bits);
}

static uint32_t vector_field(const GcnInstruction *instruction, unsigned low_bit)
{
    return GCN_V0 + field(instruction, low_bit, 8);
}

static GcnOperand operand(uint32_t code, char type)
{
    return type == '-' ? (GcnOperand){0}
                       : (GcnOperand){.code = type == 'k' ? GCN_IMMEDIATE : code, .type = type};
}

static char type_of_words(unsigned words)
{
    return "-iltq"[words];
}

/* Gives the operands that the opcode has these codes. */
static void set_operands(GcnInstruction *instruction, uint32_t destination, uint32_t first, uint32_t second,
                         uint32_t third)
{
    const char *types = instruction->opcode->types;
    const uint32_t codes[] = {first, second, third};
    instruction->destination = operand(destination, types[0]);
    for (unsigned i = 0; i < COUNT_OF(codes) && types[i + 1]; i++)
        instruction->sources[i] = operand(codes[i], types[i + 1]);
}

static void read_scalar(GcnInstruction *instruction)
{
    set_operands(instruction, field(instruction, 16, 7), field(instruction, 0, 8), field(instruction, 8, 8),
                 0);
}

static void read_scalar_immediate(GcnInstruction *instruction)
{
    uint32_t code = field(instruction, 16, 7), flags = instruction->opcode->flags;
    set_operands(instruction, code, code, flags & GCN_LITERAL_SECOND ? GCN_LITERAL : code, 0);
    instruction->immediate = (int32_t)bits_extend(field(instruction, 0, 16), 16, !(flags & GCN_UNSIGNED));
}

static void read_scalar_memory(GcnInstruction *instruction)
{
    set_operands(instruction, field(instruction, 15, 7), 0, 0, 0);
    if (instruction->opcode->flags & GCN_NO_ADDRESS)
        return;
    instruction->descriptor =
        operand(2 * field(instruction, 9, 6), instruction->opcode->flags & GCN_DESCRIPTOR ? 'q' : 'l');
    bool is_immediate = field(instruction, 8, 1);
    instruction->scalar_offset = operand(field(instruction, 0, 8), is_immediate ? 'k' : 'i');
    instruction->immediate = is_immediate ? (int32_t)field(instruction, 0, 8) : 0;
    if (instruction->scalar_offset.code >= GCN_SCALAR_COUNT && instruction->scalar_offset.code < GCN_LITERAL)
        instruction->fault = "its offset must be a register or a number of words";
}

static bool has_scalar_destination(const GcnOpcode *opcode)
{
    return opcode->types[0] == 'm' || opcode->kind == GCN_READ_LANE || opcode->kind == GCN_READ_FIRST_LANE;
}

static void read_short_vector(GcnInstruction *instruction)
{
    const GcnOpcode *opcode = instruction->opcode;
    uint32_t destination = field(instruction, 17, 8) + (has_scalar_destination(opcode) ? 0 : GCN_V0);
    bool names_lane = opcode->kind == GCN_READ_LANE || opcode->kind == GCN_WRITE_LANE;
    uint32_t second = field(instruction, 9, 8) + (names_lane ? 0 : GCN_V0);
    uint32_t third = opcode->flags & GCN_LITERAL_THIRD ? GCN_LITERAL : GCN_VCC;
    if (opcode->flags & GCN_LITERAL_SECOND) {
        third = second;
        second = GCN_LITERAL;
    }
    set_operands(instruction, opcode->types[0] == 'm' ? GCN_VCC : destination, field(instruction, 0, 9),
                 second, third);
    if (opcode->flags & GCN_CARRIES)
        instruction->carry = operand(GCN_VCC, 'm');
}

static void read_long_vector(GcnInstruction *instruction)
{
    const GcnOpcode *opcode = instruction->opcode;
    set_operands(instruction, field(instruction, 0, 8) + (has_scalar_destination(opcode) ? 0 : GCN_V0),
                 field(instruction, 32, 9), field(instruction, 41, 9), field(instruction, 50, 9));
    bool carries = opcode->flags & GCN_CARRIES;
    if (carries)
        instruction->carry = operand(field(instruction, 8, 7), 'm');
    for (unsigned i = 0; i < 3 && instruction->sources[i].type && instruction->sources[i].type != 'm'; i++) {
        instruction->sources[i].takes_magnitude = !carries && field(instruction, 8 + i, 1);
        instruction->sources[i].negates = field(instruction, 61 + i, 1);
    }
    instruction->clamps = !carries && field(instruction, 11, 1);
    instruction->output_modifier = field(instruction, 59, 2);
    bool names_lane = opcode->kind == GCN_READ_LANE || opcode->kind == GCN_WRITE_LANE;
    if (names_lane && gcn_is_vector_register(instruction->sources[1]))
        instruction->fault = "a lane must be named by a scalar";
    if (opcode->flags & (GCN_LITERAL_SECOND | GCN_LITERAL_THIRD))
        instruction->fault = "this opcode has no 64-bit encoding";
}

static void read_interpolation(GcnInstruction *instruction)
{
    set_operands(instruction, vector_field(instruction, 18), vector_field(instruction, 0), 0, 0);
    instruction->attribute = field(instruction, 10, 6);
    instruction->component = field(instruction, 8, 2);
    /* The encoding counts P10, P20, P0. */
    uint32_t parameter = instruction->sources[0].type ? field(instruction, 16, 2) : field(instruction, 0, 8);
    instruction->term = (parameter + 1) % 3;
    if (parameter > 2)
        instruction->fault = "there is no such interpolation parameter";
}

static void read_shared(GcnInstruction *instruction)
{
    set_operands(instruction, vector_field(instruction, 56), vector_field(instruction, 40),
                 vector_field(instruction, 48), 0);
    if (instruction->opcode->flags & GCN_FROM_MEMORY)
        instruction->sources[0] = (GcnOperand){0};
    if (!(instruction->opcode->flags & GCN_NO_ADDRESS))
        instruction->location = operand(vector_field(instruction, 32), 'i');
    instruction->immediate = (int32_t)field(instruction, 0, 16);
    instruction->is_global_share = field(instruction, 17, 1);
}

/* An atomic returns the old value only if it is marked coherent. */
static void set_data(GcnInstruction *instruction, uint32_t destination)
{
    uint32_t data = vector_field(instruction, 40);
    set_operands(instruction, destination, data, data + gcn_type_words(instruction->opcode->types[1]), 0);
    if (instruction->opcode->kind == GCN_ATOMIC && !instruction->is_coherent)
        instruction->destination = (GcnOperand){0};
}

static void read_buffer(GcnInstruction *instruction)
{
    if (instruction->opcode->flags & GCN_NO_ADDRESS)
        return;
    instruction->immediate = (int32_t)field(instruction, 0, 12);
    instruction->has_offset = field(instruction, 12, 1);
    instruction->has_index = field(instruction, 13, 1);
    instruction->is_coherent = field(instruction, 14, 1);
    instruction->is_address_64 = field(instruction, 15, 1);
    instruction->is_streaming = field(instruction, 54, 1);
    instruction->reports_failure = field(instruction, 55, 1);
    if (instruction->encoding == GCN_MTBUF)
        instruction->format = field(instruction, 19, 7);
    else
        instruction->loads_shared = field(instruction, 16, 1);
    unsigned words = instruction->has_offset + instruction->has_index;
    if (instruction->is_address_64 && words)
        instruction->fault = "addr64 excludes offen and idxen";
    instruction->location =
        operand(vector_field(instruction, 32), type_of_words(instruction->is_address_64 ? 2 : words));
    instruction->descriptor = operand(4 * field(instruction, 48, 5), 'q');
    instruction->scalar_offset = operand(field(instruction, 56, 8), 'i');
    set_data(instruction, vector_field(instruction, 40));
}

static void read_flat(GcnInstruction *instruction)
{
    instruction->is_coherent = field(instruction, 16, 1);
    instruction->is_streaming = field(instruction, 17, 1);
    instruction->reports_failure = field(instruction, 55, 1);
    instruction->location = operand(vector_field(instruction, 32), 'l');
    set_data(instruction, vector_field(instruction, 56));
}

/* The encoding does not say how many address registers there are, so only the first is given. */
static void read_image(GcnInstruction *instruction)
{
    uint32_t flags = instruction->opcode->flags;
    instruction->channels = field(instruction, 8, 4);
    instruction->is_coherent = field(instruction, 13, 1);
    instruction->is_streaming = field(instruction, 25, 1);
    unsigned words = flags & GCN_GATHERS ? 4 : MAX(__builtin_popcount(instruction->channels), 1);
    instruction->destination = operand(vector_field(instruction, 40), type_of_words(words));
    instruction->location = operand(vector_field(instruction, 32), 'i');
    instruction->descriptor = operand(4 * field(instruction, 48, 5), field(instruction, 15, 1) ? 'q' : 'o');
    if (flags & GCN_SAMPLER)
        instruction->sampler = operand(4 * field(instruction, 53, 5), 'q');
}

static void read_export(GcnInstruction *instruction)
{
    instruction->channels = field(instruction, 0, 4);
    instruction->target = field(instruction, 4, 6);
    instruction->is_compressed = field(instruction, 10, 1);
    instruction->is_done = field(instruction, 11, 1);
    instruction->has_valid_mask = field(instruction, 12, 1);
    for (unsigned i = 0; i < 4; i++)
        if (instruction->channels >> i & 1)
            instruction->sources[i] =
                operand(vector_field(instruction, 32 + 8 * (instruction->is_compressed ? i / 2 : i)), 'i');
}

typedef struct {
    GcnEncoding encoding;
    uint32_t prefix, prefix_bits, opcode_low_bit, opcode_bits, first_opcode, word_count;
    const GcnTable *table;
    void (*read)(GcnInstruction *instruction);
} Encoding;

/* A longer prefix comes before any shorter one that it starts with. */
static const Encoding encodings[] = {
    {GCN_SOP1, 0x17d, 9, 8, 8, 0, 1, &gcn_sop1, read_scalar},
    {GCN_SOPC, 0x17e, 9, 16, 7, 0, 1, &gcn_sopc, read_scalar},
    {GCN_SOPP, 0x17f, 9, 16, 7, 0, 1, &gcn_sopp, read_scalar_immediate},
    {GCN_SOPK, 0xb, 4, 23, 5, 0, 1, &gcn_sopk, read_scalar_immediate},
    {GCN_SOP2, 0x2, 2, 23, 7, 0, 1, &gcn_sop2, read_scalar},
    {GCN_VOP1, 0x3f, 7, 9, 8, GCN_FIRST_VOP1, 1, &gcn_vector, read_short_vector},
    {GCN_VOPC, 0x3e, 7, 17, 8, 0, 1, &gcn_vector, read_short_vector},
    {GCN_VOP2, 0x0, 1, 25, 6, GCN_FIRST_VOP2, 1, &gcn_vector, read_short_vector},
    {GCN_SMRD, 0x18, 5, 22, 5, 0, 1, &gcn_smrd, read_scalar_memory},
    {GCN_VINTRP, 0x32, 6, 16, 2, 0, 1, &gcn_vintrp, read_interpolation},
    {GCN_VOP3, 0x34, 6, 17, 9, 0, 2, &gcn_vector, read_long_vector},
    {GCN_DS, 0x36, 6, 18, 8, 0, 2, &gcn_ds, read_shared},
    {GCN_FLAT, 0x37, 6, 18, 7, 0, 2, &gcn_flat, read_flat},
    {GCN_MUBUF, 0x38, 6, 18, 7, 0, 2, &gcn_mubuf, read_buffer},
    {GCN_MTBUF, 0x3a, 6, 16, 3, 0, 2, &gcn_mtbuf, read_buffer},
    {GCN_MIMG, 0x3c, 6, 18, 7, 0, 2, &gcn_mimg, read_image},
    {GCN_EXP, 0x3e, 6, 0, 0, 0, 2, &gcn_exp, read_export},
};

static bool is_valid(GcnOperand operand, bool is_written)
{
    unsigned words = gcn_type_words(operand.type), code = operand.code, end = code + words;
    if (!words || code == GCN_IMMEDIATE)
        return true;
    if (code >= GCN_V0)
        return operand.type != 'm' && end <= GCN_IMMEDIATE;
    if (code < GCN_SCALAR_COUNT)
        return code % MIN(words, 4U) == 0 && end <= GCN_SCALAR_COUNT && !gcn_covers(operand, GCN_M0 + 1);
    bool is_constant = code < GCN_MINUS_ONE + 16 || (code >= GCN_HALF && code < GCN_HALF + 8);
    return !is_written && (is_constant || code >= GCN_VCC_IS_ZERO);
}

/* Returns whether one of them is the literal. */
static bool check_operands(GcnInstruction *instruction)
{
    const GcnOperand *sources = instruction->sources;
    const GcnOperand read[] = {sources[0],
                               sources[1],
                               sources[2],
                               instruction->location,
                               instruction->descriptor,
                               instruction->scalar_offset};
    bool valid = is_valid(instruction->destination, true) && is_valid(instruction->carry, true),
         has_literal = false;
    for (size_t i = 0; i < COUNT_OF(read); i++) {
        valid &= is_valid(read[i], false);
        has_literal |= read[i].code == GCN_LITERAL;
    }
    if (!valid || (has_literal && instruction->size_bytes == 8))
        instruction->fault = "one of its operands is reserved, misaligned or out of range";
    return has_literal;
}

static GcnInstruction refuse(GcnInstruction instruction, const char *fault)
{
    instruction.opcode = NULL;
    instruction.fault = fault;
    return instruction;
}

GcnInstruction gcn_decode(const uint8_t *bytes, uint64_t available_bytes, uint64_t address)
{
    static const char cut[] = "the code ends here, before s_endpgm";
    GcnInstruction instruction = {.address = address, .size_bytes = 4};
    for (unsigned i = 0; i < 2 && 4 * i + 4 <= available_bytes; i++)
        instruction.words[i] = bytes_read(bytes + 4 * i, 4, false);
    if (available_bytes < 4)
        return refuse(instruction, cut);
    const Encoding *encoding = encodings;
    while (instruction.words[0] >> (32 - encoding->prefix_bits) != encoding->prefix)
        if (++encoding == encodings + COUNT_OF(encodings))
            return refuse(instruction, "GCN 1.1 has no such encoding");
    instruction.encoding = encoding->encoding;
    instruction.size_bytes = 4 * encoding->word_count;
    uint32_t number =
        encoding->first_opcode + field(&instruction, encoding->opcode_low_bit, encoding->opcode_bits);
    if (number >= encoding->table->count || !encoding->table->opcodes[number].name)
        return refuse(instruction, "GCN 1.1 has no such opcode");
    instruction.opcode = &encoding->table->opcodes[number];
    encoding->read(&instruction);
    if (check_operands(&instruction)) {
        instruction.literal = instruction.words[1];
        instruction.size_bytes = 8;
    }
    if (instruction.size_bytes > available_bytes)
        return refuse(instruction, cut);
    return instruction.fault ? refuse(instruction, instruction.fault) : instruction;
}
