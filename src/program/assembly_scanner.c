#include "program/assembly_scanner.h"

#include "support/bits.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void scanner_refuse(Scanner *scanner, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Place place = {scanner->place.file, scanner->place.line ? scanner->place.line : scanner->at.line};
    refuse_list(&scanner->refusal, place, format, arguments);
}

void scanner_refuse_expecting(Scanner *scanner, const char *expected)
{
    unsigned char found = (unsigned char)scanner_peek(scanner);
    if (!found)
        scanner_refuse(scanner, "expected %s, but the text ends", expected);
    if (!isgraph(found))
        scanner_refuse(scanner, "expected %s, but found the byte 0x%02x; outside comments, write plain ASCII",
                       expected, found);
    int length = 0;
    while (length < 40 && isgraph((unsigned char)scanner->at.next[length]))
        length++;
    scanner_refuse(scanner, "expected %s, but found '%.*s'", expected, length, scanner->at.next);
}

char scanner_peek(Scanner *scanner)
{
    for (TextPosition *at = &scanner->at;; at->next++) {
        if (*at->next == '#')
            at->next += strcspn(at->next, "\r\n");
        if (!isspace((unsigned char)*at->next))
            return *at->next;
        at->line += *at->next == '\n' || (*at->next == '\r' && at->next[1] != '\n');
    }
}

bool scanner_accept(Scanner *scanner, const char *symbol)
{
    if (scanner_peek(scanner) != *symbol || strncmp(scanner->at.next, symbol, strlen(symbol)) != 0)
        return false;
    scanner->at.next += strlen(symbol);
    return true;
}

bool scanner_accept_attached(Scanner *scanner, char symbol)
{
    bool is_there = *scanner->at.next == symbol;
    scanner->at.next += is_there;
    return is_there;
}

void scanner_expect(Scanner *scanner, const char *symbol)
{
    if (!scanner_accept(scanner, symbol))
        scanner_refuse_expecting(scanner, arena_format(scanner->refusal.diagnostics->arena, "'%s'", symbol));
}

static bool accept_word(Scanner *scanner, Name *name, bool allows_colons)
{
    const char *start = scanner->at.next;
    if (!isalpha((unsigned char)*start) && *start != '_')
        return false;
    size_t length = 0;
    while (isalnum((unsigned char)start[length]) || start[length] == '_' ||
           (allows_colons && start[length] == ':'))
        if (++length > ASSEMBLY_NAME_LIMIT)
            scanner_refuse(scanner, "a name may have at most %d characters", ASSEMBLY_NAME_LIMIT);
    memcpy(name->text, start, length);
    name->text[length] = 0;
    scanner->at.next += length;
    return true;
}

bool scanner_accept_name(Scanner *scanner, Name *name)
{
    scanner_peek(scanner);
    return accept_word(scanner, name, false);
}

bool scanner_accept_attached_name(Scanner *scanner, Name *name)
{
    return accept_word(scanner, name, true);
}

void scanner_expect_name(Scanner *scanner, Name *name)
{
    if (!scanner_accept_name(scanner, name))
        scanner_refuse_expecting(scanner, "a name");
}

bool scanner_at_literal(Scanner *scanner)
{
    char first = scanner_peek(scanner);
    return isdigit((unsigned char)scanner->at.next[first == '+' || first == '-']);
}

uint64_t scanner_unsigned(Scanner *scanner, uint64_t most)
{
    scanner_peek(scanner);
    const char *digits = scanner->at.next;
    int prefix = digits[0] == '0' ? tolower((unsigned char)digits[1]) : 0;
    int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : 10;
    digits += base == 10 ? 0 : 2;
    char *end;
    errno = 0;
    uint64_t number = strtoull(digits, &end, base);
    if (!isxdigit((unsigned char)*digits) || end == digits || isalnum((unsigned char)*end) || *end == '_')
        scanner_refuse_expecting(scanner, "a number such as 65, 0x41 or 0b1000001");
    if (errno || number > most)
        scanner_refuse(scanner, "%.*s is too large; the most here is %" PRIu64,
                       (int)MIN(end - scanner->at.next, 40), scanner->at.next, most);
    scanner->at.next = end;
    return number;
}

Literal scanner_literal(Scanner *scanner)
{
    if (scanner_accept(scanner, "-")) {
        uint64_t size = scanner_unsigned(scanner, UINT64_C(1) << 63);
        return (Literal){-size, size != 0, true};
    }
    bool has_sign = scanner_accept(scanner, "+");
    return (Literal){scanner_unsigned(scanner, UINT64_MAX), false, has_sign};
}

uint32_t literal_length_bits(Literal literal)
{
    return bits_length(literal.is_negative ? ~literal.bits : literal.bits) +
           (literal.has_sign || literal.is_negative);
}

bool literal_fits(Literal literal, uint64_t width_bits)
{
    literal.has_sign = false;
    return literal_length_bits(literal) <= width_bits;
}
