/* Trees of operations that run often, and whose inner results nothing else uses: candidates for custom
 * operations. */
#ifndef REPORT_CHAINS_H
#define REPORT_CHAINS_H
#include "report/observation.h"

typedef struct {
    const char *formula;     /* "xor(shl(a, 13), a)" */
    const char *name;        /* that no operation has yet */
    const char *definition;  /* an <operation> element of an .opp file */
    UnitId unit;             /* that ran its slowest step */
    uint32_t latency_cycles; /* of that step, and one more for each two further steps with a carry */
    OperationId twin;        /* a base operation that computes the same, and that no unit has; or NO_ID */
    uint64_t saved_operations;
    ARRAY(uint64_t) sites; /* numbers that stand for the triggers that it would replace */
} Chain;
typedef ARRAY(Chain) ChainArray;

/* At most `limit`, those that save the most operations first. */
ChainArray chains_find(Arena *arena, const Observation *observations, uint32_t count, uint32_t limit);
/* An .opp file. */
const char *chains_module(Arena *arena, const Chain *chains, uint32_t count);
#endif
