/* Says how a run has ended. */
#include "runtime/include/ttaruntime.h"
#include "sim/code_map.h"
#include "sim/device.h"
#include "sim/engine/host.h"

#include <inttypes.h>
#include <limits.h>

static const char *describe_address(Simulator *simulator, uint64_t address)
{
    CodeMap map = code_map_create(simulator->arena, simulator->program);
    uint32_t function = code_ranges_find(map.functions, address);
    return arena_format(simulator->arena, "instruction %" PRIu64 " in %s", address,
                        function == NO_ID ? "no function" : map.functions.items[function].name);
}

static void set_fault(Simulator *simulator, uint32_t address, const char *reason)
{
    Outcome *outcome = &simulator->outcome;
    outcome->kind = OUTCOME_FAULTED;
    outcome->exit_status = EXIT_STATUS_FAULT;
    outcome->place = instruction_place(&simulator->program->instructions.items[address]);
    outcome->message = arena_format(simulator->arena, "cycle %" PRIu64 ", %s: %s", outcome->cycles,
                                    describe_address(simulator, address), reason);
}

/* 0 if the program has no such word. */
static uint64_t read_word(const Simulator *simulator, const char *name)
{
    const Symbol *symbol = code_find_symbol(simulator->program, SYMBOL_DATA, name);
    const Machine *machine = simulator->machine;
    if (!symbol || symbol->space == NO_ID || !simulator->memories[symbol->space].cells)
        return 0;
    /* The word may lie in a device. */
    uint8_t cells[sizeof(uint64_t) * CHAR_BIT] = {0};
    Memory window = memory_window(&simulator->memories[symbol->space], symbol->address, cells);
    uint32_t size_maus = MAX(machine->word_bits / window.mau_bits, 1);
    simulator_copy(simulator, symbol->space, symbol->address, size_maus, cells, false);
    return memory_read(&window, symbol->address, size_maus, !machine->little_endian);
}

static const char *trap_name(Simulator *simulator, uint64_t kind)
{
    static const char *const names[] = {
        [TTA_TRAP_ABORT] = "the program called abort",
        [TTA_TRAP_UNREACHABLE] = "the program reached code that is marked unreachable",
        [TTA_TRAP_BUILTIN] = "the program ran into a trap",
        [TTA_TRAP_DIVIDE_BY_ZERO] = "division by zero",
        [TTA_TRAP_GUEST_INSTRUCTION] = "guest trap, or instruction with no translation",
        [TTA_TRAP_GUEST_JUMP] =
            "guest jump to code that was not translated (give ttacc --guest-entry or --guest-interpreter)",
        [TTA_TRAP_GUEST_MEMORY] = "bad guest memory access",
        [TTA_TRAP_GUEST_SYSTEM_CALL] = "unsupported guest system call",
        [TTA_TRAP_GUEST_STACK] = "the guest's stack is full (give ttacc a larger --guest-stack)",
        [TTA_TRAP_GUEST_IMPORT] =
            "call of a guest import that no C file defines ('tta guest' lists the imports)",
    };
    return kind < COUNT_OF(names) ? names[kind]
                                  : arena_format(simulator->arena, "trap of kind %" PRIu64, kind);
}

void outcome_of_end(Simulator *simulator)
{
    Outcome *outcome = &simulator->outcome;
    uint64_t kind = read_word(simulator, PROGRAM_TRAP_KIND),
             address = read_word(simulator, PROGRAM_TRAP_ADDRESS);
    if (kind == TTA_TRAP_NONE) {
        outcome->kind = OUTCOME_EXITED;
        outcome->exit_status = (int32_t)read_word(simulator, PROGRAM_EXIT_STATUS);
        return;
    }
    /* A guest's trap gives an address of the guest. Any other gives a return address, or 0. */
    const char *where = "";
    if (kind == TTA_TRAP_GUEST_IMPORT) {
        where = arena_format(simulator->arena, ", hash 0x%08" PRIx64, address);
    } else if (kind >= TTA_TRAP_GUEST_INSTRUCTION) {
        where = arena_format(simulator->arena, ", guest address 0x%" PRIx64, address);
    } else if (address > simulator->machine->delay_slots &&
               address <= simulator->program->instructions.count) {
        uint32_t call = address - simulator->machine->delay_slots - 1;
        where = arena_format(simulator->arena, ", %s", describe_address(simulator, call));
        outcome->place = instruction_place(&simulator->program->instructions.items[call]);
    }
    outcome->kind = OUTCOME_TRAPPED;
    outcome->exit_status = EXIT_STATUS_TRAP;
    outcome->message = arena_format(simulator->arena, "cycle %" PRIu64 "%s: %s", outcome->cycles, where,
                                    trap_name(simulator, kind));
}

void outcome_of_bad_jump(Simulator *simulator, const Block *block)
{
    set_fault(simulator, block->address,
              arena_format(simulator->arena,
                           "jump to address %" PRIu64 ", but the program has %u instructions",
                           simulator->frame.fault_detail, simulator->program->instructions.count));
}

static const char *site_name(Simulator *simulator, SiteId id)
{
    const Site *site = &simulator->sites.list.items[id];
    return arena_format(simulator->arena, "%s.%s", simulator->machine->units.items[site->unit].name,
                        site->operation->name);
}

static const char *explain_rule(Simulator *simulator, const Step *step, uint64_t detail)
{
    switch ((FaultKind)step->index) {
    case FAULT_STACK:
        return arena_format(simulator->arena,
                            "stack overflow: the stack pointer 0x%" PRIx64
                            " runs into the data, which ends at 0x%" PRIx64
                            "; use less stack, or enlarge the address space",
                            detail, simulator->program->stack.lowest_address);
    case FAULT_STACK_IN_HEAP:
        return arena_format(simulator->arena,
                            "stack overflow: the stack pointer 0x%" PRIx64
                            " runs into the heap, which ends at 0x%" PRIx64
                            "; use less stack or heap, or enlarge the address space",
                            detail, read_word(simulator, simulator->heap_end->name));
    case FAULT_PIPELINE:
        return arena_format(simulator->arena,
                            "pipeline conflict: %s needs a resource or port that %s still holds",
                            site_name(simulator, step->site), site_name(simulator, detail));
    case FAULT_JUMP_IN_DELAY_SLOT:
        return arena_format(simulator->arena,
                            "a jump is taken in the delay slots of the jump at instruction %" PRIu64, detail);
    case FAULT_EMPTY_LOOP:
        return detail ? "hwloop with a body of 0 instructions" : "hwloop with 0 iterations";
    default:
        return "hwloop before the last iteration of the current loop has begun";
    }
}

static const char *explain(Simulator *simulator, const Step *step, uint64_t detail)
{
    if (step->code == STEP_FAULT)
        return explain_rule(simulator, step, detail);
    const Operation *operation = simulator->sites.list.items[step->site].operation;
    return arena_format(simulator->arena, "%s: %s", site_name(simulator, step->site),
                        step->code == STEP_HOST
                            ? host_fault(simulator)
                            : host_check_access(simulator, step->index, detail, operation->access_maus,
                                                host_alignment_maus(operation)));
}

void outcome_of_fault(Simulator *simulator)
{
    const Frame *frame = &simulator->frame;
    const Step *step = frame->fault_step;
    simulator->outcome.cycles -= frame->fault_block->length - step->offset;
    set_fault(simulator, frame->fault_block->address + step->offset,
              explain(simulator, step, frame->fault_detail));
}

void outcome_of_refusal(Simulator *simulator, uint32_t address, const char *reason)
{
    set_fault(simulator, address, reason);
}

void outcome_of_difference(Simulator *simulator, uint32_t address, const char *difference)
{
    uint64_t cycles = simulator->outcome.cycles;
    if (address != NO_ID)
        set_fault(simulator, address, difference);
    else
        simulator->outcome =
            (Outcome){.kind = OUTCOME_FAULTED,
                      .cycles = cycles,
                      .stall_cycles = simulator->outcome.stall_cycles,
                      .exit_status = EXIT_STATUS_FAULT,
                      .message = arena_format(simulator->arena, "cycle %" PRIu64 ", at the end: %s", cycles,
                                              difference)};
}
