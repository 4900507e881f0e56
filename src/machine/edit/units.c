/* The edits of function units, their ports and the control unit. */
#include "machine/edit/verbs.h"

static bool set_space(const Edit *edit, xmlNode *unit, const char *name)
{
    if (!edit_find(edit, "address-space", name))
        return false;
    tree_set(edit->arena, unit, "address-space", name);
    return true;
}

bool edit_add_unit(const Edit *edit)
{
    const char *name = edit->names.items[0], *like = edit_setting(edit, "like", NULL);
    if (!like && edit->names.count < 2)
        return edit_error(edit, "list the unit's operations, or name a unit to copy with like=");
    xmlNode *model = like ? edit_find(edit, "function-unit", like) : NULL;
    if ((like && !model) || !edit_check_new_name(edit, UNIT_TAGS, name))
        return false;
    xmlNode *unit =
        model ? tree_add_copy(edit->arena, edit->root, model)
              : tree_add(edit->arena, edit->root, "<function-unit><address-space/></function-unit>");
    tree_rename(unit, name);
    wiring_renew_sockets(edit, unit);
    const char *space = edit_setting(edit, "space", NULL);
    if (space && !set_space(edit, unit, space))
        return false;
    if (edit->names.count == 2)
        return operations_add(edit, unit, edit->names.items[1]);
    static const char *const operation_keys[] = {"latency", "interval", "trigger", "width"};
    for (size_t key = 0; key < COUNT_OF(operation_keys); key++)
        if (edit_setting(edit, operation_keys[key], NULL))
            return edit_error(edit,
                              "%s= is for new operations; change the copy with set-operation or set-port",
                              operation_keys[key]);
    return true;
}

bool edit_remove_unit(const Edit *edit)
{
    NodeArray units;
    if (!edit_find_list(edit, "function-unit", edit->names.items[0], &units))
        return false;
    ARRAY_EACH (unit, units)
        wiring_remove_owner(edit, *unit);
    return true;
}

bool edit_set_port(const Edit *edit)
{
    NodeArray ports;
    if (!wiring_find_ports(edit, edit->names.items[0], &ports))
        return false;
    ARRAY_EACH (port, ports) {
        if (!tree_child(*port, "width"))
            return edit_error(edit, "%s is a file; use set-file", tree_name(edit->arena, (*port)->parent));
        edit_copy_number(edit, "width", *port, "width");
        edit_copy_flag(edit, "register", "no", *port, "no-register");
    }
    return true;
}

bool edit_set_control(const Edit *edit)
{
    xmlNode *unit = tree_child(edit->root, "global-control-unit");
    if (!unit)
        return edit_error(edit, "the machine has no control unit; use add-control");
    edit_copy_number(edit, "delay-slots", unit, "delay-slots");
    edit_copy_number(edit, "guard-latency", unit, "guard-latency");
    return true;
}

bool edit_set_machine(const Edit *edit)
{
    static const char *const flags[] = {"always-write-back-results", "trigger-invalidates-old-results",
                                        "fu-ordered"};
    for (size_t index = 0; index < COUNT_OF(flags); index++)
        edit_copy_flag(edit, flags[index], "yes", edit->root, flags[index]);
    return true;
}

bool edit_add_control(const Edit *edit)
{
    if (tree_child(edit->root, "global-control-unit"))
        return edit_error(edit, "the machine has a control unit already; use set-control or add-operation");
    if (!edit_check_new_name(edit, UNIT_TAGS, edit->names.items[0]))
        return false;
    xmlNode *unit =
        tree_add(edit->arena, edit->root,
                 "<global-control-unit name='%s'><return-address>ra</return-address><address-space/>"
                 "<delay-slots>2</delay-slots><guard-latency>1</guard-latency></global-control-unit>",
                 edit->names.items[0]);
    xmlNode *port = tree_add(edit->arena, unit, "<special-port name='ra'><width>%u</width></special-port>",
                             edit->base->word_bits);
    for (PortDirection direction = PORT_INPUT; direction <= PORT_OUTPUT; direction++)
        wiring_add_socket(edit, port, direction, wiring_like_others(edit, unit, direction));
    return set_space(edit, unit, edit_setting(edit, "space", "instructions")) && edit_set_control(edit) &&
           operations_add(edit, unit, edit->names.items[1]);
}
