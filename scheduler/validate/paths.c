/* Validates a region by its paths (after Tristan and Leroy, 2008 and 2010).
 *
 * At the region's head each live register holds a symbol, every other cell holds junk, and nothing is in
 * flight. The instructions run on terms (execute.c). A guarded move makes a choice between the new term and
 * the old, and a load gives a new symbol. At a jump that the facts so far do not settle, the path forks, and
 * each half learns a fact. A path ends where it leaves the region: at a node, a call, a return, an indirect
 * jump or inline assembly. There the IR is run from the same symbols under the path's facts (interpret.c),
 * which also settle the guards that were read before the jumps. The two must agree on where they are, on
 * every live register, and on their effects (events.c). So the next region may assume what this one did, and
 * by induction the function is right.
 *
 * A loop within the region is replayed pass by pass, and left by every exit of every pass, until its state
 * repeats; repetition.c says why that is a proof. A hardware loop is left after each pass too, as if its
 * count and the IR's trip count were both that much smaller. */
#include "scheduler/validate/replay.h"

enum { PASS_LIMIT = 150, TRUNK_FORKS = 12 };

void path_assume(Replay *replay, Path *path, TermId condition, uint32_t instruction)
{
    replay->facts.count = path->fact_count++;
    ARRAY_PUSH(replay->terms.arena, replay->facts, (Fact){condition, instruction});
    path->facts = condition_and(&replay->terms, condition, path->facts);
}

/* The instruction of the path's own region that the term addresses, or NO_ID. */
static uint32_t find_instruction(Replay *replay, const Path *path, TermId destination)
{
    Operand address = term_address(&replay->terms, destination);
    return address.kind == OPERAND_SLOT && address.id == path->region &&
                   address.offset >= path_code(replay, path)->skipped &&
                   address.offset <= path_code(replay, path)->instructions.count
               ? (uint32_t)address.offset
               : NO_ID;
}

static bool take_transfer(Replay *replay, Path *path, Transfer transfer)
{
    const Validator *validator = replay->validator;
    uint32_t after_slots = path->instruction + validator->machine->delay_slots;
    if (path->jump_cycle || path->loop.end)
        return replay_fail(replay, path,
                           "a jump is taken in the delay slots of another, or in a hardware loop");
    for (int index = 0; index < 2; index++)
        transfer.operands[index] = term_given(&replay->terms, transfer.operands[index], path->facts);
    if (transfer.operation == OPERATION_HWLOOP) {
        const Term *count = term_at(&replay->terms, transfer.operands[0]),
                   *length = term_at(&replay->terms, transfer.operands[1]);
        if (!length->is_known || !length->value || (count->is_known && !count->value) || path->loop.skipped ||
            after_slots + length->value > path_code(replay, path)->instructions.count)
            return replay_fail(replay, path,
                               "a hardware loop has a wrong count or length, or follows another");
        path->loop =
            (HardwareLoop){after_slots, after_slots + (uint32_t)length->value, transfer.operands[0], 0, 0};
        if (!count->is_known && conditions_can_meet(&replay->terms, path->facts,
                                                    term_equal(&replay->terms, path->loop.count, TERM_FALSE)))
            path_assume(
                replay, path,
                condition_not(&replay->terms, term_equal(&replay->terms, path->loop.count, TERM_FALSE)),
                NO_ID);
        return true;
    }
    path->jump = transfer;
    path->jump_cycle = path->cycle + validator->machine->delay_slots;
    if (target_operation(validator->target, transfer.operation)->flags & OPERATION_IS_CALL &&
        validator->target->return_address != NO_ID)
        path->cells[validator->target->return_address] =
            instruction_address(replay, path->region, after_slots);
    return true;
}

static bool follow(Replay *replay, Path *path);

static bool decide_transfer(Replay *replay, Path *path, Transfer transfer, bool is_taken)
{
    path_assume(replay, path,
                is_taken ? transfer.condition : condition_not(&replay->terms, transfer.condition),
                path->instruction - 1);
    path_settle_guards(replay, path);
    return !is_taken || take_transfer(replay, path, transfer);
}

/* The path goes on with the half that may repeat a loop, once the other half has told whether it need. */
static bool settle_transfers(Replay *replay, Path *path)
{
    while (path->transfers.count) {
        Transfer transfer = path->transfers.items[--path->transfers.count];
        transfer.condition = term_on_path(&replay->terms, transfer.condition, path->facts);
        transfer.condition = condition_try_all_cases(&replay->terms, transfer.condition, path->facts);
        if (transfer.condition <= TERM_TRUE) {
            if (transfer.condition && !take_transfer(replay, path, transfer))
                return false;
            continue;
        }
        /* A jump in the delay slots of another has the opposite of that one's condition within its own. */
        if (path->jump_cycle && term_covers(&replay->terms, TERM_FALSE, transfer.condition, path->facts))
            continue;
        bool goes_back = find_instruction(replay, path, transfer.operands[0]) < path->instruction;
        if (path == replay->trunk && path->fact_count >= TRUNK_FORKS && !path->visit_count) {
            replay->terms.trunk = path->facts;
            if (path->fact_count % TRUNK_FORKS == 0)
                replay_advance_checkpoint(replay);
        }
        ArenaMark mark = arena_mark(replay->paths);
        Path other = path_copy(replay, path);
        bool is_right = decide_transfer(replay, &other, transfer, !goes_back) && follow(replay, &other);
        arena_release(replay->paths, mark);
        if (!is_right || !decide_transfer(replay, path, transfer, goes_back))
            return false;
    }
    return true;
}

typedef enum { GOES_ON, ENDS_RIGHT, ENDS_WRONG } Progress;

static Progress ending(bool is_right)
{
    return is_right ? ENDS_RIGHT : ENDS_WRONG;
}

static Progress go_back(Replay *replay, Path *path, uint32_t instruction)
{
    uint32_t passes = 0;
    for (uint32_t index = 0; index < path->visit_count; index++) {
        const Visit *visit = &replay->visits.items[index];
        if (visit->instruction == instruction && visit->is_proved)
            return ENDS_RIGHT;
        passes += visit->instruction == instruction;
    }
    if (passes == PASS_LIMIT)
        return ending(replay_fail(
            replay, path, "the loop at instruction %u has no exit, or its state does not repeat in %d passes",
            instruction, PASS_LIMIT));
    path->instruction = instruction;
    replay->visits.count = path->visit_count++;
    ARRAY_PUSH(
        replay->terms.arena, replay->visits,
        (Visit){instruction, ARENA_COPY(replay->paths, path->cells, replay->validator->cell_count), false});
    return GOES_ON;
}

static Progress end_hardware_pass(Replay *replay, Path *path)
{
    HardwareLoop *loop = &path->loop;
    Term count = *term_at(&replay->terms, loop->count);
    if (++loop->passes == count.value && count.is_known) {
        loop->end = 0;
        return GOES_ON;
    }
    TermId is_last = term_equal(&replay->terms, loop->count, term_number(&replay->terms, loop->passes));
    ArenaMark mark = arena_mark(replay->paths);
    Path leaving = path_copy(replay, path);
    leaving.loop.end = 0;
    if (count.is_known)
        leaving.loop.skipped = count.value - loop->passes;
    else
        path_assume(replay, &leaving, is_last, path->instruction - 1);
    bool is_right = follow(replay, &leaving);
    arena_release(replay->paths, mark);
    if (!count.is_known)
        path_assume(replay, path, condition_not(&replay->terms, is_last), path->instruction - 1);
    return is_right ? go_back(replay, path, loop->first) : ENDS_WRONG;
}

static Progress arrive(Replay *replay, Path *path)
{
    path->jump_cycle = 0;
    Exit exit = {term_given(&replay->terms, path->jump.operands[0], path->facts),
                 target_operation(replay->validator->target, path->jump.operation)->flags & OPERATION_IS_CALL,
                 NULL};
    uint32_t instruction = find_instruction(replay, path, exit.destination);
    if (instruction == NO_ID || exit.calls)
        return ending(replay_check_exit(replay, path, exit));
    if (instruction < path->instruction)
        return go_back(replay, path, instruction);
    path->instruction = instruction;
    return GOES_ON;
}

/* Ends the path if it has come to inline assembly or to the end of the region. */
static Progress fall(Replay *replay, Path *path)
{
    const Function *function = replay->validator->function;
    const Code *code = path_code(replay, path);
    Exit exit = {TERM_UNDEFINED, false, NULL};
    for (uint32_t index = code->assemblies.count; index-- > replay->next_assembly;)
        if (code->assemblies.items[index].first == path->instruction)
            exit.assembly = code->assemblies.items[index].step;
    if (!exit.assembly && path->instruction < code->instructions.count)
        return GOES_ON;
    if (path->jump_cycle || path->loop.end)
        return ending(replay_fail(replay, path, "the code ends within delay slots or a hardware loop"));
    if (!exit.assembly && path->region + 1 < function->regions.count) {
        const Region *next = &function->regions.items[path->region + 1];
        exit.destination =
            term_constant(&replay->terms, (Operand){OPERAND_NODE, next->nodes.items[0], next->code.skipped});
    }
    return ending(replay_check_exit(replay, path, exit));
}

static bool follow(Replay *replay, Path *path)
{
    for (;;) {
        if (!settle_transfers(replay, path))
            return false;
        Progress progress = GOES_ON;
        if (path->jump_cycle && path->cycle == path->jump_cycle)
            progress = arrive(replay, path);
        else if (path->loop.end && path->instruction == path->loop.end)
            progress = end_hardware_pass(replay, path);
        if (progress == GOES_ON)
            progress = fall(replay, path);
        if (progress != GOES_ON)
            return progress == ENDS_RIGHT;
        terms_spend(&replay->terms,
                    1 + path_code(replay, path)->instructions.items[path->instruction].moves.count);
        if (!path_execute(replay, path))
            return false;
    }
}

bool replay_paths(Replay *replay, uint32_t instruction)
{
    const Validator *validator = replay->validator;
    Terms *terms = &replay->terms;
    Path path =
        path_create(replay, replay->region, term_intern(terms, (Term){.kind = KIND_ENTRY, .label = NO_ID}));
    TermId *entry = ARENA_NEW(terms->arena, TermId, validator->target->register_count);
    RegisterSet live = validator_live_before(validator, replay->node, replay->step);
    for (RegisterId id = 0; id < validator->target->register_count; id++) {
        entry[id] = TERM_UNDEFINED;
        if (registers_have(&live, id))
            path.cells[id] = entry[id] =
                replay_fit(replay, id, term_intern(terms, (Term){.kind = KIND_ENTRY, .label = id}));
    }
    replay->entry = entry;
    path.instruction = instruction;
    replay->trunk = &path;
    bool is_right = follow(replay, &path);
    replay->trunk = NULL;
    return is_right;
}
