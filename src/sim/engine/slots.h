/* All that steps read and write is a 64-bit slot in one array: registers, ports, results in flight,
 * constants, temporaries and counters. A slot's value is zero above its `bits`. */
#ifndef SIM_ENGINE_SLOTS_H
#define SIM_ENGINE_SLOTS_H
#include "support/map.h"

typedef uint32_t Slot;
enum { SLOT_ZERO, SLOT_ONE }; /* the first two constants; as conditions, never and always */

typedef enum {
    SLOT_CONSTANT,
    SLOT_STATE,     /* lasts from block to block */
    SLOT_TEMPORARY, /* means nothing outside a block, but the block's exit may read it */
    SLOT_COUNTER,   /* written by STEP_COUNT alone */
} SlotKind;

typedef struct {
    uint8_t kind, bits;
} SlotType;

typedef struct {
    Arena *arena;
    ARRAY(uint64_t) values; /* moves when a slot is added */
    ARRAY(SlotType) types;
    Map constants;
} Slots;

Slots slots_create(Arena *arena);
/* Returns the first of `count` adjacent new slots, all zero. */
Slot slots_add(Slots *slots, SlotKind kind, uint32_t bits, uint32_t count);
Slot slots_constant(Slots *slots, uint64_t value);

static inline bool slots_is_constant(const Slots *slots, Slot slot)
{
    return slots->types.items[slot].kind == SLOT_CONSTANT;
}
#endif
