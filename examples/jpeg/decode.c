/* Decodes a JPEG file into a PPM file, with stb_image as it is. */
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#include <stb_image.h>

#include <stdio.h>

enum { CHANNELS = 3 };

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("usage: decode PICTURE.jpg PICTURE.ppm\n", stderr);
        return 2;
    }
    int width, height;
    unsigned char *pixels = stbi_load(arguments[1], &width, &height, NULL, CHANNELS);
    if (!pixels) {
        fprintf(stderr, "%s: %s\n", arguments[1], stbi_failure_reason());
        return 1;
    }
    FILE *file = fopen(arguments[2], "wb");
    if (!file || fprintf(file, "P6\n%d %d\n255\n", width, height) < 0 ||
        fwrite(pixels, (size_t)width * CHANNELS, (size_t)height, file) != (size_t)height ||
        fclose(file) != 0) {
        perror(arguments[2]);
        return 1;
    }
    printf("%d by %d pixels\n", width, height);
    stbi_image_free(pixels);
    return 0;
}
