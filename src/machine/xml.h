/* XML files as trees in an arena, for the ADF, OSAL and BEM readers. libxml2 does the decoding and parsing;
 * no DTD or entity is ever loaded. The accessors refuse what is missing or malformed, at the element's line.
 */
#ifndef MACHINE_XML_H
#define MACHINE_XML_H
#include "machine/refusal.h"
#include "support/map.h"

enum { XML_LIMIT_BYTES = 32 << 20, XML_ELEMENT_LIMIT = 1 << 20 };

typedef struct XmlElement {
    const char *name;
    const char *text;       /* without the white space round it */
    uint32_t text_line;     /* where that starts */
    StringArray attributes; /* name, value, name, value ... */
    const struct XmlElement *first_child, *next;
    Place place;
    Refusal *refusal;
} XmlElement;

/* Returns the root element, which must be called `root`. */
const XmlElement *xml_parse(Arena *arena, const char *path, const char *bytes, size_t length,
                            const char *root, Refusal *refusal);
#define XML_REFUSE(element, ...) refuse((element)->refusal, (element)->place, __VA_ARGS__)

/* `element` or its first later sibling of that name; else NULL. */
const XmlElement *xml_next(const XmlElement *element, const char *name);
#define XML_EACH(child, parent, child_name)                                                                  \
    for (const XmlElement *child = xml_next((parent)->first_child, child_name); child;                       \
         child = xml_next(child->next, child_name))
/* Refuses any child whose name is not among the words of `names`. */
void xml_allow(const XmlElement *element, const char *names);
/* The only child of that name; xml_optional gives NULL if there is none. */
const XmlElement *xml_child(const XmlElement *parent, const char *name);
const XmlElement *xml_optional(const XmlElement *parent, const char *name);
/* Whether the child is there. It must be empty, since <flag>false</flag> would mean true. */
bool xml_flag(const XmlElement *parent, const char *name);

const char *xml_attribute(const XmlElement *element, const char *name);
const char *xml_optional_attribute(const XmlElement *element, const char *name);

/* `text` is the element's text or one of its attributes. */
uint64_t xml_number(const XmlElement *element, const char *text, uint64_t least, uint64_t most);
bool xml_boolean(const XmlElement *element, const char *text);
uint32_t xml_child_number(const XmlElement *parent, const char *name, uint32_t least, uint32_t most);
/* The position of the element's text among the words of `choices`. */
uint32_t xml_choice(const XmlElement *element, const char *choices);
#endif
