/* Plug-ins as shared libraries. A source is built with clang on first use, and kept in the user's cache under
 * a hash of its preprocessed text, so a change to any header that it includes builds it again. */
#ifndef MACHINE_OSAL_PLUGIN_H
#define MACHINE_OSAL_PLUGIN_H
#include "support/diagnostics.h"

/* Returns a handle for dlsym and dlclose, or NULL after an error. */
void *plugin_open(const char *path, Diagnostics *diagnostics);
/* The TtaOperation that the library defines for the name, or NULL. */
const void *plugin_find(Arena *arena, void *library, const char *name);
#endif
