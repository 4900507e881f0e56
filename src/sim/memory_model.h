/* How long the memories and streams of a machine take: the words of `ttasim --memory`, in docs/memory.md. */
#ifndef SIM_MEMORY_MODEL_H
#define SIM_MEMORY_MODEL_H
#include "machine/machine.h"

/* Sizes are in MAUs, which for the instruction space are instructions. */
typedef struct {
    uint32_t wait_cycles;
    uint32_t bank_count; /* 0: any number of requests are served at once */
    uint32_t bank_width_maus;
    uint32_t cache_maus; /* 0: there is no cache */
    uint32_t line_maus, way_count, miss_cycles, write_back_cycles;
} SpaceTiming;

/* Of each of a unit's channels to the outside. */
typedef struct {
    uint32_t wait_cycles;
    uint32_t interval_cycles; /* between the bytes that the far end of its queue gives or takes; 0: none */
    uint32_t depth_bytes;     /* of that queue */
} StreamTiming;

/* All zero is a memory or stream that takes no time. */
typedef struct {
    SpaceTiming *spaces;   /* by SpaceId */
    StreamTiming *streams; /* by UnitId */
} MemoryModel;

/* Whether the core makes a request on a channel other than a memory's for it. */
static inline bool operation_is_stream_request(OperationId id)
{
    return id == OPERATION_STDOUT || id == OPERATION_STREAM_OUT || id == OPERATION_STREAM_IN ||
           id == OPERATION_LEDS || id == OPERATION_SLEEP;
}

/* A NULL text is an empty one. */
bool memory_model_parse(Arena *arena, const Machine *machine, const char *text, MemoryModel *model,
                        Diagnostics *diagnostics);
/* Two texts as one, in which the second prevails. Either may be NULL, and the result is if both are. */
const char *memory_model_join(Arena *arena, const char *first, const char *second);
#endif
