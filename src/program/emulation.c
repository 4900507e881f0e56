#include "program/emulation.h"

#include <string.h>

/* The file of a marked place is "<emulated OPERATION>/FILE". */
static const char opening[] = "<emulated ", closing[] = ">/";

static bool has_mark(Place place)
{
    return place.file && strncmp(place.file, opening, strlen(opening)) == 0 && strstr(place.file, closing);
}

Place emulation_mark(Arena *arena, Place place, const char *operation)
{
    if (has_mark(place))
        return place;
    /* A place with no line would be dropped. */
    const char *file = place.file && place.line ? place.file : "";
    return (Place){arena_format(arena, "%s%s%s%s", opening, operation, closing, file),
                   *file ? place.line : 1};
}

const char *emulation_unmark(Arena *arena, Place *place)
{
    if (!has_mark(*place))
        return NULL;
    const char *name = place->file + strlen(opening), *end = strstr(name, closing);
    *place = end[strlen(closing)] ? (Place){end + strlen(closing), place->line} : NOWHERE;
    return arena_substring(arena, name, (size_t)(end - name));
}

const char *move_emulated_operation(const Move *move)
{
    ARRAY_EACH (annotation, move->annotations)
        if (annotation->id == ANNOTATION_EMULATION && annotation->length &&
            annotation->bytes[annotation->length - 1] == '\0')
            return (const char *)annotation->bytes;
    return NULL;
}

void emulation_add(Arena *arena, EmulationArray *all, Emulation more)
{
    uint32_t at = 0;
    while (at < all->count && strcmp(all->items[at].operation, more.operation) != 0)
        at++;
    if (at == all->count)
        ARRAY_PUSH(arena, *all, (Emulation){arena_string(arena, more.operation), 0});
    Emulation sum = {all->items[at].operation, all->items[at].cycles + more.cycles};
    for (; at && all->items[at - 1].cycles < sum.cycles; at--)
        all->items[at] = all->items[at - 1];
    all->items[at] = sum;
}

static bool is_trigger(const Move *move)
{
    return move->destination.kind == TERMINAL_PORT && move->destination.operation != NO_ID;
}

static uint32_t count_triggers(const Instruction *instruction)
{
    uint32_t count = 0;
    ARRAY_EACH (move, instruction->moves)
        count += is_trigger(move);
    return count;
}

EmulationArray emulation_count(Arena *arena, const Program *program, uint32_t first, uint32_t end,
                               const uint64_t *runs)
{
    EmulationArray all = {0};
    const Instruction *charged = NULL;
    for (uint32_t address = first; address < end; address++) {
        const Instruction *instruction = &program->instructions.items[address];
        if (runs[address] && count_triggers(instruction))
            charged = instruction;
        if (!runs[address] || !charged)
            continue;
        double share = (double)runs[address] / count_triggers(charged);
        ARRAY_EACH (move, charged->moves)
            if (is_trigger(move) && move_emulated_operation(move))
                emulation_add(arena, &all, (Emulation){move_emulated_operation(move), share});
    }
    return all;
}

const char *emulation_remedy(const Machine *machine, const char *operation)
{
    if (strcmp(operation, "wide mul") == 0 || strcmp(operation, "64-bit mul") == 0)
        return machine->word_bits == 32 ? "mulhi,mulhiu" : NULL;
    OperationId id = machine_find_operation(machine, operation);
    if (id >= BASE_OPERATION_COUNT)
        return NULL;
    const Operation *base = &base_operations[id];
    for (uint32_t operand = 0; operand < base->input_count + base->output_count; operand++)
        if (base->operands[operand].width_bits > machine->word_bits)
            return NULL;
    return base->name;
}
