/* The behaviour of a module's operations, in C. MODULE.osal.c, beside MODULE.opp, includes this and defines
 * each:
 *
 *     TTA_OPERATION(avg) { out[0] = (in[0] + in[1]) / 2; }
 *
 *     typedef struct { uint32_t sum; } Total;
 *     TTA_STATE(Total);
 *     TTA_STATE_OPERATION(accumulate, Total) { out[0] = state->sum += in[0]; }
 *
 * `in` holds the input ports, zero above their widths; `out` is cut to the output ports; `unit` is a TtaUnit.
 * Each function unit has one state of each type, which starts as zeros.
 *
 * An operand of more than 64 bits takes an element of `in` or `out` for each 64, the lowest first. TTA_LANE
 * and TTA_SET_LANE find a lane in any operand, which they number from 1:
 *
 *     TTA_OPERATION(halve8x16) { for (int i = 0; i < 16; i++) TTA_SET_LANE(2, 8, i, TTA_LANE(1, 8, i) / 2); }
 */
#ifndef TTAPLUGIN_H
#define TTAPLUGIN_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TTA_PLUGIN_VERSION = 1 };

/* The function unit that runs the operation. */
typedef struct TtaUnit {
    const char *name;
    uint64_t cycle;
    uint32_t mau_bits; /* of its address space; 0 if it has none */
    bool little_endian;
    const uint32_t *port_bits; /* by operand, from 0: the inputs, then the outputs */
    uint32_t input_count, output_count;

    /* Of up to 64 bits, at any alignment. A load does not see the stores of its own cycle. */
    uint64_t (*load)(struct TtaUnit *unit, uint64_t address, uint32_t size_maus, bool little_endian);
    void (*store)(struct TtaUnit *unit, uint64_t address, uint32_t size_maus, bool little_endian,
                  uint64_t value);
    /* To the program's standard output. */
    void (*print)(struct TtaUnit *unit, const char *bytes, size_t length);
    /* Ends the run with a fault, once the behaviour has returned. */
    void (*fail)(struct TtaUnit *unit, const char *message);
    /* Runs another operation on `operands`, inputs first. Returns the number of its inputs. */
    uint32_t (*execute)(struct TtaUnit *unit, const char *name, uint64_t *operands, uint32_t operand_count);
    /* The same for inputs on ports of `widths` bits. It leaves each output's width there: 32 or 64. */
    uint32_t (*execute_with_widths)(struct TtaUnit *unit, const char *name, uint64_t *operands,
                                    uint32_t *widths, uint32_t operand_count);
    uint32_t id;                  /* the unit's position in the ADF, from 0 */
    const uint32_t *operand_bits; /* as `port_bits`, but as the module declares them */
} TtaUnit;

/* The lowest bit of a lane of 1, 8, 16, 32 or 64 bits, in `in` or `out`. Lane 0 is the one at the lowest
 * address. Fails the run and returns -1 if the operand is not one of `first` to `last`, or has no such lane.
 */
static inline int64_t tta_find_lane(TtaUnit *unit, uint32_t first, uint32_t last, uint32_t operand,
                                    uint32_t bits, uint32_t lane)
{
    if (operand < first || operand > last || !bits || 64 % bits ||
        lane >= unit->operand_bits[operand - 1] / bits) {
        unit->fail(unit, "its behaviour names a lane that the operands do not have");
        return -1;
    }
    int64_t bit = unit->little_endian ? lane * bits : unit->operand_bits[operand - 1] - (lane + 1) * bits;
    for (uint32_t before = first; before < operand; before++)
        bit += (unit->operand_bits[before - 1] + 63) / 64 * 64;
    return bit;
}

static inline uint64_t tta_lane(TtaUnit *unit, const uint64_t *in, uint32_t operand, uint32_t bits,
                                uint32_t lane)
{
    int64_t bit = tta_find_lane(unit, 1, unit->input_count, operand, bits, lane);
    return bit < 0 ? 0 : in[bit / 64] >> bit % 64 & UINT64_MAX >> (64 - bits);
}

static inline void tta_set_lane(TtaUnit *unit, uint64_t *out, uint32_t operand, uint32_t bits, uint32_t lane,
                                uint64_t value)
{
    int64_t bit = tta_find_lane(unit, unit->input_count + 1, unit->input_count + unit->output_count, operand,
                                bits, lane);
    if (bit >= 0)
        out[bit / 64] ^= (out[bit / 64] ^ value << bit % 64) & UINT64_MAX >> (64 - bits) << bit % 64;
}

#define TTA_LANE(operand, bits, lane) tta_lane(unit, in, operand, bits, lane)
#define TTA_SET_LANE(operand, bits, lane, value) tta_set_lane(unit, out, operand, bits, lane, value)

/* Any of the functions may be NULL. */
typedef struct {
    size_t size_bytes;
    void (*initialise)(void *state, TtaUnit *unit);
    void (*advance)(void *state, TtaUnit *unit); /* at the end of each cycle */
    void (*finalise)(void *state, TtaUnit *unit);
} TtaStateType;

/* A plug-in exports one as tta_operation_NAME, with the name in lower or in upper case. */
typedef struct {
    uint32_t version;
    void (*run)(const uint64_t *in, uint64_t *out, void *state, TtaUnit *unit);
    const TtaStateType *state_type; /* or NULL */
} TtaOperation;

#define TTA_UNUSED __attribute__((unused))
#define TTA_DEFINE(name, Type, state_type)                                                                   \
    static void tta_body_##name(const uint64_t *, uint64_t *, Type *, TtaUnit *);                            \
    static void tta_run_##name(const uint64_t *in, uint64_t *out, void *state, TtaUnit *unit)                \
    {                                                                                                        \
        tta_body_##name(in, out, (Type *)state, unit);                                                       \
    }                                                                                                        \
    const TtaOperation tta_operation_##name = {TTA_PLUGIN_VERSION, tta_run_##name, state_type};              \
    static void tta_body_##name(TTA_UNUSED const uint64_t *in, TTA_UNUSED uint64_t *out,                     \
                                TTA_UNUSED Type *state, TTA_UNUSED TtaUnit *unit)

#define TTA_OPERATION(name) TTA_DEFINE(name, void, NULL)
#define TTA_STATE_OPERATION(name, Type) TTA_DEFINE(name, Type, &tta_state_##Type)
#define TTA_STATE(Type) static const TtaStateType tta_state_##Type = {sizeof(Type), NULL, NULL, NULL}
/* Followed by a body, which has `state` and `unit` and runs at the end of each cycle. */
#define TTA_CLOCKED_STATE(Type)                                                                              \
    static void tta_clock_##Type(Type *, TtaUnit *);                                                         \
    static void tta_advance_##Type(void *state, TtaUnit *unit)                                               \
    {                                                                                                        \
        tta_clock_##Type((Type *)state, unit);                                                               \
    }                                                                                                        \
    static const TtaStateType tta_state_##Type = {sizeof(Type), NULL, tta_advance_##Type, NULL};             \
    static void tta_clock_##Type(Type *state, TTA_UNUSED TtaUnit *unit)
#endif
