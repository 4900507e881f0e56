/* A probe is a short piece of code that shows one part of the machine at work. Probes depend on nothing that
 * ran before them, so they can be dealt out over programs of any size. */
#ifndef SUITE_GENERATE_PROBES_H
#define SUITE_GENERATE_PROBES_H
#include "suite/generate/emitter.h"

enum { OPERATION_ROUNDS = 4 };

typedef struct Probe Probe;
typedef bool ProbeEmitter(Emitter *emitter, const Probe *probe);
struct Probe {
    ProbeEmitter *emit;
    Passage passage;
    SocketDirection direction;      /* of the passage */
    const UnitOperation *operation; /* of `unit` */
    UnitId unit;
    uint32_t round; /* decides the kind of the inputs, and which output is printed */
    Terminal place; /* a register, or a special port */
    GuardId guard;  /* on the passage's bus */
};
typedef ARRAY(Probe) ProbeArray;

ProbeArray probes_list(Arena *arena, const Machine *machine);
/* The first operation that uses the port and, if `is_pure`, only computes. Else NULL. */
const UnitOperation *probe_operation_on(const Machine *machine, PortId port, bool is_pure);

/* probe_units.c */
ProbeEmitter probe_operation, probe_transfer;
void probe_draw_inputs(Emitter *emitter, const Probe *probe, Input *inputs);
/* Gives the program the seeded data that probes of loads and stores work on. */
void probes_add_data(Arena *arena, Random *random, Program *program);

/* probe_registers.c */
ProbeEmitter probe_register, probe_guard;
#endif
