#include "sim/session/outputs.h"

#include "machine/origin.h"
#include "sim/profile.h"
#include "sim/trace/callgrind.h"
#include "support/file.h"

#include <errno.h>
#include <string.h>

StringArray session_inputs(const Session *session)
{
    StringArray inputs = {0};
    machine_list_files(session->arena, session->machine, &inputs);
    ARRAY_PUSH(session->arena, inputs, session->program_path);
    if (session->options.simulator.host.input_path)
        ARRAY_PUSH(session->arena, inputs, session->options.simulator.host.input_path);
    return inputs;
}

bool outputs_check(const Session *session)
{
    StringArray outputs = {0};
    for (OutputKind kind = 0; kind < OUTPUT_KIND_COUNT; kind++)
        if (session->options.paths[kind] && *session->options.paths[kind])
            ARRAY_PUSH(session->arena, outputs, session->options.paths[kind]);
    return file_check_outputs(outputs, session_inputs(session), session->diagnostics);
}

bool traces_open(Session *session)
{
    Run *run = &session->run;
    for (OutputKind kind = OUTPUT_BUS_TRACE; kind < OUTPUT_KIND_COUNT; kind++) {
        const char *path = session->options.paths[kind];
        if (run->streams[kind])
            continue;
        if (!path && kind == OUTPUT_BUS_TRACE && session->options.traces_beside_program)
            path = arena_format(run->arena, "%s.bustrace", session->program_path);
        if (!(run->stream_paths[kind] = path))
            continue;
        if (!(run->streams[kind] = strcmp(path, "-") == 0 ? stdout : file_open_output(path)))
            return diagnostics_error(session->diagnostics, (Place){path, 0}, "cannot write: %s",
                                     strerror(errno));
        if (kind == OUTPUT_VCD)
            run->vcd = vcd_create(run->arena, session->program, run->streams[kind]);
    }
    return true;
}

bool traces_close(Session *session)
{
    Run *run = &session->run;
    bool is_whole = true;
    if (run->vcd)
        vcd_finish(run->vcd, run->outcome.cycles);
    for (OutputKind kind = OUTPUT_BUS_TRACE; kind < OUTPUT_KIND_COUNT; kind++) {
        FILE *stream = run->streams[kind];
        if (!stream || stream == stdout)
            continue;
        bool has_failed = ferror(stream);
        if (fclose(stream) != 0 || has_failed)
            is_whole = diagnostics_error(session->diagnostics, (Place){run->stream_paths[kind], 0},
                                         "cannot write the whole trace: %s", strerror(errno));
    }
    return is_whole;
}

static void format_report(const Session *session, OutputKind kind, const Statistics *statistics, Text *text)
{
    static void (*const formats[])(const Program *, const Statistics *, Text *) = {
        [OUTPUT_STATISTICS] = statistics_format_json,
        [OUTPUT_PROFILE] = profile_format_report,
        [OUTPUT_LISTING] = profile_format_listing,
        [OUTPUT_BRANCHES] = profile_format_json,
    };
    if (kind == OUTPUT_CALLGRIND)
        callgrind_format(session->run.calls, statistics, text);
    else
        formats[kind](session->program, statistics, text);
}

bool reports_write(Session *session)
{
    Statistics statistics = {0};
    bool has_written_all = true;
    for (OutputKind kind = 0; kind < OUTPUT_BUS_TRACE; kind++) {
        const char *path = session->options.paths[kind];
        if (!path)
            continue;
        if (!statistics.instruction_counts)
            statistics = simulator_statistics(session->run.arena, session->run.simulator);
        Text text = {.arena = session->run.arena};
        format_report(session, kind, &statistics, &text);
        if (*path)
            has_written_all &= file_write(path, text_string(&text), text.length, session->diagnostics);
        else
            fputs(text_string(&text), stderr);
    }
    return has_written_all;
}
