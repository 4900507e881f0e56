#include "program/ending.h"

#include "support/bits.h"

#include <string.h>

enum { ANNOTATION_RETURN = 0x011060 };

static bool is_return(const Machine *machine, const Move *move)
{
    const Terminal *to = &move->destination;
    if (to->kind != TERMINAL_PORT || to->operation == NO_ID ||
        !(machine->operations.items[to->operation].flags & OPERATION_IS_BRANCH))
        return false;
    ARRAY_EACH (annotation, move->annotations)
        if (annotation->id == ANNOTATION_RETURN)
            return true;
    return move->source.kind == TERMINAL_PORT && move->source.port == machine->return_address;
}

BitSet program_last_instructions(Arena *arena, const Program *program)
{
    uint64_t count = program->instructions.count, first_procedure_end = count;
    BitSet last = bitset_create(arena, count);
    ARRAY_EACH (symbol, program->symbols) {
        if (symbol->kind != SYMBOL_PROCEDURE || symbol->address >= count)
            continue;
        if (!strcmp(symbol->name, "_exit") || !strcmp(symbol->name, "__exit"))
            bitset_add(last, symbol->address);
        if (symbol->address)
            first_procedure_end = MIN(first_procedure_end, symbol->address);
    }
    for (uint64_t address = 0; address < first_procedure_end; address++)
        ARRAY_EACH (move, program->instructions.items[address].moves)
            if (is_return(program->machine, move) && address + program->machine->delay_slots < count)
                bitset_add(last, address + program->machine->delay_slots);
    return last;
}
