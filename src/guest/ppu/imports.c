/* The functions that a PS3 executable takes from other modules. */
#include "guest/ppu/image.h"

#include <sha1.h>
#include <string.h>

enum {
    PT_MODULE_PARAMETERS = 0x60000002,
    LIBRARY_RECORD_BYTES = 44,
    NAME_LIMIT = 128,
    IMPORT_LIMIT = 1 << 14
};
/* Offsets in the parameters, and in a library's record. */
enum { FIRST_RECORD = 24, RECORDS_END = 28 };
enum { FUNCTION_COUNT = 6, LIBRARY_NAME = 16, HASH_TABLE = 20, SLOT_TABLE = 24 };

uint32_t ppu_import_hash(const char *name)
{
    static const uint8_t suffix[] = {0x67, 0x59, 0x65, 0x99, 0x04, 0x25, 0x04, 0x90,
                                     0x56, 0x64, 0x27, 0x49, 0x94, 0x89, 0x74, 0x1a};
    SHA1_CTX context;
    uint8_t digest[SHA1_DIGEST_LENGTH];
    SHA1Init(&context);
    SHA1Update(&context, (const uint8_t *)name, strlen(name));
    SHA1Update(&context, suffix, sizeof suffix);
    SHA1Final(digest, &context);
    return (uint32_t)bytes_read(digest, 4, false);
}

static const char *read_name(const PpuImage *image, uint64_t address)
{
    Text name = {.arena = image->arena};
    uint64_t letter;
    while (name.length < NAME_LIMIT && ppu_image_read(image, address + name.length, 1, &letter) && letter)
        text_format(&name, "%c", letter > ' ' && letter <= '~' ? (char)letter : '?');
    return text_string(&name);
}

static bool read_library(PpuImage *image, uint64_t address)
{
    const uint8_t *record = elf_file_bytes_at(image->elf, address, LIBRARY_RECORD_BYTES);
    if (!record)
        return false;
    const char *library = read_name(image, bytes_read(record + LIBRARY_NAME, 4, true));
    uint64_t hashes = bytes_read(record + HASH_TABLE, 4, true),
             slots = bytes_read(record + SLOT_TABLE, 4, true);
    for (uint64_t i = 0; i < bytes_read(record + FUNCTION_COUNT, 2, true); i++) {
        uint64_t hash, stub;
        if (!ppu_image_read(image, hashes + 4 * i, 4, &hash) ||
            !ppu_image_read(image, slots + 4 * i, 4, &stub) || image->imports.count == IMPORT_LIMIT)
            return false;
        ARRAY_PUSH(
            image->arena, image->imports,
            (PpuImport){.library = library, .hash = (uint32_t)hash, .slot = (uint32_t)(slots + 4 * i)});
    }
    return true;
}

/* The symbol of an import's stub has the import's name, often after a dot. */
static void name_imports(PpuImage *image)
{
    Map symbols = {.arena = image->arena};
    for (uint32_t i = 0; i < image->elf->symbols.count; i++) {
        const char *name = image->elf->symbols.items[i].name;
        map_put_number(&symbols, ppu_import_hash(name + (*name == '.')), i);
    }
    ARRAY_EACH (import, image->imports) {
        uint32_t symbol = map_get_number(&symbols, import->hash);
        if (symbol != NO_ID) {
            import->name = image->elf->symbols.items[symbol].name;
            import->name += *import->name == '.';
        }
    }
}

bool ppu_read_imports(PpuImage *image, Place place, Diagnostics *diagnostics)
{
    ARRAY_EACH (segment, image->elf->segments) {
        if (segment->type != PT_MODULE_PARAMETERS || segment->file_bytes < RECORDS_END + 4)
            continue;
        uint64_t end = bytes_read(segment->bytes + RECORDS_END, 4, true);
        for (uint64_t record = bytes_read(segment->bytes + FIRST_RECORD, 4, true); record < end;
             record += LIBRARY_RECORD_BYTES)
            if (!read_library(image, record))
                return diagnostics_error(
                    diagnostics, place,
                    "the ELF file is damaged: the imports at 0x%x are not all in the file", (unsigned)record);
        break;
    }
    name_imports(image);
    return true;
}
