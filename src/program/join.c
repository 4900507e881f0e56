#include "program/join.h"

#include "program/image/image.h"
#include "support/bits.h"

#include <string.h>

/* OpenASIP's generatebits garbles a section that ends within a row of the image. */
enum { WIDEST_ROW_MAUS = 16 };

/* A section without bytes that spans the data of the space, and its labels. Its size is 0 if there is none.
 */
static DataSection find_span(const Program *program, SpaceId id)
{
    const AddressSpace *space = &program->machine->spaces.items[id];
    uint64_t first = UINT64_MAX, last = 0;
    ARRAY_EACH (section, program->data)
        if (section->space == id && section->size_maus) {
            first = MIN(first, section->address);
            last = MAX(last, section->address + section->size_maus - 1);
        }
    if (first > last)
        return (DataSection){.space = id};
    ARRAY_EACH (symbol, program->symbols)
        if (symbol->kind == SYMBOL_DATA && symbol->space == id) {
            first = MIN(first, symbol->address);
            last = MAX(last, symbol->address);
        }
    last = MIN(last | (WIDEST_ROW_MAUS - 1), space->max_address);
    return (DataSection){.space = id, .address = first, .size_maus = last - first + 1};
}

static void copy_into(Arena *arena, DataSection *whole, const DataSection *part, uint32_t mau_bytes)
{
    uint64_t offset_maus = part->address - whole->address;
    if (part->bytes)
        memcpy(whole->bytes + offset_maus * mau_bytes, part->bytes, part->size_maus * mau_bytes);
    ARRAY_EACH (relocation, part->relocations)
        ARRAY_PUSH(arena, whole->relocations,
                   (DataRelocation){offset_maus + relocation->offset_maus, relocation->size_maus,
                                    relocation->space});
}

void program_join_data(Arena *arena, Program *program)
{
    const Program parts = *program;
    program->data = (typeof(program->data)){0};
    for (SpaceId id = 0; id < parts.machine->spaces.count; id++) {
        uint32_t mau_bytes = space_mau_bytes(&parts.machine->spaces.items[id]);
        DataSection whole = find_span(&parts, id);
        if (!whole.size_maus)
            continue;
        if (whole.size_maus <= IMAGE_LIMIT_BITS / 8 / mau_bytes)
            whole.bytes = arena_allocate(arena, whole.size_maus, mau_bytes);
        ARRAY_EACH (part, parts.data) {
            if (part->space != id || !part->size_maus)
                continue;
            if (whole.bytes)
                copy_into(arena, &whole, part, mau_bytes);
            else
                ARRAY_PUSH(arena, program->data, *part);
        }
        if (whole.bytes)
            ARRAY_PUSH(arena, program->data, whole);
    }
}
