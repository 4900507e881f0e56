#include "support/arena.h"

#include <errno.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#ifndef __has_feature
#define __has_feature(name) 0
#endif
/* AddressSanitizer sees an overrun only if each allocation is a block of its own. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { FIRST_CHUNK_BYTES = 0, CHUNK_BYTES = 0, STEP_BYTES = 1 };
#else
/* Chunks start small and double, since a large function has an arena for each of its regions. */
enum { FIRST_CHUNK_BYTES = 1024, CHUNK_BYTES = 64 * 1024, STEP_BYTES = alignof(max_align_t) };
#endif

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
    size_t size_bytes;
    alignas(max_align_t) unsigned char bytes[];
} ArenaChunk;

struct Arena {
    ArenaChunk *chunk;
    size_t used_bytes;
    Arena *first_child, *next_sibling;
};

static void *checked(void *memory)
{
    if (!memory) {
        fprintf(stderr, "%s: error: out of memory\n", program_invocation_short_name);
        _Exit(EXIT_FAILURE);
    }
    return memory;
}

Arena *arena_create(void)
{
    return checked(calloc(1, sizeof(Arena)));
}

void arena_destroy(Arena *arena)
{
    if (!arena)
        return;
    for (Arena *child = arena->first_child, *next; child; child = next) {
        next = child->next_sibling;
        arena_destroy(child);
    }
    arena_release(arena, (ArenaMark){0});
    free(arena);
}

void *arena_allocate(Arena *arena, size_t count, size_t item_bytes)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 2)
        return checked(NULL);
    bytes = (bytes + STEP_BYTES - 1) & -(size_t)STEP_BYTES;
    if (!arena->chunk || bytes > arena->chunk->size_bytes - arena->used_bytes) {
        size_t usual_bytes =
            arena->chunk ? MIN(2 * arena->chunk->size_bytes, CHUNK_BYTES) : FIRST_CHUNK_BYTES;
        size_t size_bytes = MAX(bytes, usual_bytes);
        ArenaChunk *chunk = checked(malloc(sizeof(ArenaChunk) + size_bytes));
        chunk->previous = arena->chunk;
        chunk->size_bytes = size_bytes;
        arena->chunk = chunk;
        arena->used_bytes = 0;
    }
    void *memory = arena->chunk->bytes + arena->used_bytes;
    arena->used_bytes += bytes;
    return memset(memory, 0, bytes);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t item_bytes)
{
    void *copy = arena_allocate(arena, count, item_bytes);
    return count ? memcpy(copy, items, count * item_bytes) : copy;
}

char *arena_string(Arena *arena, const char *string)
{
    return arena_substring(arena, string, strlen(string));
}

char *arena_substring(Arena *arena, const char *string, size_t length)
{
    char *copy = arena_allocate(arena, length + 1, 1);
    return length ? memcpy(copy, string, length) : copy;
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_format_list(arena, format, arguments);
    va_end(arguments);
    return string;
}

char *arena_format_list(Arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *string = arena_allocate(arena, size, 1);
    vsnprintf(string, size, format, again);
    va_end(again);
    return string;
}

ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->chunk, arena->used_bytes};
}

void arena_release(Arena *arena, ArenaMark mark)
{
    while (arena->chunk != mark.chunk) {
        ArenaChunk *previous = arena->chunk->previous;
        free(arena->chunk);
        arena->chunk = previous;
    }
    arena->used_bytes = mark.used_bytes;
}

void arena_adopt(Arena *arena, Arena *child)
{
    child->next_sibling = arena->first_child;
    arena->first_child = child;
}
