/* The sieve of Eratosthenes: prints how many primes lie below 10000, and the last ten. */
#include <stdbool.h>
#include <stdio.h>

enum { LIMIT = 10000, SHOWN = 10 };

static bool is_composite[LIMIT];

int main(void)
{
    for (int n = 2; n * n < LIMIT; n++) {
        if (is_composite[n])
            continue;
        for (int multiple = n * n; multiple < LIMIT; multiple += n)
            is_composite[multiple] = true;
    }

    int count = 0;
    for (int n = 2; n < LIMIT; n++)
        count += !is_composite[n];
    printf("%d primes below %d; the largest are", count, LIMIT);

    for (int n = LIMIT - 1, shown = 0; shown < SHOWN; n--) {
        if (!is_composite[n]) {
            printf(" %d", n);
            shown++;
        }
    }
    putchar('\n');
    return 0;
}
