/* Splits a compiler's command line by the rules of getopt_long. That keeps its state in globals, which a
 * library must leave to its caller, and knows no long flags with one dash among clusters of letters. */
#ifndef COMPILE_COMMAND_SCANNER_H
#define COMPILE_COMMAND_SCANNER_H
#include "support/array.h"

typedef struct {
    uint32_t code;    /* forms with one code are one option */
    const char *name; /* or NULL. After two dashes, any prefix that names one option will do */
    char letter;      /* or 0 */
    bool takes_value;
    bool may_lack_value;    /* and so has it after "=" only */
    bool may_have_one_dash; /* as -std=c99 and -isystemFOLDER */
} OptionForm;

/* Start with the words and the forms. */
typedef struct {
    StringArray words;
    ARRAY(OptionForm) forms;
    uint32_t next;       /* the first word that is not begun */
    const char *letters; /* that are left of a cluster, or NULL */
    bool has_only_operands;
} Scanner;

typedef struct {
    enum { TOKEN_OPTION, TOKEN_OPERAND, TOKEN_UNKNOWN, TOKEN_NO_VALUE } kind;
    const char *word;       /* in which it begins */
    const OptionForm *form; /* NULL for an operand or an unknown option */
    const char *value;      /* the end of the last word that was taken, or NULL */
} Token;

/* Returns false at the end. */
bool scanner_next(Scanner *scanner, Token *token);
#endif
