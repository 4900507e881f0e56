#include "guest/maxwell/forms.h"
#include "support/bits.h"

#include <string.h>

enum { IMMEDIATE_SIGN_BIT = 56, VIDEO_REGISTER_BIT = 50, VIDEO_LOW_HALF = 4 };

static uint64_t bits_at(uint64_t word, unsigned low, unsigned width)
{
    return word >> low & bits_mask(width);
}

static unsigned maxwell_field(uint64_t word, BitField bits)
{
    return bits_at(word, bits.low, bits.width) | bits_at(word, bits.upper_low, bits.upper_width)
                                                     << bits.width;
}

const char *maxwell_value_name(const char *names, unsigned value, int *length)
{
    for (; value; value--) {
        names = strchr(names, '|');
        if (!names)
            return NULL;
        names++;
    }
    *length = (int)strcspn(names, "|");
    return *names == '?' ? NULL : names;
}

static bool is_reserved(const char *names, unsigned value)
{
    int length;
    return names && !maxwell_value_name(names, value, &length);
}

static const MaxwellForm *find_form(uint64_t word, Variant *variant)
{
    for (const MaxwellForm *form = maxwell_forms; form->name; form++) {
        if ((word & form->low_mask) != form->low_match)
            continue;
        for (*variant = 0; *variant < VARIANT_COUNT; ++*variant) {
            unsigned sign = *variant == VARIANT_IMMEDIATE ? 1 << (IMMEDIATE_SIGN_BIT - 48) : 0;
            if (form->codes[*variant] && (word >> 48 & form->mask & ~sign) == form->codes[*variant])
                return form;
        }
    }
    return NULL;
}

static bool is_video(MaxwellOpcode opcode)
{
    return opcode >= MAXWELL_VADD && opcode <= MAXWELL_VMAD;
}

/* Says where a second or third source is in this variant. */
static OperandLayout place_source(OperandLayout layout, Variant variant)
{
    bool is_second = layout.kind == LAYOUT_SECOND_SOURCE;
    if (variant == (is_second ? VARIANT_CONSTANT : VARIANT_THIRD_CONSTANT)) {
        layout.kind = LAYOUT_CONSTANT;
    } else if (is_second && variant == VARIANT_IMMEDIATE) {
        layout.kind = layout.immediate;
        if (!layout.bits.width)
            layout.bits = (BitField){20, 19, IMMEDIATE_SIGN_BIT, 1};
    } else {
        layout.kind = LAYOUT_REGISTER;
        layout.bits = (BitField){.low = is_second && variant == VARIANT_REGISTER ? 20 : 39, .width = 8};
    }
    return layout;
}

static uint32_t decode_halves(uint64_t word, BitField bits)
{
    if (bits.width == 32)
        return maxwell_field(word, bits);
    if (bits.upper_width) /* a conversion's source: one half, for either select */
        return bits_at(word, 20, 16) * 0x10001;
    return bits_at(word, 20, 10) << 6 | bits_at(word, 30, 9) << 22 |
           bits_at(word, IMMEDIATE_SIGN_BIT, 1) << 31;
}

/* The compared value is in the named register and the new one follows it, unless one of them is zero. */
static uint8_t decode_swap_register(const MaxwellInstruction *instruction, const OperandLayout *layout)
{
    unsigned first = bits_at(instruction->word, 20, 8),
             zero = maxwell_field(instruction->word, layout->select);
    bool is_swapped = layout->kind == LAYOUT_SWAPPED;
    if (zero)
        return zero == (is_swapped ? 1 : 2) ? MAXWELL_RZ : first;
    return is_swapped ? MIN(first + 1 + instruction->modifiers[MODIFIER_TYPE], MAXWELL_RZ) : first;
}

static MaxwellOperand decode_value(const MaxwellInstruction *instruction, const OperandLayout *layout)
{
    uint64_t word = instruction->word, field = maxwell_field(word, layout->bits);
    unsigned width = layout->bits.width + layout->bits.upper_width;
    int64_t extended = bits_sign_extend(field, width);
    uint8_t base = bits_at(word, 8, 8);
    switch (layout->kind) {
    case LAYOUT_REGISTER:
        return (MaxwellOperand){.kind = OPERAND_REGISTER, .number = field};
    case LAYOUT_COMPARED:
    case LAYOUT_SWAPPED:
        return (MaxwellOperand){.kind = OPERAND_REGISTER,
                                .number = decode_swap_register(instruction, layout)};
    case LAYOUT_PREDICATE:
        return (MaxwellOperand){.kind = OPERAND_PREDICATE, .number = field};
    case LAYOUT_UNSIGNED:
        return (MaxwellOperand){.kind = OPERAND_INTEGER, .value = field};
    case LAYOUT_SIGNED:
        return (MaxwellOperand){.kind = OPERAND_INTEGER, .value = extended};
    case LAYOUT_FLOAT:
        return (MaxwellOperand){.kind = OPERAND_FLOAT, .value = field << (32 - width)};
    case LAYOUT_DOUBLE:
        return (MaxwellOperand){.kind = OPERAND_DOUBLE, .value = field << (64 - width)};
    case LAYOUT_HALVES:
        return (MaxwellOperand){.kind = OPERAND_HALVES, .value = decode_halves(word, layout->bits)};
    case LAYOUT_CONSTANT:
        return (MaxwellOperand){OPERAND_CONSTANT, MAXWELL_RZ, bits_at(word, 34, 5),
                                .value = bits_at(word, 20, 14) * 4};
    case LAYOUT_INDEXED_CONSTANT:
        return (MaxwellOperand){OPERAND_CONSTANT, base, bits_at(word, 36, 5),
                                .value = bits_extend(word >> 20, 16, base != MAXWELL_RZ)};
    case LAYOUT_MEMORY:
        return (MaxwellOperand){OPERAND_MEMORY, base,
                                .value = base == MAXWELL_RZ ? (int64_t)field : extended};
    case LAYOUT_MEMORY_WORDS:
        return (MaxwellOperand){OPERAND_MEMORY, base,
                                .value = (base == MAXWELL_RZ ? (int64_t)field : extended) * 4};
    case LAYOUT_ATTRIBUTE:
        return (MaxwellOperand){OPERAND_ATTRIBUTE, MAXWELL_RZ, .value = field};
    case LAYOUT_RELATIVE:
        return (MaxwellOperand){OPERAND_TARGET,
                                .value = (int64_t)instruction->address + MAXWELL_WORD_BYTES + extended};
    case LAYOUT_ABSOLUTE:
        return (MaxwellOperand){OPERAND_TARGET, .value = field};
    case LAYOUT_SPECIAL:
        return (MaxwellOperand){OPERAND_SPECIAL, .value = field};
    case LAYOUT_CONDITION:
        return (MaxwellOperand){OPERAND_CONDITION, .value = field};
    case LAYOUT_FLAGS:
        return (MaxwellOperand){OPERAND_FLAGS, .value = width ? field : 1};
    default:
        return (MaxwellOperand){0};
    }
}

static bool has_bit(uint64_t word, unsigned bit)
{
    return bit && bits_at(word, bit, 1);
}

static bool decode_operand(MaxwellInstruction *instruction, OperandLayout layout, Variant variant)
{
    uint64_t word = instruction->word;
    bool is_video_immediate =
        is_video(instruction->opcode) && layout.role == ROLE_B && !has_bit(word, VIDEO_REGISTER_BIT);
    if (layout.kind == LAYOUT_SECOND_SOURCE || layout.kind == LAYOUT_THIRD_SOURCE)
        layout = place_source(layout, is_video_immediate ? VARIANT_IMMEDIATE : variant);
    MaxwellOperand *operand = &instruction->operands[layout.role];
    *operand = decode_value(instruction, &layout);
    if (is_video_immediate && instruction->modifiers[MODIFIER_SOURCE] & 2)
        operand->value = bits_sign_extend(operand->value, 16);
    operand->negate = has_bit(word, layout.negate);
    operand->absolute = has_bit(word, layout.absolute);
    operand->invert = has_bit(word, layout.invert);
    unsigned select = is_video_immediate ? VIDEO_LOW_HALF : maxwell_field(word, layout.select);
    if (layout.select_names)
        operand->select = select;
    return !is_reserved(layout.kind == LAYOUT_COMPARED ? "||" : layout.select_names, select);
}

static void decode_plus_one(MaxwellInstruction *instruction)
{
    MaxwellOperand *a = &instruction->operands[ROLE_A], *b = &instruction->operands[ROLE_B];
    MaxwellOperand *other = b->negate ? b : &instruction->operands[ROLE_C];
    if (a->negate && other->negate) {
        a->negate = other->negate = false;
        instruction->modifiers[MODIFIER_PLUS_ONE] = 1;
    }
}

static bool decode_fields(MaxwellInstruction *instruction, Variant variant)
{
    const MaxwellForm *form = instruction->form;
    uint64_t word = instruction->word;
    for (const ModifierLayout *layout = form->modifiers; layout->modifier; layout++) {
        instruction->modifiers[layout->modifier] = maxwell_field(word, layout->bits);
        if (is_reserved(layout->names, instruction->modifiers[layout->modifier]))
            return false;
    }
    instruction->modifiers[MODIFIER_SETS_FLAGS] = has_bit(word, form->flags_bit);
    for (const OperandLayout *layout = form->operands; layout->kind; layout++)
        if (!decode_operand(instruction, *layout, variant))
            return false;
    if (form->has_plus_one)
        decode_plus_one(instruction);
    if (!form->has_no_guard) {
        instruction->guard.number = bits_at(word, 16, 3);
        instruction->guard.invert = bits_at(word, 19, 1);
    }
    return true;
}

MaxwellInstruction maxwell_decode(uint64_t word, uint32_t address)
{
    MaxwellInstruction unknown = {.name = "unknown",
                                  .address = address,
                                  .word = word,
                                  .guard = {.kind = OPERAND_PREDICATE, .number = MAXWELL_PT}};
    Variant variant;
    const MaxwellForm *form = find_form(word, &variant);
    if (!form)
        return unknown;
    MaxwellInstruction instruction = unknown;
    instruction.form = form;
    instruction.name = unknown.name = form->name;
    instruction.opcode = form->opcode;
    instruction.flavour = form->flavour;
    return decode_fields(&instruction, variant) ? instruction : unknown;
}

bool maxwell_is_conditional(const MaxwellInstruction *instruction)
{
    const MaxwellOperand *condition = &instruction->operands[ROLE_CONDITION];
    return instruction->guard.number != MAXWELL_PT || instruction->guard.invert ||
           (condition->kind && condition->value != MAXWELL_CONDITION_TRUE);
}
