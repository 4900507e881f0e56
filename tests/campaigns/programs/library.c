/* The C library: strings, the heap, sorting, and conversions between numbers and text. */
#include "check.h"
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

static const char *volatile sentence = "Moves, not operations: 42 buses";

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

static void strings(void)
{
    char copy[64];
    strcat(strcpy(copy, sentence), "!");
    printf("%d %s %s %s\n", (int)strlen(copy), strchr(copy, 'n'), strrchr(copy, 'o'), strstr(copy, "42"));
    printf("%d %d %d\n", strcmp(copy, sentence) > 0, strncmp(copy, sentence, 9), (int)strcspn(copy, ":"));
    for (char *word = strtok(copy, " ,:"); word; word = strtok(NULL, " ,:"))
        printf("%c%d ", toupper(word[0]), !!isdigit(word[0]));
    fputs("\nthrough a stream, ", stdout);
    putchar('-');
    fprintf(stdout, " in %s\n", "order");
}

static void heap(void)
{
    int *items = calloc(unknown(5), sizeof *items), count = 5;
    for (; count < 60; count++) {
        void *litter = malloc(count);
        items = realloc(items, (count + 1) * sizeof *items);
        items[count] = random32() & 1023;
        free(litter);
    }
    int wanted = items[30];
    qsort(items, count, sizeof *items, compare);
    for (int i = 0; i < count; i++)
        mix(items[i]);
    mix(*(int *)bsearch(&wanted, items, count, sizeof *items, compare));
    free(items);
    void *volatile block = aligned_alloc(256, 256);
    mix((uintptr_t)block % 256);
    block = malloc(SIZE_MAX / 2 - unknown(100));
    mix(block == NULL);
    report("heap");
}

static void numbers(void)
{
    char *end;
    long long value = strtoll(" -0x7fffffffff0 rest", &end, 0);
    printf("%lld%s %d\n", value, end, atoi(sentence + 22));
    errno = 0;
    mix(strtoull("99999999999999999999", NULL, 10)), mix(errno == ERANGE);
    double third = strtod("3.3333333333333333e-1", NULL);
    printf("%f %.17g %10.3e %g %a\n", third, third, third * 1e100, 1e-5 * unknown(1), 1.5 * unknown(1));
    say("%d %.2f %s\n", 1, 2.675, "end");
    int whole;
    float real;
    char word[8];
    mix(sscanf("12 2.5 abc", "%d %f %7s", &whole, &real, word));
    printf("%d %g %s\n", whole, real, word);
    report("numbers");
}

static void farewell(void) { puts("quick"), fflush(stdout); }

int main(void)
{
    strings();
    heap();
    numbers();
    at_quick_exit(farewell);
    atexit(abort);
    quick_exit(0);
}
