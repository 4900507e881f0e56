#include "scheduler/target/conditions.h"

static const struct {
    OperationId narrow, wide, branch, relative_branch;
    Relation mirror, negation, in_other_order;
    Order order;
} relations[RELATION_NONE + 1] = {
#define RELATION(NAME, MIRROR, NEGATION, OTHER, ORDER)                                                       \
    [RELATION_##NAME] = {OPERATION_##NAME,  OPERATION_##NAME##64, OPERATION_B##NAME, OPERATION_B##NAME##R,   \
                         RELATION_##MIRROR, RELATION_##NEGATION,  RELATION_##OTHER,  ORDER_##ORDER}
    RELATION(EQ, EQ, NE, EQ, NONE),        RELATION(NE, NE, EQ, NE, NONE),
    RELATION(GT, LT, LE, GTU, SIGNED),     RELATION(LE, GE, GT, LEU, SIGNED),
    RELATION(LT, GT, GE, LTU, SIGNED),     RELATION(GE, LE, LT, GEU, SIGNED),
    RELATION(GTU, LTU, LEU, GT, UNSIGNED), RELATION(LEU, GEU, GTU, LE, UNSIGNED),
    RELATION(LTU, GTU, GEU, LT, UNSIGNED), RELATION(GEU, LEU, LTU, GE, UNSIGNED),
#undef RELATION
};

Relation relation_negate(Relation relation)
{
    return relations[relation].negation;
}

Order relation_order(Relation relation)
{
    return relations[relation].order;
}

Relation relation_switch_order(Relation relation)
{
    return relations[relation].in_other_order;
}

Relation relation_mirror(Relation relation)
{
    return relations[relation].mirror;
}

OperationId relation_comparison(const Target *target, Relation relation)
{
    return target_by_width(target, relations[relation].narrow, relations[relation].wide);
}

Relation relation_of(const Target *target, OperationId operation)
{
    Relation relation = RELATION_EQ;
    while (relation < RELATION_NONE && relation_comparison(target, relation) != operation)
        relation++;
    return relation;
}

OperationId relation_branch(const Target *target, Relation relation)
{
    if (target_has(target, relations[relation].branch))
        return relations[relation].branch;
    return target_has(target, relations[relation].relative_branch) ? relations[relation].relative_branch
                                                                   : NO_ID;
}

OperationId condition_branch(const Target *target, bool inverted)
{
    static const OperationId choices[2][3] = {{OPERATION_BNZ, OPERATION_BNZ1, OPERATION_BNZR},
                                              {OPERATION_BZ, OPERATION_BZ1, OPERATION_BZR}};
    for (size_t index = 0; index < COUNT_OF(choices[0]); index++)
        if (target_has(target, choices[inverted][index]))
            return choices[inverted][index];
    return NO_ID;
}

bool condition_can_jump(const Target *target, bool inverted)
{
    return target->can_guard[inverted] || condition_branch(target, inverted) != NO_ID ||
           relation_branch(target, RELATION_EQ) != NO_ID || relation_branch(target, RELATION_NE) != NO_ID;
}
