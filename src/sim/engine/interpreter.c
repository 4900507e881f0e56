/* Runs steps as threaded code. Each handler must end in a jump of its own, for the host to predict it. */
#ifndef __clang__
#pragma GCC optimize("no-crossjumping")
#endif

#include "machine/evaluate.h"
#include "machine/vector_meaning.h"
#include "sim/engine/host.h"

#include <endian.h>
#include <string.h>

typedef union {
    float value;
    uint32_t bits;
} Single;
typedef union {
    double value;
    uint64_t bits;
} Double;

static inline float as_float(uint64_t bits)
{
    return (Single){.bits = (uint32_t)bits}.value;
}

static inline double as_double(uint64_t bits)
{
    return (Double){.bits = bits}.value;
}

static inline uint64_t float_bits(float value)
{
    return (Single){value}.bits;
}

static inline uint64_t double_bits(double value)
{
    return (Double){value}.bits;
}

uint64_t interpret_nan(OperationId operation, uint64_t a, uint64_t b)
{
    uint64_t result;
    operation_evaluate(operation, (const uint64_t[]){a, b}, NULL, &result);
    return result;
}

/* NULL if the access is not legal. */
static inline uint8_t *locate(const Memory *memory, uint64_t address, uint32_t size_order)
{
    uint64_t offset = address - memory->first;
    if (__builtin_expect(offset >= memory->ends[size_order] || address & bits_mask(size_order), 0))
        return NULL;
    return memory->cells + offset;
}

static inline uint64_t peek(const Memory *memory, uint64_t address)
{
    uint64_t value;
    memcpy(&value, memory->cells + (address - memory->first), sizeof value);
    return le64toh(value);
}

static inline void poke(const Memory *memory, uint64_t address, uint64_t value)
{
    value = htole64(value);
    memcpy(memory->cells + (address - memory->first), &value, sizeof value);
}

#define NEXT goto *handlers[(++step)->code]

#define ACCESS(bits, size_order)                                                                             \
    do_LOAD##bits : if (slots[step->c])                                                                      \
    {                                                                                                        \
        uint64_t value = 0;                                                                                  \
        if (!(cell = locate(&memories[step->index], slots[step->a], size_order)))                            \
            goto fault;                                                                                      \
        memcpy(&value, cell, (bits) / 8);                                                                    \
        slots[step->result] = le64toh(value);                                                                \
        NEXT;                                                                                                \
    }                                                                                                        \
    slots[step->result] = 0;                                                                                 \
    NEXT;                                                                                                    \
    do_STORE##bits : if (slots[step->c])                                                                     \
    {                                                                                                        \
        uint64_t value = htole64(slots[step->b]);                                                            \
        if (!(cell = locate(&memories[step->index], slots[step->a], size_order)))                            \
            goto fault;                                                                                      \
        memcpy(cell, &value, (bits) / 8);                                                                    \
    }                                                                                                        \
    NEXT;

#define OPERANDS __attribute__((unused)) uint64_t a = slots[step->a], b = slots[step->b], c = slots[step->c]
#define HANDLER(NAME) [STEP_##NAME] = &&do_##NAME

Block *interpret(Frame *frame, Block *block)
{
    static const void *const handlers[STEP_CODE_COUNT] = {
#define PURE(NAME, ...) HANDLER(NAME),
#define FLOAT PURE
#include "sim/engine/steps.def"
#undef FLOAT
#undef PURE
        HANDLER(RESULT),  HANDLER(LOAD8),    HANDLER(LOAD16),        HANDLER(LOAD32),
        HANDLER(LOAD64),  HANDLER(STORE8),   HANDLER(STORE16),       HANDLER(STORE32),
        HANDLER(STORE64), HANDLER(PROBE),    HANDLER(ARGUMENT),      HANDLER(HOST),
        HANDLER(COMMIT),  HANDLER(FAULT),    HANDLER(COUNT),         HANDLER(GO),
        HANDLER(BRANCH),  HANDLER(DISPATCH), HANDLER(PROBE_ALIGNED), HANDLER(PROBE_UNALIGNED),
        HANDLER(PEEK),    HANDLER(POKE),     HANDLER(VECTOR),
    };
    Simulator *simulator = frame->simulator;
    const Memory *memories = simulator->memories;
    uint64_t *slots = frame->slots;
    const Step *step;
    uint8_t *cell;
    Block *next;

enter:
    frame->budget -= block->length;
    block->count++;
    step = block->steps;
    goto *handlers[step->code];

#define PURE(NAME, bits, value)                                                                              \
    do_##NAME:                                                                                               \
    {                                                                                                        \
        OPERANDS;                                                                                            \
        slots[step->result] = (value);                                                                       \
        NEXT;                                                                                                \
    }
#define FLOAT(NAME, bits, value)                                                                             \
    do_##NAME:                                                                                               \
    {                                                                                                        \
        OPERANDS;                                                                                            \
        __auto_type result = (value);                                                                        \
        slots[step->result] = __builtin_expect(__builtin_isnan(result), 0)                                   \
                                  ? interpret_nan(OPERATION_##NAME, a, b)                                    \
                                  : _Generic(result, float: float_bits, double: double_bits)(result);        \
        NEXT;                                                                                                \
    }
#include "sim/engine/steps.def"
#undef FLOAT
#undef PURE

    ACCESS(8, 0)
    ACCESS(16, 1)
    ACCESS(32, 2)
    ACCESS(64, 3)
do_PROBE:
    if (slots[step->c] && !locate(&memories[step->index], slots[step->a], __builtin_ctzll(slots[step->b])))
        goto fault;
    NEXT;
do_PROBE_ALIGNED:
    if (slots[step->c] && slots[step->a] & (slots[step->b] - 1))
        goto fault;
do_PROBE_UNALIGNED:
    if (slots[step->c] && !memory_holds(&memories[step->index], slots[step->a], slots[step->b]))
        goto fault;
    NEXT;
do_PEEK:
    slots[step->result] = slots[step->c] ? peek(&memories[step->index], slots[step->a]) : 0;
    NEXT;
do_POKE:
    if (slots[step->c])
        poke(&memories[step->index], slots[step->a], slots[step->b]);
    NEXT;
do_VECTOR:
    if (slots[step->c])
        vector_evaluate(simulator->sites.list.items[step->site].operation, simulator->arguments,
                        simulator->results);
    NEXT;
do_ARGUMENT:
    simulator->arguments[step->index] = slots[step->a];
    NEXT;
do_HOST:
    if (slots[step->c] && !host_execute(simulator, step->site, frame->budget + block->length - step->offset))
        goto fault;
    NEXT;
do_RESULT:
    slots[step->result] = simulator->results[step->index];
    NEXT;
do_COMMIT:
    host_commit(simulator, step->site);
    NEXT;
do_FAULT:
    if (slots[step->c])
        goto fault;
    NEXT;
do_COUNT:
    slots[step->result] += slots[step->a];
    NEXT;

do_BRANCH:
    /* A real branch lets the host run ahead into the next block. */
    if (slots[step->a]) {
        if (!(next = block->edges[1]))
            goto do_DISPATCH;
        goto leave;
    }
do_GO:
    if ((next = block->edges[0]))
        goto leave;
do_DISPATCH:
    next = blocks_follow(simulator, block);
    slots = frame->slots;
leave:
    block = next;
    if (block->count < block->leave_at && block->length <= frame->budget)
        goto enter;
    return block;

fault:
    frame->fault_step = step;
    frame->fault_block = block;
    frame->fault_detail = slots[step->a];
    return NULL;
}
