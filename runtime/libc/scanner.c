#include "scanner.h"

static int read_string(Scanner *scanner)
{
    const unsigned char *text = scanner->source;
    return text[scanner->taken] ? text[scanner->taken] : SCANNER_END;
}

Scanner __tta_scan_string(const char *text)
{
    return (Scanner){.read = read_string, .source = (void *)text, .next = SCANNER_UNREAD, .limit = SIZE_MAX};
}

__attribute__((noinline)) int __tta_peek(Scanner *scanner)
{
    if (scanner->taken == scanner->limit)
        return SCANNER_END;
    if (scanner->next == SCANNER_UNREAD)
        scanner->next = scanner->read(scanner);
    return scanner->next;
}

__attribute__((noinline)) bool __tta_accept(Scanner *scanner, int character)
{
    int next = __tta_peek(scanner);
    if ((next >= 'A' && next <= 'Z' ? next - 'A' + 'a' : next) != character)
        return false;
    scanner_take(scanner);
    return true;
}

__attribute__((noinline)) int __tta_accept_digit(Scanner *scanner, int base)
{
    int next = __tta_peek(scanner), letter = next | ('a' - 'A');
    int digit = next >= '0' && next <= '9'       ? next - '0'
                : letter >= 'a' && letter <= 'z' ? letter - 'a' + 10
                                                 : base;
    if (digit >= base)
        return -1;
    scanner_take(scanner);
    return digit;
}

void __tta_skip_space(Scanner *scanner)
{
    for (int next; (next = __tta_peek(scanner)) == ' ' || (next >= '\t' && next <= '\r');)
        scanner_take(scanner);
}
