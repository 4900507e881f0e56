/* Takes a block out of SSA form. A step whose value ends up in a state slot writes it there at once, if the
 * slot's old value is dead by then. The other writes are one parallel copy at the end. */
#include "sim/engine/builder.h"

#define USED_TO_THE_END UINT32_MAX

static void note_use(Builder *builder, Slot value, uint32_t position)
{
    SlotFacts *facts = builder_facts(builder, value);
    if (facts->last_use < position)
        facts->last_use = position;
}

static bool is_temporary(const Builder *builder, Slot slot)
{
    return builder->slots->types.items[slot].kind == SLOT_TEMPORARY;
}

static bool is_needed(Builder *builder, const Step *step)
{
    return step->code >= STEP_FIRST_EFFECT || builder_facts(builder, step->result)->last_use;
}

static void find_last_uses(Builder *builder, Slot *const *kept, uint32_t kept_count)
{
    ARRAY_EACH (state, builder->written)
        builder_facts(builder, *state)->last_use = 0;
    ARRAY_EACH (state, builder->written)
        if (builder_read(builder, *state) != *state)
            note_use(builder, builder_read(builder, *state), USED_TO_THE_END);
    for (uint32_t i = 0; i < kept_count; i++)
        note_use(builder, *kept[i], USED_TO_THE_END);
    for (uint32_t position = builder->steps.count; position > 0; position--) {
        const Step *step = &builder->steps.items[position - 1];
        if (is_needed(builder, step)) {
            note_use(builder, step->a, position);
            note_use(builder, step->b, position);
            note_use(builder, step->c, position);
        }
    }
}

static void choose_homes(Builder *builder)
{
    ARRAY_EACH (state, builder->written) {
        Slot value = builder_read(builder, *state);
        SlotFacts *facts = builder_facts(builder, value);
        if (is_temporary(builder, value) && facts->home == SLOT_ZERO &&
            builder_facts(builder, *state)->last_use <= facts->step + 1)
            facts->home = *state;
    }
}

static Slot home_of(Builder *builder, Slot value)
{
    Slot home = builder_facts(builder, value)->home;
    return home != SLOT_ZERO ? home : value;
}

static void rewrite_steps(Builder *builder)
{
    uint32_t count = 0;
    ARRAY_EACH (step, builder->steps) {
        if (!is_needed(builder, step))
            continue;
        Step moved = *step;
        moved.result = home_of(builder, step->result);
        moved.a = home_of(builder, step->a);
        moved.b = home_of(builder, step->b);
        moved.c = home_of(builder, step->c);
        builder->steps.items[count++] = moved;
    }
    builder->steps.count = count;
}

static Slot save(Builder *builder, Slot value)
{
    return builder_emit(builder, (Step){.code = STEP_COPY, .a = value}, 64);
}

/* Makes the copy to `state` if nothing still has to read it, and then the copies that this frees. */
static void copy_chain(Builder *builder, Slot state)
{
    for (Slot source; (source = builder_read(builder, state)) != state; state = source) {
        if (builder_facts(builder, state)->readers)
            return;
        builder_emit(builder, (Step){.code = STEP_COPY, .result = state, .a = source}, 0);
        builder_discard(builder, state);
        builder_facts(builder, source)->readers--;
    }
}

static void break_cycle(Builder *builder, Slot state)
{
    Slot source = builder_read(builder, state), saved = save(builder, source);
    builder_write(builder, state, saved);
    builder_facts(builder, saved)->readers++;
    builder_facts(builder, source)->readers--;
    copy_chain(builder, source);
}

static void copy_to_state(Builder *builder)
{
    ARRAY_EACH (state, builder->written)
        if (builder_read(builder, *state) != *state)
            builder_facts(builder, builder_read(builder, *state))->readers++;
    ARRAY_EACH (state, builder->written)
        copy_chain(builder, *state);
    ARRAY_EACH (state, builder->written)
        if (builder_read(builder, *state) != *state)
            break_cycle(builder, *state);
}

void builder_finish(Builder *builder, Slot *const *kept, uint32_t kept_count)
{
    find_last_uses(builder, kept, kept_count);
    choose_homes(builder);
    rewrite_steps(builder);
    for (uint32_t i = 0; i < kept_count; i++)
        *kept[i] = builder_read(builder, *kept[i]) != *kept[i] ? save(builder, *kept[i])
                                                               : home_of(builder, *kept[i]);
    ARRAY_EACH (state, builder->written)
        builder_write(builder, *state, home_of(builder, builder_read(builder, *state)));
    copy_to_state(builder);

    ARRAY_EACH (state, builder->written)
        builder_facts(builder, *state)->is_written = false;
    builder->written.count = builder->used_temporaries = 0;
}
