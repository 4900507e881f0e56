/* Tells the containers apart, and reads the two that are not ELF files. */
#include "guest/maxwell/container.h"
#include "guest/gpu/gpu.h"
#include "guest/maxwell/instruction.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

/* The shader program header. */
enum {
    HEADER_BYTES = 80,
    HEADER_VERSION = 3,
    LOCAL_BYTES_OFFSET = 4,
    OUTPUT_MAP_OFFSET = 72,
    STAGE_PIXEL = 5
};
#define FAT_BINARY_MAGIC 0xba55ed50U

static uint32_t first_word(const GuestFile *file)
{
    return file->size_bytes < 4 ? 0 : bytes_read(file->bytes, 4, false);
}

/* 0 unless the file opens with a header. Text can look like its first word, but has no zero byte. */
static unsigned shader_stage(const GuestFile *file)
{
    uint32_t word = first_word(file), type = word & 31, version = word >> 5 & 31, stage = word >> 10 & 15;
    bool is_header = version == HEADER_VERSION && stage <= STAGE_PIXEL &&
                     type == (stage == STAGE_PIXEL ? 2 : 1) && file->size_bytes >= 8 &&
                     memchr(file->bytes, 0, 8);
    return is_header ? stage : 0;
}

bool maxwell_recognises(const GuestFile *file)
{
    return file->elf ? file->elf->machine == EM_CUDA
                     : shader_stage(file) || first_word(file) == FAT_BINARY_MAGIC;
}

static bool read_header(const GuestFile *file, MaxwellKernel *kernel, Diagnostics *diagnostics)
{
    static const char *const stages[] = {NULL, "vertex", "tessellation control", "tessellation", "geometry"};
    Place place = {file->path, 0};
    if (shader_stage(file) != STAGE_PIXEL)
        return diagnostics_error(
            diagnostics, place,
            "this is a Maxwell %s shader; only pixel shaders and compute kernels can be run",
            stages[shader_stage(file)]);
    if (file->size_bytes < HEADER_BYTES)
        return diagnostics_error(diagnostics, place,
                                 "the shader is cut short: its header takes %d bytes, and the file has %zu",
                                 HEADER_BYTES, file->size_bytes);
    kernel->code += HEADER_BYTES;
    kernel->code_bytes -= HEADER_BYTES;
    kernel->private_bytes = bytes_read(file->bytes + LOCAL_BYTES_OFFSET, 3, false);
    kernel->colour_mask = bytes_read(file->bytes + OUTPUT_MAP_OFFSET, 4, false);
    if (kernel->colour_mask > 15)
        return diagnostics_error(
            diagnostics, place,
            "the shader writes a colour target other than the first; tta_draw has one image");
    return true;
}

static bool read_bare_code(Arena *arena, const GuestFile *file, const GuestOptions *options,
                           MaxwellContainer *container, Diagnostics *diagnostics)
{
    MaxwellKernel kernel = {.name = gpu_name_from_path(arena, file->path),
                            .code = file->bytes,
                            .code_bytes = file->size_bytes,
                            .private_bytes = MAXWELL_SPARE_STACK_BYTES};
    memset(kernel.banks, 0xff, sizeof kernel.banks);
    container->kind = shader_stage(file) ? MAXWELL_PIXEL_SHADER : MAXWELL_RAW_CODE;
    if (shader_stage(file) && !read_header(file, &kernel, diagnostics))
        return false;
    for (const uint64_t *entry = options->entries; entry && entry < options->entries + options->entry_count;
         entry++) {
        if (*entry >= kernel.code_bytes || *entry % MAXWELL_WORD_BYTES)
            return diagnostics_error(diagnostics, (Place){file->path, 0},
                                     "no instruction starts at 0x%" PRIx64
                                     "; an entry is a multiple of 8 below 0x%x",
                                     *entry, kernel.code_bytes);
        ARRAY_PUSH(arena, kernel.subroutines, (MaxwellSymbol){NULL, *entry});
    }
    ARRAY_PUSH(arena, container->kernels, kernel);
    return true;
}

static bool check_kernel(const char *path, const MaxwellKernel *kernel, Diagnostics *diagnostics)
{
    Place place = {path, 0};
    if (kernel->code_bytes < 2 * MAXWELL_WORD_BYTES || kernel->code_bytes % MAXWELL_WORD_BYTES)
        return diagnostics_error(diagnostics, place,
                                 "the code of '%s' is cut short: it has %u bytes, and Maxwell code is a "
                                 "control word and instructions of 8 bytes each",
                                 kernel->name, kernel->code_bytes);
    if (kernel->argument_bytes > GPU_MAX_ARGUMENT_BYTES || kernel->shared_bytes > GPU_MAX_SHARED_BYTES ||
        kernel->private_bytes > MAXWELL_MAX_PRIVATE_BYTES)
        return diagnostics_error(diagnostics, place,
                                 "'%s' asks for %u bytes of arguments, %u of shared and %u of local memory; "
                                 "the limits are %d, %d and %d",
                                 kernel->name, kernel->argument_bytes, kernel->shared_bytes,
                                 kernel->private_bytes, GPU_MAX_ARGUMENT_BYTES, GPU_MAX_SHARED_BYTES,
                                 MAXWELL_MAX_PRIVATE_BYTES);
    return true;
}

MaxwellContainer *maxwell_container_read(Arena *arena, const GuestFile *file, const GuestOptions *options,
                                         Diagnostics *diagnostics)
{
    if (first_word(file) == FAT_BINARY_MAGIC) {
        diagnostics_error(diagnostics, (Place){file->path, 0},
                          "this is a CUDA fat binary; take the sm_50, sm_52 or sm_53 cubin out of it with "
                          "'cuobjdump -xelf all'");
        return NULL;
    }
    MaxwellContainer *container = ARENA_NEW(arena, MaxwellContainer, 1);
    container->path = file->path;
    if (!(file->elf ? maxwell_cubin_read(arena, file->elf, container, diagnostics)
                    : read_bare_code(arena, file, options, container, diagnostics)))
        return NULL;
    ARRAY_EACH (kernel, container->kernels)
        if (!check_kernel(file->path, kernel, diagnostics))
            return NULL;
    return container;
}
