/* v_trig_preop_f64: 53 bits of 2/pi, from the place that matters for reducing `angle`. */
#include <stdint.h>

double __tta_gcn_two_over_pi(double angle, uint32_t segment);

typedef union {
    uint64_t bits;
    double real;
} Double;

static double power_of_two(int32_t exponent)
{
    return (Double){(uint64_t)(exponent + 1023) << 52}.real;
}

double __tta_gcn_two_over_pi(double angle, uint32_t segment)
{
    enum { KNOWN_BITS = 1201, DIGITS = 53 };
    static const uint32_t fraction[] = {
        0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab, 0xdebbc561,
        0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484,
        0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f,
        0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b,
        0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b0000};
    uint32_t exponent = (Double){.real = angle}.bits >> 52 & 0x7ff;
    uint32_t first = (segment & 31) * DIGITS + (exponent > 1077 ? exponent - 1077 : 0);
    if (first >= KNOWN_BITS)
        return 0;
    uint64_t digits = 0;
    for (uint32_t bit = first; bit < first + DIGITS; bit++)
        digits = 2 * digits + (bit < KNOWN_BITS && (fraction[bit / 32] >> (31 - bit % 32) & 1));
    int32_t scale = (exponent >= 1968 ? 128 : 0) - DIGITS - (int32_t)first;
    return (double)digits * power_of_two(scale / 2) * power_of_two(scale - scale / 2);
}
