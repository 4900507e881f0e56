/* Counts whose product with the step wraps around, in loops that end in another way long before; and narrow
 * counters that wrap. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#define APART __attribute__((noinline))
int table[8] = {3, 1, 4, 1, 5, 9, 2, 6}, *volatile start = table;
volatile unsigned limits[] = {0, 1, 5, 6, 0x40000000, 0x40000002, 0x80000001, 0xffffffff};

APART int *find(int *p, unsigned limit, int key)
{
    for (unsigned i = 0; i < limit; i++)
        if (p[i] == key)
            return &p[i];
    return NULL;
}
APART int *find_backwards(int *p, unsigned limit, int key)
{
    for (; limit; limit--, p--)
        if (*p == key)
            return p;
    return NULL;
}

jmp_buf found;
int seen;
APART void look(int number)
{
    seen++;
    if (number == 9)
        longjmp(found, 1);
}
APART void look_at_all(const int *p, unsigned limit)
{
    for (unsigned i = 0; i < limit; i++)
        look(p[i]);
}

APART void show(int number)
{
    printf("%d\n", number);
    if (number == 2)
        exit(0);
}
APART void show_all(const int *p, unsigned limit)
{
    for (unsigned i = 0; i < limit; i++)
        show(p[i]);
}

unsigned char bytes[256];
APART unsigned narrow(unsigned char first, unsigned char last, signed char step)
{
    unsigned sum = 0;
    short slow = 32760;
    signed char falling = -120;
    unsigned char i = first;
    for (; i != last; i++, slow = (short)(slow + 3), falling = (signed char)(falling + step))
        sum = sum * 3 + (bytes[i] += i >> 3) + slow + falling + (unsigned char)(i * 5);
    for (unsigned char left = last; left; left--)
        sum += bytes[(unsigned char)(left + 200)] >> (left & 7);
    return sum + i + falling;
}
volatile unsigned char edges[] = {0, 7, 250, 3, 3, 255, 0};

int main(void)
{
    for (int i = 0; i < 6; i++)
        printf("%u\n", narrow(edges[i], edges[i + 1], edges[i] - 2));
    for (volatile int i = 0; i < 8; i++) {
        int *up = find(start, limits[i], 9), *down = find_backwards(start + 7, limits[i], 4);
        if (!setjmp(found))
            look_at_all(start, limits[i]);
        printf("%d %d %d\n", up ? (int)(up - table) : -1, down ? (int)(down - table) : -1, seen);
    }
    show_all(start, limits[5]);
    return 1;
}
