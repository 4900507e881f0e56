/* On a machine that loads only words, neighbours are read by one load, which a store to either must precede. */
#include <stdio.h>

struct { _Alignas(4) short before; char pair[2]; } first;
struct { _Alignas(4) char pair[2]; short after; } second;
volatile int one = 1, seven = 7;

__attribute__((noinline)) int read_first(unsigned index, int x)
{
    first.pair[index & 1] = x * x * x;
    return first.before * x + first.pair[1];
}

__attribute__((noinline)) int read_second(unsigned index, int x)
{
    second.pair[index & 1] = x * x * x;
    return second.after * x + second.pair[1];
}

int main(void)
{
    first.before = second.after = one;
    putchar(read_first(one, seven)), putchar(read_second(one, seven));
}
