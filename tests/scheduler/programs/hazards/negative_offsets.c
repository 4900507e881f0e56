/* Negative numbers from loads of each size, as indices; and constant offsets of either sign. */
#include <stdio.h>

volatile signed char byte = -1;
volatile short half = -2;
volatile int word = -3;
int table[2000] = {'a', 'b', 'c', 'd', 'e', 'f', [1504] = 'z'};
int *volatile middle = table + 4;

int main(void)
{
    putchar(middle[byte]), putchar(middle[half]), putchar(middle[word]);
    putchar(middle[-4]), putchar(middle[1]), putchar(middle[1500]);
    middle[-3] = 'x';
    putchar(((volatile int *)table)[1]);
}
