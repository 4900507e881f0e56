/* The XML tree of a valid ADF: finding, adding and removing elements, in the order and layout of the file. */
#ifndef MACHINE_EDIT_TREE_H
#define MACHINE_EDIT_TREE_H
#include "support/array.h"

#include <libxml/tree.h>

/* The first child element of that tag, or NULL. A NULL tag matches any, and a NULL parent has no children. */
xmlNode *tree_child(const xmlNode *parent, const char *tag);
xmlNode *tree_next(const xmlNode *node, const char *tag);
/* The loop's body may remove `node`. */
#define TREE_EACH(node, parent, tag)                                                                         \
    for (xmlNode *node = tree_child(parent, tag), *node##_next = tree_next(node, tag); node;                 \
         node = node##_next, node##_next = tree_next(node, tag))

bool tree_is(const xmlNode *node, const char *tag);
uint32_t tree_count(const xmlNode *parent, const char *tag);
/* Without the blanks round it; "" for NULL. */
const char *tree_text(Arena *arena, const xmlNode *node);
/* The number in the child of that tag; 0 if there is none. */
uint64_t tree_number(Arena *arena, const xmlNode *parent, const char *tag);
/* The `name` attribute, or else the text of the <name> child. */
const char *tree_name(Arena *arena, const xmlNode *node);
xmlNode *tree_find(Arena *arena, const xmlNode *parent, const char *tag, const char *name);

/* Adds one element, given as XML, after the children that the ADF grammar puts before it or beside it. */
xmlNode *tree_add(Arena *arena, xmlNode *parent, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
xmlNode *tree_add_copy(Arena *arena, xmlNode *parent, xmlNode *original);
/* Sets the text of the child of that tag, which is added if need be. */
void tree_set(Arena *arena, xmlNode *parent, const char *tag, const char *text);
void tree_set_number(Arena *arena, xmlNode *parent, const char *tag, uint64_t number);
void tree_rename(xmlNode *node, const char *name);
/* Accepts NULL. */
void tree_remove(xmlNode *node);
#endif
