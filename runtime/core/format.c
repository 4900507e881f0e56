/* The formats of printf. It needs no multiplier, divider or heap, and a program carries the conversions of
 * floats, and the rare ones, only if it can reach them. */
#include "format.h"
#include "console.h"
#include <stdio.h>

#define HAS_RARE_FORMATS TTA_PROGRAM(prints_rare_formats)

void (*__tta_drain_sink)(Sink *sink);

__attribute__((noinline)) void __tta_put(Sink *sink, char character)
{
    sink->count++;
    if (sink->room == 0 && __tta_drain_sink && sink->drains)
        __tta_drain_sink(sink);
    if (sink->room == 0)
        return;
    sink->room--;
    if (sink->buffer)
        *sink->buffer++ = character;
    else if (HAS_CONSOLE)
        (putchar)(character);
}

__attribute__((noinline)) void __tta_repeat(Sink *sink, char character, int count)
{
    for (; count > 0; count--)
        __tta_put(sink, character);
}

int __tta_open_field(Sink *sink, const Conversion *conversion, const char *prefix, int zeros, int length)
{
    int padding = conversion->width - zeros - length;
    for (const char *each = prefix; *each; each++)
        padding--;
    if (!conversion->left && conversion->zeros)
        zeros += padding > 0 ? padding : 0;
    else if (!conversion->left)
        __tta_repeat(sink, ' ', padding);
    for (; *prefix; prefix++)
        __tta_put(sink, *prefix);
    __tta_repeat(sink, '0', zeros);
    return conversion->left ? padding : 0;
}

/* Divides by ten, as a sum of shifts that falls short by one at most, and returns the remainder. */
static unsigned take_decimal_digit(uint64_t *value)
{
    uint64_t quotient = (*value >> 1) + (*value >> 2);
    quotient += quotient >> 4;
    quotient += quotient >> 8;
    quotient += quotient >> 16;
    quotient = (quotient + (quotient >> 32)) >> 3;
    unsigned rest = (unsigned)*value - (unsigned)quotient * 10;
    *value = quotient + (rest > 9);
    return rest > 9 ? rest - 10 : rest;
}

/* Writes the digits backwards from `end`, none for zero, and returns the first. */
static char *write_digits(char *end, uint64_t value, char letter)
{
    while (value) {
        unsigned digit;
        if (letter == 'o')
            digit = value & 7, value >>= 3;
        else if (letter == 'x' || letter == 'X' || letter == 'p')
            digit = value & 15, value >>= 4;
        else if (HAS_RARE_FORMATS && (letter == 'b' || letter == 'B'))
            digit = value & 1, value >>= 1;
        else
            digit = take_decimal_digit(&value);
        *--end = (char)(digit + (digit < 10 ? '0' : letter == 'X' ? 'A' - 10 : 'a' - 10));
    }
    return end;
}

static uint64_t next_integer(va_list *arguments, int size_bytes, bool is_signed)
{
    if (size_bytes == 8)
        return va_arg(*arguments, uint64_t);
    unsigned value = va_arg(*arguments, unsigned);
    unsigned top = size_bytes == 1 ? 0x80 : size_bytes == 2 ? 0x8000 : 0x80000000;
    value &= top + top - 1;
    return is_signed ? (uint64_t)(int)((value ^ top) - top) : value;
}

static void store_count(void *target, int size_bytes, int count)
{
    if (size_bytes == 1)
        *(char *)target = (char)count;
    else if (size_bytes == 2)
        *(short *)target = (short)count;
    else if (size_bytes == 4)
        *(int *)target = count;
    else
        *(long long *)target = count;
}

static bool is_real(char letter)
{
    char lower = (char)(letter | ('a' - 'A'));
    return lower == 'a' || (lower >= 'e' && lower <= 'g');
}

static uint64_t next_real(va_list *arguments)
{
#if __SIZEOF_DOUBLE__ == 4
    uint64_t __extendsfdf2(float value);
    return __extendsfdf2(va_arg(*arguments, double));
#else
    return (union {
               double value;
               uint64_t bits;
           }){.value = va_arg(*arguments, double)}
        .bits;
#endif
}

/* In the "C" locale, a wide character is a byte or an error. */
static bool put_wide(Sink *sink, const Conversion *conversion, bool is_string, va_list *arguments)
{
    wchar_t single = is_string ? 0 : (wchar_t)va_arg(*arguments, int);
    const wchar_t *text = is_string ? va_arg(*arguments, const wchar_t *) : &single;
    text = text ? text : L"(null)";
    int length = 0;
    for (; is_string ? length != conversion->precision && text[length] : !length; length++)
        if ((uint32_t)text[length] > UINT8_MAX)
            return false;
    int spaces = __tta_open_field(sink, conversion, "", 0, length);
    for (int i = 0; i < length; i++)
        __tta_put(sink, (char)text[i]);
    __tta_repeat(sink, ' ', spaces);
    return true;
}

static void convert(Sink *sink, Conversion *conversion, char letter, va_list *arguments)
{
    char digits[64], prefix[3] = {0};
    const char *text = digits;
    int length = 1, zeros = 0;
    bool is_signed = letter == 'd' || letter == 'i';
    bool has_base = letter == 'x' || letter == 'X' || (HAS_RARE_FORMATS && (letter == 'b' || letter == 'B'));
    if (letter == 's') {
        text = va_arg(*arguments, const char *);
        text = text ? text : "(null)";
        for (length = 0; length != conversion->precision && text[length];)
            length++;
    } else if (is_signed || has_base || letter == 'u' || letter == 'o' || letter == 'p') {
        uint64_t value =
            next_integer(arguments, letter == 'p' ? (int)sizeof(void *) : conversion->size_bytes, is_signed);
        if (is_signed && (int64_t)value < 0)
            prefix[0] = '-', value = -value;
        else if (is_signed)
            prefix[0] = conversion->sign;
        else if (letter == 'p' || (conversion->alternate && value && has_base))
            prefix[0] = '0', prefix[1] = has_base ? letter : 'x';
        text = write_digits(digits + sizeof digits, value, letter);
        length = (int)(digits + sizeof digits - text);
        int least = conversion->precision < 0 ? 1 : conversion->precision;
        zeros = least > length ? least - length : letter == 'o' && conversion->alternate;
        conversion->zeros &= conversion->precision < 0;
    } else if (letter == 'n') {
        store_count(va_arg(*arguments, void *), conversion->size_bytes, sink->count);
        return;
    } else if (TTA_PROGRAM(prints_floats) && is_real(letter)) {
        __tta_format_real(sink, conversion, letter, next_real(arguments));
        return;
    } else {
        digits[0] = letter == 'c' ? (char)va_arg(*arguments, int) : letter;
    }
    int spaces = __tta_open_field(sink, conversion, prefix, zeros, length);
    for (int i = 0; i < length; i++)
        __tta_put(sink, text[i]);
    __tta_repeat(sink, ' ', spaces);
}

static int read_digits(const char **format)
{
    int number = 0;
    for (; **format >= '0' && **format <= '9'; ++*format)
        number = number * 10 + **format - '0';
    return number;
}

/* Reads the 2$ of %2$d or *2$. Returns 0 if there is none. */
static int read_position(const char **format)
{
    const char *end = *format;
    int position = read_digits(&end);
    if (*end != '$')
        return 0;
    *format = end + 1;
    return position;
}

static const char *read_size(const char *format, int *size_bytes)
{
    for (*size_bytes = sizeof(int);; format++) {
        if (*format == 'h')
            *size_bytes >>= 1;
        else if (*format == 'j' || *format == 'L' || *format == 'q' || (*format == 'l' && format[-1] == 'l'))
            *size_bytes = sizeof(long long);
        else if (*format == 'l' || *format == 'z' || *format == 't')
            *size_bytes = sizeof(long);
        else
            return format;
    }
}

/* Steps over one argument, whose type only the conversion that names its position can tell. */
static void skip_argument(const char *format, int position, va_list *arguments)
{
    while (*format) {
        if (*format++ != '%')
            continue;
        int found = read_position(&format), size_bytes;
        while (*format >= ' ' && *format <= '9' && *format != '%')
            format++;
        format = read_size(format, &size_bytes);
        if (found == position && is_real(*format)) {
            va_arg(*arguments, double);
            return;
        }
        if (found == position && size_bytes == sizeof(long long) && *format != 'n') {
            va_arg(*arguments, long long);
            return;
        }
        format += *format != 0;
    }
    va_arg(*arguments, void *);
}

typedef struct {
    const char *format; /* all of it */
    va_list all, rest;
} Arguments;

/* Makes the argument at that position the next, unless the position is 0. */
static void seek(Arguments *arguments, int position)
{
    if (!position)
        return;
    va_end(arguments->rest);
    va_copy(arguments->rest, arguments->all);
    for (int earlier = 1; earlier < position; earlier++)
        skip_argument(arguments->format, earlier, &arguments->rest);
}

static int read_number(const char **format, Arguments *arguments)
{
    if (**format != '*')
        return read_digits(format);
    ++*format;
    if (HAS_RARE_FORMATS)
        seek(arguments, read_position(format));
    return va_arg(arguments->rest, int);
}

/* Reads from after the % up to the conversion's letter, and makes its argument the next. */
static const char *read_conversion(const char *format, Conversion *conversion, Arguments *arguments)
{
    *conversion = (Conversion){.precision = -1};
    int position = HAS_RARE_FORMATS ? read_position(&format) : 0;
    for (;; format++) {
        if (*format == '-')
            conversion->left = true;
        else if (*format == '0')
            conversion->zeros = true;
        else if (*format == '#')
            conversion->alternate = true;
        else if (*format == '+' || *format == ' ')
            conversion->sign = conversion->sign == '+' ? '+' : *format;
        else if (*format != '\'')
            break;
    }
    conversion->width = read_number(&format, arguments);
    if (conversion->width < 0)
        conversion->left = true, conversion->width = -conversion->width;
    if (*format == '.') {
        format++;
        conversion->precision = read_number(&format, arguments);
    }
    if (HAS_RARE_FORMATS)
        seek(arguments, position);
    return read_size(format, &conversion->size_bytes);
}

static bool is_wide(const char *letter)
{
    return *letter == 'S' || *letter == 'C' || (letter[-1] == 'l' && (*letter == 's' || *letter == 'c'));
}

__attribute__((noinline)) int __tta_format(Sink *sink, const char *format, va_list list)
{
    Arguments arguments = {.format = format};
    va_copy(arguments.all, list);
    va_copy(arguments.rest, list);
    bool is_right = true;
    for (; *format && is_right; format++) {
        if (*format != '%') {
            __tta_put(sink, *format);
            continue;
        }
        Conversion conversion;
        format = read_conversion(format + 1, &conversion, &arguments);
        if (!*format)
            break;
        if (HAS_RARE_FORMATS && is_wide(format))
            is_right = put_wide(sink, &conversion, *format == 's' || *format == 'S', &arguments.rest);
        else
            convert(sink, &conversion, *format, &arguments.rest);
    }
    va_end(arguments.rest);
    va_end(arguments.all);
    return is_right ? sink->count : -1;
}
