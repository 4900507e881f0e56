#include "sim/session/session.h"

#include "program/assembly.h"
#include "program/tpef.h"
#include "sim/profile.h"
#include "support/file.h"

#include <string.h>

Session *session_create(Arena *arena, const SessionOptions *options, Diagnostics *diagnostics)
{
    Session *session = ARENA_NEW(arena, Session, 1);
    *session = (Session){.arena = arena, .diagnostics = diagnostics, .options = *options};
    session->options.simulator.output_stream = stdout;
    return session;
}

static void drop_run(Session *session)
{
    simulator_destroy(session->simulator);
    session->simulator = NULL;
    session->outcome = (Outcome){0};
}

bool session_load_machine(Session *session, const char *path)
{
    drop_run(session);
    session->program = NULL;
    session->machine = machine_load(session->arena, arena_string(session->arena, path), session->diagnostics);
    return session->machine != NULL;
}

bool session_load_program(Session *session, const char *path)
{
    drop_run(session);
    const char *suffix = strrchr(path, '.');
    bool is_assembly = suffix && strcasecmp(suffix, ".tceasm") == 0;
    session->program = (is_assembly ? assembly_load : tpef_load)(
        session->arena, session->machine, arena_string(session->arena, path), session->diagnostics);
    return session->program != NULL;
}

bool session_start(Session *session)
{
    drop_run(session);
    session->simulator =
        simulator_create(session->program, &session->options.simulator, session->diagnostics);
    return session->simulator != NULL;
}

static bool write_reports(Session *session, Arena *arena)
{
    static void (*const formats[])(const Program *, const Statistics *, Text *) = {
        [REPORT_STATISTICS] = statistics_format_json,
        [REPORT_PROFILE] = profile_format_report,
        [REPORT_LISTING] = profile_format_listing,
        [REPORT_BRANCHES] = profile_format_json,
    };
    Statistics statistics = {0};
    bool has_written_all = true;
    for (uint32_t kind = 0; kind < COUNT_OF(formats); kind++) {
        const char *path = session->options.report_paths[kind];
        if (!path)
            continue;
        if (!statistics.instruction_counts)
            statistics = simulator_statistics(arena, session->simulator);
        Text text = {.arena = arena};
        formats[kind](session->program, &statistics, &text);
        if (*path)
            has_written_all &= file_write(path, text_string(&text), text.length, session->diagnostics);
        else
            fputs(text_string(&text), stderr);
    }
    return has_written_all;
}

bool session_finish(Session *session)
{
    Arena *arena = arena_create();
    bool has_written = !session->simulator || write_reports(session, arena);
    arena_destroy(arena);
    simulator_abandon(session->simulator);
    return has_written;
}
