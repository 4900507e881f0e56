/* The labels of a disassembly: one for each symbol, under a name that is unique and that the grammar allows,
 * and a helper wherever an address would otherwise have nothing to be written with. */
#ifndef PROGRAM_DISASSEMBLY_LABELS_H
#define PROGRAM_DISASSEMBLY_LABELS_H
#include "program/program.h"

typedef struct {
    const char *name;
    const Symbol *symbol; /* NULL for a helper */
    Immediate location;
    uint32_t next; /* at the same location, or NO_ID */
} Label;

typedef struct {
    ARRAY(Label) list; /* the symbols' in their order, then the helpers */
    Map first;         /* by location */
} Labels;

/* The program is canonical. */
Labels labels_create(Arena *arena, const Program *program);
/* The first label there, or NULL. */
const Label *labels_at(const Labels *labels, Immediate location);
/* The label to write an address of the program with: the one there, or for data the nearest before it in its
 * section. */
const Label *labels_base(const Labels *labels, const Program *program, Immediate address);
#endif
