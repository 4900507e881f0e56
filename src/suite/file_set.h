/* Files in memory, which travel with a job: modules, a program's inputs, and what it writes. */
#ifndef SUITE_FILE_SET_H
#define SUITE_FILE_SET_H
#include "support/diagnostics.h"
#include "support/text.h"

typedef struct {
    const char *name; /* a relative path with no ".." */
    Text bytes;
} NamedFile;
typedef ARRAY(NamedFile) FileSet;

/* NULL if there is none. */
const NamedFile *file_set_find(FileSet files, const char *name);
/* Appends the file at `path`. */
bool file_set_add(Arena *arena, FileSet *files, const char *name, const char *path, Diagnostics *diagnostics);
/* Makes the folders that the names need. */
bool file_set_write(FileSet files, const char *folder, Diagnostics *diagnostics);
/* Whether a NamedFile may have that name. */
bool file_set_takes_name(const char *name);
#endif
