/* Growing arrays in an arena. A zeroed array is empty. Growth moves the items, so keep ids, not pointers. */
#ifndef SUPPORT_ARRAY_H
#define SUPPORT_ARRAY_H
#include "support/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* The id of nothing, in any array. */
#define NO_ID UINT32_MAX
#define COUNT_OF(fixed) (sizeof(fixed) / sizeof *(fixed))

#define ARRAY(type)                                                                                          \
    struct {                                                                                                 \
        type *items;                                                                                         \
        uint32_t count, capacity;                                                                            \
    }
typedef ARRAY(uint32_t) IdArray;
typedef ARRAY(uint8_t) ByteArray;
typedef ARRAY(const char *) StringArray;

/* Makes room for `total` items. Room beyond `count` is zero until first used. */
#define ARRAY_RESERVE(arena, array, total)                                                                   \
    ((total) > (array).capacity                                                                              \
         ? (void)((array).items = array_grow(arena, (array).items, (array).count, &(array).capacity, total,  \
                                             sizeof *(array).items))                                         \
         : (void)0)
/* Appends a value, which must not read or change the array's count. */
#define ARRAY_PUSH(arena, array, ...)                                                                        \
    (ARRAY_RESERVE(arena, array, (array).count + 1), (void)((array).items[(array).count++] = (__VA_ARGS__)))
#define ARRAY_LAST(array) ((array).items[(array).count - 1])
/* Declares `item` as a pointer to each element in turn. The array must not grow meanwhile. */
#define ARRAY_EACH(item, array)                                                                              \
    for (__typeof__(*(array).items) *item = (array).items; item && item < (array).items + (array).count;     \
         item++)

void *array_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t total,
                 size_t item_bytes);
/* Returns the position of `id`, or NO_ID. */
uint32_t ids_find(IdArray ids, uint32_t id);
/* A plain array of `count` times NO_ID. */
uint32_t *ids_unset(Arena *arena, size_t count);
#endif
