/* Paints a small JPEG file for decode.c to decode: gradients, a disc and a chequered corner. It runs on the
 * host. */
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

enum { WIDTH = 96, HEIGHT = 64, RADIUS = 20, QUALITY = 85 };

int main(int count, char **arguments)
{
    static unsigned char pixels[HEIGHT][WIDTH][3];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            int across = x - WIDTH / 2, down = y - HEIGHT / 2;
            int is_disc = across * across + down * down < RADIUS * RADIUS;
            int is_square = x < WIDTH / 4 && y < HEIGHT / 2 && (x / 3 + y / 3) % 2;
            pixels[y][x][0] = is_disc ? 250 : 255 * x / WIDTH;
            pixels[y][x][1] = is_square ? 240 : 255 * y / HEIGHT;
            pixels[y][x][2] = is_disc ? 30 : 160;
        }
    return count != 2 || !stbi_write_jpg(arguments[1], WIDTH, HEIGHT, 3, pixels, QUALITY);
}
