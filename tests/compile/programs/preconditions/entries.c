/* What a test before an inner loop shows says nothing about the next entry, which reads what this one wrote. */
#include <stdio.h>
#define APART __attribute__((noinline))
unsigned samples[100], *volatile start = samples + 40;
volatile int rows = 20;

/* The test for overlap folds, and the store sinks out of the loop. */
APART void filter(unsigned *p, int n)
{
    do {
        unsigned sum = 0;
#pragma nounroll
        for (int i = 0; i < 16; i++) {
            sum += p[-i];
            p[1] = (sum * sum + 1) * sum + 3;
        }
        p++;
    } while (--n);
}

int main(void)
{
    samples[40] = 1;
    filter(start, rows);
    printf("%u %u %u\n", samples[41], samples[42], samples[60]);
}
