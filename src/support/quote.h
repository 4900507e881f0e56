/* Users' text as text, in each language that the tools write. */
#ifndef SUPPORT_QUOTE_H
#define SUPPORT_QUOTE_H
#include "support/arena.h"

/* Valid UTF-8: broken sequences and control characters other than tab and line feed become U+FFFD. */
const char *quote_unicode(Arena *arena, const char *string);
/* For the content or a quoted attribute of an HTML, SVG or XML element. */
const char *quote_markup(Arena *arena, const char *string);
/* One word of a POSIX shell. */
const char *quote_shell(Arena *arena, const char *string);
/* One field of a CSV file, which a spreadsheet will not take for a formula. */
const char *quote_csv(Arena *arena, const char *string);
#endif
