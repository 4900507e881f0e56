/* Cubins. All addresses in them are 0, so sections are found by name: .text.NAME, .nv.info.NAME and so on. */
#include "guest/maxwell/container.h"
#include "runtime/guest/gpu/abi.h"
#include "support/bits.h"
#include "support/map.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum {
    SYMBOL_IS_KERNEL = 0x10,
    RELOCATION_ADDRESS = 2,
    RELOCATION_GENERIC_ADDRESS = 4,
    MAX_DATA_BYTES = 256 << 20
};
/* From this version of the ABI on, the architecture is the second byte of the flags. */
enum { NEW_FLAGS_VERSION = 8 };
/* An attribute is a format, a tag and two bytes: its value, or the size of what follows. */
enum { ATTRIBUTE_HEAD_BYTES = 4, FORMAT_SIZED = 4 };
enum {
    TAG_PARAMETERS = 0x0a,
    TAG_REQUIRED_SIZE = 0x10,
    TAG_FRAME = 0x11,
    TAG_STACK = 0x12,
    TAG_PARAMETER = 0x17,
    TAG_INDIRECT = 0x34
};
enum { PARAMETER_SPACE_SHIFT = 8, PARAMETER_SPACE_MASK = 0xf, PARAMETER_SPACE_CONSTANT = 3 };

typedef struct {
    Arena *arena;
    const ElfFile *elf;
    MaxwellContainer *container;
    Diagnostics *diagnostics;
    Place place;
    Map sections;               /* by name */
    const char **code_problems; /* by section: a relocation that cannot be applied */
} Reader;

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static uint32_t find_section(const Reader *reader, const char *prefix, const char *kernel)
{
    return map_get_name(&reader->sections,
                        kernel ? arena_format(reader->arena, "%s.%s", prefix, kernel) : prefix);
}

static uint32_t word_at(const uint8_t *bytes, uint32_t index)
{
    return bytes_read(bytes + 4 * index, 4, false);
}

/* Each record is a branch's address, a word of flags, a count and that many targets. */
static bool read_indirects(const Reader *reader, MaxwellKernel *kernel, const uint8_t *bytes, uint32_t words)
{
    for (uint32_t at = 0; at < words;) {
        if (words - at < 3 || word_at(bytes, at + 2) > words - at - 3)
            return false;
        MaxwellIndirect indirect = {.address = word_at(bytes, at)};
        uint32_t end = at + 3 + word_at(bytes, at + 2);
        for (at += 3; at < end; at++)
            ARRAY_PUSH(reader->arena, indirect.targets, word_at(bytes, at));
        ARRAY_PUSH(reader->arena, kernel->indirects, indirect);
    }
    return true;
}

static bool read_attribute(const Reader *reader, MaxwellKernel *kernel, unsigned tag, const uint8_t *bytes,
                           uint32_t words)
{
    const ElfFile *elf = reader->elf;
    switch (tag) {
    case TAG_PARAMETERS:
        if (words < 2)
            return false;
        kernel->argument_bytes = word_at(bytes, 1) >> 16;
        return (word_at(bytes, 1) & 0xffff) == MAXWELL_ARGUMENTS_OFFSET;
    case TAG_PARAMETER:
        if (words >= 3 &&
            (word_at(bytes, 2) >> PARAMETER_SPACE_SHIFT & PARAMETER_SPACE_MASK) == PARAMETER_SPACE_CONSTANT)
            ARRAY_PUSH(reader->arena, kernel->constant_pointers, word_at(bytes, 1) >> 16);
        return kernel->constant_pointers.count <= MAXWELL_BANK_COUNT;
    case TAG_REQUIRED_SIZE: {
        uint64_t items = 1;
        for (unsigned axis = 0; axis < 3; axis++) {
            kernel->required_size[axis] = axis < words ? word_at(bytes, axis) : 1;
            items = MIN(items * kernel->required_size[axis], UINT32_MAX);
        }
        return items >= 1 && items <= GPU_MAX_GROUP_ITEMS;
    }
    case TAG_FRAME:
    case TAG_STACK:
        if (words < 2 || word_at(bytes, 0) >= elf->symbols.count)
            return false;
        /* A size of all ones says that the need is not known. */
        if (strcmp(elf->symbols.items[word_at(bytes, 0)].name, kernel->name) == 0)
            kernel->private_bytes =
                MAX(kernel->private_bytes,
                    word_at(bytes, 1) == UINT32_MAX ? MAXWELL_SPARE_STACK_BYTES : word_at(bytes, 1));
        return true;
    case TAG_INDIRECT:
        return read_indirects(reader, kernel, bytes, words);
    default:
        return true;
    }
}

static bool read_attributes(const Reader *reader, MaxwellKernel *kernel, uint32_t number)
{
    if (number == NO_ID)
        return true;
    const ElfSection *section = &reader->elf->sections.items[number];
    for (uint64_t at = 0; at < section->size_bytes;) {
        uint64_t left = section->size_bytes - at;
        const uint8_t *head = section->bytes && left >= ATTRIBUTE_HEAD_BYTES ? section->bytes + at : NULL;
        uint32_t size_bytes = head && head[0] == FORMAT_SIZED ? bytes_read(head + 2, 2, false) : 0;
        if (!head || size_bytes > left - ATTRIBUTE_HEAD_BYTES ||
            (head[0] == FORMAT_SIZED &&
             !read_attribute(reader, kernel, head[1], head + ATTRIBUTE_HEAD_BYTES, size_bytes / 4)))
            return diagnostics_error(
                reader->diagnostics, reader->place,
                "the attribute at byte %u of section %s is damaged; build the cubin again", (unsigned)at,
                section->name);
        at += ATTRIBUTE_HEAD_BYTES + size_bytes;
    }
    return true;
}

static bool read_kernel(const Reader *reader, const ElfSymbol *symbol)
{
    const ElfFile *elf = reader->elf;
    const ElfSection *text =
        symbol->section < elf->sections.count ? &elf->sections.items[symbol->section] : NULL;
    if (!text || !text->bytes || find_section(reader, ".text", symbol->name) != symbol->section ||
        !*symbol->name || starts_with(symbol->name, "llvm."))
        return diagnostics_error(reader->diagnostics, reader->place,
                                 "kernel '%s' has no section of code; build the cubin again", symbol->name);
    ARRAY_EACH (other, reader->container->kernels)
        if (strcmp(other->name, symbol->name) == 0)
            return diagnostics_error(reader->diagnostics, reader->place,
                                     "two kernels are named '%s'; build the cubin again", symbol->name);
    MaxwellKernel kernel = {.name = symbol->name,
                            .code = text->bytes,
                            .code_bytes = text->size_bytes,
                            .problem = reader->code_problems[symbol->section]};
    uint32_t shared = find_section(reader, ".nv.shared", kernel.name);
    if (shared != NO_ID)
        kernel.shared_bytes = MIN(elf->sections.items[shared].size_bytes, UINT32_MAX);
    kernel.banks[0] = NO_ID;
    for (unsigned bank = 1; bank < MAXWELL_BANK_COUNT; bank++) {
        const char *prefix = arena_format(reader->arena, ".nv.constant%u", bank);
        uint32_t own = find_section(reader, prefix, kernel.name);
        kernel.banks[bank] = own != NO_ID ? own : find_section(reader, prefix, NULL);
    }
    ARRAY_EACH (other, elf->symbols)
        if (other != symbol && other->type == STT_FUNC && other->section == symbol->section &&
            other->value < kernel.code_bytes)
            ARRAY_PUSH(reader->arena, kernel.subroutines, (MaxwellSymbol){other->name, other->value});
    if (!read_attributes(reader, &kernel, find_section(reader, ".nv.info", NULL)) ||
        !read_attributes(reader, &kernel, find_section(reader, ".nv.info", kernel.name)))
        return false;
    ARRAY_PUSH(reader->arena, reader->container->kernels, kernel);
    return true;
}

static bool read_section(Reader *reader, const ElfSection *section)
{
    MaxwellContainer *container = reader->container;
    MaxwellData data = {.is_writable = starts_with(section->name, ".nv.global")};
    if (data.is_writable || starts_with(section->name, ".nv.constant")) {
        if (section->size_bytes > MAX_DATA_BYTES)
            return diagnostics_error(reader->diagnostics, reader->place,
                                     "section %s is larger than %d bytes; pass such a buffer as an argument",
                                     section->name, MAX_DATA_BYTES);
        data = (MaxwellData){.name = section->name, section->bytes, section->size_bytes, data.is_writable};
    }
    map_put_name(&reader->sections, section->name, container->data.count);
    ARRAY_PUSH(reader->arena, container->data, data);
    return true;
}

static MaxwellData *data_section(const Reader *reader, uint32_t number)
{
    MaxwellContainer *container = reader->container;
    return number < container->data.count && container->data.items[number].name
               ? &container->data.items[number]
               : NULL;
}

static bool read_relocation(const Reader *reader, const ElfRelocation *relocation)
{
    const ElfFile *elf = reader->elf;
    const ElfSymbol *symbol = &relocation->symbol;
    MaxwellData *data = data_section(reader, relocation->section);
    if (!data && !(relocation->section < elf->sections.count &&
                   starts_with(elf->sections.items[relocation->section].name, ".text")))
        return true; /* of debugging information */
    const char *problem = NULL;
    if (symbol->section == SHN_UNDEF)
        problem = arena_format(reader->arena,
                               "the cubin needs '%s', which it does not define; kernels cannot call the "
                               "CUDA runtime or other files",
                               symbol->name);
    else if (!data || !data_section(reader, symbol->section) || data->size_bytes < 8 ||
             relocation->offset > data->size_bytes - 8 ||
             (relocation->type != RELOCATION_ADDRESS && relocation->type != RELOCATION_GENERIC_ADDRESS))
        problem = arena_format(reader->arena,
                               "relocation type %u for '%s' in section %s is not supported; build the "
                               "cubin with CUDA 12, without -rdc or -G",
                               relocation->type, symbol->name, elf->sections.items[relocation->section].name);
    if (!data) {
        reader->code_problems[relocation->section] = problem;
        return true;
    }
    if (symbol->section == SHN_UNDEF && !data->is_writable) {
        ARRAY_PUSH(reader->arena, data->imports, (MaxwellImport){relocation->offset, problem});
        return true;
    }
    if (problem)
        return diagnostics_error(reader->diagnostics, reader->place, "%s", problem);
    uint64_t stored =
        data->bytes && !relocation->addend ? bytes_read(data->bytes + relocation->offset, 8, false) : 0;
    ARRAY_PUSH(
        reader->arena, data->pointers,
        (MaxwellPointer){relocation->offset, symbol->section, symbol->value + relocation->addend + stored});
    return true;
}

static int compare_pointers(const void *left, const void *right)
{
    const MaxwellPointer *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool sort_pointers(const Reader *reader, MaxwellData *data)
{
    if (data->pointers.count)
        qsort(data->pointers.items, data->pointers.count, sizeof *data->pointers.items, compare_pointers);
    for (uint32_t i = 1; i < data->pointers.count; i++)
        if (data->pointers.items[i].offset - data->pointers.items[i - 1].offset < 8)
            return diagnostics_error(reader->diagnostics, reader->place,
                                     "relocations overlap in section %s; build the cubin again", data->name);
    return true;
}

bool maxwell_cubin_read(Arena *arena, const ElfFile *elf, MaxwellContainer *container,
                        Diagnostics *diagnostics)
{
    Reader reader = {arena,
                     elf,
                     container,
                     diagnostics,
                     {container->path, 0},
                     {.arena = arena},
                     ARENA_NEW(arena, const char *, elf->sections.count)};
    unsigned architecture = elf->flags >> (elf->abi_version >= NEW_FLAGS_VERSION ? 8 : 0) & 0xff;
    if (architecture / 10 != 5)
        return diagnostics_error(
            diagnostics, reader.place,
            "this cubin is for sm_%u, which is not Maxwell; build it with CUDA 12 and -arch=sm_53",
            architecture);
    if (!elf->is_64_bit || elf->big_endian)
        return diagnostics_error(diagnostics, reader.place,
                                 "this cubin is not 64-bit and little-endian; build it with -m64");
    ARRAY_EACH (section, elf->sections)
        if (!read_section(&reader, section))
            return false;
    ARRAY_EACH (relocation, elf->relocations)
        if (!read_relocation(&reader, relocation))
            return false;
    ARRAY_EACH (data, container->data)
        if (!sort_pointers(&reader, data))
            return false;
    ARRAY_EACH (symbol, elf->symbols)
        if (symbol->type == STT_FUNC && symbol->other & SYMBOL_IS_KERNEL && !read_kernel(&reader, symbol))
            return false;
    ARRAY_EACH (symbol, elf->symbols)
        if (symbol->type == STT_OBJECT && data_section(&reader, symbol->section) &&
            symbol->value < data_section(&reader, symbol->section)->size_bytes)
            ARRAY_PUSH(arena, container->variables,
                       (MaxwellVariable){symbol->name, symbol->section, symbol->value});
    return container->kernels.count ||
           diagnostics_error(diagnostics, reader.place, "this cubin has no kernel; declare one __global__");
}
