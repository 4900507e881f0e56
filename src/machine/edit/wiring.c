/* Sockets, and the edits of connections. Users speak of ports and buses; sockets come and go as needed. */
#include "machine/edit/verbs.h"

#include "support/bits.h"

#include <string.h>

static const char *const link_tags[] = {[PORT_INPUT] = "reads-from", [PORT_OUTPUT] = "writes-to"};
#define OWNER_TAGS UNIT_TAGS " " FILE_TAGS

static bool is_port(const xmlNode *node)
{
    return tree_is(node, "port") || tree_is(node, "special-port");
}

static xmlNode *socket_named_by(const Edit *edit, const xmlNode *reference)
{
    return tree_find(edit->arena, edit->root, "socket", tree_text(edit->arena, reference));
}

/* The port's <connects-to> for that direction. */
static xmlNode *socket_reference(const Edit *edit, const xmlNode *port, PortDirection direction)
{
    TREE_EACH (reference, port, "connects-to")
        if (tree_child(socket_named_by(edit, reference), link_tags[direction]))
            return reference;
    return NULL;
}

xmlNode *port_socket(const Edit *edit, const xmlNode *port, PortDirection direction)
{
    const xmlNode *reference = socket_reference(edit, port, direction);
    return reference ? socket_named_by(edit, reference) : NULL;
}

static bool link_reaches(const Edit *edit, const xmlNode *link, const xmlNode *bus)
{
    return strcmp(tree_text(edit->arena, tree_child(link, "bus")), tree_name(edit->arena, bus)) == 0;
}

static bool socket_reaches(const Edit *edit, const xmlNode *socket, const xmlNode *bus)
{
    TREE_EACH (link, socket, NULL)
        if (link_reaches(edit, link, bus))
            return true;
    return false;
}

static void link_add(const Edit *edit, xmlNode *socket, PortDirection direction, xmlNode *bus)
{
    if (socket_reaches(edit, socket, bus))
        return;
    if (!tree_child(bus, "segment"))
        tree_add(edit->arena, bus, "<segment name='seg1'><writes-to/></segment>");
    tree_add(edit->arena, socket, "<%s><bus>%s</bus><segment>%s</segment></%s>", link_tags[direction],
             tree_name(edit->arena, bus), tree_name(edit->arena, tree_child(bus, "segment")),
             link_tags[direction]);
}

static void link_remove(const Edit *edit, xmlNode *socket, const xmlNode *bus)
{
    TREE_EACH (link, socket, NULL)
        if (link_reaches(edit, link, bus))
            tree_remove(link);
}

static NodeArray socket_buses(const Edit *edit, const xmlNode *socket)
{
    NodeArray buses = {0};
    TREE_EACH (bus, edit->root, "bus")
        if (socket_reaches(edit, socket, bus))
            ARRAY_PUSH(edit->arena, buses, bus);
    return buses;
}

/* A bus is a scalar one unless it is wider than the word, and than the narrowest. */
static NodeArray buses_for_width(const Edit *edit, NodeArray buses, uint64_t bits)
{
    uint64_t scalar_bits = UINT64_MAX;
    TREE_EACH (bus, edit->root, "bus")
        scalar_bits = MIN(scalar_bits, MAX(tree_number(edit->arena, bus, "width"), edit->base->word_bits));
    NodeArray chosen = {0};
    ARRAY_EACH (bus, buses) {
        uint64_t width_bits = tree_number(edit->arena, *bus, "width");
        if (bits > edit->base->word_bits ? width_bits >= bits : width_bits <= scalar_bits)
            ARRAY_PUSH(edit->arena, chosen, *bus);
    }
    return chosen;
}

/* Those of `buses=`, if it is set or there is no `model` socket. */
static NodeArray chosen_buses(const Edit *edit, const xmlNode *model)
{
    if (model && !edit_setting(edit, "buses", NULL))
        return socket_buses(edit, model);
    NodeArray buses;
    edit_find_list(edit, "bus", edit_setting(edit, "buses", "all"), &buses);
    return buses;
}

static NodeArray like_first_port(const Edit *edit, const xmlNode *owner, PortDirection direction)
{
    const xmlNode *model = NULL;
    for (const xmlNode *port = tree_child(owner, "port"); port && !model; port = tree_next(port, "port"))
        model = port_socket(edit, port, direction);
    return chosen_buses(edit, model);
}

/* Those of `buses=` as they are; else those that suit the width, of the first port's if there are any. */
static NodeArray suitable_buses(const Edit *edit, const xmlNode *owner, PortDirection direction,
                                uint64_t bits)
{
    NodeArray buses = like_first_port(edit, owner, direction);
    if (edit_setting(edit, "buses", NULL))
        return buses;
    buses = buses_for_width(edit, buses, bits);
    return buses.count ? buses : buses_for_width(edit, chosen_buses(edit, NULL), bits);
}

/* A scalar may have 64 bits on any machine, so only the buses beyond that are left to vectors. */
NodeArray wiring_like_others(const Edit *edit, const xmlNode *owner, PortDirection direction)
{
    NodeArray buses = like_first_port(edit, owner, direction), suitable = {0};
    uint64_t bits = tree_number(edit->arena, owner, "width");
    ARRAY_EACH (bus, buses) {
        uint64_t width_bits = tree_number(edit->arena, *bus, "width");
        if (bits > 64 ? width_bits >= bits : width_bits <= 64)
            ARRAY_PUSH(edit->arena, suitable, *bus);
    }
    bool is_all = buses.count == tree_count(edit->root, "bus") && !edit_setting(edit, "buses", NULL);
    return is_all && suitable.count ? suitable : buses;
}

void wiring_add_socket(const Edit *edit, xmlNode *port, PortDirection direction, NodeArray buses)
{
    const char *name = arena_format(edit->arena, "%s_%s_%s", tree_name(edit->arena, port->parent),
                                    tree_name(edit->arena, port), direction == PORT_INPUT ? "r" : "w");
    if (tree_find(edit->arena, edit->root, "socket", name))
        name = edit_fresh_name(edit, edit->root, name, 2);
    xmlNode *socket = tree_add(edit->arena, edit->root, "<socket name='%s'/>", name);
    ARRAY_EACH (bus, buses)
        link_add(edit, socket, direction, *bus);
    tree_add(edit->arena, port, "<connects-to>%s</connects-to>", name);
}

void wiring_renew_sockets(const Edit *edit, xmlNode *owner)
{
    TREE_EACH (port, owner, "port") {
        const xmlNode *models[] = {port_socket(edit, port, PORT_INPUT), port_socket(edit, port, PORT_OUTPUT)};
        TREE_EACH (reference, port, "connects-to")
            tree_remove(reference);
        for (PortDirection direction = PORT_INPUT; direction <= PORT_OUTPUT; direction++)
            if (models[direction])
                wiring_add_socket(edit, port, direction, chosen_buses(edit, models[direction]));
    }
}

static uint32_t count_references(const Edit *edit, const xmlNode *socket)
{
    const char *name = tree_name(edit->arena, socket);
    uint32_t count = 0;
    TREE_EACH (owner, edit->root, NULL)
        TREE_EACH (port, owner, NULL)
            TREE_EACH (reference, port, "connects-to")
                count += strcmp(tree_text(edit->arena, reference), name) == 0;
    return count;
}

static void release_socket(const Edit *edit, xmlNode *reference)
{
    xmlNode *socket = socket_named_by(edit, reference);
    tree_remove(reference);
    if (socket && count_references(edit, socket) == 0)
        tree_remove(socket);
}

void wiring_remove_port(const Edit *edit, xmlNode *port)
{
    TREE_EACH (reference, port, "connects-to")
        release_socket(edit, reference);
    if (tree_is(port->parent, "function-unit"))
        guards_remove_port(edit, port);
    tree_remove(port);
}

void wiring_remove_owner(const Edit *edit, xmlNode *owner)
{
    TREE_EACH (port, owner, "port")
        wiring_remove_port(edit, port);
    tree_remove(owner);
}

void wiring_add_bus(const Edit *edit, xmlNode *bus, xmlNode *model)
{
    TREE_EACH (socket, edit->root, "socket")
        if (tree_child(socket, NULL) && (!model || socket_reaches(edit, socket, model)))
            link_add(edit, socket, tree_child(socket, link_tags[PORT_INPUT]) ? PORT_INPUT : PORT_OUTPUT, bus);
}

void wiring_remove_bus(const Edit *edit, xmlNode *bus)
{
    TREE_EACH (socket, edit->root, "socket")
        link_remove(edit, socket, bus);
    const char *name = tree_name(edit->arena, bus);
    TREE_EACH (bridge, edit->root, "bridge")
        if (strcmp(tree_text(edit->arena, tree_child(bridge, "reads-from")), name) == 0 ||
            strcmp(tree_text(edit->arena, tree_child(bridge, "writes-to")), name) == 0)
            tree_remove(bridge);
}

/* A unit and a file may have one name, so every owner of that name is searched. */
static bool find_ports_of(const Edit *edit, const char *name, NodeArray *ports)
{
    const char *dot = strchr(name, '.');
    const char *owner_name = dot ? arena_substring(edit->arena, name, (size_t)(dot - name)) : name;
    bool every_owner = strcmp(name, "all") == 0;
    if (!every_owner && !edit_find(edit, OWNER_TAGS, owner_name))
        return false;
    uint32_t before = ports->count;
    TREE_EACH (owner, edit->root, NULL) {
        if (!every_owner && strcmp(tree_name(edit->arena, owner), owner_name) != 0)
            continue;
        TREE_EACH (port, owner, NULL)
            if (is_port(port) && (!dot || strcmp(tree_name(edit->arena, port), dot + 1) == 0))
                ARRAY_PUSH(edit->arena, *ports, port);
    }
    return ports->count > before ||
           edit_error(edit, "there is no port '%s'; 'tta info' lists the ports", name);
}

bool wiring_find_ports(const Edit *edit, const char *list, NodeArray *ports)
{
    *ports = (NodeArray){0};
    StringArray names = edit_split(edit->arena, list, ",");
    ARRAY_EACH (name, names)
        if (!find_ports_of(edit, *name, ports))
            return false;
    return true;
}

/* Whether an operation reads or writes the port. */
static bool is_bound_as(const Edit *edit, const xmlNode *port, PortDirection direction)
{
    const char *name = tree_name(edit->arena, port);
    TREE_EACH (operation, port->parent, NULL)
        TREE_EACH (binding, operation, "bind") {
            bool is_output = tree_find(edit->arena, tree_child(operation, "pipeline"), "writes",
                                       tree_name(edit->arena, binding));
            if (is_output == (direction == PORT_OUTPUT) && strcmp(tree_text(edit->arena, binding), name) == 0)
                return true;
        }
    return false;
}

/* A port has no direction of its own. Without a socket, its use or its name tells which was meant. */
static bool has_direction(const Edit *edit, const xmlNode *port, PortDirection direction)
{
    if (port_socket(edit, port, direction) || tree_is(port, "special-port"))
        return true;
    if (port_socket(edit, port, !direction))
        return false;
    if (tree_is(port->parent, "immediate-unit"))
        return direction == PORT_OUTPUT;
    if (tree_is(port->parent, "register-file"))
        return (direction == PORT_INPUT) == (strchr("wWiI", tree_name(edit->arena, port)[0]) != NULL);
    return is_bound_as(edit, port, direction);
}

/* A socket that other ports share changes for them too, as it does in hardware. */
static void connect_port(const Edit *edit, xmlNode *port, PortDirection direction, NodeArray buses)
{
    xmlNode *socket = port_socket(edit, port, direction);
    if (socket) {
        ARRAY_EACH (bus, buses)
            link_add(edit, socket, direction, *bus);
        return;
    }
    TREE_EACH (reference, port, "connects-to")
        if (!tree_child(socket_named_by(edit, reference), NULL))
            release_socket(edit, reference);
    wiring_add_socket(edit, port, direction, buses);
}

NodeArray wiring_for_width(const Edit *edit, const xmlNode *owner, PortDirection direction, uint64_t bits)
{
    NodeArray buses = suitable_buses(edit, owner, direction, bits);
    if (buses.count || !tree_child(edit->root, "bus"))
        return buses;
    xmlNode *bus = vectors_add_bus(edit, (uint32_t)bits);
    ARRAY_PUSH(edit->arena, buses, bus);
    TREE_EACH (file, edit->root, "register-file")
        TREE_EACH (port, file, "port")
            for (PortDirection way = PORT_INPUT; way <= PORT_OUTPUT; way++)
                if (tree_number(edit->arena, file, "width") >= bits && port_socket(edit, port, way))
                    connect_port(edit, port, way, buses);
    return buses;
}

void wiring_serve_width(const Edit *edit, xmlNode *port, PortDirection direction, uint64_t bits)
{
    if (!buses_for_width(edit, socket_buses(edit, port_socket(edit, port, direction)), bits).count)
        connect_port(edit, port, direction, wiring_for_width(edit, port->parent, direction, bits));
}

static bool holds(NodeArray nodes, const xmlNode *node)
{
    ARRAY_EACH (item, nodes)
        if (*item == node)
            return true;
    return false;
}

typedef enum { CHANGE_ADD, CHANGE_REMOVE, CHANGE_SET } Change;

static void change_port(const Edit *edit, xmlNode *port, PortDirection direction, NodeArray buses,
                        Change change)
{
    if (change != CHANGE_REMOVE)
        connect_port(edit, port, direction, buses);
    if (change == CHANGE_ADD)
        return;
    xmlNode *socket = port_socket(edit, port, direction);
    TREE_EACH (bus, edit->root, "bus")
        if (holds(buses, bus) == (change == CHANGE_REMOVE))
            link_remove(edit, socket, bus);
}

static bool change_connections(const Edit *edit, Change change)
{
    NodeArray ports, buses;
    if (!wiring_find_ports(edit, edit->names.items[0], &ports) ||
        !edit_find_list(edit, "bus", edit->names.items[1], &buses))
        return false;
    ARRAY_EACH (port, ports) {
        bool directions[] = {has_direction(edit, *port, PORT_INPUT), has_direction(edit, *port, PORT_OUTPUT)};
        for (PortDirection direction = PORT_INPUT; direction <= PORT_OUTPUT; direction++)
            if (directions[direction])
                change_port(edit, *port, direction, buses, change);
    }
    return true;
}

bool edit_add_connection(const Edit *edit)
{
    return change_connections(edit, CHANGE_ADD);
}

bool edit_remove_connection(const Edit *edit)
{
    return change_connections(edit, CHANGE_REMOVE);
}

bool edit_set_connections(const Edit *edit)
{
    return change_connections(edit, CHANGE_SET);
}
