/* Instructions to bits. */
#include "program/assembly.h"
#include "program/binding.h"
#include "program/image/image.h"
#include "support/bits.h"

typedef struct {
    Arena *scratch;
    const Encoding *encoding;
    const Machine *machine;
    uint8_t *row;
} Encoder;

static const Choice *find_choice(const ChoiceField *field, ChoiceKind kind, uint32_t which)
{
    ARRAY_EACH (choice, field->choices)
        if (choice->kind == kind && (kind != CHOICE_SOCKET || choice->which == which))
            return choice;
    return NULL;
}

/* Accepts NULL. */
static void put_choice(const Encoder *encoder, const ChoiceField *field, const Choice *choice,
                       uint64_t payload)
{
    if (!choice)
        return;
    row_put(encoder->row, choice_id_offset(field, choice), choice->id.length_bits, choice->id.value);
    row_put(encoder->row, choice_payload_offset(field, choice), choice->payload_bits, payload);
}

static void put_field(const Encoder *encoder, const Field *field, uint64_t value)
{
    row_put(encoder->row, field->offset_bits, field->width_bits, value);
}

/* A register's number fills all that its file's code leaves, but a port's code stands on the right. */
static uint64_t table_entry(const SocketTable *table, Terminal terminal)
{
    ARRAY_EACH (entry, table->codes) {
        if (terminal.kind == TERMINAL_REGISTER && entry->file == terminal.file)
            return (entry->code.value ? entry->code.value << (table->width_bits - entry->code.length_bits)
                                      : 0) |
                   terminal.index;
        if (terminal.kind == TERMINAL_PORT && entry->port == terminal.port &&
            (entry->operation == NO_ID || terminal.operation == NO_ID ||
             entry->operation == terminal.operation))
            return entry->code.value;
    }
    return 0;
}

static void put_terminal(const Encoder *encoder, const ChoiceField *field, SocketId socket, Terminal terminal)
{
    const Choice *choice = find_choice(field, CHOICE_SOCKET, socket);
    bool has_table = choice && choice->table != NO_ID;
    put_choice(encoder, field, choice,
               has_table ? table_entry(&encoder->encoding->tables.items[choice->table], terminal) : 0);
}

static void put_guard(const Encoder *encoder, const MoveSlot *slot, GuardKind kind, GuardId guard)
{
    ARRAY_EACH (code, slot->guards)
        if (code->kind == kind && (kind < GUARD_REGISTER || code->guard == guard)) {
            put_field(encoder, &slot->guard_field, code->value);
            return;
        }
}

static GuardKind guard_kind(const Machine *machine, const Move *move)
{
    return move->guard == NO_ID ? GUARD_ALWAYS_TRUE : machine->guards.items[move->guard].kind;
}

static void put_move(const Encoder *encoder, const Move *move, PortId source, PortId destination)
{
    const Machine *machine = encoder->machine;
    const MoveSlot *slot = &encoder->encoding->slots[move->bus];
    put_guard(encoder, slot, guard_kind(machine, move), move->guard);
    if (move->source.kind == TERMINAL_IMMEDIATE)
        put_choice(encoder, &slot->source, find_choice(&slot->source, CHOICE_IMMEDIATE, 0),
                   move->source.immediate.bits & bits_mask(machine->buses.items[move->bus].immediate_bits));
    else
        put_terminal(encoder, &slot->source, machine->ports.items[source].output_socket, move->source);
    put_terminal(encoder, &slot->destination, machine->ports.items[destination].input_socket,
                 move->destination);
}

static void put_empty_slot(const Encoder *encoder, const MoveSlot *slot)
{
    const Choice *source = find_choice(&slot->source, CHOICE_NOTHING, 0),
                 *destination = find_choice(&slot->destination, CHOICE_NOTHING, 0);
    if (!source && !destination)
        put_guard(encoder, slot, GUARD_ALWAYS_FALSE, NO_ID);
    put_choice(encoder, &slot->source, source, 0);
    put_choice(encoder, &slot->destination, destination, 0);
}

static void put_long_immediate(const Encoder *encoder, TemplateId id, const LongImmediate *immediate)
{
    const Template *layout = &encoder->machine->templates.items[id];
    ARRAY_EACH (field, encoder->encoding->register_fields)
        if (field->files[id] == immediate->file)
            put_field(encoder, &field->field, immediate->index);
    uint32_t lower_bits = template_field_bits(layout, immediate->file);
    ARRAY_EACH (part, layout->slots) {
        if (part->file != immediate->file)
            continue;
        lower_bits -= part->width_bits;
        put_field(encoder, encoding_template_field(encoder->encoding, part),
                  lower_bits < 64 ? immediate->value.bits >> lower_bits & bits_mask(part->width_bits) : 0);
    }
}

static void put_instruction(const Encoder *encoder, const Instruction *instruction,
                            const InstructionBinding *binding)
{
    const Encoding *encoding = encoder->encoding;
    put_field(encoder, &encoding->selector, encoding->template_codes[binding->template_id]);
    ARRAY_EACH (immediate, instruction->long_immediates)
        put_long_immediate(encoder, binding->template_id, immediate);
    BusSet used = encoder->machine->templates.items[binding->template_id].buses;
    for (uint32_t i = 0; i < instruction->moves.count; i++) {
        put_move(encoder, &instruction->moves.items[i], binding->source_ports[i],
                 binding->destination_ports[i]);
        used |= buses_only(instruction->moves.items[i].bus);
    }
    for (BusId bus = 0; bus < encoder->machine->buses.count; bus++)
        if (!(used & buses_only(bus)))
            put_empty_slot(encoder, &encoding->slots[bus]);
}

/* Makes it as the hardware gets it, and as the decoder gives it. Returns false if a code address then does
 * not fit. */
static bool relocate(const Machine *machine, Instruction *instruction)
{
    SpaceId code = machine_code_space(machine);
    uint64_t start = machine->spaces.items[code].min_address;
    uint32_t count = 0;
    ARRAY_EACH (move, instruction->moves) {
        Immediate *value = &move->source.immediate;
        if (move->source.kind == TERMINAL_IMMEDIATE && value->space == code && start) {
            value->bits += start;
            if (!short_immediate_fits(machine, move))
                return false;
        }
        if (guard_kind(machine, move) == GUARD_ALWAYS_TRUE)
            move->guard = NO_ID;
        if (guard_kind(machine, move) != GUARD_ALWAYS_FALSE)
            instruction->moves.items[count++] = *move;
    }
    instruction->moves.count = count;
    ARRAY_EACH (immediate, instruction->long_immediates)
        immediate->value.bits += immediate->value.space == code ? start : 0;
    return true;
}

static bool moves_agree(const Machine *machine, const Move *ours, const Move *decoded)
{
    Terminal source = ours->source, destination = ours->destination;
    if (ours->bus != decoded->bus || ours->guard != decoded->guard ||
        !terminals_coincide(destination, decoded->destination) ||
        (destination.kind == TERMINAL_PORT && machine->ports.items[destination.port].triggers &&
         destination.operation != decoded->destination.operation))
        return false;
    if (source.kind != TERMINAL_IMMEDIATE || decoded->source.kind != TERMINAL_IMMEDIATE)
        return terminals_coincide(source, decoded->source);
    return !((source.immediate.bits ^ decoded->source.immediate.bits) &
             bits_mask(machine->buses.items[ours->bus].immediate_bits));
}

static bool instructions_agree(const Machine *machine, const Instruction *ours, const Instruction *decoded)
{
    if (ours->moves.count != decoded->moves.count ||
        ours->long_immediates.count != decoded->long_immediates.count)
        return false;
    uint32_t agreeing = 0;
    for (uint32_t i = 0; i < ours->moves.count; i++)
        agreeing += moves_agree(machine, &ours->moves.items[i], &decoded->moves.items[i]);
    ARRAY_EACH (first, ours->long_immediates)
        ARRAY_EACH (second, decoded->long_immediates)
            agreeing += first->file == second->file && first->index == second->index &&
                        !((first->value.bits ^ second->value.bits) &
                          bits_mask(machine->files.items[first->file].width_bits));
    return agreeing == ours->moves.count + ours->long_immediates.count;
}

/* Returns NULL or the problem. Whatever the encoding has no code for is left out, and so is found on
 * decoding. */
static const char *encode_instruction(const Encoder *encoder, const Instruction *original)
{
    const Machine *machine = encoder->machine;
    Instruction instruction = instruction_copy(encoder->scratch, original), decoded = {0};
    if (!relocate(machine, &instruction))
        return "with the instruction space's min-address added, an address does not fit its short immediate";
    InstructionBinding binding;
    const char *problem = instruction_bind(machine, &instruction, &binding);
    if (problem)
        return problem;
    put_instruction(encoder, &instruction, &binding);
    problem = instruction_decode(encoder->scratch, encoder->encoding, encoder->row, &decoded);
    if (!problem && instructions_agree(machine, &instruction, &decoded))
        return NULL;
    Text text = {.arena = encoder->scratch};
    text_format(&text, "the encoding lacks a code for it, or gives one code two meanings (read back: %s",
                problem ? problem : "");
    if (!problem)
        assembly_format_instruction(machine, &decoded, &text);
    text_append(&text, "); give each bus an always-true guard and each register file its own sockets, and "
                       "make any BEM file again");
    return text_string(&text);
}

bool image_encode(Arena *arena, const Encoding *encoding, const Program *program, Image *image,
                  Diagnostics *diagnostics)
{
    if (!image_create(arena, encoding->width_bits, program->instructions.count, image, NOWHERE, diagnostics))
        return false;
    Encoder encoder = {arena_create(), encoding, program->machine, NULL};
    bool is_encoded = true;
    for (uint32_t address = 0; is_encoded && address < image->row_count; address++) {
        ArenaMark mark = arena_mark(encoder.scratch);
        encoder.row = image_row(image, address);
        const char *problem = encode_instruction(&encoder, &program->instructions.items[address]);
        if (problem) {
            Text text = {.arena = encoder.scratch};
            assembly_format_instruction(program->machine, &program->instructions.items[address], &text);
            is_encoded = diagnostics_error(diagnostics, NOWHERE, "cannot encode instruction %u, '%s': %s",
                                           address, text_string(&text), problem);
        }
        arena_release(encoder.scratch, mark);
    }
    arena_destroy(encoder.scratch);
    return is_encoded;
}
