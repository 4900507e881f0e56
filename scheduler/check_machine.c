/* What a machine needs to run compiled code. */
#include "scheduler/scheduler.h"
#include "scheduler/target/conditions.h"

typedef struct {
    Arena *arena;
    const Target *target;
    Diagnostics *diagnostics;
    Place place;
} Inspection;

/* Any of the operations will do; the first is the one to recommend. */
static void require(const Inspection *inspection, bool is_met, const OperationId *choices, size_t count)
{
    const Target *target = inspection->target;
    if (is_met)
        return;
    for (size_t index = 0; index < count; index++)
        ARRAY_EACH (unit, target->machine->units) {
            const UnitOperation *implemented = unit_find_operation(unit, choices[index]);
            const char *obstacle =
                implemented ? target_find_obstacle(inspection->arena, target, implemented) : NULL;
            if (obstacle) {
                diagnostics_error(
                    inspection->diagnostics, inspection->place,
                    "C needs the operation '%s', which unit %s cannot run: %s; change the ports or "
                    "connections",
                    target_operation(target, choices[index])->name, unit->name, obstacle);
                return;
            }
        }
    const Operation *wanted = target_operation(target, choices[0]);
    bool needs_space = wanted->access_maus && target->data_space != NO_ID;
    diagnostics_error(inspection->diagnostics, inspection->place,
                      "C needs the operation '%s'; add it to %s%s", wanted->name,
                      needs_space
                          ? "a unit on address space "
                          : (wanted->flags & OPERATION_IS_BRANCH ? "the control unit" : "a function unit"),
                      needs_space ? target->machine->spaces.items[target->data_space].name : "");
}

static void require_any(const Inspection *inspection, const OperationId *choices, size_t count)
{
    bool is_met = false;
    for (size_t index = 0; index < count; index++)
        is_met |= target_has(inspection->target, choices[index]);
    require(inspection, is_met, choices, count);
}

static void check_operations(const Inspection *inspection)
{
    const Target *target = inspection->target;
    bool is_wide = target->word_bits == 64, is_little = target->machine->little_endian;
    static const OperationId basics[][2] = {{OPERATION_ADD, OPERATION_ADD64},
                                            {OPERATION_SUB, OPERATION_SUB64},
                                            {OPERATION_AND, OPERATION_AND64},
                                            {OPERATION_IOR, OPERATION_IOR64},
                                            {OPERATION_XOR, OPERATION_XOR64}};
    for (size_t index = 0; index < COUNT_OF(basics); index++)
        require_any(inspection, &basics[index][is_wide], 1);
    static const OperationId shifts[2][4] = {
        {OPERATION_SHRU, OPERATION_SHRU1_32, OPERATION_SHR, OPERATION_SHR1_32},
        {OPERATION_SHRU64, OPERATION_SHRU1_64, OPERATION_SHR64, OPERATION_SHR1_64}};
    require_any(inspection, shifts[is_wide], COUNT_OF(shifts[0]));
    OperationId orderings[RELATION_NONE];
    size_t count = 0;
    for (Relation relation = 0; relation < RELATION_NONE; relation++)
        if (relation_order(relation) != ORDER_NONE)
            orderings[count++] = relation_comparison(target, relation);
    require_any(inspection, orderings, count);
    static const OperationId loads[2][2] = {{OPERATION_LDW, OPERATION_LD32}, {OPERATION_LDD, OPERATION_LD64}};
    static const OperationId stores[2][2] = {{OPERATION_STW, OPERATION_ST32},
                                             {OPERATION_STD, OPERATION_ST64}};
    require(inspection, target->word.load != NO_ID, &loads[is_wide][is_little], 1);
    require(inspection, target->word.store != NO_ID, &stores[is_wide][is_little], 1);
    require_any(inspection, (OperationId[]){OPERATION_JUMP, OPERATION_JUMPR}, 2);
}

static void check_machine(const Inspection *inspection)
{
    const Target *target = inspection->target;
    Diagnostics *diagnostics = inspection->diagnostics;
    if (target->machine->is_operation_triggered) {
        diagnostics_error(
            diagnostics, inspection->place,
            "the machine is operation-triggered; only transport-triggered machines can be compiled for");
        return;
    }
    if (target->data_space == NO_ID)
        diagnostics_error(diagnostics, inspection->place,
                          "C needs a default data space; add one, or give one the numerical-id 0");
    else if (target->machine->spaces.items[target->data_space].mau_bits != 8)
        diagnostics_error(diagnostics, inspection->place, "C needs bytes; give address space %s a width of 8",
                          target->machine->spaces.items[target->data_space].name);
    if (target->word_registers.count < FEWEST_REGISTERS) {
        diagnostics_error(
            diagnostics, inspection->place,
            "C needs %d registers of %u bits that buses lead to and from, and the machine has %u; "
            "add registers or connections",
            FEWEST_REGISTERS, target->word_bits, target->word_registers.count);
        return;
    }
    check_operations(inspection);
    if (!condition_can_jump(target, false) && !condition_can_jump(target, true))
        diagnostics_error(
            diagnostics, inspection->place,
            "C needs conditional jumps; add 'bnz' to the control unit, or a register guard to the "
            "buses of the control unit and of a register file");
    if (!target->immediate_bits)
        diagnostics_error(
            diagnostics, inspection->place,
            "no constant can reach a register; add a short immediate to a register file's bus, or an "
            "immediate unit with a template of its own");
}

bool scheduler_check_machine(const Machine *machine, Diagnostics *diagnostics)
{
    Arena *arena = arena_create();
    uint32_t errors = diagnostics->error_count;
    check_machine(&(Inspection){arena, target_create(arena, machine, NULL), diagnostics, {machine->path, 0}});
    arena_destroy(arena);
    return diagnostics->error_count == errors;
}
