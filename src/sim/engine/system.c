#include "sim/engine/system.h"

static void hold_transfer(void *context, Transfer transfer)
{
    System *system = context;
    system->transfer = transfer;
    system->has_transfer = true;
}

bool system_open(Simulator *simulator, Diagnostics *diagnostics)
{
    Arena *arena = simulator->arena;
    SimulatorOptions *options = &simulator->options;
    System *system = ARENA_NEW(arena, System, 1);
    if (!memory_model_parse(arena, simulator->machine, options->memory_model, &system->model, diagnostics))
        return false;
    system->timing = timing_create(arena, simulator->machine, system->model);
    system->stall_counts = ARENA_NEW(arena, uint64_t, simulator->program->instructions.count);
    if (options->on_transfer) {
        system->on_transfer = options->on_transfer;
        system->transfer_context = options->transfer_context;
        options->on_transfer = hold_transfer;
        options->transfer_context = system;
    }
    simulator->system = system;
    return true;
}

static void run_instruction(Simulator *simulator, SpaceId code_space)
{
    System *system = simulator->system;
    Outcome *outcome = &simulator->outcome;
    uint32_t address = simulator->next->address;
    if (code_space != NO_ID)
        timing_access(system->timing, code_space,
                      simulator->machine->spaces.items[code_space].min_address + address, 1, false);
    simulator->frame.budget = 1;
    simulator->deadline = outcome->cycles + 1;
    simulator->next = interpret(&simulator->frame, simulator->next);
    uint64_t stall = simulator->next ? timing_settle(system->timing, outcome->cycles) : 0;
    system->stall_counts[address] += stall;
    outcome->stall_cycles += stall;
    outcome->cycles += 1 + stall;
    if (system->has_transfer) {
        system->has_transfer = false;
        system->transfer.cycle = outcome->cycles;
        system->transfer.stall_cycles = outcome->stall_cycles;
        system->on_transfer(system->transfer_context, system->transfer);
    }
    if (system->fault && simulator->next)
        outcome_of_refusal(simulator, address, system->fault);
}

void system_run(Simulator *simulator, uint64_t cycle_limit)
{
    SpaceId code_space = machine_code_space(simulator->machine);
    while (simulator->outcome.cycles < cycle_limit && simulator->outcome.kind == OUTCOME_PAUSED &&
           simulator->next && simulator->next->kind == BLOCK_ORDINARY)
        run_instruction(simulator, code_space);
}
