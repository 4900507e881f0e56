/* Every way to pass a value to a function and back. */
#include "check.h"
#include <stdarg.h>

typedef struct {
    char a, b, c;
} Tiny;
typedef struct {
    short tag;
    double value;
} Padded;
typedef struct {
    int items[11];
} Large;

static NOINLINE Tiny turn(Tiny t)
{
    return (Tiny){t.b, t.c, t.a};
}
static NOINLINE Padded scale(char by, Padded p)
{
    return (Padded){p.tag + by, p.value * by};
}

/* Changes its own copy only. */
static NOINLINE Large accumulate(Large large, int from)
{
    for (int i = from; i < COUNT(large.items); i++)
        large.items[i] += large.items[i - 1];
    return large;
}

static NOINLINE int64_t many(int8_t a, int64_t b, uint16_t c, float d, int64_t e, Tiny f, double g, int h,
                             int i, int j, int k, int16_t l, Large m, _Bool n)
{
    return a + 2 * b + 3 * c + (int)d + 5 * e + f.c + (int)g + 7 * h + 11 * i + 13 * j - k + l + m.items[10] +
           n;
}

/* Too many words to pass one by one. */
typedef struct {
    int items[150];
    char last;
} Huge;
static Huge global_huge;

static NOINLINE Huge blend(char by, Huge first, double scale, Huge second, Tiny tiny)
{
    for (int i = 0; i < COUNT(first.items); i++)
        first.items[i] += second.items[i]++ * by;
    first.last += second.last + (int)scale + tiny.c;
    global_huge.items[70]++;
    return by ? blend(by - 1, second, scale, first, tiny) : first;
}
static Huge (*volatile blend_pointer)(char, Huge, double, Huge, Tiny) = blend;

__attribute__((const)) static NOINLINE int pick(Huge huge, int index, ...)
{
    return huge.items[index] + huge.last;
}

static NOINLINE void mix_list(const char *kinds, va_list list)
{
    for (; *kinds; kinds++) {
        switch (*kinds) {
        case 'i':
            mix(va_arg(list, int));
            break;
        case 'l':
            mix(va_arg(list, long long));
            break;
        case 'd':
            mix((int)(va_arg(list, double) * 8));
            break;
        case 's':
            mix(va_arg(list, char *)[1]);
            break;
        case 'T':
            mix(va_arg(list, Tiny).c);
            break;
        case 'P':
            mix((int)va_arg(list, Padded).value);
            break;
        case 'L':
            mix(va_arg(list, Large).items[9]);
            break;
        }
    }
}

static NOINLINE void mix_twice(const char *kinds, ...)
{
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    mix_list(kinds, list);
    mix_list(kinds, copy);
    va_end(copy);
    va_end(list);
}

static NOINLINE int ackermann(int m, int n)
{
    return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

/* Tail calls that permute their arguments. */
static int pong(int count, int a, int b, int c, int d, int e, int f);
static NOINLINE int ping(int count, int a, int b, int c, int d, int e, int f)
{
    return count ? pong(count - 1, f, a, b + 1, c, d, e) : a - b + 2 * c - 3 * d + 4 * e - 5 * f;
}
static NOINLINE int pong(int count, int a, int b, int c, int d, int e, int f)
{
    return count ? ping(count - 1, b, a, d, c, f, e ^ count) : a;
}

static int negate(int x)
{
    return -x;
}
static int square(int x)
{
    return x * x;
}
static int deep(int x)
{
    return ackermann(1, x & 7);
}
static int (*volatile table[])(int) = {negate, square, deep};

int main(void)
{
    Tiny tiny = turn((Tiny){unknown(1), -2, 3});
    Padded padded = scale(unknown(-3), (Padded){7, 2.5});
    Large large;
    for (int i = 0; i < COUNT(large.items); i++)
        large.items[i] = random32() & 0xffff;
    Large sums = accumulate(large, unknown(1));
    mix(tiny.a), mix(tiny.c), mix(padded.tag), mix((int)padded.value), mix(sums.items[10]),
        mix(large.items[10]);
    report("structures");

    for (int i = unknown(0); i < 3; i++)
        mix(many(i - 2, (1LL << 40) + i, 65535 - i, 2.5f * i, -i, tiny, 1e6 + i, i, -i, 3 * i, i << 9,
                 -300 * i, sums, i));
    report("many arguments");

    Huge huge = {.last = 3};
    for (int i = 0; i < COUNT(huge.items); i++)
        huge.items[i] = random32() & 0xffff, global_huge.items[i] = i;
    huge = blend_pointer(unknown(2), global_huge, 4.5, huge, tiny);
    global_huge = blend(unknown(1), huge, 2, global_huge, tiny);
    for (int i = 0; i < COUNT(huge.items); i++)
        mix(pick(huge, i)), mix(pick(global_huge, i, 7));
    report("huge structures");

    mix_twice("ildsTiPlLd", -5, 1LL << 50, 0.625, "text", tiny, 9, padded, -1LL, sums, -2.5f);
    mix_twice("d", 1e5);
    mix_twice("");
    report("variadic");

    mix(ackermann(unknown(2), 3));
    mix(ping(unknown(20), 1, 2, 3, 4, 5, 6)), mix(pong(unknown(7), 9, 8, 7, 6, 5, 4));
    for (int i = 0, kept = unknown(5); i < 9; i++)
        kept += table[i % 3](i + kept % 5), mix(kept);
    report("recursion and pointers");
    return 0;
}
