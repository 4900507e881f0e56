#include "suite/slurm.h"

#include "suite/process.h"
#include "support/bits.h"
#include "support/file.h"
#include "support/paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { DEFAULT_ARRAY_LIMIT = 1001 };
static const char digits[] = "0123456789";

/* "" if it is not there. */
static const char *contents_of(Arena *arena, const char *folder, const char *name)
{
    Text text = {.arena = arena};
    file_read(path_join(arena, folder, name), &text, &(Diagnostics){.arena = arena});
    return text_string(&text);
}

/* Returns what it printed. */
static const char *run_command(Arena *arena, const char *folder, StringArray words)
{
    pid_t process;
    if (process_start(arena, words, folder, words.items[0], "/dev/null", &process) == 0)
        waitpid(process, NULL, 0);
    return contents_of(arena, folder, words.items[0]);
}

static uint32_t find_setting(const char *settings, const char *name, uint32_t fallback)
{
    const char *found = strstr(settings, name);
    if (!found)
        return fallback;
    found += strlen(name);
    found += strspn(found, " \t=");
    return strspn(found, digits) ? (uint32_t)MIN(strtoull(found, NULL, 10), UINT32_MAX) : fallback;
}

uint32_t slurm_array_limit(Arena *arena, const char *folder)
{
    StringArray words = {0};
    PUSH_WORDS(arena, words, "scontrol", "show", "config");
    const char *settings = run_command(arena, folder, words);
    return MIN(find_setting(settings, "MaxArraySize", DEFAULT_ARRAY_LIMIT),
               find_setting(settings, "max_array_tasks", UINT32_MAX));
}

/* No other job has it, since no other has the folder. */
static const char *job_name(const char *folder)
{
    return path_name(folder) + strspn(path_name(folder), ".");
}

StringArray slurm_submission(Arena *arena, const Runner *runner, const char *folder, const char *tta,
                             uint32_t count)
{
    StringArray words = {0};
    const char *throttle = runner->process_count ? arena_format(arena, "%%%u", runner->process_count) : "";
    PUSH_WORDS(
        arena, words, "sbatch", "--wait", "--parsable",
        arena_format(arena, "--job-name=%s", job_name(folder)), "--output=%a.log",
        arena_format(arena, "--array=0-%u%s", count - 1, throttle),
        arena_format(arena, "--wrap=%s job $SLURM_ARRAY_TASK_ID.job -o $SLURM_ARRAY_TASK_ID.result", tta));
    ARRAY_EACH (word, runner->arguments)
        ARRAY_PUSH(arena, words, *word);
    return words;
}

/* "ID" or "ID;CLUSTER". */
const char *slurm_array_id(Arena *arena, const char *folder)
{
    const char *said = contents_of(arena, folder, SLURM_ID_FILE);
    return strspn(said, digits) ? arena_substring(arena, said, strcspn(said, " \n")) : NULL;
}

void slurm_cancel(Arena *arena, const char *folder)
{
    const char *id = slurm_array_id(arena, folder), *cluster = id ? strchr(id, ';') : NULL;
    StringArray words = {0};
    PUSH_WORDS(arena, words, "scancel");
    if (cluster)
        PUSH_WORDS(arena, words, arena_format(arena, "--clusters=%s", cluster + 1));
    /* Ctrl-C can stop sbatch after it has submitted the array, and before it has said so. */
    PUSH_WORDS(arena, words,
               id ? arena_substring(arena, id, strspn(id, digits))
                  : arena_format(arena, "--name=%s", job_name(folder)));
    run_command(arena, folder, words);
}
