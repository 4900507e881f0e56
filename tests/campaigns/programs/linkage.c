/* What runs before and after main, and weak and aliased symbols. */
#include "check.h"
#include <stdlib.h>

__attribute__((constructor)) static void unranked(void) { puts("third"); }
__attribute__((constructor(300))) static void later(void) { puts("second"); }
__attribute__((constructor(200))) static void earlier(void) { puts("first"); }
__attribute__((destructor(200))) static void last(void) { puts("last"); }
__attribute__((destructor)) static void next_to_last(void) { puts("next to last"); }

static void registered_first(void) { puts("handler 1"); }
static void registered_second(void) { puts("handler 2"); }

extern int absent_variable __attribute__((weak));
int absent_function(void) __attribute__((weak));
__attribute__((weak)) int fallback(int x) { return x + 1; }
int other_name(int x) __attribute__((alias("fallback")));
int counter = 5;
extern int same_counter __attribute__((alias("counter")));
static _Thread_local int per_thread = 8;

/* A program's own function takes the place of the library's. */
int rand(void) { return unknown(4); }

static NOINLINE void leave(void) { exit(0); }

int main(void)
{
    atexit(registered_first);
    atexit(registered_second);
    printf("%d %d\n", &absent_variable != 0, absent_function ? absent_function() : -1);
    same_counter += other_name(unknown(1));
    per_thread += rand();
    printf("%d %d\n", *(volatile int *)&counter, per_thread);
    leave();
    return 1;
}
