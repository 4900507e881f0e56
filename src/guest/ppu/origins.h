/* Where the target of a computed branch comes from. Compilers branch only to addresses that they have loaded
 * or named, and flow recovery knows all of those. A target that was calculated may be any address. */
#ifndef GUEST_PPU_ORIGINS_H
#define GUEST_PPU_ORIGINS_H
#include "guest/ppu/program.h"

/* Whether, on some path to the end of the block, arithmetic on more than constants gave the slot its value.
 */
bool ppu_is_calculated(Arena *scratch, const PpuImage *image, const PpuFunction *function, uint32_t block,
                       unsigned slot);

typedef enum { DESCRIPTOR_NONE, DESCRIPTOR_PLAIN, DESCRIPTOR_CALCULATED } PpuDescriptorUse;

/* Whether the block loads a TOC from a function's descriptor, and how it came by the pointer to that. */
PpuDescriptorUse ppu_descriptor_use(Arena *scratch, const PpuImage *image, const PpuFunction *function,
                                    uint32_t block);
#endif
