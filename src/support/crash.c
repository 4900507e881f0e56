#include "support/crash.h"

#include "support/array.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HANDLER_STACK_BYTES = 128 << 10 };

const char crash_remedy[] =
    "please report it to the maintainers of ttacc " TTA_VERSION ", with the command and its files";

static const int fatal_signals[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

/* Takes no lock and no memory, as a signal handler must. */
static void say(const char *what, const char *detail)
{
    const char *const pieces[] = {program_invocation_short_name,
                                  ": internal error: ",
                                  what,
                                  detail,
                                  "\n",
                                  program_invocation_short_name,
                                  ": note: unless a plug-in of yours caused it, ",
                                  crash_remedy,
                                  "\n"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        if (write(STDERR_FILENO, pieces[i], strlen(pieces[i])) < 0)
            return;
}

static void on_fatal_signal(int number)
{
    say("", sigdescr_np(number));
    raise(number);
}

static void replace_handlers(void (*old)(int), void (*new)(int))
{
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        struct sigaction action;
        if (sigaction(fatal_signals[i], NULL, &action) == 0 && action.sa_handler == old)
            sigaction(fatal_signals[i],
                      &(struct sigaction){.sa_handler = new, .sa_flags = SA_ONSTACK | SA_RESETHAND}, NULL);
    }
}

void crash_watch(void)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE) {
        void *room =
            mmap(NULL, HANDLER_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (room != MAP_FAILED)
            sigaltstack(&(stack_t){.ss_sp = room, .ss_size = HANDLER_STACK_BYTES}, NULL);
    }
    replace_handlers(SIG_DFL, on_fatal_signal);
}

void crash_unwatch(void)
{
    replace_handlers(on_fatal_signal, SIG_DFL);
}

void crash_in_llvm(const char *reason)
{
    say("LLVM gave up: ", reason);
    _Exit(EXIT_FAILURE);
}
