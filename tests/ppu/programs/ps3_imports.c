/* Imports of ps3.s: one by its name and one by its hash. */
#include <stdio.h>
#include <ttappu.h>

int greet(uint32_t text)
{
    for (; ppu_read8(text); text++)
        putchar(ppu_read8(text));
    return -2;
}

float ppu_import_0badcafe(float factor, int64_t number)
{
    return -factor * (float)(int)number;
}
