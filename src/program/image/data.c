/* The images of data memories. In a row, the lowest address is on the right if the machine is little-endian.
 */
#include "program/image/image.h"
#include "support/bits.h"

#include <inttypes.h>

static uint32_t offset_in_row(const Machine *machine, DataLayout layout, uint64_t position)
{
    uint32_t column = (uint32_t)(position % layout.row_maus);
    return (machine->little_endian ? column : layout.row_maus - 1 - column) *
           machine->spaces.items[layout.space].mau_bits;
}

static void put_section(Arena *arena, const Machine *machine, DataSection section, DataLayout layout,
                        Image *image)
{
    const AddressSpace *space = &machine->spaces.items[layout.space];
    SpaceId code = machine_code_space(machine);
    section.bytes = arena_copy(arena, section.bytes, section.size_maus, space_mau_bytes(space));
    ARRAY_EACH (pointer, section.relocations)
        if (pointer->space == code)
            section_write(machine, &section, pointer->offset_maus, pointer->size_maus,
                          section_read(machine, &section, pointer->offset_maus, pointer->size_maus) +
                              machine->spaces.items[code].min_address,
                          false);
    for (uint64_t offset = 0; offset < section.size_maus; offset++) {
        uint64_t position = section.address + offset - layout.first_address;
        row_put(image_row(image, (uint32_t)(position / layout.row_maus)),
                offset_in_row(machine, layout, position), space->mau_bits,
                section_read(machine, &section, offset, 1));
    }
}

bool image_encode_data(Arena *arena, const Program *program, DataLayout layout, Image *image,
                       Diagnostics *diagnostics)
{
    const AddressSpace *space = &program->machine->spaces.items[layout.space];
    uint64_t size_maus = 0;
    ARRAY_EACH (section, program->data) {
        if (section->space != layout.space || !section->size_maus)
            continue;
        if (section->address < layout.first_address)
            return diagnostics_error(diagnostics, NOWHERE,
                                     "'%s' has data at %" PRIu64
                                     ", before the image starts; lower --data-start",
                                     space->name, section->address);
        size_maus = MAX(size_maus, section->address - layout.first_address + section->size_maus);
    }
    if (!image_create(arena, layout.row_maus * space->mau_bits,
                      size_maus / layout.row_maus + (size_maus % layout.row_maus != 0), image, NOWHERE,
                      diagnostics)) {
        diagnostics_add(diagnostics, SEVERITY_NOTE, NOWHERE,
                        "the image of '%s' starts at address %" PRIu64 "; --data-start moves that",
                        space->name, layout.first_address);
        return false;
    }
    ARRAY_EACH (section, program->data)
        if (section->space == layout.space && section->bytes)
            put_section(arena, program->machine, *section, layout, image);
    return true;
}

/* The part of the image that lies outside the space is padding. */
void image_decode_data(Arena *arena, const Image *image, DataLayout layout, Program *program)
{
    const Machine *machine = program->machine;
    const AddressSpace *space = &machine->spaces.items[layout.space];
    uint64_t first = MAX(layout.first_address, space->min_address), skipped = first - layout.first_address;
    uint64_t size_maus = (uint64_t)image->row_count * layout.row_maus;
    if (size_maus <= skipped || first > space->max_address)
        return;
    DataSection section = {.space = layout.space,
                           .address = first,
                           .size_maus = MIN(size_maus - skipped - 1, space->max_address - first) + 1};
    section.bytes = arena_allocate(arena, section.size_maus, space_mau_bytes(space));
    for (uint64_t offset = 0; offset < section.size_maus; offset++) {
        const uint8_t *row = image_row(image, (uint32_t)((skipped + offset) / layout.row_maus));
        section_write(machine, &section, offset, 1,
                      row_get(row, offset_in_row(machine, layout, skipped + offset), space->mau_bits), false);
    }
    ARRAY_PUSH(arena, program->data, section);
}
