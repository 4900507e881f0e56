/* Whole files in and out. */
#ifndef SUPPORT_FILE_H
#define SUPPORT_FILE_H
#include "support/diagnostics.h"
#include "support/text.h"

enum { FILE_LIMIT_BYTES = 256 << 20 };

/* Appends the file to `contents`. Refuses one of more than FILE_LIMIT_BYTES. */
bool file_read(const char *path, Text *contents, Diagnostics *diagnostics);
/* Whether reading the file uses it up, as with a pipe or "-", the standard input. */
bool file_is_read_once(const char *path);

/* file_write.c. As an output, "-" is standard output, and a name of an open descriptor, such as /dev/stdout,
 * is that descriptor: what it holds already stays. */
/* A regular file is replaced only by a whole one, and keeps its mode, its owner and its links. */
bool file_write(const char *path, const void *bytes, size_t length, Diagnostics *diagnostics);
/* For an output that is written bit by bit. The caller closes it. NULL, with errno set, if that fails. */
FILE *file_open_output(const char *path);
/* Whether both name one regular file, or would once it is made. */
bool file_is_same(const char *first, const char *second);
/* Refuses an output that is one of the inputs. */
bool file_check_output(const char *output, StringArray inputs, Diagnostics *diagnostics);
/* Also refuses two outputs that are one file. */
bool file_check_outputs(StringArray outputs, StringArray inputs, Diagnostics *diagnostics);

/* Waits until no other process holds the file's lock. To change a file: lock, read, write, unlock. The file
 * need not be there. */
typedef struct {
    int descriptor;
} FileLock;
bool file_lock(const char *path, FileLock *lock, Diagnostics *diagnostics);
void file_unlock(FileLock lock);
#endif
