/* Where each SSA value comes from, and how often it is used. */
#ifndef CFG_DEFINITIONS_H
#define CFG_DEFINITIONS_H
#include "cfg/cfg.h"

typedef struct {
    Step *step;     /* NULL for a parameter */
    NodeId node;    /* NO_ID if nothing that is reached defines the value */
    uint32_t index; /* among the node's steps or parameters */
    uint32_t use_count;
} Definition;

/* By value. Valid until a node's steps move. */
Definition *cfg_find_definitions(Arena *arena, const Cfg *cfg);
/* That input of the step, or the parameter's argument on that edge into its node. NULL past the last. */
Operand *definition_source(const Cfg *cfg, const Definition *definition, uint32_t index);
/* Declares `source` as a pointer to each of those in turn. */
#define DEFINITION_EACH_SOURCE(source, cfg, definition)                                                      \
    for (uint32_t source##_index = 0; definition_source(cfg, definition, source##_index); source##_index++)  \
        for (Operand *source = definition_source(cfg, definition, source##_index); source; source = NULL)
/* Whether it gives 0 or 1, if the values that it uses have their types. */
bool definition_gives_condition(const Cfg *cfg, const Definition *definition);
/* Puts every value that is sure to hold 0 or 1 in the guard bank, and no other. */
void cfg_find_types(Cfg *cfg, const Definition *definitions);
#endif
