/* Long chains of selects whose conditions share their parts, or depend on earlier selects. A proof that takes
 * their cases one by one does not end. */
#include <stdio.h>

#define KEPT __attribute__((noinline))
static unsigned char bytes[160], lengths[256];
static volatile int count = 31;

/* Each condition compares a bit with the one before it. */
KEPT static unsigned count_runs(const unsigned char *row, int shift)
{
    unsigned char run = 0, previous = 0;
#pragma unroll 5
    for (int index = 0; index < 25; index++) {
        unsigned char bit = row[4 * index] >> shift & 1;
        if (bit == previous)
            lengths[run]++;
        else
            lengths[++run] = 1;
        previous = bit;
    }
    return run;
}

KEPT static unsigned count_changes(const unsigned char *row, int length)
{
    unsigned sum = 0, previous = 0;
#pragma unroll 8
    for (int index = 0; index < length; index++) {
        unsigned bit = row[index] & 1;
        sum = bit != previous ? sum * 3 : sum + index;
        previous = bit;
    }
    return sum;
}

/* The exit depends on all the selects. */
KEPT static unsigned zigzag(unsigned char x, unsigned char y, unsigned char rises, unsigned char sidesteps)
{
    do {
        if (sidesteps) {
            x--;
        } else if (y != (rises ? 0 : 24)) {
            x++;
            y += rises ? -1 : 1;
        } else {
            rises = !rises;
            if (--x == 6) {
                x--;
                y = 9;
            }
        }
        sidesteps = !sidesteps;
    } while (bytes[(x + y) & 127] & 7);
    return x << 8 | y;
}

KEPT static int clamp_sums(const unsigned char *row, int length)
{
    int level = 0, step = 1;
#pragma unroll 4
    for (int index = 0; index < length; index++) {
        level = row[index] > level ? level + step : level - step;
        step = (level > 90) ^ (step > 9) ? step + 3 : step >> 1;
        lengths[index] = (unsigned char)level;
    }
    return level;
}

/* Each condition looks into the selects of the trip before. */
KEPT static unsigned feed_back(const unsigned char *row, int length, unsigned a, unsigned b)
{
    unsigned c = a * 3, d = b + length;
#pragma unroll 8
    for (int index = 0; index < length; index++) {
        unsigned x = row[index];
        d = d & 1 ? c + a : c;
        b = x == 0 ? a : d + b;
        d = (x >> 6 & 1) == (x & 1) ? d : c + a;
        a = (d == 5) | (x >> 4 & 1) ? a + a : d;
    }
    return a + 3 * b + 7 * d;
}

int main(void)
{
    for (unsigned index = 0; index < sizeof bytes; index++)
        bytes[index] = (unsigned char)(index * index * 2654435761u >> 21);
    unsigned hash = count_runs(bytes + count, count & 3);
    hash = hash * 31 + count_changes(bytes + count, count);
    hash = hash * 31 + zigzag(count, count - 9, count & 1, count & 2);
    hash = hash * 31 + clamp_sums(bytes + count, count);
    hash = hash * 31 + feed_back(bytes + count, count, count + 1, count * 5);
    for (int index = 0; index < 32; index++)
        hash = hash * 31 + lengths[index];
    for (; hash; hash >>= 4)
        putchar('a' + (hash & 15));
}
