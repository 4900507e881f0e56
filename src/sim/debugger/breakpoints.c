/* Breakpoints and watches. Their scripts may add others, so no pointer to one is kept across a script. */
#include "sim/debugger/debugger.h"

#include <inttypes.h>
#include <string.h>

static bool is_active(const Breakpoint *point)
{
    return !point->is_deleted && !point->is_disabled;
}

bool breakpoints_are_active(const Debugger *debugger)
{
    ARRAY_EACH (point, debugger->breakpoints)
        if (is_active(point))
            return true;
    return false;
}

void breakpoints_delete_all(Debugger *debugger)
{
    ARRAY_EACH (point, debugger->breakpoints)
        point->is_deleted = true;
}

/* What does not begin with a command is an expression. Returns NULL after an error. */
static Tcl_Obj *value_of(Debugger *debugger, const char *script)
{
    Tcl_DString text;
    Tcl_DStringInit(&text);
    script += strspn(script, " \t\n");
    Tcl_DStringAppend(&text, script, (int)strcspn(script, " \t\n;"));
    bool is_command = Tcl_FindCommand(debugger->tcl, Tcl_DStringValue(&text), NULL, TCL_GLOBAL_ONLY);
    Tcl_DStringSetLength(&text, 0);
    Tcl_DStringAppendElement(&text, "expr");
    Tcl_DStringAppendElement(&text, script);
    bool is_fine = debugger_evaluate(debugger, is_command ? script : Tcl_DStringValue(&text));
    Tcl_DStringFree(&text);
    return is_fine ? Tcl_GetObjResult(debugger->tcl) : NULL;
}

static bool update_watch(Debugger *debugger, uint32_t index, bool *has_changed)
{
    Tcl_Obj *value = value_of(debugger, debugger->breakpoints.items[index].watched);
    if (!value)
        return false;
    Breakpoint *point = &debugger->breakpoints.items[index];
    *has_changed = point->last_value && strcmp(Tcl_GetString(value), Tcl_GetString(point->last_value)) != 0;
    Tcl_IncrRefCount(value);
    if (point->last_value)
        Tcl_DecrRefCount(point->last_value);
    point->last_value = value;
    return true;
}

bool breakpoints_prepare(Debugger *debugger)
{
    bool has_changed;
    for (uint32_t i = 0; i < debugger->breakpoints.count; i++) {
        const Breakpoint *point = &debugger->breakpoints.items[i];
        if (is_active(point) && point->watched && !update_watch(debugger, i, &has_changed))
            return false;
    }
    return true;
}

static bool test_condition(Debugger *debugger, const char *condition, bool *holds)
{
    int truth = 1;
    Tcl_Obj *value = condition ? value_of(debugger, condition) : NULL;
    if (condition && (!value || Tcl_GetBooleanFromObj(debugger->tcl, value, &truth) != TCL_OK))
        return false;
    *holds = truth;
    return true;
}

static void count_hit(Debugger *debugger, uint32_t index)
{
    Breakpoint *point = &debugger->breakpoints.items[index];
    point->hits++;
    if (point->ignored_hits) {
        point->ignored_hits--;
        return;
    }
    point->is_deleted |= point->is_temporary;
    ARRAY_PUSH(debugger->session->arena, debugger->hits, index);
}

bool breakpoints_test(Debugger *debugger, bool only_watches)
{
    uint32_t address = simulator_address(debugger->session->run.simulator);
    debugger->hits.count = 0;
    for (uint32_t i = 0; i < debugger->breakpoints.count; i++) {
        const Breakpoint *point = &debugger->breakpoints.items[i];
        if (!is_active(point))
            continue;
        bool is_hit = !only_watches && ids_find(point->addresses, address) != NO_ID;
        if ((point->watched && !update_watch(debugger, i, &is_hit)) ||
            (is_hit && !test_condition(debugger, debugger->breakpoints.items[i].condition, &is_hit)))
            return false;
        if (is_hit)
            count_hit(debugger, i);
    }
    return true;
}

static bool add_breakpoint(Call *call, bool is_temporary)
{
    Debugger *debugger = call->debugger;
    uint32_t here = simulator_address(call->session->run.simulator);
    IdArray addresses = {&here, 1, 1};
    if (call->count == 0 && here == NO_ID)
        return CALL_ERROR(call, "the run has ended: say where to stop");
    if (call->count && !read_stop_addresses(call, call->words[0], &addresses))
        return false;
    addresses.items = ARENA_COPY(call->session->arena, addresses.items, addresses.count);
    addresses.capacity = addresses.count;
    ARRAY_PUSH(call->session->arena, debugger->breakpoints,
               (Breakpoint){.addresses = addresses, .is_temporary = is_temporary});
    text_format(&call->result, "%u", debugger->breakpoints.count);
    return true;
}

bool command_bp(Call *call)
{
    return add_breakpoint(call, false);
}

bool command_tbp(Call *call)
{
    return add_breakpoint(call, true);
}

static bool is_end_line(const char *line)
{
    line += strspn(line, " \t");
    return strncmp(line, "end", 3) == 0 && line[3 + strspn(line + 3, " \t\n")] == '\0';
}

/* From the argument, or else from the next line of input, or the lines up to "end". An empty one is NULL. */
static bool read_script(Call *call, uint32_t position, bool has_many_lines, const char **script)
{
    Text text = {.arena = call->session->arena};
    if (position < call->count)
        text_append(&text, call->words[position]);
    else if (!call->debugger->is_reading)
        return CALL_ERROR(call, "give the script as the last argument, in braces");
    for (bool reads = position >= call->count; reads; reads &= has_many_lines) {
        Text line = {.arena = call->arena};
        reads = debugger_read_line(call->debugger, "> ", &line) && !is_end_line(line.bytes);
        if (reads)
            text_append(&text, line.bytes);
    }
    while (text.length && strchr(" \t\n", text.bytes[text.length - 1]))
        text.bytes[--text.length] = '\0';
    *script = text.length ? text.bytes : NULL;
    return true;
}

bool command_watch(Call *call)
{
    Debugger *debugger = call->debugger;
    const char *script = NULL;
    if (!read_script(call, 0, false, &script))
        return false;
    if (!script)
        return CALL_ERROR(call, "there is nothing to watch: try 'watch {x /u w counter}'");
    if (!value_of(debugger, script))
        return false;
    ARRAY_PUSH(call->session->arena, debugger->breakpoints, (Breakpoint){.watched = script});
    text_format(&call->result, "%u", debugger->breakpoints.count);
    return true;
}

/* NULL after an error. */
static Breakpoint *find_breakpoint(Call *call, const char *word)
{
    uint64_t number;
    if (!read_number(call, word, &number))
        return NULL;
    if (number - 1 < call->debugger->breakpoints.count &&
        !call->debugger->breakpoints.items[number - 1].is_deleted)
        return &call->debugger->breakpoints.items[number - 1];
    CALL_ERROR(call, "there is no breakpoint %s; see 'info breakpoints'", word);
    return NULL;
}

bool command_condition(Call *call)
{
    Breakpoint *point = find_breakpoint(call, call->words[0]);
    return point && read_script(call, 1, false, &point->condition);
}

bool command_commands(Call *call)
{
    Breakpoint *point = find_breakpoint(call, call->words[0]);
    return point && read_script(call, 1, true, &point->commands);
}

bool command_ignore(Call *call)
{
    Breakpoint *point = find_breakpoint(call, call->words[0]);
    return point && read_number(call, call->words[1], &point->ignored_hits);
}

typedef enum { CHANGE_DELETE, CHANGE_DISABLE, CHANGE_ENABLE, CHANGE_ENABLE_ONCE } Change;

static void apply(Breakpoint *point, Change change)
{
    point->is_deleted |= change == CHANGE_DELETE;
    point->is_temporary |= change == CHANGE_ENABLE_ONCE;
    point->is_disabled = change == CHANGE_DISABLE;
}

static bool change_breakpoints(Call *call, const char **words, Change change)
{
    if (!*words)
        ARRAY_EACH (point, call->debugger->breakpoints)
            apply(point, change);
    for (; *words; words++) {
        Breakpoint *point = find_breakpoint(call, *words);
        if (!point)
            return false;
        apply(point, change);
    }
    return true;
}

bool command_deletebp(Call *call)
{
    return change_breakpoints(call, call->words, CHANGE_DELETE);
}

bool command_disablebp(Call *call)
{
    return change_breakpoints(call, call->words, CHANGE_DISABLE);
}

bool command_enablebp(Call *call)
{
    bool is_once =
        call->count && (strcmp(call->words[0], "once") == 0 || strcmp(call->words[0], "delete") == 0);
    return change_breakpoints(call, call->words + is_once, is_once ? CHANGE_ENABLE_ONCE : CHANGE_ENABLE);
}

bool command_info_breakpoints(Call *call)
{
    const Breakpoint *wanted = call->count ? find_breakpoint(call, call->words[0]) : NULL;
    if (call->count && !wanted)
        return false;
    ARRAY_EACH (point, call->debugger->breakpoints) {
        if (point->is_deleted || (wanted && point != wanted))
            continue;
        printf("%td %s", point - call->debugger->breakpoints.items + 1,
               point->watched ? "watch" : "breakpoint at");
        ARRAY_EACH (address, point->addresses)
            printf(" %s", describe_code_address(call, *address));
        if (point->watched)
            printf(" {%s}", point->watched);
        if (point->condition)
            printf(" if {%s}", point->condition);
        printf(", hits %" PRIu64 "%s%s", point->hits, point->is_temporary ? ", once" : "",
               point->is_disabled ? ", disabled" : "");
        if (point->ignored_hits)
            printf(", ignores %" PRIu64 " more", point->ignored_hits);
        putchar('\n');
    }
    return true;
}
