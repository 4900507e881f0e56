#include "guest/ppu/origins.h"

/* A slot, just before an instruction. A map key: no padding. */
typedef struct {
    uint32_t block, step, slot;
    uint32_t must_be_constant; /* since something was added to it */
} Question;

typedef struct {
    const PpuImage *image;
    const PpuFunction *function;
    Map asked;
    ARRAY(Question) pending;
} Search;

static void ask(Search *search, Question question)
{
    if (map_get(&search->asked, &question, sizeof question) != NO_ID)
        return;
    map_put(&search->asked, &question, sizeof question, 0);
    ARRAY_PUSH(search->asked.arena, search->pending, question);
}

static uint32_t word_of(const Search *search, uint32_t block, uint32_t step)
{
    return ppu_image_word(search->image,
                          (uint32_t)search->function->graph.blocks.items[block].start + 4 * step);
}

/* The slot whose address the instruction hands on unchanged, or NO_ID. */
static uint32_t copied_slot(const PpuInstruction *instruction, uint32_t word)
{
    enum { WORD_BITS = 32 };
    bool is_extension =
        instruction->opcode == PPU_extsw ||
        (instruction->opcode == PPU_rldicl && !ppu_long_shift(word) && ppu_long_mask(word) == WORD_BITS);
    if (is_extension || instruction->family == FAMILY_write_special ||
        (instruction->opcode == PPU_or && ppu_field(word, FIELD_T) == ppu_field(word, FIELD_B)))
        return ppu_field(word, FIELD_T);
    if (instruction->family == FAMILY_read_special)
        return instruction->variant == SPR_LR ? PPU_LR : instruction->variant == SPR_CTR ? PPU_CTR : NO_ID;
    return NO_ID;
}

/* The question's instruction writes its slot. Returns whether that is a calculation; else it may ask on. */
static bool calculates(Search *search, Question question, const PpuInstruction *instruction)
{
    uint32_t word = word_of(search, question.block, question.step), copied = copied_slot(instruction, word);
    bool adds = instruction->opcode == PPU_addi || instruction->opcode == PPU_addis;
    bool sets_bits = instruction->opcode == PPU_ori || instruction->opcode == PPU_oris;
    /* A C library undoes with xor what it did to a pointer that it once had whole. */
    bool is_origin = instruction->family == FAMILY_load || instruction->family == FAMILY_branch ||
                     instruction->opcode == PPU_xor;
    if (copied == NO_ID && !adds && !sets_bits)
        return question.must_be_constant || !is_origin;
    question.slot = copied != NO_ID ? copied : ppu_field(word, adds ? FIELD_A : FIELD_T);
    question.must_be_constant |= copied == NO_ID && (uint16_t)word != 0;
    if (question.slot != PPU_TOC && !(adds && question.slot == 0))
        ask(search, question);
    return false;
}

static bool answer(Search *search, Question question)
{
    const PpuFunction *function = search->function;
    const PpuBlock *block = &function->blocks[question.block];
    bool follows_call = question.step == block->step_count && block->end.links;
    if (follows_call && (block->end.callee ? block->end.callee->changes : PPU_VOLATILE) >> question.slot & 1)
        return question.must_be_constant;
    while (question.step--)
        if (block->steps[question.step].effects->writes >> question.slot & 1)
            return calculates(search, question, block->steps[question.step].effects->instruction);
    ARRAY_EACH (edge, function->graph.blocks.items[question.block].predecessors) {
        uint32_t from = function->graph.edges.items[*edge].from;
        ask(search,
            (Question){from, function->blocks[from].step_count, question.slot, question.must_be_constant});
    }
    return question.block == 0 && question.must_be_constant;
}

static bool is_calculated(Arena *scratch, const PpuImage *image, const PpuFunction *function,
                          Question question)
{
    Search search = {image, function, .asked = {.arena = scratch}};
    ask(&search, question);
    while (search.pending.count)
        if (answer(&search, search.pending.items[--search.pending.count]))
            return true;
    return false;
}

bool ppu_is_calculated(Arena *scratch, const PpuImage *image, const PpuFunction *function, uint32_t block,
                       unsigned slot)
{
    return is_calculated(scratch, image, function,
                         (Question){block, function->blocks[block].step_count - 1, slot, false});
}

PpuDescriptorUse ppu_descriptor_use(Arena *scratch, const PpuImage *image, const PpuFunction *function,
                                    uint32_t block)
{
    const Search search = {.image = image, .function = function};
    uint32_t slot = PPU_TOC;
    for (uint32_t step = function->blocks[block].step_count; step-- && slot != NO_ID;) {
        const PpuEffects *effects = function->blocks[block].steps[step].effects;
        if (!(effects->writes >> slot & 1))
            continue;
        uint32_t word = word_of(&search, block, step), base = ppu_field(word, FIELD_A);
        if (effects->instruction->family == FAMILY_load && base != PPU_SP)
            return is_calculated(scratch, image, function, (Question){block, step, base, false})
                       ? DESCRIPTOR_CALCULATED
                       : DESCRIPTOR_PLAIN;
        slot = copied_slot(effects->instruction, word);
    }
    return DESCRIPTOR_NONE;
}
