/* What scanf and strtod share: text that is read a character at a time, with one of look-ahead. */
#ifndef LIBC_SCANNER_H
#define LIBC_SCANNER_H
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SCANNER_END = -1, SCANNER_UNREAD = -2 };

typedef struct Scanner {
    int (*read)(struct Scanner *); /* gives SCANNER_END at the end */
    void *source;
    int next;            /* read but not taken, or SCANNER_UNREAD */
    size_t taken, limit; /* nothing is read once `taken` reaches `limit` */
} Scanner;

Scanner __tta_scan_string(const char *text);
int __tta_peek(Scanner *scanner);
/* Takes the next character if it is that one, or that letter in upper case. */
bool __tta_accept(Scanner *scanner, int character);
/* Takes the next character if it is a digit of that base. Returns its value, or -1. */
int __tta_accept_digit(Scanner *scanner, int base);
void __tta_skip_space(Scanner *scanner);

static inline void scanner_take(Scanner *scanner)
{
    scanner->next = SCANNER_UNREAD;
    scanner->taken++;
}

typedef struct {
    uint64_t bits;
    size_t end; /* `taken` after the longest part that is a number; 0 if none is */
    bool is_out_of_range;
} ScannedReal;
/* Takes all that could begin a number. The result is a double if `size_bytes` is 8, and else a float. */
ScannedReal __tta_scan_real(Scanner *scanner, size_t size_bytes);
/* Returns what scanf does. */
int __tta_scan(Scanner *scanner, const char *format, va_list arguments);
#endif
