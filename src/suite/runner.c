/* Local jobs are forked, so that they start with the machine and the code in memory. */
#include "suite/runner.h"

#include "support/bits.h"
#include "support/crash.h"
#include "support/parallel.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JOB_LIMIT_SECONDS = 3600, MESSAGE_LIMIT_BYTES = 2000 };

/* The files are in memory, so a full disk loses no result. */
typedef struct {
    pid_t process; /* 0: free */
    uint32_t job;
    int result_file, message_file;
} Worker;

static _Noreturn void work(const Worker *worker, const Job *job, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    crash_unwatch();
    setrlimit(RLIMIT_CPU, &(struct rlimit){JOB_LIMIT_SECONDS, JOB_LIMIT_SECONDS + 1});
    dup2(worker->message_file, STDOUT_FILENO);
    dup2(worker->message_file, STDERR_FILENO);
    Text text = {.arena = arena_create()};
    JobResult result = job_run(text.arena, job, NULL);
    job_result_format(&result, &text);
    if (write(worker->result_file, text.bytes, text.length) != (ssize_t)text.length)
        raise(SIGKILL);
    _exit(0);
}

static void release(Worker *worker)
{
    close(worker->result_file);
    close(worker->message_file);
    worker->process = 0;
}

static bool start(Worker *worker, const Job *jobs, uint32_t index, Diagnostics *diagnostics)
{
    pid_t parent = getpid();
    *worker = (Worker){.job = index,
                       .result_file = memfd_create("result", MFD_CLOEXEC),
                       .message_file = memfd_create("messages", MFD_CLOEXEC)};
    fflush(NULL);
    worker->process = worker->result_file < 0 || worker->message_file < 0 ? -1 : fork();
    if (worker->process == 0)
        work(worker, &jobs[index], parent);
    if (worker->process > 0)
        return true;
    diagnostics_error(diagnostics, NOWHERE, "cannot start a job: %s; try fewer with --jobs", strerror(errno));
    release(worker);
    return false;
}

static Text read_back(Arena *arena, int file, size_t limit_bytes)
{
    Text text = {.arena = arena};
    char piece[16384];
    for (ssize_t length;
         (length = pread(file, piece, MIN(sizeof piece, limit_bytes - text.length), (off_t)text.length)) > 0;)
        text_append_bytes(&text, piece, (size_t)length);
    return text;
}

static JobResult collect(Arena *arena, Arena *scratch, const Worker *worker, const Job *job, int status)
{
    JobResult result;
    Text text = read_back(scratch, worker->result_file, SIZE_MAX);
    if (status == 0 &&
        job_result_parse(arena, job, "result", &text, &result, &(Diagnostics){.arena = scratch}))
        return result;
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (number == SIGXCPU)
        return job_failure(arena, job, JOB_OVER_LIMIT, "the job ran out of processor time");
    if (number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP || number == SIGXFSZ)
        return job_failure(arena, job, JOB_LOST,
                           arena_format(scratch, "the job was stopped from outside (%s)", strsignal(number)));
    Text messages = read_back(scratch, worker->message_file, MESSAGE_LIMIT_BYTES);
    const char *said = text_string(&messages);
    return job_failure(arena, job, JOB_CRASHED,
                       arena_format(scratch,
                                    "internal error (%s)%s%.*s; unless a plug-in of yours caused it, %s",
                                    number ? strsignal(number) : "early exit", *said ? ": " : "",
                                    (int)strcspn(said, "\n"), said, crash_remedy));
}

/* Returns the worker that has ended, or NULL after an error. */
static Worker *wait_for_one(Worker *workers, uint32_t count, int *status, Diagnostics *diagnostics)
{
    for (pid_t process; (process = wait(status)) > 0 || errno == EINTR;)
        for (uint32_t i = 0; i < count; i++)
            if (workers[i].process == process)
                return &workers[i];
    diagnostics_error(diagnostics, NOWHERE, "cannot wait for a job: %s", strerror(errno));
    return NULL;
}

static void stop_all(Worker *workers, uint32_t count)
{
    for (Worker *worker = workers; worker < workers + count; worker++)
        if (worker->process) {
            kill(worker->process, SIGKILL);
            waitpid(worker->process, NULL, 0);
            release(worker);
        }
}

bool runner_run(Arena *arena, const Runner *runner, const Job *jobs, uint32_t count, JobHandler *handler,
                void *context, Diagnostics *diagnostics)
{
    if (runner->kind != RUNNER_LOCAL && count)
        return runner_run_on_cluster(arena, runner, jobs, count, handler, context, diagnostics);
    uint32_t worker_count = MIN(count, runner->process_count ? runner->process_count : parallel_core_count());
    Worker *workers = ARENA_NEW(arena, Worker, worker_count);
    bool healthy = true;
    uint32_t started = 0;
    for (; healthy && started < worker_count; started++)
        healthy = start(&workers[started], jobs, started, diagnostics);
    for (uint32_t ended = 0; healthy && ended < count; ended++) {
        int status;
        Worker *worker = wait_for_one(workers, worker_count, &status, diagnostics);
        if (!worker) {
            healthy = false;
            break;
        }
        uint32_t index = worker->job;
        Arena *scratch = arena_create();
        JobResult result = collect(arena, scratch, worker, &jobs[index], status);
        arena_destroy(scratch);
        release(worker);
        healthy = (started == count || start(worker, jobs, started++, diagnostics)) &&
                  handler(context, index, &result);
    }
    stop_all(workers, worker_count);
    return healthy;
}
