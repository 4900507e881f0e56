/* The macros through which C names operations, as OpenASIP's tceops.h has them. */
#ifndef COMPILE_FRONT_TCEOPS_H
#define COMPILE_FRONT_TCEOPS_H
#include "machine/operation.h"
#include "support/text.h"

/* Each replaces any earlier macros of the same names. */
void tceops_append(Text *header, const Operation *operation);
/* There are too many built-in vector operations to declare them all for every file. Appends those whose
 * macros clang's `messages` miss, and returns whether there were any. */
bool tceops_append_missed(Text *header, const char *messages);
#endif
