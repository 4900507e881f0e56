#ifndef LIBC_HOST_H
#define LIBC_HOST_H
#include "host_protocol.h"
#include <stdint.h>
#include <ttaruntime.h>

intptr_t __tta_ask_host(HostRequest request, uintptr_t first, uintptr_t second, uintptr_t third);

/* With --no-host this is a constant, and the program has no mailbox. */
#define ASK_HOST(request, first, second, third)                                                              \
    (TTA_PROGRAM(uses_host)                                                                                  \
         ? __tta_ask_host(request, (uintptr_t)(first), (uintptr_t)(second), (uintptr_t)(third))              \
         : HOST_ABSENT)

extern volatile intptr_t __tta_host_mailbox[HOST_MAILBOX_WORDS];
#endif
