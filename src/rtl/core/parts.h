/* What the builders of the core's parts share. Every net here belongs to the top module. */
#ifndef RTL_CORE_PARTS_H
#define RTL_CORE_PARTS_H
#include "machine/refusal.h"
#include "rtl/core/core.h"

typedef struct {
    Net *value;    /* a wire that its owner drives: what a move would read */
    Cases sources; /* the buses, each with the condition that it writes the port */
    Net *load, *data;
    Net *index;      /* the register that is written, or the opcode. NULL if there is no choice */
    Net *read_index; /* of a file's port; likewise */
} PortNets;

typedef struct {
    Net *load, *index, *data;
} LongImmediateNets;

typedef struct {
    Arena *arena;
    Refusal refusal;
    Core *core;
    const Machine *machine;

    PortNets *ports;
    Cases *bus_sources;
    LongImmediateNets *long_immediates; /* by FileId; `load` is NULL if no template writes it */
    Net **guard_terms;                  /* wires by GuardId: the bit that it tests, before any delay */

    Net *instruction, *is_fetched; /* what the decoder gets */
    Net *program_counter;          /* the next address in sequence */
    Net *jumps, *target;           /* wires that the control unit drives */
} Parts;

void fetch_build(Parts *parts);
/* Fills in the sources of buses and ports, their indexes, and the long immediates. */
void decoder_build(Parts *parts);
void file_build(Parts *parts, FileId id);
void unit_build(Parts *parts, UnitId id);
/* Sets the shapes of the memories and the access stage. */
void memories_plan(Parts *parts);

/* Operations are numbered in the order of their names, as in the encoding. */
uint32_t unit_opcode(const Machine *machine, const Unit *unit, OperationId operation);
#endif
