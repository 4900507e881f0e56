/* What fuzz targets share. A target is linked with libFuzzer, or else with replay.c, and runs from the
 * project's root. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
#endif
