#include "sim/code_map.h"
#include "sim/engine/host.h"
#include "sim/translator/translator.h"

#include <string.h>

enum { ANNOTATION_RETURN = 0x011060 };

static bool is_return(const Machine *machine, const Move *move)
{
    if (!move_starts(machine, move, OPERATION_IS_BRANCH))
        return false;
    ARRAY_EACH (annotation, move->annotations)
        if (annotation->id == ANNOTATION_RETURN)
            return true;
    return move->source.kind == TERMINAL_PORT && move->source.port == machine->return_address;
}

/* A run ends after the first instruction of `_exit`, or the delay slots of a return from the first procedure.
 */
static BitSet find_last_instructions(Arena *arena, const Program *program)
{
    uint64_t count = program->instructions.count, first_procedure_end = count;
    BitSet last = bitset_create(arena, count);
    ARRAY_EACH (symbol, program->symbols) {
        if (symbol->kind != SYMBOL_PROCEDURE || symbol->address >= count)
            continue;
        if (!strcmp(symbol->name, "_exit") || !strcmp(symbol->name, "__exit"))
            bitset_add(last, symbol->address);
        if (symbol->address)
            first_procedure_end = MIN(first_procedure_end, symbol->address);
    }
    for (uint64_t address = 0; address < first_procedure_end; address++)
        ARRAY_EACH (move, program->instructions.items[address].moves)
            if (is_return(program->machine, move) && address + program->machine->delay_slots < count)
                bitset_add(last, address + program->machine->delay_slots);
    return last;
}

static bool open_memories(Simulator *simulator, Diagnostics *diagnostics)
{
    const Machine *machine = simulator->machine;
    simulator->memories = ARENA_NEW(simulator->arena, Memory, machine->spaces.count);
    for (SpaceId id = 0; id < machine->spaces.count; id++)
        if (id != machine_code_space(machine) &&
            !memory_open(&simulator->memories[id], &machine->spaces.items[id], diagnostics))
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
                             .last_instructions = find_last_instructions(arena, program),
                             .counters = ARENA_NEW(arena, Slot, program->instructions.count),
                             .builder = {.slots = &simulator->slots},
                             .frame = {.simulator = simulator}};
    arena_adopt(arena, simulator->scratch);
    simulator->layout = layout_create(&simulator->slots, program->machine);
    if (!open_memories(simulator, diagnostics) || !host_open(simulator, diagnostics) ||
        !translator_open(simulator, diagnostics)) {
        simulator_destroy(simulator);
        return NULL;
    }
    blocks_open(simulator);
    simulator->next = blocks_find(simulator, 0, 0, 1);
    return simulator;
}

void simulator_destroy(Simulator *simulator)
{
    if (!simulator)
        return;
    translator_close(simulator->translator);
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
        } else if (simulator->next->kind == BLOCK_BAD_JUMP) {
            outcome_of_bad_jump(simulator, simulator->next);
        } else if (outcome->cycles < cycle_limit) {
            advance(simulator, cycle_limit - outcome->cycles);
        } else {
            outcome->exit_status = EXIT_STATUS_CYCLE_LIMIT;
            break;
        }
    }
    return *outcome;
}
