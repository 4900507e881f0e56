/* Right code whose proof is out of the ordinary. */
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))
static volatile double three = 3, tenth = 0.1;
static const char *volatile text = "::x;";
static char copy[8];

/* If the outer test fails once, it fails for ever, and its loop has no exit to prove it by. */
KEPT static int copy_colons(const char *from, char *to)
{
    for (int count = 0;;)
        if (*from == ':') {
            if (from[1] == 'x')
                return count;
            to[count++] = *from++;
        }
}

/* Comparisons of software doubles are made of selects, which each side of a branch simplifies in its own way. */
KEPT void count_steps(double pitch, int *steps)
{
    double note = 1;
    int count = 0;
    if (pitch > 0)
        pitch = -pitch;
    if (pitch <= note) {
        while (note > pitch) {
            note *= 4;
            if (++count > 9)
                break;
        }
    } else if (pitch != 1) {
        while (note < pitch) {
            note *= 0.5;
            if (++count > 9)
                abort();
        }
    }
    *steps = count;
}

int main(void)
{
    int steps;
    count_steps(three, &steps);
    putchar('a' + steps);
    count_steps(tenth, &steps);
    putchar('a' + steps);
    putchar('0' + copy_colons(text, copy));
}
