/* What the targets for the guests do with an input. */
#ifndef TESTS_FUZZ_GUEST_FILE_H
#define TESTS_FUZZ_GUEST_FILE_H
#include <stddef.h>
#include <stdint.h>

/* Dumps and lifts the bytes, as the named guest's raw code unless they are a container. Aborts on invalid IR,
 * and on a refusal that gives no reason. */
void guest_file_try(const char *guest_name, const uint8_t *bytes, size_t length);
#endif
