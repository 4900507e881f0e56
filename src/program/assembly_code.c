/* The instructions of assembly. */
#include "program/assembler.h"
#include "program/binding.h"
#include "program/canonical.h"
#include "program/checker.h"
#include "support/bits.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

bool assembler_at_terminal(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    scanner_peek(scanner);
    TextPosition start = scanner->at;
    Name name;
    bool is_terminal = scanner_accept_attached_name(scanner, &name) && scanner_accept_attached(scanner, '.');
    scanner->at = start;
    /* In "a:b.1", a is a label unless the machine has an "a:b". */
    return is_terminal &&
           (!strchr(name.text, ':') || machine_find_unit(assembler->machine, name.text) != NO_ID ||
            machine_find_file(assembler->machine, name.text) != NO_ID);
}

/* Where a register file and an immediate unit share a name, the context or the port tells them apart. */
static FileId find_file(Assembler *assembler, const char *name, const char *port, bool wants_immediate_unit)
{
    const Machine *machine = assembler->machine;
    for (FileId id = 0; id < machine->files.count; id++) {
        const RegisterFile *file = &machine->files.items[id];
        if (strcmp(file->name, name) == 0 && (file->is_immediate_unit || !wants_immediate_unit) &&
            (!port || machine_find_port(machine, file->ports, port) != NO_ID))
            return id;
    }
    if (port && machine_find_file(machine, name) != NO_ID)
        scanner_refuse(&assembler->scanner, "'%s' has no port '%s'", name, port);
    scanner_refuse(&assembler->scanner, "the machine has no %s '%s'",
                   wants_immediate_unit ? "immediate unit"
                   : port               ? "unit or register file"
                                        : "register file",
                   name);
}

static Terminal read_register(Assembler *assembler, FileId file)
{
    uint64_t index = scanner_unsigned(&assembler->scanner, UINT32_MAX);
    const RegisterFile *registers = &assembler->machine->files.items[file];
    if (index >= registers->size)
        scanner_refuse(&assembler->scanner, "'%s' has no register %" PRIu64 "; its last is %u",
                       registers->name, index, registers->size - 1);
    return (Terminal){.kind = TERMINAL_REGISTER, .file = file, .index = (uint32_t)index};
}

static const UnitOperation *find_operation(Assembler *assembler, const Unit *unit, const char *name)
{
    const UnitOperation *operation =
        unit_find_operation(unit, machine_find_operation(assembler->machine, name));
    if (!operation)
        scanner_refuse(&assembler->scanner, "unit '%s' has no operation '%s'", unit->name, name);
    return operation;
}

static Terminal port_terminal(const Unit *unit, PortId port, OperationId operation)
{
    return (Terminal){
        .kind = TERMINAL_PORT, .port = port, .operation = port == unit->trigger ? operation : NO_ID};
}

/* "unit.operation.N", from the N on. */
static Terminal read_operand(Assembler *assembler, const Unit *unit, const char *name)
{
    const UnitOperation *operation = find_operation(assembler, unit, name);
    uint64_t number = scanner_unsigned(&assembler->scanner, UINT32_MAX);
    if (number == 0 || number > operation->operands.count)
        scanner_refuse(&assembler->scanner, "'%s' has no operand %" PRIu64 "; they go from 1 to %u", name,
                       number, operation->operands.count);
    return port_terminal(unit, operation->operands.items[number - 1].port, operation->operation);
}

/* "unit.port", or "unit.port.operation" from the operation on. */
static Terminal read_port(Assembler *assembler, const Unit *unit, const char *name, bool has_operation)
{
    Scanner *scanner = &assembler->scanner;
    PortId port = machine_find_port(assembler->machine, unit->ports, name);
    if (port == NO_ID)
        scanner_refuse(scanner, "unit '%s' has no port '%s'", unit->name, name);
    if (!has_operation)
        return port_terminal(unit, port, NO_ID);
    Name opcode;
    if (!scanner_accept_attached_name(scanner, &opcode))
        scanner_refuse_expecting(scanner, "an operation");
    const UnitOperation *operation = find_operation(assembler, unit, opcode.text);
    if (unit_operation_find_operand(operation, port) == NO_ID)
        scanner_refuse(scanner, "'%s' does not use port '%s.%s'", opcode.text, unit->name, name);
    return port_terminal(unit, port, operation->operation);
}

static void read_owner(Assembler *assembler, Name *owner)
{
    Scanner *scanner = &assembler->scanner;
    if (!assembler_at_terminal(assembler))
        scanner_refuse_expecting(scanner, "a register or port, such as RF.1 or ALU.add.2");
    scanner_accept_attached_name(scanner, owner);
    scanner_accept_attached(scanner, '.');
}

Terminal assembler_read_terminal(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    const Machine *machine = assembler->machine;
    Name owner, part;
    read_owner(assembler, &owner);
    if (!scanner_accept_attached_name(scanner, &part))
        return read_register(assembler, find_file(assembler, owner.text, NULL, false));
    bool has_third = scanner_accept_attached(scanner, '.');
    bool ends_in_number = has_third && isdigit((unsigned char)*scanner->at.next);
    UnitId id = machine_find_unit(machine, owner.text);
    const Unit *unit = id == NO_ID ? NULL : &machine->units.items[id];
    if (!ends_in_number) {
        if (!unit)
            scanner_refuse(scanner, "the machine has no unit '%s'", owner.text);
        return read_port(assembler, unit, part.text, has_third);
    }
    if (unit && (machine_find_file(machine, owner.text) == NO_ID ||
                 unit_find_operation(unit, machine_find_operation(machine, part.text))))
        return read_operand(assembler, unit, part.text);
    return read_register(assembler, find_file(assembler, owner.text, part.text, false));
}

static Annotation read_annotation(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    Annotation annotation = {.id = (uint32_t)scanner_unsigned(scanner, 0xffffff)};
    uint8_t bytes[ANNOTATION_LIMIT_BYTES];
    while (!scanner_accept(scanner, "}")) {
        AssemblyValue value;
        uint64_t size = assembler_read_field(assembler, 8, &value);
        if (size > ANNOTATION_LIMIT_BYTES - annotation.length)
            scanner_refuse(scanner, "an annotation may have at most %d bytes", ANNOTATION_LIMIT_BYTES);
        while (size--)
            bytes[annotation.length++] = size < 8 ? (uint8_t)(value.literal.bits >> 8 * size)
                                         : value.literal.is_negative ? 0xff
                                                                     : 0;
    }
    annotation.bytes = ARENA_COPY(assembler->scratch, bytes, annotation.length);
    return annotation;
}

static AnnotationArray read_annotations(Assembler *assembler)
{
    assembler->annotations.count = 0;
    while (scanner_accept(&assembler->scanner, "{")) {
        Annotation annotation = read_annotation(assembler);
        if (assembler->annotations.count >= 2)
            assembler_count_item(assembler);
        ARRAY_PUSH(assembler->scratch, assembler->annotations, annotation);
    }
    return assembler->annotations;
}

static GuardId read_guard(Assembler *assembler, BusId bus)
{
    Scanner *scanner = &assembler->scanner;
    const char *start = scanner->at.next;
    bool inverted = scanner_accept(scanner, "!");
    if (!inverted && !scanner_accept(scanner, "?"))
        return NO_ID;
    GuardId guard = bus_find_guard(assembler->machine, bus, assembler_read_terminal(assembler), inverted);
    if (guard == NO_ID)
        scanner_refuse(scanner, "bus '%s' does not list the guard %.*s; use a bus that does",
                       assembler->machine->buses.items[bus].name, (int)(scanner->at.next - start), start);
    return guard;
}

static const char *literal_text(Assembler *assembler, Literal literal)
{
    return arena_format(assembler->scratch, "%s%" PRIu64, literal.is_negative ? "-" : "",
                        literal.is_negative ? -literal.bits : literal.bits);
}

static void place_short_immediate(Assembler *assembler, Move *move, AssemblyValue value)
{
    const Bus *bus = &assembler->machine->buses.items[move->bus];
    move->source = (Terminal){.kind = TERMINAL_IMMEDIATE, .immediate = {value.literal.bits, value.space}};
    if (!bus->immediate_bits)
        scanner_refuse(&assembler->scanner,
                       "bus '%s' has no short immediate; use another bus or a long immediate", bus->name);
    if (!literal_fits(value.literal, bus->width_bits) || !short_immediate_fits(assembler->machine, move))
        scanner_refuse(
            &assembler->scanner,
            "%s does not fit the %s %u-bit immediate of bus '%s'; use another bus or a long immediate",
            literal_text(assembler, value.literal), bus->immediate_sign_extends ? "signed" : "unsigned",
            bus->immediate_bits, bus->name);
    move->source.immediate.bits =
        bits_extend(value.literal.bits, bus->immediate_bits, bus->immediate_sign_extends);
}

static void read_slot(Assembler *assembler, BusId bus)
{
    Scanner *scanner = &assembler->scanner;
    if (bus >= assembler->machine->buses.count)
        scanner_refuse(scanner, "this instruction has more slots than the machine has buses (%u)",
                       assembler->machine->buses.count);
    if (scanner_accept(scanner, ".")) {
        for (int dot = 0; dot < 2; dot++)
            if (!scanner_accept(scanner, "."))
                scanner_refuse_expecting(scanner, "'...' for an empty slot");
        return;
    }
    if (scanner_peek(scanner) == ';' || scanner_peek(scanner) == ',')
        scanner_refuse_expecting(scanner, "a move, or '...' for an empty slot");
    Move move = {.bus = bus, .guard = read_guard(assembler, bus)};
    bool is_immediate = !assembler_at_terminal(assembler);
    AssemblyValue value = {0};
    if (is_immediate)
        value = assembler_read_value(assembler);
    else
        move.source = assembler_read_terminal(assembler);
    if (move.source.kind == TERMINAL_PORT)
        move.source.operation = NO_ID;
    scanner_expect(scanner, "->");
    move.destination = assembler_read_terminal(assembler);
    if (is_immediate)
        place_short_immediate(assembler, &move, value);
    AnnotationArray annotations = read_annotations(assembler);
    assembler_count_item(assembler);
    if (!assembler->knows_labels)
        return;
    move_restore_annotations(assembler->arena, &move, annotations, &assembler->last_file);
    if (assembler->is_fragment)
        move.place = scanner->place;
    ARRAY_PUSH(assembler->scratch, assembler->draft.moves, move);
}

static void read_long_immediate(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    Name owner, port;
    read_owner(assembler, &owner);
    bool has_port = scanner_accept_attached_name(scanner, &port) && scanner_accept_attached(scanner, '.');
    Terminal target =
        read_register(assembler, find_file(assembler, owner.text, has_port ? port.text : NULL, true));
    const RegisterFile *unit = &assembler->machine->files.items[target.file];
    scanner_expect(scanner, "=");
    AssemblyValue value = assembler_read_value(assembler);
    if (!literal_fits(value.literal, unit->width_bits))
        scanner_refuse(scanner, "%s does not fit the %u bits of '%s'", literal_text(assembler, value.literal),
                       unit->width_bits, unit->name);
    scanner_expect(scanner, "]");
    AnnotationArray annotations = read_annotations(assembler);
    assembler_count_item(assembler);
    if (!assembler->knows_labels)
        return;
    LongImmediate immediate = {
        target.file,
        target.index,
        {bits_extend(value.literal.bits, unit->width_bits, unit->sign_extends), value.space},
        annotations_copy(assembler->arena, annotations.items, annotations.count)};
    ARRAY_PUSH(assembler->scratch, assembler->draft.long_immediates, immediate);
}

void assembler_read_instruction(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    Instruction *draft = &assembler->draft;
    draft->moves.count = draft->long_immediates.count = 0;
    scanner_peek(scanner);
    uint32_t line = scanner->at.line;
    if (++assembler->address > PROGRAM_INSTRUCTION_LIMIT)
        scanner_refuse(scanner, "a program may have at most %d instructions", PROGRAM_INSTRUCTION_LIMIT);
    for (BusId bus = 0; bus == 0 || scanner_accept(scanner, ","); bus++)
        read_slot(assembler, bus);
    while (scanner_accept(scanner, "["))
        read_long_immediate(assembler);
    if (!assembler->knows_labels)
        return;
    const char *problem = instruction_check_loadable(assembler->scratch, assembler->machine, draft);
    if (problem) {
        scanner->at.line = line;
        scanner_refuse(scanner, "%s", problem);
    }
    ARRAY_PUSH(assembler->arena, assembler->program->instructions, instruction_copy(assembler->arena, draft));
}
