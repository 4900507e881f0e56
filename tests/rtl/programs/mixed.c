/* A little of everything in few cycles: loops, calls, a table of functions, narrow accesses, products,
 * quotients and floats, with operations that overlap in their units. */
#include <stdint.h>
#include <tceops.h>

static volatile int32_t seed = 0x2545f491;
static int8_t bytes[12];
static uint16_t halves[12];

__attribute__((noinline)) static void print(uint32_t value)
{
    for (int shift = 0; shift < 32; shift += 8)
        _TCE_STDOUT(value >> shift);
}

__attribute__((noinline)) static uint32_t fold(uint32_t value, int depth)
{
    return depth ? (fold(value >> 3, depth - 1) << 1) ^ value : value;
}

static int32_t product(int32_t a)
{
    return a * (a >> 20) + (a >> 9) * (a & 77);
}

static int32_t quotient(int32_t a)
{
    return a / (a >> 4 | 1) + (uint32_t)a % ((uint32_t)a >> 5 | 1);
}

static int32_t real(int32_t a)
{
    return (int32_t)((float)(a >> 12) + (float)(a & 255));
}

static int32_t (*volatile const steps[])(int32_t) = {product, quotient, real};

int main(void)
{
    int32_t state = seed, sum = 0;
    for (int i = 0; i < 12; i++) {
        state = (state << 3) ^ (state >> 1) ^ i;
        bytes[i] = (int8_t)state;
        halves[i] = (uint16_t)(state >> 1);
    }
    for (int i = 0; i < (seed & 15) + 10; i++)
        sum += bytes[i] < 0 ? halves[i + 1] - bytes[i] : bytes[i + 1];
    print(sum);
    print(fold(state, 3));
    for (int i = 0; i < 3; i++)
        print(steps[i](state + i));
    return 0;
}
