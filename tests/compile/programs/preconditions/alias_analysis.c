#include <stdio.h>
#include <stdlib.h>
#define APART __attribute__((noinline))
volatile int three = 3, count = 40;
int other, *volatile elsewhere = &other;

APART int *element(int *array, int index) { return array + index; }
/* A pointer that a call returns may be a local that never escaped, though a loaded one cannot. */
APART int through_result(int i, int j)
{
    int local[8] = {0};
    *elsewhere = 1;
    int *p = element(local, i);
    *p = i * i * i * j + 42;
    return local[j];
}

int *volatile kept;
/* A `restrict` pointer that was stored may come back by a load. */
APART int through_memory(int *restrict p, int x)
{
    *elsewhere = 2;
    kept = p;
    *kept = x * x * x * x;
    return *p;
}

/* A store gives allocated memory a new type: it must follow an earlier store, and an earlier load. */
APART void store_twice(void *p, void *q, int x)
{
    *(float *)p = (float)x * x;
    *(int *)q = 5;
}
APART int load_then_store(void *p, void *q, int x)
{
    int old = ((short *)p)[x * x * x - 27];
    *(int *)q = -1;
    return old;
}
APART void convert_in_place(void *from, void *to, int n)
{
    for (int i = 0; i < n; i++)
        ((int *)to)[i] = ((short *)from)[2 * i + 2] * 7 + i;
}

/* `restrict` holds for one call, and so says nothing about two trips of the caller's loop. */
static inline void step(int *restrict to, const int *restrict from) { *to = *from * 3 + 1; }
APART void chain(int *to, const int *from, int n)
{
    for (int i = 0; i < n; i++)
        step(to + i, from + i);
}

/* The two pointers trade places in each trip. */
APART unsigned swap_buffers(unsigned *restrict a, unsigned *restrict b, int n)
{
    for (int i = 0; i < n; i++) {
        unsigned *held = a;
        *a = *b * 5 + i;
        a = b, b = held;
    }
    return *a;
}

/* Two structures of a union share their first member. */
struct Circle { int kind, radius; };
struct Square { int kind, side; };
APART static int rename_shape(struct Circle *circle, struct Square *square)
{
    circle->kind = 7;
    return square->kind + 1;
}

void *volatile first, *volatile second;
int main(void)
{
    union { struct Circle circle; struct Square square; } shape = {{0}};
    printf("%d\n", rename_shape(&shape.circle, &shape.square));
    int numbers[64] = {1};
    printf("%d %d\n", through_result(three, three), through_memory(numbers + 60, three));
    first = second = calloc(64, 4);
    store_twice(first, second, three);
    printf("%d\n", *(int *)first);
    for (int i = 0; i < 128; i++)
        ((short *)first)[i] = i + 9;
    printf("%d\n", load_then_store(first, second, three));
    convert_in_place(first, second, count);
    printf("%d %d\n", ((int *)first)[1], ((int *)first)[39]);
    first = numbers + 1, second = numbers;
    chain(first, second, count / 4);
    unsigned a = 1, b = 2;
    first = &a, second = &b;
    printf("%d %u\n", numbers[10], swap_buffers(first, second, count));
}
