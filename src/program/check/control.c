/* The rules of jumps and hardware loops. A jump that may never be taken breaks none, so only sure ones are
 * errors. */
#include "program/check/check.h"
#include "program/check/flow.h"
#include "support/bits.h"

#include <inttypes.h>

/* Whether a guard that held in the instruction at `first` still holds at `last`, on the straight way there.
 */
static bool guard_stays(const Checker *checker, GuardId id, uint32_t first, uint32_t last)
{
    const Machine *machine = checker->machine;
    const Guard *guard = &machine->guards.items[id];
    /* With more latency, a write from before `first` could still show. */
    if (guard->kind != GUARD_REGISTER ||
        machine->guard_latency_cycles + machine->files.items[guard->file].guard_latency_cycles != 1)
        return false;
    for (uint32_t address = first; address < last; address++)
        ARRAY_EACH (move, checker->program->instructions.items[address].moves)
            if (terminals_coincide(move->destination, guard_terminal(guard)))
                return false;
    return true;
}

static void check_delay_slots(Checker *checker, const Flow *flow, const Jump *jump)
{
    const Machine *machine = checker->machine;
    const Jump *end = flow->jumps.items + flow->jumps.count;
    for (const Jump *later = jump + 1; later < end && later->address <= jump->address + machine->delay_slots;
         later++) {
        GuardId guard = later->move->guard;
        if (later->address > jump->address && move_jumps_if_executed(machine, later->move) &&
            (!move_is_conditional(machine, later->move) ||
             (guard == jump->move->guard && guard_stays(checker, guard, jump->address, later->address))))
            checker_report(checker, later->address, later->move,
                           "this jump is taken in a delay slot of the one in instruction %u", jump->address);
    }
}

/* `checked` is the last address that an earlier loop covered, so that overlapping loops cost no more. */
static void check_loop_body(Checker *checker, const HardwareLoop *loop, uint32_t last, uint32_t *checked)
{
    const Machine *machine = checker->machine;
    bool runs_once = loop->iterations.kind == ORIGIN_CONSTANT && loop->iterations.constant == 1;
    uint32_t first = MAX(loop->address, *checked) + 1;
    *checked = MAX(*checked, last);
    for (uint32_t address = first; address <= last; address++)
        ARRAY_EACH (move, checker->program->instructions.items[address].moves) {
            const UnitOperation *started = move_started_operation(machine, move);
            bool is_excluded = guards_are_opposite(machine, loop->move->guard, move->guard);
            if (move_surely_jumps(machine, move))
                checker_report(checker, address, move,
                               "no jump may be taken in the hardware loop of instruction %u", loop->address);
            else if (move_transfers_control(machine, move) && !is_excluded)
                checker_warn(
                    checker, address, move,
                    "a jump does not end the hardware loop round it, so this one must never be taken");
            else if (started && started->operation == OPERATION_HWLOOP && !runs_once &&
                     !move_is_conditional(machine, move))
                checker_report(checker, address, move, "the hardware loop of instruction %u is still running",
                               loop->address);
        }
}

static void check_loop(Checker *checker, const HardwareLoop *loop, uint32_t *checked)
{
    uint64_t count = checker->program->instructions.count,
             slots_end = loop->address + checker->machine->delay_slots;
    bool has_length = loop->length.kind == ORIGIN_CONSTANT;
    uint64_t length = has_length ? loop->length.constant : 1;
    /* Under a guard, the loop may never start with these operands. */
    bool has_no_iterations = loop->iterations.kind == ORIGIN_CONSTANT && !loop->iterations.constant &&
                             !move_is_conditional(checker->machine, loop->move);
    if (has_no_iterations || !length)
        checker_report(checker, loop->address, loop->move,
                       "a hardware loop needs at least one iteration and one instruction");
    else if (length >= count || slots_end + length >= count)
        checker_report(checker, loop->address, loop->move,
                       "the hardware loop's body runs past the end of the program");
    else
        check_loop_body(checker, loop, (uint32_t)(slots_end + length), checked);
}

void check_control(Checker *checker, const Flow *flow)
{
    uint32_t count = checker->program->instructions.count;
    ARRAY_EACH (jump, flow->jumps) {
        if (!flow->steps.items[jump->first_step].is_reached)
            continue;
        check_delay_slots(checker, flow, jump);
        /* A wild call that C code makes through a pointer is a fault of the run, if it ever happens. */
        bool is_direct = jump->move->source.kind == TERMINAL_IMMEDIATE &&
                         !(checker->machine->operations.items[jump->move->destination.operation].flags &
                           OPERATION_IS_CALL);
        if (is_direct && jump->target.kind == ORIGIN_CONSTANT && jump->target.constant > count)
            checker_report(checker, jump->address, jump->move,
                           "the target, %" PRId64 ", is outside the program's %u instructions",
                           (int64_t)jump->target.constant, count);
    }
    uint32_t checked = 0;
    ARRAY_EACH (loop, flow->loops)
        check_loop(checker, loop, &checked);
}
