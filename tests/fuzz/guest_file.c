#include "guest_file.h"

#include "guest/guest.h"

#include <llvm-c/Core.h>
#include <stdlib.h>
#include <string.h>

void guest_file_try(const char *guest_name, const uint8_t *bytes, size_t length)
{
    Arena *arena = arena_create();
    GuestOptions options = {.guest_name = guest_name, .interpreter = length && bytes[length - 1] % 4 == 1};
    for (GuestView view = GUEST_VIEW_SUMMARY; view <= GUEST_VIEW_TREE; view++)
        guest_dump("input", bytes, length, &options, (GuestDump){view, NULL}, &(Text){.arena = arena},
                   &(Diagnostics){.arena = arena});
    unsigned kind = length ? (bytes[length / 2] + length / 8) % 3 : 0;
    GuestTarget target = {
        .context = LLVMContextCreate(), .pointer_bits = kind == 1 ? 64 : 32, .big_endian = kind == 2};
    Diagnostics diagnostics = {.arena = arena};
    bool is_faulty =
        !guest_lift("input", bytes, length, &options, &target, &diagnostics) && !diagnostics.error_count;
    ARRAY_EACH (diagnostic, diagnostics.list)
        is_faulty |= strstr(diagnostic->message, "the lifted code is not valid IR") == diagnostic->message;
    if (is_faulty) {
        diagnostics_flush(&diagnostics, guest_name, stderr);
        abort();
    }
    LLVMContextDispose(target.context);
    arena_destroy(arena);
}
