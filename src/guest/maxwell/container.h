/* What a cubin, a graphics shader or a file of raw code holds, as plain data. */
#ifndef GUEST_MAXWELL_CONTAINER_H
#define GUEST_MAXWELL_CONTAINER_H
#include "guest/guest.h"

enum {
    MAXWELL_BANK_COUNT = 32,
    MAXWELL_ARGUMENTS_OFFSET = 0x140, /* in bank 0, after the driver's own constants */
    MAXWELL_MAX_PRIVATE_BYTES = 512 << 10,
    MAXWELL_SPARE_STACK_BYTES = 1024, /* where the need is not known: raw code, recursion */
};

/* Eight bytes that hold an address in a section of data. */
typedef struct {
    uint32_t offset, section, target_offset;
} MaxwellPointer;

/* Eight bytes of a bank that would hold the address of something outside the cubin. */
typedef struct {
    uint32_t offset;
    const char *problem;
} MaxwellImport;

/* A constant bank, or global variables. */
typedef struct {
    const char *name;
    const uint8_t *bytes; /* NULL for zeros */
    uint32_t size_bytes;
    bool is_writable;
    ARRAY(MaxwellPointer) pointers; /* in order, and apart */
    ARRAY(MaxwellImport) imports;
} MaxwellData;

/* The targets that a BRX may have. */
typedef struct {
    uint32_t address;
    IdArray targets;
} MaxwellIndirect;

typedef struct {
    const char *name;
    uint32_t address;
} MaxwellSymbol;

/* A __device__ or __constant__ variable. */
typedef struct {
    const char *name;
    uint32_t section, offset;
} MaxwellVariable;

typedef struct {
    const char *name;
    const uint8_t *code;
    uint32_t code_bytes;
    uint32_t argument_bytes, shared_bytes, private_bytes, required_size[3];
    uint32_t banks[MAXWELL_BANK_COUNT]; /* sections of data, or NO_ID */
    ARRAY(MaxwellIndirect) indirects;
    ARRAY(MaxwellSymbol) subroutines; /* named by the file or the user: what any other BRX may go to */
    IdArray constant_pointers;        /* the offsets of the arguments that point into constant memory */
    const char *problem;              /* why its code cannot be linked, or NULL */
    uint32_t colour_mask;             /* the channels that a pixel shader writes */
} MaxwellKernel;

typedef enum { MAXWELL_CUBIN, MAXWELL_PIXEL_SHADER, MAXWELL_RAW_CODE } MaxwellContainerKind;

typedef struct {
    const char *path;
    MaxwellContainerKind kind;
    ARRAY(MaxwellKernel) kernels;
    ARRAY(MaxwellData) data; /* by section number; other sections have no name */
    ARRAY(MaxwellVariable) variables;
} MaxwellContainer;

bool maxwell_recognises(const GuestFile *file);
/* Returns NULL after a diagnostic. */
MaxwellContainer *maxwell_container_read(Arena *arena, const GuestFile *file, const GuestOptions *options,
                                         Diagnostics *diagnostics);
bool maxwell_cubin_read(Arena *arena, const ElfFile *elf, MaxwellContainer *container,
                        Diagnostics *diagnostics);
#endif
