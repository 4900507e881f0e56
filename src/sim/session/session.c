#include "sim/session/session.h"

#include "program/load.h"
#include "sim/session/outputs.h"

static void follow_transfer(void *context, Transfer transfer)
{
    Run *run = context;
    calls_follow(run->calls, transfer);
    if (run->strict)
        strict_follow(run->strict, transfer);
}

Session *session_create(Arena *arena, const SessionOptions *options, Diagnostics *diagnostics)
{
    Session *session = ARENA_NEW(arena, Session, 1);
    *session = (Session){.arena = arena, .diagnostics = diagnostics, .options = *options};
    SimulatorOptions *simulator = &session->options.simulator;
    simulator->output_stream = stdout;
    simulator->host.error_stream = stderr;
    simulator->on_transfer = follow_transfer;
    simulator->transfer_context = &session->run;
    simulator->is_observed |= options->is_strict || options->paths[OUTPUT_VCD];
    if (options->is_strict)
        simulator->pipeline_checks = PIPELINE_CHECKS_ALL;
    if (options->paths[OUTPUT_CALLGRIND]) {
        simulator->reports_every_transfer = true;
        simulator->engine = simulator->engine == ENGINE_RTL ? ENGINE_RTL : ENGINE_INTERPRET;
    }
    return session;
}

bool session_drop_run(Session *session)
{
    bool has_written = traces_close(session);
    simulator_destroy(session->run.simulator);
    arena_destroy(session->run.arena);
    session->run = (Run){0};
    return has_written;
}

bool session_load_machine(Session *session, const char *path)
{
    if (!session_drop_run(session))
        return false;
    session->program = NULL;
    session->machine = machine_load(session->arena, arena_string(session->arena, path), session->diagnostics);
    return session->machine != NULL;
}

bool session_load_program(Session *session, const char *path)
{
    if (!session_drop_run(session))
        return false;
    session->program_path = arena_string(session->arena, path);
    session->program =
        program_load(session->arena, session->machine, session->program_path, session->diagnostics);
    return session->program != NULL;
}

bool session_start(Session *session)
{
    Run *run = &session->run;
    if (!session_drop_run(session) || !outputs_check(session) ||
        !(run->simulator =
              simulator_create(session->program, &session->options.simulator, session->diagnostics)))
        return false;
    run->arena = arena_create();
    run->calls = calls_create(run->arena, session->program);
    run->strict = session->options.is_strict ? strict_create(run->arena, session->program) : NULL;
    run->outcome = simulator_run(run->simulator, 0);
    return true;
}

bool session_finish(Session *session)
{
    bool has_traced = traces_close(session);
    bool has_reported = !session->run.simulator || reports_write(session);
    simulator_abandon(session->run.simulator);
    return has_traced && has_reported;
}
