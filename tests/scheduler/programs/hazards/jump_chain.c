/* Branches in one another's delay slots, whose destinations begin in those slots too. */
#include <stdio.h>
volatile unsigned sink;
__attribute__((noinline)) unsigned classify(unsigned x, unsigned y)
{
    if (x > 1072483532)
        return sink = y + 1;
    if (x < 173460419)
        return sink = sink ^ y;
    if (y > 972936132)
        return sink = 3, x;
    if (y < 72936132)
        return sink = 4, sink = y;
    if (x & 64)
        return sink = x - y, sink = 5;
    return sink = 6, sink = 7;
}
int main(void)
{
    for (unsigned i = 0; i < 64; i++)
        putchar('a' + classify(i % 8 * 160000037, i / 8 * 150000001) % 26);
}
