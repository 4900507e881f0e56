/* Draws `shader` into part of a grey image, and writes the image. Fails if a misuse is not refused. */
#include <stdio.h>
#include <string.h>
#include <ttaguest.h>

extern const tta_kernel shader;

int main(void)
{
    static uint8_t pixels[6][80][4];
    static const tta_input inputs[2] = {[1] = {{0, 0, 0.25f}, {0, 0, 0.75f}, {0, 0, 0.5f}}};
    tta_image image = {pixels[0][0], 80, 6};
    tta_rectangle place = {3, 1, 70, 4};
    memset(pixels, 7, sizeof pixels);
    if (tta_draw(&shader, image, (tta_rectangle){11, 0, 70, 4}, inputs, 2, NULL, 0) != TTA_LAUNCH_BAD_SIZE ||
        tta_draw(&shader, image, place, inputs, 1, NULL, 0) != TTA_LAUNCH_BAD_ARGUMENTS ||
        tta_launch(&shader, (tta_dim3){1, 1, 1}, (tta_dim3){1, 1, 1}, NULL, 0) != TTA_LAUNCH_WRONG_KIND)
        return 10;
    int status = tta_draw(&shader, image, place, inputs, 2, NULL, 0);
    fwrite(pixels, 1, sizeof pixels, stdout);
    return status;
}
