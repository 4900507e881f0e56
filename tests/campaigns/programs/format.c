/* printf without floats, which has an implementation of its own. */
#include "check.h"
#include <limits.h>
#include <stddef.h>

int main(void)
{
    static const char *const formats[] = {"%d", "%5d", "%-5d|", "%05d", "%+d", "% d", "%.3d", "%8.3d", "%08.3d",
        "%.0d", "%u", "%x", "%#X", "%#08x", "%o", "%#o", "%#.0o", "%hhd", "%hhu", "%hd", "%hx", "%-+7i|"};
    static const int numbers[] = {0, 7, -42, 33000, INT_MAX, INT_MIN};
    for (int i = 0; i < COUNT(formats); i++) {
        for (int j = 0; j < COUNT(numbers); j++)
            mix(printf(formats[i], numbers[j])), putchar(' ');
        putchar('\n');
    }
    printf("%lld %llu %llx %d %jd\n", LLONG_MIN, ULLONG_MAX, 0x123456789abcdefULL, 1, (intmax_t)-9999999999);
    printf("%ld %zu %td\n", -5L, (size_t)6, (ptrdiff_t)-7);
    printf("[%s] [%6s] [%-6s] [%.2s] [%*.*s] [%*c] [%c] 100%%\n", "a", "bc", "de", "fgh", 5, 1, "ij", -3, 'k', 'l');

    char buffer[12];
    for (int size = 0; size < 12; size += 3) {
        memset(buffer, '#', sizeof buffer);
        mix(snprintf(buffer, unknown(size), "%d-%s", unknown(123), "xyz"));
        printf("%.12s\n", buffer);
    }
    int count;
    mix(sprintf(buffer, "%03d%n%c", unknown(4), &count, 'z')), mix(count);
    puts(buffer);
    report("counts");
    return 0;
}
