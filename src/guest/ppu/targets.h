/* The addresses in a function that its computed jumps can lead to: the entries of tables, and labels. */
#ifndef GUEST_PPU_TARGETS_H
#define GUEST_PPU_TARGETS_H
#include "guest/ppu/program.h"

/* The entries of the table of the jump that ends the block. A few too many do no harm. */
uint32_t ppu_measure_table(const PpuImage *image, const PpuFunction *function, uint32_t block,
                           const PpuTable *table);
/* The instructions within the function round `address`, other than its first, whose addresses data holds or
 * `made` lists. */
IdArray ppu_find_labels(Arena *arena, const PpuImage *image, uint32_t address, IdArray made);
/* Appends the addresses of instructions that the function makes, other than those of tables. */
void ppu_list_made_labels(Arena *arena, const PpuImage *image, const PpuFunction *function, IdArray *made);
#endif
