/* Loops are found from the jumps that the run took, so they are found in hand-written code too. */
#include "report/observation.h"

#include "support/bits.h"

#include <stdlib.h>

typedef struct {
    Arena *arena;
    Map known; /* pairs of addresses */
    ARRAY(Transfer) backward;
} Transfers;

static void note_transfer(void *context, Transfer transfer)
{
    Transfers *transfers = context;
    uint64_t key = (uint64_t)transfer.from << 32 | transfer.to;
    if (transfer.to > transfer.from || map_get_number(&transfers->known, key) != NO_ID)
        return;
    map_put_number(&transfers->known, key, 0);
    ARRAY_PUSH(transfers->arena, transfers->backward, transfer);
}

uint64_t observation_cycles(const Observation *observation, uint32_t first, uint32_t end)
{
    uint64_t cycles = 0;
    for (uint32_t address = first; address < end; address++)
        cycles += observation->runs[address];
    return cycles;
}

static void add_loop(Arena *arena, Observation *observation, uint32_t first, uint32_t end)
{
    end = MIN(end, observation->program.instructions.count);
    ARRAY_EACH (loop, observation->loops)
        if (loop->first == first) {
            loop->end = MAX(loop->end, end);
            return;
        }
    if (first < end)
        ARRAY_PUSH(arena, observation->loops, (CodeLoop){.first = first, .end = end});
}

static bool is_call_or_return(const Program *program, uint32_t address)
{
    ARRAY_EACH (move, program->instructions.items[address].moves)
        if (move_starts(program->machine, move, OPERATION_IS_CALL) ||
            (move_starts(program->machine, move, OPERATION_IS_BRANCH) && move->source.kind == TERMINAL_PORT &&
             move->source.port == program->machine->return_address))
            return true;
    return false;
}

/* The body of a hardware loop is what runs as often as its first instruction. */
static void add_hardware_loops(Arena *arena, Observation *observation)
{
    const Program *program = &observation->program;
    for (uint32_t address = 0; address < program->instructions.count; address++)
        ARRAY_EACH (move, program->instructions.items[address].moves) {
            if (move_started_operation(program->machine, move) !=
                &program->machine->operations.items[OPERATION_HWLOOP])
                continue;
            uint32_t first = address + 1 + program->machine->delay_slots, end = first;
            while (end < program->instructions.count && observation->runs[end] == observation->runs[first] &&
                   observation->runs[end] > observation->runs[address])
                end++;
            add_loop(arena, observation, first, end);
        }
}

static int compare_sizes(const void *left, const void *right)
{
    const CodeLoop *first = left, *second = right;
    int64_t order = (int64_t)(first->end - first->first) - (second->end - second->first);
    return order ? (order > 0) - (order < 0)
                 : (first->first > second->first) - (first->first < second->first);
}

static int compare_cycles(const void *left, const void *right)
{
    const CodeLoop *first = left, *second = right;
    return first->cycles == second->cycles  ? compare_sizes(left, right)
           : first->cycles < second->cycles ? 1
                                            : -1;
}

/* Each instruction counts for the smallest loop round it. */
static void share_cycles(Arena *arena, Observation *observation)
{
    if (observation->loops.count == 0)
        return;
    bool *is_taken = ARENA_NEW(arena, bool, observation->program.instructions.count);
    qsort(observation->loops.items, observation->loops.count, sizeof(CodeLoop), compare_sizes);
    ARRAY_EACH (loop, observation->loops) {
        loop->is_innermost = true;
        for (uint32_t address = loop->first; address < loop->end; address++) {
            loop->is_innermost &= !is_taken[address];
            loop->cycles += is_taken[address] ? 0 : observation->runs[address];
            is_taken[address] = true;
        }
    }
    qsort(observation->loops.items, observation->loops.count, sizeof(CodeLoop), compare_cycles);
}

Observation observe(Arena *arena, const Job *job)
{
    Transfers transfers = {.arena = arena, .known = {.arena = arena}};
    JobDetails details = {.on_transfer = note_transfer, .transfer_context = &transfers};
    JobResult result = job_run(arena, job, &details);
    Observation observation = {.name = job->code->name,
                               .program = details.program,
                               .runs = details.statistics.instruction_counts,
                               .cycles = result.cycles,
                               .remarks = details.remarks,
                               .map = code_map_create(arena, &details.program)};
    ARRAY_EACH (transfer, transfers.backward)
        if (code_ranges_find(observation.map.functions, transfer->from) ==
                code_ranges_find(observation.map.functions, transfer->to) &&
            !is_call_or_return(&observation.program, transfer->from))
            add_loop(arena, &observation, transfer->to, transfer->from + 1 + job->adf->machine->delay_slots);
    add_hardware_loops(arena, &observation);
    share_cycles(arena, &observation);
    return observation;
}
