#include "guest/ppu/ppu.h"

#include "guest/ppu/lift.h"

#include <elf.h>

static bool recognises(const GuestFile *file)
{
    return ppu_image_is_self(file) || (file->elf && file->elf->machine == EM_PPC64 && file->elf->is_64_bit);
}

static PpuProgram *recover(Arena *arena, const GuestFile *file, const GuestOptions *options, bool finds_all,
                           Diagnostics *diagnostics)
{
    const PpuImage *image = ppu_image_load(arena, file, options, diagnostics);
    return image ? ppu_recover(arena, image, options, finds_all, (Place){file->path, 0}, diagnostics) : NULL;
}

static bool lift(Arena *arena, const GuestFile *file, const GuestOptions *options, const GuestTarget *target,
                 LLVMModuleRef module, Diagnostics *diagnostics)
{
    PpuProgram *program = recover(arena, file, options, false, diagnostics);
    return program && ppu_lift_program(arena, program, target, module, (Place){file->path, 0}, diagnostics);
}

static bool dump(Arena *arena, const GuestFile *file, const GuestOptions *options, GuestDump wanted,
                 Text *out, Diagnostics *diagnostics)
{
    const PpuProgram *program = recover(arena, file, options, true, diagnostics);
    return program &&
           (ppu_dump_program(program, wanted, out) ||
            diagnostics_error(diagnostics, (Place){file->path, 0},
                              "there is no function '%s'; the summary lists them", wanted.function));
}

const Guest ppu_guest = {"ppu", recognises, lift, dump};
