/* Graphs as text and as Graphviz. */
#ifndef CFG_PRINT_H
#define CFG_PRINT_H
#include "cfg/cfg.h"
#include "support/text.h"

/* `registers` names each OPERAND_REGISTER, and may be NULL if there is none. */
void cfg_print(const Cfg *cfg, const char *const *registers, Text *text);
void cfg_print_graphviz(const Cfg *cfg, Text *text);
/* The globals, without their contents, and every function that is defined. */
void module_print(const Machine *machine, const MachineModule *module, const char *const *registers,
                  Text *text);

/* The words of the text, by MachineOpcode, by OperandClass (some are NULL) and by EdgeKind. */
extern const char *const cfg_opcode_names[], *const cfg_operand_prefixes[], *const cfg_edge_names[3];
extern const uint32_t cfg_opcode_count, cfg_operand_prefix_count;
#endif
