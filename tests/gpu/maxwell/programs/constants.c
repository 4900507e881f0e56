/* Runs `weigh` of constants.ptx, and prints how many results are wrong. */
#include <stdio.h>
#include <ttaguest.h>

extern const tta_kernel weigh;

static uint32_t out[8], weights[4];
static const int8_t bytes[8] = {-1, 2, -3, 4, -5, 6, -7, 8};

int main(void)
{
    int faults = 0;
    for (uint32_t i = 0; i < 4; i++)
        weights[i] = tta_le32(100 << i);
    for (int has_bytes = 0; has_bytes < 2; has_bytes++) {
        struct {
            uint64_t out, weights, bytes;
            uint32_t split;
        } arguments = {tta_le64((uintptr_t)out), tta_le64((uintptr_t)weights),
                       has_bytes ? tta_le64((uintptr_t)bytes) : 0, tta_le32(5)};
        faults += tta_launch(&weigh, (tta_dim3){1, 1, 1}, (tta_dim3){8, 1, 1}, &arguments, sizeof arguments);
        for (uint32_t i = 0; i < 8; i++)
            faults += tta_le32(out[i]) != (i < 5 ? 100 << i % 4 : 5 + i % 4) + 800 + has_bytes * bytes[i];
    }
    printf("%d faults\n", faults);
}
