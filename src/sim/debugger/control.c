/* The commands that load and run. */
#include "sim/debugger/debugger.h"
#include "support/bits.h"
#include "support/file.h"

#include <inttypes.h>
#include <libgen.h>
#include <string.h>

typedef enum { UNIT_CYCLE, UNIT_LINE, UNIT_OUTER_LINE, UNIT_RETURN } StepUnit;

/* Where a run is to stop, besides breakpoints. */
typedef struct {
    Debugger *debugger;
    uint64_t cycle;
    IdArray addresses;
    uint64_t steps; /* 0: any number */
    StepUnit unit;  /* cycles and outer lines count only if they are no deeper in calls than `depth` */
    uint32_t depth;
    Origin line;           /* that is being run */
    uint64_t passed_stops; /* at breakpoints */
    bool has_failed;
} Goal;

static bool is_same_line(const Origin *origin, const Origin *other)
{
    return origin->place.line == other->place.line && origin->function == other->function;
}

/* After a return, the rest of the call's line is passed over. */
static bool has_made_step(Goal *goal)
{
    const Run *run = &goal->debugger->session->run;
    uint32_t depth = run->calls->stack.count, address = simulator_address(run->simulator);
    const Origin *origin = &goal->debugger->origins[address];
    bool has_returned = depth < goal->depth;
    bool is_deeper = depth > goal->depth;
    goal->depth = MIN(goal->depth, depth);
    if (goal->unit == UNIT_CYCLE || goal->unit == UNIT_RETURN)
        return goal->unit == UNIT_CYCLE ? !is_deeper : has_returned;
    if (has_returned && address)
        goal->line = origin[-1];
    bool is_in_call = is_deeper || (origin_inlined_name(origin) && !origin_inlined_name(&goal->line));
    if (!instruction_place(&run->calls->program->instructions.items[address]).line ||
        (is_in_call && goal->unit == UNIT_OUTER_LINE && goal->line.function) ||
        (!is_deeper && is_same_line(origin, &goal->line)))
        return false;
    goal->line = *origin;
    goal->depth = depth;
    return true;
}

/* A line may have a breakpoint in each of its blocks, and a step from one of them is to leave the line. */
static bool is_within_step(const Goal *goal)
{
    const Run *run = &goal->debugger->session->run;
    return (goal->unit == UNIT_LINE || goal->unit == UNIT_OUTER_LINE) && goal->line.place.line &&
           run->calls->stack.count == goal->depth &&
           is_same_line(&goal->debugger->origins[simulator_address(run->simulator)], &goal->line);
}

static bool should_stop(void *context)
{
    Goal *goal = context;
    const Run *run = &goal->debugger->session->run;
    if (!breakpoints_test(goal->debugger, is_within_step(goal)))
        return goal->has_failed = true;
    if (goal->debugger->hits.count && !goal->passed_stops)
        return true;
    goal->passed_stops -= goal->debugger->hits.count > 0;
    goal->debugger->hits.count = 0;
    if (goal->steps)
        return has_made_step(goal) && --goal->steps == 0;
    return ids_find(goal->addresses, simulator_address(run->simulator)) != NO_ID;
}

static Stop advance(Goal *goal, bool tests_first)
{
    Debugger *debugger = goal->debugger;
    Session *session = debugger->session;
    bool steps = debugger->options.always_steps || debugger->settings[SETTING_CALL_HISTORY] ||
                 goal->addresses.count || goal->steps || goal->cycle != UINT64_MAX ||
                 breakpoints_are_active(debugger);
    debugger->hits.count = 0;
    debugger->unlisted = NOWHERE;
    debugger->is_running = true;
    Stop stop = STOP_ASKED;
    goal->has_failed = !breakpoints_prepare(debugger);
    if (!goal->has_failed &&
        !(tests_first && session->run.outcome.kind == OUTCOME_PAUSED && should_stop(goal)))
        stop = session_run(session, goal->cycle, steps ? &(StopCheck){should_stop, goal} : NULL);
    debugger->is_running = false;
    return goal->has_failed ? STOP_FAILED : stop;
}

/* OpenASIP ends the line after a finished run, and its users' expected outputs have that. */
static void print_stop(Call *call, Stop stop, StepUnit unit)
{
    const Debugger *debugger = call->debugger;
    if (!debugger->settings[SETTING_NEXT_INSTRUCTION])
        return;
    ARRAY_EACH (index, debugger->hits) {
        const Breakpoint *point = &debugger->breakpoints.items[*index];
        if (point->watched)
            printf("Watch %u: %s\n", *index + 1, Tcl_GetString(point->last_value));
        else
            printf("Breakpoint %u\n", *index + 1);
    }
    if (stop == STOP_ENDED)
        putchar('\n');
    else
        (unit == UNIT_CYCLE ? print_instruction
                            : print_source_line)(call, simulator_address(call->session->run.simulator));
}

static bool run_hit_commands(Call *call)
{
    Debugger *debugger = call->debugger;
    StringArray scripts = {0};
    ARRAY_EACH (index, debugger->hits)
        if (debugger->breakpoints.items[*index].commands)
            ARRAY_PUSH(call->arena, scripts, debugger->breakpoints.items[*index].commands);
    bool is_fine = true, was_in_commands = debugger->is_in_commands;
    fflush(stdout);
    debugger->is_in_commands = true;
    ARRAY_EACH (script, scripts)
        is_fine = is_fine && debugger_evaluate_typed(debugger, *script);
    debugger->is_in_commands = was_in_commands;
    return is_fine;
}

static bool run_once(Call *call, Goal goal, bool tests_first)
{
    Debugger *debugger = call->debugger;
    if (!call->session->run.simulator || (!tests_first && call->session->run.outcome.kind != OUTCOME_PAUSED))
        return CALL_ERROR(call, "the run has ended: start it again with 'run', or go back with 'kill'");
    goal.debugger = debugger;
    Stop stop = advance(&goal, tests_first);
    if (stop == STOP_FAILED)
        return false;
    debugger->run_status = session_explain_stop(call->session, stop);
    if (stop != STOP_ASKED && stop != STOP_REACHED &&
        (stop != STOP_ENDED || call->session->run.outcome.message))
        return false;
    print_stop(call, stop, goal.unit);
    return run_hit_commands(call);
}

/* A `resume` among a breakpoint's commands is done here, after them, so that it does not nest. */
static bool run_to(Call *call, Goal goal, bool tests_first)
{
    Debugger *debugger = call->debugger;
    ArenaMark start = arena_mark(call->arena);
    bool is_fine = run_once(call, goal, tests_first);
    while (is_fine && debugger->wants_resume && !debugger->is_in_commands) {
        debugger->wants_resume = false;
        arena_release(call->arena, start);
        is_fine = run_once(call, (Goal){.cycle = UINT64_MAX}, false);
    }
    debugger->wants_resume &= is_fine;
    return is_fine;
}

bool command_run(Call *call)
{
    /* Before the first cycle there may be data that `load_data` has put in. */
    const Outcome *outcome = &call->session->run.outcome;
    if ((outcome->cycles || outcome->kind != OUTCOME_PAUSED) && !session_start(call->session))
        return false;
    return run_to(call, (Goal){.cycle = UINT64_MAX}, true);
}

static bool read_count(Call *call, uint64_t *count)
{
    *count = 1;
    return call->count == 0 || (read_number(call, call->words[0], count) &&
                                (*count || CALL_ERROR(call, "the count must be at least 1")));
}

bool command_resume(Call *call)
{
    uint64_t count;
    if (!read_count(call, &count))
        return false;
    if (call->debugger->is_in_commands && count == 1)
        return call->debugger->wants_resume = true;
    return run_to(call, (Goal){.cycle = UINT64_MAX, .passed_stops = count - 1}, false);
}

bool command_stepi(Call *call)
{
    uint64_t count, cycles = call->session->run.outcome.cycles;
    return read_count(call, &count) &&
           run_to(call, (Goal){.cycle = cycles + MIN(count, UINT64_MAX - cycles)}, false);
}

static bool run_steps(Call *call, StepUnit unit)
{
    const Run *run = &call->session->run;
    uint32_t address = simulator_address(run->simulator);
    Goal goal = {.cycle = UINT64_MAX, .unit = unit, .depth = run->calls->stack.count};
    if (address != NO_ID)
        goal.line = call->debugger->origins[address];
    return read_count(call, &goal.steps) && run_to(call, goal, false);
}

bool command_nexti(Call *call)
{
    return run_steps(call, UNIT_CYCLE);
}

bool command_step(Call *call)
{
    return debugger_require_source(call) && run_steps(call, UNIT_LINE);
}

bool command_next(Call *call)
{
    return debugger_require_source(call) && require_calls(call) && run_steps(call, UNIT_OUTER_LINE);
}

bool command_finish(Call *call)
{
    return require_calls(call) &&
           (call->session->run.calls->stack.count || CALL_ERROR(call, "no call is under way")) &&
           run_steps(call, UNIT_RETURN);
}

bool command_until(Call *call)
{
    uint32_t next = simulator_address(call->session->run.simulator) + 1;
    Goal goal = {.cycle = UINT64_MAX, .addresses = {&next, 1, 1}};
    return (call->count == 0 || read_stop_addresses(call, call->words[0], &goal.addresses)) &&
           run_to(call, goal, false);
}

bool command_kill(Call *call)
{
    return session_drop_run(call->session);
}

static void forget_program(Debugger *debugger)
{
    breakpoints_delete_all(debugger);
    debugger->shown_space = NO_ID;
    debugger->mapped = NULL;
    debugger->unlisted = NOWHERE;
}

bool command_mach(Call *call)
{
    forget_program(call->debugger);
    return session_load_machine(call->session, call->words[0]);
}

bool command_prog(Call *call)
{
    forget_program(call->debugger);
    return session_load_program(call->session, call->words[0]);
}

/* A configuration has lines of KEY=VALUE. Its paths are relative to itself. */
bool command_conf(Call *call)
{
    Text contents = {.arena = call->arena};
    if (!file_read(call->words[0], &contents, call->session->diagnostics))
        return false;
    char *rest = arena_string(call->arena, text_string(&contents));
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        int start = 0;
        if (sscanf(line, " Architecture = %n", &start) == EOF || !start)
            continue;
        for (char *end = line + strlen(line); end > line + start && strchr(" \t", end[-1]);)
            *--end = '\0';
        const char *folder = dirname(arena_string(call->arena, call->words[0]));
        call->words[0] =
            line[start] == '/' ? line + start : arena_format(call->arena, "%s/%s", folder, line + start);
        return command_mach(call);
    }
    return diagnostics_error(call->session->diagnostics, (Place){call->words[0], 0},
                             "there is no line 'Architecture=FILE'; load an ADF with 'mach'");
}

bool command_info_program(Call *call)
{
    const Run *run = &call->session->run;
    if (!call->session->program)
        puts("No program is loaded.");
    else if (!run->simulator)
        puts("The program has not started.");
    else if (run->outcome.kind == OUTCOME_PAUSED)
        printf("Stopped before cycle %" PRIu64 ", at %s.\n", run->outcome.cycles,
               describe_code_address(call, simulator_address(run->simulator)));
    else if (run->outcome.message)
        printf("Failed in %s.\n", run->outcome.message);
    else
        printf("Ended after %" PRIu64 " cycles, with status %d.\n", run->outcome.cycles,
               run->outcome.exit_status);
    return true;
}
