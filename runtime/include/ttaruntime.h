/* The contract between code on the target, the compiler and the simulator. */
#ifndef TTARUNTIME_H
#define TTARUNTIME_H
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Why a program stopped early. The numbers are stored in programs, so they never change. */
enum {
    TTA_TRAP_NONE = 0,
    TTA_TRAP_ABORT = 1,
    TTA_TRAP_UNREACHABLE = 2,
    TTA_TRAP_BUILTIN = 3, /* __builtin_trap, a call of a pure virtual function */
    TTA_TRAP_DIVIDE_BY_ZERO = 4,
    TTA_TRAP_GUEST_INSTRUCTION = 5, /* a trap instruction, or one that has no translation */
    TTA_TRAP_GUEST_JUMP = 6,        /* to an address that was not translated */
    TTA_TRAP_GUEST_MEMORY = 7,
    TTA_TRAP_GUEST_SYSTEM_CALL = 8,
    TTA_TRAP_GUEST_STACK = 9,
    TTA_TRAP_GUEST_IMPORT = 10, /* with the import's hash for an address */
};

/* Ends the program; the simulator reports the kind and the address. */
__attribute__((noreturn, cold)) void __tta_trap(int kind, uintptr_t address);

/* TTA_HAS(mul): does the machine have that operation, by its name in lower case? The compiler defines each
 * such constant before it optimises, so the test costs nothing. */
#define TTA_HAS(operation)                                                                                   \
    (__extension__({                                                                                         \
        extern const int __tta_has_##operation;                                                              \
        __tta_has_##operation != 0;                                                                          \
    }))

/* TTA_PROGRAM(reads_errno): is that true of the whole program? This is for the library, whose questions the
 * compiler answers at every level. `defines_NAME` holds for each of its hooks that the program defines. */
#define TTA_PROGRAM(fact)                                                                                    \
    (__extension__({                                                                                         \
        extern const int __tta_program_##fact;                                                               \
        __tta_program_##fact != 0;                                                                           \
    }))

/* The compiler replaces a call of each of these by an instruction. */
void *__tta_entry_stack(void); /* the stack pointer as the caller had it at the call */
__attribute__((noreturn)) void __tta_long_jump(void *stack, void *address, int result);

#ifdef __cplusplus
}
#endif
#endif
