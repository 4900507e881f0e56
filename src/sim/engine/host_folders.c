/* A path is judged by where it really leads, with every link and `..` resolved. What was judged is then
 * reached from the folder's own descriptor, one name at a time and through no link, so that a link which
 * appears in between leads nowhere. */
#include "sim/engine/host_folders.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool add_folder(Folders *folders, const char *path, bool is_writable, Diagnostics *diagnostics)
{
    char real[PATH_MAX];
    int descriptor = realpath(path, real) ? open(real, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return diagnostics_error(diagnostics, (Place){path, 0}, "cannot give the program this folder: %s",
                                 strerror(errno));
    ARRAY_PUSH(folders->arena, folders->list,
               (Folder){arena_format(folders->arena, "%s/", real[1] ? real : ""), descriptor, is_writable});
    return true;
}

bool folders_open(Arena *arena, const HostOptions *options, Folders *folders, Diagnostics *diagnostics)
{
    *folders =
        (Folders){.arena = arena, .working_folder = options->working_folder ? options->working_folder : "."};
    ARRAY_EACH (path, options->folders)
        if (!add_folder(folders, *path, true, diagnostics))
            return false;
    ARRAY_EACH (path, options->read_only_folders)
        if (!add_folder(folders, *path, false, diagnostics))
            return false;
    return true;
}

void folders_close(Folders *folders)
{
    while (folders->list.count)
        close(folders->list.items[--folders->list.count].descriptor);
}

/* The innermost that is the real path or holds it; or NULL. */
static const Folder *find_folder(const Folders *folders, const char *real)
{
    const Folder *found = NULL;
    ARRAY_EACH (folder, folders->list) {
        size_t length = strlen(folder->path) - 1;
        if (!strncmp(real, folder->path, length) && (!real[length] || real[length] == '/') &&
            (!found || length + 1 >= strlen(found->path)))
            found = folder;
    }
    return found;
}

/* Resolves all of a path but its last name, and that too if it `follows` and there is such a file. After an
 * error, `real` is as much of the path as there is. Returns 0 or an errno. */
static int resolve(char *path, bool follows, char *real)
{
    if (follows && realpath(path, real))
        return 0;
    char *slash = strrchr(path, '/');
    const char *name = slash + 1;
    int error = 0;
    for (*slash = '\0'; !realpath(*path ? path : "/", real); *slash = '\0') {
        error = error ? error : errno;
        if (!(slash = strrchr(path, '/'))) {
            *real = '\0';
            return error;
        }
    }
    if (error || !*name || !strcmp(name, ".") || !strcmp(name, ".."))
        return error ? error : EISDIR;
    size_t length = real[1] ? strlen(real) : 0, room = PATH_MAX - length;
    return (size_t)snprintf(real + length, room, "/%s", name) < room ? 0 : ENAMETOOLONG;
}

typedef struct {
    char real[PATH_MAX];
    const char *name; /* its last part */
} Location;

static int descend(const Folder *folder, Location *location)
{
    char *name = location->real + strlen(folder->path) - 1;
    if (!*name || !*++name)
        return -EISDIR;
    int parent = fcntl(folder->descriptor, F_DUPFD_CLOEXEC, 0), error = errno;
    for (char *slash; parent >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        int child = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        error = errno;
        close(parent);
        parent = child;
    }
    location->name = name;
    return parent < 0 ? -error : parent;
}

/* Returns a descriptor of the folder that holds the file, for the caller to close; or -errno. */
static int locate(Folders *folders, const char *path, bool follows, bool writes, Location *location)
{
    char whole[PATH_MAX];
    if (!*path)
        return -ENOENT;
    if ((size_t)snprintf(whole, sizeof whole, "%s/%s", *path == '/' ? "" : folders->working_folder, path) >=
        sizeof whole)
        return -ENAMETOOLONG;
    int error = resolve(whole, follows, location->real);
    const Folder *folder = *location->real ? find_folder(folders, location->real) : NULL;
    if (!folder && !folders->refused_path)
        folders->refused_path = arena_string(folders->arena, path);
    if (!folder)
        return -EACCES;
    return error ? -error : writes && !folder->is_writable ? -EROFS : descend(folder, location);
}

/* Returns 0 for a regular file or for none, and else an errno. A link that is still there leads to nothing.
 */
static int check_kind(int parent, const char *name, bool takes_links)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISREG(status.st_mode) ||
        (takes_links && S_ISLNK(status.st_mode)))
        return 0;
    return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
}

int folders_open_file(Folders *folders, const char *path, int flags)
{
    Location location;
    int parent = locate(folders, path, true, flags != O_RDONLY, &location);
    if (parent < 0)
        return parent;
    int result = -check_kind(parent, location.name, false);
    if (!result &&
        (result = openat(parent, location.name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666)) < 0)
        result = -errno;
    close(parent);
    return result;
}

int folders_remove(Folders *folders, const char *path)
{
    Location location;
    int parent = locate(folders, path, false, true, &location);
    if (parent < 0)
        return parent;
    int error = check_kind(parent, location.name, true);
    if (!error && unlinkat(parent, location.name, 0) != 0)
        error = errno;
    close(parent);
    return -error;
}

/* A folder is never renamed: it could take a read-only one with it. */
int folders_rename(Folders *folders, const char *path, const char *new_path)
{
    Location from, to;
    int source = locate(folders, path, false, true, &from);
    if (source < 0)
        return source;
    int target = locate(folders, new_path, false, true, &to);
    int error = target < 0 ? -target : check_kind(source, from.name, false);
    error = error ? error : check_kind(target, to.name, true);
    if (!error && renameat(source, from.name, target, to.name) != 0)
        error = errno;
    close(source);
    if (target >= 0)
        close(target);
    return -error;
}
