#include "guest/guest.h"

#include "guest/gcn/gcn.h"
#include "guest/maxwell/maxwell.h"
#include "guest/ppu/ppu.h"
#include "support/crash.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <string.h>
#include <strings.h>

static const Guest *const guests[] = {
    &gcn_guest,
    &ppu_guest,
    &maxwell_guest,
    NULL,
};

static const char *guest_names(Arena *arena)
{
    Text names = {.arena = arena};
    for (const Guest *const *guest = guests; *guest; guest++)
        text_format(&names, "%s%s", names.length ? ", " : "", (*guest)->name);
    return text_string(&names);
}

static const Guest *find_by_contents(const GuestFile *file)
{
    for (const Guest *const *guest = guests; *guest; guest++)
        if ((*guest)->recognises(file))
            return *guest;
    return NULL;
}

static const Guest *find_by_name(const char *name)
{
    for (const Guest *const *guest = guests; *guest; guest++)
        if (strcasecmp((*guest)->name, name) == 0)
            return *guest;
    return NULL;
}

/* Reads the container into `file`, and returns its guest or NULL. */
static const Guest *open_file(Arena *arena, GuestFile *file, const GuestOptions *options,
                              Diagnostics *diagnostics)
{
    Place place = {file->path, 0};
    if (elf_file_has_magic(file->bytes, file->size_bytes)) {
        file->elf = elf_file_read(arena, file->path, file->bytes, file->size_bytes, diagnostics);
        if (!file->elf)
            return NULL;
    }
    const Guest *named = options->guest_name ? find_by_name(options->guest_name) : NULL;
    if (options->guest_name && !named) {
        diagnostics_error(diagnostics, NOWHERE, "there is no guest '%s'; the guests are %s",
                          options->guest_name, guest_names(arena));
        return NULL;
    }
    const Guest *guest = find_by_contents(file);
    if (guest)
        return guest;
    if (file->elf)
        diagnostics_error(diagnostics, place,
                          "this ELF file is for another architecture, %s; the guests are %s",
                          elf_file_describe_machine(arena, file->elf), guest_names(arena));
    else if (named)
        return named;
    else
        diagnostics_error(
            diagnostics, place,
            "this is no guest file that can be recognised; for raw code, name one of %s with --guest",
            guest_names(arena));
    return NULL;
}

static bool has_source_suffix(const char *path)
{
    static const char *const suffixes[] = {".c", ".i", ".ll", ".bc", ".o"};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(suffixes); i++)
        if (strcmp(suffix, suffixes[i]) == 0)
            return true;
    return false;
}

bool guest_claims(const char *path, const void *bytes, size_t size_bytes, const GuestOptions *options)
{
    if (elf_file_has_magic(bytes, size_bytes))
        return true;
    if (has_source_suffix(path))
        return false;
    return options->guest_name || find_by_contents(&(GuestFile){path, bytes, size_bytes, NULL});
}

static LLVMModuleRef create_module(Arena *arena, const char *path, const GuestTarget *target)
{
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext(path, target->context);
    LLVMSetDataLayout(module, arena_format(arena, "%c-p:%u:%u-i64:64-n%s-S64", target->big_endian ? 'E' : 'e',
                                           target->pointer_bits, target->pointer_bits,
                                           target->pointer_bits == 64 ? "32:64" : "32"));
    return module;
}

static bool verify(LLVMModuleRef module, const char *path, Diagnostics *diagnostics)
{
    char *message = NULL;
    bool sound = !LLVMVerifyModule(module, LLVMReturnStatusAction, &message);
    if (!sound)
        diagnostics_error(diagnostics, (Place){path, 0},
                          "the lifted code is not valid IR, which is an internal error; %s: %.2000s",
                          crash_remedy, message);
    LLVMDisposeMessage(message);
    return sound;
}

LLVMModuleRef guest_lift(const char *path, const void *bytes, size_t size_bytes, const GuestOptions *options,
                         const GuestTarget *target, Diagnostics *diagnostics)
{
    Arena *arena = arena_create();
    GuestFile file = {path, bytes, size_bytes, NULL};
    const Guest *guest = open_file(arena, &file, options, diagnostics);
    LLVMModuleRef module = guest ? create_module(arena, path, target) : NULL;
    if (module && !(guest->lift(arena, &file, options, target, module, diagnostics) &&
                    verify(module, path, diagnostics))) {
        LLVMDisposeModule(module);
        module = NULL;
    }
    arena_destroy(arena);
    return module;
}

bool guest_dump(const char *path, const void *bytes, size_t size_bytes, const GuestOptions *options,
                GuestDump dump, Text *out, Diagnostics *diagnostics)
{
    Arena *arena = arena_create();
    GuestFile file = {path, bytes, size_bytes, NULL};
    const Guest *guest = open_file(arena, &file, options, diagnostics);
    bool done = guest && guest->dump(arena, &file, options, dump, out, diagnostics);
    arena_destroy(arena);
    return done;
}
