/* atexit, its form for C++ destructors, and at_quick_exit. */
#include "../core/hooks.h"
#include <stdlib.h>

typedef struct Handler {
    struct Handler *previous;
    void (*function)(void *);
    void *argument;
} Handler;

static Handler *newest, *newest_quick;

static void run(Handler **list)
{
    while (*list) {
        Handler *handler = *list;
        *list = handler->previous;
        handler->function(handler->argument);
    }
}

static int add(Handler **list, void (*function)(void *), void *argument)
{
    Handler *handler = malloc(sizeof *handler);
    if (!handler)
        return -1;
    *handler = (Handler){*list, function, argument};
    *list = handler;
    return 0;
}

static void run_handlers(void)
{
    run(&newest);
}

void *__dso_handle;

int __cxa_atexit(void (*function)(void *), void *argument, void *module)
{
    __tta_run_exit_handlers = run_handlers;
    return add(&newest, function, argument);
}

static void call_plain(void *function)
{
    ((void (*)(void))function)();
}

int atexit(void (*function)(void))
{
    return __cxa_atexit(call_plain, (void *)function, NULL);
}

int at_quick_exit(void (*function)(void))
{
    return add(&newest_quick, call_plain, (void *)function);
}

void quick_exit(int status)
{
    run(&newest_quick);
    _Exit(status);
}
