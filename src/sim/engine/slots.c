#include "sim/engine/slots.h"

#include "support/bits.h"

Slots slots_create(Arena *arena)
{
    Slots slots = {.arena = arena, .constants = {.arena = arena}};
    slots_constant(&slots, 0);
    slots_constant(&slots, 1);
    return slots;
}

Slot slots_add(Slots *slots, SlotKind kind, uint32_t bits, uint32_t count)
{
    Slot first = slots->values.count;
    for (uint32_t i = 0; i < count; i++) {
        ARRAY_PUSH(slots->arena, slots->values, 0);
        ARRAY_PUSH(slots->arena, slots->types, (SlotType){kind, MIN(bits, 64)});
    }
    return first;
}

Slot slots_constant(Slots *slots, uint64_t value)
{
    Slot slot = map_get_number(&slots->constants, value);
    if (slot == NO_ID) {
        slot = slots_add(slots, SLOT_CONSTANT, bits_length(value), 1);
        slots->values.items[slot] = value;
        map_put_number(&slots->constants, value, slot);
    }
    return slot;
}
