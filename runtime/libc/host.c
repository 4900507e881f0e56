/* The program's side of host_protocol.h, and the start of a program whose `main` reads its arguments. */
#include "host.h"
#include <stddef.h>
#include <stdlib.h>

volatile intptr_t __tta_host_mailbox[HOST_MAILBOX_WORDS];

__attribute__((noinline)) void __tta_host(void)
{
    __asm__ volatile("" ::: "memory");
}

__attribute__((noinline)) intptr_t __tta_ask_host(HostRequest request, uintptr_t first, uintptr_t second,
                                                  uintptr_t third)
{
    __tta_host_mailbox[HOST_REQUEST] = request;
    __tta_host_mailbox[HOST_FIRST] = (intptr_t)first;
    __tta_host_mailbox[HOST_SECOND] = (intptr_t)second;
    __tta_host_mailbox[HOST_THIRD] = (intptr_t)third;
    __tta_host_mailbox[HOST_RESULT] = HOST_ABSENT;
    __tta_host();
    return __tta_host_mailbox[HOST_RESULT];
}

void *_sbrk(ptrdiff_t change);
int main(int count, char **arguments, char **environment);

/* The compiler makes this `_start`. The arguments are the first thing on the heap. */
void __tta_start_with_arguments(void)
{
    static char *none[1];
    char **arguments = none;
    intptr_t count = 0, size = __tta_ask_host(HOST_ARGUMENTS, 0, 0, 0);
    if (size > 0) {
        arguments = _sbrk(size);
        if (arguments == (void *)-1 ||
            (count = __tta_ask_host(HOST_ARGUMENTS, (uintptr_t)arguments, 0, 0)) < 0)
            abort();
    }
    __asm__ volatile(".call_global_ctors" ::: "memory");
    exit(main((int)count, arguments, none));
}
