#include "scheduler/module/accesses.h"

bool accesses_lie_apart(const MemoryAccess *first, const MemoryAccess *second)
{
    if (first->is_private || second->is_private)
        return !operands_equal(first->object, second->object);
    return first->space != second->space ||
           (first->object.kind != OPERAND_UNDEFINED && second->object.kind != OPERAND_UNDEFINED &&
            (first->object.kind != second->object.kind || first->object.id != second->object.id));
}

bool accesses_may_meet(const Function *function, const MemoryAccess *earlier, const MemoryAccess *later)
{
    if (accesses_lie_apart(earlier, later) || earlier->is_invariant || later->is_invariant)
        return false;
    const MachineFunction *source = function->source;
    return !earlier->alias_class || !later->alias_class || earlier->alias_class >= source->may_alias.count ||
           bitset_has(source->may_alias.items[earlier->alias_class], later->alias_class);
}

bool step_keeps_order(const Target *target, const Step *step)
{
    const Operation *operation = target_operation(target, step->operation);
    return step->is_volatile || (step->memory && step->memory->is_volatile) ||
           operation->flags & (OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_CLOCKED) ||
           operation->shares_state_with.count;
}
