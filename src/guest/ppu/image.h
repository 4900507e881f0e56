/* A PPU executable, Linux ELFv1 or PS3, as it lies in guest memory. */
#ifndef GUEST_PPU_IMAGE_H
#define GUEST_PPU_IMAGE_H
#include "guest/guest.h"
#include "runtime/guest/ppu/abi.h"
#include "support/map.h"

typedef struct {
    uint32_t start, end;
} PpuRange;

/* A function that a descriptor names. */
typedef struct {
    uint32_t code, toc;
    uint32_t size_bytes; /* 0 unless a symbol gives it */
    bool is_taken;       /* the program may hold a pointer to it */
} PpuDescriptor;

/* A function of another PS3 module. The loader makes a descriptor for it, whose code address is its own. */
typedef struct {
    const char *library;
    const char *name; /* NULL if only the hash is known */
    uint32_t hash, slot, descriptor;
} PpuImport;

typedef struct {
    Arena *arena;
    const ElfFile *elf;
    bool is_ps3;
    uint32_t entry;
    PpuLayout layout;
    /* The segments, then the imports' descriptors, then the stack. All past `stored_bytes` is zero. */
    uint8_t *bytes;
    uint32_t stored_bytes, size_bytes;
    uint32_t stack_bottom;
    ARRAY(PpuRange) code, constants;
    ARRAY(PpuDescriptor) descriptors; /* one for each code address, in their order */
    ARRAY(PpuImport) imports;
    IdArray referenced; /* the addresses in code and constants to which data points, in order */
    Map names;          /* from a code address to its symbol's number */
} PpuImage;

/* Returns NULL, after a diagnostic, for a file that cannot run. */
PpuImage *ppu_image_load(Arena *arena, const GuestFile *file, const GuestOptions *options,
                         Diagnostics *diagnostics);
bool ppu_image_is_self(const GuestFile *file);

/* A number as the file has it. Returns false if it is not in the file. */
bool ppu_image_read(const PpuImage *image, uint64_t address, unsigned size_bytes, uint64_t *value);
/* The same, if the program cannot change it. */
bool ppu_image_constant(const PpuImage *image, uint64_t address, unsigned size_bytes, uint64_t *value);
/* Whether an instruction can be at the address. */
bool ppu_image_is_code(const PpuImage *image, uint64_t address);
/* 0, which is no instruction, outside the code. */
uint32_t ppu_image_word(const PpuImage *image, uint32_t address);
/* The descriptor of the function that starts at the address, or NULL. */
const PpuDescriptor *ppu_image_descriptor(const PpuImage *image, uint32_t address);
/* The addresses that the function around an address can have, as far as descriptors and symbols tell. */
PpuRange ppu_image_extent(const PpuImage *image, uint32_t address);
/* The position in `referenced` of the first that is at least `address`. */
uint32_t ppu_image_first_reference(const PpuImage *image, uint32_t address);
/* The symbol at a code address, or NULL. */
const char *ppu_image_name(const PpuImage *image, uint32_t address);

/* For ppu_image_load. */
bool ppu_read_imports(PpuImage *image, Place place, Diagnostics *diagnostics);
void ppu_find_functions(PpuImage *image);
/* The number by which a PS3 module imports a function of that name. */
uint32_t ppu_import_hash(const char *name);
#endif
