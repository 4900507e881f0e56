/* The host's files that a program may reach: the regular ones below the folders that the user has named. */
#ifndef SIM_ENGINE_HOST_FOLDERS_H
#define SIM_ENGINE_HOST_FOLDERS_H
#include "sim/simulator.h"

typedef struct {
    const char *path; /* real, and ending in a slash */
    int descriptor;
    bool is_writable;
} Folder;

typedef struct {
    ARRAY(Folder) list;
    const char *working_folder;
    char *refused_path; /* the first that was outside them all, or NULL */
    Arena *arena;
} Folders;

bool folders_open(Arena *arena, const HostOptions *options, Folders *folders, Diagnostics *diagnostics);
/* Accepts folders that are zeroed, or only partly open. */
void folders_close(Folders *folders);

/* Each does as the system call of its name, but returns -errno for an error. */
int folders_open_file(Folders *folders, const char *path, int flags);
int folders_remove(Folders *folders, const char *path);
int folders_rename(Folders *folders, const char *path, const char *new_path);
#endif
