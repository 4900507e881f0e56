/* Jobs as files, handed to GNU Parallel or to a Slurm job array. Either runs `tta job N.job -o N.result`.
 * Results are taken as they appear, so those that are done are kept if the rest never come.
 *
 * The signals that stop a command are blocked while a batch has a folder. One that is pending ends the wait,
 * and takes its effect once the jobs are cancelled and the folder is gone. */
#include "suite/runner.h"

#include "suite/process.h"
#include "suite/slurm.h"
#include "support/bits.h"
#include "support/file.h"
#include "support/paths.h"
#include "support/quote.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PARALLEL_BATCH_LIMIT = 1000, POLLS_PER_SECOND = 10, LOG_LIMIT_BYTES = 1500 };
static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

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

static StringArray parallel_command(Arena *arena, const Runner *runner, const char *tta, uint32_t count)
{
    StringArray words = {0};
    PUSH_WORDS(arena, words, "parallel");
    if (runner->process_count)
        PUSH_WORDS(arena, words, "--jobs", arena_format(arena, "%u", runner->process_count));
    if (names_other_computers(runner->arguments))
        PUSH_WORDS(arena, words, "--workdir", "...", "--transferfile", "{}.job", "--return", "{}.result",
                   "--cleanup");
    ARRAY_EACH (word, runner->arguments)
        ARRAY_PUSH(arena, words, *word);
    PUSH_WORDS(arena, words, arena_format(arena, "%s job {}.job -o {}.result", tta), ":::");
    for (uint32_t index = 0; index < count; index++)
        ARRAY_PUSH(arena, words, arena_format(arena, "%u", index));
    return words;
}

static bool launch(const Batch *batch, pid_t *process)
{
    Arena *arena = batch->scratch;
    const Runner *runner = batch->runner;
    char own_path[PATH_MAX];
    const char *tta = runner->tta ? runner->tta : realpath("/proc/self/exe", own_path);
    tta = quote_shell(arena, arena_string(arena, tta ? tta : "tta"));
    uint32_t count = batch->end - batch->first;
    bool is_slurm = runner->kind == RUNNER_SLURM;
    StringArray words = is_slurm ? slurm_submission(arena, runner, batch->folder, tta, count)
                                 : parallel_command(arena, runner, tta, count);
    int error = process_start(arena, words, batch->folder, is_slurm ? SLURM_ID_FILE : "log", "log", process);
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

/* Once the wait has ended, a job without a sound result is lost. */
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

/* Returns the mask to restore. A signal that is ignored must not become pending. */
static sigset_t hold_stop_signals(void)
{
    sigset_t held, before;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction action;
        if (sigaction(stop_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&held, stop_signals[i]);
    }
    sigprocmask(SIG_BLOCK, &held, &before);
    return before;
}

static bool may_go_on(const Batch *batch)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        if (sigismember(&pending, stop_signals[i]))
            return diagnostics_error(batch->diagnostics, NOWHERE, "the jobs were cancelled (%s)",
                                     strsignal(stop_signals[i]));
    return true;
}

static bool is_complete(const Batch *batch)
{
    return !memchr(batch->is_done, false, batch->end - batch->first);
}

static bool poll_results(const Batch *batch)
{
    enum { MICROSECONDS_PER_SECOND = 1000000 };
    usleep(MICROSECONDS_PER_SECOND / POLLS_PER_SECOND);
    /* An NFS client believes that a file is missing until the folder is read again. */
    ArenaMark start = arena_mark(batch->scratch);
    path_match(batch->scratch, batch->folder, "*.result");
    arena_release(batch->scratch, start);
    return take_results(batch, false) && may_go_on(batch);
}

static bool run_batch(const Batch *batch)
{
    pid_t process;
    if (!write_jobs(batch) || !may_go_on(batch) || !launch(batch, &process))
        return false;
    bool is_slurm = batch->runner->kind == RUNNER_SLURM, healthy = true, has_ended = false;
    int status = 0;
    /* sbatch looks at its jobs only every half minute, and has nothing left to do once they have answered. */
    while (healthy && !has_ended && !(is_slurm && is_complete(batch))) {
        has_ended = waitpid(process, &status, WNOHANG) != 0;
        healthy = poll_results(batch);
    }
    if (!has_ended) {
        kill(process, SIGTERM);
        waitpid(process, NULL, 0);
    }
    if (!is_slurm)
        return healthy && take_results(batch, true);
    bool was_submitted = status == 0 || slurm_array_id(batch->scratch, batch->folder);
    uint64_t polls = was_submitted ? (uint64_t)batch->runner->wait_seconds * POLLS_PER_SECOND : 0;
    for (; healthy && polls && !is_complete(batch); polls--)
        healthy = poll_results(batch);
    if (!is_complete(batch) && (!healthy || status != 0))
        slurm_cancel(batch->scratch, batch->folder);
    return healthy && take_results(batch, true);
}

/* Takes as many jobs as may go together. */
static bool size_batch(Batch *batch, uint32_t count)
{
    uint32_t limit = batch->runner->kind == RUNNER_SLURM ? slurm_array_limit(batch->scratch, batch->folder)
                                                         : PARALLEL_BATCH_LIMIT;
    batch->end = batch->first + MIN(count - batch->first, limit);
    batch->is_done = ARENA_NEW(batch->scratch, bool, batch->end - batch->first);
    return limit ||
           diagnostics_error(batch->diagnostics, NOWHERE,
                             "this Slurm allows no job arrays; use --via parallel within an allocation");
}

bool runner_run_on_cluster(Arena *arena, const Runner *runner, const Job *jobs, uint32_t count,
                           JobHandler *handler, void *context, Diagnostics *diagnostics)
{
    bool healthy = true;
    for (uint32_t first = 0; healthy && first < count;) {
        Batch batch = {.arena = arena,
                       .scratch = arena_create(),
                       .runner = runner,
                       .jobs = jobs,
                       .first = first,
                       .handler = handler,
                       .context = context,
                       .diagnostics = diagnostics};
        sigset_t mask = hold_stop_signals();
        batch.folder = folder_make_temporary(arena, runner->folder ? runner->folder : ".", diagnostics);
        healthy = batch.folder && size_batch(&batch, count) && run_batch(&batch);
        if (batch.folder)
            folder_remove(batch.folder);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        first = batch.end;
        arena_destroy(batch.scratch);
    }
    return healthy;
}
