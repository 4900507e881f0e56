/* What the commands of the debugger share. A function here that returns false has left an error, either in
 * the session's diagnostics or as Tcl's result. */
#ifndef SIM_DEBUGGER_DEBUGGER_H
#define SIM_DEBUGGER_DEBUGGER_H
#include "sim/debugger/script.h"
#include "sim/source_map.h"

#include <tcl.h>

/* Those after the named ones are accepted, and do nothing. */
typedef enum {
    SETTING_NEXT_INSTRUCTION,
    SETTING_TIMEOUT,
    SETTING_CONFLICTS,
    SETTING_BUS_TRACE,
    SETTING_CALL_HISTORY,
    SETTING_HISTORY_SAVE,
    SETTING_COUNT = SETTING_HISTORY_SAVE + 10,
} SettingId;

/* A breakpoint, or a watch. */
typedef struct {
    IdArray addresses;
    const char *watched; /* NULL for a breakpoint */
    Tcl_Obj *last_value;
    const char *condition, *commands; /* or NULL */
    uint64_t hits, ignored_hits;      /* the latter still to come */
    bool is_temporary, is_disabled, is_deleted;
} Breakpoint;

typedef struct {
    Session *session;
    Tcl_Interp *tcl;
    ScriptOptions options;
    bool is_reading, is_interactive;

    ARRAY(Breakpoint) breakpoints; /* numbered from 1 */
    IdArray hits;                  /* at the last stop */
    bool is_running;               /* only conditions and watches run meanwhile */
    bool is_in_commands, wants_resume;

    uint64_t settings[SETTING_COUNT];
    const char *history_path;
    uint64_t shown_count, shown_address; /* of `x` */
    uint32_t shown_unit_maus;
    SpaceId shown_space;

    const Program *mapped; /* the program of `origins` */
    const Origin *origins; /* by address; for commands that need a run */
    Place unlisted;        /* where `list` goes on, or NOWHERE */

    int run_status, quit_status; /* the latter is negative unless one was given */
    bool has_failed, has_quit;
} Debugger;

/* One use of a command. */
typedef struct {
    Debugger *debugger;
    Session *session;
    const Machine *machine;
    Arena *arena;       /* lasts as long as the use */
    const char **words; /* its arguments; NULL after the last */
    uint32_t count;
    Text result;
    const char *name;
} Call;

typedef enum { NEEDS_NOTHING, NEEDS_MACHINE, NEEDS_PROGRAM, NEEDS_RUN } Needs;

typedef bool CommandFunction(Call *call);
#define COMMAND(function, ...) CommandFunction command_##function;
#include "sim/debugger/commands.def"
#undef COMMAND

void commands_register(Debugger *debugger);
/* Runs the script at the global level. */
bool debugger_evaluate(Debugger *debugger, const char *script);
/* Likewise, with gdb's forms of `print`, `list` and `set var`. */
bool debugger_evaluate_typed(Debugger *debugger, const char *script);
/* False once a script has replaced the command. */
bool command_is_ours(const Debugger *debugger, const char *name);
/* Starts the run if need be. The program must have been compiled with -g. */
bool debugger_require_source(Call *call);
/* Adds a line of standard input, with its end. Returns false, with no error, at the end of the input. */
bool debugger_read_line(Debugger *debugger, const char *prompt, Text *text);

#define CALL_ERROR(call, ...) diagnostics_error((call)->session->diagnostics, NOWHERE, __VA_ARGS__)
/* Decimal, or hex after 0x. */
bool read_number(Call *call, const char *word, uint64_t *number);
/* A number, a procedure, a code label or FILE:LINE. A line gives one address for each block that it is in. */
bool read_code_addresses(Call *call, const char *word, IdArray *addresses);
/* Likewise; but a function that has a frame record gives its first line, where its variables have values. */
bool read_stop_addresses(Call *call, const char *word, IdArray *addresses);
/* Cuts a last "+N" or "-N" from the word, and gives that number, or 0. */
const char *split_offset(Call *call, const char *word, uint64_t *offset);
/* Such as "12 <main+3> (a.c:7)". */
const char *describe_code_address(Call *call, uint32_t address);
bool require_calls(Call *call);
void print_instruction(Call *call, uint32_t address);
/* Or the instruction, if it has none. */
void print_source_line(Call *call, uint32_t address);
/* Decimal or hex, and in two's complement after a minus sign; it must fit the width. */
bool read_bits(Call *call, const char *word, uint32_t width_bits, uint64_t *bits);

bool breakpoints_are_active(const Debugger *debugger);
/* Gives each watch its present value. */
bool breakpoints_prepare(Debugger *debugger);
/* Sets `hits` to the breakpoints and watches that stop the run before its next cycle. */
bool breakpoints_test(Debugger *debugger, bool only_watches);
/* Their addresses mean nothing in another program. */
void breakpoints_delete_all(Debugger *debugger);
#endif
