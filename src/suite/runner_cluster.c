/* Jobs as files, handed to GNU Parallel or to a Slurm job array. Either runs `tta job N.job -o N.result`.
 * Results are taken as they appear, so those that are done are kept if the rest never come. */
#include "suite/runner.h"

#include "suite/paths.h"
#include "suite/quote.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Slurm's usual MaxArraySize is 1001. */
enum { BATCH_LIMIT = 1000, POLL_MICROSECONDS = 100000, LOG_LIMIT_BYTES = 1500 };

typedef struct {
    Arena *arena, *scratch;
    const Runner *runner;
    const Job *jobs;
    uint32_t first, end;
    JobHandler *handler;
    void *context;
    Diagnostics *diagnostics;
    const char *folder;
    bool *is_done; /* by job, from `first` */
} Batch;

static const char *file_of(const Batch *batch, uint32_t index, const char *suffix)
{
    return arena_format(batch->scratch, "%s/%u%s", batch->folder, index - batch->first, suffix);
}

static bool write_jobs(const Batch *batch)
{
    for (uint32_t index = batch->first; index < batch->end; index++) {
        const char *path = file_of(batch, index, ".job");
        Text text = {.arena = arena_create()};
        bool written = job_format(&batch->jobs[index], &text, batch->diagnostics) &&
                       file_write(path, text.bytes, text.length, batch->diagnostics);
        arena_destroy(text.arena);
        if (!written)
            return false;
    }
    return true;
}

static bool names_other_computers(StringArray arguments)
{
    ARRAY_EACH (word, arguments)
        if (strncmp(*word, "-S", 2) == 0 || strncmp(*word, "--sshlogin", 10) == 0 ||
            strncmp(*word, "--slf", 5) == 0)
            return true;
    return false;
}

#define PUSH_WORDS(arena, words, ...) push_words(arena, &(words), (const char *const[]){__VA_ARGS__, NULL})
static void push_words(Arena *arena, StringArray *words, const char *const *more)
{
    for (; *more; more++)
        ARRAY_PUSH(arena, *words, *more);
}

static StringArray command_words(const Batch *batch)
{
    Arena *arena = batch->scratch;
    const Runner *runner = batch->runner;
    char own_path[PATH_MAX];
    const char *tta = runner->tta ? runner->tta : realpath("/proc/self/exe", own_path);
    tta = quote_shell(arena, arena_string(arena, tta ? tta : "tta"));
    uint32_t count = batch->end - batch->first;
    StringArray words = {0};
    if (runner->kind == RUNNER_SLURM) {
        const char *throttle =
            runner->process_count ? arena_format(arena, "%%%u", runner->process_count) : "";
        PUSH_WORDS(arena, words, "sbatch", "--wait", "--quiet", "--job-name=tta", "--output=%a.log",
                   arena_format(arena, "--array=0-%u%s", count - 1, throttle),
                   arena_format(
                       arena, "--wrap=%s job $SLURM_ARRAY_TASK_ID.job -o $SLURM_ARRAY_TASK_ID.result", tta));
    } else {
        PUSH_WORDS(arena, words, "parallel");
        if (runner->process_count)
            PUSH_WORDS(arena, words, "--jobs", arena_format(arena, "%u", runner->process_count));
        if (names_other_computers(runner->arguments))
            PUSH_WORDS(arena, words, "--workdir", "...", "--transferfile", "{}.job", "--return", "{}.result",
                       "--cleanup");
    }
    ARRAY_EACH (word, runner->arguments)
        ARRAY_PUSH(arena, words, *word);
    if (runner->kind == RUNNER_PARALLEL) {
        PUSH_WORDS(arena, words, arena_format(arena, "%s job {}.job -o {}.result", tta), ":::");
        for (uint32_t index = 0; index < count; index++)
            ARRAY_PUSH(arena, words, arena_format(arena, "%u", index));
    }
    ARRAY_PUSH(arena, words, NULL);
    return words;
}

static bool launch(const Batch *batch, pid_t *process)
{
    StringArray words = command_words(batch);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, batch->folder);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "log", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int error = posix_spawnp(process, words.items[0], &actions, NULL, (char *const *)words.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    return !error ||
           diagnostics_error(batch->diagnostics, NOWHERE, "cannot run '%s': %s; install it, or drop --via",
                             words.items[0], strerror(error));
}

static const char *logs_of(const Batch *batch, uint32_t index)
{
    Text log = {.arena = batch->scratch};
    Diagnostics ignored = {.arena = batch->scratch};
    file_read(file_of(batch, index, ".log"), &log, &ignored);
    file_read(path_join(batch->scratch, batch->folder, "log"), &log, &ignored);
    while (log.length && log.bytes[log.length - 1] == '\n')
        log.bytes[--log.length] = '\0';
    return arena_format(batch->scratch, "no result came back%s%.*s", log.length ? ": " : "", LOG_LIMIT_BYTES,
                        text_string(&log));
}

/* Once the command has ended, a job without a sound result is lost. */
static bool take_results(const Batch *batch, bool has_ended)
{
    bool healthy = true;
    for (uint32_t index = batch->first; healthy && index < batch->end; index++) {
        if (batch->is_done[index - batch->first])
            continue;
        ArenaMark start = arena_mark(batch->scratch);
        const char *path = file_of(batch, index, ".result");
        Diagnostics ignored = {.arena = batch->scratch};
        Text text = {.arena = batch->scratch};
        JobResult result;
        bool is_sound = file_read(path, &text, &ignored) &&
                        job_result_parse(batch->arena, &batch->jobs[index], path, &text, &result, &ignored);
        if (!is_sound && has_ended)
            result = job_failure(batch->arena, &batch->jobs[index], JOB_LOST, logs_of(batch, index));
        arena_release(batch->scratch, start);
        if (is_sound || has_ended) {
            batch->is_done[index - batch->first] = true;
            healthy = batch->handler(batch->context, index, &result);
        }
    }
    return healthy;
}

static bool run_batch(const Batch *batch)
{
    pid_t process;
    if (!write_jobs(batch) || !launch(batch, &process))
        return false;
    while (waitpid(process, NULL, WNOHANG) == 0) {
        bool healthy = take_results(batch, false);
        /* sbatch looks at its jobs only every half minute, and has nothing left to do once they have
         * answered. */
        if (!healthy || (batch->runner->kind == RUNNER_SLURM &&
                         !memchr(batch->is_done, false, batch->end - batch->first))) {
            kill(process, SIGTERM);
            waitpid(process, NULL, 0);
            return healthy;
        }
        usleep(POLL_MICROSECONDS);
    }
    return take_results(batch, true);
}

bool runner_run_on_cluster(Arena *arena, const Runner *runner, const Job *jobs, uint32_t count,
                           JobHandler *handler, void *context, Diagnostics *diagnostics)
{
    bool healthy = true;
    for (uint32_t first = 0; healthy && first < count; first += BATCH_LIMIT) {
        Batch batch = {.arena = arena,
                       .scratch = arena_create(),
                       .runner = runner,
                       .jobs = jobs,
                       .first = first,
                       .end = count - first < BATCH_LIMIT ? count : first + BATCH_LIMIT,
                       .handler = handler,
                       .context = context,
                       .diagnostics = diagnostics};
        batch.is_done = ARENA_NEW(batch.scratch, bool, BATCH_LIMIT);
        batch.folder = folder_make_temporary(arena, runner->folder ? runner->folder : ".", diagnostics);
        healthy = batch.folder && run_batch(&batch);
        if (batch.folder)
            folder_remove(batch.folder);
        arena_destroy(batch.scratch);
    }
    return healthy;
}
