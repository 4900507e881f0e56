/* Whole files in and out. */
#ifndef SUPPORT_FILE_H
#define SUPPORT_FILE_H
#include "support/diagnostics.h"
#include "support/text.h"

enum { FILE_LIMIT_BYTES = 256 << 20 };

/* Appends the file to `contents`. Refuses one of more than FILE_LIMIT_BYTES. */
bool file_read(const char *path, Text *contents, Diagnostics *diagnostics);
/* A regular file is replaced only by a whole one. The path "-" is standard output. */
bool file_write(const char *path, const void *bytes, size_t length, Diagnostics *diagnostics);
#endif
