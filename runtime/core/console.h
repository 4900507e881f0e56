#ifndef CORE_CONSOLE_H
#define CORE_CONSOLE_H
#include <ttaruntime.h>

/* Whether putchar has anywhere to go. If not, a program that calls it is refused. */
#define HAS_CONSOLE (TTA_HAS(stdout) || TTA_PROGRAM(defines_putchar) || TTA_PROGRAM(has_own_console))
#endif
