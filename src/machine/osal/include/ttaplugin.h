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
 * Each function unit has one state of each type, which starts as zeros. */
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
} TtaUnit;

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
