/* The system calls for files. Each asks the host, and where there is none does what bare hardware can: a
 * console that only writes, and no files. */
#include "../core/console.h"
#include "errors.h"
#include "host.h"
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard(int descriptor)
{
    return (unsigned)descriptor < HOST_STANDARD_DESCRIPTORS;
}

/* `absent` is the answer where there is no host. */
static intptr_t conclude(intptr_t answer, intptr_t absent)
{
    answer = answer == HOST_ABSENT ? absent : answer;
    if (answer >= 0)
        return answer;
    set_error((int)-answer);
    return -1;
}

int _write(int descriptor, const void *bytes, size_t size)
{
    intptr_t answer =
        descriptor == 1 && HAS_CONSOLE ? HOST_ABSENT : ASK_HOST(HOST_WRITE, descriptor, bytes, size);
    /* With neither a console nor a host, putchar has the program refused. */
    if (answer != HOST_ABSENT || (!HAS_CONSOLE && TTA_PROGRAM(uses_host)))
        return (int)conclude(answer, -EBADF);
    for (size_t i = 0; i < size; i++)
        (putchar)(((const char *)bytes)[i]);
    return (int)size;
}

int _read(int descriptor, void *bytes, size_t size)
{
    return (int)conclude(ASK_HOST(HOST_READ, descriptor, bytes, size), descriptor ? -EBADF : 0);
}

int _open(const char *path, int flags, ...)
{
    int use = flags & O_ACCMODE;
    int mode = (use != O_WRONLY ? HOST_READS : 0) | (use != O_RDONLY ? HOST_WRITES : 0) |
               (flags & O_CREAT ? HOST_CREATES : 0) | (flags & O_TRUNC ? HOST_TRUNCATES : 0) |
               (flags & O_APPEND ? HOST_APPENDS : 0) | (flags & O_EXCL ? HOST_IS_NEW : 0);
    return (int)conclude(ASK_HOST(HOST_OPEN, path, mode, 0), -ENOENT);
}

int _close(int descriptor)
{
    return is_standard(descriptor) ? 0 : (int)conclude(ASK_HOST(HOST_CLOSE, descriptor, 0, 0), -EBADF);
}

off_t _lseek(int descriptor, off_t offset, int origin)
{
    return conclude(ASK_HOST(HOST_SEEK, descriptor, offset, origin), -ESPIPE);
}

int _isatty(int descriptor)
{
    return is_standard(descriptor);
}

int _fstat(int descriptor, struct stat *status)
{
    intptr_t size = is_standard(descriptor) ? 0 : conclude(ASK_HOST(HOST_SIZE, descriptor, 0, 0), -EBADF);
    *status = (struct stat){.st_mode = is_standard(descriptor) ? S_IFCHR : S_IFREG, .st_size = size};
    return size < 0 ? -1 : 0;
}

int _stat(const char *path, struct stat *status)
{
    int descriptor = _open(path, O_RDONLY);
    if (descriptor < 0)
        return -1;
    int result = _fstat(descriptor, status);
    _close(descriptor);
    return result;
}

int access(const char *path, int mode)
{
    int descriptor = _open(path, mode & W_OK ? (mode & R_OK ? O_RDWR : O_WRONLY) : O_RDONLY);
    return descriptor < 0 ? -1 : _close(descriptor);
}

int _link(const char *path, const char *new_path)
{
    return (int)conclude(-ENOENT, 0);
}

int _unlink(const char *path)
{
    return (int)conclude(ASK_HOST(HOST_REMOVE, path, 0, 0), -ENOENT);
}

/* A program with files of its own may have just the two older calls. */
int _rename(const char *path, const char *new_path)
{
    if (TTA_PROGRAM(defines__link))
        return _link(path, new_path) < 0 ? -1 : _unlink(path);
    return (int)conclude(ASK_HOST(HOST_RENAME, path, new_path, 0), -ENOENT);
}
