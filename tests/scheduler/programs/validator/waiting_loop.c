/* The likely way round the loop only loads, so each of its unrolled trips ends in the same state. */
#include <stdio.h>

typedef unsigned long long Word;

static __attribute__((noinline)) Word slowly(Word *place)
{
    putchar('s');
    return ++*place;
}

__attribute__((noinline)) Word wait_for(int is_quick, Word *place, Word *wanted)
{
    Word seen;
    do
        seen = __builtin_expect_with_probability(is_quick, 1, 0.999999) ? *place : slowly(place);
    while (seen != *wanted);
    return seen;
}

Word a = 3, b = 5;
volatile int quick;
Word *volatile first = &a, *volatile second = &b;

int main(void)
{
    printf("%d\n", (int)wait_for(quick, first, second));
}
