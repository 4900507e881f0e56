/* Bits to instructions. */
#include "program/checker.h"
#include "program/image/image.h"
#include "support/bits.h"

static uint64_t get_field(const uint8_t *row, const Field *field)
{
    return row_get(row, field->offset_bits, field->width_bits);
}

static const Choice *get_choice(const uint8_t *row, const ChoiceField *field)
{
    ARRAY_EACH (choice, field->choices)
        if (row_get(row, choice_id_offset(field, choice), choice->id.length_bits) == choice->id.value)
            return choice;
    return NULL;
}

/* A trigger port needs no opcode if its unit has one operation. */
static Terminal port_terminal(const Machine *machine, PortId id, OperationId operation)
{
    const Port *port = &machine->ports.items[id];
    if (port->file != NO_ID)
        return (Terminal){.kind = TERMINAL_REGISTER, .file = port->file, .index = 0};
    const Unit *unit = &machine->units.items[port->unit];
    if (port->triggers && unit->operations.count == 1)
        operation = unit->operations.items[0].operation;
    return (Terminal){.kind = TERMINAL_PORT, .port = id, .operation = operation};
}

static bool look_up(const Machine *machine, const SocketTable *table, uint64_t bits, Terminal *terminal)
{
    ARRAY_EACH (entry, table->codes) {
        uint32_t index_bits = table->width_bits - entry->code.length_bits;
        uint64_t index = bits & bits_mask(index_bits);
        if (entry->file != NO_ID && (index_bits < 64 ? bits >> index_bits : 0) == entry->code.value &&
            index < machine->files.items[entry->file].size) {
            *terminal = (Terminal){.kind = TERMINAL_REGISTER, .file = entry->file, .index = (uint32_t)index};
            return true;
        }
    }
    ARRAY_EACH (entry, table->codes)
        if (entry->port != NO_ID && entry->code.value == bits) {
            *terminal = port_terminal(machine, entry->port, entry->operation);
            return true;
        }
    return false;
}

static bool get_terminal(const Encoding *encoding, const uint8_t *row, BusId id, const ChoiceField *field,
                         Terminal *terminal)
{
    const Machine *machine = encoding->machine;
    const Choice *choice = get_choice(row, field);
    if (!choice || choice->kind == CHOICE_BRIDGE)
        return false;
    uint64_t payload = row_get(row, choice_payload_offset(field, choice), choice->payload_bits);
    if (choice->kind == CHOICE_IMMEDIATE) {
        const Bus *bus = &machine->buses.items[id];
        *terminal = (Terminal){
            .kind = TERMINAL_IMMEDIATE,
            .immediate = {bits_extend(payload, bus->immediate_bits, bus->immediate_sign_extends), NO_ID}};
        return true;
    }
    if (choice->table != NO_ID)
        return look_up(machine, &encoding->tables.items[choice->table], payload, terminal);
    const IdArray *ports = &machine->sockets.items[choice->which].ports;
    if (ports->count == 1)
        *terminal = port_terminal(machine, ports->items[0], NO_ID);
    return ports->count == 1;
}

/* A bus that lists just one guard has no codes, and that guard always applies. */
static bool get_guard(const Encoding *encoding, const uint8_t *row, BusId bus, GuardCode *found)
{
    const MoveSlot *slot = &encoding->slots[bus];
    const IdArray *listed = &encoding->machine->buses.items[bus].guards;
    *found = (GuardCode){GUARD_ALWAYS_TRUE, NO_ID, 0};
    if (!slot->guards.count && listed->count == 1) {
        found->kind = encoding->machine->guards.items[listed->items[0]].kind;
        found->guard = found->kind >= GUARD_REGISTER ? listed->items[0] : NO_ID;
    }
    uint64_t value = get_field(row, &slot->guard_field);
    ARRAY_EACH (code, slot->guards)
        if (code->value == value) {
            *found = *code;
            return true;
        }
    return !slot->guards.count;
}

static bool names_nothing(const uint8_t *row, const ChoiceField *field)
{
    const Choice *choice = get_choice(row, field);
    return !field->choices.count || (choice && choice->kind == CHOICE_NOTHING);
}

/* Returns NULL, or the field that has no meaning. */
static const char *get_slot(Arena *arena, const Encoding *encoding, const uint8_t *row, BusId bus,
                            Instruction *instruction)
{
    const MoveSlot *slot = &encoding->slots[bus];
    if (names_nothing(row, &slot->source) || names_nothing(row, &slot->destination))
        return NULL;
    GuardCode guard;
    if (!get_guard(encoding, row, bus, &guard))
        return "guard";
    if (guard.kind == GUARD_ALWAYS_FALSE)
        return NULL;
    Move move = {.bus = bus, .guard = guard.guard};
    if (!get_terminal(encoding, row, bus, &slot->source, &move.source))
        return "source";
    if (!get_terminal(encoding, row, bus, &slot->destination, &move.destination))
        return "destination";
    if (move.source.kind == TERMINAL_PORT)
        move.source.operation = NO_ID;
    ARRAY_PUSH(arena, instruction->moves, move);
    return NULL;
}

static LongImmediate get_long_immediate(const Encoding *encoding, const uint8_t *row, TemplateId id,
                                        FileId file)
{
    LongImmediate immediate = {.file = file, .value.space = NO_ID};
    ARRAY_EACH (field, encoding->register_fields)
        if (field->files[id] == file)
            immediate.index = (uint32_t)get_field(row, &field->field);
    uint64_t bits = 0;
    uint32_t field_bits = 0;
    ARRAY_EACH (part, encoding->machine->templates.items[id].slots) {
        if (part->file != file)
            continue;
        bits = (part->width_bits < 64 ? bits << part->width_bits : 0) |
               row_get(row, encoding_template_field(encoding, part)->offset_bits, part->width_bits);
        field_bits += part->width_bits;
    }
    const RegisterFile *unit = &encoding->machine->files.items[file];
    immediate.value.bits = bits_extend(bits, MIN(field_bits, unit->width_bits), unit->sign_extends);
    return immediate;
}

const char *instruction_decode(Arena *arena, const Encoding *encoding, const uint8_t *row,
                               Instruction *instruction)
{
    const Machine *machine = encoding->machine;
    instruction->moves.count = instruction->long_immediates.count = 0;
    TemplateId id = 0;
    for (uint64_t code = get_field(row, &encoding->selector);
         encoding->template_codes[id] != code || code == NO_ID;)
        if (++id == machine->templates.count)
            return "the template's code has no meaning";
    const Template *layout = &machine->templates.items[id];
    ARRAY_EACH (part, layout->slots)
        if (!instruction->long_immediates.count ||
            ARRAY_LAST(instruction->long_immediates).file != part->file)
            ARRAY_PUSH(arena, instruction->long_immediates,
                       get_long_immediate(encoding, row, id, part->file));
    for (BusId bus = 0; bus < machine->buses.count; bus++) {
        const char *field =
            layout->buses & buses_only(bus) ? NULL : get_slot(arena, encoding, row, bus, instruction);
        if (field)
            return arena_format(arena, "the %s of bus '%s' has no meaning", field,
                                machine->buses.items[bus].name);
    }
    return NULL;
}

bool image_decode(Arena *arena, const Encoding *encoding, const Image *image, const char *path,
                  Program *program, Diagnostics *diagnostics)
{
    Instruction draft = {0};
    uint64_t item_count = 0;
    for (uint32_t address = 0; address < image->row_count; address++) {
        const char *problem = instruction_decode(arena, encoding, image_row(image, address), &draft);
        if (problem || (problem = instruction_check_loadable(arena, encoding->machine, &draft)))
            return diagnostics_error(diagnostics, (Place){path, 0},
                                     "instruction %u: %s; is the image for this machine and encoding?",
                                     address, problem);
        item_count += draft.moves.count + draft.long_immediates.count;
        if (address == PROGRAM_INSTRUCTION_LIMIT || item_count > PROGRAM_ITEM_LIMIT)
            return diagnostics_error(diagnostics, (Place){path, 0},
                                     "a program may have at most %d instructions and %d moves",
                                     PROGRAM_INSTRUCTION_LIMIT, PROGRAM_ITEM_LIMIT);
        ARRAY_PUSH(arena, program->instructions, instruction_copy(arena, &draft));
    }
    return true;
}
