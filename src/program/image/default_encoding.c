/* The encoding that OpenASIP derives from an ADF. A core made by its processor generator decodes exactly this
 * one, so every order and every wasted bit here is part of the format. */
#include "program/image/encoding.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t payload_bits, position;
    Code *code;
} Alternative;
typedef ARRAY(Alternative) Alternatives;

typedef struct {
    Arena *arena;
    const Machine *machine;
    Encoding *encoding;
    uint32_t *table_of_socket;
} Maker;

static int compare_alternatives(const void *first, const void *second)
{
    const Alternative *a = first, *b = second;
    return a->payload_bits != b->payload_bits ? (int)b->payload_bits - (int)a->payload_bits
                                              : (int)a->position - (int)b->position;
}

/* Counts upwards from the widest payload. `room` is the number of codes left at the present length; a
 * narrower payload may lengthen the code for free, which it does while there is too little room for the rest.
 */
static void assign_codes(Alternatives alternatives)
{
    if (!alternatives.count)
        return;
    Alternative *sorted = alternatives.items;
    qsort(sorted, alternatives.count, sizeof *sorted, compare_alternatives);
    uint32_t room = 0;
    for (uint32_t k = 1; k < alternatives.count; k++) {
        uint64_t value = sorted[k - 1].code->value + 1;
        if (bits_length(value) > bits_length(value - 1)) {
            for (uint32_t earlier = 0; earlier < k; earlier++)
                sorted[earlier].code->length_bits++;
            room = 2 * room + k;
        }
        for (uint32_t spare = sorted[k - 1].payload_bits - sorted[k].payload_bits;
             spare && room < alternatives.count - k; spare--) {
            value *= 2;
            room *= 2;
        }
        *sorted[k].code = (Code){value, bits_length(value)};
        room--;
    }
}

static uint32_t index_bits(const Machine *machine, FileId file)
{
    return bits_length(machine->files.items[file].size - 1);
}

static int compare_operation_names(const void *first, const void *second, void *context)
{
    const Operation *operations = context;
    return strcmp(operations[((const PortCode *)first)->operation].name,
                  operations[((const PortCode *)second)->operation].name);
}

static void add_port_codes(const Maker *maker, SocketTable *table, PortId id)
{
    const Machine *machine = maker->machine;
    const Port *port = &machine->ports.items[id];
    if (port->file != NO_ID) {
        ARRAY_PUSH(maker->arena, table->codes,
                   (PortCode){port->file, NO_ID, NO_ID, .index_bits = index_bits(machine, port->file)});
    } else if (!port->triggers) {
        ARRAY_PUSH(maker->arena, table->codes, (PortCode){.file = NO_ID, .port = id, .operation = NO_ID});
    } else {
        uint32_t first = table->codes.count;
        ARRAY_EACH (operation, machine->units.items[port->unit].operations)
            ARRAY_PUSH(maker->arena, table->codes,
                       (PortCode){.file = NO_ID, .port = id, .operation = operation->operation});
        if (table->codes.count > first)
            qsort_r(table->codes.items + first, table->codes.count - first, sizeof(PortCode),
                    compare_operation_names, machine->operations.items);
    }
}

/* Returns its position, or NO_ID if the socket has nothing to tell apart. */
static uint32_t add_table(const Maker *maker, const Socket *socket)
{
    SocketTable table = {.name = socket->name};
    ARRAY_EACH (port, socket->ports)
        add_port_codes(maker, &table, *port);
    Alternatives alternatives = {0};
    for (uint32_t i = 0; i < table.codes.count; i++)
        ARRAY_PUSH(maker->arena, alternatives,
                   (Alternative){table.codes.items[i].index_bits, i, &table.codes.items[i].code});
    assign_codes(alternatives);
    socket_table_measure(&table);
    if (!table.width_bits && socket->ports.count == 1)
        return NO_ID;
    ARRAY_PUSH(maker->arena, maker->encoding->tables, table);
    return maker->encoding->tables.count - 1;
}

static void add_tables(const Maker *maker)
{
    Map by_ports = {.arena = maker->arena};
    for (SocketId id = 0; id < maker->machine->sockets.count; id++) {
        const Socket *socket = &maker->machine->sockets.items[id];
        size_t key_bytes = socket->ports.count * sizeof(PortId);
        if (!key_bytes)
            continue;
        uint32_t table = map_get(&by_ports, socket->ports.items, key_bytes);
        maker->table_of_socket[id] = table != NO_ID ? table : add_table(maker, socket);
        map_put(&by_ports, socket->ports.items, key_bytes, maker->table_of_socket[id]);
    }
}

static void add_choice(const Maker *maker, ChoiceField *field, ChoiceKind kind, uint32_t which,
                       uint32_t payload_bits)
{
    uint32_t table = kind == CHOICE_SOCKET ? maker->table_of_socket[which] : NO_ID;
    if (table != NO_ID)
        payload_bits = maker->encoding->tables.items[table].width_bits;
    ARRAY_PUSH(maker->arena, field->choices, (Choice){kind, which, table, .payload_bits = payload_bits});
}

static void fill_choices(const Maker *maker, const Bus *bus, ChoiceField *field, SocketDirection direction)
{
    const Machine *machine = maker->machine;
    bool has_false_guard = false, is_source = direction == SOCKET_OUTPUT;
    ARRAY_EACH (guard, bus->guards)
        has_false_guard |= machine->guards.items[*guard].kind == GUARD_ALWAYS_FALSE;
    if (!has_false_guard)
        add_choice(maker, field, CHOICE_NOTHING, 0, 0);
    if (is_source && bus->immediate_bits)
        add_choice(maker, field, CHOICE_IMMEDIATE, 0, bus->immediate_bits);
    ARRAY_EACH (socket, bus->sockets)
        if (machine->sockets.items[*socket].direction == direction)
            add_choice(maker, field, CHOICE_SOCKET, *socket, 0);
    for (uint32_t bridge = 0; is_source && bridge < bus->bridges.count; bridge++)
        add_choice(maker, field, CHOICE_BRIDGE, bridge, 0);
    if (!is_source && field->choices.count == !has_false_guard)
        field->choices.count = 0;
    Alternatives alternatives = {0};
    for (uint32_t i = 0; i < field->choices.count; i++)
        ARRAY_PUSH(maker->arena, alternatives,
                   (Alternative){field->choices.items[i].payload_bits, i, &field->choices.items[i].id});
    assign_codes(alternatives);
}

static void add_guard_codes(const Maker *maker, BusId bus)
{
    const IdArray *guards = &maker->machine->buses.items[bus].guards;
    for (uint32_t code = 0; code < guards->count; code++) {
        GuardKind kind = maker->machine->guards.items[guards->items[code]].kind;
        ARRAY_PUSH(maker->arena, maker->encoding->slots[bus].guards,
                   (GuardCode){kind, kind >= GUARD_REGISTER ? guards->items[code] : NO_ID, code});
    }
}

static void fill_slot(const Maker *maker, BusId id)
{
    const Bus *bus = &maker->machine->buses.items[id];
    MoveSlot *slot = &maker->encoding->slots[id];
    if (bus->guards.count > 1)
        add_guard_codes(maker, id);
    fill_choices(maker, bus, &slot->source, SOCKET_OUTPUT);
    fill_choices(maker, bus, &slot->destination, SOCKET_INPUT);
    slot->source.field.rank = 1;
    slot->guard_field.rank = 2;
    move_slot_measure(slot);
}

static void widen_for_template(const Maker *maker, const Template *layout)
{
    Encoding *encoding = maker->encoding;
    ARRAY_EACH (part, layout->slots) {
        if (part->bus == NO_ID) {
            Field *field = &encoding->immediate_slots[part->immediate_slot];
            field->width_bits = MAX(field->width_bits, part->width_bits);
        } else if (part->width_bits > encoding->slots[part->bus].field.width_bits) {
            MoveSlot *slot = &encoding->slots[part->bus];
            if (!slot->guards.count)
                add_guard_codes(maker, part->bus);
            slot->guard_field.extra_bits += part->width_bits - slot->field.width_bits;
            move_slot_measure(slot);
        }
    }
}

/* The template's immediate units of several registers, the largest first. */
static IdArray list_indexed_units(const Maker *maker, const Template *layout)
{
    IdArray files = {0};
    ARRAY_EACH (part, layout->slots) {
        uint32_t bits = index_bits(maker->machine, part->file);
        if (!bits || ids_find(files, part->file) != NO_ID)
            continue;
        ARRAY_PUSH(maker->arena, files, part->file);
        for (uint32_t i = files.count - 1; i && index_bits(maker->machine, files.items[i - 1]) < bits; i--) {
            files.items[i] = files.items[i - 1];
            files.items[i - 1] = part->file;
        }
    }
    return files;
}

/* Where OpenASIP gives up because two units want one field, the second takes the next. */
static void add_register_fields(const Maker *maker)
{
    const Machine *machine = maker->machine;
    Encoding *encoding = maker->encoding;
    ARRAY_EACH (layout, machine->templates) {
        IdArray files = list_indexed_units(maker, layout);
        for (uint32_t i = 0; i < files.count; i++) {
            if (i == encoding->register_fields.count)
                ARRAY_PUSH(maker->arena, encoding->register_fields,
                           (RegisterField){.files = ids_unset(maker->arena, machine->templates.count)});
            Field *field = &encoding->register_fields.items[i].field;
            field->width_bits = MAX(field->width_bits, index_bits(machine, files.items[i]));
        }
    }
    for (TemplateId id = 0; id < machine->templates.count; id++) {
        IdArray files = list_indexed_units(maker, &machine->templates.items[id]);
        ARRAY_EACH (file, files) {
            RegisterField *field = &ARRAY_LAST(encoding->register_fields);
            while (field->files[id] != NO_ID || field->field.width_bits < index_bits(machine, *file))
                field--;
            field->files[id] = *file;
        }
    }
}

static void rank_fields(Encoding *encoding)
{
    uint32_t rank = 0;
    for (uint32_t slot = 0; slot < encoding->machine->immediate_slots.count; slot++)
        if (encoding->immediate_slots[slot].width_bits)
            encoding->immediate_slots[slot].rank = rank++;
    for (BusId bus = 0; bus < encoding->machine->buses.count; bus++)
        encoding->slots[bus].field.rank = rank++;
    for (uint32_t i = encoding->register_fields.count; i--;)
        encoding->register_fields.items[i].field.rank = rank++;
    encoding->selector.rank = rank;
}

const Encoding *encoding_default(Arena *arena, const Machine *machine, Diagnostics *diagnostics)
{
    Encoding *encoding = encoding_create(arena, machine);
    Maker maker = {arena, machine, encoding, ids_unset(arena, machine->sockets.count)};
    add_tables(&maker);
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        fill_slot(&maker, bus);
    for (TemplateId id = 0; id < machine->templates.count; id++) {
        widen_for_template(&maker, &machine->templates.items[id]);
        encoding->template_codes[id] = id;
    }
    add_register_fields(&maker);
    rank_fields(encoding);
    const char *problem = machine->is_operation_triggered
                              ? "the instruction formats of an operation-triggered machine cannot be encoded"
                              : encoding_lay_out(arena, encoding);
    if (problem)
        diagnostics_error(diagnostics, (Place){machine->path, 0}, "%s", problem);
    return problem ? NULL : encoding;
}
