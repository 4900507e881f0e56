/* Deals the probes out over programs, runs those, and counts what they used. */
#include "suite/generate.h"

#include "program/assembly.h"
#include "suite/generate/probes.h"
#include "suite/job.h"
#include "suite/modules.h"
#include "support/bits.h"
#include "support/bitset.h"
#include "support/file.h"
#include "support/paths.h"

#include <inttypes.h>
#include <unistd.h>

enum { PROGRAM_INSTRUCTIONS = 4000, PROBE_TRIES = 16 };

typedef struct {
    Arena *arena;
    const Adf *adf;
    uint64_t seed;
    GeneratedSuite *suite;
    Diagnostics *diagnostics;
    Usage usage;
    BitSet *registers; /* by file: both written and read */
    BusSet *guards;    /* by guard: the buses on which it was used */
} Generator;

static void note_use(Generator *generator, const JobResult *result, const JobDetails *details)
{
    const Machine *machine = generator->adf->machine;
    usage_add(&generator->usage, &result->executed);
    for (FileId file = 0; file < machine->files.count; file++)
        for (uint32_t index = 0; index < machine->files.items[file].size; index++)
            if (details->statistics.register_read_counts[file][index] &&
                details->statistics.register_write_counts[file][index])
                bitset_add(generator->registers[file], index);
    ARRAY_EACH (instruction, details->program.instructions)
        ARRAY_EACH (move, instruction->moves)
            if (move->guard != NO_ID)
                generator->guards[move->guard] |= buses_only(move->bus);
}

static bool finish_program(Generator *generator, Emitter *emitter)
{
    Program program = {.machine = emitter->machine, .instructions = emitter->code};
    probes_add_data(emitter->arena, &emitter->random, &program);
    ProgramCode code = {.name = "generated", .kind = CODE_ASSEMBLY, .bytes = {.arena = generator->arena}};
    text_format(&code.bytes, "# Made by tta test --generate --seed %" PRIu64 "\n", generator->seed);
    assembly_format(&program, false, &code.bytes);
    JobDetails details = {0};
    JobResult result = job_run(
        emitter->arena, &(Job){generator->adf, &code, JOB_DEFAULT_CYCLE_LIMIT, .verifies = false}, &details);
    if (result.status != JOB_EXITED)
        return diagnostics_error(generator->diagnostics, (Place){emitter->machine->path, 0},
                                 "a generated test does not run on this machine: %s", result.message);
    note_use(generator, &result, &details);
    GeneratedTest test = {code.bytes, {.arena = generator->arena}};
    text_append_bytes(&test.output, text_string(&result.output), result.output.length);
    ARRAY_PUSH(generator->arena, generator->suite->tests, test);
    arena_destroy(emitter->arena);
    *emitter = (Emitter){.arena = arena_create(), .machine = emitter->machine, .random = emitter->random};
    return true;
}

/* Buses are drawn by chance, so a probe that fails may work the next time. */
static void add_probe(Emitter *emitter, const Probe *probe)
{
    EmitterMark start = emitter_mark(emitter);
    for (uint32_t try = 0; try < PROBE_TRIES && !probe->emit(emitter, probe); try++)
        emitter_rollback(emitter, start);
    emitter_wait(emitter, emitter->quiet_address);
    emitter->pins.count = 0;
}

static bool make_programs(Generator *generator, Emitter *emitter)
{
    const Machine *machine = emitter->machine;
    const AddressSpace *code = &machine->spaces.items[machine_code_space(machine)];
    uint64_t limit = MIN(code->max_address - code->min_address, PROGRAM_INSTRUCTIONS - 1) + 1;
    ProbeArray probes = probes_list(generator->arena, machine);
    for (uint32_t next = 0; next < probes.count;) {
        EmitterMark start = emitter_mark(emitter);
        add_probe(emitter, &probes.items[next]);
        /* A jump that cannot be made here may be possible at a smaller address. */
        bool fits = emitter->code.count <= limit &&
                    (probes.items[next].emit != probe_transfer || emitter->code.count > start.address);
        if (!fits)
            emitter_rollback(emitter, start);
        if (fits || start.address == 0)
            next++;
        else if (!finish_program(generator, emitter))
            return false;
    }
    return emitter->code.count == 0 || finish_program(generator, emitter);
}

static void cover(Arena *arena, Coverage *coverage, bool is_used, const char *name)
{
    coverage->total++;
    if (!is_used)
        ARRAY_PUSH(arena, coverage->unused, name);
}

static void measure_coverage(const Generator *generator)
{
    Arena *arena = generator->arena;
    const Machine *machine = generator->adf->machine;
    Coverage *operations = generator->suite->coverage, *connections = operations + 1,
             *registers = operations + 2, *guards = operations + 3;
    for (UnitId id = 0; id < machine->units.count; id++) {
        const Unit *unit = &machine->units.items[id];
        for (uint32_t i = 0; i < unit->operations.count; i++)
            cover(arena, operations, generator->usage.unit_operations[id][i],
                  arena_format(arena, "%s.%s", unit->name,
                               machine->operations.items[unit->operations.items[i].operation].name));
    }
    for (SocketId id = 0; id < machine->sockets.count; id++) {
        const Socket *socket = &machine->sockets.items[id];
        BUSES_EACH (bus, socket->ports.count ? socket->buses : 0)
            cover(arena, connections, generator->usage.connections[id][bus],
                  arena_format(arena, "%s:%s", machine_port_name(arena, machine, socket->ports.items[0]),
                               machine->buses.items[bus].name));
    }
    for (FileId file = 0; file < machine->files.count; file++)
        for (uint32_t index = 0; index < machine->files.items[file].size; index++)
            cover(arena, registers, bitset_has(generator->registers[file], index),
                  arena_format(arena, "%s.%u", machine->files.items[file].name, index));
    for (GuardId id = 0; id < machine->guards.count; id++) {
        const Guard *guard = &machine->guards.items[id];
        if (guard->kind != GUARD_REGISTER && guard->kind != GUARD_PORT)
            continue;
        const char *term =
            guard->kind == GUARD_PORT
                ? machine_port_name(arena, machine, guard->port)
                : arena_format(arena, "%s.%u", machine->files.items[guard->file].name, guard->index);
        BUSES_EACH (bus, guard->buses)
            cover(arena, guards, (generator->guards[id] & buses_only(bus)) != 0,
                  arena_format(arena, "%c%s:%s", guard->inverted ? '!' : '?', term,
                               machine->buses.items[bus].name));
    }
}

bool generate_tests(Arena *arena, const Adf *adf, uint64_t seed, GeneratedSuite *suite,
                    Diagnostics *diagnostics)
{
    const Machine *machine = adf->machine;
    Place place = {machine->path, 0};
    bool can_print = false;
    ARRAY_EACH (unit, machine->units)
        can_print |= unit_find_operation(unit, OPERATION_STDOUT) != NULL;
    if (!can_print)
        return diagnostics_error(diagnostics, place,
                                 "the tests print what they see, and no unit has 'stdout'; add one with the "
                                 "edit 'add-unit IO stdout'");
    *suite = (GeneratedSuite){
        .coverage = {
            {.kind = "operations"}, {.kind = "connections"}, {.kind = "registers"}, {.kind = "guards"}}};
    Generator generator = {arena,
                           adf,
                           seed,
                           suite,
                           diagnostics,
                           usage_create(arena, machine),
                           ARENA_NEW(arena, BitSet, machine->files.count),
                           ARENA_NEW(arena, BusSet, machine->guards.count)};
    for (FileId file = 0; file < machine->files.count; file++)
        generator.registers[file] = bitset_create(arena, machine->files.items[file].size);
    Emitter emitter = {.arena = arena_create(), .machine = machine, .random = {seed}};
    bool made = make_programs(&generator, &emitter);
    arena_destroy(emitter.arena);
    measure_coverage(&generator);
    return made && (suite->tests.count ||
                    diagnostics_error(diagnostics, place,
                                      "no constant can reach the 'stdout' unit; connect it to a bus"));
}

bool generate_save(Arena *arena, const Adf *adf, const GeneratedSuite *suite, const char *folder,
                   Diagnostics *diagnostics)
{
    const char *copy = path_join(arena, folder, "generated.adf");
    if (!path_exists(copy) && path_match(arena, folder, "*").count)
        return diagnostics_error(diagnostics, (Place){folder, 0},
                                 "this folder holds other files; generated tests need a folder of their own");
    FileSet modules = {0};
    if (!folder_make(folder, diagnostics) ||
        !file_write(copy, adf->text.bytes, adf->text.length, diagnostics) ||
        !modules_gather(arena, adf->machine, &modules, diagnostics) ||
        !file_set_write(modules, folder, diagnostics))
        return false;
    static const char *const patterns[] = {"generated_[0-9][0-9]*.tceasm",
                                           "generated_[0-9][0-9]*.expected.bin"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        StringArray earlier = path_match(arena, folder, patterns[i]);
        ARRAY_EACH (path, earlier)
            unlink(*path);
    }
    ARRAY_EACH (test, suite->tests) {
        const char *path = path_join(
            arena, folder, arena_format(arena, "generated_%03td.tceasm", test - suite->tests.items + 1));
        if (!file_write(path, test->assembly.bytes, test->assembly.length, diagnostics) ||
            !file_write(path_with_suffix(arena, path, ".expected.bin"), text_string(&test->output),
                        test->output.length, diagnostics))
            return false;
    }
    return true;
}
