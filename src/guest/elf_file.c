#include "guest/elf_file.h"

#include <gelf.h>
#include <inttypes.h>
#include <string.h>

enum { SEGMENT_LIMIT = 256, SECTION_LIMIT = 1 << 16 };

typedef struct {
    Arena *arena;
    Place place;
    const uint8_t *bytes;
    size_t size_bytes;
    Diagnostics *diagnostics;
    Elf *elf;
    ElfFile *file;
} Reader;

static bool damaged(Reader *reader, const char *part)
{
    return diagnostics_error(reader->diagnostics, reader->place,
                             "the ELF file is damaged: %s cannot be read (%s)", part, elf_errmsg(-1));
}

static bool require_range(Reader *reader, uint64_t offset, uint64_t size_bytes, const char *part)
{
    if (size_bytes == 0 || (offset <= reader->size_bytes && size_bytes <= reader->size_bytes - offset))
        return true;
    return diagnostics_error(reader->diagnostics, reader->place,
                             "the ELF file is cut short: it has %zu bytes, but %s needs %" PRIu64
                             " from byte %" PRIu64 " on; copy or build it again",
                             reader->size_bytes, part, size_bytes, offset);
}

static bool read_header(Reader *reader)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(reader->elf, &header))
        return damaged(reader, "its header");
    *reader->file = (ElfFile){.is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64,
                              .big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB,
                              .os_abi = header.e_ident[EI_OSABI],
                              .abi_version = header.e_ident[EI_ABIVERSION],
                              .type = header.e_type,
                              .machine = header.e_machine,
                              .flags = header.e_flags,
                              .entry = header.e_entry,
                              .segment_table_offset = header.e_phoff};
    /* libelf takes a table that is cut for one that is absent. */
    return require_range(reader, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize,
                         "the table of segments") &&
           require_range(reader, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize,
                         "the table of sections");
}

static bool check_last_segment(Reader *reader)
{
    uint32_t number = reader->file->segments.count - 1;
    const ElfSegment *segment = &reader->file->segments.items[number];
    if (segment->type != PT_LOAD)
        return true;
    /* A cubin's segments all start at 0, and are not what a loader reads. */
    if (reader->file->machine == EM_CUDA)
        return true;
    if (segment->file_bytes > segment->memory_bytes || segment->memory_bytes > UINT64_MAX - segment->address)
        return diagnostics_error(reader->diagnostics, reader->place,
                                 "the ELF file is damaged: segment %u has an impossible size", number);
    for (uint32_t i = 0; i < number && segment->memory_bytes; i++) {
        const ElfSegment *other = &reader->file->segments.items[i];
        if (other->type == PT_LOAD && other->memory_bytes &&
            segment->address < other->address + other->memory_bytes &&
            other->address < segment->address + segment->memory_bytes)
            return diagnostics_error(reader->diagnostics, reader->place,
                                     "the ELF file's segments %u (at 0x%" PRIx64 ") and %u (at 0x%" PRIx64
                                     ") overlap in memory; link it again",
                                     i, other->address, number, segment->address);
    }
    return true;
}

static bool read_segments(Reader *reader)
{
    size_t count;
    if (elf_getphdrnum(reader->elf, &count) != 0)
        return damaged(reader, "the table of segments");
    if (count > SEGMENT_LIMIT)
        return diagnostics_error(reader->diagnostics, reader->place,
                                 "the ELF file has %zu segments; the limit is %d", count, SEGMENT_LIMIT);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(reader->elf, (int)i, &header))
            return damaged(reader, "the table of segments");
        if (!require_range(reader, header.p_offset, header.p_filesz,
                           arena_format(reader->arena, "segment %zu", i)))
            return false;
        ARRAY_PUSH(reader->arena, reader->file->segments,
                   (ElfSegment){header.p_type, header.p_flags, header.p_vaddr, header.p_filesz,
                                header.p_memsz, reader->bytes + (header.p_filesz ? header.p_offset : 0)});
        if (!check_last_segment(reader))
            return false;
    }
    return true;
}

static const char *string_at(Reader *reader, size_t section, size_t offset)
{
    const char *string = elf_strptr(reader->elf, section, offset);
    return string ? string : "";
}

static bool read_sections(Reader *reader)
{
    size_t count, names;
    if (elf_getshdrnum(reader->elf, &count) != 0 || elf_getshdrstrndx(reader->elf, &names) != 0)
        return damaged(reader, "the table of sections");
    if (count > SECTION_LIMIT)
        return diagnostics_error(reader->diagnostics, reader->place,
                                 "the ELF file has %zu sections; the limit is %d", count, SECTION_LIMIT);
    for (size_t i = 0; i < count; i++) {
        GElf_Shdr header;
        if (!gelf_getshdr(elf_getscn(reader->elf, i), &header))
            return damaged(reader, "the table of sections");
        bool stored = header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL;
        if (stored && !require_range(reader, header.sh_offset, header.sh_size,
                                     arena_format(reader->arena, "section %zu", i)))
            return false;
        ARRAY_PUSH(reader->arena, reader->file->sections,
                   (ElfSection){string_at(reader, names, header.sh_name), header.sh_type, header.sh_link,
                                header.sh_info, header.sh_flags, header.sh_addr, header.sh_size,
                                header.sh_addralign,
                                stored ? reader->bytes + (header.sh_size ? header.sh_offset : 0) : NULL});
    }
    return true;
}

static Elf_Data *section_data(Reader *reader, uint32_t section)
{
    return elf_getdata(elf_getscn(reader->elf, section), NULL);
}

static bool read_symbol(Reader *reader, uint32_t table, uint32_t number, ElfSymbol *symbol)
{
    GElf_Sym raw;
    if (table >= reader->file->sections.count || !gelf_getsym(section_data(reader, table), (int)number, &raw))
        return false;
    *symbol = (ElfSymbol){string_at(reader, reader->file->sections.items[table].link, raw.st_name),
                          raw.st_value,
                          raw.st_size,
                          raw.st_shndx,
                          GELF_ST_TYPE(raw.st_info),
                          GELF_ST_BIND(raw.st_info),
                          raw.st_other};
    return true;
}

static bool read_symbols(Reader *reader, uint32_t table_type)
{
    for (uint32_t table = 0; table < reader->file->sections.count; table++) {
        if (reader->file->sections.items[table].type != table_type)
            continue;
        ElfSymbol symbol;
        for (uint32_t number = 0; read_symbol(reader, table, number, &symbol); number++)
            ARRAY_PUSH(reader->arena, reader->file->symbols, symbol);
        return true;
    }
    return false;
}

static bool read_relocation(Elf_Data *data, bool has_addend, int number, GElf_Rela *relocation)
{
    if (has_addend)
        return gelf_getrela(data, number, relocation);
    GElf_Rel plain;
    if (!gelf_getrel(data, number, &plain))
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

static void read_relocations(Reader *reader)
{
    /* Sections may share their bytes, so only this bounds the work by the file's size. */
    size_t room = reader->size_bytes / sizeof(Elf32_Rel);
    for (uint32_t table = 0; table < reader->file->sections.count; table++) {
        const ElfSection *section = &reader->file->sections.items[table];
        if (section->type != SHT_RELA && section->type != SHT_REL)
            continue;
        Elf_Data *data = section_data(reader, table);
        GElf_Rela raw;
        for (int number = 0; room && read_relocation(data, section->type == SHT_RELA, number, &raw);
             number++, room--) {
            ElfRelocation relocation = {
                section->info, GELF_R_TYPE(raw.r_info), raw.r_offset, raw.r_addend, {.name = ""}};
            read_symbol(reader, section->link, GELF_R_SYM(raw.r_info), &relocation.symbol);
            ARRAY_PUSH(reader->arena, reader->file->relocations, relocation);
        }
    }
}

bool elf_file_has_magic(const void *bytes, size_t size_bytes)
{
    return size_bytes >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

const ElfFile *elf_file_read(Arena *arena, const char *path, const uint8_t *bytes, size_t size_bytes,
                             Diagnostics *diagnostics)
{
    Reader reader = {arena, {path, 0}, bytes, size_bytes, diagnostics, NULL, ARENA_NEW(arena, ElfFile, 1)};
    bool narrow = size_bytes > EI_CLASS && bytes[EI_CLASS] == ELFCLASS32;
    if (!require_range(&reader, 0, narrow ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr), "its header"))
        return NULL;
    elf_version(EV_CURRENT);
    /* libelf wants an image that it may write to. Names point into this copy, and so outlive elf_end. */
    reader.elf = elf_memory(arena_copy(arena, bytes, size_bytes, 1), size_bytes);
    bool sound = read_header(&reader) && read_segments(&reader) && read_sections(&reader);
    if (sound) {
        if (!read_symbols(&reader, SHT_SYMTAB))
            read_symbols(&reader, SHT_DYNSYM);
        read_relocations(&reader);
    }
    elf_end(reader.elf);
    return sound ? reader.file : NULL;
}

const ElfSection *elf_file_section(const ElfFile *file, const char *name)
{
    ARRAY_EACH (section, file->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

const ElfSymbol *elf_file_symbol(const ElfFile *file, const char *name)
{
    ARRAY_EACH (symbol, file->symbols)
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    return NULL;
}

const uint8_t *elf_file_bytes_at(const ElfFile *file, uint64_t address, uint64_t size_bytes)
{
    ARRAY_EACH (segment, file->segments) {
        uint64_t offset = address - segment->address;
        if (segment->type == PT_LOAD && offset <= segment->file_bytes &&
            size_bytes <= segment->file_bytes - offset)
            return segment->bytes + offset;
    }
    return NULL;
}

const char *elf_file_describe_machine(Arena *arena, const ElfFile *file)
{
    static const struct {
        uint16_t machine;
        const char *name;
    } machines[] = {{EM_386, "x86"},           {EM_X86_64, "x86-64"},      {EM_ARM, "Arm"},
                    {EM_AARCH64, "AArch64"},   {EM_RISCV, "RISC-V"},       {EM_MIPS, "MIPS"},
                    {EM_PPC, "PowerPC"},       {EM_PPC64, "PowerPC"},      {EM_SPU, "Cell SPU"},
                    {EM_AMDGPU, "an AMD GPU"}, {EM_CUDA, "an NVIDIA GPU"}, {EM_S390, "IBM Z"},
                    {EM_SPARCV9, "SPARC"}};
    const char *name = arena_format(arena, "machine number %u", file->machine);
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i].machine == file->machine)
            name = machines[i].name;
    return arena_format(arena, "%s (%d-bit, %s-endian)", name, file->is_64_bit ? 64 : 32,
                        file->big_endian ? "big" : "little");
}
