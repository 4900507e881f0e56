/* For the debugger. The tests find a line by its comment. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

enum mode { IDLE, BUSY = 5, BROKEN = -1 };
typedef struct node {
    int value;
    struct node *next;
} Node;
struct state {
    short count;
    enum mode mode;
    unsigned low : 3;
    int middle : 7;
    unsigned long long wide : 40;
    union {
        float gain;
        unsigned raw;
    };
    char name[8];
    signed char grid[2][3];
};
struct block {
    int words[6];
};

struct state state = {-2, BUSY, 5, -9, 0x123456789, {1.5f}, "ab\n", {{1, 2, 3}, {4, 5, -6}}};
Node last = {20, NULL}, first = {10, &last};
const char *greeting = "hello";
volatile int input = 4;
int value = 77;
static jmp_buf way_back;

static int factorial(int n)
{
    if (n < 2)                    /* test */
        return 1;                 /* bottom */
    int below = factorial(n - 1); /* descend */
    return n * below;             /* multiply */
}

static struct block doubled(struct block block, int count, ...)
{
    struct block result = block;
    int lengths[count];
    static int calls = 100;
    va_list list;
    va_start(list, count);
    for (int i = 0; i < count; i++)
        lengths[i] = va_arg(list, int);
    va_end(list);
    result.words[0] = 2 * block.words[0] + lengths[1] + calls++;
    return result; /* doubled */
}

static void leap(int height)
{
    longjmp(way_back, height);
}

int main(void)
{
    int total = 0;                       /* start */
    double ratio = 0.1;                  /* second */
    for (int i = 0; i < 3; i++) {        /* loop */
        int value = i * 10;              /* inner */
        total += value;                  /* sum */
    }
    total += factorial(input);           /* call */
    struct block block = {{7, 8, 9}};    /* after */
    block = doubled(block, 2, 30, 40);   /* pass */
    if (!setjmp(way_back))
        leap(1);
    printf("%d %d %d %d %d %s\n", total, block.words[0], state.low, state.middle, value + first.value, greeting); /* show */
    return ratio > 1;
}
