/* How the C library joins in without costing a program that does not use it: a pointer that nothing sets is a
 * constant, and the call through it vanishes. */
#ifndef CORE_HOOKS_H
#define CORE_HOOKS_H
extern void (*__tta_run_exit_handlers)(void);
#endif
