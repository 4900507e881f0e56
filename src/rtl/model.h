/* A design's bench as a program of the host, built by Verilator and kept in the user's cache. */
#ifndef RTL_MODEL_H
#define RTL_MODEL_H
#include "rtl/design.h"

/* The design is saved in `folder`. Returns the program's path, or NULL after an error. */
const char *model_find_or_build(const RtlDesign *design, const char *folder, Diagnostics *diagnostics);
#endif
