#include "program/canonical.h"

#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define SORT(array, compare)                                                                                 \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

static int compare_sections(const void *first, const void *second)
{
    const DataSection *a = first, *b = second;
    return a->space != b->space ? COMPARE(a->space, b->space) : COMPARE(a->address, b->address);
}

static int compare_locations(const void *first, const void *second)
{
    const Symbol *a = first, *b = second;
    uint64_t a_space = a->kind == SYMBOL_DATA ? a->space + UINT64_C(1) : 0;
    uint64_t b_space = b->kind == SYMBOL_DATA ? b->space + UINT64_C(1) : 0;
    return a_space != b_space ? COMPARE(a_space, b_space) : COMPARE(a->address, b->address);
}

static int compare_names_first(const void *first, const void *second)
{
    const Symbol *a = first, *b = second;
    int order = compare_locations(a, b);
    if (!order)
        order = strcmp(a->name, b->name);
    return order ? order : COMPARE(a->kind, b->kind);
}

static int compare_kinds_first(const void *first, const void *second)
{
    const Symbol *a = first, *b = second;
    int order = compare_locations(a, b);
    if (!order)
        order = COMPARE(a->kind, b->kind);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_relocations(const void *first, const void *second)
{
    const DataRelocation *a = first, *b = second;
    if (a->offset_maus != b->offset_maus)
        return COMPARE(a->offset_maus, b->offset_maus);
    return a->size_maus != b->size_maus ? COMPARE(a->size_maus, b->size_maus) : COMPARE(a->space, b->space);
}

void symbols_normalise(Program *program)
{
    SORT(program->symbols, compare_names_first);
    uint32_t count = 0;
    ARRAY_EACH (symbol, program->symbols) {
        Symbol *last = count ? &program->symbols.items[count - 1] : NULL;
        if (last && compare_locations(last, symbol) == 0 && strcmp(last->name, symbol->name) == 0)
            last->is_global |= symbol->is_global;
        else
            program->symbols.items[count++] = *symbol;
    }
    program->symbols.count = count;
    SORT(program->symbols, compare_kinds_first);
}

static int compare_with_section(const void *key, const void *element)
{
    const DataSection *wanted = key, *section = element;
    int order = compare_sections(wanted, section);
    return wanted->space == section->space && order > 0 &&
                   wanted->address - section->address < section->size_maus
               ? 0
               : order;
}

uint32_t canonical_find_section(const Program *program, SpaceId space, uint64_t address)
{
    if (!program->data.count)
        return NO_ID;
    DataSection key = {.space = space, .address = address};
    const DataSection *found =
        bsearch(&key, program->data.items, program->data.count, sizeof key, compare_with_section);
    return found ? (uint32_t)(found - program->data.items) : NO_ID;
}

static bool holds_address(const Program *program, SpaceId space, uint64_t address)
{
    if (space == machine_code_space(program->machine))
        return address < program->instructions.count;
    return space != NO_ID && canonical_find_section(program, space, address) != NO_ID;
}

static Immediate canonical_immediate(const Program *program, Immediate value, uint32_t width_bits,
                                     bool sign_extends)
{
    uint64_t address = value.bits & bits_mask(width_bits);
    if (holds_address(program, value.space, address))
        return (Immediate){address, value.space};
    return (Immediate){bits_extend(value.bits, width_bits, sign_extends), NO_ID};
}

Immediate canonical_short_immediate(const Program *program, const Move *move)
{
    const Bus *bus = &program->machine->buses.items[move->bus];
    return canonical_immediate(program, move->source.immediate, bus->immediate_bits,
                               bus->immediate_sign_extends);
}

Immediate canonical_long_immediate(const Program *program, const LongImmediate *immediate)
{
    const RegisterFile *unit = &program->machine->files.items[immediate->file];
    return canonical_immediate(program, immediate->value, unit->width_bits, unit->sign_extends);
}

/* TPEF has no symbol outside a section, so one such as `_end` gets an uninitialised MAU to stand on. */
static void anchor_symbols(Arena *arena, Program *program)
{
    const Program unanchored = *program;
    const Machine *machine = program->machine;
    uint32_t count = 0;
    ARRAY_EACH (symbol, program->symbols) {
        SpaceId space = symbol->kind == SYMBOL_DATA ? symbol->space : machine_code_space(machine);
        if (!holds_address(&unanchored, space, symbol->address)) {
            const AddressSpace *bounds = &machine->spaces.items[space];
            if (space == machine_code_space(machine) || symbol->address < bounds->min_address ||
                symbol->address > bounds->max_address)
                continue;
            DataSection anchor = {.space = space, .address = symbol->address, .size_maus = 1};
            if (!program->data.count || compare_sections(&ARRAY_LAST(program->data), &anchor) != 0)
                ARRAY_PUSH(arena, program->data, anchor);
        }
        program->symbols.items[count++] = *symbol;
    }
    program->symbols.count = count;
    SORT(program->data, compare_sections);
}

static bool has_symbol_inside(const Program *program, const DataSection *section,
                              const DataRelocation *relocation)
{
    for (uint32_t i = 1; i < relocation->size_maus && program->symbols.count; i++) {
        Symbol key = {.kind = SYMBOL_DATA,
                      .space = section->space,
                      .address = section->address + relocation->offset_maus + i};
        if (bsearch(&key, program->symbols.items, program->symbols.count, sizeof key, compare_locations))
            return true;
    }
    return false;
}

static void select_relocations(Arena *arena, const Program *program, DataSection *section)
{
    section->relocations.items = ARENA_COPY(arena, section->relocations.items, section->relocations.count);
    SORT(section->relocations, compare_relocations);
    uint32_t count = 0;
    uint64_t free_offset = 0;
    ARRAY_EACH (relocation, section->relocations) {
        uint64_t address =
            section_read(program->machine, section, relocation->offset_maus, relocation->size_maus);
        if (relocation->offset_maus < free_offset || !holds_address(program, relocation->space, address) ||
            has_symbol_inside(program, section, relocation))
            continue;
        free_offset = relocation->offset_maus + relocation->size_maus;
        section->relocations.items[count++] = *relocation;
    }
    section->relocations.count = section->relocations.capacity = count;
}

const Program *program_canonical(Arena *arena, const Program *program)
{
    Program *canonical = ARENA_NEW(arena, Program, 1);
    *canonical = (Program){.machine = program->machine,
                           .instructions = program->instructions,
                           .stack = program->stack,
                           .debug = program->debug};
    ARRAY_EACH (section, program->data)
        if (section->size_maus)
            ARRAY_PUSH(arena, canonical->data, *section);
    SORT(canonical->data, compare_sections);
    ARRAY_EACH (symbol, program->symbols)
        if (*symbol->name)
            ARRAY_PUSH(arena, canonical->symbols, *symbol);
    symbols_normalise(canonical);
    anchor_symbols(arena, canonical);
    ARRAY_EACH (section, canonical->data)
        select_relocations(arena, canonical, section);
    return canonical;
}

static Annotation text_annotation(uint32_t id, const char *text)
{
    size_t length = strlen(text), kept = MIN(length, ANNOTATION_LIMIT_BYTES);
    return (Annotation){id, (uint32_t)kept, (const uint8_t *)text + length - kept};
}

AnnotationArray move_stored_annotations(Arena *arena, const Move *move)
{
    if (!move->place.file || !move->place.line)
        return move->annotations;
    AnnotationArray stored = {0};
    ARRAY_PUSH(arena, stored, text_annotation(ANNOTATION_SOURCE_FILE, move->place.file));
    ARRAY_PUSH(arena, stored,
               text_annotation(ANNOTATION_SOURCE_LINE, arena_format(arena, "%u", move->place.line)));
    ARRAY_EACH (annotation, move->annotations)
        ARRAY_PUSH(arena, stored, *annotation);
    return stored;
}

AnnotationArray annotations_copy(Arena *arena, const Annotation *annotations, uint32_t count)
{
    if (!count)
        return (AnnotationArray){0};
    AnnotationArray copy = {ARENA_COPY(arena, annotations, count), count, count};
    ARRAY_EACH (annotation, copy)
        annotation->bytes = ARENA_COPY(arena, annotation->bytes, annotation->length);
    return copy;
}

/* 0 unless it is a decimal number. */
static uint32_t line_of(const Annotation *annotation)
{
    uint32_t line = 0;
    for (uint32_t i = 0; i < annotation->length; i++) {
        if (annotation->bytes[i] < '0' || annotation->bytes[i] > '9' || i == 9)
            return 0;
        line = line * 10 + annotation->bytes[i] - '0';
    }
    return line;
}

void move_restore_annotations(Arena *arena, Move *move, AnnotationArray stored, const char **last_file)
{
    const Annotation *file = NULL, *line = NULL;
    ARRAY_EACH (annotation, stored) {
        if (!file && annotation->id == ANNOTATION_SOURCE_FILE &&
            !memchr(annotation->bytes, 0, annotation->length))
            file = annotation;
        if (!line && annotation->id == ANNOTATION_SOURCE_LINE && line_of(annotation))
            line = annotation;
    }
    if (!file || !line) {
        move->annotations = annotations_copy(arena, stored.items, stored.count);
        return;
    }
    if (!*last_file || strlen(*last_file) != file->length ||
        memcmp(*last_file, file->bytes, file->length) != 0)
        *last_file = arena_substring(arena, (const char *)file->bytes, file->length);
    move->place = (Place){*last_file, line_of(line)};
    uint32_t count = 0;
    ARRAY_EACH (annotation, stored)
        if (annotation != file && annotation != line)
            stored.items[count++] = *annotation;
    move->annotations = annotations_copy(arena, stored.items, count);
}
