/* How the C library joins in without costing a program that does not use it: a pointer that nothing sets is a
 * constant, and the call through it vanishes. */
#ifndef CORE_HOOKS_H
#define CORE_HOOKS_H
extern void (*__tta_run_exit_handlers)(void);
extern void (*__tta_flush_streams)(void);
/* Takes the console's place once freopen has given stdout a file. */
extern int (*__tta_put_redirected)(int character);
#endif
