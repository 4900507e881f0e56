/* Draws three balls with the pixel shader ball.ll, and writes the picture as a PPM file:
 *
 *     llc-22 -mtriple=amdgcn-- -mcpu=bonaire -filetype=obj examples/shader/ball.ll -o ball.gcn.o
 *     ttacc -a machine-defs/dsp6.adf examples/shader/draw.c ball.gcn.o -o draw.tpef
 *     ttasim -a machine-defs/dsp6.adf -p draw.tpef > balls.ppm */
#include <stdio.h>
#include <string.h>
#include <ttaguest.h>

enum { WIDTH = 96, HEIGHT = 64 };

extern const tta_kernel ball;

static uint8_t pixels[HEIGHT * WIDTH][4];

static int draw_ball(tta_rectangle place, float red, float green, float blue)
{
    static const tta_input position = {.top_left = {-1, -1}, .top_right = {1, -1}, .bottom_left = {-1, 1}};
    uint32_t colour[3];
    memcpy(colour, (float[]){red, green, blue}, sizeof colour);
    for (int i = 0; i < 3; i++)
        colour[i] = tta_le32(colour[i]);
    return tta_draw(&ball, (tta_image){pixels[0], WIDTH, HEIGHT}, place, &position, 1, colour, sizeof colour);
}

int main(void)
{
    memset(pixels, 0xe0, sizeof pixels);
    if (draw_ball((tta_rectangle){4, 4, 52, 52}, 1, 0.25f, 0.25f) ||
        draw_ball((tta_rectangle){54, 6, 36, 36}, 0.25f, 0.5f, 1) ||
        draw_ball((tta_rectangle){40, 32, 28, 28}, 0.5f, 1, 0.25f))
        return 1;
    printf("P6\n%d %d\n255\n", WIDTH, HEIGHT);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        for (int channel = 0; channel < 3; channel++)
            putchar(pixels[i][channel]);
    return 0;
}
