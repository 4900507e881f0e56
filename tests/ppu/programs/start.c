/* Starts a freestanding Linux program for the PPU. With -DHIDDEN it reaches main through a pointer that flow
 * recovery cannot see, so that the whole program is interpreted. */
#include <stddef.h>

int main(void);

static long system_call(long number, long first, long second, long third)
{
    register long r0 __asm__("r0") = number, r3 __asm__("r3") = first, r4 __asm__("r4") = second, r5 __asm__("r5") = third;
    __asm__ volatile("sc" : "+r"(r0), "+r"(r3), "+r"(r4), "+r"(r5)::"r6", "r7", "r8", "r9", "r10", "r11", "r12", "cr0", "ctr", "xer", "memory");
    return r3;
}

int putchar(int character)
{
    char byte = (char)character;
    system_call(4, 1, (long)&byte, 1);
    return character;
}

/* The empty asm keeps a compiler from turning each loop into a call of itself. */
void *memset(void *to, int value, size_t size)
{
    for (char *byte = to; size--; byte++) {
        __asm__("");
        *byte = (char)value;
    }
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        __asm__("");
        size_t index = to < from ? i : size - 1 - i;
        ((char *)to)[index] = ((const char *)from)[index];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        __asm__("");
        ((char *)to)[i] = ((const char *)from)[i];
    }
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const unsigned char *first = left, *second = right; size--; first++, second++)
        if (*first != *second)
            return *first - *second;
    return 0;
}

#ifdef HIDDEN
static char *volatile beside_main = (char *)main + 0x01000001;
#define main ((int (*)(void))(beside_main - 0x01000001))
#endif

void _start(void)
{
    system_call(1, main(), 0, 0);
    __builtin_unreachable();
}
