/* Switches, computed jumps, loops with several entries and exits, and every short trip count. */
#include "check.h"

static NOINLINE int dense(int selector, int x)
{
    switch (selector) {
    case -2: x += 3; /* falls through */
    case -1: return x * 5;
    case 0: return random32() & 7;
    case 1: x = -x; break;
    case 3: mix(x); break;
    case 4 ... 6: return x >> selector;
    case 7: return dense(x & 3, selector);
    default: x ^= 99;
    }
    return x + 1;
}

static NOINLINE int sparse(int64_t selector)
{
    switch (selector) {
    case INT64_MIN: return 1;
    case -1: return 2;
    case 0xffffffff: return 3;
    case 1LL << 32: return 4;
    case 1000: return 5;
    }
    return 0;
}

static NOINLINE int interpret(const unsigned char *code)
{
    static void *const actions[] = {&&stop, &&add, &&twice, &&again};
    int value = 0, rounds = 3;
    const unsigned char *next = code;
    goto *actions[*next++];
add:
    value += *next++;
    goto *actions[*next++];
twice:
    value += value;
    goto *actions[*next++];
again:
    if (rounds--)
        next = code;
    goto *actions[*next++];
stop:
    return value;
}

static NOINLINE int enter_midway(const short *from, int count)
{
    int sum = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: while (rounds-- > 0) { sum += *from++;
    case 3: sum ^= *from++;
    case 2: sum -= *from++;
    case 1: sum += 2 * *from++;
            if (from[-1] % 7 == 0 || rounds == 1) break; }
    }
    return sum;
}

static short input[40];
static int output[40];

/* Loops that a scheduler overlaps must not touch an element more than the source does. */
static NOINLINE void short_loops(int count, int distance)
{
    int sum = 0, previous = 1, older = 2, i;
    for (i = 0; i < count; i++)
        sum += input[i] * input[i + 1];
    for (i = 0; i < count; i++)
        output[i + distance] = (output[i] >> 1) + input[i];
    for (i = count; i-- > 0;) {
        int next = (previous + older + input[i]) & 0xffff;
        older = previous, previous = next;
        if (next & 4)
            output[i] ^= older;
    }
    for (i = 0; i < count && input[i] > -25000; i++)
        output[input[i] & 7]++;
    mix(sum), mix(older), mix(i);
    for (i = 0; i < count + 6; i++)
        sum = (sum & 0xffffff) * 3 + (output[i] & 0xffffff);
    mix(sum);
}

int main(void)
{
    for (int i = -4; i < 10; i++)
        mix(dense(i, unknown(1000 + i)));
    static volatile int64_t selectors[] = {INT64_MIN, -1, 0xffffffff, 1LL << 32, 1000, 1000 + (1LL << 32), 0};
    for (int i = 0; i < COUNT(selectors); i++)
        mix(sparse(selectors[i]));
    report("switches");

    unsigned char code[] = {1, unknown(5), 2, 3, 1, 200, 0};
    mix(interpret(code));
    for (int i = 0; i < COUNT(input); i++)
        input[i] = (short)random32() / 4 * (i == 11 ? 4 : 1);
    for (int count = 0; count < 12; count++)
        mix(enter_midway(input, count));
    report("jumps");

    for (int count = 0; count < 19; count++)
        short_loops(unknown(count), unknown(count % 4));
    report("loops");
    return 0;
}
