/* The widths and places of an encoding's fields. */
#include "program/image/encoding.h"

#include "support/bits.h"

#include <stdlib.h>

Encoding *encoding_create(Arena *arena, const Machine *machine)
{
    Encoding *encoding = ARENA_NEW(arena, Encoding, 1);
    *encoding = (Encoding){.machine = machine,
                           .template_codes = ids_unset(arena, machine->templates.count),
                           .slots = ARENA_NEW(arena, MoveSlot, machine->buses.count),
                           .immediate_slots = ARENA_NEW(arena, Field, machine->immediate_slots.count)};
    return encoding;
}

void socket_table_measure(SocketTable *table)
{
    uint32_t widest = 0;
    ARRAY_EACH (entry, table->codes)
        widest = MAX(widest, entry->code.length_bits + entry->index_bits);
    table->width_bits = widest + table->extra_bits;
}

static uint32_t measure_choices(ChoiceField *choices)
{
    uint32_t widest = 0;
    ARRAY_EACH (choice, choices->choices)
        widest = MAX(widest, choice->id.length_bits + choice->payload_bits);
    return choices->field.width_bits = widest + choices->field.extra_bits;
}

void move_slot_measure(MoveSlot *slot)
{
    uint32_t guard_bits = 0;
    ARRAY_EACH (guard, slot->guards)
        guard_bits = MAX(guard_bits, bits_length(guard->value));
    slot->guard_field.width_bits = guard_bits + slot->guard_field.extra_bits;
    slot->field.width_bits =
        slot->guard_field.width_bits + measure_choices(&slot->source) + measure_choices(&slot->destination);
}

/* Absent fields come first, whatever their rank. */
static int compare_ranks(const void *first, const void *second)
{
    const Field *a = *(const Field *const *)first, *b = *(const Field *const *)second;
    uint64_t a_key = a->width_bits ? a->rank + UINT64_C(1) : 0,
             b_key = b->width_bits ? b->rank + UINT64_C(1) : 0;
    return (a_key > b_key) - (a_key < b_key);
}

/* Returns false if two have one rank. */
static bool place_siblings(Field **fields, uint32_t count, uint32_t offset_bits)
{
    qsort(fields, count, sizeof *fields, compare_ranks);
    for (uint32_t i = 0; i < count; i++) {
        if (i && fields[i - 1]->width_bits && fields[i - 1]->rank == fields[i]->rank)
            return false;
        fields[i]->offset_bits = offset_bits;
        offset_bits += fields[i]->width_bits;
    }
    return true;
}

const char *encoding_lay_out(Arena *arena, Encoding *encoding)
{
    const Machine *machine = encoding->machine;
    uint32_t selector_bits = 0;
    for (TemplateId id = 0; id < machine->templates.count; id++)
        if (encoding->template_codes[id] != NO_ID)
            selector_bits = MAX(selector_bits, bits_length(encoding->template_codes[id]));
    encoding->selector.width_bits = selector_bits + encoding->selector.extra_bits;

    ARRAY(Field *) fields = {0};
    ARRAY_PUSH(arena, fields, &encoding->selector);
    ARRAY_EACH (field, encoding->register_fields)
        ARRAY_PUSH(arena, fields, &field->field);
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        ARRAY_PUSH(arena, fields, &encoding->slots[bus].field);
    for (uint32_t slot = 0; slot < machine->immediate_slots.count; slot++)
        ARRAY_PUSH(arena, fields, &encoding->immediate_slots[slot]);
    encoding->width_bits = 0;
    ARRAY_EACH (field, fields)
        encoding->width_bits += (*field)->width_bits;
    if (!encoding->width_bits || encoding->width_bits > ENCODING_LIMIT_BITS)
        return "an instruction must have 1 to 65536 bits";

    bool is_placed = place_siblings(fields.items, fields.count, 0);
    for (BusId bus = 0; is_placed && bus < machine->buses.count; bus++) {
        MoveSlot *slot = &encoding->slots[bus];
        is_placed =
            place_siblings((Field *[]){&slot->guard_field, &slot->source.field, &slot->destination.field}, 3,
                           slot->field.offset_bits);
    }
    return is_placed ? NULL : "two fields have the same <pos>; give each its own";
}

const Field *encoding_template_field(const Encoding *encoding, const TemplateSlot *slot)
{
    return slot->bus != NO_ID ? &encoding->slots[slot->bus].field
                              : &encoding->immediate_slots[slot->immediate_slot];
}

uint32_t choice_id_offset(const ChoiceField *field, const Choice *choice)
{
    return field->field.offset_bits +
           (field->id_is_right ? 0
                               : field->field.width_bits - field->field.extra_bits - choice->id.length_bits);
}

uint32_t choice_payload_offset(const ChoiceField *field, const Choice *choice)
{
    return field->field.offset_bits +
           (field->id_is_right ? field->field.width_bits - field->field.extra_bits - choice->payload_bits
                               : 0);
}
