#include "machine/edit/tree.h"

#include <assert.h>
#include <libxml/parser.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n";

/* The order in which OpenASIP's schema wants the children of each element that edits add to. */
static const struct {
    const char *parent, *children;
} grammar[] = {
    {"adf", " trigger-invalidates-old-results always-write-back-results fu-ordered little-endian bitness64"
            " bus socket bridge function-unit register-file address-space global-control-unit"
            " immediate-unit template immediate-slot ota-format "},
    {"bus", " width guard segment short-immediate "},
    {"function-unit", " port operation address-space "},
    {"global-control-unit",
     " port special-port return-address ctrl-operation address-space delay-slots guard-latency "},
    {"port", " connects-to width triggers sets-opcode no-register "},
    {"special-port", " connects-to width "},
    {"operation", " name bind pipeline "},
    {"ctrl-operation", " name bind pipeline "},
    {"pipeline", " resource reads writes "},
    {"register-file", " type size width max-reads max-writes guard-latency port zero-register "},
    {"immediate-unit",
     " type size width max-reads max-writes guard-latency latency extension port template "},
    {"address-space", " width min-address max-address shared-memory numerical-id "},
};

/* New elements of these tags stand on one line. */
static const char one_line_tags[] =
    " guard segment short-immediate reads-from writes-to resource reads writes slot ";

static const char *find_tag(Arena *arena, const char *tags, const xmlNode *node)
{
    return strstr(tags, arena_format(arena, " %s ", (const char *)node->name));
}

bool tree_is(const xmlNode *node, const char *tag)
{
    return node->type == XML_ELEMENT_NODE && (!tag || strcmp((const char *)node->name, tag) == 0);
}

static xmlNode *first_from(xmlNode *node, const char *tag)
{
    while (node && !tree_is(node, tag))
        node = node->next;
    return node;
}

xmlNode *tree_child(const xmlNode *parent, const char *tag)
{
    return parent ? first_from(parent->children, tag) : NULL;
}

xmlNode *tree_next(const xmlNode *node, const char *tag)
{
    return node ? first_from(node->next, tag) : NULL;
}

uint32_t tree_count(const xmlNode *parent, const char *tag)
{
    uint32_t count = 0;
    TREE_EACH (child, parent, tag)
        count++;
    return count;
}

/* Frees `owned`. */
static const char *trimmed(Arena *arena, xmlChar *owned)
{
    const char *start = owned ? (const char *)owned : "";
    start += strspn(start, blanks);
    size_t length = strlen(start);
    while (length && strchr(blanks, start[length - 1]))
        length--;
    const char *text = arena_substring(arena, start, length);
    xmlFree(owned);
    return text;
}

const char *tree_text(Arena *arena, const xmlNode *node)
{
    return node ? trimmed(arena, xmlNodeGetContent(node)) : "";
}

uint64_t tree_number(Arena *arena, const xmlNode *parent, const char *tag)
{
    return strtoull(tree_text(arena, tree_child(parent, tag)), NULL, 10);
}

const char *tree_name(Arena *arena, const xmlNode *node)
{
    xmlChar *attribute = xmlGetProp(node, BAD_CAST "name");
    return attribute ? trimmed(arena, attribute) : tree_text(arena, tree_child(node, "name"));
}

xmlNode *tree_find(Arena *arena, const xmlNode *parent, const char *tag, const char *name)
{
    TREE_EACH (child, parent, tag) {
        ArenaMark start = arena_mark(arena);
        bool matches = strcmp(tree_name(arena, child), name) == 0;
        arena_release(arena, start);
        if (matches)
            return child;
    }
    return NULL;
}

/* The line end and blanks before an element, or NULL if it does not start a line. */
static const char *own_margin(const xmlNode *node)
{
    return node && node->prev && xmlIsBlankNode(node->prev) ? strrchr((char *)node->prev->content, '\n')
                                                            : NULL;
}

static const char *margin_of(const xmlNode *node)
{
    return own_margin(node) ? own_margin(node) : "\n";
}

static const char *child_margin(Arena *arena, const xmlNode *parent)
{
    const char *existing = own_margin(tree_child(parent, NULL));
    return existing ? arena_string(arena, existing) : arena_format(arena, "%s  ", margin_of(parent));
}

static xmlNode *new_text(const xmlNode *near, const char *text)
{
    return xmlNewDocText(near->doc, BAD_CAST text);
}

/* Breaks a new element, which holds no white space yet, into lines. */
static void lay_out(Arena *arena, xmlNode *node)
{
    if (!tree_child(node, NULL) || find_tag(arena, one_line_tags, node))
        return;
    const char *margin = child_margin(arena, node);
    TREE_EACH (child, node, NULL) {
        xmlAddPrevSibling(child, new_text(node, margin));
        lay_out(arena, child);
    }
    xmlAddChild(node, new_text(node, margin_of(node)));
}

/* The first child that must come after `node`, or NULL. */
static xmlNode *successor(Arena *arena, const xmlNode *parent, const xmlNode *node)
{
    for (size_t rule = 0; rule < COUNT_OF(grammar); rule++) {
        const char *own =
            tree_is(parent, grammar[rule].parent) ? find_tag(arena, grammar[rule].children, node) : NULL;
        if (!own)
            continue;
        TREE_EACH (child, parent, NULL)
            if (find_tag(arena, own + 1, child))
                return child;
    }
    return NULL;
}

static void insert(Arena *arena, xmlNode *parent, xmlNode *node)
{
    ArenaMark start = arena_mark(arena);
    const char *margin = child_margin(arena, parent);
    xmlNode *next = successor(arena, parent, node);
    xmlNode *previous = next ? xmlPreviousElementSibling(next) : xmlLastElementChild(parent);
    /* A comment at the end of a line stays with that line. */
    xmlNode *after = previous ? previous->next : NULL;
    if (after && xmlIsBlankNode(after) && !strchr((char *)after->content, '\n'))
        after = after->next;
    if (after && after->type == XML_COMMENT_NODE)
        previous = after;

    if (previous) {
        xmlAddNextSibling(previous, node);
    } else if (parent->children) {
        xmlAddPrevSibling(parent->children, node);
    } else {
        xmlAddChild(parent, node);
        xmlAddChild(parent, new_text(parent, margin_of(parent)));
    }
    xmlAddPrevSibling(node, new_text(parent, margin));
    arena_release(arena, start);
}

xmlNode *tree_add(Arena *arena, xmlNode *parent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *xml = arena_format_list(arena, format, arguments);
    va_end(arguments);
    xmlDoc *piece = xmlReadDoc(BAD_CAST xml, NULL, NULL, XML_PARSE_NONET);
    assert(piece);
    xmlNode *node = xmlDocCopyNode(xmlDocGetRootElement(piece), parent->doc, 1);
    xmlFreeDoc(piece);
    insert(arena, parent, node);
    lay_out(arena, node);
    return node;
}

xmlNode *tree_add_copy(Arena *arena, xmlNode *parent, xmlNode *original)
{
    xmlNode *node = xmlDocCopyNode(original, parent->doc, 1);
    insert(arena, parent, node);
    return node;
}

void tree_set(Arena *arena, xmlNode *parent, const char *tag, const char *text)
{
    xmlNode *child = tree_child(parent, tag);
    if (!child)
        child = tree_add(arena, parent, "<%s/>", tag);
    xmlNodeSetContent(child, NULL);
    xmlNodeAddContent(child, BAD_CAST text);
}

void tree_set_number(Arena *arena, xmlNode *parent, const char *tag, uint64_t number)
{
    tree_set(arena, parent, tag, arena_format(arena, "%llu", (unsigned long long)number));
}

void tree_rename(xmlNode *node, const char *name)
{
    xmlSetProp(node, BAD_CAST "name", BAD_CAST name);
}

static void discard(xmlNode *node)
{
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

void tree_remove(xmlNode *node)
{
    if (!node)
        return;
    if (node->prev && xmlIsBlankNode(node->prev))
        discard(node->prev);
    discard(node);
}
