/* Writes TPEF version 2. The file is a function of the canonical program alone. */
#include "program/canonical.h"
#include "program/timing.h"
#include "program/tpef.h"
#include "program/tpef_layout.h"
#include "support/bits.h"
#include "support/file.h"

#include <inttypes.h>
#include <string.h>

/* Section ids. The data sections follow, then a relocation section for each that needs one. */
enum {
    NULL_ID,
    STRINGS_ID,
    SPACES_ID,
    RESOURCES_ID,
    SYMBOLS_ID,
    CODE_ID,
    CODE_RELOCATIONS_ID,
    FIRST_DATA_ID
};

typedef struct {
    uint32_t type, flags, space, link, info, entry_bytes;
    uint64_t address, size_bytes;
    const void *body;
} SectionDraft;

typedef struct {
    Arena *arena;
    const Program *program;
    const Machine *machine;
    Text strings, spaces, resources, symbols, code, code_relocations;
    Map string_offsets;
    Map port_ids; /* by type and name */
    uint32_t port_count;
    Map terminal_ids; /* by port and operation, to save building names */
    IdArray instruction_offsets;
    size_t last_record;
    ARRAY(SectionDraft) sections;
} Writer;

static void put(Text *text, uint64_t number, uint32_t size_bytes)
{
    uint8_t bytes[8];
    for (uint32_t i = size_bytes; i--; number >>= 8)
        bytes[i] = (uint8_t)number;
    text_append_bytes(text, bytes, size_bytes);
}

static void put_name(Writer *writer, Text *text, const char *name)
{
    uint32_t offset = map_get_name(&writer->string_offsets, name);
    if (offset == NO_ID) {
        offset = (uint32_t)writer->strings.length;
        map_put_name(&writer->string_offsets, name, offset);
        text_append_bytes(&writer->strings, name, strlen(name) + 1);
    }
    put(text, offset, 4);
}

static void put_resource(Writer *writer, uint32_t id, uint32_t type, const char *name)
{
    put(&writer->resources, id << 8 | type, 3);
    put_name(writer, &writer->resources, name);
    put(&writer->resources, 0, 4);
}

static uint32_t file_id(const Machine *machine, FileId file)
{
    bool is_displaced =
        !machine->files.items[file].is_immediate_unit && file + 1 >= TPEF_FIRST_UNIVERSAL_FILE;
    return file + 1 + (is_displaced ? TPEF_UNIVERSAL_FILE_COUNT : 0);
}

static void put_machine(Writer *writer)
{
    const Machine *machine = writer->machine;
    put(&writer->spaces, 0, 4);
    put_name(writer, &writer->spaces, "");
    for (SpaceId id = 0; id < machine->spaces.count; id++) {
        put(&writer->spaces, id + 1, 1);
        put(&writer->spaces, id == machine_code_space(machine) ? 0 : machine->spaces.items[id].mau_bits << 16,
            3);
        put_name(writer, &writer->spaces, machine->spaces.items[id].name);
    }
    for (BusId id = 0; id < machine->buses.count; id++)
        put_resource(writer, id + 1, TPEF_RESOURCE_BUS, machine->buses.items[id].name);
    for (UnitId id = 0; id < machine->units.count; id++)
        put_resource(writer, id + 1, TPEF_RESOURCE_UNIT, machine->units.items[id].name);
    for (FileId id = 0; id < machine->files.count; id++) {
        const RegisterFile *file = &machine->files.items[id];
        put_resource(writer, file_id(machine, id),
                     file->is_immediate_unit ? TPEF_RESOURCE_IMMEDIATE_UNIT : TPEF_RESOURCE_REGISTER_FILE,
                     file->name);
    }
}

static uint32_t list_port(Writer *writer, PortId id, OperationId operation)
{
    const Machine *machine = writer->machine;
    const Port *port = &machine->ports.items[id];
    uint32_t type = port->is_special ? TPEF_RESOURCE_SPECIAL_PORT : TPEF_RESOURCE_PORT;
    const char *name = port->name;
    if (operation != NO_ID) {
        const UnitOperation *implementation =
            unit_find_operation(&machine->units.items[port->unit], operation);
        type = TPEF_RESOURCE_OPERAND;
        name = arena_format(writer->arena, "%s.%u", machine->operations.items[operation].name,
                            unit_operation_find_operand(implementation, id) + 1);
    }
    const char *key = arena_format(writer->arena, "%u %s", type, name);
    if (map_get_name(&writer->port_ids, key) == NO_ID) {
        map_put_name(&writer->port_ids, key, ++writer->port_count);
        put_resource(writer, writer->port_count, type, name);
    }
    return map_get_name(&writer->port_ids, key);
}

/* Returns the two fields of a register or port, and sets its kind. */
static uint32_t encode_terminal(Writer *writer, Terminal terminal, bool is_destination, uint32_t *kind)
{
    const Machine *machine = writer->machine;
    if (terminal.kind == TERMINAL_REGISTER) {
        *kind = machine->files.items[terminal.file].is_immediate_unit ? TPEF_TERMINAL_IMMEDIATE
                                                                      : TPEF_TERMINAL_REGISTER;
        return file_id(machine, terminal.file) << 16 | terminal.index;
    }
    *kind = TPEF_TERMINAL_PORT;
    const Port *port = &machine->ports.items[terminal.port];
    OperationId operation = is_destination && port->triggers ? terminal.operation : NO_ID;
    uint64_t key = (uint64_t)terminal.port << 32 | operation;
    uint32_t id = map_get_number(&writer->terminal_ids, key);
    if (id == NO_ID) {
        id = list_port(writer, terminal.port, operation);
        map_put_number(&writer->terminal_ids, key, id);
    }
    return (port->unit + 1) << 16 | id;
}

static void start_record(Writer *writer, uint32_t attributes, AnnotationArray annotations)
{
    writer->last_record = writer->code.length;
    put(&writer->code, attributes | (annotations.count ? TPEF_RECORD_ANNOTATED : 0), 1);
}

static void put_annotations(Writer *writer, AnnotationArray annotations)
{
    ARRAY_EACH (annotation, annotations) {
        uint32_t length = MIN(annotation->length, ANNOTATION_LIMIT_BYTES);
        put(&writer->code, length | (annotation != &ARRAY_LAST(annotations) ? TPEF_ANNOTATION_CONTINUES : 0),
            1);
        put(&writer->code, __builtin_bswap32(annotation->id) >> 8, 3);
        text_append_bytes(&writer->code, annotation->bytes, length);
    }
}

static void put_relocation(Text *table, uint64_t offset, SpaceId space, uint32_t field_bits)
{
    put(table, offset << 32, 8);
    put(table, TPEF_RELOCATION_ADDRESS << 24 | (space + 1) << 16 | field_bits << 8, 4);
}

/* `key` is the unit and the index. A signed value keeps its sign bit. */
static void put_immediate(Writer *writer, uint32_t key, Immediate value, bool is_signed,
                          AnnotationArray annotations)
{
    uint32_t length_bits = is_signed ? bits_length((int64_t)value.bits < 0 ? ~value.bits : value.bits) + 1
                                     : bits_length(value.bits);
    uint32_t size_bytes = MAX(1, (length_bits + 7) / 8);
    if (value.space != NO_ID)
        put_relocation(&writer->code_relocations, writer->code.length, value.space, 32);
    start_record(writer, TPEF_RECORD_IMMEDIATE | size_bytes << TPEF_RECORD_SIZE_SHIFT, annotations);
    put(&writer->code, key, 2);
    put(&writer->code, value.bits, size_bytes);
    put_annotations(writer, annotations);
}

static void put_move(Writer *writer, const Move *move)
{
    const Machine *machine = writer->machine;
    const Guard *guard = move->guard == NO_ID ? NULL : &machine->guards.items[move->guard];
    if (guard && guard->kind == GUARD_ALWAYS_FALSE)
        return;
    uint32_t source_kind = TPEF_TERMINAL_IMMEDIATE, destination_kind, guard_kind = 0, tested = 0,
             key = move->bus + 1;
    uint32_t source = move->source.kind == TERMINAL_IMMEDIATE
                          ? key
                          : encode_terminal(writer, move->source, false, &source_kind);
    uint32_t destination = encode_terminal(writer, move->destination, true, &destination_kind);
    uint32_t kinds = source_kind << TPEF_SOURCE_SHIFT | destination_kind << TPEF_DESTINATION_SHIFT;
    if (guard && guard->kind != GUARD_ALWAYS_TRUE) {
        tested = encode_terminal(writer, guard_terminal(guard), false, &guard_kind);
        kinds |= (guard->inverted ? TPEF_GUARD_INVERTED : 0) |
                 (guard->kind == GUARD_REGISTER ? TPEF_GUARD_REGISTER : 0);
    }
    AnnotationArray annotations = move_stored_annotations(writer->arena, move);
    start_record(writer, guard_kind ? TPEF_RECORD_GUARDED : 0, annotations);
    put(&writer->code, (uint64_t)key << 40 | (uint64_t)kinds << 32 | source, 7);
    put(&writer->code, (uint64_t)destination << 32 | tested, 8);
    put_annotations(writer, annotations);
    if (move->source.kind == TERMINAL_IMMEDIATE) {
        Immediate value = canonical_short_immediate(writer->program, move);
        value.bits &= bits_mask(machine->buses.items[move->bus].immediate_bits);
        put_immediate(writer, key, value, false, (AnnotationArray){0});
    }
}

static void put_instruction(Writer *writer, const Instruction *instruction)
{
    size_t start = writer->code.length;
    ARRAY_PUSH(writer->arena, writer->instruction_offsets, (uint32_t)start);
    ARRAY_EACH (move, instruction->moves)
        put_move(writer, move);
    ARRAY_EACH (immediate, instruction->long_immediates) {
        const RegisterFile *unit = &writer->machine->files.items[immediate->file];
        Immediate value = canonical_long_immediate(writer->program, immediate);
        value.bits = bits_extend(value.bits, unit->width_bits, unit->sign_extends);
        put_immediate(writer, file_id(writer->machine, immediate->file) << 8 | immediate->index, value,
                      unit->sign_extends, immediate->annotations);
    }
    if (writer->code.length == start) {
        start_record(writer, TPEF_RECORD_EMPTY, (AnnotationArray){0});
        put(&writer->code, 0, 7);
        put(&writer->code, 0, 8);
    }
    writer->code.bytes[writer->last_record] |= TPEF_RECORD_LAST;
}

static void put_symbol(Writer *writer, const char *name, uint64_t value, uint32_t attributes,
                       uint32_t section)
{
    put_name(writer, &writer->symbols, name);
    put(&writer->symbols, value << 32, 8);
    put(&writer->symbols, attributes << 24 | (section == NULL_ID ? TPEF_SYMBOL_ABSOLUTE << 16 : section), 4);
}

static void put_symbols(Writer *writer)
{
    const Program *program = writer->program;
    put_symbol(writer, "", 0, TPEF_SYMBOL_UNTYPED, NULL_ID);
    ARRAY_EACH (symbol, program->symbols) {
        uint32_t binding = symbol->is_global ? TPEF_SYMBOL_GLOBAL : 0;
        if (symbol->kind == SYMBOL_DATA) {
            uint32_t section = canonical_find_section(program, symbol->space, symbol->address);
            uint64_t offset_maus = symbol->address - program->data.items[section].address;
            put_symbol(writer, symbol->name,
                       offset_maus * space_mau_bytes(&writer->machine->spaces.items[symbol->space]),
                       TPEF_SYMBOL_DATA | binding, FIRST_DATA_ID + section);
            continue;
        }
        uint32_t offset = writer->instruction_offsets.items[symbol->address];
        if (symbol->kind == SYMBOL_PROCEDURE)
            put_symbol(writer, symbol->name, offset, TPEF_SYMBOL_PROCEDURE, CODE_ID);
        if (symbol->kind == SYMBOL_CODE || symbol->is_global)
            put_symbol(writer, symbol->name, offset, TPEF_SYMBOL_CODE | binding, CODE_ID);
    }
    StringArray timing = timing_of_program(writer->arena, program);
    ARRAY_EACH (fact, timing)
        put_symbol(writer, arena_format(writer->arena, TPEF_TIMING_SYMBOL "%s", *fact), 0,
                   TPEF_SYMBOL_UNTYPED, NULL_ID);
    StringArray rows = debug_info_format(writer->arena, &program->debug);
    ARRAY_EACH (row, rows)
        put_symbol(writer, arena_format(writer->arena, TPEF_DEBUG_SYMBOL "%s", *row), 0, TPEF_SYMBOL_UNTYPED,
                   NULL_ID);
    const StackBounds *stack = &program->stack;
    if (stack->is_known)
        put_symbol(writer,
                   arena_format(writer->arena, TPEF_STACK_SYMBOL " %s %u %" PRIu64,
                                writer->machine->files.items[stack->file].name, stack->index,
                                stack->lowest_address),
                   0, TPEF_SYMBOL_UNTYPED, NULL_ID);
}

static SectionDraft table(uint32_t type, const Text *body, uint32_t entry_bytes, uint32_t link, uint32_t info)
{
    return (SectionDraft){.type = type,
                          .link = link,
                          .info = info,
                          .entry_bytes = entry_bytes,
                          .size_bytes = body->length,
                          .body = text_string(body)};
}

static void draft_data(Writer *writer)
{
    const Program *program = writer->program;
    uint32_t type = writer->machine->little_endian ? TPEF_SECTION_LITTLE_DATA : TPEF_SECTION_BIG_DATA;
    ARRAY_EACH (section, program->data) {
        uint32_t mau_bytes = space_mau_bytes(&writer->machine->spaces.items[section->space]);
        SectionDraft draft = {.type = section->bytes ? type : TPEF_SECTION_UNINITIALISED,
                              .flags = section->bytes ? 0 : TPEF_FLAG_NO_BODY,
                              .space = section->space + 1,
                              .entry_bytes = mau_bytes,
                              .address = section->address,
                              .size_bytes = section->size_maus * mau_bytes,
                              .body = section->bytes};
        ARRAY_PUSH(writer->arena, writer->sections, draft);
    }
    for (uint32_t i = 0; i < program->data.count; i++) {
        const AddressSpace *space = &writer->machine->spaces.items[program->data.items[i].space];
        Text body = {.arena = writer->arena};
        ARRAY_EACH (relocation, program->data.items[i].relocations)
            if ((uint64_t)relocation->size_maus * space->mau_bits <= UINT8_MAX)
                put_relocation(&body, relocation->offset_maus * space_mau_bytes(space), relocation->space,
                               relocation->size_maus * space->mau_bits);
        if (body.length)
            ARRAY_PUSH(
                writer->arena, writer->sections,
                table(TPEF_SECTION_RELOCATIONS, &body, TPEF_RELOCATION_BYTES, SYMBOLS_ID, FIRST_DATA_ID + i));
    }
}

static void draft_sections(Writer *writer)
{
    SectionDraft fixed[FIRST_DATA_ID] = {
        [NULL_ID] = {.type = TPEF_SECTION_NULL, .flags = TPEF_FLAG_NO_BODY},
        [STRINGS_ID] = table(TPEF_SECTION_STRINGS, &writer->strings, 1, NULL_ID, NULL_ID),
        [SPACES_ID] = table(TPEF_SECTION_SPACES, &writer->spaces, TPEF_SPACE_BYTES, STRINGS_ID, NULL_ID),
        [RESOURCES_ID] =
            table(TPEF_SECTION_RESOURCES, &writer->resources, TPEF_RESOURCE_BYTES, STRINGS_ID, NULL_ID),
        [SYMBOLS_ID] = table(TPEF_SECTION_SYMBOLS, &writer->symbols, TPEF_SYMBOL_BYTES, STRINGS_ID, NULL_ID),
        [CODE_ID] = table(TPEF_SECTION_CODE, &writer->code, 0, RESOURCES_ID, NULL_ID),
        [CODE_RELOCATIONS_ID] = table(TPEF_SECTION_RELOCATIONS, &writer->code_relocations,
                                      TPEF_RELOCATION_BYTES, SYMBOLS_ID, CODE_ID),
    };
    fixed[CODE_ID].flags = TPEF_FLAG_VARIABLE_ENTRIES;
    fixed[CODE_ID].space = machine_code_space(writer->machine) + 1;
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        ARRAY_PUSH(writer->arena, writer->sections, fixed[i]);
    draft_data(writer);
}

static bool check_limits(const Writer *writer, Diagnostics *diagnostics)
{
    if (writer->sections.count > UINT16_MAX || writer->port_count > UINT16_MAX)
        return diagnostics_error(diagnostics, NOWHERE,
                                 "a TPEF file holds at most %d sections, and as many names of ports",
                                 UINT16_MAX);
    ARRAY_EACH (section, writer->program->data)
        if (section->address + section->size_maus - 1 > UINT32_MAX ||
            section->size_maus * space_mau_bytes(&writer->machine->spaces.items[section->space]) > UINT32_MAX)
            return diagnostics_error(diagnostics, NOWHERE,
                                     "the data at address %" PRIu64 " reaches beyond the 32-bit "
                                     "addresses and sizes of TPEF; place it lower",
                                     section->address);
    return true;
}

static void put_file(const Writer *writer, Text *file)
{
    text_append_bytes(file, TPEF_MAGIC, sizeof TPEF_MAGIC);
    put(file, 2 << 24 | '\n' << 16 | TPEF_ARCHITECTURE << 8 | TPEF_FILE_PARALLEL, 4);
    put(file, TPEF_HEADER_BYTES, 4);
    put(file, TPEF_HEADER_BYTES << 16 | TPEF_SECTION_HEADER_BYTES, 4);
    put(file, writer->sections.count, 2);
    put(file, TPEF_HEADER_BYTES + STRINGS_ID * TPEF_SECTION_HEADER_BYTES, 4);
    uint64_t offset = TPEF_HEADER_BYTES + writer->sections.count * TPEF_SECTION_HEADER_BYTES;
    for (uint32_t id = 0; id < writer->sections.count; id++) {
        const SectionDraft *section = &writer->sections.items[id];
        put(file, section->type << 8 | section->flags, 6);
        put(file, section->address, 4);
        put(file, section->body ? offset : 0, 4);
        put(file, section->size_bytes, 4);
        put(file, id << 16 | section->space << 8, 4);
        put(file, section->link, 2);
        put(file, section->info << 16, 4);
        put(file, section->entry_bytes, 4);
        offset += section->body ? section->size_bytes : 0;
    }
    ARRAY_EACH (section, writer->sections)
        if (section->body)
            text_append_bytes(file, section->body, section->size_bytes);
}

bool tpef_format(const Program *program, Text *bytes, Diagnostics *diagnostics)
{
    Arena *arena = arena_create();
    const Text empty = {.arena = arena};
    const Map unfilled = {.arena = arena};
    Writer writer = {
        .arena = arena, .program = program_canonical(arena, program), .machine = program->machine};
    writer.strings = writer.spaces = writer.resources = writer.symbols = writer.code =
        writer.code_relocations = empty;
    writer.string_offsets = writer.port_ids = writer.terminal_ids = unfilled;
    put_machine(&writer);
    ARRAY_EACH (instruction, program->instructions)
        put_instruction(&writer, instruction);
    put_symbols(&writer);
    draft_sections(&writer);
    bool fits = check_limits(&writer, diagnostics);
    if (fits)
        put_file(&writer, bytes);
    arena_destroy(arena);
    return fits;
}

bool tpef_save(const Program *program, const char *path, Diagnostics *diagnostics)
{
    Text file = {.arena = arena_create()};
    bool is_saved =
        tpef_format(program, &file, diagnostics) && file_write(path, file.bytes, file.length, diagnostics);
    arena_destroy(file.arena);
    return is_saved;
}
