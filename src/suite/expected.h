/* What a program wrote against what it was expected to. Each function returns NULL if they agree, or else
 * where they first differ. */
#ifndef SUITE_EXPECTED_H
#define SUITE_EXPECTED_H
#include "suite/file_set.h"

/* A file that ends in ".bin" is compared byte for byte. In any other, a byte-order mark and the kind of line
 * end do not count. */
const char *expected_compare(Arena *arena, const char *path, Text expected, Text output);
/* "at byte 7: expected ..., got ...". */
const char *expected_compare_bytes(Arena *arena, Text expected, Text output);
/* The same files, byte for byte. `folder` is for messages. */
const char *expected_compare_files(Arena *arena, const char *folder, FileSet expected, FileSet written);

/* Whether no byte of the output would go unchecked in a file that is compared as text. */
bool expected_is_text(Text output);
#endif
