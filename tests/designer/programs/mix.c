/* Short enough to compile often: multiplies, loads, and a chain of shifts that would pay as one operation. */
#include <stdio.h>

volatile unsigned seed = 12345;
static unsigned short samples[64];

int main(void)
{
    unsigned state = seed, sum = 0;
#pragma nounroll
    for (int round = 0; round < 8; round++) {
#pragma nounroll
        for (int i = 0; i < 64; i++) {
            state ^= state << 13; /* <b>scramble</b> & "store" */
            state ^= state >> 17;
            samples[i] = (unsigned short)state;
            sum += samples[(i * 5) & 63] * state;
        }
    }
#pragma nounroll
    for (int i = 0; i < 8; i++, sum >>= 4)
        putchar('a' + (sum & 15));
    putchar('\n');
    return 0;
}
