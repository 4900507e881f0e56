/* A machine as a picture: units and files in a row, buses below them, and a dot for each connection. */
#ifndef REPORT_DRAWING_H
#define REPORT_DRAWING_H
#include "suite/usage.h"
#include "support/text.h"

/* Appends one <svg> element. `executed` colours the parts; with NULL they are coloured by kind. */
void drawing_format(const Machine *machine, const Usage *executed, Text *svg);
#endif
