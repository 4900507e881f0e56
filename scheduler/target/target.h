/* The machine as the compiler sees it: the places that can hold a value, the routes between them, and the
 * alternatives for each operation. Constant once made. */
#ifndef SCHEDULER_TARGET_TARGET_H
#define SCHEDULER_TARGET_TARGET_H
#include "cfg/module.h"
#include "program/program.h"
#include "scheduler/target/registers.h"
#include "support/bits.h"

/* A location is a register (the first ids) or a port. A storage is a whole file (the first ids) or a port. */
typedef uint32_t LocationId, StorageId;
enum { UNREACHABLE = 99 };
/* That C needs: the stack pointer, and the three inputs of the widest base operation. */
enum { FEWEST_REGISTERS = 4 };

typedef struct {
    BusSet input_buses, output_buses;
    IdArray input_ports, output_ports;
    uint32_t width_bits;
    IdArray registers; /* of a file */
    bool holds_words;  /* a file that values can go to and come back from */
    bool holds_vectors, holds_guards;
    uint8_t *hops; /* by storage: the moves that take a value from here to there, or UNREACHABLE */
} Storage;

typedef struct {
    StorageId storage;
    Terminal terminal;
    GuardId guards[2];    /* plain and inverted, or NO_ID */
    int32_t guard_cycles; /* a guard shows what a move would have read so many cycles earlier */
    bool is_unlatched;    /* a port with no register */
} Location;

typedef struct {
    uint32_t resource; /* among those of all units */
    int32_t start_cycle, cycles;
} Reservation;

/* One unit that can run an operation, and what the operation reserves there (Rau, 1994). */
typedef struct {
    UnitId unit;
    OperationId operation;
    const Binding *operands;
    uint32_t trigger; /* the input that starts it */
    ARRAY(Reservation) reservations;
    /* So many cycles after its trigger, the trigger's included, it can no longer disturb code that knows
     * nothing of it. */
    int32_t tail_cycles;
    bool has_unlatched_result; /* so it is never guarded: its reader would find nothing in the port */
    bool has_foreign_state;    /* the program keeps this operation's state on another unit */
} Alternative;
typedef ARRAY(Alternative) AlternativeArray;

/* A template that writes one immediate unit. */
typedef struct {
    FileId file;
    uint32_t field_bits;
    BusSet buses;
} LongImmediateForm;

/* The operations that the scheduler itself adds, for the word's width. NO_ID where the machine lacks one. */
typedef struct {
    OperationId add, subtract, and, or, xor, shift_left, multiply, select, load, store, jump, call;
} WordOperations;

typedef struct Target {
    const Machine *machine;
    uint32_t word_bits, word_bytes;
    int32_t delay_slots;
    SpaceId data_space;

    ARRAY(Storage) storages;
    ARRAY(Location) locations;
    uint32_t register_count;
    const char **register_names;
    IdArray word_registers; /* in the order of use, which alternates between files */
    IdArray vector_registers;
    IdArray guard_registers;   /* none of them is a word register */
    IdArray guard_ports;       /* LocationId */
    RegisterId return_address; /* the control unit's port, or NO_ID if calls are made as jumps */
    bool can_guard[2];         /* plain and inverted */
    bool is_sparse;            /* some operand needs a copy on its way from some register */

    uint32_t
        vector_bits; /* of the widest operand that a unit takes and a file holds; 0 if none is above a word */
    OperationId vector_load, vector_store; /* of that width in the default space, or NO_ID */
    uint32_t vector_alignment_bytes;       /* that those need */

    BusSet *wide_buses;                  /* by bits: those that carry so many */
    ARRAY(LongImmediateForm) long_forms; /* those that take the fewest buses first */
    uint32_t immediate_bits;        /* every number of so many bits, not negative, can reach a register */
    AlternativeArray *alternatives; /* by operation */
    uint32_t resource_count;
    WordOperations word;
    float operations_per_cycle; /* that the machine can keep up, roughly */
    uint32_t width_moves;       /* that can usefully run in one cycle */
} Target;

/* `module` may be NULL; else the registers that its inline assembly names get ids too. */
const Target *target_create(Arena *arena, const Machine *machine, const MachineModule *module);
RegisterId target_find_register(const Target *target, FileId file, uint32_t index);
/* Whether the alternative may run the step: on the unit and the space that it asks for. */
bool target_alternative_suits(const Target *target, const Alternative *alternative, const Step *step);
/* Whether each guard can serve the step: a guarded bus leads from a register to the trigger of some
 * alternative. */
bool target_can_guard_step(const Target *target, const Step *step);
/* Whether the operation declares state, or runs a plug-in in which another usable one does: it may read that
 * state without saying so. */
bool target_may_have_state(const Target *target, OperationId operation);
/* NULL, or what keeps compiled code from using this operation of the unit. */
const char *target_find_obstacle(Arena *arena, const Target *target, const UnitOperation *implemented);
/* The buses whose short immediate gives the low `bits` of the number. */
BusSet target_short_buses(const Target *target, int64_t number, uint32_t bits);
bool target_long_fits(const Target *target, const LongImmediateForm *form, int64_t number, uint32_t bits);
/* The bus slots that a number takes beyond the move that uses it: 0 for a short immediate, and UNREACHABLE if
 * it has to be computed. */
uint32_t target_number_cost(const Target *target, int64_t number);

/* An operation on words goes by the name of its 32-bit form, its generic name, whatever the word. These give
 * the operation of the word's width for a generic name, or NO_ID; and the reverse. */
OperationId target_word_operation(const Target *target, OperationId generic);
OperationId target_generic_operation(const Target *target, OperationId operation);
/* Like target_has(), but a load or store must be on that space. */
bool target_has_in(const Target *target, SpaceId space, OperationId operation);
/* Of the fastest unit that has the operation, which has an output. */
uint32_t target_latency_cycles(const Target *target, OperationId operation);
/* The fewest cycles from a condition in its port to a move that it guards. */
int32_t target_guard_delay(const Target *target);
/* What a select costs, in simple operations. */
float target_select_operations(const Target *target);
/* Whether `hwloop` can take that count, and any length up to the limit. */
bool target_fits_hardware_loop(const Target *target, uint32_t trip_count);
enum { HARDWARE_LOOP_LENGTH_LIMIT = 127 };
/* The narrowest port that any unit binds to the operand. */
uint32_t target_port_bits(const Target *target, OperationId operation, uint32_t operand);

/* Whether the operation is better than a chain of `replaced_work` simple operations, which takes so many
 * cycles. */
bool target_fusion_pays(const Target *target, OperationId operation, uint32_t replaced_work,
                        uint32_t chain_cycles);

typedef enum { ACCESS_STORE, ACCESS_LOAD_SIGNED, ACCESS_LOAD_UNSIGNED } AccessKind;
/* The load or store of one value in the machine's byte order, with or without an offset; or NO_ID. */
OperationId target_find_access(const Target *target, SpaceId space, AccessKind kind, uint32_t size_bytes,
                               bool adds_offset);

/* For target_create(). */
void target_find_alternatives(Arena *arena, Target *target);
void target_find_throughput(Target *target);

static inline const Storage *target_storage(const Target *target, StorageId storage)
{
    return &target->storages.items[storage];
}

static inline const Location *target_location(const Target *target, LocationId location)
{
    return &target->locations.items[location];
}

static inline StorageId target_storage_of(const Target *target, LocationId location)
{
    return target->locations.items[location].storage;
}

static inline StorageId target_port_storage(const Target *target, PortId port)
{
    return target->machine->files.count + port;
}

static inline LocationId target_port_location(const Target *target, PortId port)
{
    return target->register_count + port;
}

static inline LocationId alternative_location(const Target *target, const Alternative *alternative,
                                              uint32_t operand)
{
    return target_port_location(target, alternative->operands[operand].port);
}

/* Whether the file is one in which a value of so many bits can wait. */
static inline bool storage_holds(const Target *target, const Storage *storage, uint32_t bits)
{
    return bits > target->word_bits ? storage->holds_vectors : storage->holds_words;
}

static inline bool target_is_vector_register(const Target *target, RegisterId id)
{
    return target_storage(target, target_storage_of(target, id))->holds_vectors;
}

static inline uint32_t target_hops(const Target *target, StorageId from, StorageId to)
{
    const uint8_t *hops = target_storage(target, from)->hops;
    return hops ? hops[to] : UNREACHABLE;
}

static inline bool target_has(const Target *target, OperationId operation)
{
    return operation != NO_ID && target->alternatives[operation].count;
}

static inline bool target_has_word(const Target *target, OperationId generic)
{
    return target_has(target, target_word_operation(target, generic));
}

static inline bool target_can_multiply(const Target *target)
{
    return target_has_word(target, OPERATION_MUL) || target_has_word(target, OPERATION_MAC);
}

static inline bool target_is_short_immediate(const Target *target, int64_t number)
{
    return target_short_buses(target, number, target->word_bits);
}

/* The simple operations that the machine could do in that many cycles. */
static inline double target_work_in(const Target *target, double cycles)
{
    return cycles * target->operations_per_cycle;
}

static inline bool target_has_guards(const Target *target)
{
    return target->can_guard[0] || target->can_guard[1];
}

static inline const Operation *target_operation(const Target *target, OperationId operation)
{
    return &target->machine->operations.items[operation];
}

/* The one of two operations that is for the target's word. */
static inline OperationId target_by_width(const Target *target, OperationId narrow, OperationId wide)
{
    return target->word_bits == 64 ? wide : narrow;
}
#endif
