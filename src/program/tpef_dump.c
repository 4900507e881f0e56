#include "program/tpef_dump.h"

#include "program/tpef_layout.h"
#include "program/tpef_reader.h"
#include "support/bits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOVE_BYTES = 15, IMMEDIATE_KEY_BYTES = 2, ANNOTATION_ID_BYTES = 3 };

typedef struct {
    uint8_t id, mau_bits, alignment, word_size;
} DumpedSpace;

typedef struct {
    TpefReader reader; /* first, so that an entry's reader finds the rest */
    TpefParts parts;
    Text *text;
    ARRAY(DumpedSpace) spaces;
    Map record_numbers; /* by offset in the code section */
    uint32_t instruction_count;
    StringArray rows; /* of the table that is being made */
} Dump;

static const char *const section_types[UINT8_MAX + 1] = {
    [TPEF_SECTION_NULL] = "NULL",           [TPEF_SECTION_STRINGS] = "STRTAB",
    [TPEF_SECTION_SYMBOLS] = "SYMTAB",      [TPEF_SECTION_DEBUG] = "DEBUG",
    [TPEF_SECTION_RELOCATIONS] = "RELOC",   [TPEF_SECTION_LINES] = "LINENO",
    [TPEF_SECTION_SPACES] = "ADDRSP",       [TPEF_SECTION_RESOURCES] = "MR",
    [TPEF_SECTION_CODE] = "CODE",           [TPEF_SECTION_BIG_DATA] = "DATA",
    [TPEF_SECTION_UNINITIALISED] = "UDATA", [TPEF_SECTION_LITTLE_DATA] = "LEDATA"};

static const char *named_code(Dump *dump, const char *name, uint32_t code)
{
    return arena_format(dump->reader.scratch, "%s (0x%02x)", name ? name : "UNKNOWN", code);
}

#define ADD_ROW(dump, ...)                                                                                   \
    ARRAY_PUSH((dump)->reader.scratch, (dump)->rows, arena_format((dump)->reader.scratch, __VA_ARGS__))

static int compare_rows(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* The first row is the heading. */
static void print_rows(Dump *dump)
{
    if (dump->parts.is_logical)
        qsort((void *)(dump->rows.items + 1), dump->rows.count - 1, sizeof(const char *), compare_rows);
    for (uint32_t i = 0; i < dump->rows.count; i++) {
        if (!dump->parts.is_logical)
            text_format(dump->text, "%-6s", i ? arena_format(dump->reader.scratch, "%u:", i - 1) : "index");
        text_format(dump->text, "%s\n", dump->rows.items[i]);
    }
    dump->rows.count = 0;
}

static void read_space(TpefCursor *cursor, const TpefSection *section)
{
    (void)section;
    Dump *dump = (Dump *)cursor->reader;
    const uint8_t *bytes = tpef_take_bytes(cursor, sizeof(DumpedSpace));
    ARRAY_PUSH(dump->reader.scratch, dump->spaces, (DumpedSpace){bytes[0], bytes[1], bytes[2], bytes[3]});
}

static void count_records(Dump *dump, const TpefSection *code)
{
    TpefCursor cursor = {&dump->reader, code->body, code->body + code->size_bytes};
    while (cursor.next < cursor.end) {
        map_put_number(&dump->record_numbers, cursor.next - code->body, dump->record_numbers.count);
        uint64_t attributes = tpef_take(&cursor, 1);
        tpef_take_bytes(&cursor, attributes & TPEF_RECORD_IMMEDIATE
                                     ? IMMEDIATE_KEY_BYTES + (attributes >> TPEF_RECORD_SIZE_SHIFT)
                                     : MOVE_BYTES);
        for (bool has_more = attributes & TPEF_RECORD_ANNOTATED; has_more;) {
            uint64_t length = tpef_take(&cursor, 1);
            has_more = length & TPEF_ANNOTATION_CONTINUES;
            tpef_take_bytes(&cursor, ANNOTATION_ID_BYTES + (length & ~TPEF_ANNOTATION_CONTINUES));
        }
        dump->instruction_count += (attributes & TPEF_RECORD_LAST) != 0;
    }
}

static const DumpedSpace *find_space(Dump *dump, uint64_t id)
{
    ARRAY_EACH (space, dump->spaces)
        if (space->id == id)
            return space;
    tpef_refuse_corrupt(&dump->reader, "a section or a relocation is in no address space");
}

static const char *space_label(Dump *dump, uint64_t id)
{
    const DumpedSpace *space = find_space(dump, id);
    return id ? arena_format(dump->reader.scratch, "%td:%ubit:%u:%u", space - dump->spaces.items,
                             space->mau_bits, space->alignment, space->word_size)
              : "undefined";
}

static uint32_t mau_bytes(Dump *dump, const TpefSection *section)
{
    return MAX(1, (find_space(dump, section->space)->mau_bits + 7) / 8);
}

static uint32_t to_maus(Dump *dump, const TpefSection *section, uint32_t size_bytes)
{
    return size_bytes / mau_bytes(dump, section);
}

static const char *section_label(Dump *dump, uint64_t id)
{
    const TpefSection *section = tpef_section_by_id(&dump->reader, id);
    if (dump->parts.is_logical)
        return section_types[section->type];
    return arena_format(dump->reader.scratch, "%s:%td", section_types[section->type],
                        section - dump->reader.sections.items);
}

static const char *section_size(Dump *dump, const TpefSection *section)
{
    Arena *arena = dump->reader.scratch;
    if (section->type == TPEF_SECTION_STRINGS)
        return arena_format(arena, "%u B", section->size_bytes);
    if (section->type > TPEF_SECTION_CODE)
        return arena_format(arena, "%u U", to_maus(dump, section, section->size_bytes));
    return arena_format(arena, "%u E",
                        section->type == TPEF_SECTION_CODE
                            ? dump->record_numbers.count
                            : section->size_bytes / MAX(1U, section->entry_bytes));
}

static void print_sections(Dump *dump)
{
    static const char row[] = "%15s%12s%17s%9s%12s%15s";
    Arena *arena = dump->reader.scratch;
    ADD_ROW(dump, row, "type", "address", "address space", "flags", "link", "size(B/U/E)");
    ARRAY_EACH (section, dump->reader.sections)
        ADD_ROW(dump, row, named_code(dump, section_types[section->type], section->type),
                arena_format(arena, "%u", section->address), space_label(dump, section->space),
                arena_format(arena, "0x%02x", section->flags), section_label(dump, section->link),
                section_size(dump, section));
    print_rows(dump);
    text_append(dump->text, "\nB counts bytes, U counts MAUs, and E counts entries.\n\n");
}

static void print_memory(Dump *dump)
{
    text_append(dump->text, "Minimum sizes for address spaces:\n\n");
    ARRAY_EACH (space, dump->spaces) {
        uint64_t end = 0;
        const char *contents = NULL;
        ARRAY_EACH (section, dump->reader.sections) {
            bool is_code = section->type == TPEF_SECTION_CODE;
            if (section->type < TPEF_SECTION_CODE || section->space != space->id)
                continue;
            contents = is_code ? "CODE" : "DATA";
            uint64_t size = is_code ? dump->instruction_count : to_maus(dump, section, section->size_bytes);
            end = MAX(end, section->address + size);
        }
        text_format(dump->text, "%td: ", space - dump->spaces.items);
        if (contents)
            text_format(dump->text, "%s: %" PRIu64 " MAU(s)\n", contents, end);
        else
            text_append(dump->text, "not used for data nor instructions.\n");
    }
    text_append(dump->text, "\n");
}

static const char symbol_row[] = "%17s%15s%10s%12s%15s\t%s", relocation_row[] = "%17s%6s%18s%18s%17s",
                  space_row[] = "%6s%10s%10s\t%s", resource_row[] = "%12s%17s\t%s";

static void add_symbol(TpefCursor *cursor, const TpefSection *section)
{
    enum { TYPE_COUNT = 16, BINDING_SHIFT = 4 };
    static const char *const types[TYPE_COUNT] = {"NOTYPE", "DATA", "CODE", "SECTION", "FILE", "PROCEDURE"};
    static const char *const bindings[TYPE_COUNT] = {"LOCAL", "GLOBAL", "WEAK"};
    Dump *dump = (Dump *)cursor->reader;
    Arena *arena = dump->reader.scratch;
    const char *name = tpef_take_name(cursor, section), *value = "NONE";
    uint32_t offset = (uint32_t)tpef_take(cursor, 4);
    uint8_t attributes = (uint8_t)tpef_take(cursor, 5), type = attributes % TYPE_COUNT;
    bool is_absolute = tpef_take(cursor, 1) & TPEF_SYMBOL_ABSOLUTE;
    uint64_t owner = tpef_take(cursor, 2);
    if (type == TPEF_SYMBOL_DATA)
        value = arena_format(arena, "%u U", to_maus(dump, tpef_section_by_id(&dump->reader, owner), offset));
    else if (type == TPEF_SYMBOL_CODE || type == TPEF_SYMBOL_PROCEDURE)
        value = arena_format(arena, "%u E", map_get_number(&dump->record_numbers, offset));
    ADD_ROW(dump, symbol_row, named_code(dump, types[type], type),
            named_code(dump, bindings[attributes >> BINDING_SHIFT], attributes >> BINDING_SHIFT),
            is_absolute ? "yes" : "no", section_label(dump, owner), value, name);
}

/* The address that a relocated immediate or field holds. */
static uint64_t relocated_value(Dump *dump, const TpefSection *patched, uint32_t offset, uint32_t field_bits)
{
    if (!patched->body || offset >= patched->size_bytes)
        tpef_refuse_corrupt(&dump->reader, "a relocation lies outside its section");
    TpefCursor cursor = {&dump->reader, patched->body + offset, patched->body + patched->size_bytes};
    if (patched->type == TPEF_SECTION_CODE) {
        uint64_t attributes = tpef_take(&cursor, 1);
        tpef_take_bytes(&cursor, IMMEDIATE_KEY_BYTES);
        return tpef_take(&cursor, attributes >> TPEF_RECORD_SIZE_SHIFT);
    }
    uint32_t mau_bits = MAX(1, find_space(dump, patched->space)->mau_bits), count = field_bits / mau_bits;
    uint64_t value = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t mau = tpef_take(&cursor, mau_bytes(dump, patched));
        uint32_t shift = mau_bits * (patched->type == TPEF_SECTION_LITTLE_DATA ? i : count - 1 - i);
        value |= shift < 64 ? mau << shift : 0;
    }
    return value;
}

static void add_relocation(TpefCursor *cursor, const TpefSection *section)
{
    Dump *dump = (Dump *)cursor->reader;
    Arena *arena = dump->reader.scratch;
    const TpefSection *patched = tpef_section_by_id(&dump->reader, section->info);
    uint32_t offset = (uint32_t)tpef_take(cursor, 4);
    uint8_t type = (uint8_t)tpef_take(cursor, 5);
    const char *space = space_label(dump, tpef_take(cursor, 1));
    uint32_t field_bits = (uint32_t)tpef_take(cursor, 1);
    ADD_ROW(dump, relocation_row, named_code(dump, type == TPEF_RELOCATION_ADDRESS ? "SELF" : NULL, type),
            arena_format(arena, "%u", field_bits),
            patched->type == TPEF_SECTION_CODE
                ? arena_format(arena, "%u E", map_get_number(&dump->record_numbers, offset))
                : arena_format(arena, "%u U", to_maus(dump, patched, offset)),
            arena_format(arena, "%" PRIu64 " A", relocated_value(dump, patched, offset, field_bits)), space);
}

static void add_space(TpefCursor *cursor, const TpefSection *section)
{
    Dump *dump = (Dump *)cursor->reader;
    Arena *arena = dump->reader.scratch;
    const DumpedSpace *space = find_space(dump, *tpef_take_bytes(cursor, sizeof(DumpedSpace)));
    const char *name = tpef_take_name(cursor, section);
    ADD_ROW(dump, space_row, arena_format(arena, "%u", space->mau_bits),
            arena_format(arena, "%u", space->alignment), arena_format(arena, "%u", space->word_size), name);
}

static void add_resource(TpefCursor *cursor, const TpefSection *section)
{
    static const char *const types[UINT8_MAX + 1] = {[TPEF_RESOURCE_BUS] = "BUS",
                                                     [TPEF_RESOURCE_UNIT] = "UNIT",
                                                     [TPEF_RESOURCE_REGISTER_FILE] = "RF",
                                                     [TPEF_RESOURCE_OPERAND] = "OP",
                                                     [TPEF_RESOURCE_IMMEDIATE_UNIT] = "IMM",
                                                     [TPEF_RESOURCE_SPECIAL_PORT] = "SR",
                                                     [TPEF_RESOURCE_PORT] = "PORT"};
    Dump *dump = (Dump *)cursor->reader;
    uint32_t id = (uint32_t)tpef_take(cursor, 2), type = (uint32_t)tpef_take(cursor, 1);
    const char *name = tpef_take_name(cursor, section);
    ADD_ROW(dump, resource_row, named_code(dump, types[type], type),
            dump->parts.is_logical ? "" : arena_format(dump->reader.scratch, "%u", id), name);
}

static void add_strings(Dump *dump, const TpefSection *section)
{
    for (size_t offset = 0, length; section->body && offset < section->size_bytes; offset += length + 1) {
        const char *string = (const char *)section->body + offset;
        length = strnlen(string, section->size_bytes - offset);
        ADD_ROW(dump, "\t%.*s", (int)length, string);
    }
}

static void print_data(Dump *dump, const TpefSection *section)
{
    enum { MAUS_A_LINE = 16 };
    uint32_t bytes = mau_bytes(dump, section), count = section->body ? section->size_bytes / bytes : 0;
    TpefCursor cursor = {&dump->reader, section->body, count ? section->body + section->size_bytes : NULL};
    for (uint32_t i = 0; i < count; i++) {
        if (i % MAUS_A_LINE == 0)
            text_format(dump->text, "%10" PRIu64 ":", (uint64_t)section->address + i);
        text_format(dump->text, " 0x%0*" PRIx64 "%s", 2 * (int)bytes, tpef_take(&cursor, bytes),
                    (i + 1) % MAUS_A_LINE && i + 1 < count ? "" : "\n");
    }
}

static void print_contents(Dump *dump, const TpefSection *section)
{
    TpefReader *reader = &dump->reader;
    switch (section->type) {
    case TPEF_SECTION_SYMBOLS:
        ADD_ROW(dump, symbol_row, "type", "binding", "absolute", "owner", "value", "name");
        tpef_read_entries(reader, section, TPEF_SYMBOL_BYTES, add_symbol);
        break;
    case TPEF_SECTION_RELOCATIONS:
        text_format(dump->text, "Relocations in %s\n", section_label(dump, section->info));
        ADD_ROW(dump, relocation_row, "type", "size", "location", "destination", "address space");
        tpef_read_entries(reader, section, TPEF_RELOCATION_BYTES, add_relocation);
        break;
    case TPEF_SECTION_SPACES:
        ADD_ROW(dump, space_row, "MAU", "alignment", "word size", "name");
        tpef_read_entries(reader, section, TPEF_SPACE_BYTES, add_space);
        break;
    case TPEF_SECTION_RESOURCES:
        ADD_ROW(dump, resource_row, "type", dump->parts.is_logical ? "" : "id", "name");
        tpef_read_entries(reader, section, TPEF_RESOURCE_BYTES, add_resource);
        break;
    case TPEF_SECTION_STRINGS:
        ADD_ROW(dump, "\tstring");
        add_strings(dump, section);
        break;
    case TPEF_SECTION_BIG_DATA:
    case TPEF_SECTION_LITTLE_DATA:
        print_data(dump, section);
        return;
    case TPEF_SECTION_CODE:
        TPEF_REFUSE(reader, "section %td is the code, which 'tta dis' prints",
                    section - reader->sections.items);
    default:
        text_format(dump->text, "%s has nothing to list.\n", section_label(dump, section->id));
        return;
    }
    print_rows(dump);
}

static void print_each(Dump *dump, uint32_t type)
{
    ARRAY_EACH (section, dump->reader.sections)
        if (section->type == type)
            print_contents(dump, section);
}

static void print_parts(void *context)
{
    Dump *dump = context;
    TpefReader *reader = &dump->reader;
    tpef_read_headers(reader);
    tpef_read_entries(reader, tpef_only_section(reader, TPEF_SECTION_SPACES, "address spaces"),
                      TPEF_SPACE_BYTES, read_space);
    if (dump->spaces.count > COUNT_OF(reader->spaces))
        tpef_refuse_corrupt(reader, "it has more address spaces than ids");
    count_records(dump, tpef_only_section(reader, TPEF_SECTION_CODE, "code"));
    if (dump->parts.header)
        text_format(dump->text, "%-20s%u\n%-20s%u\n\n", "Section count: ", reader->sections.count,
                    "TPEF version: ", reader->version);
    if (dump->parts.sections)
        print_sections(dump);
    if (dump->parts.memory)
        print_memory(dump);
    if (dump->parts.symbols)
        print_each(dump, TPEF_SECTION_SYMBOLS);
    if (dump->parts.relocations)
        print_each(dump, TPEF_SECTION_RELOCATIONS);
    ARRAY_EACH (index, dump->parts.contents) {
        if (*index >= reader->sections.count)
            TPEF_REFUSE(reader, "it has no section %u; -s lists them", *index);
        print_contents(dump, &reader->sections.items[*index]);
    }
}

bool tpef_dump(const char *path, const Text *file, TpefParts parts, Text *text, Diagnostics *diagnostics)
{
    Arena *scratch = arena_create();
    Dump dump = {.reader = tpef_reader_create(scratch, path, text_string(file), file->length, diagnostics),
                 .parts = parts,
                 .text = text,
                 .record_numbers.arena = scratch};
    bool is_valid = refusal_try(&dump.reader.refusal, print_parts, &dump);
    arena_destroy(scratch);
    return is_valid;
}
