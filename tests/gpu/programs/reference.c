/* Reference run of one kernel on a little-endian LP64 host, one thread per
 * work-item. Build with -DNAME=<kernel> together with <kernel>.c.
 * Usage: reference < input.bin > NAME.expected.bin
 */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "kernel.h"

KERNEL(NAME);

_Thread_local u32 host_local_id;
u32 host_group_id;

static pthread_barrier_t barrier;
static _Alignas(16) u32 input[IN_WORDS], output[OUT_WORDS], offers[GROUP_SIZE];

void host_barrier(void)
{
    pthread_barrier_wait(&barrier);
}

u32 host_shuffle(u32 value, u32 lane)
{
    offers[host_local_id] = value;
    host_barrier();
    value = offers[(host_local_id & ~31u) + lane];
    host_barrier();
    return value;
}

u32 host_ballot(int vote)
{
    u32 votes = 0;
    offers[host_local_id] = vote != 0;
    host_barrier();
    for (u32 lane = 0; lane < 32; lane++)
        votes |= offers[(host_local_id & ~31u) + lane] << lane;
    host_barrier();
    return votes;
}

static void *work_item(void *id)
{
    host_local_id = (u32)(uintptr_t)id;
    NAME(input, output, COUNT);
    return NULL;
}

static int fail(const char *what)
{
    fprintf(stderr, "reference: cannot %s\n", what);
    return 1;
}

int main(void)
{
    pthread_t threads[GROUP_SIZE];

    if (fread(input, sizeof input, 1, stdin) != 1)
        return fail("read the input");
    memset(output, OUT_FILL, sizeof output);
    if (pthread_barrier_init(&barrier, NULL, GROUP_SIZE))
        return fail("create the barrier");
    for (host_group_id = 0; host_group_id < GROUPS; host_group_id++) {
        for (uintptr_t i = 0; i < GROUP_SIZE; i++)
            if (pthread_create(&threads[i], NULL, work_item, (void *)i))
                return fail("start a thread");
        for (int i = 0; i < GROUP_SIZE; i++)
            pthread_join(threads[i], NULL);
    }
    if (fwrite(output, sizeof output, 1, stdout) != 1 || fflush(stdout))
        return fail("write the output");
    return 0;
}
