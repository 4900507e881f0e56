/* Runs a program on inputs that are in memory, and brings what it writes there, so that jobs share no file.
 */
#include "suite/job.h"

#include "suite/run_folder.h"
#include "support/bits.h"

#include <inttypes.h>
#include <string.h>

/* The run is looked at after each slice. Through the host, few cycles can write much. */
enum { SLICE_CYCLES = 1 << 24, HOSTED_SLICE_CYCLES = 1 << 18 };

typedef struct {
    NamedFile file;
    bool is_output, is_missing;
    bool was_read;
    size_t position;
} Stream;

typedef struct {
    Arena *arena;
    const ProgramInput *input;
    ARRAY(Stream *) streams;
    RunFolder folder;
} Surroundings;

static ssize_t read_stream(void *cookie, char *buffer, size_t length)
{
    Stream *stream = cookie;
    length = MIN(length, stream->file.bytes.length - stream->position);
    memcpy(buffer, text_string(&stream->file.bytes) + stream->position, length);
    stream->position += length;
    stream->was_read = true;
    return (ssize_t)length;
}

static ssize_t write_stream(void *cookie, const char *buffer, size_t length)
{
    text_append_bytes(&((Stream *)cookie)->file.bytes, buffer, length);
    return (ssize_t)length;
}

/* A missing input counts only once it is read, since unoptimised code can name a stream that it never uses.
 */
static FILE *open_stream(void *context, const char *unit_name, bool is_output)
{
    Surroundings *all = context;
    const char *name = arena_format(all->arena, "%s.%s", unit_name, is_output ? "out" : "in");
    const NamedFile *given = is_output ? NULL : file_set_find(all->input->files, name);
    Stream *stream = ARENA_NEW(all->arena, Stream, 1);
    *stream = (Stream){.file = given ? *given : (NamedFile){name, {.arena = all->arena}},
                       .is_output = is_output,
                       .is_missing = !is_output && !given};
    ARRAY_PUSH(all->arena, all->streams, stream);
    return fopencookie(stream, is_output ? "w" : "r",
                       (cookie_io_functions_t){.read = read_stream, .write = write_stream});
}

/* Sets the status if the run must not go on. */
static bool may_go_on(const Surroundings *all, JobResult *result)
{
    uint64_t written_bytes = result->output.length + run_folder_written_bytes(&all->folder, all->input);
    ARRAY_EACH (entry, all->streams) {
        const Stream *stream = *entry;
        written_bytes += stream->is_output ? stream->file.bytes.length : 0;
        if (stream->is_missing && stream->was_read) {
            result->status = JOB_NO_INPUT;
            result->message = arena_format(
                all->arena, "the input stream %s is missing; put it beside the program", stream->file.name);
            return false;
        }
    }
    if (written_bytes <= JOB_OUTPUT_LIMIT_BYTES)
        return true;
    result->status = JOB_OVER_LIMIT;
    result->message =
        arena_format(all->arena, "the program wrote more than %d MiB", JOB_OUTPUT_LIMIT_BYTES >> 20);
    return false;
}

static void simulate(Simulator *simulator, const Surroundings *all, uint64_t cycle_limit, JobResult *result)
{
    uint64_t slice_cycles = all->folder.root ? HOSTED_SLICE_CYCLES : SLICE_CYCLES;
    Outcome outcome = {0};
    do
        outcome = simulator_run(simulator, outcome.cycles + MIN(slice_cycles, cycle_limit - outcome.cycles));
    while (outcome.kind == OUTCOME_PAUSED && outcome.cycles < cycle_limit && may_go_on(all, result));
    result->cycles = outcome.cycles;
    result->exit_status = outcome.exit_status;
    if (outcome.refused_path && outcome.exit_status != 0) {
        result->status = JOB_NO_INPUT;
        result->message =
            arena_format(all->arena,
                         "the program failed after it asked for %s, which is outside its own folder; "
                         "name that file as an input",
                         outcome.refused_path);
    } else if (outcome.kind == OUTCOME_PAUSED) {
        result->status = JOB_OVER_LIMIT;
        result->message =
            arena_format(all->arena, "the program had not ended after %" PRIu64 " cycles", cycle_limit);
    } else if (outcome.kind != OUTCOME_EXITED) {
        result->status = JOB_FAULTED;
        result->message = arena_string(all->arena, outcome.message);
    }
}

static bool collect_files(const Surroundings *all, JobResult *result, Diagnostics *diagnostics)
{
    if (!may_go_on(all, result)) {
        result->output = (Text){.arena = all->arena};
        return true;
    }
    ARRAY_EACH (stream, all->streams)
        if ((*stream)->is_output && (*stream)->file.bytes.length)
            ARRAY_PUSH(all->arena, result->files, (*stream)->file);
    return run_folder_collect(all->arena, &all->folder, all->input, &result->files, diagnostics);
}

JobResult job_execute(Arena *arena, const Program *program, const ProgramInput *input, uint64_t cycle_limit,
                      JobDetails *details)
{
    JobResult result = {
        .message = "", .output = {.arena = arena}, .instructions = program->instructions.count};
    Surroundings all = {.arena = arena, .input = input};
    bool is_followed = details && details->on_transfer;
    SimulatorOptions options = {.engine = details && details->uses_rtl ? ENGINE_RTL
                                          : is_followed                ? ENGINE_INTERPRET
                                                                       : ENGINE_AUTO,
                                .output = &result.output,
                                .open_stream = open_stream,
                                .stream_context = &all,
                                .memory_model = input->memory_model,
                                .on_transfer = is_followed ? details->on_transfer : NULL,
                                .reports_every_transfer = true,
                                .transfer_context = is_followed ? details->transfer_context : NULL};
    Diagnostics found = {.arena = arena};
    bool has_files = run_folder_open(arena, program, input, &all.folder, &options.host, &found);
    Simulator *simulator = has_files ? simulator_create(program, &options, &found) : NULL;
    if (simulator) {
        simulate(simulator, &all, cycle_limit, &result);
        if (details)
            details->statistics = simulator_statistics(arena, simulator);
        simulator_destroy(simulator);
        has_files = collect_files(&all, &result, &found);
    }
    run_folder_close(&all.folder);
    if (!has_files || !simulator) {
        result.status = has_files ? JOB_REFUSED : JOB_LOST;
        result.message = job_describe_errors(arena, &found);
    }
    return result;
}
