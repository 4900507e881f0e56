/* C11 atomics and the older builtins, at each width. */
#include "check.h"
#include <stdatomic.h>

#define TEST(Type)                                                                                           \
    do {                                                                                                     \
        static _Atomic Type object[2];                                                                       \
        static Type plain;                                                                                   \
        Type operand = random64(), expected = 1;                                                             \
        atomic_store(object, operand);                                                                       \
        mix(atomic_fetch_add(object, 77)), mix(atomic_fetch_xor(object, operand >> 1));                      \
        mix(atomic_compare_exchange_strong(object, &expected, 5)), mix(expected);                            \
        mix(atomic_compare_exchange_strong(object, &expected, -6)), mix(atomic_exchange(object, 9));         \
        atomic_thread_fence(memory_order_seq_cst);                                                           \
        mix(object[0] *= 3), mix(atomic_load(object + 1));                                                   \
        mix(__atomic_fetch_max(&plain, operand, __ATOMIC_RELAXED)), mix(__sync_sub_and_fetch(&plain, 3));    \
        mix(__atomic_nand_fetch(&plain, operand, __ATOMIC_RELAXED));                                         \
        report(#Type);                                                                                       \
    } while (0)

int main(void)
{
    TEST(int8_t);
    TEST(uint16_t);
    TEST(int32_t);
    TEST(uint64_t);
    static atomic_flag flag = ATOMIC_FLAG_INIT;
    static _Atomic float total = 1.5f;
    mix(atomic_flag_test_and_set(&flag)), mix(atomic_flag_test_and_set(&flag));
    mix((int)(total += unknown(7)));
    report("others");
    return 0;
}
