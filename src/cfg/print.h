/* Graphs as text and as Graphviz. */
#ifndef CFG_PRINT_H
#define CFG_PRINT_H
#include "cfg/cfg.h"
#include "support/text.h"

/* `registers` names each OPERAND_REGISTER, and may be NULL if there is none. */
void cfg_print(const Cfg *cfg, const char *const *registers, Text *text);
void cfg_print_graphviz(const Cfg *cfg, Text *text);
/* Every defined function as the builder makes it, and the globals. */
void machine_module_print(const Machine *machine, const MachineModule *module, Text *text);
#endif
