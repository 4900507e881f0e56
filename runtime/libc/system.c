/* The system under newlib: a heap, a console that only writes, and no files. */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/times.h>
#include <ttaruntime.h>

enum { CONSOLE_DESCRIPTORS = 3, STACK_RESERVE_BYTES = 1024 };

static int fail(int error)
{
    errno = error;
    return -1;
}

/* The heap grows from the end of the data towards the stack. */
void *_sbrk(ptrdiff_t change)
{
    extern char _end[];
    static size_t used;
    uintptr_t stack, top = (uintptr_t)_end + used;
    __asm__ volatile(".read_sp %0" : "=r"(stack));
    /* A stack below the heap is a program's own, and sets no limit that we know of. */
    size_t room = stack - top > STACK_RESERVE_BYTES ? stack - top - STACK_RESERVE_BYTES : 0;
    if (change < 0 ? -(size_t)change > used : (size_t)change > room)
        return (void *)(intptr_t)fail(ENOMEM);
    used += change;
    return (void *)top;
}

int _write(int descriptor, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        (putchar)(((const char *)bytes)[i]);
    return (int)size;
}

int _read(int descriptor, void *bytes, size_t size)
{
    return descriptor == 0 ? 0 : fail(EBADF);
}

int _close(int descriptor)
{
    return (unsigned)descriptor < CONSOLE_DESCRIPTORS ? 0 : fail(EBADF);
}

int _isatty(int descriptor)
{
    return (unsigned)descriptor < CONSOLE_DESCRIPTORS;
}

int _fstat(int descriptor, struct stat *status)
{
    *status = (struct stat){.st_mode = S_IFCHR};
    return _isatty(descriptor) ? 0 : fail(EBADF);
}

off_t _lseek(int descriptor, off_t offset, int origin)
{
    return fail(ESPIPE);
}

int _open(const char *path, int flags, ...)
{
    return fail(ENOENT);
}

int _stat(const char *path, struct stat *status)
{
    return fail(ENOENT);
}

int _link(const char *path, const char *new_path)
{
    return fail(ENOENT);
}

int _unlink(const char *path)
{
    return fail(ENOENT);
}

int _getpid(void)
{
    return 1;
}

/* Reached by a signal that has no handler. */
int _kill(int process, int signal)
{
    abort();
}

int _gettimeofday(struct timeval *now, void *zone)
{
    return fail(ENOSYS);
}

clock_t _times(struct tms *times)
{
    return fail(ENOSYS);
}

/* newlib's own does not notice an overflow of the size. */
void *_calloc_r(struct _reent *state, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size)) {
        fail(ENOMEM);
        return NULL;
    }
    void *block = _malloc_r(state, size);
    return block ? memset(block, 0, size) : NULL;
}

int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *block = memalign(alignment, size);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

int newlib_setvbuf(FILE *stream, char *buffer, int mode, size_t size);

/* The console stays unbuffered, since putchar and iprintf write to it directly. */
int setvbuf(FILE *stream, char *buffer, int mode, size_t size)
{
    return stream == stdout || stream == stderr ? 0 : newlib_setvbuf(stream, buffer, mode, size);
}

/* newlib's own needs its streams, and so a machine that can print. */
void __assert_func(const char *file, int line, const char *function, const char *condition)
{
    if (TTA_HAS(stdout))
        iprintf("%s:%d: %s: assertion \"%s\" failed\n", file, line, function ? function : "?", condition);
    abort();
}

float __ieee754_sqrtf(float value)
{
    return __builtin_sqrtf(value);
}

double __ieee754_sqrt(double value)
{
    return __builtin_sqrt(value);
}

#if __SIZEOF_DOUBLE__ == 4
double sqrt(double value)
{
    return __builtin_sqrtf(value);
}

double fma(double a, double b, double c)
{
    return __builtin_fmaf(a, b, c);
}
#endif
