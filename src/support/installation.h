/* Where this toolchain's own files are. */
#ifndef SUPPORT_INSTALLATION_H
#define SUPPORT_INSTALLATION_H
#include "support/arena.h"

/* The folder that holds lib/tta: that above the running command or shared library, so that an installed tree
 * can be moved. A program that stands elsewhere, as a unit test does, gets the build folder. */
const char *installation_prefix(Arena *arena);
#endif
