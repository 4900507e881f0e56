/* Computed jumps that compilers emit. With -DFAR, also those that may need the interpreter. */
#include <stdio.h>

#define APART __attribute__((noinline))

static volatile long seed = 7;

APART static void show(long value)
{
    for (int shift = 28; shift >= 0; shift -= 4)
        putchar("0123456789abcdef"[value >> shift & 15]);
}

APART static long label_values(long value)
{
    void *next = &&add;
    for (int turn = 0; turn < 9; turn++) {
        goto *next;
    add:
        value += 3;
        next = value & 1 ? &&multiply : &&mix;
        continue;
    multiply:
        value *= 5;
        next = value & 2 ? &&add : &&mix;
        continue;
    mix:
        value ^= seed;
        next = &&add;
    }
    return value;
}

APART __attribute__((cold)) static long rare(long value) { return value + seed; }

APART static long cold_case(int which, long value)
{
    switch (which) {
    case 0: value += 1; break;
    case 1: value = rare(value) * 3; break;
    case 2: value *= 5; break;
    case 3: value ^= 77; break;
    case 4: value -= 9; break;
    case 5: value <<= 1; break;
    case 6: value *= value; break;
    }
    return value + seed;
}

APART static long case_at_entry(volatile unsigned char *which, long value)
{
    for (;;)
        switch (*which) {
        case 0: continue;
        case 1: return value + 3;
        case 2: return value * 5;
        case 3: return value ^ 77;
        case 4: return value - 9;
        case 5: return value << 1;
        default: return -value;
        }
}

static long (*volatile const through)(int, long) = cold_case;

#ifdef FAR
APART static long label_differences(int which, long value)
{
    static const int distances[] = {0, &&second - &&first, &&third - &&first};
    goto *(&&first + distances[which % 3]);
first:
    value += seed;
second:
    value *= 3;
third:
    return value - 1;
}

static void *state[5];

APART static void throw(int depth)
{
    if (!depth)
        __builtin_longjmp(state, 1);
    throw(depth - 1);
    seed = seed;
}

APART static long catch(long value)
{
    if (__builtin_setjmp(state))
        return value + 100;
    throw(3);
    return value;
}

APART static long leave_nested(long value)
{
    __label__ out;
    APART void nested(long limit)
    {
        if (value > limit)
            goto out;
    }
    nested(seed + 3);
    return 0;
out:
    return value;
}
#endif

int main(void)
{
    long kept = seed * 3;
    for (int i = 0; i < seed; i++) {
        unsigned char which = i + 1;
        show(label_values(i) + through(i, seed) + case_at_entry(&which, i));
#ifdef FAR
        show(label_differences(i, seed) + catch(i) + leave_nested(3 * i));
#endif
    }
    show(kept);
    return 0;
}
