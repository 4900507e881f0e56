#include "sim/lockstep.h"

#include "rtl/model.h"
#include "rtl/tool.h"
#include "sim/engine/host_requests.h"
#include "sim/engine/host_unit.h"
#include "sim/engine/system.h"
#include "sim/inspect.h"
#include "support/cache.h"
#include "support/file.h"
#include "support/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct Lockstep {
    const Core *core;
    const char *folder;
    pid_t process;
    FILE *trace;
    char *line;
    size_t line_bytes;
    FILE *host_signal;   /* as verilog/tta_bench_memory.v describes it; NULL if the program has no host */
    bool has_asked_host; /* in the last cycle */
};

/* The simulator's code starts at address 0, wherever its space does. */
static const Program *with_code_at_zero(Arena *arena, const Program *program)
{
    Program *copy = ARENA_COPY(arena, program, 1);
    Machine *machine = ARENA_COPY(arena, program->machine, 1);
    copy->machine = machine;
    machine->spaces.items = ARENA_COPY(arena, machine->spaces.items, machine->spaces.count);
    if (machine_code_space(machine) != NO_ID) {
        AddressSpace *code = &machine->spaces.items[machine_code_space(machine)];
        code->max_address -= code->min_address;
        code->min_address = 0;
    }
    return copy;
}

static const char *stream_file(Simulator *simulator, UnitId unit, const char *suffix)
{
    const Lockstep *lockstep = simulator->lockstep;
    return arena_format(simulator->arena, "%s/%s.%s", lockstep->folder, bench_unit_name(lockstep->core, unit),
                        suffix);
}

/* An input may be a pipe, so it is read once, into a file for both. */
static bool share_input(Simulator *simulator, UnitId id, Diagnostics *diagnostics)
{
    FILE **stream = &simulator->host->units[id].stream_in;
    const char *path = stream_file(simulator, id, "in");
    Text bytes = {.arena = simulator->arena};
    for (int byte; bytes.length <= FILE_LIMIT_BYTES && (byte = getc(*stream)) != EOF;)
        text_append_bytes(&bytes, &(char){(char)byte}, 1);
    if (bytes.length > FILE_LIMIT_BYTES)
        return diagnostics_error(diagnostics, NOWHERE, "the rtl engine takes input streams of up to %d MiB",
                                 FILE_LIMIT_BYTES >> 20);
    if (!bytes.length)
        return true;
    fclose(*stream);
    *stream = NULL;
    return file_write(path, bytes.bytes, bytes.length, diagnostics) && (*stream = fopen(path, "rbe"));
}

/* The bench has fixed wait states only, and the same for all streams. */
static bool add_wait_options(Simulator *simulator, StringArray *arguments, Diagnostics *diagnostics)
{
    Arena *arena = simulator->arena;
    const Machine *machine = simulator->machine;
    const MemoryModel *model = &simulator->system->model;
    bool is_fixed = true;
    for (SpaceId id = 0; id < machine->spaces.count; id++) {
        is_fixed &= !model->spaces[id].bank_count && !model->spaces[id].cache_maus;
        ARRAY_PUSH(arena, *arguments,
                   arena_format(arena, "+wait_%s=%u", bench_space_name(arena, machine, id),
                                model->spaces[id].wait_cycles));
    }
    for (UnitId id = 0; id < machine->units.count; id++)
        is_fixed &= !model->streams[id].interval_cycles &&
                    model->streams[id].wait_cycles == model->streams->wait_cycles;
    ARRAY_PUSH(arena, *arguments, arena_format(arena, "+stream_wait=%u", model->streams->wait_cycles));
    return is_fixed ||
           diagnostics_error(diagnostics, NOWHERE,
                             "the hardware's bench has no banks, caches or queues; give the rtl engine "
                             "only wait=N, for address spaces and for @streams");
}

/* The pipe is open for reading too, so that neither opening it nor a bench that has died holds us up. */
static bool open_host_signal(Simulator *simulator, StringArray *arguments, Diagnostics *diagnostics)
{
    if (simulator->request_address == UINT64_MAX)
        return true;
    Arena *arena = simulator->arena;
    const char *path = path_join(arena, simulator->lockstep->folder, "host.signal");
    if (mkfifo(path, 0600) != 0 || !(simulator->lockstep->host_signal = fopen(path, "r+e")))
        return diagnostics_error(diagnostics, (Place){path, 0}, "cannot make this pipe: %s", strerror(errno));
    ARRAY_PUSH(arena, *arguments, arena_format(arena, "+host_address=%" PRIu64, simulator->request_address));
    ARRAY_PUSH(arena, *arguments,
               arena_format(arena, "+host_space=%u", requests_last_answer(simulator)->space));
    return true;
}

/* The host serves only the simulator. The bench gets what that has written into memory. */
static bool pass_host_answer(const Simulator *simulator)
{
    const Lockstep *lockstep = simulator->lockstep;
    const HostAnswer *answer = requests_last_answer(simulator);
    uint32_t row_maus = MAX(lockstep->core->memories[answer->space].row_maus, 1);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/host.txt", lockstep->folder);
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    for (size_t i = 0; i < COUNT_OF(answer->ranges); i++)
        for (uint64_t offset = 0; offset < answer->ranges[i].size_bytes; offset++) {
            uint64_t address = answer->ranges[i].address + offset, place = address % row_maus;
            fprintf(file, "%" PRIx64 " %" PRIx64 " %" PRIx64 "\n", address / row_maus,
                    simulator->machine->little_endian ? place : row_maus - 1 - place,
                    memory_read(&simulator->memories[answer->space], address, 1, false));
        }
    return fclose(file) == 0 && write(fileno(lockstep->host_signal), "", 1) == 1;
}

static bool start_bench(Simulator *simulator, const char *model, StringArray more, Diagnostics *diagnostics)
{
    Lockstep *lockstep = simulator->lockstep;
    Arena *arena = simulator->arena;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return diagnostics_error(diagnostics, NOWHERE, "cannot make a pipe to the hardware's bench");
    const SimulatorOptions *options = &simulator->options;
    StringArray arguments = {0};
    ARRAY_PUSH(arena, arguments, model);
    ARRAY_PUSH(arena, arguments, arena_format(arena, "+trace=/dev/fd/%d", TOOL_PASSED_DESCRIPTOR));
    if (options->has_junk)
        ARRAY_PUSH(arena, arguments, arena_format(arena, "+junk=%" PRIu64, options->junk_seed & INT32_MAX));
    ARRAY_EACH (argument, more)
        ARRAY_PUSH(arena, arguments, *argument);
    ARRAY_PUSH(arena, arguments, NULL);
    Tool bench = {lockstep->folder, "verilator", arguments.items, ends[1]};
    lockstep->process = tool_start(arena, bench, diagnostics);
    close(ends[1]);
    lockstep->trace = fdopen(ends[0], "r");
    return lockstep->process != 0;
}

bool lockstep_open(Simulator *simulator, Diagnostics *diagnostics)
{
    if (simulator->options.engine != ENGINE_RTL)
        return true;
    Arena *arena = simulator->arena;
    StringArray arguments = {0};
    if (simulator->system && !add_wait_options(simulator, &arguments, diagnostics))
        return false;
    const Program *program = with_code_at_zero(arena, simulator->program);
    Lockstep *lockstep = simulator->lockstep = ARENA_NEW(arena, Lockstep, 1);
    const Core *core = lockstep->core =
        core_build(arena, program->machine, &(CoreOptions){.omits_undefined = true}, diagnostics);
    RtlDesign design = {.arena = arena};
    if (!core || !design_add_core(&design, core, diagnostics) ||
        !design_add_program(&design, core, program, diagnostics))
        return false;
    design_add_bench(&design, core);
    lockstep->folder = folder_make_temporary(arena, cache_folder(arena, "cores"), diagnostics);
    if (!lockstep->folder || !design_save(&design, lockstep->folder, diagnostics))
        return false;
    for (UnitId unit = 0; unit < program->machine->units.count; unit++)
        if (simulator->host->units[unit].stream_in && !share_input(simulator, unit, diagnostics))
            return false;
    simulator->host->keeps_output = true;
    const char *model = model_find_or_build(&design, lockstep->folder, diagnostics);
    return model && open_host_signal(simulator, &arguments, diagnostics) &&
           start_bench(simulator, model, arguments, diagnostics);
}

void lockstep_close(Lockstep *lockstep)
{
    if (!lockstep)
        return;
    if (lockstep->process) {
        kill(lockstep->process, SIGKILL);
        waitpid(lockstep->process, NULL, 0);
    }
    if (lockstep->trace)
        fclose(lockstep->trace);
    if (lockstep->host_signal)
        fclose(lockstep->host_signal);
    if (lockstep->folder)
        folder_remove(lockstep->folder);
    free(lockstep->line);
    *lockstep = (Lockstep){0};
}

/* With junk, which is not the same on both sides, a bus may differ where nothing comes of it. */
static const char *find_difference(Simulator *simulator, const Cycle *cycle, char *line)
{
    Arena *arena = simulator->arena;
    uint64_t address = strtoull(line, &line, 10);
    if (address != cycle->address)
        return arena_format(arena, "the hardware runs instruction %" PRIu64 " instead", address);
    const Move *move = cycle->instruction->moves.items, *end = move + cycle->instruction->moves.count;
    for (BusId bus = 0; !simulator->options.has_junk && bus < simulator->machine->buses.count; bus++) {
        const char *found = line += *line == ' ';
        line += strcspn(line, " \n");
        char expected[WORDS_HEX_BYTES];
        strcpy(expected, "-");
        if (move != end && move->bus == bus) {
            ptrdiff_t position = move++ - cycle->instruction->moves.items;
            if (cycle->runs[position])
                words_to_hex(expected, cycle->values[position],
                             simulator->machine->buses.items[bus].width_bits);
        }
        while (*found == '0' && found + 1 < line)
            found++;
        if (strlen(expected) != (size_t)(line - found) || strncmp(found, expected, strlen(expected)) != 0)
            return arena_format(arena, "bus %s carries %s%.*s in the hardware, but %s%s in the simulator",
                                simulator->machine->buses.items[bus].name, *found == '-' ? "nothing" : "0x",
                                *found == '-' ? 0 : (int)(line - found), found,
                                *expected == '-' ? "nothing" : "0x", *expected == '-' ? "" : expected);
    }
    return NULL;
}

bool lockstep_compare_cycle(Simulator *simulator)
{
    Lockstep *lockstep = simulator->lockstep;
    Cycle cycle;
    simulator_next_cycle(simulator, &cycle);
    const char *difference;
    if (lockstep->has_asked_host && !pass_host_answer(simulator))
        difference = "the host's answer cannot be written for the hardware; make room in the cache";
    else if (getline(&lockstep->line, &lockstep->line_bytes, lockstep->trace) > 0)
        difference = find_difference(simulator, &cycle, lockstep->line);
    else
        difference = "the hardware's run has ended already";
    lockstep->has_asked_host = cycle.address == simulator->request_address;
    if (difference)
        outcome_of_difference(simulator, cycle.address, difference);
    return !difference;
}

static bool file_holds(Arena *arena, const char *path, const Text *expected)
{
    Text found = {.arena = arena};
    file_read(path, &found, &(Diagnostics){.arena = arena});
    return found.length == expected->length &&
           memcmp(text_string(&found), text_string(expected), found.length) == 0;
}

static const char *find_last_difference(Simulator *simulator)
{
    Arena *arena = simulator->arena;
    Lockstep *lockstep = simulator->lockstep;
    if (lockstep->has_asked_host)
        pass_host_answer(simulator);
    /* The requests of the last instruction may take one more cycle. */
    for (uint32_t lines = 0; getline(&lockstep->line, &lockstep->line_bytes, lockstep->trace) > 0;)
        if (++lines > lockstep->core->access_stage)
            return "the hardware runs on";
    Text cycles = {.arena = arena};
    text_format(&cycles, "%" PRIu64 "\n", simulator->outcome.cycles);
    if (!file_holds(arena, path_join(arena, lockstep->folder, "cycles.txt"), &cycles))
        return "the hardware counts other cycles";
    if (!file_holds(arena, path_join(arena, lockstep->folder, "output.bin"), &simulator->host->printed))
        return "the hardware has printed something else";
    for (UnitId unit = 0; unit < simulator->machine->units.count; unit++)
        if (!file_holds(arena, stream_file(simulator, unit, "out"), &simulator->host->units[unit].streamed))
            return arena_format(arena, "the hardware has sent something else from unit '%s'",
                                simulator->machine->units.items[unit].name);
    return NULL;
}

void lockstep_compare_end(Simulator *simulator)
{
    const char *difference = find_last_difference(simulator);
    if (difference)
        outcome_of_difference(simulator, NO_ID, difference);
}
