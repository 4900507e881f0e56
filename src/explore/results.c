/* The front of an exploration, and its table. */
#include "explore/explore.h"

#include "support/quote.h"

#include <inttypes.h>

/* Of two equal designs, the earlier one wins. */
static bool beats(const Design *first, const Design *second)
{
    if (first->duration == second->duration && first->area == second->area)
        return first < second;
    return first->duration <= second->duration && first->area <= second->area;
}

void exploration_mark_front(Exploration *exploration)
{
    ARRAY_EACH (design, exploration->designs) {
        design->is_on_front = design->is_ok && design->is_within_limits;
        for (uint32_t i = 0; design->is_on_front && i < exploration->designs.count; i++) {
            const Design *other = &exploration->designs.items[i];
            design->is_on_front = !other->is_ok || !beats(other, design);
        }
    }
}

IdArray exploration_front(Arena *arena, const Exploration *exploration)
{
    const Design *designs = exploration->designs.items;
    IdArray front = {0};
    for (uint32_t id = 0; id < exploration->designs.count; id++) {
        if (!designs[id].is_on_front)
            continue;
        ARRAY_PUSH(arena, front, id);
        for (uint32_t at = front.count - 1;
             at && designs[front.items[at - 1]].duration > designs[id].duration; at--) {
            front.items[at] = front.items[at - 1];
            front.items[at - 1] = id;
        }
    }
    return front;
}

void exploration_format_csv(const Exploration *exploration, Text *text)
{
    Arena *arena = text->arena;
    text_append(text,
                "design,adf,cycles,area,energy,instruction_bits,code_instructions,pareto,status,parent,"
                "change,edits,message,format_version,core_area,instruction_memory_area,data_memory_area,"
                "period_ns,time_ns,synthesised_core_area,synthesised_period_ns\n");
    ARRAY_EACH (design, exploration->designs) {
        text_format(text, "%td,%s,", design - exploration->designs.items, design->adf_path);
        if (design->is_ok)
            text_format(text, "%" PRIu64 ",%.0f,%.0f,%u,%" PRIu64, design->cycles, design->area,
                        design->energy, design->instruction_bits, design->instructions);
        else
            text_format(text, ",,,%u,", design->instruction_bits);
        text_format(text, ",%d,%s,%s,%s,%s,%s,1", design->is_on_front, design->status,
                    design->parent == NO_ID ? "" : arena_format(arena, "%u", design->parent),
                    quote_csv(arena, design->title), quote_csv(arena, design->edits),
                    quote_csv(arena, design->message));
        if (design->is_ok)
            text_format(text, ",%.0f,%.0f,%.0f", design->core_area, design->area - design->core_area,
                        design->data_memory_area);
        else
            text_append(text, ",,,");
        if (design->is_ok && design->period_ns > 0)
            text_format(text, ",%.2f,%.0f", design->period_ns, (double)design->cycles * design->period_ns);
        else
            text_append(text, ",,");
        if (design->synthesised_period_ns > 0)
            text_format(text, ",%.0f,%.2f\n", design->synthesised_core_area, design->synthesised_period_ns);
        else
            text_append(text, ",,\n");
    }
}

const char *machine_summary(Arena *arena, const Machine *machine)
{
    uint32_t registers = 0, units = machine->units.count - 1, buses = machine->buses.count;
    ARRAY_EACH (file, machine->files)
        registers += file->width_bits > 1 && !file->is_immediate_unit ? file->size : 0;
    return arena_format(arena, "%u bus%s, %u unit%s, %u registers", buses, buses == 1 ? "" : "es", units,
                        units == 1 ? "" : "s", registers);
}
