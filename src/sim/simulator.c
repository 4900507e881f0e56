#include "program/ending.h"
#include "sim/code_map.h"
#include "sim/engine/host.h"
#include "sim/engine/system.h"
#include "sim/lockstep.h"
#include "sim/translator/translator.h"

#include <string.h>

/* The runtime's _sbrk keeps this word. */
static const Symbol *find_heap_end(const Simulator *simulator)
{
    const Symbol *symbol = code_find_symbol(simulator->program, SYMBOL_DATA, "__tta_heap_end");
    if (!symbol || symbol->space == NO_ID)
        return NULL;
    const Memory *memory = &simulator->memories[symbol->space];
    uint32_t size_bytes = simulator->machine->word_bits / 8;
    bool is_word = memory->mau_bits == 8 && memory_holds(memory, symbol->address, size_bytes) &&
                   symbol->address % size_bytes == 0;
    return is_word ? symbol : NULL;
}

static bool open_memories(Simulator *simulator, Diagnostics *diagnostics)
{
    const Machine *machine = simulator->machine;
    simulator->memories = ARENA_NEW(simulator->arena, Memory, machine->spaces.count);
    for (SpaceId id = 0; id < machine->spaces.count; id++)
        if (id != machine_code_space(machine) &&
            !memory_open(&simulator->memories[id], &machine->spaces.items[id], diagnostics))
            return false;
    if (simulator->options.has_junk && !junk_fill(simulator, diagnostics))
        return false;
    ARRAY_EACH (section, simulator->program->data)
        if (section->bytes && simulator->memories[section->space].cells)
            memory_fill(&simulator->memories[section->space], section->address, section->size_maus,
                        section->bytes);
    return true;
}

Simulator *simulator_create(const Program *program, const SimulatorOptions *options, Diagnostics *diagnostics)
{
    Arena *arena = arena_create();
    Simulator *simulator = ARENA_NEW(arena, Simulator, 1);
    *simulator = (Simulator){.arena = arena,
                             .scratch = arena_create(),
                             .program = program,
                             .machine = program->machine,
                             .options = *options,
                             .slots = slots_create(arena),
                             .sites = sites_create(arena, program->machine, options->pipeline_checks),
                             .last_instructions = program_last_instructions(arena, program),
                             .counters = ARENA_NEW(arena, Slot, program->instructions.count),
                             .builder = {.slots = &simulator->slots},
                             .hand_over_count = UINT64_MAX,
                             .frame = {.simulator = simulator}};
    arena_adopt(arena, simulator->scratch);
    simulator->layout = layout_create(&simulator->slots, program->machine);
    simulator->bus_words = ARENA_NEW(arena, uint64_t *, program->machine->buses.count);
    for (BusId bus = 0; bus < program->machine->buses.count; bus++)
        simulator->bus_words[bus] =
            ARENA_NEW(arena, uint64_t, words_for(program->machine->buses.items[bus].width_bits));
    if (!open_memories(simulator, diagnostics) ||
        (options->memory_model && !system_open(simulator, diagnostics)) ||
        !host_open(simulator, diagnostics) || !translator_open(simulator, diagnostics) ||
        !lockstep_open(simulator, diagnostics)) {
        simulator_destroy(simulator);
        return NULL;
    }
    simulator->heap_end = find_heap_end(simulator);
    blocks_open(simulator);
    simulator->next = blocks_find(simulator, 0, 0, 1);
    return simulator;
}

void simulator_destroy(Simulator *simulator)
{
    if (!simulator)
        return;
    translator_close(simulator->translator);
    lockstep_close(simulator->lockstep);
    host_close(simulator);
    for (SpaceId id = 0; id < simulator->machine->spaces.count; id++)
        memory_close(&simulator->memories[id]);
    arena_destroy(simulator->arena);
}

void simulator_abandon(Simulator *simulator)
{
    if (!simulator)
        return;
    translator_abandon(simulator->translator);
    lockstep_close(simulator->lockstep);
    host_close(simulator);
}

/* The last cycles before a limit run in blocks of one instruction. */
static Block *version_for(Simulator *simulator, Block *block, uint64_t cycles)
{
    if (block->length_limit > 1 && (block->length > cycles || cycles == 1))
        return blocks_find(simulator, block->address, block->context, 1);
    if (block->length_limit == 1 && cycles >= BLOCK_LIMIT_INSTRUCTIONS)
        return blocks_find(simulator, block->address, block->context, BLOCK_LIMIT_INSTRUCTIONS);
    return block;
}

static void advance(Simulator *simulator, uint64_t cycles)
{
    if (simulator->system) {
        system_run(simulator, simulator->outcome.cycles + cycles);
        return;
    }
    Frame *frame = &simulator->frame;
    Block *block = version_for(simulator, simulator->next, cycles);
    frame->budget = MIN(cycles, INT64_MAX);
    simulator->deadline = simulator->outcome.cycles + frame->budget;
    simulator->next =
        simulator->translator ? translator_run(simulator->translator, block) : interpret(frame, block);
    simulator->outcome.cycles = simulator->deadline - frame->budget;
}

Outcome simulator_run(Simulator *simulator, uint64_t cycle_limit)
{
    Outcome *outcome = &simulator->outcome;
    while (outcome->kind == OUTCOME_PAUSED) {
        if (!simulator->next) {
            outcome_of_fault(simulator);
        } else if (simulator->next->kind == BLOCK_END) {
            outcome_of_end(simulator);
            if (simulator->lockstep)
                lockstep_compare_end(simulator);
        } else if (simulator->next->kind == BLOCK_BAD_JUMP) {
            outcome_of_bad_jump(simulator, simulator->next);
        } else if (outcome->cycles < cycle_limit) {
            if (!simulator->lockstep)
                advance(simulator, cycle_limit - outcome->cycles);
            else if (lockstep_compare_cycle(simulator))
                advance(simulator, 1);
        } else {
            outcome->exit_status = EXIT_STATUS_CYCLE_LIMIT;
            break;
        }
    }
    return *outcome;
}
