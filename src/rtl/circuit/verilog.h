/* Writes a netlist as Verilog-2005, a module to a file. */
#ifndef RTL_CIRCUIT_VERILOG_H
#define RTL_CIRCUIT_VERILOG_H
#include "rtl/circuit/netlist.h"
#include "support/text.h"

/* The nets that an output of the top or a probe depends on. Each comes after its operands, but a register may
 * come before its own. */
NetArray netlist_live_nets(Arena *arena, const Netlist *netlist);

/* Makes the names of the module's live nets final. Writes nothing for a module that has none. */
void verilog_write(NetModule *module, NetArray live, Text *text);
/* "[31:0] ", or "" for one bit. */
const char *verilog_range(Arena *arena, uint32_t bits);
/* As "// " lines; a control character in the text does not end the comment. */
void verilog_comment(Text *text, const char *comment);
#endif
