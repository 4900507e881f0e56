/* Dictionary compression of an instruction image. Each instruction is cut into pieces at the borders of its
 * fields, and a piece is replaced by its number among the values that it has in this program. Addresses do
 * not change, since an instruction is still one row. */
#ifndef PROGRAM_IMAGE_DICTIONARY_H
#define PROGRAM_IMAGE_DICTIONARY_H
#include "program/image/image.h"

typedef struct {
    uint32_t offset_bits, width_bits; /* in the whole instruction */
    uint32_t packed_bits;             /* in the compressed one, where the pieces keep their order */
    Image values;                     /* no rows if the piece is left as it is */
} DictionaryPiece;

typedef struct {
    ARRAY(DictionaryPiece) pieces; /* from the right */
    Image packed;                  /* the compressed image; its rows have at least one bit */
    uint64_t table_bits;           /* of all values together */
} Dictionary;

/* Cuts so that the compressed image and the values together have the fewest bits. */
const Dictionary *dictionary_create(Arena *arena, const Encoding *encoding, const Image *image);
/* The same in the default encoding. Returns NULL after an error. */
const Dictionary *dictionary_of_program(Arena *arena, const Program *program, Diagnostics *diagnostics);
/* The whole instructions of a compressed image. `path` is for messages. */
bool dictionary_expand(Arena *arena, const Dictionary *dictionary, const Image *packed, const char *path,
                       Image *image, Diagnostics *diagnostics);
#endif
