/* The emulation routines, built for the host and included whole. Those that the host's compiler or libraries
 * define too get other names, so that the tests compare with the host's own. */
#ifndef TESTS_RUNTIME_SUBJECT_H
#define TESTS_RUNTIME_SUBJECT_H
#include "support/random.h"
#include "tests/unit.h"
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <ttaruntime.h>

/* The routines take other paths on each of these. */
typedef enum { BARE_MACHINE, SHIFTING_MACHINE, PLAIN_MACHINE, FULL_MACHINE, MACHINE_KINDS } MachineKind;
static MachineKind pretended;

#undef TTA_HAS
#define TTA_HAS(operation) (pretended >= FIRST_WITH_##operation)
#define FIRST_WITH_shru SHIFTING_MACHINE
#define FIRST_WITH_shru64 SHIFTING_MACHINE
#define FIRST_WITH_mul PLAIN_MACHINE
#define FIRST_WITH_mul64 PLAIN_MACHINE
#define FIRST_WITH_mac FULL_MACHINE
#define FIRST_WITH_mac64 FULL_MACHINE
#define FIRST_WITH_mulhi FULL_MACHINE
#define FIRST_WITH_mulhiu FULL_MACHINE
#define FIRST_WITH_divu FULL_MACHINE
#define FIRST_WITH_divu64 FULL_MACHINE

/* Every part of the library is there, the program replaces none, and speed counts for more than size. */
#undef TTA_PROGRAM
#define TTA_PROGRAM(fact)                                                                                    \
    (strncmp(#fact, "defines_", strlen("defines_")) != 0 && strcmp(#fact, "is_small") != 0)

/* Over all kinds of machine, each operation gets more than a million. */
enum { TRIALS_PER_KIND = 260000 };
#define EACH_TRIAL                                                                                           \
    for (pretended = BARE_MACHINE; pretended < MACHINE_KINDS; pretended++)                                   \
        for (int trial = 0; trial < TRIALS_PER_KIND; trial++)

/* Ends the test at the first difference. */
#define EXPECT_SAME(ours, hosts, a, b)                                                                       \
    do {                                                                                                     \
        __typeof__(hosts) actual = (ours), expected = (hosts);                                               \
        if (!are_same(&actual, &expected, sizeof actual, #ours, a, b))                                       \
            return;                                                                                          \
    } while (0)

static inline bool are_same(const void *actual, const void *expected, size_t size, const char *call,
                            uint64_t a, uint64_t b)
{
    if (memcmp(actual, expected, size) == 0)
        return true;
    printf("%s differs on machine kind %d for %#llx, %#llx\n", call, pretended, (long long)a, (long long)b);
    CU_FAIL("the result is not the host's");
    return false;
}

/* Runs of ones and zeros, of any length, find the faults of carrying and rounding that even bits do not. */
static inline uint64_t patterned_bits(Random *random)
{
    uint64_t bits = random_next(random), choice = random_next(random);
    if (choice & 1)
        bits = (~0ULL << (choice >> 8 & 63)) ^ (~0ULL << (choice >> 16 & 63));
    if (choice & 2)
        bits ^= 1ULL << (choice >> 24 & 63);
    if (choice & 4)
        bits &= ~0ULL << (choice >> 32 & 63);
    return choice & 8 ? ~bits : bits;
}
#endif
