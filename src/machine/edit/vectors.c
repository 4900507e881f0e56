/* The edits that give a machine a vector side: a whole one, or what a new unit cannot do without. */
#include "machine/edit/verbs.h"
#include "machine/vector.h"
#include "support/bits.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { BUS_COUNT = 3, IMMEDIATE_BITS = 8, LEAST_REGISTERS = 4 };

static const struct {
    const char *group, *name;
} units[VECTOR_UNIT_COUNT] = {
    [VECTOR_UNIT_ALU] = {"valu", "VALU"},
    [VECTOR_UNIT_MUL] = {"vmul", "VMUL"},
    [VECTOR_UNIT_FPU] = {"vfpu", "VFPU"},
    [VECTOR_UNIT_LSU] = {"vlsu", "VLSU"},
};

/* 0 unless it is a size that vectors have. */
static uint32_t read_bits(const char *text)
{
    char *end;
    unsigned long bits = strtoul(text, &end, 10);
    bool is_valid =
        !*end && bits >= VECTOR_LEAST_BITS && bits <= VECTOR_MOST_BITS && __builtin_popcountl(bits) == 1;
    return is_valid ? (uint32_t)bits : 0;
}

StringArray vectors_group(const Edit *edit, const char *name)
{
    enum { STEM_LENGTH = 4 };
    for (VectorUnit unit = 0; unit < VECTOR_UNIT_COUNT; unit++)
        if (strncasecmp(name, units[unit].group, STEM_LENGTH) == 0 && read_bits(name + STEM_LENGTH))
            return vector_unit_operations(edit->arena, unit, read_bits(name + STEM_LENGTH),
                                          edit->base->word_bits);
    return (StringArray){0};
}

xmlNode *vectors_add_bus(const Edit *edit, uint32_t bits)
{
    xmlNode *bus = tree_add_copy(edit->arena, edit->root, tree_child(edit->root, "bus"));
    tree_rename(bus, edit_fresh_name(edit, edit->root, "V", 0));
    tree_set_number(edit->arena, bus, "width", bits);
    xmlNode *immediate = tree_child(bus, "short-immediate");
    tree_set(edit->arena, immediate, "extension", "sign");
    tree_set_number(edit->arena, immediate, "width", IMMEDIATE_BITS);
    return bus;
}

static bool apply(const Edit *edit, EditVerb *verb, const char *names, const char *settings)
{
    Edit part = *edit;
    part.names = edit_split(edit->arena, names, " ");
    part.settings = edit_split(edit->arena, settings, " ");
    return verb(&part);
}

bool edit_add_vectors(const Edit *edit)
{
    uint32_t bits = read_bits(edit->names.items[0]);
    if (!bits)
        return edit_error(edit, "a vector has a power of two from %d to %d bits", VECTOR_LEAST_BITS,
                          VECTOR_MOST_BITS);
    if (!tree_child(edit->root, "bus"))
        return edit_error(edit, "the machine has no bus for scalars; use add-bus first");
    if (bits > edit->base->word_bits) {
        Text settings = {.arena = edit->arena};
        text_format(&settings, "width=%u reads=%s size=%s buses=", bits, edit_setting(edit, "reads", "2"),
                    edit_setting(edit, "size", "16"));
        for (uint32_t count = 0; count < edit_number(edit, "bus-count", BUS_COUNT); count++)
            text_format(&settings, "%s,", tree_name(edit->arena, vectors_add_bus(edit, bits)));
        if (!apply(edit, edit_add_file, "VRF", text_string(&settings)))
            return false;
    }
    bool has_units = strcmp(edit_setting(edit, "units", "yes"), "yes") == 0;
    for (VectorUnit unit = 0; has_units && unit < VECTOR_UNIT_COUNT; unit++)
        if (vector_unit_operations(edit->arena, unit, bits, edit->base->word_bits).count &&
            !apply(edit, edit_add_unit,
                   arena_format(edit->arena, "%s %s%u", units[unit].name, units[unit].group, bits), ""))
            return false;
    return true;
}

/* Of the registers that its vectors need; 0 if it has none that are wider than the word. */
static uint32_t register_bits(const Machine *machine, const Operation *operation)
{
    uint32_t bits = 0;
    for (uint32_t index = 0; index < operation->input_count + operation->output_count; index++)
        if (operand_is_wide(machine, operation, index))
            bits = MAX(bits, 1u << bits_length(operation->operands[index].width_bits - 1));
    return bits;
}

static bool is_new(const Machine *base, const Unit *unit, const Operation *operation)
{
    UnitId old = machine_find_unit(base, unit->name);
    return old == NO_ID ||
           !unit_find_operation(&base->units.items[old], machine_find_operation(base, operation->name));
}

static bool has_access(const Machine *machine, uint32_t flag, uint32_t bits)
{
    ARRAY_EACH (unit, machine->units)
        ARRAY_EACH (implemented, unit->operations) {
            const Operation *operation = &machine->operations.items[implemented->operation];
            if (operation->flags & flag && 8 * operation->access_maus == bits &&
                operation_is_vector(operation))
                return true;
        }
    return false;
}

static bool has_file(const Machine *machine, uint32_t bits)
{
    ARRAY_EACH (file, machine->files)
        if (!file->is_immediate_unit && file->width_bits >= bits && file->size >= LEAST_REGISTERS)
            return true;
    return false;
}

/* On all buses that are wider than the word, so that it serves narrower vector units too. */
static bool add_vector_file(const Edit *edit, uint32_t bits, Text *note)
{
    Text settings = {.arena = edit->arena};
    text_format(&settings, "width=%u reads=2 buses=", bits);
    TREE_EACH (bus, edit->root, "bus")
        if (tree_number(edit->arena, bus, "width") > edit->base->word_bits)
            text_format(&settings, "%s,", tree_name(edit->arena, bus));
    const char *name = edit_fresh_name(edit, edit->root, "VRF", bits);
    text_format(note, " and the register file %s", name);
    return apply(edit, edit_add_file, name, text_string(&settings));
}

bool vectors_complete(const Edit *edit, const Machine *edited, bool *has_added)
{
    uint32_t bits = 0;
    const Unit *needy = NULL;
    ARRAY_EACH (unit, edited->units)
        ARRAY_EACH (implemented, unit->operations) {
            const Operation *operation = &edited->operations.items[implemented->operation];
            bits = MAX(bits, register_bits(edited, operation));
            if (register_bits(edited, operation) && !operation->access_maus &&
                is_new(edit->base, unit, operation))
                needy = unit;
        }
    bool loads = has_access(edited, OPERATION_READS_MEMORY, bits),
         stores = has_access(edited, OPERATION_WRITES_MEMORY, bits);
    SpaceId space = machine_data_space(edited, 0);
    *has_added = needy && !loads && !stores && bits <= VECTOR_MOST_BITS && space != NO_ID &&
                 edited->spaces.items[space].mau_bits == 8;
    if (!*has_added)
        return true;
    Text note = {.arena = edit->arena};
    const char *name = edit_fresh_name(edit, edit->root, "VLSU", bits);
    text_format(&note, "the unit %s", name);
    if (!apply(edit, edit_add_unit, arena_format(edit->arena, "%s vlsu%u", name, bits),
               arena_format(edit->arena, "space=%s", edited->spaces.items[space].name)))
        return false;
    if (tree_count(edit->root, "bus") > edited->buses.count)
        text_format(&note, " and a bus");
    if (!has_file(edited, bits) && !add_vector_file(edit, bits, &note))
        return false;
    diagnostics_add(
        edit->diagnostics, SEVERITY_NOTE, NOWHERE,
        "the machine could neither load nor store the vectors of unit %s, so it also got %s, of %u "
        "bits; a later edit can change or remove that",
        needy->name, text_string(&note), bits);
    return true;
}
