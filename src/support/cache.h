/* The user's cache of things that are slow to build. */
#ifndef SUPPORT_CACHE_H
#define SUPPORT_CACHE_H
#include "support/text.h"

/* The folder for things of one kind; NULL if there is none that can be written. */
const char *cache_folder(Arena *arena, const char *kind);
/* A name for what is built from these bytes: their 128-bit FNV-1a hash. */
const char *cache_key(Arena *arena, const Text *source);
#endif
