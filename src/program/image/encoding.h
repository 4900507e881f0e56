/* A binary encoding map (BEM): how the instructions of one machine are laid out in bits. */
#ifndef PROGRAM_IMAGE_ENCODING_H
#define PROGRAM_IMAGE_ENCODING_H
#include "machine/machine.h"
#include "support/text.h"

enum { ENCODING_LIMIT_BITS = 1 << 16 }; /* of one instruction */

/* A field of no width is absent. */
typedef struct {
    uint32_t rank; /* among its siblings; 0 is rightmost */
    uint32_t extra_bits;
    uint32_t width_bits, offset_bits; /* from the right of the instruction; encoding_lay_out sets both */
} Field;

/* `length_bits` counts its leading zeros, and is at most 64. */
typedef struct {
    uint64_t value;
    uint32_t length_bits;
} Code;

/* Stands for the registers of a file, or else for a port, with the operation if it has to tell several apart.
 */
typedef struct {
    FileId file;
    PortId port;
    OperationId operation;
    Code code;
    uint32_t index_bits;
} PortCode;

typedef struct {
    const char *name;
    ARRAY(PortCode) codes;
    uint32_t extra_bits, width_bits;
} SocketTable;

typedef enum { CHOICE_IMMEDIATE, CHOICE_SOCKET, CHOICE_BRIDGE, CHOICE_NOTHING } ChoiceKind;

/* One thing that a source or destination field can name. */
typedef struct {
    ChoiceKind kind;
    uint32_t which; /* a SocketId, or a position in the bus's `bridges` */
    uint32_t table; /* of a socket, or NO_ID */
    Code id;
    uint32_t payload_bits;
} Choice;

typedef struct {
    Field field;
    bool id_is_right;
    ARRAY(Choice) choices;
} ChoiceField;

typedef struct {
    GuardKind kind;
    GuardId guard; /* NO_ID for the two constant kinds */
    uint64_t value;
} GuardCode;

typedef struct {
    Field field, guard_field;
    ARRAY(GuardCode) guards;
    ChoiceField source, destination;
} MoveSlot;

/* Holds the register number of a long immediate. */
typedef struct {
    Field field;
    FileId *files; /* by template: the immediate unit whose it is, or NO_ID */
} RegisterField;

typedef struct {
    const Machine *machine;
    ARRAY(SocketTable) tables;
    Field selector;
    uint32_t *template_codes; /* by template, or NO_ID */
    ARRAY(RegisterField) register_fields;
    MoveSlot *slots;        /* by bus */
    Field *immediate_slots; /* by the machine's */
    uint32_t width_bits;
} Encoding;

/* Each returns NULL after an error. */
/* The one that OpenASIP's createbem derives from the ADF. */
const Encoding *encoding_default(Arena *arena, const Machine *machine, Diagnostics *diagnostics);
/* Reads a BEM file and binds it to the machine. It may lack codes that a program does not need. */
const Encoding *bem_load(Arena *arena, const Machine *machine, const char *path, Diagnostics *diagnostics);
const Encoding *bem_parse(Arena *arena, const Machine *machine, const char *path, const char *bytes,
                          size_t length, Diagnostics *diagnostics);
void bem_format(const Encoding *encoding, Text *text);

/* For those that make one. */
Encoding *encoding_create(Arena *arena, const Machine *machine);
void socket_table_measure(SocketTable *table);
/* Sets the widths of the slot and its three fields. */
void move_slot_measure(MoveSlot *slot);
/* Measures the selector and places every field. Returns NULL, or a constant string that says what is wrong.
 */
const char *encoding_lay_out(Arena *arena, Encoding *encoding);
/* The field that carries a template's slot. */
const Field *encoding_template_field(const Encoding *encoding, const TemplateSlot *slot);
/* Where the two parts of a choice lie in the instruction. The field's extra bits are on its left. */
uint32_t choice_id_offset(const ChoiceField *field, const Choice *choice);
uint32_t choice_payload_offset(const ChoiceField *field, const Choice *choice);
#endif
