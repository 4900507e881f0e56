/* The edits of buses. */
#include "machine/edit/verbs.h"

static void apply_settings(const Edit *edit, xmlNode *bus)
{
    xmlNode *immediate = tree_child(bus, "short-immediate");
    edit_copy_number(edit, "width", bus, "width");
    uint64_t width_bits = tree_number(edit->arena, bus, "width");
    if (tree_number(edit->arena, immediate, "width") > width_bits)
        tree_set_number(edit->arena, immediate, "width", width_bits);
    edit_copy_number(edit, "immediate", immediate, "width");
    if (edit_setting(edit, "extension", NULL))
        tree_set(edit->arena, immediate, "extension", edit_setting(edit, "extension", NULL));
}

/* The first of the widest buses, or NULL. */
static xmlNode *widest_bus(const Edit *edit)
{
    xmlNode *widest = NULL;
    TREE_EACH (bus, edit->root, "bus")
        if (tree_number(edit->arena, bus, "width") > tree_number(edit->arena, widest, "width"))
            widest = bus;
    return widest;
}

bool edit_add_bus(const Edit *edit)
{
    uint32_t count = tree_count(edit->root, "bus");
    if (count == MACHINE_BUS_LIMIT)
        return edit_error(edit, "a machine may have at most %d buses", MACHINE_BUS_LIMIT);
    const char *name =
        edit->names.count ? edit->names.items[0] : edit_fresh_name(edit, edit->root, "B", count);
    const char *like = edit_setting(edit, "like", NULL);
    xmlNode *model = like ? edit_find(edit, "bus", like) : widest_bus(edit);
    if ((like && !model) || !edit_check_new_name(edit, "bus immediate-slot", name))
        return false;
    xmlNode *bus = model ? tree_add_copy(edit->arena, edit->root, model)
                         : tree_add(edit->arena, edit->root,
                                    "<bus><width>%u</width><guard><always-true/></guard>"
                                    "<segment name='seg1'><writes-to/></segment><short-immediate>"
                                    "<extension>sign</extension><width>12</width></short-immediate></bus>",
                                    edit->base->word_bits);
    tree_rename(bus, name);
    apply_settings(edit, bus);
    wiring_add_bus(edit, bus, like ? model : NULL);
    return true;
}

bool edit_set_bus(const Edit *edit)
{
    NodeArray buses;
    if (!edit_find_list(edit, "bus", edit->names.items[0], &buses))
        return false;
    ARRAY_EACH (bus, buses)
        apply_settings(edit, *bus);
    return true;
}

bool edit_remove_bus(const Edit *edit)
{
    NodeArray buses;
    if (!edit_find_list(edit, "bus", edit->names.items[0], &buses))
        return false;
    if (buses.count == tree_count(edit->root, "bus"))
        return edit_error(edit, "a machine needs a bus; add another first");
    ARRAY_EACH (bus, buses) {
        immediates_vacate_bus(edit, *bus);
        wiring_remove_bus(edit, *bus);
        tree_remove(*bus);
    }
    return true;
}
