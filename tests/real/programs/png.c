/* The PNG format. */
#define STBI_ONLY_PNG
#include "images.h"

int main(void)
{
    static File file;
    stbi_write_png_to_func(append, &file, WIDTH, HEIGHT, CHANNELS, picture(), WIDTH * CHANNELS);
    decode("png", &file, CHANNELS);
}
