/* Inline assembly runs as often as the source says. */
#include <stdio.h>
volatile int n = 10;
static inline int add(int a, int b)
{
    int r = a + b;
#ifdef __TCE__
    __asm__ volatile("%2 -> ALU.add.2, %1 -> ALU.add.1 ;" "ALU.add.3 -> %0 ;" : "=r"(r) : "r"(a), "r"(b));
#endif
    return r;
}
int main(void)
{
    int s = 1, m = n;
    for (int i = 0; i < m; i++) s = add(s, i);
    printf("%d\n", s);
}
