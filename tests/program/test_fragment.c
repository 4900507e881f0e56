/* The bodies of inline assembly. */
#include "../unit.h"
#include "program/assembly.h"

#include <string.h>

typedef struct {
    Arena *arena;
    Diagnostics diagnostics;
    const Machine *machine;
    AssemblyFragment fragment;
    bool is_valid;
} Outcome;

static Outcome assemble(const char *text)
{
    Outcome outcome = {.arena = arena_create()};
    outcome.diagnostics.arena = outcome.arena;
    outcome.machine =
        machine_load(outcome.arena, "tests/conformance/formats/one_be.adf", &outcome.diagnostics);
    outcome.is_valid = assembly_parse_fragment(outcome.arena, outcome.machine, text, (Place){"user.c", 12},
                                               &outcome.fragment, &outcome.diagnostics);
    return outcome;
}

static void labels_count_from_the_first_instruction(void)
{
    Outcome outcome = assemble("2 -> rf.1 ;\n end -> gcu.jump.1 ; ... ; end:");
    CU_ASSERT_FATAL(outcome.is_valid && outcome.fragment.instructions.count == 3 &&
                    outcome.fragment.labels.count == 1);
    const Move *number = outcome.fragment.instructions.items[0].moves.items,
               *jump = outcome.fragment.instructions.items[1].moves.items;
    CU_ASSERT_EQUAL(number->source.immediate.space, NO_ID);
    CU_ASSERT_EQUAL(jump->source.immediate.space, machine_code_space(outcome.machine));
    CU_ASSERT_EQUAL(jump->source.immediate.bits, 3);
    CU_ASSERT_EQUAL(jump->place.line, 12);
    arena_destroy(outcome.arena);
}

static void errors_stand_at_the_source_line(void)
{
    static const char *const cases[][2] = {{"... ;\n1 -> rf.99 ;", "no register 99"},
                                           {"counter -> rf.1 ;", "\"i\" operand"},
                                           {"CODE ; ... ;", "remove CODE"},
                                           {"1 -> rf.1", "expected ';'"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = assemble(cases[i][0]);
        CU_ASSERT_FATAL(!outcome.is_valid && outcome.diagnostics.list.count == 1);
        CU_ASSERT_EQUAL(outcome.diagnostics.list.items[0].place.line, 12);
        CU_ASSERT_PTR_NOT_NULL(strstr(outcome.diagnostics.list.items[0].message, cases[i][1]));
        arena_destroy(outcome.arena);
    }
}

int main(void)
{
    return UNIT_RUN(UNIT(labels_count_from_the_first_instruction), UNIT(errors_stand_at_the_source_line));
}
