/* The JPEG format. */
#define STBI_ONLY_JPEG
#include "images.h"

int main(void)
{
    static File file;
    /* Up to 90, the colours are subsampled. */
    for (int quality = 60; quality < 100; quality += 35) {
        stbi_write_jpg_to_func(append, &file, WIDTH, HEIGHT, CHANNELS, picture(), quality);
        decode("jpeg", &file, CHANNELS);
    }
}
