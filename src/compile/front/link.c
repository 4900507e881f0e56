/* Reads each input by what it is, and links them all into one module. Each is verified and adopted first, so
 * all that are linked have one data layout, and a function of another ABI says so. */
#include "compile/abi.h"
#include "compile/front/front.h"
#include "compile/ir/passes.h"
#include "shim/ir.h"
#include "support/file.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *path;
    LLVMModuleRef module;
} Member;

typedef struct {
    const char *path;
    Text contents;
} GuestInput;

typedef struct {
    Arena *arena;
    const SourceOptions *options;
    Diagnostics *diagnostics; /* of the input in hand */
    const char *path;
    LLVMContextRef context;
    LLVMModuleRef module;
    ARRAY(Member) members; /* of archives, not yet linked */
    ARRAY(GuestInput) guests;
} Linker;

static bool has_suffix(const char *path, const char *suffix)
{
    return strlen(path) >= strlen(suffix) && !strcmp(path + strlen(path) - strlen(suffix), suffix);
}

static bool is_source(const char *path)
{
    static const char *const SUFFIXES[] = {".c", ".i", ".cc", ".cpp", ".cxx", ".C", ".ii"};
    for (size_t index = 0; index < COUNT_OF(SUFFIXES); index++)
        if (has_suffix(path, SUFFIXES[index]))
            return true;
    return false;
}

static void report_message(const Linker *linker, const char *what, char *message)
{
    /* The parser's message begins "FILE:LINE:COLUMN: error: ". */
    const char *marker = strstr(message, "error: "), *text = marker ? marker + strlen("error: ") : message;
    Place place = {linker->path, marker ? (uint32_t)strtoul(strchr(message, ':') + 1, NULL, 10) : 0};
    diagnostics_error(linker->diagnostics, place, "%s: %.*s", what, (int)strcspn(text, "\n"), text);
    LLVMDisposeMessage(message);
}

/* Bitcode or its text. */
static LLVMModuleRef read_module(const Linker *linker, const char *bytes, size_t length)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, length, "input");
    LLVMModuleRef module = NULL;
    char *message = NULL;
    bool has_failed = LLVMParseIRInContext2(linker->context, buffer, &module, &message);
    LLVMDisposeMemoryBuffer(buffer);
    if (has_failed) {
        report_message(linker, "cannot read this as IR of LLVM 22 or older", message);
        return NULL;
    }
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message)) {
        report_message(linker, "this IR is not valid", message);
        return NULL;
    }
    LLVMDisposeMessage(message);
    return adopt_module(linker->arena, linker->options->abi, linker->path, module, linker->diagnostics)
               ? module
               : NULL;
}

static void link_module(const Linker *linker, const char *path, LLVMModuleRef module)
{
    if (!module)
        return;
    shim_drop_module_flags(module);
    uint32_t count = linker->diagnostics->list.count;
    LLVMLinkModules2(linker->module, module);
    for (; count < linker->diagnostics->list.count; count++)
        linker->diagnostics->list.items[count].place.file = path;
}

static void add_member(void *context, const char *bytes, size_t length)
{
    Linker *linker = context;
    Member member = {linker->path, read_module(linker, bytes, length)};
    if (member.module)
        ARRAY_PUSH(linker->arena, linker->members, member);
}

static void add_source(const Linker *linker)
{
    Text bitcode = {.arena = linker->arena};
    StringArray registers = {0};
    if (!run_clang(linker->arena, linker->options, linker->path, &bitcode, &registers, linker->diagnostics))
        return;
    LLVMModuleRef module = read_module(linker, text_string(&bitcode), bitcode.length);
    if (module && registers.count)
        restore_registers(linker->arena, linker->options->abi, registers, module);
    link_module(linker, linker->path, module);
}

static void add_input(Linker *linker, const char *path)
{
    const SourceOptions *options = linker->options;
    Text contents = {.arena = linker->arena};
    linker->path = path;
    if (options->files_read)
        ARRAY_PUSH(linker->arena, *options->files_read, path);
    bool is_left_to_clang =
        strcmp(path, "-") == 0 || ((options->language || is_source(path)) && file_is_read_once(path));
    if (!is_left_to_clang && !file_read(path, &contents, linker->diagnostics))
        return;
    const char *bytes = text_string(&contents);
    if (has_prefix(bytes, "BC\xc0\xde") || has_prefix(bytes, "\xde\xc0\x17\x0b") || has_suffix(path, ".ll")) {
        link_module(linker, path, read_module(linker, bytes, contents.length));
    } else if (has_prefix(bytes, "!<arch>\n")) {
        if (!shim_read_archive(bytes, contents.length, add_member, linker))
            diagnostics_error(linker->diagnostics, (Place){path, 0},
                              "this archive is damaged; make it again");
    } else if (guest_claims(path, bytes, contents.length, &options->guest) && !options->language) {
        ARRAY_PUSH(linker->arena, linker->guests, (GuestInput){path, contents});
    } else if (options->language || is_source(path)) {
        add_source(linker);
    } else {
        diagnostics_error(linker->diagnostics, (Place){path, 0},
                          "this is not bitcode, an archive or a guest file, and its name does not end in .c, "
                          ".cc, .cpp or .ll; "
                          "if it is a source, name its language with -x");
    }
}

static void add_library(Linker *linker, const char *name)
{
    static const char *const BUILT_IN[] = {"c", "m", "lwpr", "cpp", "gcc"};
    static const char *const SUFFIXES[] = {"a", "o", "bc"};
    ARRAY_EACH (folder, linker->options->library_folders)
        for (size_t index = 0; index < COUNT_OF(SUFFIXES); index++) {
            const char *path = arena_format(linker->arena, "%s/lib%s.%s", *folder, name, SUFFIXES[index]);
            if (access(path, F_OK) == 0) {
                add_input(linker, path);
                return;
            }
        }
    for (size_t index = 0; index < COUNT_OF(BUILT_IN); index++)
        if (!strcmp(name, BUILT_IN[index]))
            return;
    diagnostics_error(linker->diagnostics, NOWHERE, "cannot find lib%s.a; name its folder with -L", name);
}

/* A weak reference wants nothing. */
static bool is_wanted(const Linker *linker, IrValue symbol)
{
    if (LLVMIsDeclaration(symbol) || has_local_linkage(symbol) ||
        LLVMGetLinkage(symbol) == LLVMAvailableExternallyLinkage)
        return false;
    IrValue known = find_symbol(linker->module, value_name(symbol));
    if (!known || has_local_linkage(known))
        return !strcmp(value_name(symbol), "main");
    return LLVMGetLinkage(known) == LLVMAvailableExternallyLinkage ||
           (LLVMIsDeclaration(known) && LLVMGetLinkage(known) != LLVMExternalWeakLinkage);
}

/* As a linker does: a member is taken whole, if it defines something that is missing. */
static bool link_wanted_member(Linker *linker)
{
    ARRAY_EACH (member, linker->members) {
        bool is_needed = false;
        if (!member->module)
            continue;
        FUNCTIONS_EACH(function, member->module)
        is_needed |= is_wanted(linker, function);
        VARIABLES_EACH(variable, member->module)
        is_needed |= is_wanted(linker, variable);
        LIST_EACH(alias, LLVMGetFirstGlobalAlias(member->module), LLVMGetNextGlobalAlias)
        is_needed |= is_wanted(linker, alias);
        if (is_needed) {
            link_module(linker, member->path, member->module);
            member->module = NULL;
            return true;
        }
    }
    return false;
}

/* A guest may import from the sources, so it comes after them. */
static void link_guest(const Linker *linker, const GuestInput *input)
{
    Abi abi = linker->options->abi;
    GuestTarget target = {.context = linker->context,
                          .pointer_bits = abi.word_bits,
                          .big_endian = !abi.little_endian,
                          .may_have_vectors = true,
                          .sources = linker->module};
    LLVMModuleRef module = guest_lift(input->path, input->contents.bytes, input->contents.length,
                                      &linker->options->guest, &target, linker->diagnostics);
    if (module && adopt_module(linker->arena, abi, input->path, module, linker->diagnostics))
        link_module(linker, input->path, module);
}

bool compile_link(Arena *arena, const SourceOptions *options, Bitcode *bitcode, Diagnostics *diagnostics)
{
    uint32_t earlier_errors = diagnostics->error_count;
    Linker linker = {.arena = arena,
                     .options = options,
                     .diagnostics = diagnostics,
                     .context = create_llvm_context(diagnostics)};
    linker.module = LLVMModuleCreateWithNameInContext("program", linker.context);
    set_module_target(options->abi, linker.module);
    ARRAY_EACH (path, options->inputs)
        add_input(&linker, *path);
    ARRAY_EACH (name, options->libraries)
        add_library(&linker, *name);
    while (link_wanted_member(&linker))
        ;
    ARRAY_EACH (guest, linker.guests)
        link_guest(&linker, guest);

    bool is_linked = diagnostics->error_count == earlier_errors;
    if (is_linked) {
        LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(linker.module);
        size_t length = LLVMGetBufferSize(buffer);
        *bitcode = (Bitcode){options->abi, arena_copy(arena, LLVMGetBufferStart(buffer), length, 1), length};
        LLVMDisposeMemoryBuffer(buffer);
    }
    LLVMContextDispose(linker.context);
    return is_linked;
}
