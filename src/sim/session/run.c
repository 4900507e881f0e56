/* Runs in slices, between which the user is heard and told. */
#include "sim/session/outputs.h"
#include "support/bits.h"

#include <inttypes.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { SLICE_CYCLES = 1 << 24, STEPPED_SLICE_CYCLES = 1 << 14, EXIT_STATUS_INTERRUPTED = 128 + SIGINT };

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

static bool needs_each_cycle(const Run *run)
{
    return run->strict || run->vcd || run->streams[OUTPUT_BUS_TRACE];
}

/* Returns false if the coming cycle would break a rule. */
static bool observe_cycle(Session *session)
{
    Run *run = &session->run;
    Cycle cycle;
    simulator_next_cycle(run->simulator, &cycle);
    /* Latencies do not count stalls. */
    cycle.number -= cycle.stall_cycles;
    if (run->strict && (run->broken_rule = strict_check(run->strict, run->simulator, &cycle)))
        return false;
    cycle.number += cycle.stall_cycles;
    if (run->streams[OUTPUT_BUS_TRACE])
        bus_trace_write(session->machine, &cycle, run->streams[OUTPUT_BUS_TRACE]);
    if (run->vcd)
        vcd_write(run->vcd, run->simulator, &cycle);
    return true;
}

static Stop run_slice(Session *session, uint64_t last_cycle, const StopCheck *check)
{
    Run *run = &session->run;
    bool observes = needs_each_cycle(run), steps = check || observes;
    uint64_t end =
        run->outcome.cycles +
        MIN(last_cycle - MIN(run->outcome.cycles, last_cycle),
            steps || session->options.simulator.engine == ENGINE_RTL ? STEPPED_SLICE_CYCLES : SLICE_CYCLES);
    run->has_missed_calls |= !steps && !session->options.simulator.reports_every_transfer;
    while (run->outcome.kind == OUTCOME_PAUSED && run->outcome.cycles < end) {
        if (observes && !observe_cycle(session))
            return STOP_BROKEN_RULE;
        if (check)
            simulator_next_cycle(run->simulator, &run->last_cycle);
        run->outcome = simulator_run(run->simulator, steps ? run->outcome.cycles + 1 : end);
        if (check && run->outcome.kind == OUTCOME_PAUSED && check->should_stop(check->context))
            return STOP_ASKED;
    }
    return run->outcome.kind == OUTCOME_PAUSED ? STOP_REACHED : STOP_ENDED;
}

static Stop run_slices(Session *session, uint64_t last_cycle, const StopCheck *check,
                       const sigset_t *interrupt)
{
    const Outcome *outcome = &session->run.outcome;
    uint64_t timeout_seconds = session->options.timeout_seconds;
    double start = now_seconds();
    Progress progress = {isatty(STDERR_FILENO), false, start, start + 2, outcome->cycles};
    Stop stop = STOP_REACHED;
    while (stop == STOP_REACHED && (stop = run_slice(session, last_cycle, check)) == STOP_REACHED &&
           outcome->cycles < last_cycle) {
        fflush(stdout);
        show_progress(&progress, outcome->cycles);
        if (sigtimedwait(interrupt, NULL, &(struct timespec){0}) == SIGINT)
            stop = STOP_INTERRUPTED;
        else if (timeout_seconds && now_seconds() - start >= (double)timeout_seconds)
            stop = STOP_TIMEOUT;
    }
    hide_progress(&progress);
    return stop;
}

Stop session_run(Session *session, uint64_t cycle, const StopCheck *check)
{
    if (!traces_open(session))
        return STOP_FAILED;
    sigset_t interrupt, before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &before);
    uint64_t last_cycle = MIN(cycle, session->options.max_cycles);
    Stop stop = run_slices(session, last_cycle, check, &interrupt);
    fflush(stdout);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return stop == STOP_REACHED && last_cycle < cycle ? STOP_MAX_CYCLES : stop;
}

static int report_stop(Session *session, const char *reason, int status)
{
    const Run *run = &session->run;
    uint32_t address = simulator_address(run->simulator);
    diagnostics_error(session->diagnostics, instruction_place(&session->program->instructions.items[address]),
                      "cycle %" PRIu64 ", instruction %u in %s: %s", run->outcome.cycles, address,
                      run->calls->map.functions.items[run->calls->functions[address]].name, reason);
    return status;
}

int session_explain_stop(Session *session, Stop stop)
{
    const Outcome *outcome = &session->run.outcome;
    switch (stop) {
    case STOP_ENDED:
        if (outcome->refused_path)
            diagnostics_add(
                session->diagnostics, SEVERITY_WARNING, NOWHERE,
                "the program was refused '%s'; to let it in, name that file's folder with --folder",
                outcome->refused_path);
        if (outcome->message)
            diagnostics_error(session->diagnostics, outcome->place, "%s", outcome->message);
        return outcome->exit_status;
    case STOP_MAX_CYCLES:
        return report_stop(session, "stopped by --max-cycles", EXIT_STATUS_CYCLE_LIMIT);
    case STOP_TIMEOUT:
        return report_stop(session, "stopped by simulation_timeout", EXIT_STATUS_CYCLE_LIMIT);
    case STOP_INTERRUPTED:
        return report_stop(session, "interrupted", EXIT_STATUS_INTERRUPTED);
    case STOP_BROKEN_RULE:
        return report_stop(session, session->run.broken_rule, EXIT_STATUS_FAULT);
    case STOP_FAILED:
        return EXIT_STATUS_FAILURE;
    default:
        return 0;
    }
}
