/* Runs the kernels of launches.ptx, and prints each result that is wrong. */
#include <stdio.h>
#include <ttaguest.h>

extern const tta_kernel ids, lanes, reverse, recursion, indirect, count;

static uint32_t out[48 * 12];
static int faults;
static struct {
    uint64_t out;
    uint32_t values[8];
} arguments;

static void expect(int line, uint32_t got, uint32_t wanted)
{
    if (got != wanted && ++faults < 20)
        printf("line %d: %x, not %x\n", line, (unsigned)got, (unsigned)wanted);
}
#define EXPECT(got, wanted) expect(__LINE__, got, wanted)
#define EXPECT_OUT(index, wanted) EXPECT(tta_le32(out[index]), wanted)

static int launch(const tta_kernel *kernel, uint32_t items, uint32_t shared_bytes)
{
    return tta_launch_shared(kernel, (tta_dim3){1, 1, 1}, (tta_dim3){items, 1, 1}, &arguments, sizeof arguments, shared_bytes);
}

static void check_lanes(void)
{
    EXPECT(launch(&lanes, 32, 0), TTA_LAUNCH_BAD_SIZE);
    EXPECT(launch(&lanes, 48, 0), TTA_LAUNCH_OK);
    for (uint32_t t = 0; t < 48; t++) {
        uint32_t down = t % 16 < 11 ? t + 5 : t, chosen = t / 4 * 4 + t * t % 4;
        uint32_t wanted[12] = {t < 32 ? ~0u : 0xffff, t % 8 < 3 ? 1 : (t - 3) * (t - 3), down * down, chosen * chosen,
                               t < 32, t < 32, 40, 0, 1, (1u << t % 32) - 1, ~1u << t % 32, t / 32};
        for (int i = 0; i < 12; i++)
            EXPECT_OUT(12 * t + i, wanted[i]);
    }
}

int main(void)
{
    arguments.out = tta_le64((uintptr_t)out);
#ifdef OVERFLOW
    arguments.values[0] = tta_le32(100000);
    return launch(&recursion, 1, 0);
#endif
    EXPECT(tta_launch(&ids, (tta_dim3){2, 3, 2}, (tta_dim3){5, 2, 3}, &arguments, 8), TTA_LAUNCH_OK);
    for (uint32_t i = 0; i < 360; i++)
        EXPECT_OUT(i, i % 5 | i / 5 % 2 << 4 | i / 10 % 3 << 8 | i / 30 % 2 << 12 | i / 60 % 3 << 16 | i / 180 << 20);
    check_lanes();

    EXPECT(launch(&reverse, 70, 280), TTA_LAUNCH_OK);
    for (uint32_t t = 0; t < 70; t++)
        EXPECT_OUT(t, 1280 + 69 - t);

    EXPECT(launch(&recursion, 12, 0), TTA_LAUNCH_OK);
    for (uint32_t t = 0, a = 0, b = 1; t < 12; t++, b += a, a = b - a)
        EXPECT_OUT(t, a);

    for (uint32_t t = 0; t < 8; t++)
        arguments.values[t] = tta_le32(100 + t);
    EXPECT(tta_launch(&indirect, (tta_dim3){1, 1, 1}, (tta_dim3){8, 1, 1}, &arguments, 36), TTA_LAUNCH_BAD_ARGUMENTS);
    EXPECT(launch(&indirect, 8, 0), TTA_LAUNCH_OK);
    for (uint32_t t = 0; t < 8; t++)
        EXPECT_OUT(t, t < 5 ? (100 + t) * (100 + t) : -(100 + t));

    for (uint32_t turn = 0; turn < 3; turn++) {
        EXPECT(launch(&count, 1, 0), TTA_LAUNCH_OK);
        EXPECT_OUT(0, 7 * turn);
    }
    #ifdef __TCE__ /* only ttacc shows the lifter what C declares */
    extern uint32_t launch_count, steps[2];
    steps[1] = tta_le32(100);
    EXPECT(launch(&count, 1, 0), TTA_LAUNCH_OK);
    EXPECT(tta_le32(launch_count), 121);
#endif
    printf("%d faults\n", faults);
    return faults != 0;
}
