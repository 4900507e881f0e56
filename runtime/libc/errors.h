#ifndef LIBC_ERRORS_H
#define LIBC_ERRORS_H
#include <errno.h>
#include <ttaruntime.h>

/* errno is a part of newlib's state, a kilobyte that a program which never reads it can do without. */
static inline void set_error(int error)
{
    if (TTA_PROGRAM(reads_errno))
        errno = error;
}
#endif
