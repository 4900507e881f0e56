/* Writes plain sequential code for any machine: one move an instruction, through register files where the
 * wiring has no direct way. It shares nothing with the scheduler, and works on machines that cannot run C.
 *
 * A function that returns false may have left code behind: emitter_rollback() takes it back. */
#ifndef SUITE_GENERATE_EMITTER_H
#define SUITE_GENERATE_EMITTER_H
#include "program/program.h"
#include "support/random.h"

#define ANY_BUS (~(BusSet)0)

typedef struct {
    Arena *arena;
    const Machine *machine;
    Random random;
    InstructionArray code;
    ARRAY(Terminal) pins;   /* registers that hold something of value */
    uint32_t quiet_address; /* from which on no operation is in flight */
} Emitter;

typedef struct {
    uint32_t address, pin_count, quiet_address;
} EmitterMark;

typedef struct {
    Terminal source;
    bool may_shrink; /* a constant that may lose its high bits, if the machine cannot make it whole */
} Input;

/* The one port that must be reached over one bus. */
typedef struct {
    PortId port; /* NO_ID: none */
    BusId bus;
} Passage;
#define NO_PASSAGE ((Passage){NO_ID, NO_ID})

static inline Terminal register_terminal(FileId file, uint32_t index)
{
    return (Terminal){.kind = TERMINAL_REGISTER, .file = file, .index = index};
}

static inline Terminal port_terminal(PortId port, OperationId operation)
{
    return (Terminal){.kind = TERMINAL_PORT, .port = port, .operation = operation};
}

static inline Input exact_input(uint64_t value)
{
    return (Input){{.kind = TERMINAL_IMMEDIATE, .immediate = {value, NO_ID}}, false};
}

/* routes.c */
EmitterMark emitter_mark(const Emitter *emitter);
void emitter_rollback(Emitter *emitter, EmitterMark mark);
/* Empty instructions, up to that address. */
void emitter_wait(Emitter *emitter, uint32_t address);
Input emitter_random_input(Emitter *emitter);
/* A register that is not pinned, and holds what it is given; or NO_ID. */
uint32_t emitter_free_register(const Emitter *emitter, FileId id);
BusSet terminal_buses(const Machine *machine, Terminal terminal, SocketDirection direction);
/* Puts the moves in bus order. Returns whether they make one legal instruction, in which the passage is used.
 */
bool emitter_can_join(const Emitter *emitter, Instruction *instruction, Passage passage);
/* Emits all moves from the input to the destination but the last, which it returns and whose source it pins.
 * Unless the input is a constant, the first move takes one of `first_buses`, and is the next instruction. */
bool emitter_approach(Emitter *emitter, Input input, BusSet first_buses, Terminal destination,
                      BusSet last_buses, Move *last);
bool emitter_move(Emitter *emitter, Input input, BusSet first_buses, Terminal destination, BusSet last_buses);
bool emitter_long_immediate(Emitter *emitter, Terminal destination, Input input);

/* operations.c */
/* The trigger is the last instruction that it emits, but for copies of latched results where the machine
 * wants them. */
bool emitter_trigger(Emitter *emitter, const UnitOperation *operation, const Input *inputs, Passage passage);
/* After emitter_trigger(): waits until that operand can be read, and returns its port. */
Terminal emitter_await(Emitter *emitter, const UnitOperation *operation, uint32_t operand);
bool emitter_print_byte(Emitter *emitter, Input input, BusSet first_buses);
/* Every byte, the lowest first, if the machine can shift; else the lowest only. */
bool emitter_print(Emitter *emitter, Terminal source, BusSet first_buses);
#endif
