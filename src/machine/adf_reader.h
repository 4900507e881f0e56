/* What the parts of the ADF reader share. Parts are read in the order in which they refer to each other:
 * spaces, buses, sockets, the owners of ports, and last guards and templates. */
#ifndef MACHINE_ADF_READER_H
#define MACHINE_ADF_READER_H
#include "machine/machine.h"
#include "machine/xml.h"

typedef struct {
    Arena *arena;   /* the machine's */
    Arena *scratch; /* the reader's */
    Machine *machine;
    Map names; /* see adf_declare */
} AdfReader;

/* Gives `id` to the element's name, which must be new among those of its kind and owner (NO_ID: the machine).
 * Returns the name. `kind` is in words, for messages. */
const char *adf_declare(AdfReader *reader, const XmlElement *element, const char *kind, uint32_t owner,
                        uint32_t id);
/* NO_ID if there is none. */
uint32_t adf_find(AdfReader *reader, const char *kind, uint32_t owner, const char *name);
/* The id that the element's text names. */
uint32_t adf_resolve(AdfReader *reader, const XmlElement *element, const char *kind, uint32_t owner);
/* Refuses one more of a kind that has `count` already. */
void adf_limit(const XmlElement *element, uint32_t count, uint32_t limit);

/* adf_interconnect.c */
void adf_read_interconnect(AdfReader *reader, const XmlElement *root);
void adf_read_guards(AdfReader *reader, const XmlElement *root);
/* Adds `port`, which has its owner and width, with the element's name and sockets. */
PortId adf_add_port(AdfReader *reader, const XmlElement *element, Port port);

/* adf_units.c */
void adf_read_function_unit(AdfReader *reader, const XmlElement *element);
void adf_read_control_unit(AdfReader *reader, const XmlElement *element);

/* adf_files.c */
void adf_read_file(AdfReader *reader, const XmlElement *element, bool is_immediate_unit);
void adf_read_templates(AdfReader *reader, const XmlElement *root);
#endif
