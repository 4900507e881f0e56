/* Reads the text of cfg/print.h, so that a pass can be tested alone. docs/machine-ir.md describes it. */
#ifndef CFG_PARSE_H
#define CFG_PARSE_H
#include "cfg/cfg.h"

/* Adds the text's globals and functions to the module, each with an analysed graph that has not been
 * verified. `registers` names each OPERAND_REGISTER. Returns false after an error at a line of `path`. */
bool module_parse(const Machine *machine, MachineModule *module, StringArray registers, const char *path,
                  const char *text, Diagnostics *diagnostics);
#endif
