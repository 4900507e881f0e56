/* The hardware of a machine, as a netlist. docs/hardware.md describes its ports and its pipeline. */
#ifndef RTL_CORE_CORE_H
#define RTL_CORE_CORE_H
#include "program/image/dictionary.h"
#include "rtl/circuit/netlist.h"

typedef enum {
    CHANNEL_FETCH,
    CHANNEL_MEMORY,
    CHANNEL_STDOUT,
    CHANNEL_STREAM_OUT,
    CHANNEL_STREAM_IN,
    CHANNEL_LEDS,
    CHANNEL_SLEEP,
    CHANNEL_STREAM_IN_STATUS, /* from here on there is only `read_data` */
    CHANNEL_STREAM_OUT_STATUS,
    CHANNEL_SWITCHES,
    CHANNEL_BUTTONS,
    CHANNEL_KIND_COUNT,
} ChannelKind;

/* The ports of the core that belong to one way out of it. Those that it has no use for are NULL. */
typedef struct {
    ChannelKind kind;
    UnitId unit;
    SpaceId space; /* of a fetch or a memory; else NO_ID */
    Net *request, *ready, *address, *write_mask, *write_data, *read_data;
} Channel;

/* The rows of a data memory, which are alike for all its channels. */
typedef struct {
    uint32_t row_maus, address_bits;
} MemoryShape;

/* The operations of one OSAL module that have only a plug-in. The user writes their Verilog. */
typedef struct {
    const char *name; /* of the Verilog module */
    const char *opp_path;
    IdArray operations;
    OperationId first_used;
    const NetModule *instance; /* one of them, for its ports */
} UserModule;

typedef struct {
    uint32_t loop_buffer_instructions; /* 0, or a power of two */
    const Dictionary *dictionary;      /* of the one program that the core will run; or NULL */
    bool omits_undefined; /* operations that no module defines get a warning and no logic, in place of an
                             error */
} CoreOptions;

typedef struct {
    const Machine *machine;
    const Encoding *encoding;
    CoreOptions options;
    NetModule *top;

    uint32_t address_bits;   /* of an instruction */
    uint32_t fetch_cycles;   /* from an instruction's address to its moves */
    uint32_t jump_cycles;    /* from a jump's trigger to its target's address */
    uint32_t access_stage;   /* from a trigger to its requests: 0 or 1 */
    MemoryShape *memories;   /* by SpaceId; no MAUs if no operation reaches it */
    ARRAY(Channel) channels; /* the fetch first, then by unit */
    ARRAY(UserModule) user_modules;

    NetModule *fetch, *decoder, **units, **files;
    Net **buses, **moves; /* probes by BusId: the value, and whether a move runs */
} Core;

/* Returns NULL after an error that names what cannot be built. */
const Core *core_build(Arena *arena, const Machine *machine, const CoreOptions *options,
                       Diagnostics *diagnostics);
/* datapath.c: a custom operation's logic alone, as a top module. NULL unless it has a DAG that only computes.
 */
const NetModule *operation_build_logic(Arena *arena, const Machine *machine, OperationId operation);
#endif
