/* Reads buses, sockets, bridges and guards, and joins ports to sockets. */
#include "machine/adf_reader.h"

#include <string.h>

/* Returns the number of segments, each declared with its position along the bus as its id. */
static uint32_t read_segments(AdfReader *reader, const XmlElement *element, BusId bus)
{
    IdArray successors = {0};
    ARRAY(const XmlElement *) segments = {0};
    XML_EACH (segment, element, "segment") {
        xml_allow(segment, "writes-to");
        adf_limit(segment, segments.count, MACHINE_PART_LIMIT);
        adf_declare(reader, segment, "segment", bus, segments.count);
        ARRAY_PUSH(reader->scratch, segments, segment);
    }
    ARRAY_EACH (segment, segments) {
        const XmlElement *next = xml_child(*segment, "writes-to");
        uint32_t successor = *next->text ? adf_resolve(reader, next, "segment", bus) : NO_ID;
        ARRAY_PUSH(reader->scratch, successors, successor);
    }
    /* From the one that writes to nothing, backwards. */
    uint32_t later = NO_ID;
    for (uint32_t position = segments.count; position--;) {
        later = ids_find(successors, later);
        if (later == NO_ID)
            XML_REFUSE(element, "the segments of bus '%s' must form one chain",
                       xml_attribute(element, "name"));
        adf_declare(reader, segments.items[later], "placed segment", bus, position);
    }
    return segments.count;
}

static uint32_t read_bus(AdfReader *reader, const XmlElement *element)
{
    Machine *machine = reader->machine;
    xml_allow(element, "width guard segment short-immediate");
    BusId id = machine->buses.count;
    adf_limit(element, id, MACHINE_BUS_LIMIT);
    Bus bus = {.name = adf_declare(reader, element, "bus", NO_ID, id)};
    bus.width_bits = xml_child_number(element, "width", 1, MACHINE_WIDTH_LIMIT);
    const XmlElement *immediate = xml_child(element, "short-immediate");
    xml_allow(immediate, "extension width");
    bus.immediate_bits = xml_child_number(immediate, "width", 0, bus.width_bits);
    bus.immediate_sign_extends = xml_choice(xml_child(immediate, "extension"), "zero sign");
    ARRAY_PUSH(reader->arena, machine->buses, bus);
    return read_segments(reader, element, id);
}

/* For each bus, an array of the sockets on each of its segments. */
typedef struct {
    IdArray *sockets;
    uint32_t count;
} Segments;

static void read_socket(AdfReader *reader, const XmlElement *element, const Segments *segments)
{
    Machine *machine = reader->machine;
    xml_allow(element, "reads-from writes-to");
    SocketId id = machine->sockets.count;
    adf_limit(element, id, MACHINE_PORT_LIMIT);
    Socket socket = {.name = adf_declare(reader, element, "socket", NO_ID, id)};
    for (const XmlElement *link = element->first_child; link; link = link->next) {
        xml_allow(link, "bus segment");
        SocketDirection direction = strcmp(link->name, "reads-from") == 0 ? SOCKET_INPUT : SOCKET_OUTPUT;
        if (socket.direction != SOCKET_UNCONNECTED && socket.direction != direction)
            XML_REFUSE(link, "socket '%s' both reads and writes buses; use two sockets", socket.name);
        socket.direction = direction;
        BusId bus = adf_resolve(reader, xml_child(link, "bus"), "bus", NO_ID);
        const XmlElement *segment = xml_child(link, "segment");
        adf_resolve(reader, segment, "segment", bus);
        IdArray *attached = &segments[bus].sockets[adf_resolve(reader, segment, "placed segment", bus)];
        if (attached->count && ARRAY_LAST(*attached) == id)
            XML_REFUSE(link, "socket '%s' lists this connection twice", socket.name);
        ARRAY_PUSH(reader->scratch, *attached, id);
        socket.buses |= buses_only(bus);
    }
    ARRAY_PUSH(reader->arena, machine->sockets, socket);
}

static void list_sockets_along_bus(AdfReader *reader, Bus *bus, Segments segments)
{
    bool *is_listed = ARENA_NEW(reader->scratch, bool, reader->machine->sockets.count);
    for (uint32_t position = 0; position < segments.count; position++) {
        ARRAY_EACH (socket, segments.sockets[position]) {
            if (!is_listed[*socket])
                ARRAY_PUSH(reader->arena, bus->sockets, *socket);
            is_listed[*socket] = true;
        }
    }
}

static void read_bridge(AdfReader *reader, const XmlElement *element)
{
    xml_allow(element, "reads-from writes-to");
    const char *name = adf_declare(reader, element, "bridge", NO_ID, 0);
    adf_resolve(reader, xml_child(element, "reads-from"), "bus", NO_ID);
    Bus *bus =
        &reader->machine->buses.items[adf_resolve(reader, xml_child(element, "writes-to"), "bus", NO_ID)];
    adf_limit(element, bus->bridges.count, 2);
    ARRAY_PUSH(reader->arena, bus->bridges, name);
}

void adf_read_interconnect(AdfReader *reader, const XmlElement *root)
{
    Machine *machine = reader->machine;
    Segments segments[MACHINE_BUS_LIMIT] = {0};
    XML_EACH (bus, root, "bus") {
        uint32_t count = read_bus(reader, bus);
        segments[machine->buses.count - 1] = (Segments){ARENA_NEW(reader->scratch, IdArray, count), count};
    }
    if (!machine->buses.count)
        XML_REFUSE(root, "the machine needs a <bus>");
    XML_EACH (socket, root, "socket")
        read_socket(reader, socket, segments);
    for (BusId bus = 0; bus < machine->buses.count; bus++)
        list_sockets_along_bus(reader, &machine->buses.items[bus], segments[bus]);
    XML_EACH (bridge, root, "bridge")
        read_bridge(reader, bridge);
}

PortId adf_add_port(AdfReader *reader, const XmlElement *element, Port port)
{
    Machine *machine = reader->machine;
    PortId id = machine->ports.count;
    adf_limit(element, id, MACHINE_PORT_LIMIT);
    port.name = port.file == NO_ID ? adf_declare(reader, element, "port of the unit", port.unit, id)
                                   : adf_declare(reader, element, "port of the file", port.file, id);
    port.input_socket = port.output_socket = NO_ID;
    XML_EACH (link, element, "connects-to") {
        SocketId socket_id = adf_resolve(reader, link, "socket", NO_ID);
        Socket *socket = &machine->sockets.items[socket_id];
        if (socket->ports.count) {
            PortId other = ARRAY_LAST(socket->ports);
            if (other == id || (port.file != NO_ID && machine->ports.items[other].file == port.file))
                XML_REFUSE(link, "socket '%s' serves this port or register file already", socket->name);
        }
        ARRAY_PUSH(reader->arena, socket->ports, id);
        if (socket->direction == SOCKET_UNCONNECTED)
            continue;
        bool is_input = socket->direction == SOCKET_INPUT;
        SocketId *joined = is_input ? &port.input_socket : &port.output_socket;
        if (*joined != NO_ID)
            XML_REFUSE(link, "port '%s' may have only one %s socket", port.name,
                       is_input ? "input" : "output");
        *joined = socket_id;
        *(is_input ? &port.input_buses : &port.output_buses) = socket->buses;
    }
    ARRAY_PUSH(reader->arena, machine->ports, port);
    return id;
}

static void read_guard_term(AdfReader *reader, const XmlElement *expression, Guard *guard)
{
    const Machine *machine = reader->machine;
    xml_allow(expression, "bool unit");
    const XmlElement *term = expression->first_child;
    if (!term || term->next)
        XML_REFUSE(expression, "<%s> needs one <bool> or one <unit>", expression->name);
    if (strcmp(term->name, "unit") == 0) {
        xml_allow(term, "name port");
        UnitId unit = adf_resolve(reader, xml_child(term, "name"), "unit", NO_ID);
        if (unit == machine->control_unit)
            XML_REFUSE(term, "a guard cannot test a port of the control unit");
        guard->kind = GUARD_PORT;
        guard->port = adf_resolve(reader, xml_child(term, "port"), "port of the unit", unit);
        return;
    }
    xml_allow(term, "name index");
    guard->kind = GUARD_REGISTER;
    guard->file = adf_resolve(reader, xml_child(term, "name"), "register file", NO_ID);
    const RegisterFile *file = &machine->files.items[guard->file];
    guard->index = xml_child_number(term, "index", 0, file->size - 1);
    if (machine->guard_latency_cycles + file->guard_latency_cycles == 0)
        XML_REFUSE(
            term, "a guard on '%s' has no latency; give that file or the control unit a <guard-latency> of 1",
            file->name);
}

/* Adds the guard to the machine unless it is there. */
static GuardId intern_guard(AdfReader *reader, Map *known, Guard guard)
{
    Machine *machine = reader->machine;
    uint32_t key[] = {guard.inverted, guard.kind, guard.file, guard.index, guard.port};
    GuardId id = map_get(known, key, sizeof key);
    if (id != NO_ID)
        return id;
    id = machine->guards.count;
    map_put(known, key, sizeof key, id);
    key[0] = !guard.inverted;
    guard.opposite = map_get(known, key, sizeof key);
    if (guard.opposite != NO_ID)
        machine->guards.items[guard.opposite].opposite = id;
    ARRAY_PUSH(reader->arena, machine->guards, guard);
    return id;
}

static void read_guard(AdfReader *reader, const XmlElement *element, BusId bus, Map *known)
{
    Machine *machine = reader->machine;
    xml_allow(element, "always-true always-false simple-expr inverted-expr and-expr or-expr");
    const XmlElement *expression = element->first_child;
    if (!expression || expression->next)
        XML_REFUSE(element, "<guard> needs exactly one expression");
    if (xml_optional(element, "and-expr") || xml_optional(element, "or-expr")) {
        diagnostics_add(element->refusal->diagnostics, SEVERITY_WARNING, element->place,
                        "no program can use a guard with <%s>; it is left out", expression->name);
        return;
    }
    Guard guard = {.file = NO_ID, .port = NO_ID, .inverted = xml_optional(element, "inverted-expr") != NULL};
    if (xml_flag(element, "always-true"))
        guard.kind = GUARD_ALWAYS_TRUE;
    else if (xml_flag(element, "always-false"))
        guard.kind = GUARD_ALWAYS_FALSE;
    else
        read_guard_term(reader, expression, &guard);
    adf_limit(element, machine->guards.count, MACHINE_PORT_LIMIT);
    GuardId id = intern_guard(reader, known, guard);
    if (machine->guards.items[id].buses & buses_only(bus))
        XML_REFUSE(element, "bus '%s' lists this guard twice", machine->buses.items[bus].name);
    machine->guards.items[id].buses |= buses_only(bus);
    ARRAY_PUSH(reader->arena, machine->buses.items[bus].guards, id);
}

void adf_read_guards(AdfReader *reader, const XmlElement *root)
{
    Map known = {.arena = reader->scratch};
    BusId bus = 0;
    XML_EACH (element, root, "bus") {
        XML_EACH (guard, element, "guard")
            read_guard(reader, guard, bus, &known);
        bus++;
    }
}
