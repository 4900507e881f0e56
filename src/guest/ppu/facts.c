#include "guest/ppu/facts.h"

#include "guest/ppu/values.h"
#include "support/bits.h"

/* Where the calling convention has a function save registers, from the stack pointer at its entry. */
enum { SAVE_AREA = -1024, CONDITION_SAVE = 8, LINK_SAVE = 16, TOC_SAVE = 40 };

static unsigned slot_of_value(unsigned index)
{
    return index == VALUE_OF_LR ? PPU_LR : index == VALUE_OF_CTR ? PPU_CTR : index;
}

static PpuValue entry_value(unsigned slot)
{
    return (PpuValue){.kind = VALUE_ENTRY, .origin = slot};
}

PpuFacts ppu_facts_at_entry(uint32_t toc)
{
    PpuFacts facts = {.untouched = PPU_KEPT & ~PPU_SLOTS(0, 31)};
    for (unsigned i = 0; i < VALUE_COUNT; i++) {
        unsigned slot = slot_of_value(i);
        facts.values[i] = (PPU_KEPT | PPU_SLOT(PPU_LR)) >> slot & 1 ? entry_value(slot) : ppu_value_unknown();
    }
    facts.values[PPU_SP] = (PpuValue){.kind = VALUE_STACK};
    if (toc)
        facts.values[PPU_TOC] = ppu_value_constant(toc);
    return facts;
}

bool ppu_facts_join(PpuFacts *facts, const PpuFacts *other, bool widens)
{
    bool changed = (facts->untouched & ~other->untouched) || (facts->singles & ~other->singles);
    facts->untouched &= other->untouched;
    facts->singles &= other->singles;
    for (unsigned i = 0; i < VALUE_COUNT; i++) {
        PpuValue joined = ppu_value_join(facts->values[i], other->values[i]);
        if (ppu_value_equal(joined, facts->values[i]))
            continue;
        facts->values[i] = widens ? ppu_value_widen(facts->values[i], joined) : joined;
        changed = true;
    }
    for (unsigned slot = 0; slot < PPU_SLOT_COUNT; slot++)
        if (facts->saved[slot] && facts->saved[slot] != other->saved[slot]) {
            facts->saved[slot] = 0;
            changed = true;
        }
    return changed;
}

void ppu_facts_forget(PpuFacts *facts, PpuSlots slots)
{
    for (unsigned i = 0; i < VALUE_COUNT; i++)
        if (slots >> slot_of_value(i) & 1)
            facts->values[i] = ppu_value_unknown();
    facts->untouched &= ~slots;
    facts->singles &= ~(uint32_t)(slots >> PPU_FPR);
}

bool ppu_facts_is_intact(const PpuFacts *facts, unsigned slot)
{
    if (slot >= PPU_FPR && slot != PPU_LR)
        return facts->untouched >> slot & 1;
    return ppu_value_equal(facts->values[slot == PPU_LR ? VALUE_OF_LR : slot], entry_value(slot));
}

static PpuValue operand(const PpuFacts *facts, uint32_t word, unsigned field)
{
    return facts->values[ppu_field(word, field)];
}

static PpuValue base(const PpuFacts *facts, uint32_t word)
{
    return ppu_field(word, FIELD_A) ? operand(facts, word, FIELD_A) : ppu_value_constant(0);
}

static PpuValue displacement(const PpuFacts *facts, const PpuInstruction *instruction, uint32_t word)
{
    if (instruction->form == FORM_D || instruction->form == FORM_DS)
        return ppu_value_constant((int16_t)(instruction->form == FORM_DS ? word & ~3u : word));
    return operand(facts, word, FIELD_B);
}

PpuValue ppu_facts_address(const PpuFacts *facts, const PpuInstruction *instruction, uint32_t word)
{
    return ppu_value_add(base(facts, word), displacement(facts, instruction, word));
}

bool ppu_facts_constant_load(const PpuFacts *facts, const PpuImage *image, const PpuInstruction *instruction,
                             uint32_t word, uint64_t *value)
{
    PpuValue address = ppu_facts_address(facts, instruction, word);
    unsigned size_bytes = instruction->variant & SIZE_MASK;
    if (!ppu_value_is_constant(address))
        return false;
    /* On the PS3 all that r2 addresses is the table of addresses, whose section may have lost its name. */
    if (image->is_ps3 && instruction->opcode == PPU_lwz && ppu_field(word, FIELD_A) == PPU_TOC &&
        !elf_file_section(image->elf, ".got"))
        return ppu_image_read(image, (uint64_t)address.least, size_bytes, value);
    return ppu_image_constant(image, (uint64_t)address.least, size_bytes, value);
}

static PpuValue sum(const PpuFacts *facts, unsigned variant, uint32_t word)
{
    PpuValue left = variant & BASE ? base(facts, word) : operand(facts, word, FIELD_A);
    PpuValue right = variant & IMMEDIATE ? ppu_value_constant((int16_t)word * (variant & SHIFTED ? 65536 : 1))
                     : variant & WITH_ZERO ? ppu_value_constant(0)
                     : variant & WITH_ONES ? ppu_value_constant(-1)
                                           : operand(facts, word, FIELD_B);
    PpuValue result = ppu_value_add(variant & SUBTRACTS ? ppu_value_negate(left) : left, right);
    if (variant & ADDS_CARRY)
        return ppu_value_add(result, variant & SUBTRACTS ? ppu_value_range(-1, 0) : ppu_value_range(0, 1));
    return result;
}

static PpuValue invert_if(bool inverts, PpuValue value)
{
    return inverts ? ppu_value_add(ppu_value_negate(value), ppu_value_constant(-1)) : value;
}

static PpuValue logic(const PpuFacts *facts, const PpuInstruction *instruction, uint32_t word)
{
    unsigned variant = instruction->variant;
    if (instruction->opcode == PPU_or && ppu_field(word, FIELD_T) == ppu_field(word, FIELD_B))
        return operand(facts, word, FIELD_T);
    PpuValue right = variant & IMMEDIATE
                         ? ppu_value_constant((int64_t)(word & 0xffff) << (variant & SHIFTED ? 16 : 0))
                         : invert_if(variant & NOT_SECOND, operand(facts, word, FIELD_B));
    return invert_if(variant & NOT_RESULT,
                     ppu_value_logic(variant & OP_MASK, operand(facts, word, FIELD_T), right));
}

static PpuValue rotation(const PpuFacts *facts, const PpuInstruction *instruction, uint32_t word)
{
    unsigned variant = instruction->variant;
    bool is_word = instruction->family == FAMILY_rotate_word;
    unsigned count = is_word ? ppu_field(word, FIELD_B) : ppu_long_shift(word);
    unsigned first = is_word                  ? 32 + ppu_field(word, FIELD_C)
                     : variant & CLEARS_RIGHT ? 0
                                              : ppu_long_mask(word);
    unsigned last = is_word                  ? 32 + ppu_field(word, FIELD_E)
                    : variant & CLEARS_RIGHT ? ppu_long_mask(word)
                    : variant & CLEARS_LEFT  ? 63
                                             : 63 - count;
    if (first > last)
        return ppu_value_unknown();
    uint64_t mask = bits_mask(64 - first) & ~bits_mask(63 - last);
    PpuValue source = variant & IMMEDIATE ? operand(facts, word, FIELD_T) : ppu_value_unknown();
    PpuValue result = ppu_value_rotate(source, is_word ? 32 : 64, variant & IMMEDIATE ? count : 0, mask);
    if (!(variant & INSERTS))
        return result;
    PpuValue kept =
        ppu_value_logic(OP_AND, operand(facts, word, FIELD_A), ppu_value_constant((int64_t)~mask));
    return ppu_value_logic(OP_OR, result, kept);
}

static PpuValue shifted(const PpuFacts *facts, const PpuInstruction *instruction, uint32_t word)
{
    unsigned variant = instruction->variant;
    bool is_signed = instruction->family == FAMILY_shift_signed;
    PpuValue source = operand(facts, word, FIELD_T);
    source = ppu_value_number(variant & WIDE ? source : ppu_value_extend(source, 32, is_signed));
    if (variant & IMMEDIATE)
        return ppu_value_shift_right(source,
                                     variant & WIDE ? ppu_long_shift(word) : ppu_field(word, FIELD_B));
    if (is_signed || ((variant & OP_MASK) == OP_SHIFT_RIGHT && source.least >= 0))
        return ppu_value_range(MIN(source.least, 0), MAX(source.most, 0));
    return variant & WIDE ? ppu_value_unknown() : ppu_value_range(0, UINT32_MAX);
}

static PpuValue product(const PpuFacts *facts, unsigned variant, uint32_t word)
{
    PpuValue left = operand(facts, word, FIELD_A);
    PpuValue right = variant & IMMEDIATE ? ppu_value_constant((int16_t)word) : operand(facts, word, FIELD_B);
    if (variant & WIDE)
        return ppu_value_multiply(left, right);
    return ppu_value_multiply(ppu_value_extend(left, 32, true), ppu_value_extend(right, 32, true));
}

/* The start of the constant table that a load indexes, or 0. */
static uint32_t table_start(const PpuFacts *facts, const PpuImage *image, const PpuInstruction *instruction,
                            uint32_t word)
{
    PpuValue starts[] = {ppu_value_number(ppu_facts_address(facts, instruction, word)), base(facts, word),
                         displacement(facts, instruction, word)};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        uint64_t entry;
        if ((i == 0 || ppu_value_is_constant(starts[i])) && starts[i].least % 4 == 0 &&
            ppu_image_constant(image, (uint64_t)starts[i].least, 4, &entry))
            return (uint32_t)starts[i].least;
    }
    return 0;
}

static PpuValue loaded(const PpuFacts *facts, const PpuImage *image, const PpuInstruction *instruction,
                       uint32_t word, uint32_t address)
{
    unsigned variant = instruction->variant, width_bits = 8 * (variant & SIZE_MASK);
    uint64_t constant;
    if (!(variant & REVERSES) && ppu_facts_constant_load(facts, image, instruction, word, &constant))
        return ppu_value_constant((int64_t)bits_extend(constant, width_bits, variant & SIGNED));
    uint32_t table = (variant & ~SIGNED) == WORD ? table_start(facts, image, instruction, word) : 0;
    if (table)
        return (PpuValue){.kind = VALUE_TABLE, .most = table, .origin = address};
    return width_bits == 64 ? ppu_value_unknown()
                            : ppu_value_extend(ppu_value_unknown(), width_bits, variant & SIGNED);
}

/* The value that the instruction gives the general register, LR or CTR that it writes. */
static PpuValue result_of(const PpuFacts *facts, const PpuImage *image, const PpuInstruction *instruction,
                          uint32_t word, uint32_t address)
{
    unsigned variant = instruction->variant;
    switch (instruction->family) {
    case FAMILY_add:
        return sum(facts, variant, word);
    case FAMILY_logic:
        return logic(facts, instruction, word);
    case FAMILY_rotate_word:
    case FAMILY_rotate_double:
        return rotation(facts, instruction, word);
    case FAMILY_shift:
    case FAMILY_shift_signed:
        return shifted(facts, instruction, word);
    case FAMILY_multiply:
        return product(facts, variant, word);
    case FAMILY_extend:
        return ppu_value_extend(operand(facts, word, FIELD_T), 8 * variant, true);
    case FAMILY_count_zeros:
        return ppu_value_range(0, 64);
    case FAMILY_load:
        return loaded(facts, image, instruction, word, address);
    case FAMILY_read_condition:
        return (PpuValue){.kind = VALUE_CONDITION};
    case FAMILY_write_special:
        return operand(facts, word, FIELD_T);
    case FAMILY_read_special:
        if (variant == SPR_LR || variant == SPR_CTR)
            return facts->values[variant == SPR_LR ? VALUE_OF_LR : VALUE_OF_CTR];
        return ppu_value_unknown();
    default:
        return ppu_value_unknown();
    }
}

static bool gives_single(const PpuFacts *facts, const PpuInstruction *instruction, uint32_t word)
{
    switch (instruction->family) {
    case FAMILY_load:
        return (instruction->variant & (SIZE_MASK | FLOATING)) == (WORD | FLOATING);
    case FAMILY_float_arithmetic:
        return instruction->variant & PPU_SINGLE;
    case FAMILY_float_select:
        return facts->singles >> ppu_field(word, FIELD_B) & facts->singles >> ppu_field(word, FIELD_C) & 1;
    case FAMILY_float_move:
        return facts->singles >> ppu_field(word, FIELD_B) & 1;
    default:
        return false;
    }
}

/* The slot that a plain load or store of a whole register moves, or NO_ID. */
static uint32_t moved_slot(const PpuInstruction *instruction, uint32_t word)
{
    unsigned number = ppu_field(word, FIELD_T);
    if (instruction->family == FAMILY_vector_memory)
        return PPU_VR + number;
    if (instruction->family != FAMILY_load && instruction->family != FAMILY_store)
        return NO_ID;
    return instruction->variant == (DOUBLE | FLOATING)                      ? PPU_FPR + number
           : instruction->variant == DOUBLE || instruction->variant == WORD ? number
                                                                            : NO_ID;
}

/* The slot whose entry value a store at that offset saves, or NO_ID. */
static uint32_t saved_slot(const PpuFacts *facts, uint32_t source, bool is_word, int64_t offset)
{
    bool is_in_area = offset >= SAVE_AREA && offset < 0;
    if (source >= PPU_FPR)
        return is_in_area && facts->untouched >> source & 1 ? source : NO_ID;
    PpuValue value = facts->values[source];
    if (is_word)
        return value.kind == VALUE_CONDITION && offset == CONDITION_SAVE ? PPU_CR : NO_ID;
    if (value.kind != VALUE_ENTRY || facts->saved[value.origin])
        return NO_ID;
    return (value.origin == PPU_LR ? offset == LINK_SAVE : is_in_area && value.origin == source)
               ? value.origin
               : NO_ID;
}

static PpuRole role_of(const PpuFacts *facts, const PpuInstruction *instruction, uint32_t word)
{
    uint32_t moved = moved_slot(instruction, word);
    PpuValue address = moved == NO_ID ? ppu_value_unknown() : ppu_facts_address(facts, instruction, word);
    if (address.kind != VALUE_STACK || address.least == 0)
        return (PpuRole){0};
    bool is_word = instruction->variant == WORD;
    if (instruction->family == FAMILY_store || instruction->variant & STORES) {
        uint32_t slot = saved_slot(facts, moved, is_word, address.least);
        return slot == NO_ID || facts->saved[slot] ? (PpuRole){0} : (PpuRole){ROLE_SAVE, (uint8_t)slot};
    }
    for (unsigned slot = 0; slot < PPU_SLOT_COUNT; slot++) {
        bool is_alike = slot == PPU_CR || slot == PPU_LR ? moved < PPU_FPR && is_word == (slot == PPU_CR)
                                                         : slot == moved && !is_word;
        if (is_alike && facts->saved[slot] == address.least)
            return (PpuRole){ROLE_RESTORE, (uint8_t)slot};
    }
    return (PpuRole){0};
}

/* An access that completes had a guest address, and so its base was near one. */
static PpuValue as_pointer(PpuValue value)
{
    if (value.kind == VALUE_STACK || value.kind == VALUE_ENTRY)
        return value;
    value = ppu_value_number(value);
    int64_t least = MAX(value.least, 0), most = MIN(value.most, PPU_ADDRESS_LIMIT + PPU_LOWEST_ADDRESS);
    if (least < most) {
        value.least = least;
        value.most = most;
    }
    return value;
}

static void step_memory(PpuFacts *facts, const PpuFacts *before, const PpuInstruction *instruction,
                        uint32_t word, uint32_t toc)
{
    unsigned number = ppu_field(word, FIELD_A), target = ppu_field(word, FIELD_T);
    bool loads_general = instruction->family == FAMILY_load && !(instruction->variant & FLOATING);
    if (instruction->variant & UPDATES)
        facts->values[number] = as_pointer(ppu_facts_address(before, instruction, word));
    else if (instruction->form != FORM_X && number && !(loads_general && number == target))
        facts->values[number] = as_pointer(before->values[number]);
    if (instruction->opcode != PPU_ld || number != PPU_SP)
        return;
    /* A frame starts with the stack pointer of the caller, and holds the TOC during a call. */
    if ((int16_t)word == 0 && before->values[PPU_SP].kind != VALUE_STACK)
        facts->values[target] = target == PPU_SP ? (PpuValue){.kind = VALUE_STACK} : facts->values[target];
    else if ((int16_t)word == 0 && before->values[PPU_SP].least < 0)
        facts->values[target] = (PpuValue){.kind = VALUE_STACK};
    else if ((int16_t)word == TOC_SAVE && target == PPU_TOC && toc)
        facts->values[target] = ppu_value_constant(toc);
}

PpuRole ppu_facts_step(PpuFacts *facts, const PpuImage *image, const PpuEffects *effects, uint32_t address,
                       uint32_t toc)
{
    const PpuInstruction *instruction = effects->instruction;
    if (!instruction)
        return (PpuRole){0};
    uint32_t word = ppu_image_word(image, address);
    const PpuFacts before = *facts;
    PpuRole role = role_of(&before, instruction, word);
    PpuValue result = instruction->family == FAMILY_branch
                          ? ppu_value_add(before.values[VALUE_OF_CTR], ppu_value_constant(-1))
                      : role.kind == ROLE_RESTORE && role.slot != PPU_CR
                          ? entry_value(role.slot)
                          : result_of(&before, image, instruction, word, address);
    ppu_facts_forget(facts, effects->writes);
    for (unsigned i = 0; i < VALUE_COUNT; i++)
        if (effects->writes >> slot_of_value(i) & 1)
            facts->values[i] = result;
    if (gives_single(&before, instruction, word))
        facts->singles |= 1u << ppu_field(word, FIELD_T);
    if (instruction->family == FAMILY_load || instruction->family == FAMILY_store)
        step_memory(facts, &before, instruction, word, toc);
    facts->values[PPU_THREAD] = ppu_value_unknown();
    if (role.kind == ROLE_SAVE)
        facts->saved[role.slot] = (int16_t)ppu_facts_address(&before, instruction, word).least;
    if (role.kind == ROLE_RESTORE && role.slot >= PPU_FPR && role.slot < PPU_CR)
        facts->untouched |= PPU_SLOT(role.slot);
    return role;
}
