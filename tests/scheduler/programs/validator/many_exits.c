/* One region with so many exits that the later ones are proved from a checkpoint. Each exit is taken once. */
#include <stdio.h>

enum { EXITS = 40 };
static unsigned keys[EXITS], sums[EXITS];

#define STEP(n) if (from[n] == sum + (n)) return n; to[n] = sum; sum += from[n] * 3;
#define STEPS(n) STEP(n) STEP((n) + 1) STEP((n) + 2) STEP((n) + 3) STEP((n) + 4)

__attribute__((noinline)) unsigned search(const unsigned *from, unsigned *to)
{
    unsigned sum = 1;
    STEPS(0) STEPS(5) STEPS(10) STEPS(15) STEPS(20) STEPS(25) STEPS(30) STEPS(35)
    return sum;
}

int main(void)
{
    unsigned (*volatile call)(const unsigned *, unsigned *) = search;
    for (unsigned exit = 0; exit <= EXITS; exit++) {
        unsigned sum = 1;
        for (unsigned index = 0; index < EXITS; index++) {
            keys[index] = sum + index + (index != exit) * (exit + 1);
            sum += keys[index] * 3;
        }
        unsigned hash = call(keys, sums);
        for (unsigned index = 0; index < EXITS; index++)
            hash = hash * 31 + sums[index];
        putchar('a' + hash % 26);
    }
}
