/* Paths and folders. */
#ifndef SUPPORT_PATHS_H
#define SUPPORT_PATHS_H
#include "support/diagnostics.h"

/* `name` itself if it is absolute, or the folder is ".". */
const char *path_join(Arena *arena, const char *folder, const char *name);
/* All but the last part; or ".". */
const char *path_folder(Arena *arena, const char *path);
/* The last part. */
const char *path_name(const char *path);
/* The last part, without its last suffix. */
const char *path_stem(Arena *arena, const char *path);
/* From the last dot of the last part on; or "". */
const char *path_suffix(const char *path);
/* The path with its last suffix replaced. */
const char *path_with_suffix(Arena *arena, const char *path, const char *suffix);
bool path_exists(const char *path);
bool path_is_folder(const char *path);
/* The paths that match a shell pattern, sorted by byte. `folder` is no part of the pattern. */
StringArray path_match(Arena *arena, const char *folder, const char *pattern);

/* The regular files in and below a folder, as paths from it, sorted. Those whose names start with a dot, as
 * editors and version control leave them, are passed over. */
StringArray folder_list(Arena *arena, const char *folder);
/* Makes the folder and its parents, unless they are there. */
bool folder_make(const char *path, Diagnostics *diagnostics);
/* A new folder in `parent`, or with NULL in the system's folder for temporary files. NULL after an error. */
const char *folder_make_temporary(Arena *arena, const char *parent, Diagnostics *diagnostics);
/* Removes a temporary folder with all that it holds. */
void folder_remove(const char *path);
#endif
