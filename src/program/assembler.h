/* What the parts of the assembler share. It reads the text twice: first to learn the labels, then to build.
 */
#ifndef PROGRAM_ASSEMBLER_H
#define PROGRAM_ASSEMBLER_H
#include "program/assembly_scanner.h"
#include "program/program.h"

typedef struct {
    Scanner scanner;
    const Machine *machine;
    Arena *arena; /* the program's */
    Arena *scratch;
    const char *text;
    bool is_fragment;
    bool knows_labels; /* in the second pass */
    Program *program;
    uint32_t item_count;

    ARRAY(Symbol) labels;
    Map label_positions;
    uint32_t address; /* of the next instruction */
    Instruction draft;
    AnnotationArray annotations;
    const char *last_file;

    SpaceId space;            /* of the data area being read; NO_ID outside one */
    uint64_t *data_addresses; /* by space: the next free one */
    bool starts_section;
    ByteArray section_bytes; /* of the last section, while it grows */
    uint64_t data_bytes;
} Assembler;

typedef struct {
    Literal literal;
    SpaceId space; /* of its label, or NO_ID */
} AssemblyValue;

/* assembly_parse.c */
AssemblyValue assembler_read_value(Assembler *assembler);
/* Refuses more than PROGRAM_ITEM_LIMIT calls in a pass. */
void assembler_count_item(Assembler *assembler);

/* assembly_code.c */
bool assembler_at_terminal(Assembler *assembler);
Terminal assembler_read_terminal(Assembler *assembler);
/* Up to its ';'. */
void assembler_read_instruction(Assembler *assembler);

/* assembly_data.c. The first two start after the keyword, and stop before the ';'. */
void assembler_read_data_area(Assembler *assembler);
void assembler_read_data_line(Assembler *assembler);
/* Returns the size of the field, in units of `unit_bits`. */
uint64_t assembler_read_field(Assembler *assembler, uint32_t unit_bits, AssemblyValue *value);
#endif
