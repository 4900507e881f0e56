/* What the subcommands of tta share. A subcommand declares its options; main parses them, answers --help,
 * loads the machine, calls `run` and prints the diagnostics. */
#ifndef TOOLS_TTA_COMMAND_H
#define TOOLS_TTA_COMMAND_H
#include "machine/edit/edit.h"

enum { STATUS_SUCCESS, STATUS_FAILURE, STATUS_USAGE };

typedef struct {
    const char *name;  /* the long form, without dashes */
    char letter;       /* the short form, or 0 */
    const char *value; /* what the help calls its value, such as "FILE"; NULL if it takes none */
    const char *help;
} CommandOption;

typedef struct {
    const CommandOption *option;
    const char *value; /* "" if it takes none */
} GivenOption;

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const Machine *machine;     /* of -a; NULL if the command takes none, or it is optional and not given */
    Adf adf;                    /* that machine, with its text */
    ARRAY(GivenOption) options; /* in the order given */
    StringArray operands;
    /* The files that no output may overwrite: the machine's, the operands, and the values of FILE options. A
     * command adds any others that it reads. */
    StringArray inputs;
} Invocation;

/* Whether the command has `-a, --adf FILE`. */
typedef enum { ADF_NONE, ADF_OPTIONAL, ADF_REQUIRED } AdfUse;

typedef struct {
    const char *summary;               /* a few words for `tta --help` */
    const char *usage;                 /* what follows "tta NAME " */
    const char *description;           /* whole lines */
    void (*describe_more)(Text *help); /* appends a section of the help; may be NULL */
    const char *example;               /* whole lines */
    AdfUse adf;
    const CommandOption *options; /* ended by {0}; may be NULL */
    const char *other_output;     /* an option besides --output whose FILE is written; may be NULL */
    bool may_replace_machine;     /* its output is the machine, so --output may name that of -a */
    uint32_t least_operands, most_operands;
    /* Returns the exit status. Any error among the diagnostics turns success into failure. */
    int (*run)(Invocation *invocation);
} Command;

#define COMMAND(name) extern const Command name##_command;
#include "tools/tta/commands.def"
#undef COMMAND

/* The value given last for the option with that long name, or `fallback` if it was not given. */
const char *option_value(const Invocation *invocation, const char *name, const char *fallback);
bool option_is_given(const Invocation *invocation, const char *name);
/* Leaves `number` alone if the option was not given. Takes decimal and 0x numbers. */
bool option_number(Invocation *invocation, const char *name, uint64_t least, uint64_t most, uint64_t *number);
/* Writes a file, unless it is one of the inputs. */
bool command_write_file(Invocation *invocation, const char *path, const Text *text);
/* Writes `text` to the file of --output, or without one to standard output. Returns the exit status. */
int command_write_output(Invocation *invocation, const Text *text);

/* For main. Returns false after a usage error, or with no error once it has printed the help. */
bool command_parse(const char *name, const Command *command, int count, char **arguments,
                   Invocation *invocation);
/* For main. Loads the machine, lists the inputs, and refuses an output that is one of them. */
bool command_open_inputs(const Command *command, Invocation *invocation);
#endif
