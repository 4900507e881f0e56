/* The formats of scanf. An item that only begins like a number, such as "1e" or "0x", does not match. */
#include "errors.h"
#include "scanner.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    size_t position; /* of `%2$d`, or 0 */
    size_t width;    /* or 0 */
    bool discards, allocates;
    int longs; /* one less for each `h`, one more for each `l` */
    size_t size_bytes;
} Directive;

typedef enum { MATCHED, MISMATCHED, AT_END } Result;

static size_t read_count(const char **format)
{
    size_t count = 0;
    for (; **format >= '0' && **format <= '9'; ++*format)
        count = count * 10 + (size_t)(**format - '0');
    return count;
}

/* Reads from after the % up to the conversion's letter. */
static const char *read_directive(const char *format, Directive *directive)
{
    *directive = (Directive){.width = read_count(&format), .size_bytes = sizeof(int)};
    if (*format == '$')
        format++, directive->position = directive->width, directive->width = 0;
    for (; *format == '*' || *format == '\''; format++)
        directive->discards |= *format == '*';
    if (!directive->width)
        directive->width = read_count(&format);
    for (;; format++) {
        if (*format == 'm')
            directive->allocates = true;
        else if (*format == 'h')
            directive->size_bytes >>= 1, directive->longs--;
        else if (*format == 'l')
            directive->size_bytes = directive->longs++ ? sizeof(long long) : sizeof(long);
        else if (*format == 'L' || *format == 'q' || *format == 'j')
            directive->size_bytes = sizeof(long long), directive->longs = 2;
        else if (*format == 'z' || *format == 't')
            directive->size_bytes = sizeof(size_t);
        else
            return format;
    }
}

static void *find_target(const Directive *directive, va_list all, va_list *rest)
{
    if (directive->discards)
        return NULL;
    if (!directive->position)
        return va_arg(*rest, void *);
    va_list list;
    va_copy(list, all);
    void *target = NULL;
    for (size_t i = 0; i < directive->position; i++)
        target = va_arg(list, void *);
    va_end(list);
    return target;
}

static void store(void *target, size_t size_bytes, uint64_t value)
{
    if (!target)
        return;
    if (size_bytes == 1)
        *(unsigned char *)target = (unsigned char)value;
    else if (size_bytes == 2)
        *(uint16_t __attribute__((may_alias)) *)target = (uint16_t)value;
    else if (size_bytes == 4)
        *(uint32_t __attribute__((may_alias)) *)target = (uint32_t)value;
    else
        *(uint64_t __attribute__((may_alias)) *)target = value;
}

/* A number out of range gives the nearest of 64 bits, cut to the target. */
static Result scan_integer(Scanner *scanner, char letter, void *target, size_t size_bytes)
{
    bool is_signed = letter == 'd' || letter == 'i', overflows = false;
    int base = letter == 'o' ? 8 : letter == 'b' ? 2 : is_signed || letter == 'u' ? 10 : 16;
    bool is_negative = !__tta_accept(scanner, '+') && __tta_accept(scanner, '-');
    bool has_digits = __tta_accept(scanner, '0');
    if (has_digits && (base == 16 || letter == 'i') && __tta_accept(scanner, 'x'))
        base = 16, has_digits = false;
    else if (has_digits && base == 2 && __tta_accept(scanner, 'b'))
        has_digits = false;
    else if (has_digits && letter == 'i')
        base = 8;
    uint64_t value = 0;
    for (int digit; (digit = __tta_accept_digit(scanner, base)) >= 0; has_digits = true) {
        /* The top four bits are multiplied apart, so that the rest cannot wrap. */
        const uint64_t low_mask = UINT64_MAX >> 4;
        uint64_t low = (value & low_mask) * (unsigned)base + (unsigned)digit;
        unsigned top = (unsigned)(value >> 60) * (unsigned)base + (unsigned)(low >> 60);
        overflows |= top > 15;
        value = (uint64_t)top << 60 | (low & low_mask);
    }
    if (!has_digits)
        return MISMATCHED;
    uint64_t greatest = is_signed ? (uint64_t)INT64_MAX + is_negative : UINT64_MAX;
    if (overflows || value > greatest)
        value = greatest, is_negative &= is_signed, set_error(ERANGE);
    store(target, size_bytes, is_negative ? -value : value);
    return MATCHED;
}

static Result scan_real(Scanner *scanner, void *target, size_t size_bytes)
{
    ScannedReal real = __tta_scan_real(scanner, size_bytes);
    if (!real.end || real.end != scanner->taken)
        return MISMATCHED;
    if (real.is_out_of_range)
        set_error(ERANGE);
    store(target, size_bytes, real.bits);
    return MATCHED;
}

/* From the `[` to its `]`, or to the format's end. */
static const char *end_of_set(const char *set)
{
    set += 1 + (set[1] == '^');
    for (set += *set == ']'; *set && *set != ']';)
        set++;
    return set;
}

static bool is_wanted(const char *conversion, int character)
{
    if (*conversion == 'c' || *conversion == 'C')
        return true;
    if (*conversion != '[')
        return character != ' ' && (character < '\t' || character > '\r');
    bool negates = conversion[1] == '^';
    const unsigned char *first = (const unsigned char *)conversion + 1 + negates,
                        *end = (const unsigned char *)end_of_set(conversion);
    for (const unsigned char *at = first; at < end; at++) {
        bool is_range = *at == '-' && at != first && at + 1 < end && at[-1] <= at[1];
        if (is_range ? character >= at[-1] && character <= at[1] : character == *at)
            return !negates;
    }
    return negates;
}

/* Of %c, %s and %[. */
static Result scan_text(Scanner *scanner, const Directive *directive, const char *conversion, void *target)
{
    bool is_string = *conversion != 'c' && *conversion != 'C', allocates = directive->allocates && target;
    size_t unit = directive->longs > 0 || *conversion == 'C' || *conversion == 'S' ? sizeof(wchar_t) : 1;
    size_t size = 0, capacity = 0;
    char *text = allocates ? NULL : target;
    for (int next; (next = __tta_peek(scanner)) != SCANNER_END && is_wanted(conversion, next); size += unit) {
        if (allocates && size + unit >= capacity) {
            char *larger = realloc(text, capacity += capacity + 8 * sizeof(wchar_t));
            if (!larger) {
                free(text);
                return AT_END;
            }
            text = larger;
        }
        store(text ? text + size : NULL, unit, (unsigned)next);
        scanner_take(scanner);
    }
    if (!size)
        return MISMATCHED;
    if (is_string && text)
        store(text + size, unit, 0);
    if (allocates)
        *(char **)target = text;
    return MATCHED;
}

static Result scan_item(Scanner *scanner, const Directive *directive, const char *conversion, void *target)
{
    char letter = *conversion, lower = (char)(letter | ('a' - 'A'));
    if (lower != 'c' && letter != '[')
        __tta_skip_space(scanner);
    if (__tta_peek(scanner) == SCANNER_END)
        return AT_END;
    size_t width = directive->width ? directive->width : lower == 'c';
    if (width)
        scanner->limit = scanner->taken + width;
    Result result = MISMATCHED;
    if (lower == 'c' || lower == 's' || letter == '[')
        result = scan_text(scanner, directive, conversion, target);
    else if (lower == 'a' || (lower >= 'e' && lower <= 'g'))
        result = scan_real(scanner, target, directive->longs > 0 ? sizeof(double) : sizeof(float));
    else if (letter == 'p')
        result = scan_integer(scanner, letter, target, sizeof(void *));
    else if (lower == 'x' || letter == 'd' || letter == 'i' || letter == 'u' || letter == 'o' ||
             letter == 'b')
        result = scan_integer(scanner, letter, target, directive->size_bytes);
    scanner->limit = SIZE_MAX;
    return result;
}

static Result match_character(Scanner *scanner, char character)
{
    int next = __tta_peek(scanner);
    if (next != (unsigned char)character)
        return next == SCANNER_END ? AT_END : MISMATCHED;
    scanner_take(scanner);
    return MATCHED;
}

int __tta_scan(Scanner *scanner, const char *format, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    int count = 0;
    Result result = MATCHED;
    for (; *format && result == MATCHED; format++) {
        if (*format == ' ' || (*format >= '\t' && *format <= '\r')) {
            __tta_skip_space(scanner);
            continue;
        }
        if (*format != '%') {
            result = match_character(scanner, *format);
            continue;
        }
        Directive directive;
        const char *conversion = read_directive(format + 1, &directive);
        format = *conversion == '[' ? end_of_set(conversion) : conversion;
        if (!*format)
            break;
        if (*conversion == '%') {
            __tta_skip_space(scanner);
            result = match_character(scanner, '%');
        } else if (*conversion == 'n') {
            store(find_target(&directive, arguments, &rest), directive.size_bytes, scanner->taken);
        } else {
            result = scan_item(scanner, &directive, conversion, find_target(&directive, arguments, &rest));
            count += result == MATCHED && !directive.discards;
        }
    }
    va_end(rest);
    return result == AT_END && !count ? EOF : count;
}
