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
uint32_t probes_data_maus(const Machine *machine);
/* The aligned block of a data space that probes may use. False if it has none. */
bool probes_data_block(const Machine *machine, SpaceId id, uint64_t *address);
/* Prints what a store left at the address, through the widest plain load of a scalar. */
bool probes_print_memory(Emitter *emitter, SpaceId space, uint64_t address, uint32_t size_maus);

/* probe_vectors.c. Constants are narrow and so is the output, so wide values come from memory and go there.
 */
/* Makes the input a pinned register that holds seeded data, if the machine can load so many bits. */
void probes_load_vector(Emitter *emitter, uint32_t bits, Input *input);
bool probes_print_vector(Emitter *emitter, Terminal source, BusSet first_buses);

/* probe_registers.c */
ProbeEmitter probe_register, probe_guard;
#endif
