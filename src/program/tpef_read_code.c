/* Reads the records of the code section, and binds the names in them to the machine. */
#include "program/canonical.h"
#include "program/checker.h"
#include "program/tpef_layout.h"
#include "program/tpef_reader.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    TpefReader *file;
    const Machine *machine;
    TpefCursor cursor;
    Map known; /* what the names of a bus, file or port came to, as a position in `terminals` */
    ARRAY(Terminal) terminals;
    const char *last_file;
    uint32_t item_count, annotation_count;

    /* Of the instruction being read. Until its end, a short immediate holds its key. */
    Instruction instruction;
    AnnotationArray annotations;
    Immediate short_immediates[256];
    uint32_t short_immediate_owners[256]; /* the instruction's address plus one */
} CodeReader;

#define MISMATCH(reader, ...)                                                                                \
    tpef_refuse_mismatch((reader)->file, arena_format((reader)->file->scratch, __VA_ARGS__))

static const char *find_resource(CodeReader *reader, uint64_t type, uint64_t id)
{
    uint32_t position = map_get_number(&reader->file->resources, type << 16 | id);
    return position == NO_ID ? NULL : reader->file->resource_names.items[position];
}

static const char *resource_name(CodeReader *reader, uint32_t type, uint64_t id)
{
    const char *name = find_resource(reader, type, id);
    if (!name)
        tpef_refuse_corrupt(reader->file, "a move names a resource that the file does not list");
    return name;
}

static FileId bind_file(CodeReader *reader, uint32_t type, uint64_t id)
{
    const char *name = resource_name(reader, type, id);
    bool is_immediate_unit = type == TPEF_RESOURCE_IMMEDIATE_UNIT;
    for (FileId file = 0; file < reader->machine->files.count; file++) {
        const RegisterFile *candidate = &reader->machine->files.items[file];
        if (candidate->is_immediate_unit == is_immediate_unit && strcmp(candidate->name, name) == 0)
            return file;
    }
    MISMATCH(reader, "there is no %s '%.80s'", is_immediate_unit ? "immediate unit" : "register file", name);
}

/* `name` is such as "add.2". */
static Terminal bind_operand(CodeReader *reader, const Unit *unit, const char *name)
{
    size_t length = strcspn(name, ".");
    OperationId id =
        machine_find_operation(reader->machine, arena_substring(reader->file->scratch, name, length));
    const UnitOperation *operation = unit_find_operation(unit, id);
    uint64_t operand = name[length] ? strtoull(name + length + 1, NULL, 10) - 1 : UINT64_MAX;
    if (!operation || operand >= operation->operands.count)
        MISMATCH(reader, "unit '%s' has no operand '%.80s'", unit->name, name);
    PortId port = operation->operands.items[operand].port;
    return (Terminal){.kind = TERMINAL_PORT, .port = port, .operation = port == unit->trigger ? id : NO_ID};
}

static Terminal bind_port(CodeReader *reader, uint64_t unit_id, uint64_t id)
{
    const Machine *machine = reader->machine;
    const char *unit_name = resource_name(reader, TPEF_RESOURCE_UNIT, unit_id);
    UnitId owner = machine_find_unit(machine, unit_name);
    if (owner == NO_ID)
        MISMATCH(reader, "there is no unit '%.80s'", unit_name);
    const Unit *unit = &machine->units.items[owner];
    const char *name = find_resource(reader, TPEF_RESOURCE_OPERAND, id);
    if (name)
        return bind_operand(reader, unit, name);
    name = find_resource(reader, TPEF_RESOURCE_SPECIAL_PORT, id);
    if (!name)
        name = resource_name(reader, TPEF_RESOURCE_PORT, id);
    bool is_return_address = owner == machine->control_unit && strcmp(name, "return-address") == 0;
    PortId port = is_return_address ? machine->return_address : machine_find_port(machine, unit->ports, name);
    if (port == NO_ID)
        MISMATCH(reader, "unit '%s' has no port '%.80s'", unit->name, name);
    return (Terminal){.kind = TERMINAL_PORT, .port = port, .operation = NO_ID};
}

static Terminal bind_terminal(CodeReader *reader, uint32_t kind, uint64_t owner, uint64_t index)
{
    if (kind == TPEF_TERMINAL_IMMEDIATE && owner == 0)
        return (Terminal){.kind = TERMINAL_IMMEDIATE, .immediate.bits = index};
    if (kind == 0)
        tpef_refuse_corrupt(reader->file, "a move lacks its source or destination");
    uint64_t key = (uint64_t)kind << 32 | owner << 16 | (kind == TPEF_TERMINAL_PORT ? index : 0);
    uint32_t position = map_get_number(&reader->known, key);
    if (position == NO_ID) {
        uint32_t type =
            kind == TPEF_TERMINAL_REGISTER ? TPEF_RESOURCE_REGISTER_FILE : TPEF_RESOURCE_IMMEDIATE_UNIT;
        Terminal bound = kind == TPEF_TERMINAL_PORT
                             ? bind_port(reader, owner, index)
                             : (Terminal){.kind = TERMINAL_REGISTER, .file = bind_file(reader, type, owner)};
        position = reader->terminals.count;
        map_put_number(&reader->known, key, position);
        ARRAY_PUSH(reader->file->scratch, reader->terminals, bound);
    }
    Terminal terminal = reader->terminals.items[position];
    if (terminal.kind == TERMINAL_REGISTER)
        terminal.index = (uint32_t)index;
    return terminal;
}

static BusId bind_bus(CodeReader *reader, uint64_t id)
{
    BusId bus = map_get_number(&reader->known, id);
    if (bus != NO_ID)
        return bus;
    const char *name = resource_name(reader, TPEF_RESOURCE_BUS, id);
    bus = machine_find_bus(reader->machine, name);
    if (bus == NO_ID)
        MISMATCH(reader, "there is no bus '%.80s'", name);
    map_put_number(&reader->known, id, bus);
    return bus;
}

static void count_item(CodeReader *reader, uint32_t *count)
{
    if (++*count > PROGRAM_ITEM_LIMIT)
        TPEF_REFUSE(reader->file, "a program may have at most %d moves, and as many annotations",
                    PROGRAM_ITEM_LIMIT);
}

static AnnotationArray read_annotations(CodeReader *reader, uint32_t attributes)
{
    reader->annotations.count = 0;
    for (bool continues = attributes & TPEF_RECORD_ANNOTATED; continues;) {
        const uint8_t *head = tpef_take_bytes(&reader->cursor, 4);
        continues = head[0] & TPEF_ANNOTATION_CONTINUES;
        Annotation annotation = {.id = head[1] | head[2] << 8 | head[3] << 16,
                                 .length = head[0] & ANNOTATION_LIMIT_BYTES};
        annotation.bytes = tpef_take_bytes(&reader->cursor, annotation.length);
        if (annotation.id != ANNOTATION_SOURCE_FILE && annotation.id != ANNOTATION_SOURCE_LINE)
            count_item(reader, &reader->annotation_count);
        if (reader->annotations.count == PROGRAM_ITEM_LIMIT)
            tpef_refuse_corrupt(reader->file, "the annotations of a move do not end");
        ARRAY_PUSH(reader->file->scratch, reader->annotations, annotation);
    }
    return reader->annotations;
}

static void read_move(CodeReader *reader, uint32_t attributes)
{
    size_t id_bytes = reader->file->version;
    uint64_t bus = tpef_take(&reader->cursor, id_bytes), owners[3], indices[3];
    uint32_t kinds = (uint32_t)tpef_take(&reader->cursor, 1);
    for (int i = 0; i < 3; i++) {
        owners[i] = tpef_take(&reader->cursor, id_bytes);
        indices[i] = tpef_take(&reader->cursor, 2);
    }
    AnnotationArray annotations = read_annotations(reader, attributes);
    if (attributes & TPEF_RECORD_EMPTY)
        return;
    Move move = {.bus = bind_bus(reader, bus), .guard = NO_ID};
    move.source = bind_terminal(reader, kinds >> TPEF_SOURCE_SHIFT & 3, owners[0], indices[0]);
    move.destination = bind_terminal(reader, kinds >> TPEF_DESTINATION_SHIFT & 3, owners[1], indices[1]);
    if (move.destination.kind == TERMINAL_IMMEDIATE)
        tpef_refuse_corrupt(reader->file, "a move writes to an immediate");
    if (move.source.kind == TERMINAL_PORT)
        move.source.operation = NO_ID;
    if (attributes & TPEF_RECORD_GUARDED) {
        uint32_t kind = kinds & TPEF_GUARD_REGISTER ? TPEF_TERMINAL_REGISTER : TPEF_TERMINAL_PORT;
        Terminal tested = bind_terminal(reader, kind, owners[2], indices[2]);
        move.guard = bus_find_guard(reader->machine, move.bus, tested, kinds & TPEF_GUARD_INVERTED);
        if (move.guard == NO_ID)
            MISMATCH(reader, "instruction %u uses a guard that bus '%s' does not list",
                     reader->file->program->instructions.count, reader->machine->buses.items[move.bus].name);
    }
    move_restore_annotations(reader->file->arena, &move, annotations, &reader->last_file);
    count_item(reader, &reader->item_count);
    if (reader->instruction.moves.count == MACHINE_BUS_LIMIT)
        tpef_refuse_corrupt(reader->file, "an instruction does not end");
    ARRAY_PUSH(reader->file->scratch, reader->instruction.moves, move);
    for (Move *placed = &ARRAY_LAST(reader->instruction.moves);
         placed > reader->instruction.moves.items && placed[-1].bus > move.bus; placed--) {
        placed[0] = placed[-1];
        placed[-1] = move;
    }
}

static void read_immediate(CodeReader *reader, uint32_t attributes, uint64_t offset)
{
    uint32_t size_bytes = attributes >> TPEF_RECORD_SIZE_SHIFT;
    uint64_t owner = tpef_take(&reader->cursor, 1), index = tpef_take(&reader->cursor, 1);
    Immediate value = {tpef_take(&reader->cursor, size_bytes),
                       map_get_number(&reader->file->address_immediates, offset)};
    AnnotationArray annotations = read_annotations(reader, attributes);
    if (owner == 0) {
        reader->short_immediates[index] = value;
        reader->short_immediate_owners[index] = reader->file->program->instructions.count + 1;
        return;
    }
    FileId file = bind_terminal(reader, TPEF_TERMINAL_IMMEDIATE, owner, index).file;
    const RegisterFile *unit = &reader->machine->files.items[file];
    value.bits = bits_extend(value.bits, MIN(8 * size_bytes, unit->width_bits), unit->sign_extends);
    LongImmediate immediate = {file, (uint32_t)index, value,
                               annotations_copy(reader->file->arena, annotations.items, annotations.count)};
    count_item(reader, &reader->item_count);
    ARRAY_PUSH(reader->file->scratch, reader->instruction.long_immediates, immediate);
}

static void fill_short_immediate(CodeReader *reader, Move *move)
{
    const Bus *bus = &reader->machine->buses.items[move->bus];
    uint32_t address = reader->file->program->instructions.count;
    uint64_t key = move->source.immediate.bits;
    if (key >= COUNT_OF(reader->short_immediates) || reader->short_immediate_owners[key] != address + 1)
        tpef_refuse_corrupt(reader->file, "a move has lost its immediate");
    Immediate value = reader->short_immediates[key];
    /* tceasm stores negative values in 32 bits. Anything else that the field would cut was meant for a wider
     * one. */
    uint64_t extended = bits_extend(value.bits, bus->immediate_bits, bus->immediate_sign_extends);
    uint64_t kept = bits_mask(MIN(bus->width_bits, terminal_width_bits(reader->machine, move->destination)));
    if ((value.bits & ~bits_mask(bus->immediate_bits) & kept) && (uint32_t)((extended ^ value.bits) & kept))
        MISMATCH(reader, "instruction %u has an immediate that does not fit the %u bits of bus '%s'", address,
                 bus->immediate_bits, bus->name);
    move->source.immediate = (Immediate){extended, value.space};
}

static void finish_instruction(CodeReader *reader)
{
    TpefReader *file = reader->file;
    Instruction *draft = &reader->instruction;
    ARRAY_EACH (move, draft->moves)
        if (move->source.kind == TERMINAL_IMMEDIATE)
            fill_short_immediate(reader, move);
    const char *problem = instruction_check_loadable(file->scratch, reader->machine, draft);
    if (problem)
        MISMATCH(reader, "in instruction %u, %s", file->program->instructions.count, problem);
    if (file->program->instructions.count == PROGRAM_INSTRUCTION_LIMIT)
        TPEF_REFUSE(file, "a program may have at most %d instructions", PROGRAM_INSTRUCTION_LIMIT);
    ARRAY_PUSH(file->arena, file->program->instructions, instruction_copy(file->arena, draft));
    draft->moves.count = draft->long_immediates.count = 0;
}

void tpef_read_code(TpefReader *file, const TpefSection *section)
{
    if (!section->size_bytes)
        tpef_refuse_corrupt(file, "it has no instruction");
    CodeReader reader = {.file = file,
                         .machine = file->program->machine,
                         .known.arena = file->scratch,
                         .cursor = {file, section->body, section->body + section->size_bytes}};
    while (reader.cursor.next < reader.cursor.end) {
        ARRAY_PUSH(file->scratch, file->instruction_offsets, (uint32_t)(reader.cursor.next - section->body));
        for (uint32_t attributes = 0; !(attributes & TPEF_RECORD_LAST);) {
            uint64_t offset = (uint64_t)(reader.cursor.next - section->body);
            attributes = (uint32_t)tpef_take(&reader.cursor, 1);
            if (attributes & TPEF_RECORD_IMMEDIATE)
                read_immediate(&reader, attributes, offset);
            else
                read_move(&reader, attributes);
        }
        finish_instruction(&reader);
    }
}
