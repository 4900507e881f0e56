/* What the parts of printf share. */
#ifndef CORE_FORMAT_H
#define CORE_FORMAT_H
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Sink {
    char *buffer; /* NULL: standard output, if `room` is not 0 */
    size_t room;  /* characters that still fit */
    int count;
    bool drains; /* through __tta_drain_sink when it is full */
} Sink;
/* A hook, as in hooks.h. */
extern void (*__tta_drain_sink)(Sink *sink);

typedef struct {
    bool left, zeros, alternate;
    char sign; /* of a number that is not negative, or 0 */
    int width, precision;
    int size_bytes;
} Conversion;

/* Returns the count of characters, or -1 for a wide one that has no byte. The compiler reads the formats that
 * come here, and knows them as the second parameter. */
int __tta_format(Sink *sink, const char *format, va_list arguments);
void __tta_put(Sink *sink, char character);
void __tta_repeat(Sink *sink, char character, int count);
/* Writes what comes before `length` characters, after the prefix and `zeros` zeros. Returns how many spaces
 * must follow them. */
int __tta_open_field(Sink *sink, const Conversion *conversion, const char *prefix, int zeros, int length);
/* Takes the bits of a 64-bit double. */
void __tta_format_real(Sink *sink, Conversion *conversion, char letter, uint64_t bits);

#define UNWRAP(...) __VA_ARGS__
#define DEFINE_WITH_DOTS(Result, name, parameters, callee, arguments)                                        \
    Result name(UNWRAP parameters const char *format, ...)                                                   \
    {                                                                                                        \
        va_list list;                                                                                        \
        va_start(list, format);                                                                              \
        Result result = callee(UNWRAP arguments format, list);                                               \
        va_end(list);                                                                                        \
        return result;                                                                                       \
    }
#define DEFINE_WITH_LIST(Result, name, parameters, callee, arguments)                                        \
    Result name(UNWRAP parameters const char *format, va_list list)                                          \
    {                                                                                                        \
        return callee(UNWRAP arguments format, list);                                                        \
    }
#define DEFINE_REENTRANT(Result, name, callee, arguments, ...)                                               \
    DEFINE_WITH_DOTS(Result, _##name##_r, (struct _reent * state, __VA_ARGS__), callee, arguments)           \
    DEFINE_WITH_LIST(Result, _v##name##_r, (struct _reent * state, __VA_ARGS__), callee, arguments)
/* Given vsnprintf, say, defines snprintf and newlib's other names for the two. Both lists are in parentheses,
 * and hold what comes before the format, with a comma after each. */
#define DEFINE_FAMILY(Result, prefix, verb, parameters, arguments)                                           \
    DEFINE_WITH_DOTS(Result, prefix##verb, parameters, v##prefix##verb, arguments)                           \
    DEFINE_WITH_DOTS(Result, prefix##i##verb, parameters, v##prefix##verb, arguments)                        \
    DEFINE_WITH_LIST(Result, v##prefix##i##verb, parameters, v##prefix##verb, arguments)                     \
    DEFINE_REENTRANT(Result, prefix##verb, v##prefix##verb, arguments, UNWRAP parameters)                    \
    DEFINE_REENTRANT(Result, prefix##i##verb, v##prefix##verb, arguments, UNWRAP parameters)
#endif
