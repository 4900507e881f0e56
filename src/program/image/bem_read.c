/* Reads a BEM file, and resolves its names in the machine. */
#include "machine/xml.h"
#include "program/image/encoding.h"
#include "program/program.h"
#include "support/bits.h"
#include "support/file.h"

#include <string.h>

enum { TABLE_LIMIT_BITS = 64 };

typedef struct {
    Arena *arena, *scratch;
    const Machine *machine;
    Encoding *encoding;
    Refusal refusal;
    const char *path, *bytes;
    size_t length;
    bool zero_takes_a_bit; /* as before version 1.2 */
    Map tables, sockets, templates;
    BusSet buses; /* that have had their slot */
} Reader;

/* Returns `id`, unless it is NO_ID. */
static uint32_t expect_part(const Reader *reader, const XmlElement *element, uint32_t id, const char *kind,
                            const char *name)
{
    if (id == NO_ID)
        XML_REFUSE(element, "this encoding is for another machine: %s has no %s '%.80s' here",
                   reader->machine->path, kind, name);
    return id;
}

static uint32_t find_string(StringArray strings, const char *name)
{
    for (uint32_t i = 0; i < strings.count; i++)
        if (strcmp(strings.items[i], name) == 0)
            return i;
    return NO_ID;
}

static FileId find_file(const Reader *reader, const XmlElement *element, const char *name,
                        bool is_immediate_unit)
{
    for (FileId id = 0; id < reader->machine->files.count; id++) {
        const RegisterFile *file = &reader->machine->files.items[id];
        if (file->is_immediate_unit == is_immediate_unit && strcmp(file->name, name) == 0)
            return id;
    }
    return expect_part(reader, element, NO_ID, is_immediate_unit ? "immediate unit" : "register file", name);
}

static PortId find_port(const Reader *reader, const XmlElement *element, const char *port_attribute)
{
    const char *unit_name = xml_attribute(element, "fu"), *name = xml_attribute(element, port_attribute);
    UnitId unit =
        expect_part(reader, element, machine_find_unit(reader->machine, unit_name), "unit", unit_name);
    return expect_part(reader, element,
                       machine_find_port(reader->machine, reader->machine->units.items[unit].ports, name),
                       "port", name);
}

static TemplateId find_template(const Reader *reader, const XmlElement *element)
{
    const char *name = xml_attribute(element, "name");
    return expect_part(reader, element, map_get_name(&reader->templates, name), "template", name);
}

static uint32_t attribute_number(const XmlElement *element, const char *name, uint32_t most)
{
    return (uint32_t)xml_number(element, xml_attribute(element, name), 0, most);
}

static Code read_code(const XmlElement *number, uint32_t extra_bits, bool zero_takes_a_bit)
{
    uint64_t value = xml_number(number, number->text, 0, UINT32_MAX);
    return (Code){value, bits_length(value) + extra_bits + (zero_takes_a_bit && !value)};
}

static Field read_field(const XmlElement *element, const char *size)
{
    Field field = {.rank = xml_child_number(element, "pos", 0, UINT32_MAX)};
    *(strcmp(size, "width") == 0 ? &field.width_bits : &field.extra_bits) =
        xml_child_number(element, size, 0, ENCODING_LIMIT_BITS);
    return field;
}

static PortCode read_port_code(const Reader *reader, const XmlElement *element)
{
    const Machine *machine = reader->machine;
    xml_allow(element, "encoding extra-bits");
    PortCode entry = {.file = NO_ID, .port = NO_ID, .operation = NO_ID};
    bool is_port = element->name[0] == 'f', is_immediate_unit = element->name[0] == 'i';
    if (is_port || element->first_child)
        entry.code = read_code(xml_child(element, "encoding"), xml_child_number(element, "extra-bits", 0, 31),
                               is_port && reader->zero_takes_a_bit);
    if (!is_port) {
        entry.file = find_file(reader, element, xml_attribute(element, is_immediate_unit ? "iu" : "rf"),
                               is_immediate_unit);
        entry.index_bits = attribute_number(element, "index-width", 32);
        return entry;
    }
    entry.port = find_port(reader, element, "name");
    const char *name = xml_optional_attribute(element, "operation");
    if (name) {
        OperationId found = NO_ID;
        ARRAY_EACH (listed, machine->units.items[machine->ports.items[entry.port].unit].operations)
            if (strcasecmp(machine->operations.items[listed->operation].name, name) == 0)
                found = listed->operation;
        entry.operation = expect_part(reader, element, found, "operation", name);
    }
    return entry;
}

static void read_table(Reader *reader, const XmlElement *element)
{
    xml_allow(element, "extra-bits fu-port-code rf-port-code iu-port-code");
    SocketTable table = {.name = arena_string(reader->arena, xml_attribute(element, "name")),
                         .extra_bits = xml_child_number(element, "extra-bits", 0, TABLE_LIMIT_BITS)};
    if (map_get_name(&reader->tables, table.name) != NO_ID || strpbrk(table.name, "<&\""))
        XML_REFUSE(element, "give each table a plain name of its own, not '%.80s'", table.name);
    for (const XmlElement *child = element->first_child; child; child = child->next)
        if (strcmp(child->name, "extra-bits") != 0)
            ARRAY_PUSH(reader->arena, table.codes, read_port_code(reader, child));
    socket_table_measure(&table);
    if (table.width_bits > TABLE_LIMIT_BITS)
        XML_REFUSE(element, "a table may be at most %d bits wide", TABLE_LIMIT_BITS);
    map_put_name(&reader->tables, table.name, reader->encoding->tables.count);
    ARRAY_PUSH(reader->arena, reader->encoding->tables, table);
}

static void read_selector(Reader *reader, const XmlElement *element)
{
    xml_allow(element, "pos extra-bits map");
    reader->encoding->selector = read_field(element, "extra-bits");
    XML_EACH (map, element, "map")
        reader->encoding->template_codes[find_template(reader, map)] =
            (uint32_t)xml_number(map, map->text, 0, NO_ID - 1);
}

static void read_register_field(Reader *reader, const XmlElement *element)
{
    xml_allow(element, "pos width instruction-template");
    if (reader->encoding->register_fields.count == MACHINE_FILE_LIMIT)
        XML_REFUSE(element, "there may be at most %d register fields", MACHINE_FILE_LIMIT);
    RegisterField field = {read_field(element, "width"),
                           ids_unset(reader->arena, reader->machine->templates.count)};
    XML_EACH (use, element, "instruction-template")
        field.files[find_template(reader, use)] =
            find_file(reader, use, xml_child(use, "reg-index-of")->text, true);
    ARRAY_PUSH(reader->arena, reader->encoding->register_fields, field);
}

static GuardCode read_guard_code(const Reader *reader, const XmlElement *element, BusId bus)
{
    GuardCode code = {.guard = NO_ID, .value = xml_number(element, element->text, 0, UINT32_MAX)};
    if (strncmp(element->name, "always", strlen("always")) == 0) {
        code.kind =
            strcmp(element->name, "always-true-guard-code") == 0 ? GUARD_ALWAYS_TRUE : GUARD_ALWAYS_FALSE;
        return code;
    }
    code.kind = element->name[0] == 'r' ? GUARD_REGISTER : GUARD_PORT;
    Terminal tested = {.kind = code.kind == GUARD_REGISTER ? TERMINAL_REGISTER : TERMINAL_PORT};
    if (code.kind == GUARD_PORT) {
        tested.port = find_port(reader, element, "port");
    } else {
        tested.file = find_file(reader, element, xml_attribute(element, "rf"), false);
        tested.index = attribute_number(element, "index", UINT32_MAX);
    }
    GuardId guard =
        bus_find_guard(reader->machine, bus, tested, xml_boolean(element, xml_attribute(element, "inv")));
    code.guard =
        expect_part(reader, element, guard, "such guard on bus", reader->machine->buses.items[bus].name);
    return code;
}

static void read_guards(Reader *reader, const XmlElement *element, BusId bus)
{
    xml_allow(element,
              "pos extra-bits reg-guard-code port-guard-code always-true-guard-code always-false-guard-code");
    MoveSlot *slot = &reader->encoding->slots[bus];
    slot->guard_field = read_field(element, "extra-bits");
    for (const XmlElement *child = element->first_child; child; child = child->next)
        if (strstr(child->name, "-guard-code"))
            ARRAY_PUSH(reader->arena, slot->guards, read_guard_code(reader, child, bus));
}

static void read_socket_choice(const Reader *reader, const XmlElement *element, BusId bus,
                               SocketDirection direction, Choice *choice)
{
    const char *name = xml_attribute(element, "name"),
               *table = xml_optional_attribute(xml_child(element, "map"), "codes");
    choice->which = expect_part(reader, element, map_get_name(&reader->sockets, name), "socket", name);
    const Socket *socket = &reader->machine->sockets.items[choice->which];
    if (!(socket->buses & buses_only(bus)) || socket->direction != direction)
        expect_part(reader, element, NO_ID, "connection to socket", name);
    if (!table)
        return;
    choice->table = map_get_name(&reader->tables, table);
    if (choice->table == NO_ID)
        XML_REFUSE(element, "no <map-ports> is named '%.80s'", table);
    choice->payload_bits = reader->encoding->tables.items[choice->table].width_bits;
}

static Choice read_choice(const Reader *reader, const XmlElement *element, BusId id,
                          SocketDirection direction)
{
    const Bus *bus = &reader->machine->buses.items[id];
    const XmlElement *map = xml_child(element, "map");
    Choice choice = {CHOICE_NOTHING, .table = NO_ID,
                     .id = read_code(map, attribute_number(map, "extra-bits", 31), reader->zero_takes_a_bit)};
    if (strcmp(element->name, "immediate") == 0) {
        choice.kind = CHOICE_IMMEDIATE;
        choice.payload_bits = attribute_number(element, "width", MACHINE_WIDTH_LIMIT);
        if (choice.payload_bits < bus->immediate_bits || !bus->immediate_bits)
            XML_REFUSE(element,
                       "this encoding is for another machine: in %s, the immediate of bus '%s' has %u bits",
                       reader->machine->path, bus->name, bus->immediate_bits);
    } else if (strcmp(element->name, "socket") == 0) {
        choice.kind = CHOICE_SOCKET;
        read_socket_choice(reader, element, id, direction, &choice);
    } else if (strcmp(element->name, "bridge") == 0) {
        const char *name = xml_attribute(element, "name");
        choice.kind = CHOICE_BRIDGE;
        choice.which = expect_part(reader, element, find_string(bus->bridges, name), "bridge", name);
    }
    return choice;
}

/* `element` may be NULL. */
static ChoiceField read_choices(const Reader *reader, const XmlElement *element, BusId bus,
                                SocketDirection direction)
{
    if (!element)
        return (ChoiceField){0};
    xml_allow(element, direction == SOCKET_OUTPUT
                           ? "pos extra-bits id-pos immediate socket bridge no-operation"
                           : "pos extra-bits id-pos socket no-operation");
    ChoiceField field = {.field = read_field(element, "extra-bits"),
                         .id_is_right = xml_choice(xml_child(element, "id-pos"), "left right")};
    for (const XmlElement *child = element->first_child; child; child = child->next)
        if (!strstr("pos extra-bits id-pos", child->name))
            ARRAY_PUSH(reader->arena, field.choices, read_choice(reader, child, bus, direction));
    return field;
}

static void read_slot(Reader *reader, const XmlElement *element)
{
    xml_allow(element, "pos extra-bits guard source destination");
    const char *name = xml_attribute(element, "name");
    BusId bus = expect_part(reader, element, machine_find_bus(reader->machine, name), "bus", name);
    if (reader->buses & buses_only(bus))
        XML_REFUSE(element, "bus '%s' has a second <slot>", name);
    reader->buses |= buses_only(bus);
    MoveSlot *slot = &reader->encoding->slots[bus];
    slot->field = read_field(element, "extra-bits");
    if (xml_optional(element, "guard"))
        read_guards(reader, xml_child(element, "guard"), bus);
    slot->source = read_choices(reader, xml_optional(element, "source"), bus, SOCKET_OUTPUT);
    slot->destination = read_choices(reader, xml_optional(element, "destination"), bus, SOCKET_INPUT);
    move_slot_measure(slot);
}

static void check_completeness(const Reader *reader, const XmlElement *root)
{
    const Machine *machine = reader->machine;
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        if (!(reader->buses & buses_only(bus)))
            XML_REFUSE(root, "this encoding is for another machine: it has no <slot> for bus '%s'",
                       machine->buses.items[bus].name);
    ARRAY_EACH (layout, machine->templates)
        ARRAY_EACH (part, layout->slots)
            if (encoding_template_field(reader->encoding, part)->width_bits < part->width_bits)
                XML_REFUSE(root,
                           "this encoding is for another machine: template '%s' needs %u bits in slot '%s'",
                           layout->name, part->width_bits,
                           part->bus != NO_ID ? machine->buses.items[part->bus].name
                                              : machine->immediate_slots.items[part->immediate_slot]);
}

static void index_names(Reader *reader)
{
    reader->tables.arena = reader->sockets.arena = reader->templates.arena = reader->scratch;
    for (SocketId id = 0; id < reader->machine->sockets.count; id++)
        map_put_name(&reader->sockets, reader->machine->sockets.items[id].name, id);
    for (TemplateId id = 0; id < reader->machine->templates.count; id++)
        map_put_name(&reader->templates, reader->machine->templates.items[id].name, id);
}

static void read_encoding(void *context)
{
    Reader *reader = context;
    const XmlElement *root = xml_parse(reader->scratch, reader->path, reader->bytes, reader->length,
                                       "adf-encoding", &reader->refusal);
    xml_allow(root, "map-ports long-immediate-tag immediate-register-field slot immediate-slot");
    const char *version = xml_attribute(root, "version");
    reader->zero_takes_a_bit = strverscmp(version, "1.2") < 0;
    index_names(reader);
    XML_EACH (table, root, "map-ports")
        read_table(reader, table);
    if (xml_optional(root, "long-immediate-tag"))
        read_selector(reader, xml_child(root, "long-immediate-tag"));
    else if (reader->machine->templates.count == 1)
        reader->encoding->template_codes[0] = 0;
    XML_EACH (field, root, "immediate-register-field")
        read_register_field(reader, field);
    XML_EACH (slot, root, "slot")
        read_slot(reader, slot);
    XML_EACH (slot, root, "immediate-slot") {
        const char *name = xml_attribute(slot, "name");
        reader->encoding->immediate_slots[expect_part(
            reader, slot, find_string(reader->machine->immediate_slots, name), "immediate slot", name)] =
            read_field(slot, "width");
    }
    check_completeness(reader, root);
    const char *problem = encoding_lay_out(reader->scratch, reader->encoding);
    if (problem)
        XML_REFUSE(root, "%s", problem);
}

const Encoding *bem_parse(Arena *arena, const Machine *machine, const char *path, const char *bytes,
                          size_t length, Diagnostics *diagnostics)
{
    Reader reader = {arena,
                     arena_create(),
                     machine,
                     encoding_create(arena, machine),
                     .refusal.diagnostics = diagnostics,
                     .path = path,
                     .bytes = bytes,
                     .length = length};
    bool is_valid = refusal_try(&reader.refusal, read_encoding, &reader);
    arena_destroy(reader.scratch);
    return is_valid ? reader.encoding : NULL;
}

const Encoding *bem_load(Arena *arena, const Machine *machine, const char *path, Diagnostics *diagnostics)
{
    Text text = {.arena = arena};
    return file_read(path, &text, diagnostics)
               ? bem_parse(arena, machine, path, text_string(&text), text.length, diagnostics)
               : NULL;
}
