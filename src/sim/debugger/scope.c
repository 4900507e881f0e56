/* Which variables the source sees where the run stands, and where they are. */
#include "sim/debugger/values.h"

#include <string.h>

/* Before its first line, a function stands at its heading. */
static Origin current_origin(const Call *call)
{
    uint32_t address = simulator_address(call->session->run.simulator);
    Origin origin = address == NO_ID ? (Origin){0} : call->debugger->origins[address];
    if (origin.function && !origin.place.line)
        origin.place.line = origin.function->first_line;
    return origin;
}

static bool is_in_scope(const DebugInfo *info, const SourceVariable *variable, const Origin *origin)
{
    return variable->function != NO_ID && &info->functions.items[variable->function] == origin->function &&
           variable->first_line <= origin->place.line && origin->place.line <= variable->last_line;
}

/* Of two in scope, the one declared later hides the other. A static variable of another file or function is
 * the last resort. */
static uint64_t nearness(const DebugInfo *info, const SourceVariable *variable, const Origin *origin)
{
    enum { HIDDEN, OTHER_FUNCTION, OTHER_FILE, THIS_FILE, IN_SCOPE };
    if (is_in_scope(info, variable, origin))
        return IN_SCOPE + (uint64_t)variable->first_line;
    if (variable->function != NO_ID)
        return variable->slot ? HIDDEN : OTHER_FUNCTION;
    return origin->function && strcmp(origin->function->file, variable->file) == 0 ? THIS_FILE : OTHER_FILE;
}

const SourceVariable *scope_find(const Call *call, const char *name)
{
    const DebugInfo *info = &call->session->program->debug;
    const char *separator = strstr(name, "::");
    const char *owner = separator ? arena_substring(call->arena, name, separator - name) : NULL;
    Origin origin = current_origin(call);
    const SourceVariable *found = NULL;
    uint64_t best = 0;
    ARRAY_EACH (variable, info->variables) {
        if (strcmp(variable->name, separator ? separator + strlen("::") : name) != 0)
            continue;
        bool is_owned = !owner || (variable->function == NO_ID
                                       ? !*owner || path_ends_in(variable->file, owner)
                                       : !strcmp(info->functions.items[variable->function].name, owner));
        if (is_owned && nearness(info, variable, &origin) > best)
            best = nearness(info, found = variable, &origin);
    }
    return found;
}

bool scope_is_ambiguous(const Call *call, const SourceVariable *variable)
{
    const DebugInfo *info = &call->session->program->debug;
    Origin origin = current_origin(call);
    ARRAY_EACH (other, info->variables)
        if (!other->slot && !strcmp(other->name, variable->name) &&
            nearness(info, other, &origin) == nearness(info, variable, &origin) &&
            (other->first_line != variable->first_line || strcmp(other->file, variable->file) != 0))
            return true;
    return false;
}

static bool read_slot(Call *call, const SourceVariable *variable, SpaceId *space, uint64_t *address)
{
    const Simulator *simulator = call->session->run.simulator;
    const Symbol *current = code_find_symbol(call->session->program, SYMBOL_DATA, DEBUG_FRAME_SYMBOL);
    uint32_t word = call->machine->word_bits / 8;
    uint64_t record = 0, function = NO_ID;
    if (!current || !call->debugger->origins[simulator_address(simulator)].place.line ||
        !simulator_load(simulator, current->space, current->address, word, &record) || !record ||
        !simulator_load(simulator, current->space, record, word, &function) ||
        function != variable->function ||
        !simulator_load(simulator, current->space, record + (uint64_t)variable->slot * word, word, address))
        return CALL_ERROR(
            call, "'%s' has no value while its function is being entered or left; 'step' goes on to a line",
            variable->name);
    *space = current->space;
    return true;
}

bool scope_locate(Call *call, const SourceVariable *variable, Value *value)
{
    *value = value_of_type(call, variable->type);
    if (variable->pointer_space != NO_ID)
        value->target_space = machine_data_space(call->machine, variable->pointer_space);
    if (variable->slot && variable->slot != NO_ID) {
        value->home = HOME_MEMORY;
        return read_slot(call, variable, &value->space, &value->address);
    }
    value->home = HOME_PIECES;
    value->variable = variable;
    *value = value_part(call, value, variable->type, 0);
    return true;
}

/* Within a Tcl procedure, it is Tcl's own command. */
bool command_info_locals(Call *call)
{
    Tcl_Interp *tcl = call->debugger->tcl;
    if (Tcl_Eval(tcl, "::tcl::info::level") == TCL_OK && strcmp(Tcl_GetStringResult(tcl), "0") != 0) {
        Tcl_Obj *words[] = {Tcl_NewStringObj("::tcl::info::locals", -1),
                            Tcl_NewStringObj(call->count ? call->words[0] : "*", -1)};
        bool is_fine = Tcl_EvalObjEx(tcl, Tcl_NewListObj(COUNT_OF(words), words), 0) == TCL_OK;
        text_append(&call->result, Tcl_GetStringResult(tcl));
        return is_fine;
    }
    if (!debugger_require_source(call))
        return false;
    const DebugInfo *info = &call->session->program->debug;
    Origin origin = current_origin(call);
    ARRAY_EACH (variable, info->variables) {
        Value value;
        if (!is_in_scope(info, variable, &origin) || scope_find(call, variable->name) != variable ||
            (call->count && !Tcl_StringMatch(variable->name, call->words[0])))
            continue;
        if (!scope_locate(call, variable, &value))
            return false;
        text_format(&call->result, "%s%s = ", call->result.length ? "\n" : "", variable->name);
        display_value(call, &value, false);
    }
    return true;
}
