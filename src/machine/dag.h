/* An OSAL operation's meaning in terms of other operations: straight-line data flow with no names left. */
#ifndef MACHINE_DAG_H
#define MACHINE_DAG_H
#include "machine/operation.h"

typedef enum { DAG_INPUT, DAG_CONSTANT, DAG_RESULT } DagValueKind;

typedef struct {
    DagValueKind kind;
    uint32_t index;    /* DAG_INPUT: the operand, from 0. DAG_RESULT: an earlier step */
    uint32_t output;   /* DAG_RESULT: which output of that step, from 0 */
    uint64_t constant; /* DAG_CONSTANT, two's complement */
} DagValue;

typedef struct {
    OperationId operation;  /* of the machine's `operations`: a base one, or another module's */
    const DagValue *inputs; /* as many as the operation has */
} DagStep;

/* Loads do not see the stores of the same DAG. */
struct Dag {
    ARRAY(DagStep) steps;
    const DagValue *outputs; /* one for each output of the operation that it describes */
    Place place;
};

/* An operand that is on no port is as wide as a port that suits it. */
static inline uint32_t dag_operand_bits(const Operation *operation, uint32_t operand)
{
    return operation->operands[operand].width_bits > 32 || operation->operands[0].width_bits > 32 ? 64 : 32;
}
#endif
