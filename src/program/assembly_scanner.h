/* The words of assembly text. Every function skips white space and comments first, but those that say
 * "attached". */
#ifndef PROGRAM_ASSEMBLY_SCANNER_H
#define PROGRAM_ASSEMBLY_SCANNER_H
#include "machine/refusal.h"

enum { ASSEMBLY_NAME_LIMIT = 1023 };

/* Starts a comment that holds what OpenASIP's grammar has no words for. */
#define ASSEMBLY_PRAGMA "#:tta "
/* Starts a label that only serves the text, and becomes no symbol. */
#define ASSEMBLY_HELPER_LABEL "_at_"

typedef struct {
    const char *next; /* the text ends with a NUL */
    uint32_t line;
} TextPosition;

typedef struct {
    Refusal refusal;
    TextPosition at;
    Place place; /* the file; with a line, where every error is reported */
} Scanner;

typedef struct {
    char text[ASSEMBLY_NAME_LIMIT + 1];
} Name;

typedef struct {
    uint64_t bits; /* two's complement */
    bool is_negative, has_sign;
} Literal;

_Noreturn void scanner_refuse(Scanner *scanner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Says what was expected and what stands there. */
_Noreturn void scanner_refuse_expecting(Scanner *scanner, const char *expected);

char scanner_peek(Scanner *scanner);
bool scanner_accept(Scanner *scanner, const char *symbol);
bool scanner_accept_attached(Scanner *scanner, char symbol);
void scanner_expect(Scanner *scanner, const char *symbol);
bool scanner_accept_name(Scanner *scanner, Name *name);
/* A name of the ADF, which may hold colons. */
bool scanner_accept_attached_name(Scanner *scanner, Name *name);
void scanner_expect_name(Scanner *scanner, Name *name);
bool scanner_at_literal(Scanner *scanner);
Literal scanner_literal(Scanner *scanner);
uint64_t scanner_unsigned(Scanner *scanner, uint64_t most);

/* The fewest bits that hold it: with a sign bit if it was written with a sign. */
uint32_t literal_length_bits(Literal literal);
/* Whether it is a signed or an unsigned number of that width. */
bool literal_fits(Literal literal, uint64_t width_bits);
#endif
