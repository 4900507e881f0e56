/* Two stores of one cycle may not write one address. Only addresses that are surely the same are reported. */
#include "machine/vector.h"
#include "program/check/check.h"
#include "program/check/flow.h"

/* NULL unless the move starts a built-in store. */
static const Operation *started_store(const Machine *machine, const Move *move)
{
    const UnitOperation *started = move_started_operation(machine, move);
    const Operation *operation = started ? &machine->operations.items[started->operation] : NULL;
    bool is_store = operation && operation->flags & OPERATION_WRITES_MEMORY &&
                    (operation->element_count || operation_is_vector(operation)) &&
                    operation->operands[0].type == OPERAND_TYPE_ADDRESS;
    return is_store ? operation : NULL;
}

static SpaceId space_of(const Machine *machine, const Move *trigger)
{
    return machine->units.items[machine->ports.items[trigger->destination.port].unit].space;
}

static bool stores_collide(const Flow *flow, uint32_t address, const Move *first, const Move *second)
{
    const Machine *machine = flow->program->machine;
    const Operation *first_store = started_store(machine, first),
                    *second_store = started_store(machine, second);
    if (!second_store || space_of(machine, first) != space_of(machine, second) ||
        guards_are_opposite(machine, first->guard, second->guard))
        return false;
    Origin a = origin_of_operand(&flow->origins, address, first, 0),
           b = origin_of_operand(&flow->origins, address, second, 0);
    if ((first_store->flags | second_store->flags) & OPERATION_ADDS_OFFSET)
        return first_store->flags & second_store->flags & OPERATION_ADDS_OFFSET && origins_agree(a, b) &&
               origins_agree(origin_of_operand(&flow->origins, address, first, 1),
                             origin_of_operand(&flow->origins, address, second, 1));
    if (a.kind == ORIGIN_CONSTANT && b.kind == ORIGIN_CONSTANT)
        return a.constant - b.constant < second_store->access_maus ||
               b.constant - a.constant < first_store->access_maus;
    return origins_agree(a, b);
}

void check_stores(Checker *checker, const Flow *flow)
{
    for (uint32_t address = 0; address < checker->program->instructions.count; address++) {
        const Instruction *instruction = &checker->program->instructions.items[address];
        ARRAY_EACH (move, instruction->moves) {
            if (!started_store(checker->machine, move))
                continue;
            for (const Move *other = instruction->moves.items; other < move; other++)
                if (stores_collide(flow, address, move, other))
                    checker_report(checker, address, move, "'%s' stores to the same address in this cycle",
                                   checker_move_text(checker, other));
        }
    }
}
