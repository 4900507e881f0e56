/* Flags that pass between functions, against the calling convention. Build it at -O0. */
#include <stdio.h>

static unsigned condition(void)
{
    unsigned bits;
    __asm__ volatile("mfcr %0" : "=r"(bits));
    return bits;
}

static void set_condition(unsigned bits)
{
    __asm__ volatile("mtcr %0" ::"r"(bits));
}

static void set_in_callee(unsigned bits)
{
    set_condition(bits);
}

static void add(long left, long right)
{
    __asm__ volatile("addco. %0,%0,%1" : "+r"(left) : "r"(right));
}

static unsigned carry(void)
{
    unsigned bit = 0;
    __asm__ volatile("addze %0,%0" : "+r"(bit));
    return bit;
}

static void (*volatile add_by_pointer)(long, long) = add;

int main(void)
{
    for (long i = -1; i < 2; i++) {
        set_in_callee(0x12345678 << (i + 1));
        __asm__ volatile("cmpdi cr3,%0,0" ::"r"(i));
        add_by_pointer(i, -1);
        unsigned bit = carry(), bits = condition();
        putchar(bit);
        for (int shift = 0; shift < 32; shift += 8)
            putchar(bits >> shift);
    }
    return 0;
}
