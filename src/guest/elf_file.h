/* An ELF file of either class and byte order as plain data, read through libelf. Every `bytes` has been
 * checked to lie within the file, and points into it. Constants such as PT_LOAD are those of <elf.h>. */
#ifndef GUEST_ELF_FILE_H
#define GUEST_ELF_FILE_H
#include "support/diagnostics.h"

typedef struct {
    uint32_t type, flags;
    uint64_t address, file_bytes, memory_bytes;
    const uint8_t *bytes;
} ElfSegment;

typedef struct {
    const char *name;
    uint32_t type, link, info;
    uint64_t flags, address, size_bytes, alignment;
    const uint8_t *bytes; /* NULL for SHT_NOBITS */
} ElfSection;

typedef struct {
    const char *name;
    uint64_t value, size_bytes;
    uint32_t section; /* may be a special number such as SHN_ABS */
    uint8_t type, binding, other;
} ElfSymbol;

typedef struct {
    uint32_t section; /* the one that it applies to; 0 for a dynamic relocation */
    uint32_t type;
    uint64_t offset;
    int64_t addend;   /* 0 for SHT_REL */
    ElfSymbol symbol; /* its name is "" if there is none */
} ElfRelocation;

typedef struct {
    bool is_64_bit, big_endian;
    uint8_t os_abi, abi_version;
    uint16_t type, machine;
    uint32_t flags;
    uint64_t entry;
    uint64_t segment_table_offset;
    ARRAY(ElfSegment) segments;
    ARRAY(ElfSection) sections; /* by section number */
    ARRAY(ElfSymbol) symbols;   /* of .symtab, or of .dynsym in a stripped file */
    ARRAY(ElfRelocation) relocations;
} ElfFile;

bool elf_file_has_magic(const void *bytes, size_t size_bytes);
/* Returns NULL, after a diagnostic, for a file that is cut, is damaged or has overlapping segments. */
const ElfFile *elf_file_read(Arena *arena, const char *path, const uint8_t *bytes, size_t size_bytes,
                             Diagnostics *diagnostics);
/* Both return NULL for an unknown name. */
const ElfSection *elf_file_section(const ElfFile *file, const char *name);
const ElfSymbol *elf_file_symbol(const ElfFile *file, const char *name);
/* The file's bytes for a range of addresses, or NULL unless one loadable segment has them all. */
const uint8_t *elf_file_bytes_at(const ElfFile *file, uint64_t address, uint64_t size_bytes);
/* Such as "x86-64 (64-bit, little-endian)". */
const char *elf_file_describe_machine(Arena *arena, const ElfFile *file);

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t bytes_read(const uint8_t *bytes, unsigned size_bytes, bool big_endian)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size_bytes; i++)
        value = value << 8 | bytes[big_endian ? i : size_bytes - 1 - i];
    return value;
}
#endif
