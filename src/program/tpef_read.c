#include "program/canonical.h"
#include "program/checker.h"
#include "program/timing.h"
#include "program/tpef.h"
#include "program/tpef_layout.h"
#include "program/tpef_reader.h"
#include "support/file.h"

#include <stdlib.h>
#include <string.h>

void tpef_refuse_corrupt(TpefReader *reader, const char *what)
{
    TPEF_REFUSE(reader, "this TPEF file is cut or corrupt: %s; build it again", what);
}

void tpef_refuse_mismatch(TpefReader *reader, const char *what)
{
    TPEF_REFUSE(reader, "this program was not built for %s: %s; build it again for that machine",
                reader->program->machine->path, what);
}

const uint8_t *tpef_take_bytes(TpefCursor *cursor, size_t count)
{
    if ((size_t)(cursor->end - cursor->next) < count)
        tpef_refuse_corrupt(cursor->reader, "it ends in the middle of a header or record");
    cursor->next += count;
    return cursor->next - count;
}

uint64_t tpef_take(TpefCursor *cursor, size_t count)
{
    const uint8_t *bytes = tpef_take_bytes(cursor, count);
    uint64_t number = 0;
    while (count--)
        number = number << 8 | *bytes++;
    return number;
}

static TpefCursor cursor_at(TpefReader *reader, uint64_t offset)
{
    if (offset > reader->length)
        tpef_refuse_corrupt(reader, "a section header lies beyond its end");
    return (TpefCursor){reader, reader->bytes + offset, reader->bytes + reader->length};
}

static bool is_known_type(uint32_t type)
{
    return type <= TPEF_SECTION_LINES || type == TPEF_SECTION_SPACES || type == TPEF_SECTION_RESOURCES ||
           (type >= TPEF_SECTION_CODE && type <= TPEF_SECTION_LITTLE_DATA);
}

static TpefSection read_section_header(TpefCursor cursor)
{
    TpefReader *reader = cursor.reader;
    TpefSection section = {.data = NO_ID};
    tpef_take(&cursor, 4);
    section.type = (uint8_t)tpef_take(&cursor, 1);
    section.flags = (uint8_t)tpef_take(&cursor, 1);
    bool has_body = !(section.flags & TPEF_FLAG_NO_BODY);
    section.address = (uint32_t)tpef_take(&cursor, 4);
    uint64_t offset = tpef_take(&cursor, 4);
    section.size_bytes = (uint32_t)tpef_take(&cursor, 4);
    section.id = (uint16_t)tpef_take(&cursor, 2);
    section.space = (uint8_t)(tpef_take(&cursor, 2) >> 8);
    section.link = (uint16_t)tpef_take(&cursor, 2);
    section.info = (uint16_t)(tpef_take(&cursor, 4) >> 16);
    section.entry_bytes = (uint32_t)tpef_take(&cursor, 4);
    if (!is_known_type(section.type))
        tpef_refuse_corrupt(reader,
                            arena_format(reader->scratch, "no section has the type 0x%02x", section.type));
    if (section.type == TPEF_SECTION_UNINITIALISED)
        return section;
    if (!has_body)
        offset = section.size_bytes = 0;
    if (offset + section.size_bytes > reader->length)
        tpef_refuse_corrupt(reader,
                            arena_format(reader->scratch, "a section of %u bytes reaches beyond its end",
                                         section.size_bytes));
    section.body = reader->bytes + offset;
    return section;
}

void tpef_read_headers(TpefReader *reader)
{
    if (reader->length < sizeof TPEF_MAGIC || memcmp(reader->bytes, TPEF_MAGIC, sizeof TPEF_MAGIC) != 0)
        TPEF_REFUSE(reader, "%s; make one with ttacc or 'tta as'", "this is not a TPEF file");
    TpefCursor cursor = cursor_at(reader, sizeof TPEF_MAGIC);
    reader->version = (uint32_t)tpef_take(&cursor, 1);
    if (reader->version != 1 && reader->version != 2)
        TPEF_REFUSE(reader, "this file has TPEF version %u; only 1 and 2 can be read", reader->version);
    uint8_t file_type = (uint8_t)tpef_take(&cursor, 3);
    if (file_type >= 4 && file_type <= 6)
        TPEF_REFUSE(reader, "%s; compile it for the machine", "this TPEF file holds unscheduled code");
    uint64_t offset = tpef_take(&cursor, 4), body_bytes = 0;
    uint16_t step = (uint16_t)tpef_take(&cursor, 4);
    for (uint64_t count = tpef_take(&cursor, 2); count--; offset += step) {
        TpefSection section = read_section_header(cursor_at(reader, offset));
        body_bytes += section.body ? section.size_bytes : 0;
        if (body_bytes > reader->length || map_get_number(&reader->section_positions, section.id) != NO_ID)
            tpef_refuse_corrupt(reader, "two sections overlap or have the same id");
        map_put_number(&reader->section_positions, section.id, reader->sections.count);
        ARRAY_PUSH(reader->scratch, reader->sections, section);
    }
}

const TpefSection *tpef_section_by_id(TpefReader *reader, uint64_t id)
{
    uint32_t position = map_get_number(&reader->section_positions, id);
    if (position == NO_ID)
        tpef_refuse_corrupt(reader, "it refers to a section that is not there");
    return &reader->sections.items[position];
}

const TpefSection *tpef_only_section(TpefReader *reader, uint32_t type, const char *what)
{
    const TpefSection *found = NULL;
    uint32_t count = 0;
    ARRAY_EACH (section, reader->sections) {
        count += section->type == type;
        found = section->type == type ? section : found;
    }
    if (count != 1)
        tpef_refuse_corrupt(reader,
                            arena_format(reader->scratch, "it has %u sections of %s, not one", count, what));
    return found;
}

const char *tpef_take_name(TpefCursor *cursor, const TpefSection *section)
{
    TpefReader *reader = cursor->reader;
    const TpefSection *strings = tpef_section_by_id(reader, section->link);
    uint64_t offset = tpef_take(cursor, 4);
    if (strings->type != TPEF_SECTION_STRINGS || offset >= strings->size_bytes ||
        strings->body[strings->size_bytes - 1])
        tpef_refuse_corrupt(reader, "a name lies outside the string table");
    const char *name = (const char *)strings->body + offset;
    size_t length = strlen(name) + 1;
    if (length > reader->name_budget_bytes)
        tpef_refuse_corrupt(reader, "its names are many times as long as the file");
    reader->name_budget_bytes -= length;
    return name;
}

void tpef_read_entries(TpefReader *reader, const TpefSection *section, uint32_t least_bytes,
                       void (*read_entry)(TpefCursor *cursor, const TpefSection *section))
{
    if (!section->size_bytes)
        return;
    if (section->entry_bytes < least_bytes || section->size_bytes % section->entry_bytes ||
        section->size_bytes / section->entry_bytes > PROGRAM_ITEM_LIMIT)
        tpef_refuse_corrupt(reader, "a table has entries of the wrong size, or too many");
    for (uint32_t offset = 0; offset < section->size_bytes; offset += section->entry_bytes)
        read_entry(&(TpefCursor){reader, section->body + offset, section->body + section->size_bytes},
                   section);
}

/* A space that the machine lacks is a mismatch only if the program uses it. */
static void read_space(TpefCursor *cursor, const TpefSection *section)
{
    TpefReader *reader = cursor->reader;
    const Machine *machine = reader->program->machine;
    uint64_t id = tpef_take(cursor, 1), mau_bits = tpef_take(cursor, 3) >> 16;
    const char *name = tpef_take_name(cursor, section);
    SpaceId space = machine_find_space(machine, name);
    if (id == tpef_only_section(reader, TPEF_SECTION_CODE, "code")->space)
        space = machine_code_space(machine);
    reader->spaces[id] = space;
    ARRAY_EACH (user, reader->sections) {
        if (user->type <= TPEF_SECTION_CODE || user->space != id)
            continue;
        if (space == NO_ID || space == machine_code_space(machine))
            tpef_refuse_mismatch(
                reader,
                arena_format(reader->scratch, "it has data in '%.80s', which is no data space there", name));
        if (mau_bits != machine->spaces.items[space].mau_bits)
            tpef_refuse_mismatch(
                reader, arena_format(reader->scratch, "its space '%s' has MAUs of %u bits, not %u", name,
                                     (uint32_t)mau_bits, machine->spaces.items[space].mau_bits));
    }
}

static void read_resource(TpefCursor *cursor, const TpefSection *section)
{
    TpefReader *reader = cursor->reader;
    uint64_t id = tpef_take(cursor, 2), type = tpef_take(cursor, 1);
    const char *name = tpef_take_name(cursor, section);
    map_put_number(&reader->resources, type << 16 | id, reader->resource_names.count);
    ARRAY_PUSH(reader->scratch, reader->resource_names, name);
}

static int compare_data(const void *first, const void *second)
{
    const TpefSection *a = *(const TpefSection *const *)first, *b = *(const TpefSection *const *)second;
    return a->address != b->address ? (a->address > b->address) - (a->address < b->address) : a->id - b->id;
}

static void read_data_section(TpefReader *reader, TpefSection *section)
{
    Program *program = reader->program;
    const Machine *machine = program->machine;
    SpaceId space = reader->spaces[section->space];
    if (space == NO_ID)
        tpef_refuse_corrupt(reader, "a data section is in no address space");
    if (section->body && (section->type == TPEF_SECTION_LITTLE_DATA) != machine->little_endian)
        tpef_refuse_mismatch(reader,
                             machine->little_endian ? "its data is big-endian" : "its data is little-endian");
    uint32_t mau_bytes = space_mau_bytes(&machine->spaces.items[space]);
    if (section->size_bytes % mau_bytes)
        tpef_refuse_corrupt(reader, "a data section ends in the middle of a MAU");
    DataSection data = {
        .space = space, .address = section->address, .size_maus = section->size_bytes / mau_bytes};
    if (section->body)
        data.bytes = ARENA_COPY(reader->arena, section->body, section->size_bytes);
    section->data = program->data.count;
    ARRAY_PUSH(reader->arena, program->data, data);
}

static void read_data(TpefReader *reader)
{
    ARRAY(TpefSection *) sections = {0};
    ARRAY_EACH (section, reader->sections)
        if (section->type > TPEF_SECTION_CODE && section->size_bytes)
            ARRAY_PUSH(reader->scratch, sections, section);
    if (sections.count)
        qsort(sections.items, sections.count, sizeof *sections.items, compare_data);
    ARRAY_EACH (section, sections)
        read_data_section(reader, *section);
}

static void read_relocation(TpefCursor *cursor, const TpefSection *section)
{
    TpefReader *reader = cursor->reader;
    const TpefSection *patched = tpef_section_by_id(reader, section->info);
    uint64_t offset = tpef_take(cursor, 4);
    uint8_t type = (uint8_t)tpef_take(cursor, 5);
    SpaceId space = reader->spaces[tpef_take(cursor, 1)];
    uint64_t field_bits = tpef_take(cursor, 1);
    if (type != TPEF_RELOCATION_ADDRESS)
        tpef_refuse_corrupt(reader, "a relocation is not of a plain address");
    if (space == NO_ID)
        return;
    if (patched->type == TPEF_SECTION_CODE) {
        map_put_number(&reader->address_immediates, offset, space);
        return;
    }
    if (patched->data == NO_ID || !patched->body)
        tpef_refuse_corrupt(reader, "a relocation is in neither code nor initialised data");
    DataSection *data = &reader->program->data.items[patched->data];
    const AddressSpace *home = &reader->program->machine->spaces.items[data->space];
    DataRelocation relocation = {offset / space_mau_bytes(home), (uint32_t)(field_bits / home->mau_bits),
                                 space};
    if (!relocation.size_maus || relocation.offset_maus + relocation.size_maus > data->size_maus)
        tpef_refuse_corrupt(reader, "a relocation lies outside its section");
    ARRAY_PUSH(reader->arena, data->relocations, relocation);
}

static void read_stack_bounds(TpefReader *reader, const char *name)
{
    const char *fields = name + strlen(TPEF_STACK_SYMBOL " ");
    size_t length = strcspn(fields, " ");
    const Machine *machine = reader->program->machine;
    FileId file = machine_find_file(machine, arena_substring(reader->scratch, fields, length));
    char *end;
    uint64_t index = strtoull(fields + length, &end, 10);
    if (file == NO_ID || index >= machine->files.items[file].size)
        tpef_refuse_mismatch(reader, arena_format(reader->scratch,
                                                  "its stack pointer, in '%.*s', is no register there",
                                                  (int)length, fields));
    reader->program->stack = (StackBounds){true, file, (uint32_t)index, strtoull(end, NULL, 10)};
}

static void check_timing(TpefReader *reader, const char *fact)
{
    if (!reader->timing.count)
        reader->timing = timing_of_machine(reader->scratch, reader->program->machine);
    ARRAY_EACH (known, reader->timing)
        if (strcmp(*known, fact) == 0)
            return;
    tpef_refuse_mismatch(reader, arena_format(reader->scratch, "it was scheduled for one on which %s", fact));
}

static int compare_offsets(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static void read_symbol(TpefCursor *cursor, const TpefSection *section)
{
    TpefReader *reader = cursor->reader;
    Program *program = reader->program;
    const char *name = tpef_take_name(cursor, section);
    uint32_t value = (uint32_t)tpef_take(cursor, 4);
    uint8_t attributes = (uint8_t)tpef_take(cursor, 5), type = attributes & 0xf;
    uint16_t owner = (uint16_t)tpef_take(cursor, 3);
    Symbol symbol = {.is_global = attributes >= TPEF_SYMBOL_GLOBAL};
    if (type == TPEF_SYMBOL_CODE || type == TPEF_SYMBOL_PROCEDURE) {
        IdArray offsets = reader->instruction_offsets;
        const uint32_t *found = bsearch(&value, offsets.items, offsets.count, sizeof value, compare_offsets);
        if (!found)
            tpef_refuse_corrupt(reader, "a code symbol is not at an instruction");
        symbol.kind = type == TPEF_SYMBOL_CODE ? SYMBOL_CODE : SYMBOL_PROCEDURE;
        symbol.space = machine_code_space(program->machine);
        symbol.address = (uint64_t)(found - offsets.items);
    } else if (type == TPEF_SYMBOL_DATA) {
        const TpefSection *home = tpef_section_by_id(reader, owner);
        symbol.kind = SYMBOL_DATA;
        symbol.space = reader->spaces[home->space];
        if (home->type <= TPEF_SECTION_CODE || symbol.space == NO_ID || value > home->size_bytes)
            tpef_refuse_corrupt(reader, "a data symbol lies outside the data");
        symbol.address =
            (uint64_t)home->address + value / space_mau_bytes(&program->machine->spaces.items[symbol.space]);
    } else {
        if (strncmp(name, TPEF_STACK_SYMBOL " ", strlen(TPEF_STACK_SYMBOL " ")) == 0)
            read_stack_bounds(reader, name);
        if (strncmp(name, TPEF_TIMING_SYMBOL, strlen(TPEF_TIMING_SYMBOL)) == 0)
            check_timing(reader, name + strlen(TPEF_TIMING_SYMBOL));
        if (strncmp(name, TPEF_DEBUG_SYMBOL, strlen(TPEF_DEBUG_SYMBOL)) == 0 &&
            !debug_info_parse_row(reader->arena, &program->debug, name + strlen(TPEF_DEBUG_SYMBOL)))
            tpef_refuse_corrupt(reader, "a row of its debugging information is damaged");
        return;
    }
    symbol.name = arena_string(reader->arena, name);
    ARRAY_PUSH(reader->arena, program->symbols, symbol);
}

static void read_program(void *context)
{
    TpefReader *reader = context;
    tpef_read_headers(reader);
    const TpefSection *spaces = tpef_only_section(reader, TPEF_SECTION_SPACES, "address spaces");
    if (spaces->size_bytes > COUNT_OF(reader->spaces) * (uint64_t)spaces->entry_bytes)
        tpef_refuse_corrupt(reader, "it has more address spaces than ids");
    tpef_read_entries(reader, spaces, TPEF_SPACE_BYTES, read_space);
    tpef_read_entries(reader, tpef_only_section(reader, TPEF_SECTION_RESOURCES, "resources"),
                      TPEF_RESOURCE_BYTES, read_resource);
    read_data(reader);
    ARRAY_EACH (section, reader->sections)
        if (section->type == TPEF_SECTION_RELOCATIONS)
            tpef_read_entries(reader, section, TPEF_RELOCATION_BYTES, read_relocation);
    tpef_read_code(reader, tpef_only_section(reader, TPEF_SECTION_CODE, "code"));
    ARRAY_EACH (section, reader->sections)
        if (section->type == TPEF_SECTION_SYMBOLS)
            tpef_read_entries(reader, section, TPEF_SYMBOL_BYTES, read_symbol);
    if (!debug_info_is_whole(&reader->program->debug))
        tpef_refuse_corrupt(reader, "its debugging information lacks a row");
    symbols_normalise(reader->program);
    const char *problem = program_check_data(reader->scratch, reader->program);
    if (problem)
        tpef_refuse_mismatch(reader, problem);
}

TpefReader tpef_reader_create(Arena *scratch, const char *path, const void *bytes, size_t length,
                              Diagnostics *diagnostics)
{
    return (TpefReader){.scratch = scratch,
                        .refusal.diagnostics = diagnostics,
                        .path = path,
                        .bytes = bytes,
                        .length = length,
                        .name_budget_bytes = 2 * length + (1 << 20),
                        .section_positions.arena = scratch,
                        .resources.arena = scratch,
                        .address_immediates.arena = scratch};
}

Program *tpef_parse(Arena *arena, const Machine *machine, const char *path, const void *bytes, size_t length,
                    Diagnostics *diagnostics)
{
    Arena *scratch = arena_create();
    TpefReader reader = tpef_reader_create(scratch, path, bytes, length, diagnostics);
    reader.arena = arena;
    reader.program = ARENA_NEW(arena, Program, 1);
    reader.program->machine = machine;
    memset(reader.spaces, 0xff, sizeof reader.spaces);
    bool is_valid = refusal_try(&reader.refusal, read_program, &reader);
    arena_destroy(scratch);
    return is_valid ? reader.program : NULL;
}

Program *tpef_load(Arena *arena, const Machine *machine, const char *path, Diagnostics *diagnostics)
{
    Text file = {.arena = arena_create()};
    Program *program = file_read(path, &file, diagnostics)
                           ? tpef_parse(arena, machine, path, text_string(&file), file.length, diagnostics)
                           : NULL;
    arena_destroy(file.arena);
    return program;
}
