/* The files that GCN code comes in: HSA code objects, LLVM's shader objects, PS4 shaders and raw code. */
#ifndef GUEST_GCN_CONTAINER_H
#define GUEST_GCN_CONTAINER_H
#include "guest/gpu/gpu.h"
#include "guest/guest.h"

/* The high words of flat addresses that lie in shared and in private memory. */
enum { GCN_SHARED_APERTURE = 0x1000000, GCN_PRIVATE_APERTURE = 0x2000000 };

enum { GCN_VECTOR_COUNT = 256 };

/* What an HSA kernel asks to find in its first scalar registers, in this order. */
enum {
    GCN_USES_SCRATCH_BUFFER = 1 << 0,
    GCN_USES_DISPATCH = 1 << 1,
    GCN_USES_QUEUE = 1 << 2,
    GCN_USES_ARGUMENTS = 1 << 3,
    GCN_USES_DISPATCH_ID = 1 << 4,
    GCN_USES_FLAT_SCRATCH = 1 << 5,
    GCN_USES_PRIVATE_SIZE = 1 << 6,
    GCN_USES_DYNAMIC_STACK = 1 << 11, /* no register: its private size does not count its calls */
};

/* Bits of the MODE register. */
enum {
    GCN_MODE_ROUNDING = 0xf,
    GCN_MODE_DENORMALS_IN = 0x10,
    GCN_MODE_DENORMALS_OUT = 0x20,
    GCN_MODE_DOUBLE_SHIFT = 2, /* from those two bits to the same for doubles */
    GCN_MODE_DEFAULT = 0x1c0
};

typedef struct {
    GpuKernel gpu; /* flow recovery settles whether a raw shader is a pixel shader */
    ARRAY(GpuField) fields;
    uint64_t entry;
    bool is_hsa;
    bool has_apertures; /* it can learn them, and so make flat addresses that are not global */
    uint32_t mode, vector_count;
    uint32_t uses, resources; /* HSA: the bits above, and COMPUTE_PGM_RSRC2 */
    uint32_t pixel_inputs;    /* SPI_PS_INPUT_ADDR */
} GcnKernel;

/* A pointer in the image that holds the address of another place in it. */
typedef struct {
    uint64_t address, target;
} GcnPointer;

typedef struct {
    const char *path, *description;
    const ElfFile *elf;
    const uint8_t *image; /* all that is loaded, from address 0 */
    uint64_t image_bytes, code_start, code_end;
    bool is_writable;
    ARRAY(GcnPointer) pointers;
    ARRAY(GcnKernel) kernels;
} GcnProgram;

bool gcn_recognises(const GuestFile *file);
/* Returns NULL after a diagnostic. */
GcnProgram *gcn_read_container(Arena *arena, const GuestFile *file, Diagnostics *diagnostics);
/* Adds what the code object's notes say about each kernel's arguments and group size. */
bool gcn_read_metadata(Arena *arena, GcnProgram *program, Diagnostics *diagnostics);
#endif
