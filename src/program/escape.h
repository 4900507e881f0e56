/* Any text as one word: a byte that is no visible ASCII, and the percent sign, is written %XX. */
#ifndef PROGRAM_ESCAPE_H
#define PROGRAM_ESCAPE_H
#include "support/text.h"

void escape_word(Text *text, const char *plain);
/* Reads up to the first blank or line end. */
const char *unescape_word(Arena *arena, const char *word);
#endif
