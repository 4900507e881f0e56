/* Prints programs in OpenASIP's grammar. What that has no words for goes in comments that our assembler
 * reads. */
#include "program/assembly.h"
#include "program/assembly_scanner.h"
#include "program/canonical.h"
#include "program/disassembly_labels.h"
#include "program/escape.h"
#include "support/bits.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { LINE_MAUS = 16 };

typedef struct {
    const Machine *machine;
    Text *text;
    /* Only for a whole program; without one, there are no labels or annotations. */
    const Program *program;
    Arena *scratch;
    Labels labels;
    uint32_t next_symbol; /* the first that the data has not passed */
} Printer;

static void print_value(const Printer *printer, Immediate value, bool is_signed)
{
    if (!printer->program || value.space == NO_ID) {
        text_format(printer->text, is_signed ? "%" PRId64 : "%" PRIu64, value.bits);
        return;
    }
    const Label *label = labels_base(&printer->labels, printer->program, value);
    text_append(printer->text, label->name);
    if (value.bits != label->location.bits)
        text_format(printer->text, "+%" PRIu64, value.bits - label->location.bits);
}

static void print_terminal(const Printer *printer, Terminal terminal, bool is_destination)
{
    const Machine *machine = printer->machine;
    if (terminal.kind == TERMINAL_REGISTER) {
        const RegisterFile *file = &machine->files.items[terminal.file];
        bool is_hidden = file->is_immediate_unit && file->ports.count &&
                         machine_find_file(machine, file->name) != terminal.file;
        text_append(printer->text, file->name);
        if (is_hidden)
            text_format(printer->text, ".%s", machine->ports.items[file->ports.items[0]].name);
        text_format(printer->text, ".%u", terminal.index);
        return;
    }
    const Port *port = &machine->ports.items[terminal.port];
    text_format(printer->text, "%s.%s", machine->units.items[port->unit].name, port->name);
    if (is_destination && port->triggers && terminal.operation != NO_ID)
        text_format(printer->text, ".%s", machine->operations.items[terminal.operation].name);
}

static void print_annotations(const Printer *printer, AnnotationArray annotations)
{
    ARRAY_EACH (annotation, annotations) {
        text_format(printer->text, " {0x%x", annotation->id);
        uint32_t length = MIN(annotation->length, ANNOTATION_LIMIT_BYTES);
        for (uint32_t i = 0; i < length; i++) {
            if (i % 4 == 0)
                text_format(printer->text, " %u:0x", MIN(4, length - i));
            text_format(printer->text, "%02x", annotation->bytes[i]);
        }
        text_append(printer->text, "}");
    }
}

static void print_move(const Printer *printer, const Move *move)
{
    const Guard *guard = move->guard == NO_ID ? NULL : &printer->machine->guards.items[move->guard];
    if (guard && guard->kind == GUARD_ALWAYS_FALSE) {
        text_append(printer->text, "...");
        return;
    }
    if (guard && guard->kind != GUARD_ALWAYS_TRUE) {
        text_append(printer->text, guard->inverted ? "!" : "?");
        print_terminal(printer, guard_terminal(guard), false);
        text_append(printer->text, " ");
    }
    if (move->source.kind != TERMINAL_IMMEDIATE)
        print_terminal(printer, move->source, false);
    else if (printer->program)
        print_value(printer, canonical_short_immediate(printer->program, move),
                    printer->machine->buses.items[move->bus].immediate_sign_extends);
    else
        print_value(printer, move->source.immediate, true);
    text_append(printer->text, " -> ");
    print_terminal(printer, move->destination, true);
    if (printer->program) {
        ArenaMark mark = arena_mark(printer->scratch);
        print_annotations(printer, move_stored_annotations(printer->scratch, move));
        arena_release(printer->scratch, mark);
    }
}

static void print_instruction(const Printer *printer, const Instruction *instruction)
{
    for (BusId bus = 0, position = 0; bus < printer->machine->buses.count; bus++) {
        text_append(printer->text, bus ? ", " : "");
        if (position < instruction->moves.count && instruction->moves.items[position].bus == bus)
            print_move(printer, &instruction->moves.items[position++]);
        else
            text_append(printer->text, "...");
    }
    ARRAY_EACH (immediate, instruction->long_immediates) {
        const RegisterFile *unit = &printer->machine->files.items[immediate->file];
        text_format(printer->text, " [%s.%u=", unit->name, immediate->index);
        print_value(printer,
                    printer->program ? canonical_long_immediate(printer->program, immediate)
                                     : immediate->value,
                    unit->sign_extends);
        text_append(printer->text, "]");
        if (printer->program)
            print_annotations(printer, immediate->annotations);
    }
    text_append(printer->text, " ;");
}

void assembly_format_move(const Machine *machine, const Move *move, Text *text)
{
    print_move(&(Printer){.machine = machine, .text = text}, move);
}

void assembly_format_instruction(const Machine *machine, const Instruction *instruction, Text *text)
{
    print_instruction(&(Printer){.machine = machine, .text = text}, instruction);
}

static void print_labels(const Printer *printer, Immediate location)
{
    const Label *label = labels_at(&printer->labels, location);
    for (; label; label = label->next == NO_ID ? NULL : &printer->labels.list.items[label->next]) {
        const Symbol *symbol = label->symbol;
        if (symbol && symbol->kind == SYMBOL_PROCEDURE)
            text_format(printer->text, "\n:procedure %s;\n", label->name);
        if (symbol && symbol->is_global)
            text_format(printer->text, ":global %s;\n", label->name);
        text_format(printer->text, "%s:\n", label->name);
    }
}

static void print_code(const Printer *printer, bool with_addresses)
{
    text_append(printer->text, "CODE 0 ;\n");
    for (uint32_t address = 0; address < printer->program->instructions.count; address++) {
        const Instruction *instruction = &printer->program->instructions.items[address];
        print_labels(printer, (Immediate){address, machine_code_space(printer->machine)});
        text_append(printer->text, "\t");
        print_instruction(printer, instruction);
        if (with_addresses)
            text_format(printer->text, "\t# @%u", address);
        ARRAY_EACH (move, instruction->moves) {
            if (!move->place.file || !move->place.line)
                continue;
            text_append(printer->text, "\t# ");
            escape_word(printer->text, move->place.file);
            text_format(printer->text, ":%u", move->place.line);
            break;
        }
        text_append(printer->text, "\n");
    }
}

/* The offset of the first symbol of the section after `offset_maus`, or the section's size. */
static uint64_t next_symbol_offset(Printer *printer, const DataSection *section, uint64_t offset_maus)
{
    for (; printer->next_symbol < printer->program->symbols.count; printer->next_symbol++) {
        const Symbol *symbol = &printer->program->symbols.items[printer->next_symbol];
        if (symbol->kind != SYMBOL_DATA || symbol->space < section->space)
            continue;
        if (symbol->space > section->space)
            break;
        if (symbol->address > section->address + offset_maus)
            return MIN(symbol->address - section->address, section->size_maus);
    }
    return section->size_maus;
}

/* Prints one DA, which takes in any zeros after its values. Returns the offset at which it ends. */
static uint64_t print_plain_data(const Printer *printer, const DataSection *section, uint64_t start,
                                 uint64_t limit)
{
    uint64_t values_end = MIN(limit, start + LINE_MAUS), end = values_end;
    while (end < limit && section_read(printer->machine, section, end, 1) == 0)
        end++;
    if (end < limit)
        end -= (end - start) % LINE_MAUS;
    while (values_end > start + 1 && section_read(printer->machine, section, values_end - 1, 1) == 0)
        values_end--;
    text_format(printer->text, "\tDA %" PRIu64, end - start);
    for (uint64_t offset = start; offset < values_end; offset++)
        text_format(printer->text, " 1:0x%" PRIx64, section_read(printer->machine, section, offset, 1));
    return end;
}

static void print_section(Printer *printer, const DataSection *section)
{
    text_format(printer->text, "\nDATA %s %" PRIu64 " ;\n",
                printer->machine->spaces.items[section->space].name, section->address);
    uint32_t position = 0;
    for (uint64_t offset = 0; offset < section->size_maus;) {
        print_labels(printer, (Immediate){section->address + offset, section->space});
        const DataRelocation *relocation =
            position < section->relocations.count ? &section->relocations.items[position] : NULL;
        uint64_t limit = next_symbol_offset(printer, section, offset);
        if (relocation && relocation->offset_maus == offset) {
            text_format(printer->text, "\tDA %u %u:", relocation->size_maus, relocation->size_maus);
            uint64_t address = section_read(printer->machine, section, offset, relocation->size_maus);
            print_value(printer, (Immediate){address, relocation->space}, false);
            offset += relocation->size_maus;
            position++;
        } else if (section->bytes) {
            offset = print_plain_data(printer, section, offset,
                                      relocation ? MIN(limit, relocation->offset_maus) : limit);
        } else {
            text_format(printer->text, "\tDA %" PRIu64, limit - offset);
            offset = limit;
        }
        text_append(printer->text, " ;\n");
    }
}

static void print_pragmas(const Printer *printer)
{
    const StackBounds *stack = &printer->program->stack;
    if (stack->is_known)
        text_format(printer->text, ASSEMBLY_PRAGMA "stack %s.%u %" PRIu64 "\n",
                    printer->machine->files.items[stack->file].name, stack->index, stack->lowest_address);
    StringArray rows = debug_info_format(printer->scratch, &printer->program->debug);
    ARRAY_EACH (row, rows)
        text_format(printer->text, ASSEMBLY_PRAGMA "debug_v1 %s\n", *row);
    ARRAY_EACH (label, printer->labels.list) {
        if (!label->symbol || strcmp(label->name, label->symbol->name) == 0)
            continue;
        text_format(printer->text, ASSEMBLY_PRAGMA "name %s ", label->name);
        escape_word(printer->text, label->symbol->name);
        text_append(printer->text, "\n");
    }
}

void assembly_format(const Program *program, bool with_addresses, Text *text)
{
    Arena *scratch = arena_create();
    Printer printer = {.machine = program->machine,
                       .text = text,
                       .program = program_canonical(scratch, program),
                       .scratch = scratch};
    printer.labels = labels_create(scratch, printer.program);
    print_code(&printer, with_addresses);
    ARRAY_EACH (section, printer.program->data)
        print_section(&printer, section);
    print_pragmas(&printer);
    arena_destroy(scratch);
}
