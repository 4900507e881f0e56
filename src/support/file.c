#include "support/file.h"

#include "support/bits.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool file_read(const char *path, Text *contents, Diagnostics *diagnostics)
{
    Place place = {path, 0};
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return diagnostics_error(diagnostics, place, "cannot open this file: %s", strerror(errno));
    /* Not in the arena, which would keep every outgrown buffer. */
    char *bytes = NULL;
    size_t total = 0;
    int error = 0;
    for (size_t capacity = 1 << 16; !error && total <= FILE_LIMIT_BYTES && !feof(stream); capacity *= 2) {
        capacity = MIN(capacity, (size_t)FILE_LIMIT_BYTES + 1);
        char *grown = realloc(bytes, capacity);
        if (grown) {
            bytes = grown;
            total += fread(bytes + total, 1, capacity - total, stream);
        }
        error = !grown || ferror(stream) ? errno : 0;
    }
    if (!error && total <= FILE_LIMIT_BYTES)
        text_append_bytes(contents, bytes, total);
    free(bytes);
    fclose(stream);
    if (error)
        return diagnostics_error(diagnostics, place, "cannot read this file: %s", strerror(error));
    if (total > FILE_LIMIT_BYTES)
        return diagnostics_error(diagnostics, place, "this file is larger than the limit of %d MiB",
                                 FILE_LIMIT_BYTES >> 20);
    return true;
}

bool file_is_read_once(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}
