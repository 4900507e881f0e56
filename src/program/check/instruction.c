/* The rules that can be judged from one instruction. */
#include "program/check/check.h"
#include "support/bits.h"

static void check_immediate(Checker *checker, uint32_t address, const Move *move)
{
    const Machine *machine = checker->machine;
    const Bus *bus = &machine->buses.items[move->bus];
    if (!short_immediate_fits(machine, move))
        checker_report(checker, address, move, "the value does not fit the %s %u-bit immediate of bus '%s'",
                       bus->immediate_sign_extends ? "signed" : "unsigned", bus->immediate_bits, bus->name);
    uint32_t width_bits = MIN(bus->width_bits, terminal_width_bits(machine, move->destination));
    uint64_t value = move->source.immediate.bits & bits_mask(MAX(bus->immediate_bits, bus->width_bits));
    bool is_target = move->source.immediate.space == machine_code_space(machine) &&
                     move->destination.kind == TERMINAL_PORT &&
                     machine->ports.items[move->destination.port].unit == machine->control_unit;
    if (is_target && value > bits_mask(width_bits))
        checker_report(checker, address, move, "the target is wider than the port's %u bits", width_bits);
}

static void check_double_writes(Checker *checker, uint32_t address, const Move *move)
{
    const Instruction *instruction = &checker->program->instructions.items[address];
    for (const Move *other = instruction->moves.items; other < move; other++)
        if (terminals_coincide(other->destination, move->destination) &&
            !guards_are_opposite(checker->machine, other->guard, move->guard))
            checker_report(checker, address, move,
                           "'%s' writes the same %s, and their guards are not opposite",
                           checker_move_text(checker, other),
                           move->destination.kind == TERMINAL_PORT ? "port" : "register");
}

/* Whether some move surely writes the port when `guard` holds. */
static bool instruction_feeds_port(const Machine *machine, const Instruction *instruction, PortId port,
                                   GuardId guard)
{
    GuardId seen = NO_ID;
    ARRAY_EACH (move, instruction->moves) {
        if (move->destination.kind != TERMINAL_PORT || move->destination.port != port)
            continue;
        if (!move_is_conditional(machine, move) || move->guard == guard ||
            guards_are_opposite(machine, seen, move->guard))
            return true;
        seen = move->guard;
    }
    return false;
}

static void check_trigger(Checker *checker, uint32_t address, const Move *move, const UnitOperation *started)
{
    const Machine *machine = checker->machine;
    const Operation *operation = &machine->operations.items[started->operation];
    if (operation->flags & OPERATION_IS_UNDEFINED)
        checker_report(checker, address, move, "no module defines '%s'; put its .opp file on the search path",
                       operation->name);
    for (uint32_t operand = 0; operand < operation->input_count; operand++) {
        const Binding *binding = &started->operands.items[operand];
        if (machine->ports.items[binding->port].no_register && binding->start_cycle == 0 &&
            !instruction_feeds_port(machine, &checker->program->instructions.items[address], binding->port,
                                    move->guard))
            checker_report(checker, address, move,
                           "'%s' has no register, so it must be written in this cycle",
                           machine_port_name(checker->arena, machine, binding->port));
    }
}

void check_instruction(Checker *checker, uint32_t address, const InstructionBinding *binding)
{
    ARRAY_EACH (move, checker->program->instructions.items[address].moves) {
        if (move->source.kind == TERMINAL_IMMEDIATE)
            check_immediate(checker, address, move);
        check_double_writes(checker, address, move);
        const UnitOperation *started = move_started_operation(checker->machine, move);
        if (started)
            check_trigger(checker, address, move, started);
    }
    if (binding->overloads_socket)
        checker_report(checker, address, NULL, "two moves need one socket that serves several ports");
}
