#include "guest/ppu/image.h"

#include "support/bits.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

enum {
    OS_ABI_LV2 = 0x66,
    PS3_MODULE = 0xffa4, /* the ELF type of a PRX */
    PS3_DESCRIPTOR_BYTES = 8,
    DEFAULT_STACK_BYTES = 256 << 10,
    LEAST_STACK_BYTES = 4 << 10,
    /* A smaller gap between segments costs less as memory than as a comparison in every access. */
    LARGEST_KEPT_GAP_BYTES = 256 << 10,
    SIZE_LIMIT_BYTES = 256 << 20,
    PAGE_BYTES = 4096,
};

bool ppu_image_is_self(const GuestFile *file)
{
    return file->size_bytes >= 4 && memcmp(file->bytes, "SCE", 4) == 0;
}

/* NULL if the file is of a kind that can run. */
static const char *wrong_kind(const GuestFile *file)
{
    const ElfFile *elf = file->elf;
    if (ppu_image_is_self(file))
        return "this is a SELF, the PS3's signed and encrypted container; give the plain ELF file that it "
               "was "
               "made from";
    if (!elf)
        return "a PPU program must be an ELF executable";
    if (!elf->big_endian || (elf->flags & EF_PPC64_ABI) == 2)
        return "this file is for another architecture, PowerPC with the ELFv2 ABI; build it big-endian with "
               "-mabi=elfv1, and link it with GNU ld";
    if (elf->type == ET_REL)
        return "this is an object file; link it into a static executable";
    if (elf->type == PS3_MODULE)
        return "this is a dynamically linked PS3 module (PRX); give an executable";
    bool is_dynamic = elf->type == ET_DYN;
    ARRAY_EACH (segment, elf->segments)
        is_dynamic |= segment->type == PT_INTERP || segment->type == PT_DYNAMIC;
    if (is_dynamic)
        return "this file is dynamically linked; link it with -static";
    return elf->type == ET_EXEC ? NULL : "this ELF file is no executable";
}

static bool is_loaded(const ElfSegment *segment)
{
    return segment->type == PT_LOAD && segment->memory_bytes;
}

static PpuRange range_of(uint64_t address, uint64_t size_bytes)
{
    if (address > PPU_ADDRESS_LIMIT || size_bytes > PPU_ADDRESS_LIMIT)
        return (PpuRange){0};
    return (PpuRange){(uint32_t)address, (uint32_t)(address + size_bytes)};
}

/* Leaves the widest gap between segments out of memory. */
static void close_gap(PpuImage *image)
{
    ARRAY_EACH (segment, image->elf->segments) {
        uint64_t below = 0;
        ARRAY_EACH (other, image->elf->segments)
            if (is_loaded(other) && other->address < segment->address)
                below = MAX(below, other->address + other->memory_bytes);
        if (!is_loaded(segment) || !below)
            continue;
        uint32_t gap_bytes = (uint32_t)(segment->address - below) & -PAGE_BYTES;
        if (gap_bytes > MAX((uint32_t)LARGEST_KEPT_GAP_BYTES, image->layout.gap_bytes)) {
            image->layout.gap_bytes = gap_bytes;
            image->layout.split = (uint32_t)segment->address & -PAGE_BYTES;
        }
    }
}

static bool lay_out(PpuImage *image, uint32_t stack_bytes, Place place, Diagnostics *diagnostics)
{
    uint64_t start = PPU_ADDRESS_LIMIT, end = 0;
    ARRAY_EACH (segment, image->elf->segments) {
        if (!is_loaded(segment))
            continue;
        if (segment->address < PPU_LOWEST_ADDRESS ||
            segment->address + segment->memory_bytes > PPU_ADDRESS_LIMIT)
            return diagnostics_error(diagnostics, place,
                                     "the segment at 0x%" PRIx64 " is not within 0x%x to 0x%x; link it there",
                                     segment->address, PPU_LOWEST_ADDRESS, PPU_ADDRESS_LIMIT);
        start = MIN(start, segment->address);
        end = MAX(end, segment->address + segment->memory_bytes);
    }
    if (!end)
        return diagnostics_error(diagnostics, place, "the executable has no segment to load");
    if (stack_bytes < LEAST_STACK_BYTES)
        return diagnostics_error(diagnostics, NOWHERE, "--guest-stack must be at least %d bytes",
                                 LEAST_STACK_BYTES);
    PpuLayout *layout = &image->layout;
    layout->base = (uint32_t)start & -PAGE_BYTES;
    close_gap(image);
    end = bits_align_up(end, PPU_CACHE_LINE_BYTES);
    ARRAY_EACH (import, image->imports) {
        import->descriptor = (uint32_t)end;
        end += PS3_DESCRIPTOR_BYTES;
    }
    image->stack_bottom = (uint32_t)bits_align_up(end, PPU_CACHE_LINE_BYTES);
    end = bits_align_up((uint64_t)image->stack_bottom + stack_bytes, PPU_CACHE_LINE_BYTES);
    uint64_t size_bytes = end - layout->base - layout->gap_bytes;
    if (end > PPU_ADDRESS_LIMIT || size_bytes > SIZE_LIMIT_BYTES)
        return diagnostics_error(diagnostics, place,
                                 "the program and its stack span %" PRIu64 " MiB and end at 0x%" PRIx64
                                 "; the limits are %d MiB and 0x%x",
                                 size_bytes >> 20, end, SIZE_LIMIT_BYTES >> 20, PPU_ADDRESS_LIMIT);
    layout->stack_top = (uint32_t)end;
    image->size_bytes = (uint32_t)size_bytes;
    return true;
}

/* Where a guest address lies, counted from the start of `bytes`. */
static uint32_t offset_of(const PpuImage *image, uint32_t address)
{
    return address - image->layout.base - (address >= image->layout.split ? image->layout.gap_bytes : 0);
}

static void write_word(PpuImage *image, uint32_t address, uint32_t value)
{
    for (unsigned i = 0; i < 4; i++)
        image->bytes[offset_of(image, address) + i] = (uint8_t)(value >> (24 - 8 * i));
}

static void fill(PpuImage *image)
{
    uint32_t end = image->imports.count ? image->stack_bottom : image->layout.base;
    ARRAY_EACH (segment, image->elf->segments)
        if (is_loaded(segment) && segment->file_bytes)
            end = MAX(end, (uint32_t)(segment->address + segment->file_bytes));
    image->stored_bytes = (uint32_t)bits_align_up(offset_of(image, end), 4);
    image->bytes = ARENA_NEW(image->arena, uint8_t, image->stored_bytes);
    ARRAY_EACH (segment, image->elf->segments)
        if (is_loaded(segment) && segment->file_bytes)
            memcpy(image->bytes + offset_of(image, (uint32_t)segment->address), segment->bytes,
                   segment->file_bytes);
    ARRAY_EACH (import, image->imports) {
        write_word(image, import->slot, import->descriptor);
        write_word(image, import->descriptor, import->descriptor);
        write_word(image, import->descriptor + 4, image->layout.toc);
    }
}

static void classify(PpuImage *image)
{
    const ElfFile *elf = image->elf;
    PpuLayout *layout = &image->layout;
    ARRAY_EACH (segment, elf->segments) {
        PpuRange range = range_of(segment->address, segment->file_bytes);
        if (is_loaded(segment) && segment->flags & PF_X)
            ARRAY_PUSH(image->arena, image->code, range);
        if (is_loaded(segment) && !(segment->flags & PF_W))
            ARRAY_PUSH(image->arena, image->constants, range);
        if (is_loaded(segment) && range.start == layout->base &&
            elf->segment_table_offset < segment->file_bytes) {
            layout->segment_table = range.start + (uint32_t)elf->segment_table_offset;
            layout->segment_count = elf->segments.count;
        }
        if (segment->type == PT_TLS) {
            layout->tls_image = range.start;
            layout->tls_file_bytes = range.end - range.start;
            layout->tls_bytes = (uint32_t)segment->memory_bytes;
        }
    }
    /* Only a dynamic linker writes to these. */
    static const char *const fixed[] = {".got", ".toc", ".opd"};
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        const ElfSection *section = elf_file_section(elf, fixed[i]);
        if (section)
            ARRAY_PUSH(image->arena, image->constants, range_of(section->address, section->size_bytes));
    }
}

static bool read_entry(PpuImage *image, Place place, Diagnostics *diagnostics)
{
    unsigned pointer_bytes = image->is_ps3 ? 4 : 8;
    uint64_t descriptor = image->elf->entry, code, toc;
    if (!ppu_image_read(image, descriptor, pointer_bytes, &code) ||
        !ppu_image_read(image, descriptor + pointer_bytes, pointer_bytes, &toc) ||
        !ppu_image_is_code(image, code))
        return diagnostics_error(diagnostics, place,
                                 "the entry point, 0x%" PRIx64
                                 ", is not the descriptor of a function; define "
                                 "_start as a function, with an entry in .opd",
                                 descriptor);
    image->entry = (uint32_t)code;
    image->layout.toc = (uint32_t)toc;
    image->layout.entry_descriptor = (uint32_t)descriptor;
    return true;
}

PpuImage *ppu_image_load(Arena *arena, const GuestFile *file, const GuestOptions *options,
                         Diagnostics *diagnostics)
{
    Place place = {file->path, 0};
    const char *refusal = wrong_kind(file);
    if (refusal) {
        diagnostics_error(diagnostics, place, "%s", refusal);
        return NULL;
    }
    PpuImage *image = ARENA_NEW(arena, PpuImage, 1);
    *image = (PpuImage){
        .arena = arena, .elf = file->elf, .is_ps3 = file->elf->os_abi == OS_ABI_LV2, .names.arena = arena};
    if ((image->is_ps3 && !ppu_read_imports(image, place, diagnostics)) ||
        !lay_out(image, options->stack_bytes ? options->stack_bytes : DEFAULT_STACK_BYTES, place,
                 diagnostics))
        return NULL;
    classify(image);
    if (!read_entry(image, place, diagnostics))
        return NULL;
    for (uint32_t i = 0; i < options->entry_count; i++)
        if (!ppu_image_is_code(image, options->entries[i])) {
            diagnostics_error(diagnostics, place,
                              "--guest-entry 0x%" PRIx64 " is not a multiple of 4 in an executable segment",
                              options->entries[i]);
            return NULL;
        }
    fill(image);
    ppu_find_functions(image);
    return image;
}

bool ppu_image_read(const PpuImage *image, uint64_t address, unsigned size_bytes, uint64_t *value)
{
    const uint8_t *bytes = elf_file_bytes_at(image->elf, address, size_bytes);
    if (bytes)
        *value = bytes_read(bytes, size_bytes, true);
    return bytes != NULL;
}

bool ppu_image_constant(const PpuImage *image, uint64_t address, unsigned size_bytes, uint64_t *value)
{
    ARRAY_EACH (range, image->constants)
        if (address >= range->start && address < range->end && address + size_bytes <= range->end)
            return ppu_image_read(image, address, size_bytes, value);
    return false;
}

bool ppu_image_is_code(const PpuImage *image, uint64_t address)
{
    ARRAY_EACH (range, image->code)
        if (address >= range->start && address < range->end && address + 4 <= range->end)
            return address % 4 == 0;
    return false;
}

uint32_t ppu_image_word(const PpuImage *image, uint32_t address)
{
    if (!ppu_image_is_code(image, address))
        return 0;
    return (uint32_t)bytes_read(image->bytes + offset_of(image, address), 4, true);
}
