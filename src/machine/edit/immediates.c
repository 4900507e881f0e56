/* The templates that carry long immediates. */
#include "machine/edit/verbs.h"

#include <stdlib.h>
#include <string.h>

/* A template may be spread over several immediate units. */
static bool template_uses(const Edit *edit, const char *template_name, const xmlNode *bus)
{
    TREE_EACH (unit, edit->root, "immediate-unit")
        if (tree_find(edit->arena, tree_find(edit->arena, unit, "template", template_name), "slot",
                      tree_name(edit->arena, bus)))
            return true;
    return false;
}

/* With no bus to spare, the slot becomes a field of its own, so that the template stays as wide. */
static const char *other_carrier(const Edit *edit, const char *template_name)
{
    const xmlNode *last = NULL;
    TREE_EACH (bus, edit->root, "bus")
        if (!template_uses(edit, template_name, bus))
            last = bus;
    if (last)
        return tree_name(edit->arena, last);
    const char *name = edit_fresh_name(edit, edit->root, "immediate", 0);
    tree_add(edit->arena, edit->root, "<immediate-slot name='%s'/>", name);
    return name;
}

void immediates_vacate_bus(const Edit *edit, const xmlNode *bus)
{
    TREE_EACH (unit, edit->root, "immediate-unit")
        TREE_EACH (format, unit, "template") {
            xmlNode *slot = tree_find(edit->arena, format, "slot", tree_name(edit->arena, bus));
            if (slot)
                tree_set(edit->arena, slot, "name", other_carrier(edit, tree_name(edit->arena, format)));
        }
}

static const char *fresh_template_name(const Edit *edit)
{
    for (uint32_t number = 0;; number++) {
        const char *name = number ? arena_format(edit->arena, "limm%u", number) : "limm";
        bool taken = false;
        TREE_EACH (unit, edit->root, "immediate-unit")
            taken |= tree_find(edit->arena, unit, "template", name) != NULL;
        if (!taken)
            return name;
    }
}

/* Every immediate unit lists the format without long immediates, under one name. */
static const char *empty_template_name(const Edit *edit)
{
    TREE_EACH (unit, edit->root, "immediate-unit")
        TREE_EACH (format, unit, "template")
            if (!tree_child(format, "slot"))
                return tree_name(edit->arena, format);
    return "no_limm";
}

static bool add_slot(const Edit *edit, xmlNode *format, const char *text)
{
    const char *colon = strrchr(text, ':');
    char *end = NULL;
    unsigned long width_bits = colon ? strtoul(colon + 1, &end, 10) : 0;
    if (width_bits < 1 || width_bits > 64 || *end)
        return edit_error(edit, "write the slot '%s' as BUS:BITS, with 1 to 64 bits", text);
    const char *name = arena_substring(edit->arena, text, (size_t)(colon - text));
    if (!tree_find(edit->arena, edit->root, "bus", name) &&
        !tree_find(edit->arena, edit->root, "immediate-slot", name)) {
        if (strncmp(name, "immediate", strlen("immediate")) != 0)
            return edit_error(edit, "there is no bus '%s'; a field of its own is named as in immediate0:16",
                              name);
        tree_add(edit->arena, edit->root, "<immediate-slot name='%s'/>", name);
    }
    tree_add(edit->arena, format, "<slot><name>%s</name><width>%lu</width></slot>", name, width_bits);
    return true;
}

bool edit_add_template(const Edit *edit)
{
    xmlNode *unit = edit_find(edit, "immediate-unit", edit->names.items[0]);
    if (!unit)
        return false;
    if (!tree_child(unit, "template"))
        tree_add(edit->arena, unit, "<template name='%s'/>", empty_template_name(edit));
    xmlNode *format = tree_add(edit->arena, unit, "<template name='%s'/>", fresh_template_name(edit));
    StringArray slots = edit_split(edit->arena, edit->names.items[1], ",");
    ARRAY_EACH (slot, slots)
        if (!add_slot(edit, format, *slot))
            return false;
    return true;
}
