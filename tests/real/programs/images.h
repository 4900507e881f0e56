/* stb_image_write and stb_image: a picture is encoded in memory and decoded again. */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STB_IMAGE_WRITE_STATIC
#define STBI_NO_STDIO
#define STBI_WRITE_NO_STDIO
#define STBI_NO_SIMD
#define STBI_NO_LINEAR
#include "report.h"
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { WIDTH = 37, HEIGHT = 26, CHANNELS = 3 };

typedef struct {
    uint8_t bytes[8192];
    int length;
} File;

static void append(void *context, void *bytes, int length)
{
    File *file = context;
    memcpy(file->bytes + file->length, bytes, length);
    file->length += length;
}

static const uint8_t *picture(void)
{
    static uint8_t pixels[HEIGHT][WIDTH][CHANNELS];
    uint32_t seed = 7;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            pixels[y][x][0] = x < 9 ? 40 : x * 7;
            pixels[y][x][1] = (x / 6 ^ y / 5) & 1 ? 230 : y * 4;
            pixels[y][x][2] = y > 15 ? next_random(&seed) : 99;
        }
    return pixels[0][0];
}

/* Empties the file. */
static void decode(const char *format, File *file, int wanted_channels)
{
    int width, height, channels;
    report(format, file->bytes, file->length);
    uint8_t *pixels = stbi_load_from_memory(file->bytes, file->length, &width, &height, &channels, wanted_channels);
    if (!pixels)
        exit(1);
    report("decoded", pixels, width * height * wanted_channels);
    stbi_image_free(pixels);
    file->length = 0;
}
