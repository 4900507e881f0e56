/* Atomic objects of odd sizes. A machine has one thread and no interrupts, so every access is atomic already.
 * The routines' names are builtins to clang, which lets them be defined only under a label. */
#include <stdbool.h>
#include <string.h>

void atomic_load(size_t size, const void *object, void *result, int order) __asm__("__atomic_load");
void atomic_store(size_t size, void *object, const void *value, int order) __asm__("__atomic_store");
void atomic_exchange(size_t size, char *object, const char *value, char *result,
                     int order) __asm__("__atomic_exchange");
bool atomic_compare_exchange(size_t size, void *object, void *expected, const void *value, int order,
                             int failure_order) __asm__("__atomic_compare_exchange");
bool atomic_is_lock_free(size_t size, const void *object) __asm__("__atomic_is_lock_free");

void atomic_load(size_t size, const void *object, void *result, int order)
{
    memcpy(result, object, size);
}

void atomic_store(size_t size, void *object, const void *value, int order)
{
    memcpy(object, value, size);
}

void atomic_exchange(size_t size, char *object, const char *value, char *result, int order)
{
    for (size_t i = 0; i < size; i++) {
        char old = object[i];
        object[i] = value[i];
        result[i] = old;
    }
}

bool atomic_compare_exchange(size_t size, void *object, void *expected, const void *value, int order,
                             int failure_order)
{
    bool matches = memcmp(object, expected, size) == 0;
    memcpy(matches ? object : expected, matches ? value : object, size);
    return matches;
}

bool atomic_is_lock_free(size_t size, const void *object)
{
    return true;
}
