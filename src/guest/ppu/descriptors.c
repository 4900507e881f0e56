/* What an executable says of its functions before any code is followed: descriptors, names, and the
 * addresses that its data holds. */
#include "guest/ppu/facts.h"

#include "support/bitset.h"

#include <elf.h>
#include <stdlib.h>

typedef struct {
    PpuImage *image;
    unsigned pointer_bytes;
    PpuRange table;    /* .opd, or empty */
    Map pointers;      /* the words of the data that are addresses in the file */
    BitSet low_halves; /* the immediates that can complete an address */
} Search;

static int compare_addresses(const void *left, const void *right)
{
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    return (first > second) - (first < second);
}

/* How many of the items, which start with an address and are in its order, are below `address`. */
static uint32_t count_below(const void *items, uint32_t count, size_t item_bytes, uint64_t address)
{
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (*(const uint32_t *)((const char *)items + middle * item_bytes) < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static uint32_t descriptors_below(const PpuImage *image, uint64_t address)
{
    return count_below(image->descriptors.items, image->descriptors.count, sizeof(PpuDescriptor), address);
}

static bool read_descriptor(const Search *search, uint64_t address, PpuDescriptor *descriptor)
{
    uint64_t code, toc;
    if (!ppu_image_read(search->image, address, search->pointer_bytes, &code) ||
        !ppu_image_read(search->image, address + search->pointer_bytes, search->pointer_bytes, &toc) ||
        !ppu_image_is_code(search->image, code))
        return false;
    *descriptor = (PpuDescriptor){.code = (uint32_t)code, .toc = (uint32_t)toc};
    /* Without .opd, only the TOC tells a descriptor from other data. */
    bool is_in_table = address >= search->table.start && address < search->table.end;
    return is_in_table || (!search->table.end && toc == search->image->layout.toc) ||
           address == search->image->layout.entry_descriptor;
}

/* Whether the instruction's immediate can be the lower half of an address outside the stack. `next` follows
 * it. */
static bool may_complete_address(uint32_t word, uint32_t next)
{
    uint32_t mask = ppu_instructions[PPU_addi].mask, base = ppu_field(word, FIELD_A);
    if ((word & mask) != ppu_instructions[PPU_addi].bits)
        return (word & mask) == ppu_instructions[PPU_ori].bits;
    return base ? base != PPU_SP : (next & mask) == ppu_instructions[PPU_oris].bits;
}

static void scan_word(Search *search, const ElfSegment *segment, uint64_t offset)
{
    PpuImage *image = search->image;
    uint32_t word = (uint32_t)bytes_read(segment->bytes + offset, 4, true);
    uint64_t address = segment->address + offset;
    if (segment->flags & PF_X && address % 4 == 0 &&
        may_complete_address(word, ppu_image_word(image, (uint32_t)address + 4)))
        bitset_add(search->low_halves, word & 0xffff);
    if (word < image->layout.base || word >= image->stack_bottom)
        return;
    /* A packed structure can hold a function pointer at any address, but tables of labels are aligned. */
    map_put_number(&search->pointers, word, 0);
    bool is_in_table = address >= search->table.start && address < search->table.end;
    bool is_pointer =
        image->is_ps3 ? address % 4 == 0
                      : address % 8 == 4 && offset >= 4 && !bytes_read(segment->bytes + offset - 4, 4, true);
    if (is_pointer && !is_in_table && ppu_image_is_code(image, word))
        ARRAY_PUSH(image->arena, image->referenced, word);
}

static bool may_be_taken(const Search *search, uint32_t address)
{
    return map_get_number(&search->pointers, address) != NO_ID ||
           bitset_has(search->low_halves, address & 0xffff) ||
           bitset_has(search->low_halves, (address - search->image->layout.toc) & 0xffff);
}

static void collect_descriptors(Search *search, const ElfSegment *segment)
{
    PpuImage *image = search->image;
    for (uint64_t offset = -segment->address % 4; offset < segment->file_bytes; offset += 4) {
        PpuDescriptor descriptor;
        uint32_t address = (uint32_t)(segment->address + offset);
        if (!read_descriptor(search, address, &descriptor))
            continue;
        descriptor.is_taken = address != image->layout.entry_descriptor && may_be_taken(search, address);
        ARRAY_PUSH(image->arena, image->descriptors, descriptor);
        offset += 2 * search->pointer_bytes - 4;
    }
}

static void merge_descriptors(PpuImage *image)
{
    PpuDescriptor *items = image->descriptors.items;
    uint32_t kept = 0;
    if (items)
        qsort(items, image->descriptors.count, sizeof *items, compare_addresses);
    ARRAY_EACH (descriptor, image->descriptors)
        if (kept && items[kept - 1].code == descriptor->code)
            items[kept - 1].is_taken |= descriptor->is_taken;
        else
            items[kept++] = *descriptor;
    image->descriptors.count = kept;
}

/* A function's symbol is at its descriptor or, with a dot before its name, at its code. */
static void read_symbols(const Search *search)
{
    PpuImage *image = search->image;
    for (uint32_t i = 0; i < image->elf->symbols.count; i++) {
        const ElfSymbol *symbol = &image->elf->symbols.items[i];
        if (symbol->type != STT_FUNC || !*symbol->name)
            continue;
        PpuDescriptor found = {.code = (uint32_t)symbol->value};
        bool is_at_code = ppu_image_is_code(image, symbol->value);
        if (!is_at_code && !read_descriptor(search, symbol->value, &found))
            continue;
        if (map_get_number(&image->names, found.code) == NO_ID)
            map_put_number(&image->names, found.code, i);
        /* Old compilers give a descriptor's symbol the descriptor's size. */
        bool has_size = is_at_code || symbol->size_bytes > 3 * search->pointer_bytes;
        if (has_size && symbol->size_bytes < PPU_ADDRESS_LIMIT && ppu_image_descriptor(image, found.code))
            image->descriptors.items[descriptors_below(image, found.code)].size_bytes =
                (uint32_t)symbol->size_bytes;
    }
}

void ppu_find_functions(PpuImage *image)
{
    Search search = {.image = image,
                     .pointer_bytes = image->is_ps3 ? 4 : 8,
                     .pointers.arena = image->arena,
                     .low_halves = bitset_create(image->arena, 1 << 16)};
    const ElfSection *table = elf_file_section(image->elf, ".opd");
    if (table)
        search.table = (PpuRange){(uint32_t)table->address, (uint32_t)(table->address + table->size_bytes)};
    ARRAY_EACH (segment, image->elf->segments)
        for (uint64_t offset = 0; segment->type == PT_LOAD && offset + 4 <= segment->file_bytes; offset++)
            scan_word(&search, segment, offset);
    if (image->referenced.items)
        qsort(image->referenced.items, image->referenced.count, sizeof(uint32_t), compare_addresses);
    ARRAY_EACH (segment, image->elf->segments)
        if (segment->type == PT_LOAD)
            collect_descriptors(&search, segment);
    merge_descriptors(image);
    read_symbols(&search);
}

const PpuDescriptor *ppu_image_descriptor(const PpuImage *image, uint32_t address)
{
    uint32_t position = descriptors_below(image, address);
    if (position == image->descriptors.count || image->descriptors.items[position].code != address)
        return NULL;
    return &image->descriptors.items[position];
}

PpuRange ppu_image_extent(const PpuImage *image, uint32_t address)
{
    uint32_t next = descriptors_below(image, (uint64_t)address + 1);
    return (PpuRange){next ? image->descriptors.items[next - 1].code : 0,
                      next < image->descriptors.count ? image->descriptors.items[next].code
                                                      : PPU_ADDRESS_LIMIT};
}

uint32_t ppu_image_first_reference(const PpuImage *image, uint32_t address)
{
    return count_below(image->referenced.items, image->referenced.count, sizeof(uint32_t), address);
}

const char *ppu_image_name(const PpuImage *image, uint32_t address)
{
    uint32_t symbol = map_get_number(&image->names, address);
    if (symbol == NO_ID)
        return NULL;
    const char *name = image->elf->symbols.items[symbol].name;
    return name + (*name == '.');
}
