/* Loops are found from the jumps that the run took, so they are found in hand-written code too. */
#include "report/observation.h"

#include "support/bits.h"

#include <stdlib.h>

/* A second jump back to a loop's head belongs to that loop unless it is so many times rarer. */
enum { RARE_JUMP_RATIO = 8 };

typedef struct {
    uint32_t from, to;
    uint64_t count;
} BackJump;

typedef struct {
    Arena *arena;
    Map positions; /* by the pair of addresses */
    ARRAY(BackJump) jumps;
} BackJumps;

static void note_transfer(void *context, Transfer transfer)
{
    BackJumps *seen = context;
    uint64_t key = (uint64_t)transfer.from << 32 | transfer.to;
    if (transfer.to > transfer.from)
        return;
    if (map_get_number(&seen->positions, key) == NO_ID) {
        map_put_number(&seen->positions, key, seen->jumps.count);
        ARRAY_PUSH(seen->arena, seen->jumps, (BackJump){transfer.from, transfer.to, 0});
    }
    seen->jumps.items[map_get_number(&seen->positions, key)].count++;
}

static void add_loop(Arena *arena, Observation *observation, uint32_t first, uint32_t end, uint64_t repeats)
{
    end = MIN(end, observation->program.instructions.count);
    ARRAY_EACH (loop, observation->loops)
        if (loop->first == first &&
            MIN(repeats, loop->repeats) * RARE_JUMP_RATIO >= MAX(repeats, loop->repeats)) {
            loop->repeats += repeats;
            loop->end = MAX(loop->end, end);
            return;
        }
    if (first < end)
        ARRAY_PUSH(arena, observation->loops, (CodeLoop){.first = first, .end = end, .repeats = repeats});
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
            add_loop(arena, observation, first, end, first < end ? observation->runs[first] : 0);
        }
}

static int compare_repeats(const void *left, const void *right)
{
    const CodeLoop *first = left, *second = right;
    if (first->repeats != second->repeats)
        return first->repeats < second->repeats ? 1 : -1;
    return first->first != second->first ? (first->first < second->first ? 1 : -1)
                                         : (first->end > second->end) - (first->end < second->end);
}

static int compare_cycles(const void *left, const void *right)
{
    const CodeLoop *first = left, *second = right;
    return first->cycles == second->cycles  ? compare_repeats(left, right)
           : first->cycles < second->cycles ? 1
                                            : -1;
}

/* Each instruction counts for the loop round it that repeats most. Sizes would mislead: blocks lie in any
 * order. */
static void share_cycles(Arena *arena, Observation *observation)
{
    if (observation->loops.count == 0)
        return;
    uint32_t *owners = observation->owners =
        ARENA_NEW(arena, uint32_t, observation->program.instructions.count);
    qsort(observation->loops.items, observation->loops.count, sizeof(CodeLoop), compare_repeats);
    ARRAY_EACH (loop, observation->loops) {
        loop->number = (uint32_t)(loop - observation->loops.items) + 1;
        loop->is_innermost = true;
        for (uint32_t address = loop->first; address < loop->end; address++) {
            loop->is_innermost &= !owners[address];
            if (!owners[address]) {
                uint64_t cycles = statistics_cycles_at(&observation->statistics, address);
                loop->cycles += cycles;
                loop->stall_cycles += cycles - observation->runs[address];
                owners[address] = loop->number;
            }
        }
    }
    qsort(observation->loops.items, observation->loops.count, sizeof(CodeLoop), compare_cycles);
}

const uint64_t *observation_loop_runs(Arena *arena, const Observation *observation, const CodeLoop *loop)
{
    uint64_t *runs = ARENA_NEW(arena, uint64_t, loop->end);
    for (uint32_t address = loop->first; address < loop->end; address++)
        runs[address] = observation->owners[address] == loop->number ? observation->runs[address] : 0;
    return runs;
}

bool observe(Arena *arena, const Job *job, Observation *made, Diagnostics *diagnostics)
{
    BackJumps seen = {.arena = arena, .positions = {.arena = arena}};
    JobDetails details = {.on_transfer = note_transfer, .transfer_context = &seen};
    JobResult result = job_run(arena, job, &details);
    if (result.status != JOB_EXITED)
        return diagnostics_error(diagnostics, NOWHERE, "%s did not run a second time: %s", job->code->name,
                                 result.message);
    Observation observation = {.name = job->code->name,
                               .program = details.program,
                               .runs = details.statistics.instruction_counts,
                               .cycles = result.cycles,
                               .statistics = details.statistics,
                               .remarks = details.remarks,
                               .map = code_map_create(arena, &details.program)};
    ARRAY_EACH (jump, seen.jumps)
        if (code_ranges_find(observation.map.functions, jump->from) ==
                code_ranges_find(observation.map.functions, jump->to) &&
            !is_call_or_return(&observation.program, jump->from))
            add_loop(arena, &observation, jump->to, jump->from + 1 + job->adf->machine->delay_slots,
                     jump->count);
    add_hardware_loops(arena, &observation);
    share_cycles(arena, &observation);
    *made = observation;
    return true;
}
