#include "guest/maxwell/forms.h"
#include "support/bits.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const special_names[256] = {
    [0x00] = "LANEID",        [0x02] = "VIRTCFG",       [0x03] = "VIRTID",  [0x12] = "Y_DIRECTION",
    [0x13] = "THREAD_KILL",   [0x20] = "TID",           [0x21] = "TID.X",   [0x22] = "TID.Y",
    [0x23] = "TID.Z",         [0x25] = "CTAID.X",       [0x26] = "CTAID.Y", [0x27] = "CTAID.Z",
    [0x28] = "NTID",          [0x30] = "SWINLO",        [0x32] = "SMEMSZ",  [0x34] = "LWINLO",
    [0x37] = "LMEMHIOFF",     [0x38] = "EQMASK",        [0x39] = "LTMASK",  [0x3a] = "LEMASK",
    [0x3b] = "GTMASK",        [0x3c] = "GEMASK",        [0x50] = "CLOCKLO", [0x51] = "CLOCKHI",
    [0x52] = "GLOBALTIMERLO", [0x53] = "GLOBALTIMERHI",
};

static void print_suffix(const char *names, unsigned value, Text *out)
{
    int length = 0;
    const char *name = maxwell_value_name(names, value, &length);
    if (name && length)
        text_format(out, ".%.*s", length, name);
}

static void print_numbered(char letter, unsigned number, unsigned fixed, char fixed_letter, Text *out)
{
    if (number == fixed)
        text_format(out, "%c%c", letter, fixed_letter);
    else
        text_format(out, "%c%u", letter, number);
}

static void print_integer(int64_t value, Text *out)
{
    text_format(out, "%s0x%" PRIx64, value < 0 ? "-" : "", value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static void print_float(uint64_t bits, int exponent_bits, int fraction_bits, Text *out)
{
    uint64_t one = UINT64_C(1) << fraction_bits, fraction = bits & (one - 1);
    int top = (1 << exponent_bits) - 1, exponent = (int)(bits >> fraction_bits) & top;
    bool negative = bits >> (exponent_bits + fraction_bits) & 1;
    if (exponent == top) {
        text_format(out, "%c%s", negative ? '-' : '+',
                    !fraction             ? "INF"
                    : fraction >= one / 2 ? "QNAN"
                                          : "SNAN");
        return;
    }
    double size = ldexp((double)(exponent ? fraction + one : fraction),
                        (exponent ? exponent : 1) - top / 2 - fraction_bits);
    text_format(out, "%s%.20g", negative ? "-" : "", size);
}

static void print_address(const MaxwellOperand *operand, Text *out)
{
    text_append(out, "[");
    if (operand->number != MAXWELL_RZ)
        text_format(out, "R%u%s", operand->number, operand->value ? "+" : "");
    if (operand->number == MAXWELL_RZ && !operand->value && operand->kind == OPERAND_MEMORY)
        text_append(out, "RZ");
    else if (operand->value || operand->number == MAXWELL_RZ)
        print_integer(operand->value, out);
    text_append(out, "]");
}

static void print_value(const MaxwellOperand *operand, bool is_single_half, Text *out)
{
    switch (operand->kind) {
    case OPERAND_REGISTER:
        print_numbered('R', operand->number, MAXWELL_RZ, 'Z', out);
        break;
    case OPERAND_PREDICATE:
        print_numbered('P', operand->number, MAXWELL_PT, 'T', out);
        break;
    case OPERAND_FLOAT:
        print_float(operand->value, 8, 23, out);
        break;
    case OPERAND_DOUBLE:
        print_float(operand->value, 11, 52, out);
        break;
    case OPERAND_HALVES:
        if (!is_single_half) {
            print_float(operand->value >> 16, 5, 10, out);
            text_append(out, ", ");
        }
        print_float(operand->value, 5, 10, out);
        break;
    case OPERAND_CONSTANT:
        text_format(out, "c[0x%x]", operand->bank);
        print_address(operand, out);
        break;
    case OPERAND_ATTRIBUTE:
        text_append(out, "a");
        print_address(operand, out);
        break;
    case OPERAND_MEMORY:
        print_address(operand, out);
        break;
    case OPERAND_SPECIAL:
        if (special_names[operand->value])
            text_format(out, "SR_%s", special_names[operand->value]);
        else
            text_format(out, "SR%" PRId64, operand->value);
        break;
    case OPERAND_CONDITION:
        text_append(out, "CC");
        print_suffix(MAXWELL_CONDITIONS, operand->value, out);
        break;
    case OPERAND_FLAGS:
        text_append(out, operand->value ? "CC" : "PR");
        break;
    default:
        print_integer(operand->value, out);
    }
}

/* nvdisasm shows some immediates as they are encoded, and others as they are used. */
static MaxwellOperand as_listed(const MaxwellInstruction *instruction, MaxwellOperand operand)
{
    MaxwellOpcode opcode = instruction->opcode;
    if (operand.kind != OPERAND_INTEGER)
        return operand;
    if (opcode == MAXWELL_IADD3 || opcode == MAXWELL_R2P) {
        operand.value &= 0xfffff;
    } else if (opcode == MAXWELL_XMAD) {
        operand.value = bits_extend(operand.value, 16, instruction->modifiers[MODIFIER_SOURCE] & 2);
    } else if (opcode == MAXWELL_VADD || opcode == MAXWELL_VMAD) {
        operand.value = operand.negate ? -(operand.value & 0xffff) : operand.value & 0xffff;
        operand.negate = false;
    }
    return operand;
}

static void print_operand(const MaxwellInstruction *instruction, const OperandLayout *layout, Text *out)
{
    const MaxwellOperand listed = as_listed(instruction, instruction->operands[layout->role]),
                         *operand = &listed;
    bool is_number = operand->kind >= OPERAND_INTEGER && operand->kind <= OPERAND_HALVES;
    if (operand->invert && !is_number)
        text_append(out, operand->kind == OPERAND_PREDICATE ? "!" : "~");
    if (!is_number)
        text_format(out, "%s%s", operand->negate ? "-" : "", operand->absolute ? "|" : "");
    print_value(operand, layout->kind == LAYOUT_SECOND_SOURCE, out);
    if (is_number)
        text_format(out, "%s%s%s", operand->negate ? ".NEG" : "", operand->absolute ? ".ABS" : "",
                    operand->invert ? ".INV" : "");
    if (layout->select_names)
        print_suffix(layout->select_names, operand->select, out);
    if (!is_number && operand->absolute)
        text_append(out, "|");
    if (layout->role == ROLE_D && instruction->modifiers[MODIFIER_SETS_FLAGS])
        text_append(out, ".CC");
}

static bool is_omitted(const MaxwellInstruction *instruction, const OperandLayout *layout)
{
    const MaxwellOperand *operand = &instruction->operands[layout->role];
    bool is_numbered = operand->kind == OPERAND_REGISTER || operand->kind == OPERAND_PREDICATE;
    if (!layout->is_optional || operand->invert ||
        (is_numbered ? operand->number : operand->value) != layout->usual)
        return false;
    /* A register that is left out would let the next one take its place. */
    return operand->kind != OPERAND_REGISTER || !layout[1].is_optional || is_omitted(instruction, layout + 1);
}

static void print_video_types(const MaxwellInstruction *instruction, const ModifierLayout *layout, Text *out)
{
    static const unsigned widths[] = {8, 8, 8, 8, 16, 16, 32};
    const MaxwellOperand *b = &instruction->operands[ROLE_B];
    unsigned signs = instruction->modifiers[MODIFIER_SOURCE];
    unsigned a_width = widths[instruction->operands[ROLE_A].select], b_width = widths[b->select];
    bool is_usual = signs == (1u << layout->bits.width) - 1 && a_width == 32 &&
                    (b_width == 32 || (b->kind == OPERAND_INTEGER && instruction->opcode != MAXWELL_VSETP));
    if (!is_usual)
        text_format(out, ".%c%u.%c%u", signs & 1 ? 'S' : 'U', a_width, signs & 2 ? 'S' : 'U', b_width);
}

static void print_modifiers(const MaxwellInstruction *instruction, Text *out)
{
    const MaxwellForm *form = instruction->form;
    bool owes_plus_one = form->has_plus_one && instruction->modifiers[MODIFIER_PLUS_ONE];
    for (const ModifierLayout *layout = form->modifiers; layout->modifier; layout++) {
        if (owes_plus_one && (layout->modifier == MODIFIER_SATURATE || layout->modifier == MODIFIER_MODE)) {
            text_append(out, ".PO");
            owes_plus_one = false;
        }
        if (layout->names)
            print_suffix(layout->names, instruction->modifiers[layout->modifier], out);
        else
            print_video_types(instruction, layout, out);
    }
    if (owes_plus_one)
        text_append(out, ".PO");
}

void maxwell_print(const MaxwellInstruction *instruction, Text *out)
{
    const MaxwellOperand *guard = &instruction->guard;
    if (guard->number != MAXWELL_PT || guard->invert) {
        text_append(out, guard->invert ? "@!" : "@");
        print_value(guard, false, out);
        text_append(out, " ");
    }
    text_append(out, instruction->name);
    if (!instruction->form) {
        text_append(out, " ?");
        return;
    }
    print_modifiers(instruction, out);
    const char *separator = " ";
    for (const OperandLayout *layout = instruction->form->operands; layout->kind; layout++) {
        if (is_omitted(instruction, layout))
            continue;
        text_append(out, separator);
        print_operand(instruction, layout, out);
        separator = instruction->opcode == MAXWELL_BRX && layout->role == ROLE_A ? " " : ", ";
    }
}
