/* Reads and changes a simulator between two cycles, for debuggers, traces and checks. */
#ifndef SIM_INSPECT_H
#define SIM_INSPECT_H
#include "machine/words.h"
#include "sim/simulator.h"

/* The instruction that runs next; after a fault, the one that failed; after the end, NO_ID. */
uint32_t simulator_address(const Simulator *simulator);
/* False after a fault in the midst of a block, which leaves registers and ports as they were at no one time.
 * A run of one cycle at a time never does that. */
bool simulator_has_registers(const Simulator *simulator);
/* A register, or a port of a unit. Ports are right only with `is_observed`. */
uint64_t simulator_read(const Simulator *simulator, Terminal terminal);
/* That gives the lowest word (machine/words.h). These give any, with zeros beyond the last; and all. */
uint64_t simulator_read_word(const Simulator *simulator, Terminal terminal, uint32_t word);
void simulator_read_words(const Simulator *simulator, Terminal terminal, uint64_t *words);
/* A register. The value is cut to its width, and guards see it at once. */
void simulator_write(Simulator *simulator, Terminal terminal, uint64_t value);

/* What the moves of a cycle do. */
typedef struct {
    uint64_t number;
    uint64_t stall_cycles; /* among those before it */
    uint32_t address;
    const Instruction *instruction;
    /* By position in its `moves`: whether the guard holds, and what then goes on the bus, as words that last
     * until the next `simulator_next_cycle`. */
    bool runs[MACHINE_BUS_LIMIT];
    const uint64_t *values[MACHINE_BUS_LIMIT];
} Cycle;

/* The run must be paused. */
void simulator_next_cycle(const Simulator *simulator, Cycle *cycle);

/* In the machine's byte order. Each returns false, doing nothing, if the range is not in a data space. */
bool simulator_load(const Simulator *simulator, SpaceId space, uint64_t address, uint32_t size_maus,
                    uint64_t *value);
bool simulator_store(Simulator *simulator, SpaceId space, uint64_t address, uint32_t size_maus,
                     uint64_t value);
#endif
