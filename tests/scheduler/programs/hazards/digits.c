/* On some machines, the head of this loop reads a port with no latch where it overlaps the code before it. */
#include <stdio.h>
volatile unsigned number = 0x1234567;

static __attribute__((noinline, cold)) void show(unsigned sum)
{
    for (; sum; sum >>= 4)
        putchar('a' + (sum & 15));
    putchar('\n');
}

int main(void)
{
    show(number);
    show(number & 8);
}
