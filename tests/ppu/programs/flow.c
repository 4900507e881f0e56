/* The shapes of control flow and of frames that flow recovery has to follow. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#define APART __attribute__((noinline))

static volatile int seed = 3;

APART static void show(uint64_t value)
{
    for (int shift = 60; shift >= 0; shift -= 4)
        putchar("0123456789abcdef"[value >> shift & 15]);
    putchar('\n');
}

APART static long twice(long value) { return 2 * value; }
APART static long same(long value) { return value; }
APART static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static long (*volatile const functions[])(long) = {twice, same, fibonacci};

APART static long through(long (*function)(long), long value) { return function(value + 1); }
APART static float halve(float value) { return value / 2; }
APART static double apply(float (*function)(float), double value) { return function((float)value) + value; }

APART static int is_odd(unsigned n);
APART static int is_even(unsigned n) { return n ? is_odd(n - 1) : 1; }
APART static int is_odd(unsigned n) { return n ? is_even(n - 1) : 0; }

APART static long choose(int first, int second, long value)
{
    switch (first) {
    case 0: value += 5; break;
    case 1: value = twice(value); break;
    case 2: value ^= 77; /* fall through */
    case 3: value <<= 33; break;
    case 5: return same(value);
    case 6: value = -value; break;
    case 7: value *= value; break;
    }
    switch (second) {
    case 10: return value / 3;
    case 11: return value % 1000003;
    case 12: return value >> 7;
    case 13: return twice(value);
    case 14: return ~value;
    case 15: return value * 0x123456789;
    default: return 0;
    }
}

APART static long threaded(const unsigned char *code)
{
    static const void *const labels[] = {&&add, &&shift, &&call, &&stop};
    long value = seed;
    goto *labels[*code++];
add:
    value += 1000;
    goto *labels[*code++];
shift:
    value <<= 9;
    goto *labels[*code++];
call:
    value = twice(value);
    goto *labels[*code++];
stop:
    return value;
}

APART static long sum(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    long total = 0;
    while (count--) {
        total = 3 * total + va_arg(arguments, long);
        total += (long)va_arg(arguments, double);
    }
    va_end(arguments);
    return total;
}

APART static long grown(int count)
{
    long values[count];
    for (int i = 0; i < count; i++)
        values[i] = through(twice, i);
    return values[count - 1] + values[seed];
}

APART static long large_frame(int index)
{
    volatile long values[6000];
    values[index] = twice(index);
    values[5999] = 1;
    return values[index] + values[5999];
}

APART static long crowded(long a)
{
    long b = twice(a), c = twice(b), d = twice(c), e = twice(d), f = twice(e), g = twice(f), h = twice(g);
    double x = apply(halve, (double)h), y = apply(halve, x), z = apply(halve, y);
    long i = through(functions[seed - 3], h);
    return a + 3 * b + 5 * c + 7 * d + 11 * e + 13 * f + 17 * g + 19 * h + i + (long)(x + y * z);
}

static struct __attribute__((packed)) Packed {
    char tag;
    uint64_t wide;
    int16_t half;
    float real;
    long (*function)(long);
} packed[2] = {{1, 0x0102030405060708, -2, 1.5f, fibonacci}};

APART static void copy(struct Packed *to, const struct Packed *from)
{
    to->wide = from->wide + (uint64_t)from->half;
    to->real = from->real * 3;
    to->half = (int16_t)from->function(9);
}

static uint32_t counter;
static uint64_t wide_counter;

int main(void)
{
    for (int i = 0; i < seed; i++)
        show((uint64_t)through(functions[i], 10));
    show((uint64_t)is_even(seed + 40));
    uint64_t hash = 0;
    for (int i = -1; i < 9; i++)
        for (int j = 9; j < 17; j++)
            hash = 31 * hash + (uint64_t)choose(i, j, seed + 1234567);
    show(hash);
    show((uint64_t)threaded((const unsigned char[]){0, 1, 2, 1, 1, 0, 1, 3}));
    show((uint64_t)sum(6, 1L, 2.5, -3L, 4e9, 5L, 6.0, 7L, -8.5, 1L << 40, 1.0, 11L, 12.0));
    show((uint64_t)(grown(seed + 20) + large_frame(seed) + crowded(seed)));
    copy(&packed[seed - 2], &packed[seed - 3]);
    show(packed[1].wide + (uint64_t)packed[1].real + (uint64_t)packed[1].half);
    uint64_t expected = 0;
    show(__atomic_add_fetch(&counter, 5, __ATOMIC_SEQ_CST) + __atomic_compare_exchange_n(&wide_counter, &expected, hash, 0, 5, 5));
    show(__atomic_exchange_n(&wide_counter, 1, __ATOMIC_ACQUIRE));
    show((uint64_t)((unsigned __int128)hash * (hash + 1) >> 70));
    return 0;
}
