#include "support/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREAD_LIMIT = 256 };

typedef struct {
    void (*job)(void *context, uint32_t index);
    void *context;
    uint32_t job_count;
    atomic_uint next;
} Queue;

uint32_t parallel_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
}

static void *work(void *argument)
{
    Queue *queue = argument;
    for (uint32_t index; (index = atomic_fetch_add(&queue->next, 1)) < queue->job_count;)
        queue->job(queue->context, index);
    return NULL;
}

void parallel_for(uint32_t thread_count, uint32_t job_count, void (*job)(void *context, uint32_t index),
                  void *context)
{
    Queue queue = {job, context, job_count, 0};
    if (thread_count == 0)
        thread_count = parallel_core_count();
    /* A thread that cannot be started only leaves more jobs to the others. */
    pthread_t threads[THREAD_LIMIT];
    uint32_t started = 0;
    while (started + 1 < thread_count && started + 1 < job_count && started < THREAD_LIMIT &&
           pthread_create(&threads[started], NULL, work, &queue) == 0)
        started++;
    work(&queue);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
