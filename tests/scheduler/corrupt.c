/* corrupt MACHINE SOURCE SEED CODE_TRIALS ALLOCATION_TRIALS
 *
 * Spoils a real compile in one small way at a time, asks the validator, and lets the simulator say whether it
 * mattered. Prints "KIND: TRIALS HARMFUL REJECTED MISSED" for each kind, and fails if the validator has
 * missed any. The linker puts the two wrappers here between the compiler and its validator.
 *
 * corrupt MACHINE SOURCE FUNCTION REFUSALS instead starves the validator of work for that function so many
 * times. */
#include "compile/compile.h"
#include "program/checker.h"
#include "scheduler/region/region.h"
#include "scheduler/validate/terms.h"
#include "scheduler/validate/validate.h"
#include "sim/simulator.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

typedef enum { OTHER_REGISTER, DROPPED_GUARD, SWAPPED_MOVES, LATE_STORE, ALLOCATION, KIND_COUNT } Kind;
static const char *const KIND_NAMES[] = {"another register", "a dropped guard", "two moves swapped",
                                         "a store past a load", "allocation"};

enum {
    ATTEMPTS = 200,      /* to find a corruption of some kind that still loads */
    MOVES_FOR_ALL = 600, /* a function of so many offers as many corruptions as are wanted in all */
    SWAP_REACH = 3,      /* in instructions */
    CYCLE_LIMIT = 1 << 28,
};

/* A move is found again in the linked program by a number in its place's line. */
typedef struct {
    Move move; /* as it becomes */
    int32_t delay;
} Edit;

typedef struct {
    Kind kind;
    Edit edits[2];
    uint32_t edit_count;
    bool is_rejected;
} Corruption;

/* The wrappers have no other way to reach it. */
static struct {
    Arena *arena;
    Random random;
    uint32_t wanted, move_count;
    ARRAY(Corruption) corruptions;
    uint32_t step_count, spoiled_step; /* of the allocated graphs; from 1, and 0 for none */
    bool rejects_allocation;
    const char *refused;
    uint32_t refusals;
    bool starves;
} trial;

static Move *find_move(InstructionArray code, uint32_t line, uint32_t *index)
{
    for (*index = 0; *index < code.count; ++*index)
        ARRAY_EACH (move, code.items[*index].moves)
            if (move->place.line == line)
                return move;
    return NULL;
}

static void insert_move(Arena *arena, Instruction *instruction, Move move)
{
    Instruction changed = {.long_immediates = instruction->long_immediates};
    ARRAY_EACH (other, instruction->moves)
        if (other->bus <= move.bus)
            ARRAY_PUSH(arena, changed.moves, *other);
    ARRAY_PUSH(arena, changed.moves, move);
    ARRAY_EACH (other, instruction->moves)
        if (other->bus > move.bus)
            ARRAY_PUSH(arena, changed.moves, *other);
    *instruction = changed;
}

/* A changed copy; or nothing if a move is not there, or the result would not load. */
static InstructionArray apply(Arena *arena, const Machine *machine, InstructionArray original,
                              const Corruption *corruption)
{
    InstructionArray code = {ARENA_COPY(arena, original.items, original.count), original.count,
                             original.count};
    Move moves[2];
    uint32_t places[2];
    for (uint32_t index = 0; index < corruption->edit_count; index++) {
        moves[index] = corruption->edits[index].move;
        const Move *old = find_move(original, moves[index].place.line, &places[index]);
        if (!old)
            return (InstructionArray){0};
        if (old->source.kind == TERMINAL_IMMEDIATE)
            moves[index].source = old->source; /* which the linker may have filled in */
        Instruction *instruction = &code.items[places[index]],
                    rest = {.long_immediates = instruction->long_immediates};
        ARRAY_EACH (move, instruction->moves)
            if (move->place.line != old->place.line)
                ARRAY_PUSH(arena, rest.moves, *move);
        *instruction = rest;
    }
    for (uint32_t index = 0; index < corruption->edit_count; index++) {
        Instruction *instruction = &code.items[(int32_t)places[index] + corruption->edits[index].delay];
        insert_move(arena, instruction, moves[index]);
        if (instruction_check_loadable(arena, machine, instruction))
            return (InstructionArray){0};
    }
    return code;
}

static uint32_t draw(uint32_t bound)
{
    return random_below(&trial.random, bound);
}

static bool has_fixup(const Code *code, uint32_t index, const Move *move)
{
    ARRAY_EACH (fixup, code->fixups)
        if (fixup->instruction == index && fixup->bus == move->bus)
            return true;
    return false;
}

static bool starts(const Machine *machine, const Move *move, uint32_t flag)
{
    return move->destination.kind == TERMINAL_PORT && move->destination.operation != NO_ID &&
           machine->operations.items[move->destination.operation].flags & flag;
}

static bool change_register(const Function *function, Move *move)
{
    Terminal *terminal = draw(2) ? &move->source : &move->destination;
    Terminal other = target_location(function->target, draw(function->target->register_count))->terminal;
    if (terminal->kind != TERMINAL_REGISTER || other.kind != TERMINAL_REGISTER ||
        terminals_coincide(*terminal, other))
        return false;
    *terminal = other;
    return true;
}

static bool swap_moves(const Code *code, uint32_t index, Corruption *corruption)
{
    uint32_t distance = 1 + draw(SWAP_REACH);
    if (index + distance < code->instructions.count)
        ARRAY_EACH (other, code->instructions.items[index + distance].moves)
            if (other->bus == corruption->edits[0].move.bus && !has_fixup(code, index + distance, other)) {
                corruption->edits[0].delay = (int32_t)distance;
                corruption->edits[corruption->edit_count++] = (Edit){*other, -(int32_t)distance};
                return true;
            }
    return false;
}

/* The trigger goes to some bus of an instruction just after the next load. */
static bool delay_store(const Machine *machine, const Code *code, uint32_t index, Edit *edit)
{
    for (uint32_t later = index + 1; later + SWAP_REACH < code->instructions.count; later++)
        ARRAY_EACH (move, code->instructions.items[later].moves)
            if (starts(machine, move, OPERATION_READS_MEMORY)) {
                edit->delay = (int32_t)(later - index + 1 + draw(SWAP_REACH));
                edit->move.bus = draw(machine->buses.count);
                return true;
            }
    return false;
}

static bool invent(const Region *region, uint32_t index, const Move *move, Corruption *corruption)
{
    const Machine *machine = region->function->target->machine;
    corruption->edits[0] = (Edit){*move, 0};
    corruption->edit_count = 1;
    switch (corruption->kind) {
    case OTHER_REGISTER:
        return change_register(region->function, &corruption->edits[0].move);
    case DROPPED_GUARD:
        corruption->edits[0].move.guard = NO_ID;
        return move->guard != NO_ID;
    case SWAPPED_MOVES:
        return !has_fixup(&region->code, index, move) && swap_moves(&region->code, index, corruption);
    default:
        return region->is_loop && starts(machine, move, OPERATION_WRITES_MEMORY) &&
               !has_fixup(&region->code, index, move) &&
               delay_store(machine, &region->code, index, &corruption->edits[0]);
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)
const char *__real_validate_schedule(const Function *function);
const char *__wrap_validate_schedule(const Function *function);
const char *__real_validate_allocation(const Function *function, const Cfg *ssa);
const char *__wrap_validate_allocation(const Function *function, const Cfg *ssa);
Terms __real_terms_create(Arena *arena, const Function *function, const Map *numbers, uint64_t work,
                          jmp_buf *exit);
Terms __wrap_terms_create(Arena *arena, const Function *function, const Map *numbers, uint64_t work,
                          jmp_buf *exit);
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)

typedef struct {
    Region *region;
    uint32_t instruction;
    const Move *move;
} Site;

static void offer_corruption(const Function *function, const Site *sites, uint32_t count, Kind kind)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        Site site = sites[draw(count)];
        Corruption corruption = {.kind = kind};
        if (!invent(site.region, site.instruction, site.move, &corruption))
            continue;
        InstructionArray original = site.region->code.instructions;
        ArenaMark mark = arena_mark(trial.arena);
        site.region->code.instructions = apply(trial.arena, function->target->machine, original, &corruption);
        bool loads = site.region->code.instructions.count;
        corruption.is_rejected = loads && __real_validate_schedule(function);
        site.region->code.instructions = original;
        arena_release(trial.arena, mark);
        if (loads) {
            ARRAY_PUSH(trial.arena, trial.corruptions, corruption);
            return;
        }
    }
}

Terms __wrap_terms_create(Arena *arena, const Function *function, const Map *numbers, uint64_t work,
                          jmp_buf *exit)
{
    enum { TOO_LITTLE_WORK = 300 };
    return __real_terms_create(arena, function, numbers, trial.starves ? TOO_LITTLE_WORK : work, exit);
}

const char *__wrap_validate_schedule(const Function *function)
{
    trial.starves = trial.refusals && strcmp(function->source->name, trial.refused) == 0;
    trial.refusals -= trial.starves;
    ARRAY(Site) sites = {0};
    ARRAY_EACH (region, function->regions)
        for (uint32_t index = 0; trial.wanted && index < region->code.instructions.count; index++)
            ARRAY_EACH (move, region->code.instructions.items[index].moves) {
                move->place = (Place){"move", ++trial.move_count};
                ARRAY_PUSH(trial.arena, sites, (Site){region, index, move});
            }
    for (uint32_t index = 0; index < trial.wanted * MIN(sites.count, MOVES_FOR_ALL) / MOVES_FOR_ALL; index++)
        offer_corruption(function, sites.items, sites.count, (Kind)(index % ALLOCATION));
    return __real_validate_schedule(function);
}

/* Puts another register of the pool for one of the step's. Returns false if it has none. */
static bool change_operand(const Function *function, Step *step, bool really)
{
    IdArray pool = function->backend->pool;
    OperandArray operands =
        step->outputs.count && (!step->inputs.count || (really && draw(2))) ? step->outputs : step->inputs;
    for (uint32_t index = 0; step->opcode != MACHINE_ASSEMBLY && index < operands.count; index++) {
        Operand *operand = &operands.items[index];
        uint32_t position = operand->kind == OPERAND_REGISTER ? ids_find(pool, operand->id) : NO_ID;
        if (position != NO_ID && really)
            operand->id = pool.items[(position + 1 + draw(pool.count - 1)) % pool.count];
        if (position != NO_ID)
            return true;
    }
    return false;
}

const char *__wrap_validate_allocation(const Function *function, const Cfg *ssa)
{
    bool is_spoiled = false;
    CFG_EACH_STEP (id, step, function->cfg)
        if (change_operand(function, step, false) && ++trial.step_count == trial.spoiled_step)
            while (!is_spoiled)
                is_spoiled = change_operand(function, step, true);
    const char *fault = __real_validate_allocation(function, ssa);
    trial.rejects_allocation |= is_spoiled && fault;
    return is_spoiled ? NULL : fault;
}

typedef struct {
    const char *output;
    Outcome outcome;
} Behaviour;

static Behaviour simulate(Arena *arena, const Program *program, uint64_t cycle_limit)
{
    Text output = {.arena = arena};
    Diagnostics diagnostics = {.arena = arena};
    Simulator *simulator = simulator_create(program, &(SimulatorOptions){.output = &output}, &diagnostics);
    if (!simulator) {
        diagnostics_flush(&diagnostics, "corrupt", stderr);
        exit(2);
    }
    Outcome outcome = simulator_run(simulator, cycle_limit);
    simulator_destroy(simulator);
    return (Behaviour){text_string(&output), outcome};
}

typedef struct {
    uint32_t trials, harmful, rejected, missed;
} Tally;

/* What only the checker refuses, such as a conflict in a pipeline, is not the validator's to find. */
static void judge(Tally *tally, const Program *program, Behaviour right, bool is_rejected)
{
    Arena *arena = arena_create();
    Behaviour spoiled = simulate(arena, program, 2 * right.outcome.cycles);
    bool is_harmful = spoiled.outcome.kind != right.outcome.kind ||
                      spoiled.outcome.exit_status != right.outcome.exit_status ||
                      strcmp(spoiled.output, right.output) != 0;
    if (is_rejected || !is_harmful || program_check(program, &(Diagnostics){.arena = arena}))
        *tally = (Tally){tally->trials + 1, tally->harmful + is_harmful, tally->rejected + is_rejected,
                         tally->missed + (is_harmful && !is_rejected)};
    arena_destroy(arena);
}

static void try_code(Tally *tallies, const Program *program, Behaviour right, uint32_t wanted)
{
    for (uint32_t done = 0; trial.corruptions.count && done < wanted;) {
        Corruption *drawn = &trial.corruptions.items[draw(trial.corruptions.count)], corruption = *drawn;
        *drawn = trial.corruptions.items[--trial.corruptions.count];
        Arena *arena = arena_create();
        Program spoiled = *program;
        spoiled.instructions = apply(arena, program->machine, program->instructions, &corruption);
        Tally *tally = &tallies[corruption.kind], before = *tally;
        if (spoiled.instructions.count)
            judge(tally, &spoiled, right, corruption.is_rejected);
        uint32_t index;
        if (tally->missed > before.missed &&
            find_move(program->instructions, corruption.edits[0].move.place.line, &index))
            printf("missed %s in instruction %u on bus %u\n", KIND_NAMES[corruption.kind], index,
                   corruption.edits[0].move.bus);
        done += tally->trials - before.trials;
        arena_destroy(arena);
    }
}

static void try_allocation(Tally *tally, const Machine *machine, const Bitcode *bitcode, Behaviour right,
                           uint32_t steps)
{
    Arena *arena = arena_create();
    Program program;
    trial.wanted = trial.step_count = 0;
    trial.spoiled_step = 1 + draw(steps);
    trial.rejects_allocation = false;
    if (compile_program(arena, machine, bitcode, &(CompileOptions){.scheduler.thread_count = 1}, &program,
                        &(Diagnostics){.arena = arena}))
        judge(tally, &program, right, trial.rejects_allocation);
    arena_destroy(arena);
}

static int corrupt(Diagnostics *diagnostics, int count, char **arguments)
{
    Arena *arena = trial.arena;
    const Machine *machine = machine_load(arena, arguments[1], diagnostics);
    const char *source = arguments[2];
    Bitcode bitcode;
    Program program;
    uint32_t wanted = (uint32_t)strtoul(arguments[4], NULL, 0);
    trial.random.state = strtoul(arguments[3], NULL, 0);
    trial.refused = arguments[3];
    *(count == 5 ? &trial.refusals : &trial.wanted) = wanted;
    if (!machine ||
        !compile_link(
            arena,
            &(SourceOptions){.abi = compile_abi(machine), .machine = machine, .inputs = {&source, 1, 1}},
            &bitcode, diagnostics) ||
        !compile_program(arena, machine, &bitcode, &(CompileOptions){.scheduler.thread_count = 1}, &program,
                         diagnostics))
        return 2;
    Behaviour right = simulate(arena, &program, CYCLE_LIMIT);
    if (count == 5)
        return fputs(right.output, stdout) < 0;
    Tally tallies[KIND_COUNT] = {{0}};
    uint32_t steps = trial.step_count, missed = 0;
    try_code(tallies, &program, right, wanted);
    for (unsigned long left = strtoul(arguments[5], NULL, 0); left; left--)
        try_allocation(&tallies[ALLOCATION], machine, &bitcode, right, steps);
    for (Tally *tally = tallies; tally < tallies + KIND_COUNT; missed += tally++->missed)
        printf("%s: %u %u %u %u\n", KIND_NAMES[tally - tallies], tally->trials, tally->harmful,
               tally->rejected, tally->missed);
    return missed != 0;
}

int main(int count, char **arguments)
{
    if (count != 5 && count != 6) {
        fputs("usage: corrupt MACHINE SOURCE (SEED CODE_TRIALS ALLOCATION_TRIALS | FUNCTION REFUSALS)\n",
              stderr);
        return 2;
    }
    trial.arena = arena_create();
    Diagnostics diagnostics = {.arena = trial.arena};
    int status = corrupt(&diagnostics, count, arguments);
    diagnostics_flush(&diagnostics, "corrupt", stderr);
    arena_destroy(trial.arena);
    return status;
}
