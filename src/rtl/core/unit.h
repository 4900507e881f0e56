/* The inside of a function unit while it is built. Each operation adds its logic as if it took no time, from
 * stand-ins for the operands (circuit/pipeline.h). "Real" nets are those of the finished circuit. */
#ifndef RTL_CORE_UNIT_H
#define RTL_CORE_UNIT_H
#include "machine/meaning.h"
#include "rtl/circuit/arithmetic.h"
#include "rtl/core/parts.h"

/* A channel, and what the unit's operations ask of it. */
typedef struct {
    Channel channel;
    uint32_t lane; /* among those of its kind: an operation may need several at once */
    const char *name;
    Net *is_requested, *read_data;
    Cases address, write_mask, write_data;
} Access;

typedef enum {
    STATE_LOAD_ADDRESS,
    STATE_LOAD_STRIDE,
    STATE_STORE_ADDRESS,
    STATE_STORE_STRIDE,
    STATE_CYCLES,
    STATE_LOCKED_CYCLES,
    STATE_CLOCK,
    STATE_TIMER,
    STATE_KIND_COUNT,
} StateKind;

enum { IMPLICIT_ADDRESS_BITS = 16 }; /* of the first four */

/* A register that operations read and write in the access stage. */
typedef struct {
    Net *real, *value;
    Net *otherwise; /* real: what it takes at every other edge, locked or not; NULL to stay as it is */
    Cases writes;
} State;

typedef struct {
    PortId port;
    uint32_t latency_cycles;
    bool is_direct; /* written in stage 0, as a move is */
    Cases values;
    Net *value, *is_written; /* of all those together */
} Result;

typedef struct Shared Shared;
typedef struct UserOperation UserOperation;

typedef struct {
    Algebra algebra;
    Parts *parts;
    Arena *arena;
    UnitId id;
    const Unit *unit;
    NetModule *module;
    Pipeline *pipeline;

    ARRAY(Result) results;
    ARRAY(Shared *) shared;
    ARRAY(Access *) accesses;
    ARRAY(UserOperation *) user_operations;
    State states[STATE_KIND_COUNT];
    Cases targets, taken;     /* by the opcode; and by the condition that the jump is taken */
    Net *jump_address;        /* of the triggering instruction, once an operation has asked for it */
    Net *program_counter;     /* real */
    Net *loops, *loop_target; /* real: of a hardware loop that steps back; NULL if there is none */

    /* Of the operation that is being added. */
    const UnitOperation *operation;
    Net *is_current;
    bool is_vector; /* a built-in one */
    uint32_t shared_count, lanes[CHANNEL_KIND_COUNT];
} UnitBuilder;

/* Of an operand that is on no port. */
static inline uint32_t operand_pin_bits(const Operation *operation, uint32_t operand)
{
    return MAX(dag_operand_bits(operation, operand), operation->operands[operand].width_bits);
}

/* unit.c */
_Noreturn void unit_refuse(UnitBuilder *builder, const char *reason);
void unit_add_result(UnitBuilder *builder, PortId port, uint32_t latency_cycles, bool is_direct, Net *value);
/* Real: whether a use for which the condition holds is in that stage. */
Net *unit_happens(UnitBuilder *builder, Net *condition, uint32_t stage);
/* The fewest cycles between two triggers, of operations from this list, that keep clear of each other. */
uint32_t operations_interval(const UnitOperation *const *operations, uint32_t count);

/* datapath.c */
Net *term_net(UnitBuilder *builder, Term term);
Term net_term(Net *net);
/* Between a net and its words (machine/words.h). Each moves `words` on. */
Net *words_net(UnitBuilder *builder, const Term **words, uint32_t count);
void net_words(Net *net, Term **words, uint32_t count);
Term datapath_join(Algebra *algebra, Term high, Term low);
Term datapath_apply(Algebra *algebra, Primitive primitive, uint32_t result_bits, Term a, Term b, Term c);
/* Builds the circuits that several operations share, once all have asked for them. */
void datapath_finish(UnitBuilder *builder);

/* channels.c */
/* The next free channel of that kind, which the current operation thereby requests. */
Access *access_take(UnitBuilder *builder, ChannelKind kind);
/* What the channel answers, in the stage in which it does. */
Net *access_read(UnitBuilder *builder, Access *access, uint32_t bits);
State *state_take(UnitBuilder *builder, StateKind kind, uint32_t bits, uint64_t first_value);
void channels_finish(UnitBuilder *builder);

/* Each of these adds a built-in operation that has no expression. */
void memory_perform(UnitBuilder *builder, OperationId id, const Term *inputs, Term *outputs);
void device_perform(UnitBuilder *builder, OperationId id, const Term *inputs, Term *outputs);

/* control.c */
bool operation_is_control(const Machine *machine, OperationId id);
void control_perform(UnitBuilder *builder, const Term *inputs, Term *outputs);
void control_finish(UnitBuilder *builder);

/* user.c: operations that have only a plug-in. */
void user_perform(UnitBuilder *builder, OperationId id, const Term *inputs, Term *outputs);
void user_finish(UnitBuilder *builder);
#endif
