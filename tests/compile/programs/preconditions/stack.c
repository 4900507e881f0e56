/* Memory that is not given back fills the stack. */
#include <stdio.h>
#include <string.h>
typedef struct {
    int (*work)(int, int);
    int size;
} Job;

static int with_array(int size, int k)
{
    volatile int array[size];
    array[0] = k;
    return array[0];
}
static int with_alloca(int size, int k)
{
    volatile int *array = __builtin_alloca(size * sizeof *array);
    array[0] = k + 1;
    return array[0];
}
/* The calls become direct only once this is inlined, and the division brings a second round of inlining. */
static unsigned drive(Job *job, int count)
{
    unsigned s = 0;
    for (int i = 0; i < count; i++) {
        s += job->work(job->size, i);
        s ^= s >> 3, s += s << 5, s ^= s >> 7, s += s << 11, s ^= s >> 13, s += s << 2;
        s ^= s >> 4, s += s << 6, s ^= s >> 8, s += s << 12, s ^= s >> 14, s += s << 3;
        s ^= s >> 5, s += s << 7, s ^= s >> 9, s += s << 10, s ^= s >> 15, s += s << 4;
    }
    return s;
}

int use(int *numbers, char *text)
{
    strcpy(text, "abc");
    return numbers[7] + text[1];
}
int (*volatile user)(int *, char *) = use;
/* The loop that clears the array splits the first block before the alloca. */
__attribute__((noinline)) int late(void)
{
    int numbers[40] = {0};
    char *text = __builtin_alloca(16);
    _Alignas(64) char aligned[4];
    return user(numbers, text) + user(numbers, aligned) + (int)((size_t)aligned & 63);
}

volatile int size = 200, count = 5;
volatile unsigned divisor = 7;
int main(void)
{
    Job a = {with_array, size}, b = {with_alloca, size + 1};
    unsigned sum = 0;
    for (int round = 0; round < 1000; round++)
        sum += (drive(&a, count) + drive(&b, count)) / divisor;
    printf("%u %d\n", sum, late());
}
