/* A transport triggered machine, as its ADF describes it. Constant once loaded, so threads may share it.
 * Every part is an index into one of the machine's arrays, in ADF order, or NO_ID. */
#ifndef MACHINE_MACHINE_H
#define MACHINE_MACHINE_H
#include "machine/operation.h"
#include "support/diagnostics.h"
#include "support/map.h"

typedef uint32_t BusId, SocketId, PortId, UnitId, FileId, SpaceId, GuardId, TemplateId;

enum {
    MACHINE_BUS_LIMIT = 128,
    MACHINE_FILE_LIMIT = 255, /* register files and immediate units together */
    MACHINE_SPACE_LIMIT = 255,
    MACHINE_PART_LIMIT = 1024,      /* units; templates; the operations or resources of one unit */
    MACHINE_PORT_LIMIT = 16384,     /* ports; sockets; guards */
    MACHINE_REGISTER_LIMIT = 65536, /* of one file */
    MACHINE_WIDTH_LIMIT = 4096,     /* in bits */
    MACHINE_LATENCY_LIMIT = 1024,   /* the cycles of a pipeline */
    MACHINE_DELAY_LIMIT = 63,       /* delay slots; guard latencies */
};
typedef unsigned __int128 BusSet;

static inline BusSet buses_only(BusId bus)
{
    return (BusSet)1 << bus;
}

/* NO_ID for the empty set. */
static inline BusId buses_first(BusSet buses)
{
    if ((uint64_t)buses)
        return (BusId)__builtin_ctzll((uint64_t)buses);
    return buses ? 64 + (BusId)__builtin_ctzll((uint64_t)(buses >> 64)) : NO_ID;
}

static inline uint32_t buses_count(BusSet buses)
{
    return (uint32_t)(__builtin_popcountll((uint64_t)buses) + __builtin_popcountll((uint64_t)(buses >> 64)));
}

#define BUSES_EACH(bus, buses)                                                                               \
    for (BusId bus = buses_first(buses); bus != NO_ID; bus = buses_first((buses) & ~(BusSet)1 << bus))

typedef struct {
    const char *name;
    uint32_t width_bits;
    uint32_t immediate_bits; /* 0: no short immediate */
    bool immediate_sign_extends;
    IdArray guards;      /* GuardId, as listed */
    IdArray sockets;     /* SocketId, segment by segment */
    StringArray bridges; /* that lead into it; only the encoding cares */
} Bus;

typedef enum { GUARD_ALWAYS_TRUE, GUARD_ALWAYS_FALSE, GUARD_REGISTER, GUARD_PORT } GuardKind;

/* Each distinct guard stands once in the machine, whatever the number of buses that list it. */
typedef struct {
    GuardKind kind;
    bool inverted;
    FileId file; /* GUARD_REGISTER */
    uint32_t index;
    PortId port;      /* GUARD_PORT */
    GuardId opposite; /* the same term in the other polarity, or NO_ID */
    BusSet buses;
} Guard;

typedef enum { SOCKET_UNCONNECTED, SOCKET_INPUT, SOCKET_OUTPUT } SocketDirection;

typedef struct {
    const char *name;
    SocketDirection direction; /* input: from a bus to a port */
    BusSet buses;
    IdArray ports;
} Socket;

typedef struct {
    const char *name;
    UnitId unit; /* the owner is a unit or a file; the other is NO_ID */
    FileId file;
    uint32_t width_bits;
    SocketId input_socket, output_socket;
    BusSet input_buses, output_buses; /* those of the two sockets */
    bool triggers, no_register;
    bool is_special; /* a special-port of the control unit */
} Port;

/* Cycles count from the trigger, which is cycle 0. */
typedef struct {
    PortId port;
    uint32_t start_cycle,
        cycles;              /* when the port is read or written; `cycles` is 0 if the ADF does not say */
    uint32_t latency_cycles; /* of an output: it is readable so long after the trigger */
} Binding;

typedef struct {
    uint32_t resource; /* index into the unit's `resources` */
    uint32_t start_cycle, cycles;
} ResourceUse;

/* An operation as one unit implements it. */
typedef struct {
    OperationId operation;
    ARRAY(Binding) operands; /* by operand, from 0 */
    ARRAY(ResourceUse) resources;
} UnitOperation;

typedef struct {
    const char *name;
    IdArray ports;
    PortId trigger;
    ARRAY(UnitOperation) operations;
    StringArray resources;
    SpaceId space;
} Unit;

typedef enum { FILE_NORMAL, FILE_RESERVED, FILE_VOLATILE } FileType;

/* A register file or an immediate unit. */
typedef struct {
    const char *name;
    FileType type;
    uint32_t size, width_bits;
    uint32_t guard_latency_cycles; /* the local part */
    IdArray ports;
    bool has_zero_register;
    bool is_immediate_unit, sign_extends;
} RegisterFile;

typedef struct {
    const char *name;
    uint32_t mau_bits;
    uint64_t min_address, max_address;
    IdArray numerical_ids;
} AddressSpace;

typedef struct {
    FileId file; /* the immediate unit that gets these bits */
    BusId bus;   /* NO_ID for an immediate slot */
    uint32_t immediate_slot;
    uint32_t width_bits;
} TemplateSlot;

typedef struct {
    const char *name;
    ARRAY(TemplateSlot) slots; /* of each unit, the most significant first */
    BusSet buses;              /* that carry no move under this template */
} Template;

typedef struct {
    const char *path; /* for messages */
    bool little_endian;
    uint32_t word_bits; /* 32 or 64 */
    bool trigger_invalidates_old_results, always_write_back_results, is_operation_triggered;

    ARRAY(Bus) buses;
    ARRAY(Guard) guards;
    ARRAY(Socket) sockets;
    ARRAY(Port) ports;
    ARRAY(Unit) units;         /* the function units, then the control unit */
    ARRAY(RegisterFile) files; /* the register files, then the immediate units */
    ARRAY(AddressSpace) spaces;
    ARRAY(Template) templates;
    StringArray immediate_slots;
    ARRAY(Operation) operations; /* every known operation, whether a unit has it or not */
    Map operation_ids;           /* for machine_find_operation */

    UnitId control_unit;
    PortId return_address;
    uint32_t delay_slots;
    uint32_t guard_latency_cycles; /* the global part */
} Machine;

/* Reads and validates an ADF. Returns NULL after an error. */
const Machine *machine_load(Arena *arena, const char *path, Diagnostics *diagnostics);
/* The same, from memory. `path` is for messages. */
const Machine *machine_parse(Arena *arena, const char *path, const char *bytes, size_t length,
                             Diagnostics *diagnostics);

/* Each returns NO_ID for an unknown name. Operation names ignore case. */
UnitId machine_find_unit(const Machine *machine, const char *name);
FileId machine_find_file(const Machine *machine, const char *name);
SpaceId machine_find_space(const Machine *machine, const char *name);
BusId machine_find_bus(const Machine *machine, const char *name);
PortId machine_find_port(const Machine *machine, IdArray ports, const char *name);
OperationId machine_find_operation(const Machine *machine, const char *name);
/* While loading: the operation takes its name over from any earlier one. */
OperationId machine_add_operation(Arena *arena, Machine *machine, Operation operation);
/* The data space of C's address_space(number): the only one, or that which lists the number. Else NO_ID. */
SpaceId machine_data_space(const Machine *machine, uint32_t number);
/* The space that the control unit names. */
static inline SpaceId machine_code_space(const Machine *machine)
{
    return machine->units.items[machine->control_unit].space;
}
/* NULL if the unit lacks it. */
const UnitOperation *unit_find_operation(const Unit *unit, OperationId operation);
/* The operand, from 0, that is bound to the port; or NO_ID. */
uint32_t unit_operation_find_operand(const UnitOperation *operation, PortId port);
/* From the trigger to the end of its last use of a port or a resource; at least 1. */
uint32_t unit_operation_cycles(const UnitOperation *operation);
/* "unit.port" or "file.port". */
const char *machine_port_name(Arena *arena, const Machine *machine, PortId id);
#endif
