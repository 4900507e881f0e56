/* Runs the benchmark PROGRAM so many times as REPEATS says. PROGRAM_VARIABLES has an EACH(name) for each of
 * its variables, which get their first values back before each run. */
#include <string.h>

#define main benchmark_main
#include PROGRAM
#undef main

#define EACH(name) static _Alignas(8) char first_##name[sizeof name];
PROGRAM_VARIABLES
#undef EACH

int main(void)
{
    /* Through a volatile pointer, the benchmark is compiled as it is when it runs once. */
    int (*volatile benchmark)(void) = benchmark_main;
    int status = 0;
#define EACH(name) memcpy(first_##name, (const void *)&name, sizeof name);
    PROGRAM_VARIABLES
#undef EACH
    for (int i = 0; i < REPEATS; i++) {
#define EACH(name) memcpy((void *)&name, first_##name, sizeof name);
        PROGRAM_VARIABLES
#undef EACH
        status |= benchmark();
    }
    return status;
}
