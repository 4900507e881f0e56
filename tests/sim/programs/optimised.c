/* Globals that the optimiser takes apart, and functions that it inlines. */
#include <stdio.h>

static struct {
    int sum, unused, turns;
} totals;
static int is_done, never_read;
static const short weights[3] = {3, -5, 7};
int samples[64];
volatile int input = 64;

static inline int mix(int x)
{
    for (int round = 0; round < input; round++)
        x = (x ^ x >> 3) + 12345;
    return x & 255;
}

__attribute__((noinline)) static void add(int i)
{
    samples[i] = mix(i);
    totals.sum += samples[i / 2] * weights[1];
    totals.turns++;
    never_read = i;
    if (i == 40)
        is_done = 9;
}

int main(void)
{
    for (int i = 0; i < input && !is_done; i++)
        add(i);
    printf("%d %d %d\n", totals.sum, totals.turns, samples[7]);
    return 0;
}
