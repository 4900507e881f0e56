/* The names by which newlib allocates. They lead to malloc and its kin, so that a program's own serves the
 * library too, and can free what strdup returns. */
#include <malloc.h>
#include <stdlib.h>

void *_malloc_r(struct _reent *state, size_t size)
{
    return malloc(size);
}

void _free_r(struct _reent *state, void *memory)
{
    free(memory);
}

void *_realloc_r(struct _reent *state, void *memory, size_t size)
{
    return realloc(memory, size);
}

void *_calloc_r(struct _reent *state, size_t count, size_t size)
{
    return calloc(count, size);
}

void *_memalign_r(struct _reent *state, size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

size_t _malloc_usable_size_r(struct _reent *state, void *memory)
{
    return malloc_usable_size(memory);
}
