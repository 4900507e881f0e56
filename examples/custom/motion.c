/* Motion estimation: finds where a block of one frame has moved to in the next. It is plain C, so it runs on
 * any machine; on one with the operation SAD of video.opp, the compiler uses that. See
 * docs/custom-operations.md. */
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 32, BLOCK = 16 };

static unsigned char before[SIZE][SIZE], after[SIZE][SIZE];
static volatile unsigned seed = 1;

static int distance(int top, int left)
{
    int sum = 0;
    for (int y = 0; y < BLOCK; y++)
        for (int x = 0; x < BLOCK; x++)
            sum += abs(before[y][x] - after[top + y][left + x]);
    return sum;
}

int main(void)
{
    unsigned noise = seed;
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++) {
            noise = noise * 1664525 + 1013904223;
            before[y][x] = after[(y + 5) % SIZE][(x + 9) % SIZE] = noise >> 24;
        }

    int best = distance(0, 0), best_top = 0, best_left = 0;
    for (int top = 0; top < SIZE - BLOCK; top++)
        for (int left = 0; left < SIZE - BLOCK; left++) {
            int sum = distance(top, left);
            if (sum < best)
                best = sum, best_top = top, best_left = left;
        }
    printf("moved %d down and %d right\n", best_top, best_left);
    return 0;
}
