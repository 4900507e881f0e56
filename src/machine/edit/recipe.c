#include "machine/edit/recipe.h"

#include <inttypes.h>

Recipe recipe_default(void)
{
    return (Recipe){.word_bits = 32,
                    .little_endian = true,
                    .memory_bytes = 1 << 20,
                    .buses = 3,
                    .immediate_bits = 12,
                    .alus = 1,
                    .load_store_units = 1,
                    .files = 1,
                    .registers = 16,
                    .read_ports = 2,
                    .write_ports = 1,
                    .predicates = 2,
                    .delay_slots = 2};
}

/* A lone part gets no number. */
static void add_parts(Text *edits, const char *verb, const char *stem, uint64_t count, const char *rest)
{
    for (uint64_t index = 0; index < count; index++) {
        const char *number = count > 1 ? arena_format(edits->arena, "%" PRIu64, index) : "";
        text_format(edits, "%s %s%s %s\n", verb, stem, number, rest);
    }
}

void recipe_edits(const Recipe *recipe, Text *edits)
{
    text_format(edits, "add-space data bytes=%" PRIu64 " add-space instructions\n", recipe->memory_bytes);
    for (uint64_t bus = 0; bus < recipe->buses; bus++)
        text_format(edits, "add-bus immediate=%" PRIu64 "\n", recipe->immediate_bits);
    add_parts(edits, "add-unit", "ALU", recipe->alus, "alu");
    add_parts(edits, "add-unit", "MUL", recipe->multipliers, "multiplier");
    add_parts(edits, "add-unit", "DIV", recipe->dividers, "divider interval=8");
    add_parts(edits, "add-unit", "LSU", recipe->load_store_units, "lsu");
    add_parts(edits, "add-unit", "FPU", recipe->fpus, "fpu");
    text_append(edits, "add-unit IO stdout\n");
    add_parts(edits, "add-file", "RF", recipe->files,
              arena_format(edits->arena, "size=%" PRIu64 " reads=%" PRIu64 " writes=%" PRIu64,
                           recipe->registers, recipe->read_ports, recipe->write_ports));
    if (recipe->predicates)
        text_format(edits, "add-file BOOL width=1 size=%" PRIu64 " add-guard BOOL\n", recipe->predicates);
    text_format(edits, "add-control gcu jump,call%s delay-slots=%" PRIu64 "\n",
                recipe->predicates ? "" : ",bnz1,bz1", recipe->delay_slots);
    if (recipe->immediate_bits < recipe->word_bits)
        text_format(edits, "add-immediate-unit IU B%" PRIu64 ":%" PRIu64 "\n", recipe->buses - 1,
                    recipe->word_bits);
    if (recipe->vector_bits)
        text_format(edits, "add-vectors %" PRIu64 "\n", recipe->vector_bits);
}
