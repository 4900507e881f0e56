/* What the parts of the decoder share: decode.c follows moves and time, the others operations.
 */
#ifndef SIM_ENGINE_DECODER_H
#define SIM_ENGINE_DECODER_H
#include "sim/engine/engine.h"

/* An event, with the values that it has in this block. */
typedef struct {
    EventKind kind;
    uint32_t subject, remaining_cycles;
    Slot value, condition;
} Flight;
typedef ARRAY(Flight) FlightArray;

typedef struct {
    Simulator *simulator;
    const Machine *machine;
    Builder *builder;
    FlightArray flights;
    uint32_t address;
    ARRAY(Step) stores; /* that wait for the end of the cycle */
    Slot taken;         /* whether a conditional branch of this instruction is */
    Exit exit;
} Decoder;

/* Adds an event. One that is due in the same place at the same time yields to it. */
void decoder_launch(Decoder *decoder, Flight flight);
void decoder_fault_if(Decoder *decoder, Slot condition, FaultKind kind, Slot detail);
/* An operation that is triggered if the condition holds. */
void decode_operation(Decoder *decoder, SiteId id, Slot condition);
/* A jump, call, branch, `apc` or `hwloop`. Returns the result, if there is one. */
Slot decode_control(Decoder *decoder, const Site *site, const Slot *inputs, Slot condition);
/* Computes an operation with steps of its own. Returns false if it needs the host, and may then leave steps
 * that nothing uses. */
bool decode_computation(Decoder *decoder, const Site *site, const Slot *inputs, Slot *outputs);
/* Whether a branch or call is taken. */
Slot decode_branch_condition(Builder *builder, const Site *site, const Slot *inputs);
#endif
