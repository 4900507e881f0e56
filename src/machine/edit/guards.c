/* The guards that buses list. */
#include "machine/edit/verbs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* What a guard tests: a register, or a unit's port. */
typedef struct {
    const char *owner;
    const char *port; /* NULL for a register */
    uint64_t first_index, end_index;
} Term;

static const char *const polarities[] = {"simple-expr", "inverted-expr"};

static bool tests(const Edit *edit, const xmlNode *expression, Term term)
{
    const xmlNode *node = tree_child(expression, term.port ? "unit" : "bool");
    if (!node || strcmp(tree_name(edit->arena, node), term.owner) != 0)
        return false;
    if (term.port)
        return strcmp(tree_text(edit->arena, tree_child(node, "port")), term.port) == 0;
    uint64_t index = tree_number(edit->arena, node, "index");
    return index >= term.first_index && index < term.end_index;
}

static bool bus_has(const Edit *edit, const xmlNode *bus, const char *polarity, Term term)
{
    TREE_EACH (guard, bus, "guard")
        if (tests(edit, tree_child(guard, polarity), term))
            return true;
    return false;
}

/* `term` is one register or a port. */
static void bus_add(const Edit *edit, xmlNode *bus, const char *polarity, Term term)
{
    if (bus_has(edit, bus, polarity, term))
        return;
    const char *xml = term.port ? arena_format(edit->arena, "<unit><name>%s</name><port>%s</port></unit>",
                                               term.owner, term.port)
                                : arena_format(edit->arena, "<bool><name>%s</name><index>%u</index></bool>",
                                               term.owner, (unsigned)term.first_index);
    tree_add(edit->arena, bus, "<guard><%s>%s</%s></guard>", polarity, xml, polarity);
}

static void bus_remove(const Edit *edit, xmlNode *bus, Term term)
{
    TREE_EACH (guard, bus, "guard")
        if (tests(edit, tree_child(guard, NULL), term))
            tree_remove(guard);
}

static Term register_term(const Edit *edit, const xmlNode *file, uint64_t first_index, uint64_t end_index)
{
    return (Term){tree_name(edit->arena, file), NULL, first_index, end_index};
}

static Term port_term(const Edit *edit, const xmlNode *port)
{
    return (Term){tree_name(edit->arena, port->parent), tree_name(edit->arena, port), 0, 1};
}

void guards_remove_port(const Edit *edit, const xmlNode *port)
{
    TREE_EACH (bus, edit->root, "bus")
        bus_remove(edit, bus, port_term(edit, port));
}

void guards_remove_registers(const Edit *edit, const xmlNode *file, uint64_t first_index)
{
    TREE_EACH (bus, edit->root, "bus")
        bus_remove(edit, bus, register_term(edit, file, first_index, UINT64_MAX));
}

enum { GUARDED_REGISTER_LIMIT = 64 };

void guards_extend_registers(const Edit *edit, const xmlNode *file, uint64_t first_index, uint64_t size)
{
    TREE_EACH (bus, edit->root, "bus")
        for (uint64_t index = first_index; index < size && index < GUARDED_REGISTER_LIMIT; index++)
            for (size_t polarity = 0; polarity < COUNT_OF(polarities); polarity++)
                if (bus_has(edit, bus, polarities[polarity], register_term(edit, file, index - 1, index)))
                    bus_add(edit, bus, polarities[polarity], register_term(edit, file, index, index + 1));
}

static bool read_term(const Edit *edit, const char *text, Term *term)
{
    StringArray parts = edit_split(edit->arena, text, ".");
    if (parts.count < 1 || parts.count > 2)
        return edit_error(edit, "write '%s' as FILE, FILE.INDEX or UNIT.PORT", text);
    if (parts.count == 2 && !isdigit((unsigned char)parts.items[1][0])) {
        NodeArray ports;
        if (!edit_find(edit, "function-unit", parts.items[0]) || !wiring_find_ports(edit, text, &ports))
            return false;
        *term = port_term(edit, ports.items[0]);
        return true;
    }
    const xmlNode *file = edit_find(edit, "register-file", parts.items[0]);
    if (!file)
        return false;
    uint64_t size = tree_number(edit->arena, file, "size");
    if (parts.count == 1) {
        *term = register_term(edit, file, 0, size);
        return size <= GUARDED_REGISTER_LIMIT ||
               edit_error(edit, "%s has more than %d registers; name some, as in %s.0", text,
                          GUARDED_REGISTER_LIMIT, text);
    }
    char *end;
    uint64_t index = strtoull(parts.items[1], &end, 10);
    *term = register_term(edit, file, index, index + 1);
    return (!*end && index < size) || edit_error(edit, "there is no register %s", text);
}

static void bus_add_all(const Edit *edit, xmlNode *bus, Term term)
{
    for (uint64_t index = term.first_index; index < term.end_index; index++)
        for (size_t polarity = 0; polarity < COUNT_OF(polarities); polarity++)
            bus_add(edit, bus, polarities[polarity], (Term){term.owner, term.port, index, index + 1});
}

static bool change_guards(const Edit *edit, void (*change)(const Edit *edit, xmlNode *bus, Term term))
{
    NodeArray buses;
    edit_find_list(edit, "bus", edit_setting(edit, "buses", "all"), &buses);
    StringArray terms = edit_split(edit->arena, edit->names.items[0], ",");
    ARRAY_EACH (text, terms) {
        Term term = {0};
        if (!read_term(edit, *text, &term))
            return false;
        ARRAY_EACH (bus, buses)
            change(edit, *bus, term);
    }
    return true;
}

bool edit_add_guard(const Edit *edit)
{
    return change_guards(edit, bus_add_all);
}

bool edit_remove_guard(const Edit *edit)
{
    return change_guards(edit, bus_remove);
}
