/* Checks what every pass may rely on, and must leave true. */
#ifndef CFG_VERIFY_H
#define CFG_VERIFY_H
#include "cfg/cfg.h"

/* NULL, or the first thing that is wrong with the analysed graph. Once registers are allocated, it is no
 * longer in SSA form. */
const char *cfg_verify(Arena *arena, const Cfg *cfg, bool is_ssa);
#endif
