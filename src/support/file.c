#include "support/file.h"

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
    char piece[16384];
    size_t total = 0;
    while (total <= FILE_LIMIT_BYTES && !feof(stream) && !ferror(stream)) {
        size_t length = fread(piece, 1, sizeof piece, stream);
        text_append_bytes(contents, piece, length);
        total += length;
    }
    int error = ferror(stream) ? errno : 0;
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
