/* Integer comparisons, and the branch operations that make them. */
#ifndef SCHEDULER_TARGET_CONDITIONS_H
#define SCHEDULER_TARGET_CONDITIONS_H
#include "scheduler/target/target.h"

typedef enum {
    RELATION_EQ,
    RELATION_NE,
    RELATION_GT,
    RELATION_LE,
    RELATION_LT,
    RELATION_GE,
    RELATION_GTU,
    RELATION_LEU,
    RELATION_LTU,
    RELATION_GEU,
    RELATION_NONE,
} Relation;

typedef enum { ORDER_NONE, ORDER_SIGNED, ORDER_UNSIGNED } Order;

Relation relation_negate(Relation relation);
/* ORDER_NONE for equality, its negation and RELATION_NONE. */
Order relation_order(Relation relation);
/* The same in the other order. */
Relation relation_switch_order(Relation relation);
/* For the operands in the other order. */
Relation relation_mirror(Relation relation);
/* RELATION_NONE unless the operation compares words. */
Relation relation_of(const Target *target, OperationId operation);
/* Whether the machine has it or not. */
OperationId relation_comparison(const Target *target, Relation relation);
/* The machine's branch on two words in that relation, or NO_ID. */
OperationId relation_branch(const Target *target, Relation relation);
/* The machine's branch on one condition being 1, or 0 if `inverted`; or NO_ID. */
OperationId condition_branch(const Target *target, bool inverted);
/* Whether a jump can depend on a condition of that polarity, by a guard or by either kind of branch. */
bool condition_can_jump(const Target *target, bool inverted);
#endif
