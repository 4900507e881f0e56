/* tta new: a machine from a few numbers, or from a seed. */
#include "machine/edit/edit.h"
#include "machine/edit/recipe.h"
#include "machine/vector.h"
#include "tools/tta/command.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

static const struct {
    const char *option;
    size_t offset; /* in a Recipe */
    uint64_t least, most;
    bool suits_random;
} numbers[] = {
    {"word", offsetof(Recipe, word_bits), 32, 64, true},
    {"memory", offsetof(Recipe, memory_bytes), 256, UINT64_C(1) << 32, true},
    {"buses", offsetof(Recipe, buses), 1, MACHINE_BUS_LIMIT, false},
    {"immediate", offsetof(Recipe, immediate_bits), 0, 64, false},
    {"alus", offsetof(Recipe, alus), 1, 32, false},
    {"multipliers", offsetof(Recipe, multipliers), 0, 32, false},
    {"dividers", offsetof(Recipe, dividers), 0, 32, false},
    {"lsus", offsetof(Recipe, load_store_units), 1, 32, false},
    {"fpus", offsetof(Recipe, fpus), 0, 32, false},
    {"files", offsetof(Recipe, files), 1, 32, false},
    {"registers", offsetof(Recipe, registers), 1, MACHINE_REGISTER_LIMIT, false},
    {"reads", offsetof(Recipe, read_ports), 1, 16, false},
    {"writes", offsetof(Recipe, write_ports), 1, 16, false},
    {"predicates", offsetof(Recipe, predicates), 0, 64, false},
    {"delay-slots", offsetof(Recipe, delay_slots), 0, 32, false},
    {"vector", offsetof(Recipe, vector_bits), VECTOR_LEAST_BITS, VECTOR_MOST_BITS, true},
};

static bool read_recipe(Invocation *invocation, Recipe *recipe)
{
    Diagnostics *diagnostics = invocation->diagnostics;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        const char *option = numbers[i].option;
        if (option_is_given(invocation, "random") && option_is_given(invocation, option) &&
            !numbers[i].suits_random)
            return diagnostics_error(diagnostics, NOWHERE, "--random draws what --%s sets; give one of them",
                                     option);
        if (!option_number(invocation, option, numbers[i].least, numbers[i].most,
                           (uint64_t *)((char *)recipe + numbers[i].offset)))
            return false;
    }
    const char *order = option_value(invocation, "endian", NULL);
    if (order && strcmp(order, "little") != 0 && strcmp(order, "big") != 0)
        return diagnostics_error(diagnostics, NOWHERE, "--endian takes little or big, not '%s'", order);
    if (recipe->word_bits != 32 && recipe->word_bits != 64)
        return diagnostics_error(diagnostics, NOWHERE, "--word takes 32 or 64");
    if (recipe->vector_bits & (recipe->vector_bits - 1))
        return diagnostics_error(diagnostics, NOWHERE, "--vector takes a power of two");
    if (order)
        recipe->little_endian = strcmp(order, "little") == 0;
    if (recipe->word_bits == 64 && !recipe->little_endian) {
        if (order && option_is_given(invocation, "word"))
            return diagnostics_error(diagnostics, NOWHERE,
                                     "a 64-bit machine is little-endian; drop --endian big");
        /* One of the two was drawn, and gives way. */
        recipe->little_endian = !order;
        recipe->word_bits = order ? 32 : 64;
    }
    return recipe->immediate_bits <= recipe->word_bits ||
           diagnostics_error(diagnostics, NOWHERE, "--immediate is wider than the word; lower it");
}

static int run(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Random random = {0};
    bool is_random = option_is_given(invocation, "random");
    if (!option_number(invocation, "random", 0, UINT64_MAX, &random.state))
        return STATUS_USAGE;
    Recipe recipe = is_random ? recipe_draw(&random) : recipe_default();
    if (!read_recipe(invocation, &recipe))
        return STATUS_USAGE;

    Text edits = {.arena = arena};
    if (is_random)
        recipe_random_edits(&recipe, &random, &edits);
    else
        recipe_edits(&recipe, &edits);
    ARRAY_EACH (word, invocation->operands)
        text_format(&edits, "%s ", *word);
    if (option_is_given(invocation, "print-edits"))
        return command_write_output(invocation, &edits);

    Adf adf;
    if (!adf_create(arena, recipe.little_endian, (uint32_t)recipe.word_bits,
                    option_value(invocation, "comment", NULL), text_string(&edits), &adf,
                    invocation->diagnostics))
        return STATUS_FAILURE;
    return command_write_output(invocation, &adf.text);
}

const Command new_command = {
    .summary = "make a machine",
    .usage = "[OPTION...] [-o MACHINE.adf] [EDIT...]",
    .description =
        "Makes a fully connected machine that can run C and print. The edits of 'tta edit' may follow.\n"
        "With --random, the seed decides every part and the wiring: that is for testing tools.\n",
    .example = "  tta new --buses 4 --multipliers 1 --registers 32 -o machine.adf\n"
               "  tta new --random 7 --word 32 -o random.adf\n",
    .options =
        (const CommandOption[]){
            {"output", 'o', "FILE", "where to write the ADF (standard output)"},
            {"buses", 0, "N", "buses (3)"},
            {"immediate", 0, "BITS", "short immediate of each bus (12); a narrow one adds an immediate unit"},
            {"alus", 0, "N", "arithmetic units (1)"},
            {"multipliers", 0, "N", "multipliers (0)"},
            {"dividers", 0, "N", "dividers (0)"},
            {"lsus", 0, "N", "load-store units (1)"},
            {"fpus", 0, "N", "single-precision units (0)"},
            {"files", 0, "N", "register files (1)"},
            {"registers", 0, "N", "registers of each file (16)"},
            {"reads", 0, "N", "read ports of each file (2)"},
            {"writes", 0, "N", "write ports of each file (1)"},
            {"predicates", 0, "N", "guard registers (2); 0 gives branch operations instead"},
            {"delay-slots", 0, "N", "delay slots (2)"},
            {"vector", 0, "BITS", "vector units, buses and registers of 32 to 1024 bits (none)"},
            {"word", 0, "BITS", "32 or 64 (32)"},
            {"endian", 0, "ORDER", "little or big (little)"},
            {"memory", 0, "BYTES", "data memory (1048576)"},
            {"comment", 0, "TEXT", "a comment for the top of the file"},
            {"random", 0, "SEED",
             "draw the machine; only --word, --endian, --memory and --vector still apply"},
            {"print-edits", 0, NULL, "write the edits that make the machine, not the ADF"},
            {0}},
    .most_operands = UINT32_MAX,
    .run = run,
};
