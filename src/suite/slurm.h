/* The commands of Slurm. Each runs in a batch's own folder. */
#ifndef SUITE_SLURM_H
#define SUITE_SLURM_H
#include "suite/runner.h"

/* The file in the folder that must get the standard output of sbatch. */
#define SLURM_ID_FILE "id"

/* The most tasks that the site allows in an array; Slurm's own default if scontrol does not say. */
uint32_t slurm_array_limit(Arena *arena, const char *folder);
/* The command that runs `tta job` on the files 0.job to `count - 1`.job, and waits. `tta` is quoted. */
StringArray slurm_submission(Arena *arena, const Runner *runner, const char *folder, const char *tta,
                             uint32_t count);
/* The number of the array, or NULL if sbatch has given none. */
const char *slurm_array_id(Arena *arena, const char *folder);
void slurm_cancel(Arena *arena, const char *folder);
#endif
