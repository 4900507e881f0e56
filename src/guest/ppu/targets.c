#include "guest/ppu/targets.h"

#include "support/bits.h"

#include <elf.h>

enum {
    TABLE_LIMIT = 4096,
    PAIR_DISTANCE = 16,
    NEARBY_BYTES = 32 << 10,
    TABLE_DISTANCE_BYTES = 16, /* from its jump, if it stands among the code */
};

uint32_t ppu_table_target(const PpuImage *image, const PpuTable *table, uint32_t index)
{
    uint64_t entry;
    if (!ppu_image_constant(image, table->start + 4 * (uint64_t)index, 4, &entry))
        return 0;
    return table->base + (uint32_t)entry;
}

/* The address that the instruction makes from the TOC, alone or with an addis shortly before it; or 0. */
static uint32_t address_from_toc(const PpuImage *image, uint32_t address)
{
    uint32_t word = ppu_image_word(image, address), base = ppu_field(word, FIELD_A);
    if ((word & ppu_instructions[PPU_addi].mask) != ppu_instructions[PPU_addi].bits)
        return 0;
    uint32_t sum = image->layout.toc + (uint32_t)(int16_t)word;
    for (uint32_t back = 1; back <= PAIR_DISTANCE && base != PPU_TOC; back++) {
        uint32_t earlier = ppu_image_word(image, address - 4 * back);
        if (earlier >> 16 == (ppu_instructions[PPU_addis].bits | base << FIELD_T | PPU_TOC << FIELD_A) >> 16)
            return sum + (earlier << 16);
    }
    return base == PPU_TOC ? sum : 0;
}

/* Where the next thing starts that data or the code near a branch refers to. */
static uint32_t next_object(const PpuImage *image, uint32_t start, uint32_t branch)
{
    uint32_t next = ppu_image_first_reference(image, start + 1);
    uint32_t end = next < image->referenced.count ? image->referenced.items[next] : PPU_ADDRESS_LIMIT;
    PpuRange extent = ppu_image_extent(image, branch);
    for (uint32_t address = MAX(extent.start, branch - NEARBY_BYTES);
         address < MIN(extent.end, branch + NEARBY_BYTES); address += 4) {
        uint32_t made = address_from_toc(image, address);
        end = made > start ? MIN(end, made) : end;
    }
    return end;
}

/* The count that the unsigned comparison just before the block suggests; or 0. */
static uint32_t compared_count(const PpuImage *image, const PpuFunction *function, uint32_t id)
{
    const FlowGraph *graph = &function->graph;
    ARRAY_EACH (edge, graph->blocks.items[id].predecessors) {
        uint32_t from = graph->edges.items[*edge].from;
        const PpuBlock *block = &function->blocks[from];
        for (uint32_t step = block->step_count; block->end.is_conditional && step--;) {
            const PpuInstruction *instruction = block->steps[step].effects->instruction;
            if (instruction->family == FAMILY_compare &&
                (instruction->variant & (IMMEDIATE | SIGNED)) == IMMEDIATE)
                return (uint16_t)ppu_image_word(image, (uint32_t)graph->blocks.items[from].start + 4 * step) +
                       1U;
        }
    }
    return 0;
}

/* A table ends where code or another table starts, or before the first entry that leads to no code. Entries
 * that leave the function lead to its cold part, but where tables follow each other they may be the next
 * one's. */
uint32_t ppu_measure_table(const PpuImage *image, const PpuFunction *function, uint32_t block,
                           const PpuTable *table)
{
    uint32_t branch = (uint32_t)function->graph.blocks.items[block].end - 4;
    PpuRange extent = ppu_image_extent(image, branch);
    bool is_among_code = table->start > branch && table->start - branch <= TABLE_DISTANCE_BYTES;
    uint32_t end = is_among_code ? PPU_ADDRESS_LIMIT : next_object(image, table->start, branch), count = 0;
    uint32_t sure_count = is_among_code ? TABLE_LIMIT : compared_count(image, function, block);
    for (; count < TABLE_LIMIT && table->start + 4 * count < end; count++) {
        uint32_t target = ppu_table_target(image, table, count);
        bool is_in_table = target >= table->start && target <= table->start + 4 * count;
        bool is_outside = target < extent.start || target >= extent.end;
        if ((is_outside && count >= sure_count) || is_in_table || !ppu_image_is_code(image, target))
            break;
        if (target > table->start)
            end = MIN(end, target);
    }
    return count;
}

/* GCC puts a table right after its jump. */
static bool starts_table(const PpuImage *image, uint32_t address)
{
    const PpuInstruction *before = ppu_decode(ppu_image_word(image, address - 4));
    return before && before->family == FAMILY_branch && before->variant == TO_CTR &&
           ppu_image_is_code(image, (uint32_t)(address + ppu_image_word(image, address)));
}

/* An executable segment has constants too, so sections tell better, where there are any. */
static bool may_be_label(const PpuImage *image, uint32_t address)
{
    bool is_in_text = !image->elf->sections.count;
    ARRAY_EACH (section, image->elf->sections)
        is_in_text |= section->flags & SHF_EXECINSTR && address - section->address < section->size_bytes;
    return is_in_text && ppu_decode(ppu_image_word(image, address)) &&
           !ppu_image_descriptor(image, address) && !starts_table(image, address);
}

void ppu_list_made_labels(Arena *arena, const PpuImage *image, const PpuFunction *function, IdArray *made)
{
    Arena *scratch = arena_create();
    PpuFacts at_entry = ppu_facts_at_entry(function->toc);
    PpuFacts *facts = ppu_find_facts(scratch, image, function, &at_entry);
    for (uint32_t id = 0; id < function->graph.blocks.count; id++) {
        const PpuBlock *block = &function->blocks[id];
        uint32_t address = (uint32_t)function->graph.blocks.items[id].start;
        for (const PpuStep *step = block->steps; step < block->steps + block->step_count;
             step++, address += 4) {
            ppu_facts_step(&facts[id], image, step->effects, address, function->toc);
            if (!step->effects->instruction || step->effects->instruction->opcode != PPU_addi)
                continue;
            PpuValue sum = facts[id].values[ppu_field(ppu_image_word(image, address), FIELD_T)];
            if (ppu_value_is_constant(sum) && ppu_image_is_code(image, (uint64_t)sum.least) &&
                may_be_label(image, (uint32_t)sum.least))
                ARRAY_PUSH(arena, *made, (uint32_t)sum.least);
        }
    }
    arena_destroy(scratch);
}

IdArray ppu_find_labels(Arena *arena, const PpuImage *image, uint32_t address, IdArray made)
{
    PpuRange extent = ppu_image_extent(image, address);
    /* Constants follow the last function, and pointers to them are no labels. */
    const PpuDescriptor *own = ppu_image_descriptor(image, extent.start);
    if (extent.end == PPU_ADDRESS_LIMIT && own && own->size_bytes)
        extent.end = own->code + own->size_bytes;
    IdArray labels = {0};
    uint32_t first = ppu_image_first_reference(image, extent.start + 1),
             end = ppu_image_first_reference(image, extent.end);
    for (uint32_t i = first; i < end && i - first < TABLE_LIMIT; i++)
        if (may_be_label(image, image->referenced.items[i]))
            ARRAY_PUSH(arena, labels, image->referenced.items[i]);
    ARRAY_EACH (label, made)
        if (*label > extent.start && *label < extent.end)
            ARRAY_PUSH(arena, labels, *label);
    return labels;
}
