/* What a program's source calls its functions, variables and types. Each id is a position in one of the
 * tables. Sizes are in bytes, since the compiler takes no other MAU. */
#ifndef PROGRAM_DEBUG_INFO_H
#define PROGRAM_DEBUG_INFO_H
#include "support/array.h"

/* Programs store these numbers. */
typedef enum {
    SOURCE_OPAQUE, /* void, a function, an incomplete or a complex type */
    SOURCE_SIGNED,
    SOURCE_UNSIGNED,
    SOURCE_FLOAT,
    SOURCE_POINTER,
    SOURCE_ARRAY,
    SOURCE_STRUCTURE, /* or a union */
} SourceTypeKind;

typedef struct {
    uint32_t kind;
    uint32_t is_character; /* plain char */
    uint64_t size_bytes;   /* 0 for an array of unknown length */
    uint32_t target;       /* of a pointer or an array; else NO_ID */
} SourceType;

/* Of a structure; or, with no type, a constant of an enumeration. */
typedef struct {
    uint32_t owner, type;
    const char *name;
    uint64_t number;     /* the offset in bits, in memory order; or the constant */
    uint32_t width_bits; /* of a bit-field; else 0 */
} SourceMember;

typedef struct {
    const char *name, *file;
    uint32_t first_line, last_line;
} SourceFunction;

/* A procedure of the program, and the function that it was made from. */
typedef struct {
    const char *symbol;
    uint32_t function;
} SourceProcedure;

/* At -O0, a function with local variables keeps a *frame record* of pointer-sized words: the function's id,
 * and then the address of each. The data word of this name points at that of the innermost such call. */
#define DEBUG_FRAME_SYMBOL "__tta_frame"

typedef struct {
    const char *name, *file;
    uint32_t type;
    uint32_t function;              /* that declares it, or NO_ID */
    uint32_t first_line, last_line; /* of its scope, if that is in a function */
    uint32_t slot;          /* its word in the frame record; 0 if it is static; NO_ID if it has none */
    uint32_t pointer_space; /* the number of the space that its pointers lead to; NO_ID if unknown */
} SourceVariable;

typedef enum {
    PIECE_MEMORY,
    PIECE_READ_ONLY, /* the code may hold copies of it */
    PIECE_FLAG,      /* the symbol is one bit, which chooses between `value` and `value_if_set` */
    PIECE_CONSTANT,  /* `value`, with no symbol */
} PieceKind;

/* What the optimiser has left of some bytes of a static variable. Of two that overlap, the later counts. */
typedef struct {
    uint32_t variable, kind;
    uint64_t offset_bytes, size_bytes;
    const char *symbol;
    uint64_t value, value_if_set;
} SourcePiece;

typedef struct {
    ARRAY(SourceType) types;
    ARRAY(SourceMember) members;
    ARRAY(SourceFunction) functions;
    ARRAY(SourceProcedure) procedures;
    ARRAY(SourceVariable) variables;
    ARRAY(SourcePiece) pieces;
    /* The numbers of the spaces that stored pointers lead to, other than 0. */
    IdArray pointer_spaces;
} DebugInfo;

/* A line of words for each row of each table: see docs/formats.md. */
StringArray debug_info_format(Arena *arena, const DebugInfo *info);
/* Adds the row of one such line, which may end in more lines. Returns false if it is none. */
bool debug_info_parse_row(Arena *arena, DebugInfo *info, const char *line);
/* Whether every id has its row. */
bool debug_info_is_whole(const DebugInfo *info);
#endif
