/* A constant trip count belongs to the inner loop, also once both loops share a header. */
#include <stdio.h>
int a[2], b[2] = {1, 2};
volatile int Z;
static inline void add(int *restrict d, const int *restrict s)
{
#pragma nounroll
    for (int i = 0; i < 2; i++) d[i] += s[i];
}
__attribute__((noinline)) void f(int *p, int *q)
{
    do add(p, q); while (p[0] < 5);
}
int main(void)
{
    f(a + Z, b + Z);
    printf("%d\n", a[0]);
}
