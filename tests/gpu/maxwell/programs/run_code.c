/* Runs the raw kernel `code` on eight work-items, or with -DDRAW the shader `code` on four by two pixels of an
 * image of six by three, and writes out its buffer. Bank 1 is -DBANK's words. */
#include <ttaguest.h>
#include <unistd.h>

extern const tta_kernel code;

int main(void)
{
    static uint32_t out[18], bank[] = {BANK};
    uint64_t arguments[] = {(uintptr_t)out, (uintptr_t)bank};
#ifdef DRAW
    tta_input ramp = {{0, 1, 0.5f, 0.2f}, {1, 1, 0.5f, 0.9f}, {0, 0, 0.5f, 0.9f}};
    int count = 18, status = tta_draw(&code, (tta_image){(uint8_t *)out, 6, 3}, (tta_rectangle){1, 1, 4, 2}, &ramp, 1, arguments, sizeof arguments);
#else
    int count = 8, status = tta_launch(&code, (tta_dim3){1, 1, 1}, (tta_dim3){8, 1, 1}, arguments, sizeof arguments);
#endif
    return status ? status : write(1, out, 4 * count) != 4 * count;
}
