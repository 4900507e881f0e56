#include "program/program.h"

#include "support/bits.h"

/* The bytes of the MAU that has `rank` less significant ones in the value. */
static uint8_t *mau_of_value(const Machine *machine, const DataSection *section, uint64_t offset_maus,
                             uint64_t size_maus, uint64_t rank)
{
    uint64_t position = offset_maus + (machine->little_endian ? rank : size_maus - 1 - rank);
    return section->bytes + position * space_mau_bytes(&machine->spaces.items[section->space]);
}

uint64_t section_read(const Machine *machine, const DataSection *section, uint64_t offset_maus,
                      uint64_t size_maus)
{
    const AddressSpace *space = &machine->spaces.items[section->space];
    uint64_t value = 0;
    for (uint64_t rank = 0; rank < size_maus && rank * space->mau_bits < 64; rank++) {
        const uint8_t *bytes = mau_of_value(machine, section, offset_maus, size_maus, rank);
        uint64_t mau = 0;
        for (uint32_t i = 0; i < space_mau_bytes(space); i++)
            mau = mau << 8 | bytes[i];
        value |= (mau & bits_mask(space->mau_bits)) << rank * space->mau_bits;
    }
    return value;
}

void section_write(const Machine *machine, DataSection *section, uint64_t offset_maus, uint64_t size_maus,
                   uint64_t value, bool is_negative)
{
    const AddressSpace *space = &machine->spaces.items[section->space];
    uint64_t fill = is_negative ? UINT64_MAX : 0;
    for (uint64_t rank = 0; rank < size_maus; rank++) {
        uint8_t *bytes = mau_of_value(machine, section, offset_maus, size_maus, rank);
        uint64_t mau = value & bits_mask(space->mau_bits);
        for (uint32_t i = space_mau_bytes(space); i--; mau >>= 8)
            bytes[i] = (uint8_t)mau;
        value = space->mau_bits >= 64 ? fill : value >> space->mau_bits | fill << (64 - space->mau_bits);
    }
}

Instruction instruction_copy(Arena *arena, const Instruction *instruction)
{
    uint32_t moves = instruction->moves.count, immediates = instruction->long_immediates.count;
    return (Instruction){
        {moves ? ARENA_COPY(arena, instruction->moves.items, moves) : NULL, moves, moves},
        {immediates ? ARENA_COPY(arena, instruction->long_immediates.items, immediates) : NULL, immediates,
         immediates}};
}

Terminal guard_terminal(const Guard *guard)
{
    if (guard->kind == GUARD_PORT)
        return (Terminal){.kind = TERMINAL_PORT, .port = guard->port, .operation = NO_ID};
    return (Terminal){.kind = TERMINAL_REGISTER, .file = guard->file, .index = guard->index};
}

GuardId bus_find_guard(const Machine *machine, BusId bus, Terminal tested, bool inverted)
{
    ARRAY_EACH (id, machine->buses.items[bus].guards) {
        const Guard *guard = &machine->guards.items[*id];
        if (guard->inverted == inverted && terminals_coincide(guard_terminal(guard), tested))
            return *id;
    }
    return NO_ID;
}

bool terminals_coincide(Terminal first, Terminal second)
{
    if (first.kind != second.kind || first.kind == TERMINAL_IMMEDIATE)
        return false;
    return first.kind == TERMINAL_PORT ? first.port == second.port
                                       : first.file == second.file && first.index == second.index;
}

uint32_t terminal_width_bits(const Machine *machine, Terminal terminal)
{
    return terminal.kind == TERMINAL_PORT ? machine->ports.items[terminal.port].width_bits
                                          : machine->files.items[terminal.file].width_bits;
}
