/* Writing to users' files so that nothing of theirs is lost.
 *
 * A regular file is written beside its place and renamed, so a failure leaves the earlier one. Where a new
 * file cannot stand in for the old one (it has other hard links, an access list or another owner, or its
 * folder is closed), room is reserved in the old one and it is overwritten. */
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { LINK_LIMIT = 40, NO_DESCRIPTOR = -1 };

/* Where a path leads, through every symbolic link, whether or not a file is there. */
typedef struct {
    int descriptor;        /* of this process, if the path names one */
    char folder[PATH_MAX]; /* else the real folder, */
    char path[PATH_MAX];   /* and the path in it */
} Destination;

static bool join(char *path, const char *folder, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

/* Like each step below, it returns false with errno set. */
static bool find_destination(const char *path, Destination *found)
{
    found->descriptor = strcmp(path, "-") == 0 ? STDOUT_FILENO : NO_DESCRIPTOR;
    if (found->descriptor != NO_DESCRIPTOR)
        return true;
    char descriptors[PATH_MAX], next[PATH_MAX], target[PATH_MAX];
    bool has_descriptors = realpath("/proc/self/fd", descriptors);
    if (!join(next, "", path))
        return false;
    for (int links = 0; links < LINK_LIMIT; links++) {
        const char *slash = strrchr(next, '/'), *name = slash ? slash + 1 : next;
        if (!join(target, "", next) || !realpath(dirname(target), found->folder) ||
            !join(found->path, *name ? found->folder : "", *name ? name : next))
            return false;
        ssize_t length = readlink(found->path, target, sizeof target - 1);
        if (length < 0)
            return true;
        if (has_descriptors && strcmp(found->folder, descriptors) == 0) {
            found->descriptor = (int)strtol(name, NULL, 10);
            return true;
        }
        target[length] = '\0';
        if (!join(next, *target == '/' ? "" : found->folder, target))
            return false;
    }
    errno = ELOOP;
    return false;
}

static bool write_all(int descriptor, const char *bytes, size_t length)
{
    while (length) {
        ssize_t written = write(descriptor, bytes, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        bytes += written;
        length -= (size_t)written;
    }
    return true;
}

/* The first failure is the one that errno tells. */
static bool close_after(bool has_succeeded, int descriptor)
{
    int error = errno;
    bool is_closed = close(descriptor) == 0;
    errno = has_succeeded ? errno : error;
    return has_succeeded && is_closed;
}

static bool reserve(int descriptor, size_t length)
{
    return length == 0 || fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)length) == 0 ||
           errno == EOPNOTSUPP;
}

static bool overwrite(const char *path, bool is_regular, const char *bytes, size_t length)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return descriptor >= 0 &&
           close_after((!is_regular || reserve(descriptor, length)) && write_all(descriptor, bytes, length) &&
                           (!is_regular || ftruncate(descriptor, (off_t)length) == 0),
                       descriptor);
}

/* Writers on several computers can have one thread id. */
static int open_draft(Arena *arena, const char *folder, mode_t mode, const char **path)
{
    for (uint32_t attempt = 0;; attempt++) {
        *path = arena_format(arena, "%s/.tta-%ld-%u.partial", folder, (long)gettid(), attempt);
        int descriptor = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

static bool take_identity(int descriptor, const struct stat *old)
{
    return fchown(descriptor, old->st_uid, old->st_gid) == 0 &&
           fchmod(descriptor, old->st_mode & ALLPERMS) == 0;
}

/* `old` is NULL if there is no file yet. */
static bool replace(Arena *arena, const Destination *destination, const struct stat *old, const char *bytes,
                    size_t length)
{
    const char *draft;
    int descriptor = open_draft(arena, destination->folder, old ? S_IRUSR | S_IWUSR : DEFFILEMODE, &draft);
    if (descriptor < 0)
        return old && errno == EACCES && overwrite(destination->path, true, bytes, length);
    bool can_stand_in = !old || take_identity(descriptor, old);
    if (close_after(can_stand_in && write_all(descriptor, bytes, length) && (!old || fsync(descriptor) == 0),
                    descriptor) &&
        rename(draft, destination->path) == 0)
        return true;
    int error = errno;
    unlink(draft);
    errno = error;
    /* A file that is mounted by itself is busy. */
    return (!can_stand_in || error == EBUSY) && overwrite(destination->path, true, bytes, length);
}

static bool write_to(Arena *arena, const Destination *destination, const char *bytes, size_t length)
{
    const char *path = destination->path;
    struct stat old;
    if (destination->descriptor != NO_DESCRIPTOR)
        return fflush(stdout) == 0 && write_all(destination->descriptor, bytes, length);
    if (stat(path, &old) != 0)
        return errno == ENOENT && replace(arena, destination, NULL, bytes, length);
    if (!S_ISREG(old.st_mode) || old.st_nlink > 1 || getxattr(path, "system.posix_acl_access", NULL, 0) > 0)
        return overwrite(path, S_ISREG(old.st_mode), bytes, length);
    return access(path, W_OK) == 0 && replace(arena, destination, &old, bytes, length);
}

bool file_write(const char *path, const void *bytes, size_t length, Diagnostics *diagnostics)
{
    Destination destination;
    return (find_destination(path, &destination) &&
            write_to(diagnostics->arena, &destination, bytes, length)) ||
           diagnostics_error(diagnostics, (Place){path, 0}, "cannot write this file: %s", strerror(errno));
}

FILE *file_open_output(const char *path)
{
    Destination destination;
    if (!find_destination(path, &destination))
        return NULL;
    if (destination.descriptor == NO_DESCRIPTOR)
        return fopen(path, "wbe");
    int descriptor = fcntl(destination.descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (descriptor >= 0 && !stream)
        close_after(false, descriptor);
    return stream;
}

static bool are_one(const struct stat *first, const struct stat *second)
{
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

bool file_is_same(const char *first, const char *second)
{
    struct stat first_status, second_status;
    if (stat(first, &first_status) == 0)
        return S_ISREG(first_status.st_mode) && stat(second, &second_status) == 0 &&
               are_one(&first_status, &second_status);
    Destination first_end, second_end;
    return find_destination(first, &first_end) && find_destination(second, &second_end) &&
           first_end.descriptor == NO_DESCRIPTOR && second_end.descriptor == NO_DESCRIPTOR &&
           strcmp(first_end.path, second_end.path) == 0;
}

static const char *output_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "/dev/stdout" : path;
}

bool file_check_output(const char *output, StringArray inputs, Diagnostics *diagnostics)
{
    output = output_name(output);
    if (access(output, F_OK) != 0)
        return true;
    ARRAY_EACH (input, inputs)
        if (file_is_same(output, strcmp(*input, "-") == 0 ? "/dev/stdin" : *input))
            return diagnostics_error(diagnostics, (Place){output, 0},
                                     "this output would overwrite the input '%s'; name another file", *input);
    return true;
}

/* Outputs that go to one descriptor follow each other there. */
static bool would_collide(const char *first, const char *second)
{
    Destination first_end, second_end;
    return file_is_same(output_name(first), output_name(second)) && find_destination(first, &first_end) &&
           find_destination(second, &second_end) &&
           (first_end.descriptor == NO_DESCRIPTOR || second_end.descriptor == NO_DESCRIPTOR);
}

bool file_check_outputs(StringArray outputs, StringArray inputs, Diagnostics *diagnostics)
{
    ARRAY_EACH (output, outputs) {
        if (!file_check_output(*output, inputs, diagnostics))
            return false;
        for (const char **earlier = outputs.items; earlier < output; earlier++)
            if (would_collide(*earlier, *output))
                return diagnostics_error(diagnostics, (Place){*output, 0},
                                         "two outputs would go to this file; name another for one of them");
    }
    return true;
}

/* The lock of a file that is missing is that of its folder. Returns the descriptor to lock, or -1. */
static int open_for_lock(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    Destination destination;
    if (descriptor >= 0 || errno != ENOENT || !find_destination(path, &destination))
        return descriptor;
    return open(destination.folder, O_RDONLY | O_CLOEXEC);
}

/* The writer that we waited for has often put a new file in the place. */
static bool is_still_there(const char *path, int descriptor)
{
    struct stat locked, present;
    return fstat(descriptor, &locked) != 0 ||
           (stat(path, &present) == 0 ? are_one(&locked, &present) : S_ISDIR(locked.st_mode));
}

bool file_lock(const char *path, FileLock *lock, Diagnostics *diagnostics)
{
    while ((lock->descriptor = open_for_lock(path)) >= 0) {
        /* A file system that has no locks must not keep a lone writer out. */
        bool is_interrupted = flock(lock->descriptor, LOCK_EX) != 0 && errno == EINTR;
        if (!is_interrupted && is_still_there(path, lock->descriptor))
            return true;
        close(lock->descriptor);
    }
    return diagnostics_error(diagnostics, (Place){path, 0}, "cannot change this file: %s", strerror(errno));
}

void file_unlock(FileLock lock)
{
    close(lock.descriptor);
}
