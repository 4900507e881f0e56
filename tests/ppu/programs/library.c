/* A static glibc program. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf place;

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

__attribute__((noinline)) static int descend(int depth)
{
    if (depth == 0)
        longjmp(place, 42);
    return printf("%d", descend(depth - 1));
}

static void farewell(void)
{
    puts("done");
}

int main(void)
{
    enum { COUNT = 500 };
    int *numbers = malloc(COUNT * sizeof *numbers);
    char *large = calloc(300000, 1);
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i * 7919 % 1009;
    qsort(numbers, COUNT, sizeof *numbers, compare);
    snprintf(large + 1, 99, "%5d|%-4x|%+ld|%s|%.3f|%g", numbers[9], numbers[499], -5000000000L, "text", 3.14159, 1e-10);
    printf("%s %zu %d\n", large + 1, strlen(large + 1), large[299999]);
    free(large);
    int result = setjmp(place);
    printf("setjmp gave %d after %d\n", result, numbers[3]);
    if (!result)
        descend(5);
    atexit(farewell);
    return 0;
}
