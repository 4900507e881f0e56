/* What lifted PPU code and its runtime agree on. The lifter includes this file too.
 *
 * Guest memory is an array of words in the machine's own byte order. On a little-endian machine the guest's
 * byte at address A is therefore at A ^ 3, and its halfword at A ^ 2. */
#ifndef RUNTIME_GUEST_PPU_ABI_H
#define RUNTIME_GUEST_PPU_ABI_H
#include <stdint.h>

/* Every guest address, the heap's too, is in this range, which lets the lifter drop a pointer's upper half.
 */
enum { PPU_LOWEST_ADDRESS = 0x10000, PPU_ADDRESS_LIMIT = 0x70000000 };
enum { PPU_CACHE_LINE_BYTES = 128 };
/* The first stack pointer is this far below the top, and the program's arguments are between. */
enum { PPU_START_BYTES = 512 };
/* A function may use some bytes below its frame. */
enum { PPU_STACK_MARGIN_BYTES = 512 };

/* The state record has a slot of four words, called cells, for each register. A 64-bit register has its upper
 * half first. A field of the condition register has a cell for each bit. */
enum {
    PPU_GPR = 0,
    PPU_FPR = 32,
    PPU_VR = 64,
    PPU_CR = 96,
    PPU_LR = 104,
    PPU_CTR,
    PPU_CARRY,
    PPU_SLOT_COUNT,
    PPU_SLOT_CELLS = 4,
};
/* The third cell of a floating-point register holds its value as a float, where the lifter knows that it is
 * one. */
enum { PPU_HIGH, PPU_LOW, PPU_AS_SINGLE };
/* These cells stay in the record, and are never SSA values. */
enum {
    PPU_SUMMARY_OVERFLOW = PPU_SLOT_COUNT * PPU_SLOT_CELLS,
    PPU_OVERFLOW,
    PPU_STRING_BYTES,
    PPU_FPSCR,
    PPU_VSCR,
    PPU_VRSAVE,
    PPU_RESERVATION, /* the address, or 0 */
    PPU_TIME,
    PPU_SCRATCH, /* four cells each for three vectors on their way */
    PPU_CELL_COUNT = PPU_SCRATCH + 12,
};
enum { PPU_VSCR_SATURATED = 1, PPU_VSCR_NON_JAVA = 1 << 16 };

/* The constant __ppu_layout. Addresses from `split` on lie `gap_bytes` lower in memory than their value says.
 */
typedef struct {
    uint32_t base, split, gap_bytes;
    uint32_t stack_top, toc, entry_descriptor;
    uint32_t segment_table, segment_count;
    uint32_t tls_image, tls_file_bytes, tls_bytes;
} PpuLayout;

/* Operations of __ppu_float and __ppu_vector_float. */
enum {
    PPU_ADD,
    PPU_SUBTRACT,
    PPU_MULTIPLY,
    PPU_DIVIDE,
    PPU_ROOT,
    PPU_MULTIPLY_ADD,
    PPU_MULTIPLY_SUBTRACT,
    PPU_RECIPROCAL,
    PPU_RECIPROCAL_ROOT,
    PPU_ROUND,
    PPU_FROM_INTEGER,
    PPU_TO_WORD,
    PPU_TO_DOUBLEWORD,
    /* Only for vectors: */
    PPU_FROM_UNSIGNED,
    PPU_TO_UNSIGNED,
    PPU_MAXIMUM,
    PPU_MINIMUM,
    PPU_POWER,
    PPU_LOGARITHM,
    PPU_NEAREST, /* these four are in the order of the FPSCR's rounding modes */
    PPU_TRUNCATE,
    PPU_CEILING,
    PPU_FLOOR,
    PPU_EQUAL,
    PPU_AT_LEAST,
    PPU_GREATER,
    PPU_BOUNDS,
    PPU_OPERATION_MASK = 31,
    PPU_SINGLE = 32,
    PPU_NEGATED = 64,
    PPU_TRUNCATED = 128,
};
#endif
