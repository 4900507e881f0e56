/* Writes a BEM file, with its elements in the order that OpenASIP's schema asks for. No name needs escaping.
 */
#include "program/image/encoding.h"
#include "support/bits.h"

#include <inttypes.h>

static uint32_t extra_bits(Code code)
{
    return code.length_bits - bits_length(code.value);
}

/* 0 for a port, 1 for a register file, 2 for an immediate unit. */
static int group_of(const Machine *machine, const PortCode *entry)
{
    return entry->file == NO_ID ? 0 : 1 + machine->files.items[entry->file].is_immediate_unit;
}

static void write_port_code(const Machine *machine, const PortCode *entry, Text *text)
{
    const char *owner = (const char *[]){"fu", "rf", "iu"}[group_of(machine, entry)];
    text_format(text, "    <%s-port-code %s=", owner, owner);
    if (entry->file != NO_ID) {
        text_format(text, "\"%s\" index-width=\"%u\"", machine->files.items[entry->file].name,
                    entry->index_bits);
    } else {
        const Port *port = &machine->ports.items[entry->port];
        text_format(text, "\"%s\" name=\"%s\"", machine->units.items[port->unit].name, port->name);
    }
    if (entry->operation != NO_ID)
        text_format(text, " operation=\"%s\"", machine->operations.items[entry->operation].name);
    text_format(text, "><encoding>%" PRIu64 "</encoding><extra-bits>%u</extra-bits></%s-port-code>\n",
                entry->code.value, extra_bits(entry->code), owner);
}

static void write_table(const Machine *machine, const SocketTable *table, Text *text)
{
    text_format(text, "  <map-ports name=\"%s\">\n    <extra-bits>%u</extra-bits>\n", table->name,
                table->extra_bits);
    for (int group = 0; group < 3; group++)
        ARRAY_EACH (entry, table->codes)
            if (group_of(machine, entry) == group)
                write_port_code(machine, entry, text);
    text_append(text, "  </map-ports>\n");
}

static void write_field(const Field *field, int indent, Text *text)
{
    text_format(text, "%*s<pos>%u</pos><extra-bits>%u</extra-bits>\n", indent, "", field->rank,
                field->extra_bits);
}

static void write_selector(const Encoding *encoding, Text *text)
{
    text_append(text, "  <long-immediate-tag>\n");
    write_field(&encoding->selector, 4, text);
    for (TemplateId id = 0; id < encoding->machine->templates.count; id++)
        if (encoding->template_codes[id] != NO_ID)
            text_format(text, "    <map name=\"%s\">%u</map>\n", encoding->machine->templates.items[id].name,
                        encoding->template_codes[id]);
    text_append(text, "  </long-immediate-tag>\n");
}

static void write_register_field(const Machine *machine, const RegisterField *field, Text *text)
{
    text_format(text, "  <immediate-register-field>\n    <pos>%u</pos><width>%u</width>\n", field->field.rank,
                field->field.width_bits);
    for (TemplateId id = 0; id < machine->templates.count; id++)
        if (field->files[id] != NO_ID)
            text_format(text,
                        "    <instruction-template "
                        "name=\"%s\"><reg-index-of>%s</reg-index-of></instruction-template>\n",
                        machine->templates.items[id].name, machine->files.items[field->files[id]].name);
    text_append(text, "  </immediate-register-field>\n");
}

static void write_guard_code(const Machine *machine, const GuardCode *code, Text *text)
{
    const char *kind = (const char *[]){"always-true", "always-false", "reg", "port"}[code->kind];
    text_format(text, "      <%s-guard-code", kind);
    if (code->guard != NO_ID) {
        const Guard *guard = &machine->guards.items[code->guard];
        if (guard->kind == GUARD_REGISTER) {
            text_format(text, " rf=\"%s\" index=\"%u\"", machine->files.items[guard->file].name,
                        guard->index);
        } else {
            const Port *port = &machine->ports.items[guard->port];
            text_format(text, " fu=\"%s\" port=\"%s\"", machine->units.items[port->unit].name, port->name);
        }
        text_format(text, " inv=\"%s\"", guard->inverted ? "true" : "false");
    }
    text_format(text, ">%" PRIu64 "</%s-guard-code>\n", code->value, kind);
}

static void write_guards(const Machine *machine, const MoveSlot *slot, Text *text)
{
    static const GuardKind order[] = {GUARD_REGISTER, GUARD_PORT, GUARD_ALWAYS_TRUE, GUARD_ALWAYS_FALSE};
    text_append(text, "    <guard>\n");
    write_field(&slot->guard_field, 6, text);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        ARRAY_EACH (code, slot->guards)
            if (code->kind == order[i])
                write_guard_code(machine, code, text);
    text_append(text, "    </guard>\n");
}

static void write_choice(const Encoding *encoding, const Bus *bus, const Choice *choice, Text *text)
{
    const char *element = (const char *[]){"immediate", "socket", "bridge", "no-operation"}[choice->kind];
    text_format(text, "      <%s", element);
    if (choice->kind == CHOICE_IMMEDIATE)
        text_format(text, " width=\"%u\"", choice->payload_bits);
    else if (choice->kind != CHOICE_NOTHING)
        text_format(text, " name=\"%s\"",
                    choice->kind == CHOICE_SOCKET ? encoding->machine->sockets.items[choice->which].name
                                                  : bus->bridges.items[choice->which]);
    text_append(text, "><map");
    if (choice->table != NO_ID)
        text_format(text, " codes=\"%s\"", encoding->tables.items[choice->table].name);
    text_format(text, " extra-bits=\"%u\">%" PRIu64 "</map></%s>\n", extra_bits(choice->id), choice->id.value,
                element);
}

static void write_choices(const Encoding *encoding, const Bus *bus, const char *element,
                          const ChoiceField *field, Text *text)
{
    text_format(text, "    <%s>\n", element);
    write_field(&field->field, 6, text);
    text_format(text, "      <id-pos>%s</id-pos>\n", field->id_is_right ? "right" : "left");
    for (ChoiceKind kind = CHOICE_IMMEDIATE; kind <= CHOICE_NOTHING; kind++)
        ARRAY_EACH (choice, field->choices)
            if (choice->kind == kind)
                write_choice(encoding, bus, choice, text);
    text_format(text, "    </%s>\n", element);
}

static void write_slot(const Encoding *encoding, BusId id, Text *text)
{
    const Bus *bus = &encoding->machine->buses.items[id];
    const MoveSlot *slot = &encoding->slots[id];
    text_format(text, "  <slot name=\"%s\">\n", bus->name);
    write_field(&slot->field, 4, text);
    if (slot->guard_field.width_bits)
        write_guards(encoding->machine, slot, text);
    write_choices(encoding, bus, "source", &slot->source, text);
    write_choices(encoding, bus, "destination", &slot->destination, text);
    text_append(text, "  </slot>\n");
}

void bem_format(const Encoding *encoding, Text *text)
{
    const Machine *machine = encoding->machine;
    text_append(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<adf-encoding required-version=\"1.5\" "
                      "version=\"1.5\">\n");
    ARRAY_EACH (table, encoding->tables)
        write_table(machine, table, text);
    if (encoding->selector.width_bits)
        write_selector(encoding, text);
    ARRAY_EACH (field, encoding->register_fields)
        write_register_field(machine, field, text);
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        write_slot(encoding, bus, text);
    for (uint32_t id = 0; id < machine->immediate_slots.count; id++) {
        const Field *field = &encoding->immediate_slots[id];
        if (field->width_bits)
            text_format(text,
                        "  <immediate-slot name=\"%s\"><pos>%u</pos><width>%u</width></immediate-slot>\n",
                        machine->immediate_slots.items[id], field->rank, field->width_bits);
    }
    text_append(text, "</adf-encoding>\n");
}
