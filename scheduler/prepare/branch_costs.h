/* Whether a branch or its if-converted form is expected to take fewer cycles. */
#ifndef SCHEDULER_PREPARE_BRANCH_COSTS_H
#define SCHEDULER_PREPARE_BRANCH_COSTS_H
#include "scheduler/prepare/estimate.h"

/* By side of the node's branch: `arms` has the node that would be absorbed, or NULL, and `onward` the edge by
 * which that side reaches the join. */
bool fork_is_worth_converting(Estimate *estimate, const Node *node, Node *const arms[2],
                              const Edge *const onward[2]);
/* That side of the node's branch leads to a second branch, whose edge `joining` meets the other side. */
bool short_circuit_is_worth_converting(Estimate *estimate, const Node *node, int side, const Edge *joining);
#endif
