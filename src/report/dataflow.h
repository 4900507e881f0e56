/* Which operation feeds which, recovered from one block of scheduled code by following its moves. */
#ifndef REPORT_DATAFLOW_H
#define REPORT_DATAFLOW_H
#include "program/program.h"

enum { FLOW_INPUT_LIMIT = 3 };

typedef struct {
    bool is_constant;
    uint64_t constant;
    /* Of the result of an operation that only computes with integers, and has one output. Else NULL. */
    const UnitOperation *operation;
    UnitId unit;
    uint32_t inputs[FLOW_INPUT_LIMIT]; /* values */
    uint32_t address, pass;            /* of the trigger */
    uint32_t use_count;                /* by operations and guarded moves */
} FlowValue;
typedef ARRAY(FlowValue) FlowValueArray;

/* Whether it only computes with integers, and has one output. */
bool dataflow_follows(const Machine *machine, OperationId id);
/* Goes `passes` times through the block: more than once shows what crosses the back edge of a loop. */
FlowValueArray dataflow_trace(Arena *arena, const Program *program, uint32_t first, uint32_t end,
                              uint32_t passes);
#endif
