/* ttasim: the simulator. */
#include "sim/module.h"
#include "support/crash.h"
#include "tools/ttasim/options.h"

#include <dlfcn.h>
#include <unistd.h>

enum { EXIT_STATUS_USAGE = 2 };

static int run_program(Session *session)
{
    if (!session_start(session))
        return EXIT_STATUS_FAILURE;
    diagnostics_flush(session->diagnostics, "ttasim", stderr);
    return session_explain_stop(session, session_run(session, UINT64_MAX, NULL));
}

static int run_scripts(Session *session, const ScriptOptions *options)
{
    const ScriptRunner *runner = module_symbol("ttasim-debugger", "script_runner");
    if (!runner)
        diagnostics_error(session->diagnostics, NOWHERE, "cannot load the debugger: %s", dlerror());
    diagnostics_flush(session->diagnostics, "ttasim", stderr);
    return runner ? runner->run(session, options) : EXIT_STATUS_FAILURE;
}

static int simulate(const Options *options, Diagnostics *diagnostics)
{
    Session *session = session_create(diagnostics->arena, &options->session, diagnostics);
    if ((options->adf && !session_load_machine(session, options->adf)) ||
        (options->program && !session_load_program(session, options->program)))
        return EXIT_STATUS_FAILURE;
    bool has_commands = options->script.script || options->script.reads_commands;
    int status = has_commands ? run_scripts(session, &options->script) : run_program(session);
    return session_finish(session) || status ? status : EXIT_STATUS_FAILURE;
}

int main(int count, char **arguments)
{
    Diagnostics diagnostics = {.arena = arena_create()};
    Options options;
    crash_watch();
    int status = EXIT_STATUS_USAGE;
    if (options_parse(count, arguments, &options, &diagnostics))
        status = options.has_answered ? 0 : simulate(&options, &diagnostics);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        diagnostics_error(&diagnostics, NOWHERE, "cannot write to standard output");
        status = status ? status : EXIT_STATUS_FAILURE;
    }
    diagnostics_flush(&diagnostics, "ttasim", stderr);
    fflush(NULL);
    _exit(status);
}
