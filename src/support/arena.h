/* Memory that is released all at once. An arena belongs to one thread at a time.
 * Allocation never returns NULL: when the system has no memory left, the process ends with a message. */
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H
#include <stdarg.h>
#include <stddef.h>

typedef struct Arena Arena;
typedef struct {
    struct ArenaChunk *chunk;
    size_t used_bytes;
} ArenaMark;

Arena *arena_create(void);
/* Accepts NULL. */
void arena_destroy(Arena *arena);
/* Zeroed, and aligned for any type. */
void *arena_allocate(Arena *arena, size_t count, size_t item_bytes);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t item_bytes);
#define ARENA_NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))
#define ARENA_COPY(arena, items, count) arena_copy(arena, items, count, sizeof *(items))

char *arena_string(Arena *arena, const char *string);
/* The first `length` bytes of `string`, and a NUL. */
char *arena_substring(Arena *arena, const char *string, size_t length);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_format_list(Arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

ArenaMark arena_mark(const Arena *arena);
/* Releases everything allocated since the mark. */
void arena_release(Arena *arena, ArenaMark mark);
/* Hands `child` over: it is destroyed with `arena`. */
void arena_adopt(Arena *arena, Arena *child);
#endif
