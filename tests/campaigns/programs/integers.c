/* Every integer operator at every width, by variables and by constants. */
#include "check.h"

#define BY_CONSTANT(Type, a, k) mix((Type)((uint64_t)a * (k))), mix((Type)(a / (Type)(k))), mix((Type)(a % (Type)(k)))
#define DEFINE_TEST(Type)                                                                                    \
    static NOINLINE void test_##Type(void)                                                                   \
    {                                                                                                        \
        for (int i = 0; i < 24; i++) {                                                                       \
            Type a = random64(), b = random64(), result;                                                     \
            int count = random32() % (8 * sizeof a);                                                         \
            mix((Type)((uint64_t)a + b)), mix((Type)((uint64_t)a - b)), mix((Type)((uint64_t)a * b));        \
            mix((Type)(a & ~b)), mix((Type)((uint64_t)a << count)), mix(a >> count), mix(a >> 7);            \
            mix((a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > 100)), mix(a < b ? a : b);                  \
            if (b != 0 && b != (Type)-1)                                                                     \
                mix((Type)(a / b)), mix((Type)(a % b));                                                      \
            BY_CONSTANT(Type, a, 7), BY_CONSTANT(Type, a, 16), BY_CONSTANT(Type, a, -10);                    \
            mix(__builtin_add_overflow(a, b, &result)), mix(result);                                         \
            mix(__builtin_sub_overflow(a, b, &result)), mix(result);                                         \
            mix(__builtin_mul_overflow(a, b, &result)), mix(result);                                         \
        }                                                                                                    \
        report(#Type);                                                                                       \
    }
DEFINE_TEST(int8_t)
DEFINE_TEST(uint16_t)
DEFINE_TEST(int32_t)
DEFINE_TEST(uint32_t)
DEFINE_TEST(int64_t)
DEFINE_TEST(uint64_t)

static NOINLINE void test_bits(void)
{
    for (int i = 0; i < 24; i++) {
        uint64_t wide = random64() | 1ULL << (random32() & 31);
        uint32_t word = wide, count = random32();
        mix(__builtin_clz(word)), mix(__builtin_ctz(word)), mix(__builtin_popcount(word));
        mix(__builtin_clzll(wide)), mix(__builtin_ctzll(wide)), mix(__builtin_parityll(wide));
        mix(__builtin_bswap16(word)), mix(__builtin_bswap32(word)), mix(__builtin_bswap64(wide));
        mix(__builtin_rotateleft32(word, count)), mix(__builtin_rotateright64(wide, count));
        mix(__builtin_bitreverse32(word)), mix(__builtin_elementwise_add_sat((int)word, (int)count));
        mix((int64_t)(int32_t)word * (int32_t)count), mix((uint64_t)word * count >> 32);
    }
    report("bits");
}

int main(void)
{
    test_int8_t(), test_uint16_t(), test_int32_t(), test_uint32_t(), test_int64_t(), test_uint64_t();
    test_bits();
    return 0;
}
