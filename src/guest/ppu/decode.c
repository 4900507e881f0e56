#include "guest/ppu/decode.h"

#include "support/bits.h"

#include <string.h>

/* Each form's mask, and the lowest bit of its extended opcode. */
#define LAYOUT_D(use) use(0, 0)
#define LAYOUT_DOT(use) use(0, 0)
#define LAYOUT_DS(use) use(3, 0)
#define LAYOUT_JUMP(use) use(0, 0)
#define LAYOUT_LINK(use) use(0x7fe, 1)
#define LAYOUT_X(use) use(0x7fe, 1)
#define LAYOUT_XDOT(use) use(0x7fe, 1)
#define LAYOUT_XR(use) use(0x7fe, 1)
#define LAYOUT_XO(use) use(0x3fe, 1)
#define LAYOUT_XS(use) use(0x7fc, 2)
#define LAYOUT_FIELDS(use) use(0x1007fe, 1)
#define LAYOUT_SPR(use) use(0x1ffffe, 1)
#define LAYOUT_A(use) use(0x3e, 1)
#define LAYOUT_M(use) use(0, 0)
#define LAYOUT_MD(use) use(0x1c, 2)
#define LAYOUT_MDS(use) use(0x1e, 1)
#define LAYOUT_VX(use) use(0x7ff, 0)
#define LAYOUT_VA(use) use(0x3f, 0)
#define LAYOUT_VC(use) use(0x3ff, 0)
#define MASK(mask, shift) (0xfc000000 | (mask))
#define SHIFT(mask, shift) (shift)
/* The halves of a special register's number are swapped. */
#define SPR(extended, number) ((extended) | ((number) & 31) << 15 | ((number) >> 5) << 10)

const PpuInstruction ppu_instructions[PPU_OPCODE_COUNT] = {
#define I(name, primary, extended, form, operands, family, variant)                                          \
    {#name,                                                                                                  \
     operands,                                                                                               \
     LAYOUT_##form(MASK),                                                                                    \
     (uint32_t)(primary) << 26 | (extended) << LAYOUT_##form(SHIFT),                                         \
     PPU_##name,                                                                                             \
     FORM_##form,                                                                                            \
     FAMILY_##family,                                                                                        \
     variant},
#include "guest/ppu/instructions.def"
#undef I
};

const PpuInstruction *ppu_decode(uint32_t word)
{
    for (const PpuInstruction *entry = ppu_instructions; entry < ppu_instructions + PPU_OPCODE_COUNT; entry++)
        if ((word & entry->mask) == entry->bits)
            return entry;
    return NULL;
}

uint32_t ppu_record_bit(const PpuInstruction *instruction)
{
    switch (instruction->form) {
    case FORM_XR:
    case FORM_XO:
    case FORM_XS:
    case FORM_A:
    case FORM_M:
    case FORM_MD:
    case FORM_MDS:
        return 1;
    case FORM_VC:
        return 1 << 10;
    default:
        return 0;
    }
}

uint32_t ppu_branch_target(uint32_t word, uint32_t address)
{
    unsigned width_bits = word >> 26 == ppu_instructions[PPU_b].bits >> 26 ? 26 : 16;
    return (uint32_t)bits_sign_extend(word & ~3u, width_bits) + (word & 2 ? 0 : address);
}

static void print_operand(char letter, uint32_t word, uint32_t address, Text *out)
{
    static const struct {
        const char *letters, *prefix;
    } fields[] = {{"tab", "r"}, {"TABC", "f"}, {"xyzw", "v"}, {"12345", ""}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const char *found = strchr(fields[i].letters, letter);
        if (found)
            text_format(out, "%s%u", fields[i].prefix,
                        ppu_field(word, FIELD_T - 5 * (unsigned)(found - fields[i].letters)));
    }
    uint32_t base = ppu_field(word, FIELD_A);
    switch (letter) {
    case '0':
        text_format(out, "%s%u", base ? "r" : "", base);
        break;
    case 'c':
    case 'f':
        text_format(out, "cr%u", ppu_field(word, letter == 'c' ? FIELD_T : FIELD_A) >> 2);
        break;
    case 'F':
        text_format(out, "%u", ppu_field(word, FIELD_T) >> 2);
        break;
    case 'N':
        text_format(out, "%u", (ppu_field(word, FIELD_B) + 31) % 32 + 1);
        break;
    case 's':
    case 'u':
        text_format(out, "%d", letter == 's' ? (int16_t)word : (uint16_t)word);
        break;
    case 'd':
    case 'e':
        text_format(out, "%d(%s%u)", (int16_t)(letter == 'e' ? word & ~3u : word), base ? "r" : "", base);
        break;
    case 'j':
    case 'J':
        text_format(out, "0x%x", ppu_branch_target(word, address));
        break;
    case 'h':
    case 'k':
        text_format(out, "%u", letter == 'h' ? ppu_long_shift(word) : ppu_long_mask(word));
        break;
    case 'l':
        text_format(out, "%u", word >> 21 & 1);
        break;
    case 'm':
    case 'M':
        text_format(out, "%u", word >> (letter == 'm' ? 12 : 17) & 255);
        break;
    case 'i':
        text_format(out, "%u", word >> 12 & 15);
        break;
    case 'n':
        text_format(out, "%d", (int)bits_sign_extend(base, 5));
        break;
    }
}

void ppu_print(uint32_t word, uint32_t address, Text *out)
{
    const PpuInstruction *instruction = ppu_decode(word);
    if (!instruction) {
        text_format(out, ".long 0x%08x", word);
        return;
    }
    PpuForm form = instruction->form;
    bool records = form == FORM_DOT || form == FORM_XDOT || (word & ppu_record_bit(instruction));
    text_format(out, "%.*s%s%s%s%s", (int)strcspn(instruction->name, "_"), instruction->name,
                form == FORM_XO && word & 1 << 10 ? "o" : "", records ? "." : "",
                instruction->family == FAMILY_branch && word & 1 ? "l" : "",
                form == FORM_JUMP && word & 2 ? "a" : "");
    for (const char *letter = instruction->operands; *letter; letter++) {
        text_append(out, letter == instruction->operands ? " " : ",");
        print_operand(*letter, word, address, out);
    }
}
