/* What the readers of TPEF share: tpef_read.c has the sections, tpef_read_code.c the instructions, and
 * tpef_dump.c prints tables. */
#ifndef PROGRAM_TPEF_READER_H
#define PROGRAM_TPEF_READER_H
#include "machine/refusal.h"
#include "program/program.h"

typedef struct {
    uint8_t type, flags, space;
    uint16_t id, link, info;
    uint32_t address, size_bytes, entry_bytes;
    const uint8_t *body; /* NULL if it has none */
    uint32_t data;       /* its position in the program's data, or NO_ID */
} TpefSection;

typedef struct {
    Arena *arena, *scratch;
    Refusal refusal;
    const char *path;
    const uint8_t *bytes;
    size_t length;
    uint32_t version;
    ARRAY(TpefSection) sections;
    Map section_positions;
    size_t name_budget_bytes; /* names may overlap in a string table, so their sum is bounded apart */

    Program *program;
    SpaceId spaces[256]; /* by TPEF id */
    Map resources;       /* type << 16 | id, to a position in `resource_names` */
    StringArray resource_names;
    Map address_immediates;      /* the offset of a relocated record, to its SpaceId */
    IdArray instruction_offsets; /* in the code section */
    StringArray timing;          /* the machine's, once it is needed */
} TpefReader;

typedef struct {
    TpefReader *reader;
    const uint8_t *next, *end;
} TpefCursor;

#define TPEF_REFUSE(reader, format, ...)                                                                     \
    refuse(&(reader)->refusal, (Place){(reader)->path, 0}, format, __VA_ARGS__)
_Noreturn void tpef_refuse_corrupt(TpefReader *reader, const char *what);
/* Says that the program is not for this machine. */
_Noreturn void tpef_refuse_mismatch(TpefReader *reader, const char *what);

const uint8_t *tpef_take_bytes(TpefCursor *cursor, size_t count);
/* The low 64 bits of a big-endian number. */
uint64_t tpef_take(TpefCursor *cursor, size_t count);

/* It has no `arena` or `program` yet. */
TpefReader tpef_reader_create(Arena *scratch, const char *path, const void *bytes, size_t length,
                              Diagnostics *diagnostics);
void tpef_read_headers(TpefReader *reader);
const TpefSection *tpef_section_by_id(TpefReader *reader, uint64_t id);
const TpefSection *tpef_only_section(TpefReader *reader, uint32_t type, const char *what);
/* A string of the table that `section` is linked to. */
const char *tpef_take_name(TpefCursor *cursor, const TpefSection *section);
void tpef_read_entries(TpefReader *reader, const TpefSection *section, uint32_t least_bytes,
                       void (*read_entry)(TpefCursor *cursor, const TpefSection *section));
void tpef_read_code(TpefReader *file, const TpefSection *section);
#endif
