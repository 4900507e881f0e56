/* The one form in which a program is written out, as TPEF or as assembly. Since both writers start from it,
 * and it is its own canonical form, the two formats round-trip exactly. */
#ifndef PROGRAM_CANONICAL_H
#define PROGRAM_CANONICAL_H
#include "program/program.h"

/* Shares the instructions and the data bytes with `program`. In the result:
 * - sections are sorted by space and address, and none is empty;
 * - symbols are as `symbols_normalise` leaves them, and each lies in the code or in a section, which is added
 * if need be;
 * - relocations are sorted, do not overlap, have no symbol inside them and hold addresses that the program
 * holds. */
const Program *program_canonical(Arena *arena, const Program *program);

/* Sorts the symbols (code before data, then by address) and merges a label into its procedure of the same
 * name. */
void symbols_normalise(Program *program);
/* Of a canonical program: the position of the section that has the address, or NO_ID. */
uint32_t canonical_find_section(const Program *program, SpaceId space, uint64_t address);

/* An immediate as it is stored: extended from its field, and marked as an address only if the canonical
 * program holds that address, since OpenASIP aborts on any other. An address is not extended. */
Immediate canonical_short_immediate(const Program *program, const Move *move);
Immediate canonical_long_immediate(const Program *program, const LongImmediate *immediate);

enum {
    ANNOTATION_SOURCE_FILE = 0x040000,
    ANNOTATION_SOURCE_LINE = 0x040001,
    ANNOTATION_LIMIT_BYTES = 127,
};

/* The move's annotations, after those that stand for its place. */
AnnotationArray move_stored_annotations(Arena *arena, const Move *move);
/* The reverse: gives the move a place and a copy of the other annotations, and spoils `stored`. `last_file`
 * saves copying a file's name again. */
void move_restore_annotations(Arena *arena, Move *move, AnnotationArray stored, const char **last_file);
AnnotationArray annotations_copy(Arena *arena, const Annotation *annotations, uint32_t count);
#endif
