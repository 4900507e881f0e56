/* The compiler keeps nothing in a register across a call that returns twice, so a jump restores only the
 * stack. */
#include <setjmp.h>
#include <ttaruntime.h>

__attribute__((noinline, returns_twice)) int setjmp(jmp_buf state)
{
    state[0] = __tta_entry_stack();
    state[1] = __builtin_return_address(0);
    /* Hidden, or callers would take the second result to be 0 as well. */
    int result = 0;
    __asm__ volatile("" : "+r"(result));
    return result;
}

__attribute__((noinline)) void longjmp(jmp_buf state, int result)
{
    __tta_long_jump(state[0], state[1], result ? result : 1);
}
