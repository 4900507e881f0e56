/* ttasim: the simulator. */
#include "tools/ttasim/options.h"

#include <unistd.h>

enum { STATUS_FAILURE = 1, STATUS_USAGE = 2 };

static int simulate(const Options *options, Diagnostics *diagnostics)
{
    Session *session = session_create(diagnostics->arena, &options->session, diagnostics);
    if (!session_load_machine(session, options->adf) || !session_load_program(session, options->program) ||
        !session_start(session))
        return STATUS_FAILURE;
    diagnostics_flush(diagnostics, "ttasim", stderr);
    int status = session_explain_stop(session, session_run(session, UINT64_MAX, NULL));
    return session_finish(session) || status ? status : STATUS_FAILURE;
}

int main(int count, char **arguments)
{
    Diagnostics diagnostics = {.arena = arena_create()};
    Options options;
    int status = STATUS_USAGE;
    if (options_parse(count, arguments, &options, &diagnostics))
        status = options.has_answered ? 0 : simulate(&options, &diagnostics);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        diagnostics_error(&diagnostics, NOWHERE, "cannot write to standard output");
        status = status ? status : STATUS_FAILURE;
    }
    diagnostics_flush(&diagnostics, "ttasim", stderr);
    fflush(NULL);
    _exit(status);
}
