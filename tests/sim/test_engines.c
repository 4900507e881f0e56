/* Each engine against the reference, on random programs that are stopped at random cycles.
 * TTA_CAMPAIGN multiplies the number of cases. */
#include "../unit.h"
#include "random_case.h"
#include "reference.h"
#include "sim/engine/engine.h"
#include "sim/inspect.h"
#include "sim/statistics.h"
#include "sim/translator/translator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PROGRAMS_PER_MACHINE = 10, CYCLE_LIMIT = 1500, PAUSE_MICROSECONDS = 1000 };

typedef struct {
    uint64_t cycles;
    uint32_t cases, faults, differences;
} Tally;

static bool same_registers(const Simulator *simulator, const Reference *reference, bool with_ports)
{
    const Machine *machine = reference->program->machine;
    bool is_same = simulator_address(simulator) == (reference->has_ended ? NO_ID : reference->address);
    for (FileId file = 0; file < machine->files.count; file++)
        for (uint32_t i = 0; i < machine->files.items[file].size; i++)
            is_same &=
                reference->registers[file][i] ==
                simulator_read(simulator, (Terminal){.kind = TERMINAL_REGISTER, .file = file, .index = i});
    for (PortId port = 0; with_ports && port < machine->ports.count; port++)
        is_same &= reference->ports[port] ==
                   simulator_read(simulator, (Terminal){.kind = TERMINAL_PORT, .port = port});
    return is_same;
}

static bool same_memory(const Simulator *simulator, const Reference *reference)
{
    for (uint64_t address = RANDOM_DATA_FIRST, byte; address < RANDOM_DATA_END; address++)
        if (!simulator_load(simulator, 0, address, 1, &byte) || byte != reference->memory[address])
            return false;
    return true;
}

static bool same_counts(Arena *arena, const Simulator *simulator, const Reference *reference)
{
    Statistics statistics = simulator_statistics(arena, simulator);
    const InstructionArray *instructions = &reference->program->instructions;
    uint64_t cycles = 0;
    for (uint32_t address = 0; address < instructions->count; address++) {
        cycles += statistics.instruction_counts[address];
        if (statistics.taken_counts[address] != reference->taken_counts[address] ||
            memcmp(statistics.move_counts[address], reference->move_counts[address],
                   instructions->items[address].moves.count * sizeof(uint64_t)) != 0)
            return false;
    }
    return cycles == reference->cycles;
}

/* Returns what differs, or NULL. */
static const char *compare(const Simulator *simulator, Outcome outcome, const SimulatorOptions *options,
                           const Reference *reference)
{
    if (outcome.cycles != reference->cycles || (outcome.kind == OUTCOME_FAULTED) != reference->has_faulted ||
        (outcome.kind == OUTCOME_EXITED) != reference->has_ended)
        return "outcome";
    if (options->output->length != reference->output.length ||
        memcmp(text_string(options->output), text_string(&reference->output), reference->output.length) != 0)
        return "output";
    if (!reference->has_faulted && !same_registers(simulator, reference, options->is_observed))
        return "registers";
    if (!same_memory(simulator, reference))
        return "memory";
    return same_counts(reference->arena, simulator, reference) ? NULL : "statistics";
}

static const char *run_case(Arena *arena, const Program *program, SimulatorOptions options, Random *random,
                            Tally *tally)
{
    Diagnostics diagnostics = {.arena = arena};
    options.output = &(Text){.arena = arena};
    options.is_observed = random_below(random, 4) == 0;
    Simulator *simulator = simulator_create(program, &options, &diagnostics);
    if (!simulator)
        return diagnostics.list.items[0].message;
    Reference reference = reference_create(arena, program);
    const char *difference = NULL;
    for (uint64_t limit = 0; !difference && limit == reference.cycles && limit < CYCLE_LIMIT;) {
        limit += 1 + random_below(random, random_below(random, 4) ? CYCLE_LIMIT : 5);
        reference_run(&reference, limit);
        difference = compare(simulator, simulator_run(simulator, limit), &options, &reference);
        /* So that the next stretch installs the translation, however busy the host is. */
        while (translator_is_working(simulator->translator))
            usleep(PAUSE_MICROSECONDS);
    }
    simulator_destroy(simulator);
    tally->cases++;
    tally->cycles += reference.cycles;
    tally->faults += reference.has_faulted;
    return difference;
}

static void run_cases(SimulatorOptions options, uint64_t first_seed, uint64_t machine_count)
{
    const char *campaign = getenv("TTA_CAMPAIGN");
    machine_count *= campaign ? strtoul(campaign, NULL, 10) : 1;
    Tally tally = {0};
    for (uint64_t seed = first_seed; seed < first_seed + machine_count; seed++) {
        Arena *arena = arena_create();
        Random random = {seed};
        const Machine *machine = random_machine(arena, &random);
        for (uint32_t i = 0; i < PROGRAMS_PER_MACHINE; i++) {
            const Program *program = random_program(arena, machine, &random);
            const char *difference = run_case(arena, program, options, &random, &tally);
            if (difference && tally.differences++ < 10)
                printf("seed %" PRIu64 ", program %u: %s\n", seed, i, difference);
        }
        arena_destroy(arena);
    }
    printf("%u cases, %u faults, %" PRIu64 " cycles\n", tally.cases, tally.faults, tally.cycles);
    CU_ASSERT_EQUAL(tally.differences, 0);
    CU_ASSERT(tally.faults > 0 && tally.cycles > 200 * (uint64_t)tally.cases);
}

static void interpreter_agrees(void)
{
    run_cases((SimulatorOptions){.engine = ENGINE_INTERPRET}, 0, 200);
}

static void system_without_stalls_agrees(void)
{
    run_cases((SimulatorOptions){.engine = ENGINE_INTERPRET, .memory_model = ""}, 3000000, 40);
}

static void translator_agrees(void)
{
    run_cases((SimulatorOptions){.engine = ENGINE_TRANSLATE, .translation_threshold = 1}, 1000000, 12);
}

static void background_translator_agrees(void)
{
    char *log = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&log, &length);
    run_cases(
        (SimulatorOptions){.engine = ENGINE_AUTO, .translation_threshold = 1, .translation_log = stream},
        2000000, 4);
    fclose(stream);
    CU_ASSERT_PTR_NOT_NULL(strstr(log, "done"));
    free(log);
}

int main(void)
{
    return UNIT_RUN(UNIT(interpreter_agrees), UNIT(system_without_stalls_agrees), UNIT(translator_agrees),
                    UNIT(background_translator_agrees));
}
