/* Floats and doubles, bit for bit. */
#include "check.h"
#include <math.h>

#define DEFINE_TEST(Type, Bits, suffix, smallest, largest)                                                   \
    static NOINLINE void mix_##Type(Type value)                                                              \
    {                                                                                                        \
        Bits bits;                                                                                           \
        memcpy(&bits, &value, sizeof bits);                                                                  \
        mix(value != value ? 1 : bits);                                                                      \
    }                                                                                                        \
    static NOINLINE Type some_##Type(void)                                                                   \
    {                                                                                                        \
        static const Type edges[] = {0, -0.0, 1, -1, smallest, largest, INFINITY, NAN};                      \
        uint32_t kind = random32() & 31;                                                                     \
        return kind < 8 ? edges[kind] : (Type)(int64_t)random64() / 4096;                                    \
    }                                                                                                        \
    static NOINLINE void test_##Type(void)                                                                   \
    {                                                                                                        \
        for (int i = 0; i < 40; i++) {                                                                       \
            Type a = some_##Type(), b = some_##Type(), c = some_##Type();                                    \
            mix_##Type(a + b), mix_##Type(a - b), mix_##Type(a * b + c), mix_##Type(a / b), mix_##Type(-a);  \
            mix_##Type(fabs##suffix(a)), mix_##Type(sqrt##suffix(a)), mix_##Type(fma##suffix(a, b, c));      \
            mix_##Type(floor##suffix(a)), mix_##Type(copysign##suffix(a, 1 - i % 3)), mix_##Type(a * 2);     \
            mix((a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a != b) + 16 * !(a > b) + 32 * !(a >= 1));      \
            mix(!!isnan(a) + 2 * !!isinf(a) + 4 * !!isnormal(a) + 8 * !!islessgreater(a, b));                \
            if (a > -2e9 && a < 2e9)                                                                         \
                mix((int32_t)a), mix((uint32_t)(2 * fabs##suffix(a)));                                       \
            if (a > -9e18 && a < 9e18)                                                                       \
                mix((int64_t)a), mix((uint64_t)(2 * fabs##suffix(a)));                                       \
            uint64_t number = random64();                                                                    \
            mix_##Type(number), mix_##Type((uint32_t)number), mix_##Type((int32_t)number);                   \
            mix_##Type((int8_t)number), mix_float((float)a), mix_##Type((float)b);                           \
        }                                                                                                    \
        report(#Type);                                                                                       \
    }
DEFINE_TEST(float, uint32_t, f, 0x1p-149f, 0x1.fffffep127f)
DEFINE_TEST(double, uint64_t, , 0x1p-1074, 0x1.fffffffffffffp1023)

int main(void)
{
    test_float();
    test_double();
    return 0;
}
