/* Joins the table of commands to Tcl. */
#include "sim/debugger/debugger.h"

#include <string.h>

enum { ANY = UINT16_MAX };

typedef struct {
    CommandFunction *function;
    const char *name;
    uint32_t fewest, most;
    Needs needs;
    bool changes_run;
    const char *arguments, *summary;
} Command;

static const Command commands[] = {
#define COMMAND(function, name, fewest, most, needs, ...)                                                    \
    {command_##function, name, fewest, most, NEEDS_##needs, __VA_ARGS__},
#include "sim/debugger/commands.def"
#undef COMMAND
};

typedef struct {
    Debugger *debugger;
    const Command *command;
} BoundCommand;

static bool meet_needs(Call *call, const char *name, Needs needs)
{
    Session *session = call->session;
    if (needs >= NEEDS_MACHINE && !session->machine)
        return CALL_ERROR(call, "'%s' needs a machine: load one with -a or 'mach FILE'", name);
    if (needs >= NEEDS_PROGRAM && !session->program)
        return CALL_ERROR(call, "'%s' needs a program: load one with -p or 'prog FILE'", name);
    if (needs < NEEDS_RUN)
        return true;
    if (!session->run.simulator && !session_start(session))
        return false;
    if (call->debugger->mapped != session->program)
        call->debugger->origins =
            source_map_create(session->arena, session->program, &session->run.calls->map);
    call->debugger->mapped = session->program;
    return true;
}

bool debugger_require_source(Call *call)
{
    return meet_needs(call, call->name, NEEDS_RUN) &&
           (call->session->program->debug.functions.count ||
            CALL_ERROR(call, "the program does not describe its source; compile it with 'ttacc -g'"));
}

static bool is_ready(Call *call, const Command *command)
{
    if (call->count < command->fewest || call->count > command->most)
        return CALL_ERROR(call, "usage: %s %s", command->name, command->arguments);
    if (command->changes_run && call->debugger->is_running)
        return CALL_ERROR(call, "a condition or watch cannot use '%s'", command->name);
    return meet_needs(call, command->name, command->needs);
}

/* Errors become Tcl's, so that a script can catch them. Warnings are printed at once. */
static void hand_over_errors(Call *call)
{
    Diagnostics *diagnostics = call->session->diagnostics;
    Text errors = {.arena = call->arena};
    ARRAY_EACH (diagnostic, diagnostics->list)
        text_format(&errors, "%s%s", errors.length ? "\n" : "",
                    diagnostic_format(call->arena, diagnostic, "ttasim"));
    diagnostics->list.count = 0;
    if (errors.length) {
        Tcl_SetObjResult(call->debugger->tcl, Tcl_NewStringObj(errors.bytes, -1));
        Tcl_SetErrorCode(call->debugger->tcl, "TTASIM", NULL);
    }
}

static int dispatch(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const *words)
{
    const BoundCommand *bound = context;
    Session *session = bound->debugger->session;
    Arena *arena = arena_create();
    Call call = {
        bound->debugger, session,          session->machine,    arena, ARENA_NEW(arena, const char *, count),
        count - 1,       {.arena = arena}, bound->command->name};
    for (uint32_t i = 0; i < call.count; i++)
        call.words[i] = Tcl_GetString(words[i + 1]);
    bool is_fine = is_ready(&call, bound->command) && bound->command->function(&call);
    fflush(stdout);
    if (is_fine) {
        diagnostics_flush(session->diagnostics, "ttasim", stderr);
        Tcl_SetObjResult(tcl, Tcl_NewStringObj(text_string(&call.result), -1));
    } else {
        hand_over_errors(&call);
    }
    arena_destroy(arena);
    return is_fine ? TCL_OK : TCL_ERROR;
}

bool command_is_ours(const Debugger *debugger, const char *name)
{
    Tcl_CmdInfo command;
    return Tcl_GetCommandInfo(debugger->tcl, name, &command) && command.objProc == dispatch;
}

void commands_register(Debugger *debugger)
{
    static const char prefix[] = "info ";
    Tcl_Interp *tcl = debugger->tcl;
    Arena *arena = debugger->session->arena;
    Tcl_Command info = Tcl_FindCommand(tcl, "::info", NULL, 0);
    Tcl_Obj *subcommands;
    Tcl_GetEnsembleMappingDict(tcl, info, &subcommands);
    subcommands = Tcl_DuplicateObj(subcommands);
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++) {
        const char *name = command->name;
        if (strncmp(name, prefix, strlen(prefix)) == 0) {
            Tcl_Obj *subcommand = Tcl_NewStringObj(name + strlen(prefix), -1);
            name = arena_format(arena, "::ttasim::%s", name + strlen(prefix));
            Tcl_DictObjPut(tcl, subcommands, subcommand, Tcl_NewStringObj(name, -1));
        }
        BoundCommand *bound = ARENA_NEW(arena, BoundCommand, 1);
        *bound = (BoundCommand){debugger, command};
        Tcl_CreateObjCommand(tcl, name, dispatch, bound, NULL);
    }
    Tcl_SetEnsembleMappingDict(tcl, info, subcommands);
}

bool command_help(Call *call)
{
    const char *wanted = call->count ? call->words[0] : "";
    uint32_t count = 0;
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++) {
        if (strncmp(command->name, wanted, strlen(wanted)) != 0)
            continue;
        printf("%-31s  %s\n", arena_format(call->arena, "%s %s", command->name, command->arguments),
               command->summary);
        count++;
    }
    return count || CALL_ERROR(call, "no command begins with '%s'; 'help' lists them all", wanted);
}
