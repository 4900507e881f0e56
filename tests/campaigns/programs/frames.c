/* Frames of variable size and of strict alignment, and jumps out of them. */
#include "check.h"
#include <setjmp.h>

static NOINLINE int fill(int *items, int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += items[i] = i * count;
    return sum;
}

static NOINLINE int nested_arrays(int size)
{
    int outer[size + 1], fixed[4];
    int sum = fill(outer, size + 1) + fill(fixed, 4);
    /* Each array is released again, or the stack would overflow. */
    for (int round = 0; round < 300 * (size == 0) + 2; round++) {
        int inner[size + 1][unknown(2000)];
        sum += fill(inner[size], 3) + (int)(sizeof inner / sizeof(int));
    }
    return (size ? nested_arrays(size - 1) : 0) + sum + outer[size] + fixed[3];
}

static NOINLINE int chained_blocks(int count)
{
    struct Link { struct Link *next; int value; } *head = 0;
    for (int i = 0; i < count; i++) {
        struct Link *link = __builtin_alloca(sizeof *link + i);
        *link = (struct Link){head, i * i};
        printf("%d%c", i, i == count - 1 ? '\n' : ' ');
        head = link;
    }
    int sum = 0;
    for (; head; head = head->next)
        sum = 2 * sum + head->value;
    return sum;
}

static NOINLINE int aligned_frames(int depth)
{
    _Alignas(128) int items[5];
    int *volatile address = items;
    int below = depth ? aligned_frames(depth - 1) : 0;
    return (int)((uintptr_t)address % 128) + fill(address, 5) + below;
}

static jmp_buf escape;

static NOINLINE int dive(int depth, int result)
{
    int items[depth + 1];
    if (fill(items, depth + 1) == 0)
        longjmp(escape, result);
    return dive(depth - 1, result) + items[depth];
}

static NOINLINE int catch_jumps(int kept)
{
    volatile int rounds = 0;
    switch (setjmp(escape)) {
    case 0: mix(100); break;
    case 1: mix(101); break;
    case 2: mix(102); break;
    default: return kept + rounds;
    }
    return dive(4, rounds++);
}

int main(void)
{
    int before = random32() >> 4;
    mix(nested_arrays(unknown(2))), mix(chained_blocks(unknown(6))), mix(aligned_frames(unknown(3)));
    report("frames");
    mix(catch_jumps(before) + before);
    report("jumps");
    return 0;
}
