/* Starts Tcl, and feeds it the user's scripts and lines. */
#include "sim/debugger/debugger.h"

#include <editline/readline.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool debugger_evaluate(Debugger *debugger, const char *script)
{
    return Tcl_EvalEx(debugger->tcl, script, -1, TCL_EVAL_GLOBAL) == TCL_OK;
}

static bool read_typed_line(const char *prompt, Text *text)
{
    char *line = readline(prompt);
    if (!line)
        return false;
    if (*line)
        add_history(line);
    text_format(text, "%s\n", line);
    free(line);
    return true;
}

bool debugger_read_line(Debugger *debugger, const char *prompt, Text *text)
{
    if (debugger->is_interactive)
        return read_typed_line(prompt, text);
    Tcl_Channel input = Tcl_GetStdChannel(TCL_STDIN);
    Tcl_DString line;
    Tcl_DStringInit(&line);
    bool has_line = input && Tcl_Gets(input, &line) >= 0;
    const char *start = Tcl_DStringValue(&line);
    static const char nul_in_tcl[] = "\xc0\x80";
    if (strstr(start, nul_in_tcl)) {
        fputs("ttasim: error: the script has NUL bytes, so it is binary or UTF-16; save it as UTF-8\n",
              stderr);
        debugger->has_failed = true;
        has_line = false;
    }
    if (has_line)
        text_format(text, "%s\n", start + text_mark_length(start));
    Tcl_DStringFree(&line);
    return has_line;
}

/* The debugger's own errors already name their place. */
static void print_error(Debugger *debugger)
{
    const char *code = Tcl_GetVar(debugger->tcl, "errorCode", TCL_GLOBAL_ONLY);
    fprintf(debugger->options.follows_openasip ? stdout : stderr, "%s%s\n",
            code && strcmp(code, "TTASIM") == 0 ? "" : "ttasim: error: ", Tcl_GetStringResult(debugger->tcl));
    debugger->has_failed |= !debugger->is_interactive;
}

static void run_and_print(Debugger *debugger, const char *script)
{
    bool is_fine = debugger_evaluate_typed(debugger, script);
    const char *result = Tcl_GetStringResult(debugger->tcl);
    if (debugger->has_quit)
        return;
    if (!is_fine)
        print_error(debugger);
    else if (*result)
        puts(result);
    fflush(stdout);
}

static void save_to_history(Debugger *debugger, const char *command)
{
    if (!debugger->settings[SETTING_HISTORY_SAVE])
        return;
    FILE *file = fopen(debugger->history_path, "a");
    bool is_written = file && fputs(command, file) >= 0;
    if ((file && fclose(file) != 0) || !is_written) {
        fprintf(stderr, "%s: warning: cannot write the history: %s\n", debugger->history_path,
                strerror(errno));
        debugger->settings[SETTING_HISTORY_SAVE] = false;
    }
}

static void read_commands(Debugger *debugger)
{
    debugger->is_reading = true;
    debugger->is_interactive = isatty(STDIN_FILENO);
    Text command = {.arena = arena_create()};
    while (!debugger->has_quit &&
           debugger_read_line(debugger, command.length ? "> " : "(ttasim) ", &command)) {
        if (!Tcl_CommandComplete(command.bytes))
            continue;
        save_to_history(debugger, command.bytes);
        run_and_print(debugger, command.bytes);
        command.length = 0;
    }
    /* Tcl says what a command that the input cuts short lacks. */
    if (command.length && !debugger->has_quit)
        run_and_print(debugger, command.bytes);
    arena_destroy(command.arena);
}

static void run_start_file(Debugger *debugger, const char *path, const struct stat *status)
{
    if (status->st_uid != geteuid()) {
        fprintf(stderr, "%s: warning: not run, since it belongs to another user\n", path);
    } else if (!debugger->has_quit && Tcl_EvalFile(debugger->tcl, path) != TCL_OK && !debugger->has_quit) {
        fprintf(stderr, "%s:%d: note: this start-up file failed\n", path, Tcl_GetErrorLine(debugger->tcl));
        print_error(debugger);
    }
}

static void run_start_files(Debugger *debugger)
{
    static const char name[] = ".ttasim-init";
    const char *home = getenv("HOME");
    const char *path = arena_format(debugger->session->arena, "%s/%s", home ? home : ".", name);
    struct stat first = {0}, second;
    if (stat(path, &first) == 0)
        run_start_file(debugger, path, &first);
    if (stat(name, &second) == 0 && (second.st_ino != first.st_ino || second.st_dev != first.st_dev))
        run_start_file(debugger, name, &second);
}

static int exit_status(const Debugger *debugger)
{
    if (debugger->options.follows_openasip)
        return debugger->quit_status > 0 ? debugger->quit_status : 0;
    if (debugger->quit_status > 0 || (debugger->quit_status == 0 && !debugger->has_failed))
        return debugger->quit_status;
    return debugger->run_status || !debugger->has_failed ? debugger->run_status : EXIT_STATUS_FAILURE;
}

static int run_scripts(Session *session, const ScriptOptions *options)
{
    Tcl_FindExecutable(NULL);
    Tcl_SetSystemEncoding(NULL, "utf-8");
    Debugger debugger = {.session = session,
                         .tcl = Tcl_CreateInterp(),
                         .options = *options,
                         .settings = {[SETTING_NEXT_INSTRUCTION] = 1, [SETTING_CONFLICTS] = 1},
                         .history_path = ".ttasim-history",
                         .shown_count = 1,
                         .shown_unit_maus = 1,
                         .shown_space = NO_ID,
                         .quit_status = -1};
    session->options.simulator.is_observed = true;
    if (Tcl_Init(debugger.tcl) != TCL_OK) {
        print_error(&debugger);
        return EXIT_STATUS_FAILURE;
    }
    /* The program writes to the same file through C's stream. */
    if (Tcl_GetStdChannel(TCL_STDOUT))
        Tcl_SetChannelOption(debugger.tcl, Tcl_GetStdChannel(TCL_STDOUT), "-buffering", "none");
    commands_register(&debugger);
    run_start_files(&debugger);
    if (options->script && !debugger.has_quit)
        run_and_print(&debugger, options->script);
    if (options->reads_commands)
        read_commands(&debugger);
    Tcl_DeleteInterp(debugger.tcl);
    Tcl_Finalize();
    return exit_status(&debugger);
}

bool command_quit(Call *call)
{
    uint64_t status = 0;
    if (call->count && !read_number(call, call->words[0], &status))
        return false;
    if (status > UINT8_MAX)
        return CALL_ERROR(call, "an exit status is at most 255");
    call->debugger->quit_status = call->count ? (int)status : -1;
    call->debugger->has_quit = true;
    /* No `catch` stops this. */
    Tcl_CancelEval(call->debugger->tcl, NULL, NULL, TCL_CANCEL_UNWIND);
    return false;
}

const ScriptRunner script_runner = {run_scripts};
