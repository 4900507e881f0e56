/* Where the value in a register or port came from, found by reading the code backwards from its use. The
 * answer holds on the path that falls through to there, and other paths may bring other values. */
#ifndef PROGRAM_CHECK_ORIGIN_H
#define PROGRAM_CHECK_ORIGIN_H
#include "program/program.h"

typedef enum {
    ORIGIN_UNKNOWN,
    ORIGIN_CONSTANT,
    ORIGIN_REGISTER,
    ORIGIN_RESULT,
    ORIGIN_RETURN_ADDRESS
} OriginKind;

typedef struct {
    OriginKind kind;
    uint64_t constant;
    Terminal source;  /* of the earliest move that the value was traced to */
    uint32_t address; /* of that move */
} Origin;

typedef struct {
    const Program *program;
    bool *falls_into; /* by address: whether the instruction before it can run just before it */
} OriginFinder;

OriginFinder origin_finder_create(Arena *arena, const Program *program);
/* Of an input of the operation that `trigger`, at `address`, starts. */
Origin origin_of_operand(const OriginFinder *finder, uint32_t address, const Move *trigger, uint32_t operand);
/* Whether the two are surely one value. */
bool origins_agree(Origin first, Origin second);
#endif
