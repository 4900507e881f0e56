#include "program/disassembly_labels.h"

#include "program/assembly_scanner.h"
#include "program/canonical.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

const Label *labels_at(const Labels *labels, Immediate location)
{
    uint32_t position =
        map_get(&labels->first, (uint64_t[]){location.bits, location.space}, 2 * sizeof(uint64_t));
    return position == NO_ID ? NULL : &labels->list.items[position];
}

const Label *labels_base(const Labels *labels, const Program *program, Immediate address)
{
    const Label *exact = labels_at(labels, address);
    if (exact || address.space == machine_code_space(program->machine))
        return exact;
    uint32_t low = 0, high = program->symbols.count;
    while (low < high) {
        const Symbol *middle = &program->symbols.items[(low + high) / 2];
        if (middle->kind != SYMBOL_DATA || middle->space < address.space ||
            (middle->space == address.space && middle->address < address.bits))
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    const DataSection *section =
        &program->data.items[canonical_find_section(program, address.space, address.bits)];
    const Label *before = low ? &labels->list.items[low - 1] : NULL;
    if (before && before->location.space == address.space && before->location.bits >= section->address)
        return before;
    return labels_at(labels, (Immediate){section->address, address.space});
}

static void add_label(Arena *arena, Labels *labels, const char *name, const Symbol *symbol,
                      Immediate location)
{
    /* Symbols are sorted and a helper stands alone, so labels of one location are neighbours. */
    if (labels_at(labels, location))
        ARRAY_LAST(labels->list).next = labels->list.count;
    else
        map_put(&labels->first, (uint64_t[]){location.bits, location.space}, 2 * sizeof(uint64_t),
                labels->list.count);
    ARRAY_PUSH(arena, labels->list, (Label){name, symbol, location, NO_ID});
}

static const char *spell(Arena *arena, const char *name)
{
    bool needs_prefix = isdigit((unsigned char)*name);
    char *spelling = arena_format(arena, "%s%.*s", needs_prefix ? "_" : "", ASSEMBLY_NAME_LIMIT / 2, name);
    for (char *letter = spelling; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    bool looks_like_helper = strncmp(spelling, ASSEMBLY_HELPER_LABEL, strlen(ASSEMBLY_HELPER_LABEL) - 1) == 0;
    return looks_like_helper ? arena_format(arena, "_%s", spelling) : spelling;
}

static void label_symbols(Arena *arena, const Program *program, Labels *labels)
{
    Map taken = {.arena = arena}; /* to the last suffix tried */
    ARRAY_EACH (symbol, program->symbols) {
        const char *stem = spell(arena, symbol->name), *name = stem;
        while (map_get_name(&taken, name) != NO_ID) {
            uint32_t suffix = map_get_name(&taken, stem) + 1;
            map_put_name(&taken, stem, suffix);
            name = arena_format(arena, "%s_%u", stem, suffix);
        }
        map_put_name(&taken, name, 1);
        SpaceId space = symbol->kind == SYMBOL_DATA ? symbol->space : machine_code_space(program->machine);
        add_label(arena, labels, name, symbol, (Immediate){symbol->address, space});
    }
}

static void provide_for(Arena *arena, const Program *program, Labels *labels, Immediate address)
{
    if (address.space == NO_ID || labels_base(labels, program, address))
        return;
    if (address.space == machine_code_space(program->machine)) {
        add_label(arena, labels, arena_format(arena, ASSEMBLY_HELPER_LABEL "%" PRIu64, address.bits), NULL,
                  address);
        return;
    }
    address.bits = program->data.items[canonical_find_section(program, address.space, address.bits)].address;
    add_label(arena, labels,
              arena_format(arena, ASSEMBLY_HELPER_LABEL "%u_%" PRIu64, address.space, address.bits), NULL,
              address);
}

Labels labels_create(Arena *arena, const Program *program)
{
    Labels labels = {.first.arena = arena};
    label_symbols(arena, program, &labels);
    ARRAY_EACH (instruction, program->instructions) {
        ARRAY_EACH (move, instruction->moves)
            if (move->source.kind == TERMINAL_IMMEDIATE)
                provide_for(arena, program, &labels, canonical_short_immediate(program, move));
        ARRAY_EACH (immediate, instruction->long_immediates)
            provide_for(arena, program, &labels, canonical_long_immediate(program, immediate));
    }
    ARRAY_EACH (section, program->data) {
        ARRAY_EACH (relocation, section->relocations) {
            uint64_t address =
                section_read(program->machine, section, relocation->offset_maus, relocation->size_maus);
            provide_for(arena, program, &labels, (Immediate){address, relocation->space});
        }
    }
    return labels;
}
