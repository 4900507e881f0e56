/* Runs in slices, between which the user is heard and told. */
#include "sim/code_map.h"
#include "sim/inspect.h"
#include "sim/session/session.h"
#include "support/bits.h"

#include <inttypes.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { SLICE_CYCLES = 1 << 24, STEPPED_SLICE_CYCLES = 1 << 16, EXIT_STATUS_INTERRUPTED = 128 + SIGINT };

typedef struct {
    bool is_wanted, is_shown;
    double start_seconds, next_seconds;
    uint64_t start_cycles;
} Progress;

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The cursor is left at the start of the line, so that what the program prints replaces the text. */
static void show_progress(Progress *progress, uint64_t cycles)
{
    double now = now_seconds();
    if (!progress->is_wanted || now < progress->next_seconds)
        return;
    fprintf(stderr, "\r\033[K%" PRIu64 " million cycles, %.0f million a second; Ctrl-C stops\r",
            cycles / 1000000,
            (double)(cycles - progress->start_cycles) / 1e6 / (now - progress->start_seconds));
    progress->is_shown = true;
    progress->next_seconds = now + 0.25;
}

static void hide_progress(Progress *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}

static Stop run_slice(Session *session, uint64_t last_cycle, const StopCheck *check)
{
    uint64_t end = session->outcome.cycles +
                   MIN(last_cycle - session->outcome.cycles, check ? STEPPED_SLICE_CYCLES : SLICE_CYCLES);
    do {
        session->outcome =
            simulator_run(session->simulator, check ? MIN(session->outcome.cycles + 1, end) : end);
        if (session->outcome.kind != OUTCOME_PAUSED)
            return STOP_ENDED;
        if (check && check->should_stop(check->context))
            return STOP_ASKED;
    } while (session->outcome.cycles < end);
    return STOP_REACHED;
}

Stop session_run(Session *session, uint64_t cycle, const StopCheck *check)
{
    sigset_t interrupt, before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &before);
    double start = now_seconds();
    Progress progress = {isatty(STDERR_FILENO), false, start, start + 2, session->outcome.cycles};

    uint64_t last_cycle = MIN(cycle, session->options.max_cycles);
    Stop stop;
    while ((stop = run_slice(session, last_cycle, check)) == STOP_REACHED &&
           session->outcome.cycles < last_cycle) {
        fflush(stdout);
        show_progress(&progress, session->outcome.cycles);
        if (sigtimedwait(&interrupt, NULL, &(struct timespec){0}) == SIGINT) {
            stop = STOP_INTERRUPTED;
            break;
        }
    }
    hide_progress(&progress);
    fflush(stdout);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return stop == STOP_REACHED && last_cycle < cycle ? STOP_MAX_CYCLES : stop;
}

static void report_stop(Session *session, const char *reason)
{
    uint32_t address = simulator_address(session->simulator);
    CodeMap map = code_map_create(session->arena, session->program);
    diagnostics_error(session->diagnostics, instruction_place(&session->program->instructions.items[address]),
                      "cycle %" PRIu64 ", instruction %u in %s: %s", session->outcome.cycles, address,
                      map.functions.items[code_ranges_find(map.functions, address)].name, reason);
}

int session_explain_stop(Session *session, Stop stop)
{
    switch (stop) {
    case STOP_ENDED:
        if (session->outcome.message)
            diagnostics_error(session->diagnostics, session->outcome.place, "%s", session->outcome.message);
        return session->outcome.exit_status;
    case STOP_MAX_CYCLES:
        report_stop(session, "stopped by --max-cycles");
        return EXIT_STATUS_CYCLE_LIMIT;
    case STOP_INTERRUPTED:
        report_stop(session, "interrupted");
        return EXIT_STATUS_INTERRUPTED;
    default:
        return 0;
    }
}
