/* A long jump takes back the stack that calls used beyond a variable array. */
#include <setjmp.h>
#include <stdio.h>
static jmp_buf b;
volatile int n = 4;
__attribute__((noinline)) static void work(int *v, int i) { v[i & 3]++; if (i % 7 == 0) longjmp(b, 1); }
int main(void)
{
    int v[n];
    volatile int caught = 0;
    for (int i = 0; i < n; i++) v[i] = 0;
    for (volatile int i = 0; i < 30000; i++)
        if (setjmp(b)) caught++; else work(v, i);
    printf("%d %d\n", caught, v[1]);
}
