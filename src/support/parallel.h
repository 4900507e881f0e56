/* Independent jobs on several threads. */
#ifndef SUPPORT_PARALLEL_H
#define SUPPORT_PARALLEL_H
#include <stdint.h>

/* The cores that this process may use. */
uint32_t parallel_core_count(void);
/* Calls job(context, 0) .. job(context, job_count - 1), started in that order, and waits for them all.
 * A `thread_count` of 0 means one a core. The caller's thread is one of them. */
void parallel_for(uint32_t thread_count, uint32_t job_count, void (*job)(void *context, uint32_t index),
                  void *context);
#endif
