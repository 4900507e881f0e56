/* OpenASIP's `setting`. */
#include "sim/debugger/debugger.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *replacement; /* for a setting that does nothing here; NULL if nothing is lost by that */
} Setting;

static const Setting settings[SETTING_COUNT] = {
    [SETTING_NEXT_INSTRUCTION] = {"next_instruction_printing", NULL},
    [SETTING_TIMEOUT] = {"simulation_timeout", NULL},
    [SETTING_CONFLICTS] = {"fu_conflict_detection", NULL},
    [SETTING_BUS_TRACE] = {"bus_trace", NULL},
    [SETTING_CALL_HISTORY] = {"call_history_length", NULL},
    [SETTING_HISTORY_SAVE] = {"history_save", NULL},
    {"execution_trace", "--vcd"},
    {"rf_tracking", "--stats-json"},
    {"profile_data_saving", "--listing"},
    {"utilization_data_saving", "--stats-json"},
    {"procedure_transfer_tracking", "--callgrind"},
    {"memory_access_tracking", "--vcd"},
    {"simulation_time_statistics", "Tcl's 'time'"},
    {"static_compilation", NULL},
    {"history_size", NULL},
};

static bool read_value(Call *call, const char *word, uint64_t *value)
{
    int truth;
    if ((*word >= '0' && *word <= '9') || Tcl_GetBoolean(NULL, word, &truth) != TCL_OK)
        return read_number(call, word, value);
    *value = truth;
    return true;
}

static void apply(Call *call, SettingId id, uint64_t value)
{
    Session *session = call->session;
    SessionOptions *options = &session->options;
    if (id == SETTING_TIMEOUT) {
        options->timeout_seconds = value;
    } else if (id == SETTING_CONFLICTS && !options->is_strict) {
        options->simulator.pipeline_checks = value ? PIPELINE_CHECKS_USUAL : PIPELINE_CHECKS_NONE;
        if (session->run.simulator && !value != !call->debugger->settings[id])
            diagnostics_add(session->diagnostics, SEVERITY_WARNING, NOWHERE,
                            "fu_conflict_detection counts from the next start; set it first, or use 'kill'");
    } else if (id == SETTING_BUS_TRACE) {
        options->traces_beside_program = value;
    } else if (value && settings[id].replacement) {
        diagnostics_add(session->diagnostics, SEVERITY_WARNING, NOWHERE,
                        "the setting %s does nothing; use %s", settings[id].name, settings[id].replacement);
    }
    call->debugger->settings[id] = value;
}

bool command_setting(Call *call)
{
    static const char history_name[] = "history_filename";
    const uint64_t *values = call->debugger->settings;
    if (call->count == 0) {
        printf("%-28s %s\n", history_name, call->debugger->history_path);
    } else if (strcasecmp(call->words[0], history_name) == 0) {
        if (call->count == 1)
            text_append(&call->result, call->debugger->history_path);
        else
            call->debugger->history_path = arena_string(call->session->arena, call->words[1]);
        return true;
    }
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        uint64_t value;
        if (call->count == 0)
            printf("%-28s %" PRIu64 "\n", settings[id].name, values[id]);
        if (call->count == 0 || strcasecmp(call->words[0], settings[id].name) != 0)
            continue;
        if (call->count == 1)
            text_format(&call->result, "%" PRIu64, values[id]);
        else if (read_value(call, call->words[1], &value))
            apply(call, id, value);
        else
            return false;
        return true;
    }
    return call->count == 0 ||
           CALL_ERROR(call, "there is no setting '%s'; 'setting' lists them", call->words[0]);
}
