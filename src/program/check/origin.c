#include "program/check/origin.h"

#include "program/check/check.h"
#include "support/bits.h"

/* How far back a value is traced. */
enum { SEARCH_INSTRUCTIONS = 128 };

OriginFinder origin_finder_create(Arena *arena, const Program *program)
{
    const Machine *machine = program->machine;
    uint32_t count = program->instructions.count, delay = machine->delay_slots;
    OriginFinder finder = {program, ARENA_NEW(arena, bool, count + delay + 1)};
    uint32_t last_jump = NO_ID;
    for (uint32_t address = 0; address < count; address++) {
        bool falls_through = true;
        ARRAY_EACH (move, program->instructions.items[address].moves) {
            if (!move_transfers_control(machine, move))
                continue;
            /* Two jumps close together may cover all cases between them. */
            if (move_surely_jumps(machine, move) || (last_jump != NO_ID && address - last_jump <= delay))
                falls_through = false;
            last_jump = address;
        }
        finder.falls_into[address + delay + 1] = falls_through;
    }
    for (uint32_t address = 1; address <= delay; address++)
        finder.falls_into[address] = true;
    return finder;
}

/* The move of the instruction that writes `target` when `guard` holds. `is_doubtful` is set if one only may.
 */
static const Move *find_write(const Machine *machine, const Instruction *instruction, Terminal target,
                              GuardId guard, bool *is_doubtful)
{
    *is_doubtful = false;
    ARRAY_EACH (move, instruction->moves) {
        if (!terminals_coincide(move->destination, target))
            continue;
        if (!move_is_conditional(machine, move) || move->guard == guard)
            return move;
        *is_doubtful = true;
    }
    return NULL;
}

static Origin constant_origin(uint64_t value)
{
    return (Origin){.kind = ORIGIN_CONSTANT, .constant = value};
}

/* What `move`, at `address`, reads; as far as that can be said without looking further back. */
static Origin source_origin(const Machine *machine, const Move *move, uint32_t address)
{
    const Bus *bus = &machine->buses.items[move->bus];
    Terminal source = move->source;
    if (source.kind == TERMINAL_IMMEDIATE)
        return constant_origin(
            bits_extend(source.immediate.bits, bus->immediate_bits, bus->immediate_sign_extends));
    if (source.kind == TERMINAL_PORT)
        return (Origin){source.port == machine->return_address ? ORIGIN_RETURN_ADDRESS : ORIGIN_RESULT, 0,
                        source, address};
    if (source.index == 0 && machine->files.items[source.file].has_zero_register)
        return constant_origin(0);
    return (Origin){ORIGIN_REGISTER, 0, source, address};
}

Origin origin_of_operand(const OriginFinder *finder, uint32_t address, const Move *trigger, uint32_t operand)
{
    const Machine *machine = finder->program->machine;
    PortId port = move_started_operation(machine, trigger)->operands.items[operand].port;
    Terminal wanted = {.kind = TERMINAL_PORT, .port = port};
    Origin origin = {.kind = ORIGIN_UNKNOWN};
    uint64_t kept_bits = UINT64_MAX;
    for (uint32_t step = 0; step < SEARCH_INSTRUCTIONS; step++, address--) {
        const Instruction *instruction = &finder->program->instructions.items[address];
        ARRAY_EACH (immediate, instruction->long_immediates)
            if (wanted.kind == TERMINAL_REGISTER && wanted.file == immediate->file &&
                wanted.index == immediate->index)
                return constant_origin(immediate->value.bits & kept_bits &
                                       bits_mask(terminal_width_bits(machine, wanted)));
        bool is_doubtful;
        const Move *write = find_write(machine, instruction, wanted, trigger->guard, &is_doubtful);
        if (write) {
            kept_bits &= bits_mask(
                MIN(machine->buses.items[write->bus].width_bits, terminal_width_bits(machine, wanted)));
            origin = source_origin(machine, write, address);
            origin.constant &= kept_bits;
            if (origin.kind != ORIGIN_REGISTER)
                break;
            wanted = origin.source;
        }
        if ((!write && is_doubtful) || !finder->falls_into[address])
            break;
    }
    return origin;
}

bool origins_agree(Origin first, Origin second)
{
    if (first.kind != second.kind || first.kind == ORIGIN_UNKNOWN)
        return false;
    if (first.kind == ORIGIN_CONSTANT)
        return first.constant == second.constant;
    return first.address == second.address && terminals_coincide(first.source, second.source);
}
