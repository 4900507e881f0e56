#include <stdio.h>
static int calls;
static int count(int x) { return ++calls + x; }

/* The only function whose address is taken is not the only value of the pointer. */
static int walk(int n, int (*visit)(int))
{
    if (n < 2)
        return 1;
    int sum = visit ? visit(n) : 7;
    return (walk(n - 1, visit) ^ walk(n - 2, visit)) + sum;
}

/* The table leads into this function, and not into a copy. */
static int run(const unsigned char *code, int (*hook)(int), int sum)
{
    static void *const labels[] = {&&end, &&add, &&call};
    goto *labels[*code++];
add:
    sum += 5;
    goto *labels[*code++];
call:
    sum = hook(sum) & 0xffff;
    goto *labels[*code++];
end:
    return sum;
}

unsigned char program[] = {1, 2, 2, 1, 2, 0}, *volatile code = program;
volatile int never = 0;
int main(void)
{
    int sum = 0;
    for (int i = 0; i < 100; i++)
        sum += walk(i & 7, never || i == 63 ? count : NULL);
    printf("%d %d\n", sum, calls);
    for (int i = 0; i < 200; i++)
        sum = run(code, count, sum) + run(code + 5, NULL, i) + run(code + 1, count, i);
    printf("%d %d\n", sum, calls);
}
