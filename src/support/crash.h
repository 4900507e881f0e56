/* The last words of a command that a mistake of ours, or of LLVM's, has stopped. Outputs are written whole
 * or not at all (file.h), so there is nothing to clean up. */
#ifndef SUPPORT_CRASH_H
#define SUPPORT_CRASH_H

/* From now on a failed assertion, a wild access or an overflow of this thread's stack says how to report it,
 * and the process then dies of the same signal. A sanitizer's handlers are left in place. Only for `main`. */
void crash_watch(void);
/* Undoes crash_watch, in a child whose parent speaks for it. */
void crash_unwatch(void);
/* For LLVMInstallFatalErrorHandler. Ends the process with status 1. */
_Noreturn void crash_in_llvm(const char *reason);

/* The end of any message about a mistake of ours. */
extern const char crash_remedy[];
#endif
