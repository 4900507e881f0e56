/* The guest for the PS3's main processor: big-endian 64-bit PowerPC executables, for Linux or the PS3.
 *
 * image.h reads the container, program.h finds functions and live registers, and lift.h makes the IR from the
 * meanings in emit.h. */
#ifndef GUEST_PPU_PPU_H
#define GUEST_PPU_PPU_H
#include "guest/guest.h"

extern const Guest ppu_guest;
#endif
