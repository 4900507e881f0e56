/* atexit, and its form for C++ destructors. */
#include "../core/hooks.h"
#include <stdlib.h>

typedef struct Handler {
    struct Handler *previous;
    void (*function)(void *);
    void *argument;
} Handler;

static Handler *newest;

static void run_handlers(void)
{
    while (newest) {
        Handler *handler = newest;
        newest = handler->previous;
        handler->function(handler->argument);
    }
}

void *__dso_handle;

int __cxa_atexit(void (*function)(void *), void *argument, void *module)
{
    Handler *handler = malloc(sizeof *handler);
    if (!handler)
        return -1;
    *handler = (Handler){newest, function, argument};
    newest = handler;
    __tta_run_exit_handlers = run_handlers;
    return 0;
}

static void call_plain(void *function)
{
    ((void (*)(void))function)();
}

int atexit(void (*function)(void))
{
    return __cxa_atexit(call_plain, (void *)function, NULL);
}
