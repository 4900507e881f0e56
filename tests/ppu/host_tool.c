/* Lifts a PPU executable for a 32-bit host, which runs far more test cases in a second than a simulated TTA:
 *
 *     ppu_host_tool FILE OUT.bc [--guest-interpreter] */
#include "guest/guest.h"
#include "support/file.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    Arena *arena = arena_create();
    Diagnostics diagnostics = {.arena = arena};
    Text file = {.arena = arena};
    GuestOptions options = {.interpreter = count > 3};
    GuestTarget target = {.context = LLVMContextCreate(), .pointer_bits = 32};
    LLVMModuleRef module = NULL;
    if (file_read(arguments[1], &file, &diagnostics))
        module = guest_lift(arguments[1], text_string(&file), file.length, &options, &target, &diagnostics);
    diagnostics_flush(&diagnostics, "ppu_host_tool", stderr);
    bool done = module && LLVMWriteBitcodeToFile(module, arguments[2]) == 0;
    LLVMContextDispose(target.context);
    arena_destroy(arena);
    return !done;
}
