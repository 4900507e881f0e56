/* Test programs for a machine's hardware: they use its operations, connections, registers and guards one at a
 * time, with seeded values, and print what they see. The simulator gives the expected output. */
#ifndef SUITE_GENERATE_H
#define SUITE_GENERATE_H
#include "machine/edit/edit.h"

typedef struct {
    Text assembly, output;
} GeneratedTest;

/* Of one kind of part, as the simulator counted. */
typedef struct {
    const char *kind; /* "operations" */
    uint32_t total;
    StringArray unused;
} Coverage;

enum { COVERAGE_KIND_COUNT = 4 };

typedef struct {
    ARRAY(GeneratedTest) tests;
    Coverage coverage[COVERAGE_KIND_COUNT];
} GeneratedSuite;

/* The machine needs a `stdout` operation. */
bool generate_tests(Arena *arena, const Adf *adf, uint64_t seed, GeneratedSuite *suite,
                    Diagnostics *diagnostics);
/* Makes the folder a suite of those tests and a copy of the machine, in place of any that it held before. */
bool generate_save(Arena *arena, const Adf *adf, const GeneratedSuite *suite, const char *folder,
                   Diagnostics *diagnostics);
#endif
