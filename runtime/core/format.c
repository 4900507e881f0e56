/* printf and its kin without floats, in a small part of the code that newlib's need. The compiler sends every
 * call that passes no float here. It needs no multiplier, divider or heap. */
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <ttaruntime.h>

typedef struct {
    char *buffer; /* NULL: standard output, if `room` is not 0 */
    size_t room;  /* characters that still fit */
    int count;
} Sink;

typedef struct {
    bool left, zeros, alternate;
    char sign; /* of a number that is not negative, or 0 */
    int width, precision;
    int size_bytes;
} Conversion;

__attribute__((noinline)) static void put(Sink *sink, char character)
{
    sink->count++;
    if (sink->room == 0)
        return;
    sink->room--;
    if (sink->buffer)
        *sink->buffer++ = character;
    else if (TTA_HAS(stdout))
        (putchar)(character);
}

__attribute__((noinline)) static void repeat(Sink *sink, char character, int count)
{
    for (; count > 0; count--)
        put(sink, character);
}

/* Writes the prefix, `zeros` zeros and the text, padded to the conversion's width. */
static void put_field(Sink *sink, const Conversion *conversion, const char *prefix, int zeros,
                      const char *text, int length)
{
    int padding = conversion->width - zeros - length - (prefix[0] != 0) - (prefix[0] && prefix[1]);
    if (!conversion->left && conversion->zeros)
        zeros += padding > 0 ? padding : 0;
    else if (!conversion->left)
        repeat(sink, ' ', padding);
    for (; *prefix; prefix++)
        put(sink, *prefix);
    repeat(sink, '0', zeros);
    for (int i = 0; i < length; i++)
        put(sink, text[i]);
    if (conversion->left)
        repeat(sink, ' ', padding);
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

static void convert(Sink *sink, Conversion *conversion, char letter, va_list *arguments)
{
    char digits[22], prefix[3] = {0};
    const char *text = digits;
    int length = 1, zeros = 0;
    bool is_signed = letter == 'd' || letter == 'i';
    if (letter == 's') {
        text = va_arg(*arguments, const char *);
        text = text ? text : "(null)";
        for (length = 0; length != conversion->precision && text[length];)
            length++;
    } else if (is_signed || letter == 'u' || letter == 'o' || letter == 'x' || letter == 'X' ||
               letter == 'p') {
        uint64_t value =
            next_integer(arguments, letter == 'p' ? sizeof(void *) : conversion->size_bytes, is_signed);
        if (is_signed && (int64_t)value < 0)
            prefix[0] = '-', value = -value;
        else if (is_signed)
            prefix[0] = conversion->sign;
        else if (letter == 'p' || (conversion->alternate && value && (letter == 'x' || letter == 'X')))
            prefix[0] = '0', prefix[1] = letter == 'X' ? 'X' : 'x';
        text = write_digits(digits + sizeof digits, value, letter);
        length = (int)(digits + sizeof digits - text);
        int least = conversion->precision < 0 ? 1 : conversion->precision;
        zeros = least > length ? least - length : letter == 'o' && conversion->alternate;
        conversion->zeros &= conversion->precision < 0;
    } else if (letter == 'n') {
        store_count(va_arg(*arguments, void *), conversion->size_bytes, sink->count);
        return;
    } else {
        digits[0] = letter == 'c' ? (char)va_arg(*arguments, int) : letter;
    }
    put_field(sink, conversion, prefix, zeros, text, length);
}

static int read_number(const char **format, va_list *arguments)
{
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    int number = 0;
    for (; **format >= '0' && **format <= '9'; ++*format)
        number = number * 10 + **format - '0';
    return number;
}

/* Reads from after the % up to the conversion's letter. */
static const char *read_conversion(const char *format, Conversion *conversion, va_list *arguments)
{
    *conversion = (Conversion){.precision = -1, .size_bytes = sizeof(int)};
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
    for (;; format++) {
        if (*format == 'h')
            conversion->size_bytes >>= 1;
        else if (*format == 'j' || (*format == 'l' && format[-1] == 'l'))
            conversion->size_bytes = sizeof(long long);
        else if (*format == 'l' || *format == 'z' || *format == 't')
            conversion->size_bytes = sizeof(long);
        else
            return format;
    }
}

/* Ends a buffer with a NUL, for which `room` leaves a place. */
__attribute__((noinline)) static int print(char *buffer, size_t room, const char *format, va_list arguments)
{
    Sink sink = {buffer, room, 0};
    for (; *format; format++) {
        if (*format != '%') {
            put(&sink, *format);
            continue;
        }
        Conversion conversion;
        format = read_conversion(format + 1, &conversion, &arguments);
        if (!*format)
            break;
        convert(&sink, &conversion, *format, &arguments);
    }
    if (sink.buffer)
        *sink.buffer = 0;
    return sink.count;
}

int viprintf(const char *format, va_list arguments)
{
    /* So that a machine that cannot print is refused, as it is for putchar. */
    if (!TTA_HAS(stdout))
        (putchar)(0);
    return print(NULL, SIZE_MAX, format, arguments);
}

int vsniprintf(char *buffer, size_t size, const char *format, va_list arguments)
{
    return size ? print(buffer, size - 1, format, arguments) : print(NULL, 0, format, arguments);
}

int vsiprintf(char *buffer, const char *format, va_list arguments)
{
    return print(buffer, SIZE_MAX, format, arguments);
}

#define WITH_ARGUMENTS(call)                                                                                 \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    int count = call;                                                                                        \
    va_end(arguments);                                                                                       \
    return count

int iprintf(const char *format, ...)
{
    WITH_ARGUMENTS(viprintf(format, arguments));
}

int sniprintf(char *buffer, size_t size, const char *format, ...)
{
    WITH_ARGUMENTS(vsniprintf(buffer, size, format, arguments));
}

int siprintf(char *buffer, const char *format, ...)
{
    WITH_ARGUMENTS(vsiprintf(buffer, format, arguments));
}
