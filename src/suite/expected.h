/* A program's output against its file of expected output. */
#ifndef SUITE_EXPECTED_H
#define SUITE_EXPECTED_H
#include "support/text.h"

/* Returns NULL if they agree, or else where they first differ. A file that ends in ".bin" is compared byte
 * for byte. In any other, a byte-order mark and the kind of line end do not count. */
const char *expected_compare(Arena *arena, const char *path, Text expected, Text output);
#endif
