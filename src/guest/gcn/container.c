#include "guest/gcn/container.h"

#include "support/bits.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

enum { IMAGE_LIMIT = 1 << 26, PRIVATE_LIMIT = 1 << 18, DESCRIPTOR_BYTES = 64 };
/* A shader gets this many words of arguments, and this much shared memory if it uses any. */
enum { USER_DATA_BYTES = 64, SHADER_SHARED_BYTES = 32768 };
/* What a kernel gets for calls whose depth is not known. */
enum { OPEN_STACK_BYTES = 1024 };
/* Interpolation at the centre, then the position. */
enum { DEFAULT_PIXEL_INPUTS = 0xf02 };
/* s_mov_b32 vcc_hi, LITERAL */
#define PS4_FIRST_WORD 0xbeeb03ffU

static uint32_t word_at(const uint8_t *bytes)
{
    return bytes_read(bytes, 4, false);
}

static bool has_ps4_start(const GuestFile *file)
{
    return file->size_bytes >= 8 && word_at(file->bytes) == PS4_FIRST_WORD;
}

bool gcn_recognises(const GuestFile *file)
{
    return file->elf ? file->elf->machine == EM_AMDGPU : has_ps4_start(file);
}

static GcnKernel *add_shader(Arena *arena, GcnProgram *program, const char *name, uint64_t entry)
{
    GcnKernel kernel = {
        .gpu = {.name = name, .block_bytes = USER_DATA_BYTES, .shared_bytes = SHADER_SHARED_BYTES},
        .entry = entry,
        .mode = GCN_MODE_DEFAULT,
        .vector_count = GCN_VECTOR_COUNT,
        .pixel_inputs = DEFAULT_PIXEL_INPUTS};
    ARRAY_PUSH(arena, program->kernels, kernel);
    return &ARRAY_LAST(program->kernels);
}

static bool read_raw(Arena *arena, const GuestFile *file, GcnProgram *program, Diagnostics *diagnostics)
{
    static const char signature[] = "OrbShdr";
    program->description = "raw GCN 1.1 code";
    program->image = file->bytes;
    program->image_bytes = program->code_end = file->size_bytes;
    add_shader(arena, program, gpu_name_from_path(arena, file->path), 0);
    if (!has_ps4_start(file))
        return true;
    uint64_t record = 8 * ((uint64_t)word_at(file->bytes + 4) + 1);
    if (record + strlen(signature) > file->size_bytes ||
        memcmp(file->bytes + record, signature, strlen(signature)) != 0)
        return diagnostics_error(
            diagnostics, (Place){file->path, 0},
            "this starts like a PS4 shader, but its OrbShdr record is not at byte %" PRIu64
            "; the file is cut or damaged",
            record);
    program->description = "PS4 shader";
    program->code_end = record;
    return true;
}

/* LLVM writes the hardware registers of each shader as pairs of an address and a value. */
static void read_configuration(const ElfSection *section, GcnProgram *program)
{
    enum { PIXEL_RESOURCES = 0xb028, COMPUTE_RESOURCES = 0xb848, PIXEL_INPUTS = 0x286d0 };
    GcnKernel *kernel = NULL, *end = program->kernels.items + program->kernels.count;
    for (uint64_t offset = 0; section && section->bytes && offset + 8 <= section->size_bytes; offset += 8) {
        uint32_t address = word_at(section->bytes + offset), value = word_at(section->bytes + offset + 4);
        if (address == PIXEL_RESOURCES || address == COMPUTE_RESOURCES) {
            kernel = kernel ? kernel + 1 : program->kernels.items;
            if (kernel == end)
                return;
            kernel->gpu.is_pixel_shader = address == PIXEL_RESOURCES;
            kernel->mode |= value >> 12 & 0xff;
        } else if (address == PIXEL_INPUTS && kernel) {
            kernel->pixel_inputs = value;
        }
    }
}

static bool read_shader_object(Arena *arena, GcnProgram *program, Diagnostics *diagnostics)
{
    const ElfFile *elf = program->elf;
    Place place = {program->path, 0};
    const ElfSection *text = elf_file_section(elf, ".text");
    if (!text || !text->bytes)
        return diagnostics_error(diagnostics, place, "this object has no .text section");
    ARRAY_EACH (relocation, elf->relocations)
        if (relocation->section == text - elf->sections.items)
            return diagnostics_error(
                diagnostics, place,
                "this object refers to '%s', which only a driver could fill in; build it "
                "without calls, tables and scratch memory, or as an HSA kernel",
                relocation->symbol.name);
    program->description = "GCN 1.1 shader object";
    program->image = text->bytes;
    program->image_bytes = program->code_end = text->size_bytes;
    ARRAY_EACH (symbol, elf->symbols)
        if (symbol->type == STT_FUNC && symbol->section == text - elf->sections.items)
            add_shader(arena, program, symbol->name, symbol->value);
    if (!program->kernels.count)
        add_shader(arena, program, gpu_name_from_path(arena, program->path), 0);
    read_configuration(elf_file_section(elf, ".AMDGPU.config"), program);
    return true;
}

static bool load_image(Arena *arena, GcnProgram *program, Diagnostics *diagnostics)
{
    ARRAY_EACH (segment, program->elf->segments) {
        if (segment->type != PT_LOAD)
            continue;
        if (segment->address > IMAGE_LIMIT || segment->memory_bytes > IMAGE_LIMIT)
            return diagnostics_error(diagnostics, (Place){program->path, 0},
                                     "a segment lies beyond the first %d MiB; link with ld.lld -shared",
                                     IMAGE_LIMIT >> 20);
        program->image_bytes = MAX(program->image_bytes, segment->address + segment->memory_bytes);
        if (segment->flags & PF_X) {
            program->code_start = segment->address;
            program->code_end = segment->address + segment->memory_bytes;
        }
    }
    uint8_t *image = ARENA_NEW(arena, uint8_t, program->image_bytes + 1);
    ARRAY_EACH (segment, program->elf->segments)
        if (segment->type == PT_LOAD && segment->file_bytes)
            memcpy(image + segment->address, segment->bytes, MIN(segment->file_bytes, segment->memory_bytes));
    program->image = image;
    ARRAY_EACH (section, program->elf->sections)
        program->is_writable |=
            (section->flags & SHF_WRITE) && (section->type == SHT_PROGBITS || section->type == SHT_NOBITS);
    return true;
}

static bool read_pointers(Arena *arena, GcnProgram *program, Diagnostics *diagnostics)
{
    enum { ABSOLUTE_64 = 3, RELATIVE_64 = 13 };
    Place place = {program->path, 0};
    ARRAY_EACH (relocation, program->elf->relocations) {
        const ElfSymbol *symbol = &relocation->symbol;
        if (relocation->section != 0)
            continue;
        if (relocation->type != RELATIVE_64 && symbol->section == SHN_UNDEF)
            return diagnostics_error(diagnostics, place,
                                     "'%s' is not defined; link the library that has it into this file",
                                     symbol->name);
        if ((relocation->type != ABSOLUTE_64 && relocation->type != RELATIVE_64) ||
            relocation->offset > program->image_bytes || program->image_bytes - relocation->offset < 8)
            return diagnostics_error(diagnostics, place,
                                     "the relocation of type %u at 0x%" PRIx64 " cannot be applied",
                                     relocation->type, relocation->offset);
        ARRAY_PUSH(arena, program->pointers,
                   (GcnPointer){relocation->offset, symbol->value + relocation->addend});
        program->is_writable = true;
    }
    return true;
}

/* The dispatch packet and the two words of the queue that kernels read both start the constant block. */
static void add_packet(Arena *arena, GcnKernel *kernel)
{
    const GpuField fields[] = {
        {2, 2, GPU_DIMENSIONS},
        {4, 2, GPU_SIZE_X},
        {6, 2, GPU_SIZE_Y},
        {8, 2, GPU_SIZE_Z},
        {12, 4, GPU_GRID_X},
        {16, 4, GPU_GRID_Y},
        {20, 4, GPU_GRID_Z},
        {24, 4, GPU_FIXED_VALUE + kernel->gpu.private_bytes},
        {28, 4, GPU_SHARED_BYTES},
        {64, 4, GPU_FIXED_VALUE + GCN_SHARED_APERTURE},
        {68, 4, GPU_FIXED_VALUE + GCN_PRIVATE_APERTURE},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        ARRAY_PUSH(arena, kernel->fields, fields[i]);
    kernel->gpu.arguments_offset = 80;
    kernel->has_apertures = kernel->uses & GCN_USES_QUEUE;
}

static bool read_descriptor(Arena *arena, GcnProgram *program, const ElfSymbol *symbol,
                            Diagnostics *diagnostics)
{
    Place place = {program->path, 0};
    const uint8_t *bytes = elf_file_bytes_at(program->elf, symbol->value, DESCRIPTOR_BYTES);
    if (!bytes)
        return diagnostics_error(diagnostics, place, "the descriptor %s lies outside the file", symbol->name);
    uint32_t argument_bytes = word_at(bytes + 8), resources = word_at(bytes + 48);
    GcnKernel kernel = {
        .gpu = {.name = arena_substring(arena, symbol->name, strlen(symbol->name) - strlen(".kd")),
                .shared_bytes = word_at(bytes),
                .private_bytes = word_at(bytes + 4)},
        .entry = symbol->value + bytes_read(bytes + 16, 8, false),
        .is_hsa = true,
        .vector_count = 4 * ((resources & 63) + 1),
        .mode = (resources >> 12 & 0xff) | (resources >> 21 & 1) << 8 | (resources >> 23 & 1) << 9,
        .resources = word_at(bytes + 52),
        .uses = bytes_read(bytes + 56, 2, false)};
    if (kernel.gpu.shared_bytes > GPU_MAX_SHARED_BYTES || kernel.gpu.private_bytes > PRIVATE_LIMIT ||
        argument_bytes > 2 * GPU_MAX_ARGUMENT_BYTES || kernel.entry < program->code_start ||
        kernel.entry >= program->code_end)
        return diagnostics_error(diagnostics, place,
                                 "the descriptor %s is damaged: a size or its entry is out of range",
                                 symbol->name);
    if (kernel.uses & GCN_USES_DYNAMIC_STACK)
        kernel.gpu.private_bytes += OPEN_STACK_BYTES;
    kernel.gpu.private_bytes = bits_align_up(kernel.gpu.private_bytes, 4);
    if (kernel.uses & (GCN_USES_DISPATCH | GCN_USES_QUEUE))
        add_packet(arena, &kernel);
    /* Compilers read whole groups of arguments at once, past the last. */
    kernel.gpu.block_bytes = kernel.gpu.arguments_offset + bits_align_up(argument_bytes, 16);
    ARRAY_PUSH(arena, program->kernels, kernel);
    return true;
}

static bool is_descriptor(const ElfSymbol *symbol)
{
    size_t length = strlen(symbol->name);
    return length > 3 && strcmp(symbol->name + length - 3, ".kd") == 0;
}

static bool read_code_object(Arena *arena, GcnProgram *program, Diagnostics *diagnostics)
{
    program->description = "GCN 1.1 code object";
    if (!load_image(arena, program, diagnostics) || !read_pointers(arena, program, diagnostics))
        return false;
    ARRAY_EACH (symbol, program->elf->symbols)
        if (is_descriptor(symbol) && !read_descriptor(arena, program, symbol, diagnostics))
            return false;
    if (!program->kernels.count)
        return diagnostics_error(
            diagnostics, (Place){program->path, 0},
            "this code object has no kernel descriptor (NAME.kd); build a __kernel function "
            "with --target=amdgcn-amd-amdhsa, as code object version 3 or later");
    return gcn_read_metadata(arena, program, diagnostics);
}

/* gfx700 to gfx705, or none named. */
static bool is_sea_islands(uint32_t processor)
{
    return processor == 0 || (processor >= 0x22 && processor <= 0x26) || processor == 0x3b;
}

static bool read_elf(Arena *arena, GcnProgram *program, Diagnostics *diagnostics)
{
    const ElfFile *elf = program->elf;
    Place place = {program->path, 0};
    if (!elf->is_64_bit || elf->big_endian || !is_sea_islands(elf->flags & 0xff))
        return diagnostics_error(diagnostics, place,
                                 "this code is for an AMD GPU other than GCN 1.1 (processor 0x%x in the ELF "
                                 "flags); build it with -mcpu=bonaire",
                                 elf->flags & 0xff);
    if (elf->type != ET_REL)
        return read_code_object(arena, program, diagnostics);
    ARRAY_EACH (symbol, elf->symbols)
        if (is_descriptor(symbol))
            return diagnostics_error(diagnostics, place,
                                     "this kernel is not linked yet; link it with ld.lld -shared");
    return read_shader_object(arena, program, diagnostics);
}

GcnProgram *gcn_read_container(Arena *arena, const GuestFile *file, Diagnostics *diagnostics)
{
    GcnProgram *program = ARENA_NEW(arena, GcnProgram, 1);
    *program = (GcnProgram){.path = file->path, .elf = file->elf};
    bool read =
        file->elf ? read_elf(arena, program, diagnostics) : read_raw(arena, file, program, diagnostics);
    return read ? program : NULL;
}
