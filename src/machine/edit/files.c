/* The edits of register files, immediate units and address spaces. */
#include "machine/edit/verbs.h"

#include <stdlib.h>
#include <string.h>

/* Adds ports, or removes the last ones, until the file has `wanted` of that direction. */
static void set_port_count(const Edit *edit, xmlNode *file, PortDirection direction, uint64_t wanted)
{
    uint32_t count = 0;
    TREE_EACH (port, file, "port") {
        if (!port_socket(edit, port, direction))
            continue;
        if (count == wanted)
            wiring_remove_port(edit, port);
        else
            count++;
    }
    NodeArray buses = wiring_like_others(edit, file, direction);
    for (; count < wanted; count++) {
        const char *name = edit_fresh_name(edit, file, direction == PORT_INPUT ? "wr" : "rd", 0);
        wiring_add_socket(edit, tree_add(edit->arena, file, "<port name='%s'/>", name), direction, buses);
    }
    tree_set_number(edit->arena, file, direction == PORT_INPUT ? "max-writes" : "max-reads", count);
}

static void resize(const Edit *edit, xmlNode *file)
{
    uint64_t old_size = tree_number(edit->arena, file, "size"), size = edit_number(edit, "size", old_size);
    edit_copy_number(edit, "size", file, "size");
    if (size < old_size)
        guards_remove_registers(edit, file, size);
    else if (tree_number(edit->arena, file, "width") == 1)
        guards_extend_registers(edit, file, old_size, size);
}

static bool apply_settings(const Edit *edit, xmlNode *file)
{
    if (tree_is(file, "immediate-unit") && edit_setting(edit, "writes", NULL))
        return edit_error(edit, "an immediate unit has no write ports; use add-template");
    const char *has_zero = edit_setting(edit, "zero-register", NULL);
    if (has_zero && strcmp(has_zero, "no") == 0)
        tree_remove(tree_child(file, "zero-register"));
    else if (has_zero && tree_is(file, "immediate-unit"))
        return edit_error(edit, "an immediate unit has no zero register; name only register files");
    else if (has_zero)
        tree_set(edit->arena, file, "zero-register", "true");
    resize(edit, file);
    edit_copy_number(edit, "width", file, "width");
    /* OpenASIP refuses a local guard latency that is written as 0. */
    if (edit_number(edit, "guard-latency", 1) == 0)
        tree_remove(tree_child(file, "guard-latency"));
    else
        edit_copy_number(edit, "guard-latency", file, "guard-latency");
    if (edit_setting(edit, "writes", NULL))
        set_port_count(edit, file, PORT_INPUT, edit_number(edit, "writes", 0));
    if (edit_setting(edit, "reads", NULL))
        set_port_count(edit, file, PORT_OUTPUT, edit_number(edit, "reads", 0));
    return true;
}

static xmlNode *add_blank_file(const Edit *edit, const char *tag, uint32_t size)
{
    return tree_add(edit->arena, edit->root,
                    "<%s name='%s'><type>normal</type><size>%u</size><width>%u</width>"
                    "<max-reads>1</max-reads><max-writes>1</max-writes></%s>",
                    tag, edit->names.items[0], size, edit->base->word_bits, tag);
}

bool edit_add_file(const Edit *edit)
{
    const char *like = edit_setting(edit, "like", NULL);
    xmlNode *model = like ? edit_find(edit, "register-file", like) : NULL;
    if ((like && !model) || !edit_check_new_name(edit, FILE_TAGS, edit->names.items[0]))
        return false;
    xmlNode *file;
    if (model) {
        file = tree_add_copy(edit->arena, edit->root, model);
        tree_rename(file, edit->names.items[0]);
        wiring_renew_sockets(edit, file);
    } else {
        file = add_blank_file(edit, "register-file", 16);
        edit_copy_number(edit, "width", file, "width");
        set_port_count(edit, file, PORT_INPUT, 1);
        set_port_count(edit, file, PORT_OUTPUT, 1);
    }
    return apply_settings(edit, file);
}

bool edit_add_immediate_unit(const Edit *edit)
{
    if (!edit_check_new_name(edit, FILE_TAGS, edit->names.items[0]))
        return false;
    xmlNode *unit = add_blank_file(edit, "immediate-unit", 1);
    tree_set(edit->arena, unit, "extension", edit_setting(edit, "extension", "sign"));
    set_port_count(edit, unit, PORT_OUTPUT, 1);
    return apply_settings(edit, unit) && edit_add_template(edit);
}

bool edit_set_file(const Edit *edit)
{
    NodeArray files;
    if (!edit_find_list(edit, FILE_TAGS, edit->names.items[0], &files))
        return false;
    ARRAY_EACH (file, files)
        if (!apply_settings(edit, *file))
            return false;
    return true;
}

static void remove_idle_immediate_slots(const Edit *edit)
{
    TREE_EACH (slot, edit->root, "immediate-slot") {
        bool is_used = false;
        TREE_EACH (unit, edit->root, "immediate-unit")
            TREE_EACH (format, unit, "template")
                is_used |= tree_find(edit->arena, format, "slot", tree_name(edit->arena, slot)) != NULL;
        if (!is_used)
            tree_remove(slot);
    }
}

bool edit_remove_file(const Edit *edit)
{
    NodeArray files;
    if (!edit_find_list(edit, FILE_TAGS, edit->names.items[0], &files))
        return false;
    ARRAY_EACH (file, files) {
        bool had_templates = tree_child(*file, "template");
        guards_remove_registers(edit, *file, 0);
        wiring_remove_owner(edit, *file);
        if (had_templates)
            remove_idle_immediate_slots(edit);
    }
    return true;
}

bool edit_set_space(const Edit *edit)
{
    xmlNode *space = edit_find(edit, "address-space", edit->names.items[0]);
    if (!space)
        return false;
    if (edit_setting(edit, "bytes", NULL))
        tree_set_number(edit->arena, space, "max-address",
                        tree_number(edit->arena, space, "min-address") + edit_number(edit, "bytes", 0) - 1);
    if (edit_setting(edit, "id", NULL))
        tree_add(edit->arena, space, "<numerical-id>%u</numerical-id>", (unsigned)edit_number(edit, "id", 0));
    return true;
}

/* A machine's only data space is C's default one without saying so. */
static void number_only_space(const Edit *edit)
{
    const char *code =
        tree_text(edit->arena, tree_child(tree_child(edit->root, "global-control-unit"), "address-space"));
    bool is_default_named = edit_setting(edit, "id", NULL) && edit_number(edit, "id", 0) == 0;
    /* Until there is a control unit, nothing says which of the two holds data. */
    if (tree_count(edit->root, "address-space") != 2 || is_default_named || !*code)
        return;
    TREE_EACH (space, edit->root, "address-space") {
        bool needs_id = strcmp(tree_name(edit->arena, space), code) != 0;
        TREE_EACH (id, space, "numerical-id")
            needs_id &= strtoul(tree_text(edit->arena, id), NULL, 0) != 0;
        if (needs_id)
            tree_add(edit->arena, space, "<numerical-id>0</numerical-id>");
    }
}

bool edit_add_space(const Edit *edit)
{
    if (!edit_check_new_name(edit, "address-space", edit->names.items[0]))
        return false;
    number_only_space(edit);
    tree_add(edit->arena, edit->root,
             "<address-space name='%s'><width>8</width><min-address>0</min-address>"
             "<max-address>1048575</max-address></address-space>",
             edit->names.items[0]);
    return edit_set_space(edit);
}
