/* stb_truetype draws letters of DejaVu Sans Mono. */
#define STB_TRUETYPE_IMPLEMENTATION
#define STBTT_STATIC
#include "report.h"
#include <stb/stb_truetype.h>

static const uint8_t font_file[] = {
#embed "/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf"
};

int main(void)
{
    static const int letters[] = {'g', 'R', '&', 0xC5};
    stbtt_fontinfo font;
    if (!stbtt_InitFont(&font, font_file, 0))
        return 1;
    for (int index = 0; index < 4; index++) {
        int width, height;
        float scale = stbtt_ScaleForPixelHeight(&font, 14 + 5 * index);
        uint8_t *pixels = stbtt_GetCodepointBitmap(&font, 0, scale, letters[index], &width, &height, NULL, NULL);
        report("glyph", pixels, width * height);
        stbtt_FreeBitmap(pixels, NULL);
    }
}
