/* A function that inline assembly calls has a frame of its own. */
#include <stdio.h>
volatile int Z = 3;
__attribute__((noinline)) void fill(volatile int *p, int v) { for (int i = 0; i < 4; i++) p[i] = v; }
static void callee(void) { volatile int t[4]; fill(t, 9); }
int main(void)
{
    volatile int t[4];
    fill(t, Z);
#ifdef __TCE__
    __asm__ volatile("%0 -> gcu.call.1 ;" "... ;" "... ;" "... ;" : : "r"(callee)
                     : "memory", "RF.0", "RF.1", "RF.2", "RF.3", "RF.4", "RF.5", "RF.6", "RF.7", "RF.8", "RF.9");
#else
    callee();
#endif
    putchar('0' + t[1]);
    putchar('\n');
}
