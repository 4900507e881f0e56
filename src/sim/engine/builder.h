/* Builds the steps of one block, in SSA form. A value is a slot: a constant, a temporary, or a state slot as
 * it was when the block began. Writes to state are only noted, and made once, at the end. A condition is a
 * value that is 0 or 1. */
#ifndef SIM_ENGINE_BUILDER_H
#define SIM_ENGINE_BUILDER_H
#include "sim/engine/block.h"

/* What the builder knows of a slot in the current block. */
typedef struct {
    Slot current;      /* state: the value written to it, if `is_written` */
    Slot home;         /* temporary: the state slot that its step writes instead, or SLOT_ZERO */
    uint32_t step;     /* temporary: that makes it */
    uint32_t last_use; /* one past the position of the last step that reads it; 0 if none does */
    uint32_t readers;  /* state: the final copies that still have to read it */
    uint8_t bits;      /* temporary */
    bool is_written;
} SlotFacts;

typedef struct {
    Slots *slots;
    ARRAY(Step) steps;
    ARRAY(SlotFacts) facts;
    IdArray written, temporaries;
    uint32_t used_temporaries;
    uint32_t offset, site; /* given to each new step */
} Builder;

SlotFacts *builder_facts(Builder *builder, Slot slot);
Slot builder_temporary(Builder *builder, uint32_t bits);
/* Appends a step as it is. Returns its result: a new temporary of `result_bits`, unless that is 0. */
Slot builder_emit(Builder *builder, Step step, uint32_t result_bits);
/* A step of steps.def. */
Slot builder_compute(Builder *builder, StepCode code, Slot a, Slot b, Slot c);
/* The step that makes the value, if it has that code; else NULL. It moves when a step is added. */
const Step *builder_made_by(Builder *builder, Slot value, StepCode code);

Slot builder_constant(Builder *builder, uint64_t value);
/* The low `bits` of the value. */
Slot builder_cut(Builder *builder, Slot value, uint32_t bits);
Slot builder_select(Builder *builder, Slot condition, Slot if_true, Slot if_false);
/* A value that equals `value` whenever the condition holds, and may be cheaper. */
Slot builder_assume(Builder *builder, Slot condition, Slot value);
/* These three take conditions. */
Slot builder_not(Builder *builder, Slot condition);
Slot builder_both(Builder *builder, Slot first, Slot second);
Slot builder_either(Builder *builder, Slot first, Slot second);

Slot builder_read(Builder *builder, Slot state);
void builder_write(Builder *builder, Slot state, Slot value);
/* The slot will not be read before it is written again, so forget what the block wrote to it. */
void builder_discard(Builder *builder, Slot state);

/* Drops unused steps, appends the writes to state and makes the builder ready for the next block. The steps
 * stay in `steps` until it is used again. Each of `kept` is a value, and becomes the slot that holds it in
 * the end. */
void builder_finish(Builder *builder, Slot *const *kept, uint32_t kept_count);
#endif
