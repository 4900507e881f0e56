/* The data areas of assembly. */
#include "program/assembler.h"
#include "support/bits.h"

#include <inttypes.h>

uint64_t assembler_read_field(Assembler *assembler, uint32_t unit_bits, AssemblyValue *value)
{
    Scanner *scanner = &assembler->scanner;
    *value = assembler_read_value(assembler);
    Literal size = value->literal;
    if (!scanner_accept(scanner, ":"))
        return MAX(1, (literal_length_bits(size) + unit_bits - 1) / unit_bits);
    if (size.has_sign || size.bits == 0 || size.bits > UINT32_MAX || value->space != NO_ID)
        scanner_refuse(scanner, "the size before ':' must be a positive number");
    *value = assembler_read_value(assembler);
    if (!literal_fits(value->literal, size.bits * unit_bits))
        scanner_refuse(scanner, "this value does not fit a field of %" PRIu64 " bits", size.bits * unit_bits);
    return size.bits;
}

void assembler_read_data_area(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    const Machine *machine = assembler->machine;
    Name name;
    if (!scanner_accept_attached_name(scanner, &name))
        scanner_refuse_expecting(scanner, "the name of an address space");
    SpaceId space = machine_find_space(machine, name.text);
    if (space == NO_ID || space == machine_code_space(machine))
        scanner_refuse(scanner, "the machine has no data space '%s'", name.text);
    if (machine->spaces.items[space].mau_bits > 64)
        scanner_refuse(scanner, "'%s' cannot hold data, since its MAUs are wider than 64 bits", name.text);
    assembler->space = space;
    if (!scanner_at_literal(scanner))
        return;
    uint64_t address = scanner_unsigned(scanner, UINT32_MAX), *next = &assembler->data_addresses[space];
    if (address < *next)
        scanner_refuse(scanner,
                       "the earlier data of '%s' reaches up to address %" PRIu64 "; start there or higher",
                       name.text, *next);
    *next = address;
    assembler->starts_section = true;
}

/* Returns the last section, made longer by `size_maus`, or a new one. */
static DataSection *extend_section(Assembler *assembler, uint64_t size_maus, bool is_initialised)
{
    Program *program = assembler->program;
    const DataSection *last = program->data.count ? &ARRAY_LAST(program->data) : NULL;
    if (!last || assembler->starts_section || last->space != assembler->space ||
        !last->bytes == is_initialised) {
        DataSection section = {.space = assembler->space,
                               .address = assembler->data_addresses[assembler->space]};
        assembler_count_item(assembler);
        ARRAY_PUSH(assembler->arena, program->data, section);
        assembler->section_bytes = (ByteArray){0};
        assembler->starts_section = false;
    }
    DataSection *section = &ARRAY_LAST(program->data);
    section->size_maus += size_maus;
    if (!is_initialised)
        return section;
    uint64_t added_bytes = size_maus * space_mau_bytes(&assembler->machine->spaces.items[section->space]);
    assembler->data_bytes += added_bytes;
    if (assembler->data_bytes > PROGRAM_DATA_LIMIT_BYTES)
        scanner_refuse(
            &assembler->scanner,
            "a program may have at most %d MiB of initialised data; leave out the values of what is zero",
            PROGRAM_DATA_LIMIT_BYTES >> 20);
    ByteArray *bytes = &assembler->section_bytes;
    ARRAY_RESERVE(assembler->arena, *bytes, bytes->count + added_bytes);
    bytes->count += (uint32_t)added_bytes;
    section->bytes = bytes->items;
    return section;
}

void assembler_read_data_line(Assembler *assembler)
{
    Scanner *scanner = &assembler->scanner;
    const AddressSpace *space = &assembler->machine->spaces.items[assembler->space];
    uint64_t size_maus = scanner_unsigned(scanner, UINT32_MAX),
             *next = &assembler->data_addresses[assembler->space];
    if (size_maus && (*next < space->min_address || *next + size_maus - 1 > space->max_address))
        scanner_refuse(scanner,
                       "addresses %" PRIu64 " to %" PRIu64 " are not all in '%s', which goes from %" PRIu64
                       " to %" PRIu64 "; give DATA a start address, or enlarge the space",
                       *next, *next + size_maus - 1, space->name, space->min_address, space->max_address);
    DataSection *section = NULL;
    if (assembler->knows_labels && size_maus)
        section = extend_section(assembler, size_maus, scanner_peek(scanner) != ';');
    for (uint64_t left_maus = size_maus; scanner_peek(scanner) != ';';) {
        AssemblyValue value;
        uint64_t field_maus = assembler_read_field(assembler, space->mau_bits, &value);
        if (field_maus > left_maus)
            scanner_refuse(scanner,
                           "the fields need more than the %" PRIu64 " MAUs of this DA, which is their total",
                           size_maus);
        if (section)
            section_write(assembler->machine, section, section->size_maus - left_maus, field_maus,
                          value.literal.bits, value.literal.is_negative);
        if (section && value.space != NO_ID) {
            assembler_count_item(assembler);
            ARRAY_PUSH(assembler->arena, section->relocations,
                       (DataRelocation){section->size_maus - left_maus, (uint32_t)field_maus, value.space});
        }
        left_maus -= field_maus;
    }
    *next += size_maus;
}
