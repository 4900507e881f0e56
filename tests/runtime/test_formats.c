/* printf, scanf and strtod, built for the host, against the host's own. */
#include "subject.h"

#undef TTA_HAS
#define TTA_HAS(operation) false
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "runtime/core/format.c"
#include "runtime/core/format_real.c"
#include "runtime/libc/scan.c"
#include "runtime/libc/scan_real.c"
#include "runtime/libc/scanner.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include <wchar.h>

#pragma GCC diagnostic ignored "-Wformat-nonliteral"
enum { TEXT_ROOM = 2400, TRIALS = 20000 };

static bool prints_alike(const char *format, ...)
{
    char ours[TEXT_ROOM], hosts[TEXT_ROOM];
    va_list arguments;
    va_start(arguments, format);
    Sink sink = {.buffer = ours, .room = sizeof ours - 1};
    int count = __tta_format(&sink, format, arguments);
    *sink.buffer = 0;
    int expected = vsnprintf(hosts, sizeof hosts, format, arguments);
    va_end(arguments);
    if (count == expected && (count < 0 || !strcmp(ours, hosts)))
        return true;
    printf("%s gives %d '%s', not %d '%s'\n", format, count, ours, expected, hosts);
    return false;
}

static double from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Any bits, or a short decimal, which is often a tie or all nines. */
static double random_real(Random *random)
{
    static const double SPECIAL[] = {0,   -0.0,    INFINITY, -NAN, NAN, 0x1p-1074, 0x1.fffffffffffffp1023,
                                     9.5, 999999.5};
    uint64_t choice = random_next(random);
    if (choice % 32 == 0)
        return SPECIAL[(choice >> 8) % (sizeof SPECIAL / sizeof *SPECIAL)];
    if (choice % 4 == 1)
        return from_bits(patterned_bits(random));
    double digits = choice % 4 == 2 ? (double)((choice >> 8) % 20000) : 99999 - (double)((choice >> 8) % 8);
    return ldexp(digits, -(int)(choice >> 32 & 7)) * pow(10, (int)(choice >> 40 & 15) - 8);
}

static void random_format(Random *random, char *format, const char *modifier, char letter)
{
    *format++ = '%';
    for (const char *flag = "-+ #0"; *flag; flag++)
        if (random_next(random) % 5 == 0)
            *format++ = *flag;
    if (random_next(random) % 2)
        format += sprintf(format, "%d", (int)(random_next(random) % 30 + 1));
    if (random_next(random) % 4)
        format += sprintf(format, ".%d", (int)(random_next(random) % (random_next(random) % 16 ? 20 : 1100)));
    sprintf(format, "%s%c|", modifier, letter);
}

static void printed_numbers(void)
{
    static const char *const SIZES[] = {"hh", "h", "", "l", "ll", "j", "z", "t"};
    Random random = {1};
    char format[32];
    for (int trial = 0; trial < TRIALS; trial++) {
        char letter = "aAeEfFgG"[trial % 8];
        random_format(&random, format, "", letter);
        /* glibc drops the zeros of %#g where rounding adds a digit, against the standard. */
        if (!strchr(format, '#') || (letter | ' ') != 'g')
            CU_ASSERT_FATAL(prints_alike(format, random_real(&random)));
        random_format(&random, format, SIZES[trial % 8], "diouxXb"[trial % 7]);
        CU_ASSERT_FATAL(prints_alike(format, patterned_bits(&random)));
    }
    CU_ASSERT(prints_alike("%#g %#.3g %#.0g %#g %#G", 1.5, 100.0, 0.0, 1e-7, 123456789.0));
}

static void rare_formats(void)
{
    CU_ASSERT(prints_alike("%2$d %1$d %2$x %%", 1, 20));
    CU_ASSERT(prints_alike("%4$s %3$*1$.*5$f %2$lld %%1$ %6$c", 9, 1LL << 40, 2.5, "four", 2, 'x'));
    CU_ASSERT(
        prints_alike("[%ls] [%6.2ls] [%-4lc] [%S] [%C]", L"wide", L"wide", (wint_t)'c', L"s", (wint_t)'C'));
    CU_ASSERT(prints_alike("%ls", L"\x20ac"));
    CU_ASSERT(prints_alike("%*d|%.*f|%-*s|", -4, 1, -1, 0.5, 3, "a"));
}

static bool converts_alike(const char *text)
{
    for (size_t size = sizeof(float); size <= sizeof(double); size *= 2) {
        Scanner scanner = __tta_scan_string(text);
        ScannedReal ours = __tta_scan_real(&scanner, size);
        char *end;
        uint64_t bits = 0;
        errno = 0;
        if (size == sizeof(float))
            memcpy(&bits, &(float){strtof(text, &end)}, size);
        else
            memcpy(&bits, &(double){strtod(text, &end)}, size);
        /* Whether a number that rounds to the least normal one has underflowed is the library's choice. */
        bool is_least = (bits << (65 - 8 * size)) == (size == sizeof(float) ? 1ULL << 56 : 1ULL << 53);
        if (ours.bits != bits || text + ours.end != end ||
            (ours.is_out_of_range != (errno == ERANGE) && !is_least)) {
            printf("'%s' in %zu bytes gives %#llx, not %#llx\n", text, size, (long long)ours.bits,
                   (long long)bits);
            return false;
        }
    }
    return true;
}

static void converted_texts(void)
{
    static const char *const TEXTS[] = {"",
                                        "-",
                                        "-.",
                                        ".e1",
                                        "1e",
                                        "1e+",
                                        "1.e-1x",
                                        "-0",
                                        "0x",
                                        "0x.",
                                        "0X.8P+1",
                                        "0x1p",
                                        "in",
                                        "INF",
                                        "-infinit",
                                        "infinity",
                                        "nan",
                                        "-nan(",
                                        "nan()",
                                        "1e99999999999",
                                        "0e99999",
                                        "1e-99999999999",
                                        "0x1p99999999999",
                                        "0x1p-99999999999",
                                        "0x1.8p-1075",
                                        "0x1p-1075",
                                        "2.4703282292062327e-324",
                                        "2.4703282292062328e-324",
                                        "1.7976931348623158e308",
                                        "1.7976931348623159e308",
                                        "0x0.00000000000000000000000123456789abcdef01p90",
                                        "0x1.00000000000008000000000001",
                                        "000123.4.5",
                                        "1.00000005960464477539062500001"};
    for (size_t index = 0; index < sizeof TEXTS / sizeof *TEXTS; index++)
        CU_ASSERT(converts_alike(TEXTS[index]));
    Random random = {2};
    char text[TEXT_ROOM];
    for (int trial = 0; trial < TRIALS / 4; trial++) {
        double value = fabs(random_real(&random));
        snprintf(text, sizeof text, trial % 4 ? "%.*g" : "%.*a", trial % 23, value);
        CU_ASSERT_FATAL(converts_alike(text));
        /* Exactly halfway between two neighbours, and the least bit to either side. */
        long double low = trial % 2 ? value : (float)value,
                    high = trial % 2 ? nextafter(value, INFINITY) : nextafterf((float)value, INFINITY);
        if (trial % 5 || !isfinite(high))
            continue;
        snprintf(text, sizeof text, "%.900Le", (low + high) / 2);
        CU_ASSERT_FATAL(converts_alike(text));
        char *last = strchr(text, 'e') - 1;
        *last = '1';
        CU_ASSERT_FATAL(converts_alike(text));
        for (*last = '0'; *last == '0'; last--)
            *last = '9';
        *last = (char)(*last - (*last != '.'));
        CU_ASSERT_FATAL(converts_alike(text));
    }
}

static int scan_text_with(const char *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Scanner scanner = __tta_scan_string(text);
    int count = __tta_scan(&scanner, format, arguments);
    va_end(arguments);
    return count;
}

static void scanned_texts(void)
{
    static const char *const FORMATS[] = {"%d%n",    "%i %i",   "%3d%hhd",        "%hu,%lx", "%o%s",
                                          "%llu%zu", "%lld %c", "%f%lf",          "%4la%n",  "%*d %g",
                                          "%2c%s",   "%ls %lc", "%[0-9a-c]%[^ ]", "%[]-]%n", "%[^]x]%3s",
                                          " %%%d",   "x%d",     "%2$d %1$s",      "%n %c",   "%p"};
    static const char *const TEXTS[] = {"",
                                        " ",
                                        "12",
                                        "-12 0x1f",
                                        "017 -8",
                                        "+5,ff",
                                        "12345678",
                                        "99999999999999999999 1",
                                        "-99999999999999999999 z",
                                        "0x1.8p1 -2.5e-3",
                                        "inf nan",
                                        "abc9 def",
                                        "]-] x",
                                        "% 7",
                                        "x",
                                        "x 3",
                                        "-",
                                        "0 0"};
    for (size_t format = 0; format < sizeof FORMATS / sizeof *FORMATS; format++)
        for (size_t text = 0; text < sizeof TEXTS / sizeof *TEXTS; text++) {
            long long ours[2][32] = {0}, hosts[2][32] = {0};
            int count = scan_text_with(TEXTS[text], FORMATS[format], ours[0], ours[1]);
            int expected = sscanf(TEXTS[text], FORMATS[format], hosts[0], hosts[1]);
            if (count != expected || memcmp(ours, hosts, sizeof ours) != 0) {
                printf("'%s' by '%s' gives %d, and the host %d\n", TEXTS[text], FORMATS[format], count,
                       expected);
                CU_FAIL("the result is not the host's");
            }
        }
    /* C11, 7.21.6.2, example 3. */
    float real;
    CU_ASSERT_EQUAL(scan_text_with("100ergs", "%f", &real), 0);
    char *word = NULL;
    CU_ASSERT_EQUAL_FATAL(
        scan_text_with(" a-word-that-outgrows-its-first-block-of-memory rest", "%ms", &word), 1);
    CU_ASSERT_STRING_EQUAL(word, "a-word-that-outgrows-its-first-block-of-memory");
    free(word);
}

int main(void)
{
    return UNIT_RUN(UNIT(printed_numbers), UNIT(rare_formats), UNIT(converted_texts), UNIT(scanned_texts));
}
