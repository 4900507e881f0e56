/* The results of an exploration's jobs, in SQLite. Each is committed as it arrives. */
#ifndef EXPLORE_STORE_H
#define EXPLORE_STORE_H
#include "suite/job.h"

typedef struct Store Store;

/* Keeps other processes out until it is closed. A store that was made with other `settings` is refused.
 * Returns NULL after an error. */
Store *store_open(Arena *arena, const char *path, const char *settings, Diagnostics *diagnostics);
/* Accepts NULL. */
void store_close(Store *store);
/* `program` is the position of the job's code among the exploration's. */
bool store_find(Store *store, Arena *arena, const Job *job, uint32_t program, JobResult *result);
bool store_add(Store *store, const Job *job, uint32_t program, const JobResult *result,
               Diagnostics *diagnostics);

/* FNV-1a, as 16 digits. */
const char *store_digest(Arena *arena, const Text *bytes);
#endif
