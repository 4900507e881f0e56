/* The results of an exploration's jobs, in SQLite. Each is committed as it arrives. */
#ifndef EXPLORE_STORE_H
#define EXPLORE_STORE_H
#include "explore/earlier.h"
#include "suite/job.h"

typedef struct Store Store;

typedef struct {
    const char *course;  /* the options of the search, and its base */
    const char *details; /* all else that the results depend on. Releases may describe the same differently */
    ProgramCodeArray codes;
} StoreSettings;

/* Opens the folder's results.sqlite, and keeps other processes out until it is closed. A store that was made
 * with other settings is refused. That of another release is taken over if its course and the names of its
 * programs are the same: its runs are set aside, and its designs become the earlier ones. Returns NULL after
 * an error. */
Store *store_open(Arena *arena, const char *folder, const StoreSettings *settings, Diagnostics *diagnostics);
bool store_list_earlier(Store *store, EarlierDesigns *designs, Diagnostics *diagnostics);
/* Accepts NULL. */
void store_close(Store *store);
/* `program` is the position of the job's code among the exploration's. */
bool store_find(Store *store, Arena *arena, const Job *job, uint32_t program, JobResult *result);
bool store_add(Store *store, const Job *job, uint32_t program, const JobResult *result,
               Diagnostics *diagnostics);

/* FNV-1a, as 16 digits. */
const char *store_digest(Arena *arena, const Text *bytes);
#endif
