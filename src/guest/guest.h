/* Guests: binaries for other processors as front ends. A guest turns a file into LLVM IR, which then takes
 * the same path as C. Each guest is a folder and one entry in the table in guest.c. */
#ifndef GUEST_GUEST_H
#define GUEST_GUEST_H
#include "guest/elf_file.h"
#include "support/text.h"

#include <llvm-c/Types.h>

typedef struct {
    const char *path;
    const uint8_t *bytes;
    size_t size_bytes;
    const ElfFile *elf; /* NULL unless the file is an ELF file */
} GuestFile;

/* What the user can say about a guest file. All zeros is the default. */
typedef struct {
    const char *guest_name;  /* for raw code, which does not say whose it is */
    const uint64_t *entries; /* more addresses at which code starts */
    uint32_t entry_count;
    uint32_t stack_bytes; /* of a guest that is a whole program */
    bool interpreter;     /* interpret code that was not lifted, rather than stop */
    /* With a profile: says whether the lifted function of this name never ran. Else NULL. */
    bool (*is_cold)(const void *profile, const char *function_name);
    const void *profile;
} GuestOptions;

/* The machine that the lifted code will run on. */
typedef struct {
    LLVMContextRef context;
    unsigned pointer_bits; /* 32 or 64 */
    bool big_endian;
    bool may_have_vectors; /* the module goes to ttacc, so it may ask about them and name their operations */
    LLVMModuleRef sources; /* the C and IR inputs, which may define a guest's imports; may be NULL */
} GuestTarget;

typedef enum {
    GUEST_VIEW_SUMMARY,     /* the container, what it holds, and what was not understood */
    GUEST_VIEW_DISASSEMBLY, /* every instruction that flow recovery reached */
    GUEST_VIEW_CFG,
    GUEST_VIEW_DOT,
    GUEST_VIEW_TREE, /* the structurizer's */
} GuestView;

typedef struct {
    GuestView view;
    const char *function; /* show only the function or kernel of this name; NULL for all */
} GuestDump;

typedef struct {
    const char *name; /* "ppu" */
    /* Whether the file is meant for this guest, sound or not: `lift` and `dump` say what is wrong with it. */
    bool (*recognises)(const GuestFile *file);
    /* Fills the empty `module`, which has the target's data layout. `arena` is scratch. Called on any thread.
     */
    bool (*lift)(Arena *arena, const GuestFile *file, const GuestOptions *options, const GuestTarget *target,
                 LLVMModuleRef module, Diagnostics *diagnostics);
    bool (*dump)(Arena *arena, const GuestFile *file, const GuestOptions *options, GuestDump dump, Text *out,
                 Diagnostics *diagnostics);
} Guest;

/* Whether the file is for guest_lift rather than for the C or IR readers: any ELF file, any container that a
 * guest knows, and anything that is not C or IR by its suffix once `options` names a guest. */
bool guest_claims(const char *path, const void *bytes, size_t size_bytes, const GuestOptions *options);

/* Returns a verified module that the caller owns, or NULL after a diagnostic. It has no triple, and its data
 * layout has the target's pointer width and byte order. It calls into runtime/guest/ by name. */
LLVMModuleRef guest_lift(const char *path, const void *bytes, size_t size_bytes, const GuestOptions *options,
                         const GuestTarget *target, Diagnostics *diagnostics);

bool guest_dump(const char *path, const void *bytes, size_t size_bytes, const GuestOptions *options,
                GuestDump dump, Text *out, Diagnostics *diagnostics);
#endif
