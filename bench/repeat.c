/* Runs the benchmark named by PROGRAM so many times as REPEATS says. */
#define main benchmark_main
#include PROGRAM
#undef main

int main(void)
{
    /* Through a volatile pointer, the benchmark is compiled as it is when it runs once. */
    int (*volatile benchmark)(void) = benchmark_main;
    int status = 0;
    for (int i = 0; i < REPEATS; i++)
        status |= benchmark();
    return status;
}
