#include "support/file.h"

#include "support/bits.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool write_and_flush(FILE *stream, const void *bytes, size_t length)
{
    return (length == 0 || fwrite(bytes, 1, length, stream) == length) && fflush(stream) == 0;
}

static bool write_directly(const char *path, const void *bytes, size_t length)
{
    FILE *stream = fopen(path, "wbe");
    if (!stream)
        return false;
    bool written = write_and_flush(stream, bytes, length);
    return fclose(stream) == 0 && written;
}

static bool replace(Arena *arena, const char *path, const void *bytes, size_t length)
{
    /* Through a symbolic link, it is the target that is replaced. */
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        path = resolved;
    const char *draft = arena_format(arena, "%s.%ld.partial", path, (long)gettid());
    if (write_directly(draft, bytes, length) && rename(draft, path) == 0)
        return true;
    int error = errno;
    unlink(draft);
    errno = error;
    return false;
}

bool file_write(const char *path, const void *bytes, size_t length, Diagnostics *diagnostics)
{
    struct stat status;
    bool written;
    if (strcmp(path, "-") == 0)
        written = write_and_flush(stdout, bytes, length);
    else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        written = write_directly(path, bytes, length);
    else
        written = replace(diagnostics->arena, path, bytes, length);
    return written ||
           diagnostics_error(diagnostics, (Place){path, 0}, "cannot write this file: %s", strerror(errno));
}
