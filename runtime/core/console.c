/* Standard output is the STDOUT operation, or the program's `_write`, with no buffer. These stand in for
 * newlib's, which need its streams. */
#include "hooks.h"
#include <lwpr.h>
#include <stdio.h>
#include <ttaruntime.h>

int (*__tta_put_redirected)(int character);

/* The program's `_write`. Under that name, every program that prints would have the C library read. */
int __tta_own_write(int descriptor, const void *bytes, size_t size);

int(putchar)(int character)
{
    if (__tta_put_redirected)
        return __tta_put_redirected(character);
    if (TTA_PROGRAM(has_own_console))
        return __tta_own_write(1, &(char){(char)character}, 1) < 0 ? EOF : (unsigned char)character;
    __asm__ volatile("STDOUT" : : "ir"(character));
    return (unsigned char)character;
}

void lwpr_print_str(const char *text)
{
    for (; *text; text++)
        (putchar)(*text);
}

int puts(const char *text)
{
    lwpr_print_str(text);
    return (putchar)('\n');
}

void lwpr_newline(void)
{
    (putchar)('\n');
}

void lwpr_print_hex(int number)
{
    char digits[8];
    int count = 0;
    unsigned rest = number;
    do
        digits[count++] = "0123456789abcdef"[rest & 15];
    while (rest >>= 4);
    while (count)
        (putchar)(digits[--count]);
}

void lwpr_print_int(int number)
{
    char digits[10];
    int count = 0;
    unsigned rest = number < 0 ? -(unsigned)number : (unsigned)number;
    if (number < 0)
        (putchar)('-');
    do
        digits[count++] = (char)('0' + rest % 10);
    while (rest /= 10);
    while (count)
        (putchar)(digits[--count]);
}
