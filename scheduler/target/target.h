/* The machine as the scheduler sees it: the places that can hold a value, the routes between them, and the
 * ways to run each operation. Constant once made. */
#ifndef SCHEDULER_TARGET_TARGET_H
#define SCHEDULER_TARGET_TARGET_H
#include "cfg/cfg.h"
#include "program/program.h"
#include "scheduler/target/registers.h"
#include "support/bits.h"

/* A location is a register (the first ids) or a port. A station is a whole file (the first ids) or a port. */
typedef uint32_t LocationId, StationId;
enum { UNREACHABLE = 99 };

typedef struct {
    BusSet input_buses, output_buses;
    IdArray input_ports, output_ports;
    uint32_t width_bits;
    IdArray registers; /* of a file */
    bool holds_words;  /* a file that values can go to and come back from */
    bool holds_guards;
    uint8_t *hops; /* by station: the moves that take a value from here to there, or UNREACHABLE */
} Station;

typedef struct {
    StationId station;
    Terminal terminal;
    GuardId guards[2];    /* plain and inverted, or NO_ID */
    int32_t guard_cycles; /* a guard shows what a move would have read so many cycles earlier */
    bool is_fleeting;     /* a port with no register */
} Location;

typedef struct {
    uint32_t resource; /* among those of all units */
    int32_t start_cycle, cycles;
} Occupation;

/* One unit's way to run an operation. */
typedef struct {
    UnitId unit;
    OperationId operation;
    const Binding *operands;
    uint32_t trigger; /* the input that starts it */
    ARRAY(Occupation) occupations;
    /* So many cycles after its trigger, the trigger's included, it can no longer disturb code that knows
     * nothing of it. */
    int32_t tail_cycles;
} Way;
typedef ARRAY(Way) WayArray;

/* A template that writes one immediate unit. */
typedef struct {
    FileId file;
    uint32_t field_bits;
    BusSet buses;
} LongForm;

/* The operations that the scheduler itself adds, for the word's width. NO_ID where the machine lacks one. */
typedef struct {
    OperationId add, subtract, and, or, xor, shift_left, multiply, select, load, store, jump, call;
} WordOperations;

typedef struct {
    const Machine *machine;
    uint32_t word_bits, word_bytes;
    int32_t delay_slots;
    SpaceId data_space;

    ARRAY(Station) stations;
    ARRAY(Location) locations;
    uint32_t register_count;
    const char **register_names;
    IdArray word_registers;    /* in the order of use, which alternates between files */
    IdArray guard_registers;   /* none of them is a word register */
    IdArray guard_ports;       /* LocationId */
    RegisterId return_address; /* the control unit's port, or NO_ID if calls are made as jumps */
    bool can_guard[2];         /* plain and inverted */
    bool is_sparse;            /* some operand needs a copy on its way from some register */

    BusSet wide_buses[65];      /* by bits: those that carry so many */
    ARRAY(LongForm) long_forms; /* those that take the fewest buses first */
    uint32_t immediate_bits;    /* every number of so many bits, not negative, can reach a register */
    WayArray *ways;             /* by operation */
    uint32_t resource_count;
    WordOperations word;
    float operations_per_cycle; /* that the machine can keep up, roughly */
} Target;

/* `module` may be NULL; else the registers that its inline assembly names get ids too. */
const Target *target_create(Arena *arena, const Machine *machine, const MachineModule *module);
RegisterId target_find_register(const Target *target, FileId file, uint32_t index);
/* Whether the way may run the step: on the unit and the space that it asks for. */
bool target_way_suits(const Target *target, const Way *way, const Step *step);
/* Whether each guard can serve the step: a guarded bus leads from a register to the trigger of some way. */
bool target_can_guard_step(const Target *target, const Step *step);
/* NULL, or what keeps compiled code from using this operation of the unit. */
const char *target_find_obstacle(Arena *arena, const Target *target, const UnitOperation *implemented);
/* The buses whose short immediate gives the low `bits` of the number. */
BusSet target_short_buses(const Target *target, int64_t number, uint32_t bits);
bool target_long_fits(const Target *target, const LongForm *form, int64_t number, uint32_t bits);
/* The bus slots that a number takes beyond the move that uses it: 0 for a short immediate, and UNREACHABLE if
 * it has to be computed. */
uint32_t target_number_cost(const Target *target, int64_t number);

/* In target/operations.c, for target_create(). */
void target_find_ways(Arena *arena, Target *target);

static inline const Station *target_station(const Target *target, StationId station)
{
    return &target->stations.items[station];
}

static inline const Location *target_location(const Target *target, LocationId location)
{
    return &target->locations.items[location];
}

static inline StationId target_station_of(const Target *target, LocationId location)
{
    return target->locations.items[location].station;
}

static inline StationId target_port_station(const Target *target, PortId port)
{
    return target->machine->files.count + port;
}

static inline LocationId target_port_location(const Target *target, PortId port)
{
    return target->register_count + port;
}

static inline LocationId way_location(const Target *target, const Way *way, uint32_t operand)
{
    return target_port_location(target, way->operands[operand].port);
}

static inline uint32_t target_hops(const Target *target, StationId from, StationId to)
{
    const uint8_t *hops = target_station(target, from)->hops;
    return hops ? hops[to] : UNREACHABLE;
}

static inline bool target_has(const Target *target, OperationId operation)
{
    return operation != NO_ID && target->ways[operation].count;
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
