/* Loops of VMX intrinsics, as games and codecs have them. Each prints a checksum; -DONLY=name keeps one. */
#include <altivec.h>
#include <stdio.h>

#ifndef REPEATS
#define REPEATS 1
#endif
enum { COUNT = 128 };

static vector unsigned char first[COUNT + 1], second[COUNT + 1], result[COUNT];
static vector float points[COUNT];

/* The mean of two rows that are not aligned, then brightened. */
static __attribute__((noipa)) void blend(unsigned offset)
{
    const unsigned char *row = (const unsigned char *)first + offset;
    vector unsigned char control = vec_lvsl(0, row);
    for (int i = 0; i < COUNT; i++) {
        vector unsigned char shifted = vec_perm(vec_ld(16 * i, row), vec_ld(16 * i + 15, row), control);
        result[i] = vec_adds(vec_avg(shifted, second[i]), vec_splat_u8(9));
    }
}

static __attribute__((noipa)) void scale(unsigned gain)
{
    vector signed short factor = vec_splats((short)(gain << 11)), zero = vec_splat_s16(0);
    for (int i = 0; i < COUNT; i++) {
        vector signed char samples = (vector signed char)first[i];
        result[i] = vec_packsu(vec_mradds(vec_unpackh(samples), factor, zero), vec_mradds(vec_unpackl(samples), factor, zero));
    }
}

static __attribute__((noipa)) void correlate(unsigned lag)
{
    vector signed int sums = vec_splat_s32(0);
    vector unsigned int distance = vec_splat_u32(0);
    for (int i = 0; i < COUNT; i++) {
        sums = vec_msum((vector signed short)first[i + lag % 2], (vector signed short)second[i], sums);
        distance = vec_sum4s(vec_sub(vec_max(first[i], second[i]), vec_min(first[i], second[i])), distance);
    }
    result[0] = (vector unsigned char)vec_sums(vec_sra(sums, vec_splat_u32(3)), (vector signed int)distance);
}

static __attribute__((noipa)) void transform(unsigned row)
{
    vector float x = points[row], y = points[row + 1], z = points[row + 2], w = points[row + 3];
    for (int i = 0; i < COUNT; i++) {
        vector float point = points[i];
        result[i] = (vector unsigned char)vec_madd(vec_splat(point, 0), x, vec_madd(vec_splat(point, 1), y, vec_madd(vec_splat(point, 2), z, w)));
    }
}

/* A register that lives across a call, and one that is passed to it. */
static __attribute__((noipa)) vector float spread(vector float a, vector float b)
{
    return vec_any_gt(a, b) ? vec_sub(vec_max(a, b), vec_min(a, b)) : a;
}

static __attribute__((noipa)) void bounds(unsigned row)
{
    vector float total = points[row];
    for (int i = 0; i < COUNT; i++) {
        total = vec_add(total, spread(points[i], points[i ^ 1]));
        result[i] = (vector unsigned char)vec_cts(total, 4);
    }
}

static void run(const char *name, void (*loop)(unsigned))
{
    unsigned sum = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++)
        loop(5);
    for (int i = 0; i < 4 * COUNT; i++)
        sum = sum * 33 + (sum >> 20) + ((const unsigned __attribute__((may_alias)) *)result)[i];
    while (*name)
        putchar(*name++);
    for (; sum; sum /= 26)
        putchar('A' + sum % 26);
    putchar('\n');
}

#define RUN(name) run(#name, name)

int main(void)
{
    vector unsigned int state = {1, 0x9e3779b9, 77777, 0xc0ffee11};
    for (int i = 0; i <= COUNT; i++) {
        state = vec_add(vec_rl(state, vec_splat_u32(7)), vec_xor(state, vec_sld(state, state, 5)));
        first[i] = (vector unsigned char)state;
        second[i] = (vector unsigned char)vec_rl(state, state);
        points[i % COUNT] = vec_ctf((vector signed int)state, 24);
    }
#ifdef ONLY
    run("", ONLY);
#else
    RUN(blend), RUN(scale), RUN(correlate), RUN(transform), RUN(bounds);
#endif
    return 0;
}
