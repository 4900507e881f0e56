#include "machine/edit/verbs.h"

#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool edit_error(const Edit *edit, const char *format, ...)
{
    Text words = {.arena = edit->arena};
    ARRAY_EACH (word, edit->words)
        text_format(&words, "%s%s", words.length ? " " : "", *word);
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(edit->arena, format, arguments);
    va_end(arguments);
    return diagnostics_error(edit->diagnostics, NOWHERE, "in '%s': %s", text_string(&words), message);
}

const char *edit_setting(const Edit *edit, const char *key, const char *otherwise)
{
    size_t length = strlen(key);
    ARRAY_EACH (setting, edit->settings)
        if (strncmp(*setting, key, length) == 0 && (*setting)[length] == '=')
            otherwise = *setting + length + 1;
    return otherwise;
}

uint64_t edit_number(const Edit *edit, const char *key, uint64_t otherwise)
{
    const char *text = edit_setting(edit, key, NULL);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

void edit_copy_number(const Edit *edit, const char *key, xmlNode *parent, const char *tag)
{
    if (edit_setting(edit, key, NULL))
        tree_set_number(edit->arena, parent, tag, edit_number(edit, key, 0));
}

void edit_copy_flag(const Edit *edit, const char *key, const char *present, xmlNode *parent, const char *tag)
{
    const char *value = edit_setting(edit, key, NULL);
    if (value && strcmp(value, present) != 0)
        tree_remove(tree_child(parent, tag));
    else if (value && !tree_child(parent, tag))
        tree_add(edit->arena, parent, "<%s/>", tag);
}

StringArray edit_split(Arena *arena, const char *list, const char *separators)
{
    StringArray words = {0};
    char *rest = arena_string(arena, list);
    for (const char *word; (word = strsep(&rest, separators));)
        if (*word)
            ARRAY_PUSH(arena, words, word);
    return words;
}

static NodeArray parts_of(const Edit *edit, const char *tags)
{
    NodeArray parts = {0};
    StringArray wanted = edit_split(edit->arena, tags, " ");
    ARRAY_EACH (tag, wanted)
        TREE_EACH (part, edit->root, *tag)
            ARRAY_PUSH(edit->arena, parts, part);
    return parts;
}

static xmlNode *find_part(const Edit *edit, const char *tags, const char *name)
{
    NodeArray parts = parts_of(edit, tags);
    ARRAY_EACH (part, parts)
        if (strcmp(tree_name(edit->arena, *part), name) == 0)
            return *part;
    return NULL;
}

xmlNode *edit_find(const Edit *edit, const char *tags, const char *name)
{
    xmlNode *found = find_part(edit, tags, name);
    if (found)
        return found;
    Text known = {.arena = edit->arena};
    NodeArray parts = parts_of(edit, tags);
    ARRAY_EACH (part, parts)
        text_format(&known, "%s%s", known.length ? ", " : "", tree_name(edit->arena, *part));
    edit_error(edit, "the machine has no %.*s named '%s'; it has %s", (int)strcspn(tags, " "), tags, name,
               known.length ? text_string(&known) : "none");
    return NULL;
}

bool edit_find_list(const Edit *edit, const char *tags, const char *list, NodeArray *parts)
{
    if (strcmp(list, "all") == 0) {
        *parts = parts_of(edit, tags);
        return true;
    }
    *parts = (NodeArray){0};
    StringArray names = edit_split(edit->arena, list, ",");
    ARRAY_EACH (name, names) {
        xmlNode *part = edit_find(edit, tags, *name);
        if (!part)
            return false;
        ARRAY_EACH (earlier, *parts)
            if (*earlier == part)
                return edit_error(edit, "'%s' is named twice", *name);
        ARRAY_PUSH(edit->arena, *parts, part);
    }
    return parts->count || edit_error(edit, "'%s' names nothing", list);
}

bool edit_check_new_name(const Edit *edit, const char *tags, const char *name)
{
    if (!isalpha((unsigned char)*name) || strpbrk(name, ".,!") || strcmp(name, "all") == 0)
        return edit_error(edit, "'%s' cannot be a name: use a letter, then letters, digits and _", name);
    return !find_part(edit, tags, name) || edit_error(edit, "the name '%s' is taken; choose another", name);
}

const char *edit_fresh_name(const Edit *edit, const xmlNode *parent, const char *stem, uint32_t first)
{
    for (uint32_t number = first;; number++) {
        const char *name = arena_format(edit->arena, "%s%u", stem, number);
        if (!tree_find(edit->arena, parent, NULL, name))
            return name;
    }
}
