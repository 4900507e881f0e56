#include "machine/xml.h"

#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH_LIMIT = 32, ATTRIBUTE_LIMIT = 64, QUOTE_LIMIT = 1 << 15 };

typedef struct {
    XmlElement *element, *last_child;
    Text text;
} OpenElement;

typedef struct {
    Arena *arena;
    const char *path;
    Refusal *refusal;
    xmlParserCtxt *parser;
    OpenElement open[DEPTH_LIMIT + 1]; /* [0] is the document */
    uint32_t depth, element_count;
    const char *error; /* the first; kept until libxml2 has returned, since it cannot be unwound */
    uint32_t error_line;
} TreeBuilder;

static const char *trimmed(Arena *arena, const char *text, size_t length)
{
    while (length && isspace((unsigned char)*text))
        text++, length--;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return length ? arena_substring(arena, text, length) : "";
}

static uint32_t current_line(const TreeBuilder *builder)
{
    return (uint32_t)xmlSAX2GetLineNumber(builder->parser);
}

static void stop(TreeBuilder *builder, const char *error)
{
    if (!builder->error) {
        builder->error = error;
        builder->error_line = current_line(builder);
    }
    xmlStopParser(builder->parser);
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count, int default_count,
                     const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespaces, (void)default_count;
    TreeBuilder *builder = context;
    Arena *arena = builder->arena;
    if (builder->depth == DEPTH_LIMIT || ++builder->element_count > XML_ELEMENT_LIMIT) {
        stop(builder, arena_format(arena, "the limits are %d elements, nested %d deep", XML_ELEMENT_LIMIT,
                                   DEPTH_LIMIT));
        return;
    }
    if (attribute_count + namespace_count > ATTRIBUTE_LIMIT) {
        stop(builder, arena_format(arena, "an element may have at most %d attributes", ATTRIBUTE_LIMIT));
        return;
    }
    XmlElement *element = ARENA_NEW(arena, XmlElement, 1);
    *element = (XmlElement){.name = arena_string(arena, (const char *)name),
                            .place = {builder->path, current_line(builder)},
                            .refusal = builder->refusal};
    /* Five pointers each: the name, its prefix and URI, and the two ends of the value. */
    for (const char **fields = (const char **)attributes; attribute_count--; fields += 5) {
        ARRAY_PUSH(arena, element->attributes, arena_string(arena, fields[0]));
        ARRAY_PUSH(arena, element->attributes, trimmed(arena, fields[3], (size_t)(fields[4] - fields[3])));
    }
    OpenElement *parent = &builder->open[builder->depth];
    *(parent->last_child ? &parent->last_child->next : &parent->element->first_child) = element;
    parent->last_child = element;
    OpenElement *opened = &builder->open[++builder->depth];
    *opened = (OpenElement){.element = element, .text = opened->text};
    opened->text.arena = arena;
    opened->text.length = 0;
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    TreeBuilder *builder = context;
    if (builder->error)
        return;
    OpenElement *closed = &builder->open[builder->depth--];
    XmlElement *element = closed->element;
    const char *text = text_string(&closed->text);
    element->text = trimmed(builder->arena, text, closed->text.length);
    element->text_line = element->place.line;
    for (size_t i = 0; i < closed->text.length && isspace((unsigned char)text[i]); i++)
        element->text_line += text[i] == '\n';
}

static void on_text(void *context, const xmlChar *text, int length)
{
    TreeBuilder *builder = context;
    if (builder->depth)
        text_append_bytes(&builder->open[builder->depth].text, text, (size_t)length);
}

static void on_doctype(void *context, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    stop(context, "a DOCTYPE and its entities are not read; remove it");
}

static void on_error(void *context, xmlError *error)
{
    TreeBuilder *builder = context;
    if (builder->error || error->level < XML_ERR_ERROR)
        return;
    const char *message = error->message ? error->message : "";
    builder->error =
        arena_format(builder->arena, "malformed XML: %.*s", (int)strcspn(message, "\n"), message);
    builder->error_line = (uint32_t)error->line;
}

static void build_tree(TreeBuilder *builder, const char *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    xmlParserCtxt *parser = builder->parser = xmlNewParserCtxt();
    if (!parser) {
        builder->error = "out of memory";
        return;
    }
    *parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                   .startElementNs = on_start,
                                   .endElementNs = on_end,
                                   .characters = on_text,
                                   .ignorableWhitespace = on_text,
                                   .cdataBlock = on_text,
                                   .internalSubset = on_doctype};
    parser->userData = builder;
    /* The thread's handler, not the parser's: only it hears of errors in the character encoding. */
    xmlSetStructuredErrorFunc(builder, (xmlStructuredErrorFunc)on_error);
    xmlFreeDoc(xmlCtxtReadMemory(parser, bytes, (int)length, NULL, NULL, XML_PARSE_NONET | XML_PARSE_NOENT));
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(parser);
}

/* libxml2 compares each attribute of a tag with all the others before on_start can count them. */
static bool has_huge_tag(const char *bytes, size_t length)
{
    uint32_t quotes = 0;
    for (size_t i = 0; i < length && quotes <= QUOTE_LIMIT; i++)
        quotes = bytes[i] == '<' ? 0 : quotes + (bytes[i] == '"' || bytes[i] == '\'');
    return quotes > QUOTE_LIMIT;
}

const XmlElement *xml_parse(Arena *arena, const char *path, const char *bytes, size_t length,
                            const char *root, Refusal *refusal)
{
    if (length == 0)
        refuse(refusal, (Place){path, 0}, "the file is empty; expected XML with the root <%s>", root);
    if (length > XML_LIMIT_BYTES)
        refuse(refusal, (Place){path, 0}, "an XML file may have at most %d MiB", XML_LIMIT_BYTES >> 20);
    if (has_huge_tag(bytes, length))
        refuse(refusal, (Place){path, 0},
               "a tag or text has over %d quotation marks; an element may have at most %d attributes",
               QUOTE_LIMIT, ATTRIBUTE_LIMIT);
    XmlElement document = {0};
    TreeBuilder builder = {.arena = arena, .path = path, .refusal = refusal, .open[0].element = &document};
    build_tree(&builder, bytes, length);
    const XmlElement *element = document.first_child;
    if (builder.error || builder.depth || !element)
        refuse(refusal, (Place){path, builder.error_line}, "%s",
               builder.error ? builder.error : "malformed XML");
    if (strcmp(element->name, root) != 0)
        XML_REFUSE(element, "the root element is <%s>; expected <%s>", element->name, root);
    return element;
}

const XmlElement *xml_next(const XmlElement *element, const char *name)
{
    while (element && strcmp(element->name, name) != 0)
        element = element->next;
    return element;
}

static uint32_t find_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (uint32_t position = 0; *words; position++) {
        size_t span = strcspn(words, " ");
        if (span == length && memcmp(words, word, length) == 0)
            return position;
        words += span + (words[span] == ' ');
    }
    return NO_ID;
}

void xml_allow(const XmlElement *element, const char *names)
{
    for (const XmlElement *child = element->first_child; child; child = child->next)
        if (find_word(names, child->name) == NO_ID)
            XML_REFUSE(child, "<%s> cannot hold <%s>; it may hold: %s", element->name, child->name,
                       *names ? names : "no element");
}

const XmlElement *xml_optional(const XmlElement *parent, const char *name)
{
    const XmlElement *child = xml_next(parent->first_child, name);
    const XmlElement *second = child ? xml_next(child->next, name) : NULL;
    if (second)
        XML_REFUSE(second, "<%s> may hold only one <%s>", parent->name, name);
    return child;
}

const XmlElement *xml_child(const XmlElement *parent, const char *name)
{
    const XmlElement *child = xml_optional(parent, name);
    if (!child)
        XML_REFUSE(parent, "<%s> needs a <%s>", parent->name, name);
    return child;
}

bool xml_flag(const XmlElement *parent, const char *name)
{
    const XmlElement *flag = xml_optional(parent, name);
    if (flag && *flag->text)
        XML_REFUSE(flag, "<%s> takes no value; write <%s/>, or leave it out", name, name);
    return flag != NULL;
}

const char *xml_optional_attribute(const XmlElement *element, const char *name)
{
    for (uint32_t i = 0; i < element->attributes.count; i += 2)
        if (strcmp(element->attributes.items[i], name) == 0)
            return element->attributes.items[i + 1];
    return NULL;
}

const char *xml_attribute(const XmlElement *element, const char *name)
{
    const char *value = xml_optional_attribute(element, name);
    if (!value)
        XML_REFUSE(element, "<%s> needs the attribute '%s'", element->name, name);
    return value;
}

uint64_t xml_number(const XmlElement *element, const char *text, uint64_t least, uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end || *text == '-' || errno || number < least || number > most)
        XML_REFUSE(element, "<%s> has '%.40s'; expected a decimal number from %" PRIu64 " to %" PRIu64,
                   element->name, text, least, most);
    return number;
}

bool xml_boolean(const XmlElement *element, const char *text)
{
    uint32_t position = *text ? find_word("false true 0 1", text) : 0;
    if (position == NO_ID)
        XML_REFUSE(element, "<%s> has '%.40s'; expected true or false", element->name, text);
    return position % 2;
}

uint32_t xml_child_number(const XmlElement *parent, const char *name, uint32_t least, uint32_t most)
{
    const XmlElement *child = xml_child(parent, name);
    return (uint32_t)xml_number(child, child->text, least, most);
}

uint32_t xml_choice(const XmlElement *element, const char *choices)
{
    uint32_t position = find_word(choices, element->text);
    if (position == NO_ID)
        XML_REFUSE(element, "<%s> has '%.40s'; expected one of: %s", element->name, element->text, choices);
    return position;
}
