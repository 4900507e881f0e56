/* Draws the Mandelbrot set. Compare its cycles on a machine with a float unit (dsp6) and on one without
 * (small3). */
#include <stdio.h>

enum { COLUMNS = 48, ROWS = 17 };

static const char shades[] = " .,:;=+*%#";

/* How many steps the point takes to leave the circle of radius two, up to the last shade. */
static int escape_time(float real, float imaginary)
{
    float x = real, y = imaginary;
    int steps = 0;
    while (steps < 2 * ((int)sizeof shades - 2) && x * x + y * y <= 4) {
        float next_x = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next_x;
        steps++;
    }
    return steps;
}

int main(void)
{
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++)
            putchar(shades[escape_time(column * 0.0625f - 2.125f, row * 0.125f - 1) / 2]);
        putchar('\n');
    }
    return 0;
}
