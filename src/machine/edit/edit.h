/* Making and changing ADFs. Edits work on the XML tree, so comments, order, layout and whatever else they do
 * not touch are kept.
 *
 * An edit is a verb, its names and its settings: "add-unit MUL mul,mac latency=3". Users type the same words
 * that `tta new`, reports and exploration make, so every design can be repeated from the command line. */
#ifndef MACHINE_EDIT_EDIT_H
#define MACHINE_EDIT_EDIT_H
#include "machine/machine.h"
#include "support/text.h"

typedef struct {
    const Machine *machine;
    Text text; /* the ADF that it was read from */
} Adf;

/* Each of these returns false after an error. */
bool adf_load(Arena *arena, const char *path, Adf *adf, Diagnostics *diagnostics);
bool adf_parse(Arena *arena, const char *path, Text text, Adf *adf, Diagnostics *diagnostics);
/* Applies `edits`, any number of them, separated by white space. The result is a valid machine, which
 * messages call `path`. */
bool adf_edit(Arena *arena, const Adf *base, const char *edits, const char *path, Adf *result,
              Diagnostics *diagnostics);
/* Applies the edits to a machine with no parts. `comment` opens the file, unless it is NULL. */
bool adf_create(Arena *arena, bool little_endian, uint32_t word_bits, const char *comment, const char *edits,
                Adf *adf, Diagnostics *diagnostics);

/* Appends the list of verbs, for --help. */
void adf_describe_edits(Text *help);
#endif
