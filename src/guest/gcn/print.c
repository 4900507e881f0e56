#include "guest/gcn/instruction.h"

#include <inttypes.h>

typedef struct {
    const GcnInstruction *instruction;
    Text *out;
    bool has_operand;
} Printer;

static void separate(Printer *printer)
{
    text_append(printer->out, printer->has_operand ? ", " : " ");
    printer->has_operand = true;
}

static void print_registers(Text *out, const char *file, unsigned first, unsigned words)
{
    if (words == 1)
        text_format(out, "%s%u", file, first);
    else
        text_format(out, "%s[%u:%u]", file, first, first + words - 1);
}

static void print_scalar_register(Text *out, unsigned code, unsigned words)
{
    static const char *const pairs[] = {"flat_scratch", "vcc", "tba", "tma"};
    if (code == GCN_M0)
        text_append(out, "m0");
    else if (code < GCN_FLAT_SCRATCH)
        print_registers(out, "s", code, words);
    else if (code >= GCN_TRAP_TEMPORARY && code < GCN_M0)
        print_registers(out, "ttmp", code - GCN_TRAP_TEMPORARY, words);
    else
        text_format(out, "%s%s", code >= GCN_EXEC ? "exec" : pairs[(code - GCN_FLAT_SCRATCH) / 2],
                    words > 1  ? ""
                    : code % 2 ? "_hi"
                               : "_lo");
}

static void print_immediate(const GcnInstruction *instruction, Text *out)
{
    if (instruction->opcode->kind == GCN_BRANCH)
        text_format(out, "%" PRId32, instruction->immediate);
    else
        text_format(out, "0x%" PRIx16, (uint16_t)instruction->immediate);
}

/* The assembler would give a small number a shorter encoding. */
static void print_literal(const GcnInstruction *instruction, Text *out)
{
    bool is_small = instruction->literal + 16 <= 80 && instruction->encoding != GCN_SOPK &&
                    instruction->encoding != GCN_SMRD;
    text_format(out, "%s0x%" PRIx32 "%s", is_small ? "lit(" : "", instruction->literal, is_small ? ")" : "");
}

static void print_value(const GcnInstruction *instruction, unsigned code, unsigned words, Text *out)
{
    static const char *const reals[] = {"0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"};
    static const char *const states[] = {"src_vccz", "src_execz", "src_scc", "src_lds_direct"};
    if (code == GCN_IMMEDIATE)
        print_immediate(instruction, out);
    else if (code >= GCN_V0)
        print_registers(out, "v", code - GCN_V0, words);
    else if (code == GCN_LITERAL)
        print_literal(instruction, out);
    else if (code >= GCN_VCC_IS_ZERO)
        text_append(out, states[code - GCN_VCC_IS_ZERO]);
    else if (code >= GCN_HALF)
        text_append(out, reals[code - GCN_HALF]);
    else if (code >= GCN_ZERO)
        text_format(out, "%d", code < GCN_MINUS_ONE ? (int)code - GCN_ZERO : GCN_MINUS_ONE - 1 - (int)code);
    else
        print_scalar_register(out, code, words);
}

static void print_words(Printer *printer, GcnOperand operand, unsigned words)
{
    if (!words)
        return;
    separate(printer);
    /* A minus sign before a number would be read as part of it. */
    bool is_number = operand.code >= GCN_ZERO && operand.code < GCN_V0;
    const char *bar = operand.takes_magnitude ? "|" : "";
    text_format(printer->out, "%s%s", !operand.negates ? "" : is_number ? "neg(" : "-", bar);
    print_value(printer->instruction, operand.code, words, printer->out);
    text_format(printer->out, "%s%s", bar, operand.negates && is_number ? ")" : "");
}

static void print_operand(Printer *printer, GcnOperand operand)
{
    print_words(printer, operand, gcn_type_words(operand.type));
}

static void print_or_off(Printer *printer, GcnOperand operand)
{
    print_operand(printer, operand);
    if (!operand.type) {
        separate(printer);
        text_append(printer->out, "off");
    }
}

static void print_flag(const Printer *printer, bool is_set, const char *name)
{
    if (is_set)
        text_format(printer->out, " %s", name);
}

static void print_number(const Printer *printer, const char *name, uint32_t number)
{
    if (number)
        text_format(printer->out, " %s:%" PRIu32, name, number);
}

static void print_cache_flags(const Printer *printer)
{
    print_flag(printer, printer->instruction->is_coherent, "glc");
    print_flag(printer, printer->instruction->is_streaming, "slc");
    print_flag(printer, printer->instruction->loads_shared, "lds");
    print_flag(printer, printer->instruction->reports_failure, "tfe");
}

static void print_plain(Printer *printer)
{
    static const char *const modifiers[] = {"", " mul:2", " mul:4", " div:2"};
    const GcnInstruction *instruction = printer->instruction;
    print_operand(printer, instruction->destination);
    print_operand(printer, instruction->carry);
    for (unsigned i = 0; i < 3; i++)
        print_operand(printer, instruction->sources[i]);
    print_operand(printer, instruction->descriptor);
    print_operand(printer, instruction->scalar_offset);
    print_flag(printer, instruction->clamps, "clamp");
    text_append(printer->out, modifiers[instruction->output_modifier]);
}

static void print_interpolation(Printer *printer)
{
    static const char *const terms[] = {"p0", "p10", "p20"};
    const GcnInstruction *instruction = printer->instruction;
    print_plain(printer);
    if (!instruction->sources[0].type)
        text_format(printer->out, ", %s", terms[instruction->term]);
    text_format(printer->out, ", attr%u.%c", instruction->attribute, "xyzw"[instruction->component]);
}

static void print_shared(Printer *printer)
{
    const GcnInstruction *instruction = printer->instruction;
    print_operand(printer, instruction->destination);
    print_operand(printer, instruction->location);
    print_operand(printer, instruction->sources[0]);
    print_operand(printer, instruction->sources[1]);
    if (instruction->opcode->flags & GCN_TWO_PLACES) {
        print_number(printer, "offset0", instruction->immediate & 255);
        print_number(printer, "offset1", instruction->immediate >> 8);
    } else {
        print_number(printer, "offset", instruction->immediate);
    }
    print_flag(printer, instruction->is_global_share, "gds");
}

static void print_data(Printer *printer)
{
    const GcnOperand *data = printer->instruction->sources;
    print_words(printer, data[0], gcn_type_words(data[0].type) + gcn_type_words(data[1].type));
}

static void print_buffer(Printer *printer)
{
    const GcnInstruction *instruction = printer->instruction;
    if (!instruction->descriptor.type)
        return;
    if (instruction->sources[0].type)
        print_data(printer);
    else if (!instruction->loads_shared)
        print_operand(printer, instruction->destination);
    print_or_off(printer, instruction->location);
    print_operand(printer, instruction->descriptor);
    print_operand(printer, instruction->scalar_offset);
    if (instruction->encoding == GCN_MTBUF)
        text_format(printer->out, " format:%u", instruction->format);
    print_flag(printer, instruction->has_index, "idxen");
    print_flag(printer, instruction->has_offset, "offen");
    print_flag(printer, instruction->is_address_64, "addr64");
    print_number(printer, "offset", instruction->immediate);
    print_cache_flags(printer);
}

static void print_flat_or_image(Printer *printer)
{
    const GcnInstruction *instruction = printer->instruction;
    print_operand(printer, instruction->destination);
    print_operand(printer, instruction->location);
    print_data(printer);
    print_operand(printer, instruction->descriptor);
    print_operand(printer, instruction->sampler);
    print_number(printer, "dmask", instruction->channels);
    print_cache_flags(printer);
}

static void print_export(Printer *printer)
{
    const GcnInstruction *instruction = printer->instruction;
    unsigned target = instruction->target;
    if (target >= GCN_EXPORT_PARAMETER)
        text_format(printer->out, " param%u", target - GCN_EXPORT_PARAMETER);
    else if (target >= GCN_EXPORT_POSITION)
        text_format(printer->out, " pos%u", target - GCN_EXPORT_POSITION);
    else if (target == GCN_EXPORT_DEPTH || target == GCN_EXPORT_NULL)
        text_append(printer->out, target == GCN_EXPORT_NULL ? " null" : " mrtz");
    else
        text_format(printer->out, " mrt%u", target);
    for (unsigned i = 0; i < 4; i++)
        print_or_off(printer, instruction->sources[i]);
    print_flag(printer, instruction->is_done, "done");
    print_flag(printer, instruction->is_compressed, "compr");
    print_flag(printer, instruction->has_valid_mask, "vm");
}

/* The suffix is written where the opcode has both encodings. */
static const char *size_suffix(const GcnInstruction *instruction)
{
    const GcnOpcode *opcode = instruction->opcode;
    if (instruction->encoding < GCN_VOP2 || instruction->encoding > GCN_VOP3)
        return "";
    ptrdiff_t number = opcode - gcn_vector.opcodes;
    if (instruction->encoding == GCN_VOP3)
        return number >= GCN_FIRST_VOP3 && number < GCN_FIRST_VOP1 ? "" : "_e64";
    return opcode->kind == GCN_COMPUTE && !(opcode->flags & (GCN_LITERAL_SECOND | GCN_LITERAL_THIRD)) ? "_e32"
                                                                                                      : "";
}

void gcn_print(const GcnInstruction *instruction, Text *out)
{
    static void (*const printers[GCN_ENCODING_COUNT])(Printer *) = {[GCN_VINTRP] = print_interpolation,
                                                                    [GCN_DS] = print_shared,
                                                                    [GCN_MUBUF] = print_buffer,
                                                                    [GCN_MTBUF] = print_buffer,
                                                                    [GCN_FLAT] = print_flat_or_image,
                                                                    [GCN_MIMG] = print_flat_or_image,
                                                                    [GCN_EXP] = print_export};
    if (!instruction->opcode) {
        text_append(out, "unknown instruction");
        return;
    }
    text_format(out, "%s%s", instruction->opcode->name, size_suffix(instruction));
    Printer printer = {instruction, out, false};
    (printers[instruction->encoding] ? printers[instruction->encoding] : print_plain)(&printer);
}

const char *gcn_describe(Arena *arena, const GcnInstruction *instruction)
{
    Text text = {.arena = arena};
    gcn_print(instruction, &text);
    text_format(&text, " at 0x%" PRIx64 " (bytes", instruction->address);
    for (unsigned i = 0; i < instruction->size_bytes; i++)
        text_format(&text, " %02x", instruction->words[i / 4] >> i % 4 * 8 & 255);
    text_append(&text, ")");
    return text.bytes;
}
