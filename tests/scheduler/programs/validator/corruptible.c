/* A short run through pipelined loops that load what they stored, guarded accesses, branches and calls. */
#include <stdio.h>

static unsigned table[96], counts[16];
static unsigned char text[64];
static volatile unsigned seed = 2463534242U, lag = 3;

__attribute__((noinline)) static void fill(unsigned state)
{
    for (int i = 0; i < 96; i++) {
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
        table[i] = state;
        text[i % 64] = state >> 24;
    }
}

__attribute__((noinline)) static void recur(unsigned *to, const unsigned *from, int count)
{
#pragma nounroll
    for (int i = 0; i < count; i++)
        to[i] = from[i] * 5 + (from[i + 1] >> 3);
}

__attribute__((noinline)) static void lagged(int count)
{
#pragma nounroll
    for (int i = 5; i < count; i++)
        table[i] += table[i - 2] ^ table[i - 5] >> 1;
}

__attribute__((noinline)) static void tally(int count)
{
#pragma nounroll
    for (int i = 0; i < count; i++)
        if (text[i] & 16)
            counts[text[i] & 15] += table[i];
}

/* The state of this loop repeats only after three trips. */
__attribute__((noinline)) static void rotate(unsigned a, unsigned b, unsigned c, int count)
{
#pragma nounroll
    for (int i = 0; i < count; i++) {
        unsigned first = a;
        table[i] += a;
        a = b, b = c, c = first;
    }
}

__attribute__((noinline)) static void sort(unsigned char *items, int count)
{
    for (int i = 1; i < count; i++) {
        unsigned char item = items[i];
        int j = i;
        for (; j && items[j - 1] > item; j--)
            items[j] = items[j - 1];
        items[j] = item;
    }
}

__attribute__((noinline)) static unsigned fold(int first, int count)
{
    if (count == 1)
        return table[first] + text[first % 64] * first + counts[first % 16];
    return fold(first, count / 2) * 31 ^ fold(first + count / 2, count - count / 2);
}

int main(void)
{
    fill(seed);
    recur(table + lag, table, 30 * lag);
    lagged(32 * lag);
    tally(20 * lag);
    rotate(seed, lag, counts[1], 10 * lag);
    sort(text, 12 * lag);
    for (unsigned sum = fold(0, 32 * lag); sum; sum >>= 4)
        putchar("0123456789abcdef"[sum & 15]);
    putchar('\n');
    return 0;
}
