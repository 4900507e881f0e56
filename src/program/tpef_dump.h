/* A TPEF file's tables as text, in the columns of OpenASIP's dumptpef. It needs no machine. */
#ifndef PROGRAM_TPEF_DUMP_H
#define PROGRAM_TPEF_DUMP_H
#include "support/diagnostics.h"
#include "support/text.h"

typedef struct {
    bool header, sections, memory, symbols, relocations;
    bool is_logical;  /* rows are sorted and have no numbers, so that the order in the file does not show */
    IdArray contents; /* the indices of sections to print whole */
} TpefParts;

/* Appends the wanted parts. `path` is for messages. */
bool tpef_dump(const char *path, const Text *file, TpefParts parts, Text *text, Diagnostics *diagnostics);
#endif
