/* What the verbs of edit.h share. Private to this folder. */
#ifndef MACHINE_EDIT_VERBS_H
#define MACHINE_EDIT_VERBS_H
#include "machine/edit/tree.h"
#include "machine/machine.h"

/* One edit, about to be applied. It has as many names as its verb wants, and only settings that the verb
 * knows. Numbers are in range, and no word holds a character that means something in XML. */
typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const Machine *base; /* before any edit: good for its operations, word width and byte order only */
    xmlNode *root;
    StringArray words; /* all of them, the verb first */
    StringArray names, settings;
} Edit;
typedef ARRAY(xmlNode *) NodeArray;

/* Returns false. */
bool edit_error(const Edit *edit, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *edit_setting(const Edit *edit, const char *key, const char *otherwise);
uint64_t edit_number(const Edit *edit, const char *key, uint64_t otherwise);
/* Sets the text of the child `tag` if the setting was given. */
void edit_copy_number(const Edit *edit, const char *key, xmlNode *parent, const char *tag);
/* Adds or removes the empty child `tag` if the setting was given: it is there when the setting is `present`.
 */
void edit_copy_flag(const Edit *edit, const char *key, const char *present, xmlNode *parent, const char *tag);
StringArray edit_split(Arena *arena, const char *list, const char *separators);
/* The top-level part of that name, or NULL after an error. `tags` are separated by blanks. */
xmlNode *edit_find(const Edit *edit, const char *tags, const char *name);
/* The same for names separated by commas, or "all". */
bool edit_find_list(const Edit *edit, const char *tags, const char *list, NodeArray *parts);
/* Whether `name` may be given to a new part, among those of `tags`. If not, reports why. */
bool edit_check_new_name(const Edit *edit, const char *tags, const char *name);
/* `stem` and the least number from `first` on that no child of `parent` has as its name. */
const char *edit_fresh_name(const Edit *edit, const xmlNode *parent, const char *stem, uint32_t first);

#define UNIT_TAGS "function-unit global-control-unit"
#define FILE_TAGS "register-file immediate-unit"

/* wiring.c */
typedef enum { PORT_INPUT, PORT_OUTPUT } PortDirection;
/* NULL if the port has no connected socket of that direction. */
xmlNode *port_socket(const Edit *edit, const xmlNode *port, PortDirection direction);
/* The buses of the first port of `owner` that has a socket of that direction; else those of `buses=`. */
NodeArray wiring_like_others(const Edit *edit, const xmlNode *owner, PortDirection direction);
/* The same for a port that carries values of that width. A vector's are only buses as wide as it, of which
 * one is added if there is none. */
NodeArray wiring_for_width(const Edit *edit, const xmlNode *owner, PortDirection direction, uint64_t bits);
/* Connects the port to the buses for values of that width, unless it has such a bus already. */
void wiring_serve_width(const Edit *edit, xmlNode *port, PortDirection direction, uint64_t bits);
/* Gives the port a socket of its own. */
void wiring_add_socket(const Edit *edit, xmlNode *port, PortDirection direction, NodeArray buses);
/* Gives the ports of a copied unit or file sockets of their own, on the same buses unless `buses=` is set. */
void wiring_renew_sockets(const Edit *edit, xmlNode *owner);
/* Also removes its guards, and its sockets unless other ports use them. */
void wiring_remove_port(const Edit *edit, xmlNode *port);
void wiring_remove_owner(const Edit *edit, xmlNode *owner);
/* Connects `bus` to the sockets that `model` has, or to all if that is NULL. */
void wiring_add_bus(const Edit *edit, xmlNode *bus, xmlNode *model);
void wiring_remove_bus(const Edit *edit, xmlNode *bus);
/* Finds "OWNER.PORT", every port of "OWNER", or "all"; several are separated by commas. */
bool wiring_find_ports(const Edit *edit, const char *list, NodeArray *ports);

/* guards.c */
/* Removes the guards on a port, or on the registers of a file from `first_index` on. */
void guards_remove_port(const Edit *edit, const xmlNode *port);
void guards_remove_registers(const Edit *edit, const xmlNode *file, uint64_t first_index);
/* Gives each register from `first_index` on the guards that the one before it has. */
void guards_extend_registers(const Edit *edit, const xmlNode *file, uint64_t first_index, uint64_t size);

/* immediates.c */
/* Moves the template slots of a bus that is about to go to another bus. */
void immediates_vacate_bus(const Edit *edit, const xmlNode *bus);

/* operations.c */
/* Adds the operations of `list`, in which a group such as "alu" stands for its members. */
bool operations_add(const Edit *edit, xmlNode *unit, const char *list);

/* vectors.c */
/* The members of a group such as "valu128"; none if the name is no such group. */
StringArray vectors_group(const Edit *edit, const char *name);
/* A bus that reaches no socket yet, with the guards of the first. */
xmlNode *vectors_add_bus(const Edit *edit, uint32_t bits);
/* After the last edit, which gave `edited`: adds the loads, stores and registers without which no program
 * could use a new vector unit. */
bool vectors_complete(const Edit *edit, const Machine *edited, bool *has_added);

typedef bool EditVerb(const Edit *edit);
EditVerb edit_add_bus, edit_set_bus, edit_remove_bus;
EditVerb edit_add_connection, edit_remove_connection, edit_set_connections;
EditVerb edit_add_guard, edit_remove_guard;
EditVerb edit_add_unit, edit_remove_unit, edit_set_port, edit_add_control, edit_set_control, edit_set_machine;
EditVerb edit_add_operation, edit_set_operation, edit_remove_operation;
EditVerb edit_add_file, edit_set_file, edit_remove_file;
EditVerb edit_add_immediate_unit, edit_add_template;
EditVerb edit_add_space, edit_set_space;
EditVerb edit_add_vectors;
#endif
