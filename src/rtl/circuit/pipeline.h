/* Spreads logic over cycles. The logic is first built as if it took no time, between sources and sinks that
 * are each tied to a stage. The pipeline then finds the shortest period at which all fits, puts each gate in
 * the earliest stage with room for it, and builds the logic again with registers between the stages.
 *
 * Stage 0 is the cycle in which the operands travel, so logic goes there only if a sink leaves no choice. */
#ifndef RTL_CIRCUIT_PIPELINE_H
#define RTL_CIRCUIT_PIPELINE_H
#include "rtl/circuit/netlist.h"

typedef struct Pipeline Pipeline;

/* `start` is set in stage 0 of each use. Uses are at least `interval_cycles` apart, so that one register can
 * keep a value for so many stages. */
Pipeline *pipeline_create(Net *start, uint32_t interval_cycles);
/* Whether a use is in that stage now. It is not logic to be spread, but the real signal. */
Net *pipeline_valid(Pipeline *pipeline, uint32_t stage);

/* Returns a stand-in for a real net that holds its value in that stage. `held` may be a register that has the
 * same value one stage later. */
Net *pipeline_source(Pipeline *pipeline, Net *real, uint32_t stage, Net *held);
/* The net must be ready `margin_ns` before the end of that stage. */
void pipeline_require(Pipeline *pipeline, Net *net, uint32_t stage, double margin_ns);
/* The same with no margin. Returns a real wire that will hold the net in that stage. */
Net *pipeline_sink(Pipeline *pipeline, Net *net, uint32_t stage);

/* Assigns stages, for a period of no less than `least_period_ns`, and drives the sinks. Returns false if
 * something is needed before its source has it. */
bool pipeline_plan(Pipeline *pipeline, double least_period_ns);
/* After that, for a net that was required: the first stage that has it, and the real net in any from then. */
uint32_t pipeline_stage(const Pipeline *pipeline, const Net *net);
Net *pipeline_at(Pipeline *pipeline, Net *net, uint32_t stage);
#endif
