/* What is known of the registers before an instruction, on every path to it.
 *
 * Flow recovery reads jump tables and saved registers from these facts. The lifter uses them to drop upper
 * halves, tests of alignment and conversions to double precision. */
#ifndef GUEST_PPU_FACTS_H
#define GUEST_PPU_FACTS_H
#include "guest/ppu/decode.h"
#include "guest/ppu/image.h"

/* A set of slots of the state record. */
__extension__ typedef unsigned __int128 PpuSlots;
#define PPU_SLOT(slot) ((PpuSlots)1 << (slot))
#define PPU_SLOTS(first, last) (PPU_SLOT((last) + 1) - PPU_SLOT(first))
#define PPU_EACH_SLOT(slot, slots)                                                                           \
    for (unsigned slot = ppu_next_slot(slots, 0); slot < PPU_SLOT_COUNT;                                     \
         slot = ppu_next_slot(slots, slot + 1))

static inline unsigned ppu_next_slot(PpuSlots slots, unsigned from)
{
    while (from < PPU_SLOT_COUNT && !(slots >> from & 1))
        from++;
    return from;
}

enum { PPU_SP = 1, PPU_TOC = 2, PPU_THREAD = 13 };
/* The calling convention. The thread pointer is in none of these sets, since it stays in the record. */
#define PPU_KEPT_FIELDS PPU_SLOTS(PPU_CR + 2, PPU_CR + 4)
#define PPU_KEPT                                                                                             \
    (PPU_SLOTS(14, 31) | PPU_SLOTS(PPU_FPR + 14, PPU_FPR + 31) | PPU_SLOTS(PPU_VR + 20, PPU_VR + 31))
#define PPU_VOLATILE                                                                                         \
    (PPU_SLOTS(0, PPU_CARRY) &                                                                               \
     ~(PPU_KEPT | PPU_KEPT_FIELDS | PPU_SLOTS(PPU_SP, PPU_TOC) | PPU_SLOT(PPU_THREAD)))
#define PPU_ARGUMENTS                                                                                        \
    (PPU_SLOTS(1, 12) | PPU_SLOTS(PPU_FPR + 1, PPU_FPR + 13) | PPU_SLOTS(PPU_VR + 2, PPU_VR + 13))
#define PPU_FLAGS (PPU_SLOTS(PPU_CR, PPU_CR + 7) | PPU_SLOT(PPU_CARRY))
#define PPU_RESULTS (PPU_SLOTS(3, 4) | PPU_SLOTS(PPU_FPR + 1, PPU_FPR + 8) | PPU_SLOT(PPU_VR + 2))

/* What an instruction reads and writes. A slot that it writes in part is also read. */
typedef struct {
    const PpuInstruction *instruction; /* NULL for a word that is none */
    PpuSlots reads, writes;
    bool has_side_effect;
} PpuEffects;

typedef enum {
    VALUE_NUMBER,
    VALUE_STACK,     /* the stack pointer at the function's entry, plus `least` */
    VALUE_ENTRY,     /* what slot `origin` held at the function's entry */
    VALUE_CONDITION, /* a copy of the condition register */
    VALUE_TABLE,     /* `least` plus an entry of the table at `most`, read by the instruction at `origin` */
} PpuValueKind;

typedef struct {
    int64_t least, most; /* a number's bounds */
    uint32_t origin;
    uint8_t kind;
    uint8_t known_bits, low_bits; /* up to four of a number's lowest bits are known */
} PpuValue;

/* Facts are kept for the general registers and these. */
enum { VALUE_OF_LR = 32, VALUE_OF_CTR, VALUE_COUNT };

typedef struct {
    PpuValue values[VALUE_COUNT];
    PpuSlots untouched;            /* the kept floating-point and vector registers that are as at the entry */
    int16_t saved[PPU_SLOT_COUNT]; /* where on the stack a slot's entry value is, or 0 */
    uint32_t singles;              /* the floating-point registers that hold a float exactly */
} PpuFacts;

/* An instruction's part in keeping a register for the caller. All of CR goes by the slot PPU_CR. */
typedef struct {
    enum { ROLE_NONE, ROLE_SAVE, ROLE_RESTORE } kind;
    uint8_t slot;
} PpuRole;

PpuValue ppu_value_constant(int64_t number);
PpuValue ppu_value_unknown(void);
/* The bounds and low bits of a value of any kind. */
PpuValue ppu_value_number(PpuValue value);
PpuValue ppu_value_join(PpuValue left, PpuValue right);
bool ppu_value_equal(PpuValue left, PpuValue right);

static inline bool ppu_value_is_constant(PpuValue value)
{
    return value.kind == VALUE_NUMBER && value.least == value.most;
}

/* `toc` is 0 if it is not known. */
PpuFacts ppu_facts_at_entry(uint32_t toc);
/* Keeps what also holds in `other`, and returns whether that is less. With `widens`, a bound that moves goes
 * to one of a few fixed ones, so that loops settle. */
bool ppu_facts_join(PpuFacts *facts, const PpuFacts *other, bool widens);
void ppu_facts_forget(PpuFacts *facts, PpuSlots slots);
/* Whether a kept register, or LR, has the value that it had at the entry. */
bool ppu_facts_is_intact(const PpuFacts *facts, unsigned slot);
/* The address of a load or a store. */
PpuValue ppu_facts_address(const PpuFacts *facts, const PpuInstruction *instruction, uint32_t word);
/* The value of a load from memory that does not change. */
bool ppu_facts_constant_load(const PpuFacts *facts, const PpuImage *image, const PpuInstruction *instruction,
                             uint32_t word, uint64_t *value);
/* Steps over an instruction. A branch only counts CTR down; what a call does is left to the caller. */
PpuRole ppu_facts_step(PpuFacts *facts, const PpuImage *image, const PpuEffects *effects, uint32_t address,
                       uint32_t toc);
#endif
