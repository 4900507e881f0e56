/* Whether a machine has the operations that all others can be made from. */
#include "compile/target.h"

static bool lacks(const Machine *machine, Diagnostics *diagnostics, const char *what)
{
    return diagnostics_error(diagnostics, (Place){machine->path, 0},
                             "C needs %s, on a unit whose ports are wide enough and can be reached; add it",
                             what);
}

static const char *word_name(const Target *target, OperationId generic)
{
    return base_operations[target_word_operation(target, generic)].name;
}

static bool has_word_access(const Target *target, AccessKind kind)
{
    uint32_t word_bytes = target->machine->word_bits / 8;
    return target_find_access(target, target->default_space, kind, word_bytes, false) != NO_ID ||
           target_find_access(target, target->default_space, kind, word_bytes, true) != NO_ID;
}

static void check_operations(Arena *arena, const Target *target, Diagnostics *diagnostics)
{
    static const OperationId NEEDED[] = {OPERATION_ADD, OPERATION_SUB, OPERATION_AND, OPERATION_IOR,
                                         OPERATION_XOR};
    static const OperationId RIGHT_SHIFTS[] = {OPERATION_SHR, OPERATION_SHRU, OPERATION_SHR1_32,
                                               OPERATION_SHRU1_32};
    const Machine *machine = target->machine;
    for (size_t index = 0; index < COUNT_OF(NEEDED); index++)
        if (!target_has(target, NEEDED[index]))
            lacks(machine, diagnostics,
                  arena_format(arena, "the operation '%s'", word_name(target, NEEDED[index])));
    bool shifts = false;
    for (size_t index = 0; index < COUNT_OF(RIGHT_SHIFTS); index++)
        shifts |= target_has(target, RIGHT_SHIFTS[index]);
    if (!shifts)
        lacks(machine, diagnostics,
              arena_format(arena, "a right shift, such as '%s' or '%s'", word_name(target, OPERATION_SHRU),
                           word_name(target, OPERATION_SHRU1_32)));
    for (int stores = 0; stores < 2; stores++)
        if (!has_word_access(target, stores ? ACCESS_STORE : ACCESS_LOAD_SIGNED))
            lacks(machine, diagnostics,
                  arena_format(arena, "the operation '%s%s' on address space '%s'", stores ? "st" : "ld",
                               !machine->little_endian    ? "w"
                               : machine->word_bits == 64 ? "64"
                                                          : "32",
                               machine->spaces.items[target->default_space].name));
}

bool compile_check_machine(const Machine *machine, Diagnostics *diagnostics)
{
    Place place = {machine->path, 0};
    uint32_t earlier_errors = diagnostics->error_count;
    SpaceId space = machine_data_space(machine, 0);
    if (machine->is_operation_triggered)
        return diagnostics_error(
            diagnostics, place,
            "this machine is operation-triggered; C is compiled only for transport triggered ones");
    if (machine->word_bits == 64 && !machine->little_endian)
        return diagnostics_error(diagnostics, place,
                                 "C needs a 64-bit machine to be little-endian; add <little-endian/>");
    if (space == NO_ID)
        return diagnostics_error(diagnostics, place,
                                 "C needs a default address space for data; give one the numerical id 0");
    if (machine->spaces.items[space].mau_bits != 8)
        return diagnostics_error(diagnostics, place,
                                 "C needs address space '%s' to hold bytes; set its width to 8",
                                 machine->spaces.items[space].name);
    if (!scheduler_check_machine(machine, diagnostics))
        return false;
    Arena *arena = arena_create();
    Target target;
    target_survey(arena, machine, &target);
    check_operations(arena, &target, diagnostics);
    arena_destroy(arena);
    return diagnostics->error_count == earlier_errors;
}
