/* The program of a design, as files for $readmemh. */
#include "program/ending.h"
#include "rtl/design.h"

#include "program/checker.h"

#include <inttypes.h>

const char *bench_space_name(Arena *arena, const Machine *machine, SpaceId space)
{
    Map names = {.arena = arena};
    const char *name = NULL;
    for (SpaceId id = 0; id <= space; id++)
        name = names_claim(&names, machine->spaces.items[id].name);
    return name;
}

static void add_image(RtlDesign *design, const Core *core, SpaceId space, uint64_t first_row,
                      const Image *image)
{
    const char *name = bench_space_name(design->arena, core->machine, space);
    Text *text = design_add(design, arena_format(design->arena, "images/%s.hex", name));
    text_format(text, "@%" PRIx64 "\n", first_row);
    if (image->row_count)
        image_format(image, IMAGE_HEX, false, "", text);
}

static bool add_data(RtlDesign *design, const Core *core, const Program *program, SpaceId space,
                     Diagnostics *diagnostics)
{
    DataLayout layout = {space, UINT64_MAX, core->memories[space].row_maus};
    ARRAY_EACH (section, program->data)
        if (section->space == space && section->size_maus)
            layout.first_address = MIN(layout.first_address, section->address);
    uint64_t first_row = layout.first_address == UINT64_MAX ? 0 : layout.first_address / layout.row_maus;
    layout.first_address = first_row * layout.row_maus;
    Image image;
    if (!image_encode_data(design->arena, program, layout, &image, diagnostics))
        return false;
    add_image(design, core, space, first_row, &image);
    return true;
}

bool design_add_program(RtlDesign *design, const Core *core, const Program *program, Diagnostics *diagnostics)
{
    const Machine *machine = core->machine;
    Image image;
    if (!program_check_loadable(program, diagnostics) || !program_check_size(program, diagnostics) ||
        !image_encode(design->arena, core->encoding, program, &image, diagnostics))
        return false;
    SpaceId code = machine_code_space(machine);
    add_image(design, core, code, machine->spaces.items[code].min_address,
              core->options.dictionary ? &core->options.dictionary->packed : &image);
    for (SpaceId space = 0; space < machine->spaces.count; space++)
        if (core->memories[space].row_maus && !add_data(design, core, program, space, diagnostics))
            return false;

    Text *ends = design_add(design, "images/ends.txt");
    text_format(ends, "%u\n", program->instructions.count);
    BitSet last = program_last_instructions(design->arena, program);
    BITSET_EACH (address, last)
        text_format(ends, "%u\n", address);
    return true;
}
