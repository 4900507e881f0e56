/* What may pass from one trip of a widened loop to the next.
 *
 * A fold is kept for each lane and combined at the end, so nothing else may see it on its way. An extreme is
 * too, with the number of the trip that gave it: of the lanes that tie, the scalar loop would have taken the
 * first, or with >= the last. That also keeps the sign of a zero. A NaN is never taken, nor given up. */
#include "compile/ir/vectors/widen/plan.h"
#include "shim/vectoriser.h"

const Carried *carried_giving(const Plan *plan, IrValue result)
{
    ARRAY_EACH (carried, plan->carried)
        if (carried->next == result && carried->kind != CARRIED_LOAD)
            return carried;
    return NULL;
}

static bool lists(ValueArray values, IrValue value)
{
    ARRAY_EACH (each, values)
        if (*each == value)
            return true;
    return false;
}

/* Whether the instruction passes on one of the chain's values, perhaps combined with another by the family.
 */
static bool is_link(ValueArray chain, IrValue link, VectorFamily *family)
{
    if (LLVMIsAPHINode(link) || LLVMIsASelectInst(link)) {
        for (int index = 0; index < LLVMGetNumOperands(link); index++)
            if (lists(chain, LLVMGetOperand(link, index)) != (index || LLVMIsAPHINode(link)))
                return false;
        return true;
    }
    VectorFamily own =
        family_of(link) == VECTOR_SUB && lists(chain, LLVMGetOperand(link, 0)) ? VECTOR_ADD : family_of(link);
    bool suits = own != VECTOR_NONE && own != VECTOR_MUL && reducing_family(own) != VECTOR_NONE &&
                 (*family == VECTOR_NONE || *family == own) &&
                 lists(chain, LLVMGetOperand(link, 0)) != lists(chain, LLVMGetOperand(link, 1));
    *family = own;
    return suits;
}

static bool is_fold(const Plan *plan, Carried *carried)
{
    ValueArray chain = {0};
    ARRAY_PUSH(plan->arena, chain, carried->phi);
    for (uint32_t index = 0; index < chain.count; index++)
        for (LLVMUseRef use = LLVMGetFirstUse(chain.items[index]); use; use = LLVMGetNextUse(use)) {
            const Member *user = member_of(plan, LLVMGetUser(use));
            bool leaves = !user || (user->block == plan->loop->header && LLVMIsAPHINode(user->instruction));
            if (leaves &&
                (chain.items[index] != carried->next || (user && user->instruction != carried->phi)))
                return false;
            if (!leaves && !lists(chain, user->instruction))
                ARRAY_PUSH(plan->arena, chain, user->instruction);
        }
    for (uint32_t index = 1; index < chain.count; index++)
        if (!is_link(chain, chain.items[index], &carried->family))
            return false;
    return carried->family != VECTOR_NONE && lists(chain, carried->next) &&
           is_lane_width(type_width_bits(plan->ir, LLVMTypeOf(carried->phi)));
}

/* Whether all its users in the loop are among the two; and with `may_leave` unset, it has no others. */
static bool is_only_used_by(const Plan *plan, IrValue value, IrValue first, IrValue second, bool may_leave)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (LLVMGetUser(use) != first && LLVMGetUser(use) != second &&
            (!may_leave || member_of(plan, LLVMGetUser(use))))
            return false;
    return true;
}

/* If the next value is a choice between the phi and another, returns that, and notes when it is taken. */
static IrValue read_choice(const Plan *plan, Carried *carried)
{
    IrValue next = carried->next;
    if (!LLVMIsASelectInst(next) || !member_of(plan, next) ||
        !is_only_used_by(plan, next, carried->phi, NULL, true))
        return NULL;
    carried->test = LLVMGetOperand(next, 0);
    carried->takes_if = LLVMGetOperand(next, 2) == carried->phi;
    return LLVMGetOperand(next, 1 + carried->takes_if) == carried->phi
               ? LLVMGetOperand(next, 2 - carried->takes_if)
               : NULL;
}

static bool is_place(const Plan *plan, Carried *carried)
{
    IrValue taken = read_choice(plan, carried);
    return taken && has_one_use(carried->phi) && is_integer(LLVMTypeOf(taken)) &&
           shim_recurrence(plan->evolution, plan->header, taken, &carried->counter);
}

/* The family of the extreme that results from taking `other` in place of the phi as the test says. */
static VectorFamily read_order(Carried *carried, IrValue other)
{
    IrValue test = carried->test;
    bool is_first = LLVMGetOperand(test, 0) == other;
    if (LLVMGetOperand(test, is_first) != carried->phi || LLVMGetOperand(test, !is_first) != other)
        return VECTOR_NONE;
    if (LLVMIsAFCmpInst(test)) {
        unsigned outcomes = LLVMGetFCmpPredicate(test) ^ (carried->takes_if ? 0 : LLVMRealPredicateTrue),
                 order = outcomes & ~(unsigned)LLVMRealOEQ;
        carried->takes_equal = order != outcomes;
        return order != LLVMRealOGT && order != LLVMRealOLT ? VECTOR_NONE
               : (order == LLVMRealOGT) == is_first         ? VECTOR_MAXF
                                                            : VECTOR_MINF;
    }
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    if (predicate < LLVMIntUGT)
        return VECTOR_NONE;
    /* Signed and unsigned each come in the order >, >=, <, <=. */
    unsigned order = (predicate - LLVMIntUGT) % 4;
    bool grows = ((order < 2) == is_first) == carried->takes_if;
    carried->takes_equal = order % 2 == carried->takes_if;
    return predicate >= LLVMIntSGT ? (grows ? VECTOR_MAX : VECTOR_MIN) : grows ? VECTOR_MAXU : VECTOR_MINU;
}

/* Its places have been found. */
static bool is_extreme(const Plan *plan, Carried *carried)
{
    IrValue next = carried->next, other = read_choice(plan, carried);
    bool is_intrinsic = !other && LLVMIsACallInst(next) && family_of(next) != VECTOR_NONE &&
                        LLVMGetNumArgOperands(next) == 2 &&
                        is_only_used_by(plan, next, carried->phi, NULL, true);
    ARRAY_EACH (place, plan->carried)
        if (is_intrinsic && place->kind == CARRIED_PLACE &&
            is_only_used_by(plan, carried->phi, next, place->test, false)) {
            bool is_second = LLVMGetOperand(next, 1) == carried->phi;
            other = LLVMGetOperand(next, is_second) == carried->phi ? LLVMGetOperand(next, !is_second) : NULL;
            carried->test = place->test;
            carried->takes_if = place->takes_if;
        }
    if (!other || !LLVMIsACmpInst(carried->test) ||
        !is_only_used_by(plan, carried->phi, next, carried->test, false))
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(carried->test); use; use = LLVMGetNextUse(use)) {
        const Carried *place = carried_giving(plan, LLVMGetUser(use));
        if (LLVMGetUser(use) != next &&
            !(place && place->kind == CARRIED_PLACE && place->test == carried->test &&
              place->takes_if == carried->takes_if))
            return false;
    }
    carried->family = read_order(carried, other);
    /* Then the test is made exactly once in each trip. */
    return carried->family != VECTOR_NONE && (!is_intrinsic || carried->family == family_of(next)) &&
           plan->nest->blocks[member_of(plan, carried->test)->block].loop == plan->loop->header &&
           is_lane_width(type_width_bits(plan->ir, LLVMTypeOf(next)));
}

static IrValue incoming(const Plan *plan, IrValue phi, uint32_t block)
{
    return LLVMGetIncomingValue(phi, LLVMGetIncomingBlock(phi, 0) != plan->nest->blocks[block].block);
}

/* Whether it is a plain load, which still holds what it read when the loop starts. */
static bool is_fresh_load(const Plan *plan, IrValue load)
{
    if (!LLVMIsALoadInst(load) || LLVMGetVolatile(load) ||
        LLVMGetInstructionParent(load) != plan->nest->blocks[plan->loop->preheader].block)
        return false;
    for (IrValue later = load; later; later = LLVMGetNextInstruction(later))
        if (!LLVMIsALoadInst(later) && !LLVMIsABranchInst(later) && !shim_can_speculate(later))
            return false;
    return true;
}

/* LLVM keeps a[i + 1] for the a[i] of the next trip. Returns the load, and how many trips ago it was made. */
static IrValue find_kept_load(const Plan *plan, IrValue value, ShimSweep *sweep, int64_t *age)
{
    const Member *member = member_of(plan, value);
    if (member && LLVMIsALoadInst(value))
        return shim_sweep(plan->evolution, plan->header, value, sweep) && !sweep->depth ? value : NULL;
    if (!member || member->block != plan->loop->header || !LLVMIsAPHINode(value) ||
        *age == -(int64_t)plan->members.count)
        return NULL;
    int64_t depth = --*age;
    IrValue start = incoming(plan, value, plan->loop->preheader),
            load = is_fresh_load(plan, start)
                       ? find_kept_load(plan, incoming(plan, value, plan->loop->latch), sweep, age)
                       : NULL;
    ShimRecurrence first;
    return load && shim_recurrence(plan->evolution, plan->header, LLVMGetOperand(start, 0), &first) &&
                   first.base == sweep->outer.base &&
                   first.start == shim_add_multiple(plan->evolution, sweep->outer.start, *age - depth - 1,
                                                    sweep->outer.step)
               ? load
               : NULL;
}

static bool is_kept_load(Plan *plan, const Carried *carried)
{
    ShimSweep sweep;
    int64_t trips = 0, step;
    IrValue load = find_kept_load(plan, carried->phi, &sweep, &trips);
    if (!load || !shim_is_number(sweep.outer.step, &step))
        return false;
    sweep.outer.start = shim_add_multiple(plan->evolution, sweep.outer.start, trips, sweep.outer.step);
    add_access(plan, carried->phi, load, &sweep);
    return true;
}

static bool classify(Plan *plan, Carried *carried, CarriedKind kind)
{
    switch (kind) {
    case CARRIED_COUNTER:
        return shim_recurrence(plan->evolution, plan->header, carried->phi, &carried->counter);
    case CARRIED_LOAD:
        return is_kept_load(plan, carried);
    case CARRIED_FOLD:
        return is_fold(plan, carried);
    case CARRIED_PLACE:
        return is_place(plan, carried);
    default:
        return is_extreme(plan, carried);
    }
}

const Carried *extreme_of(const Plan *plan, const Carried *place)
{
    ARRAY_EACH (carried, plan->carried)
        if (carried->kind == CARRIED_EXTREME && carried->test == place->test)
            return carried;
    return NULL;
}

bool find_carried(Plan *plan)
{
    for (CarriedKind kind = CARRIED_COUNTER; kind <= CARRIED_EXTREME; kind++)
        for (Member *member = plan->members.items; LLVMIsAPHINode(member->instruction); member++) {
            IrValue phi = member->instruction;
            Carried carried = {kind, phi, incoming(plan, phi, plan->loop->preheader),
                               .next = incoming(plan, phi, plan->loop->latch)};
            if (member->carried != NO_ID || !classify(plan, &carried, kind))
                continue;
            member->carried = plan->carried.count;
            ARRAY_PUSH(plan->arena, plan->carried, carried);
        }
    plan->can_repeat = true;
    ARRAY_EACH (carried, plan->carried) {
        if (carried->kind == CARRIED_PLACE && !extreme_of(plan, carried))
            return false;
        plan->can_repeat &= carried->family != VECTOR_ADD && carried->family != VECTOR_XOR;
    }
    return !LLVMIsAPHINode(plan->members.items[plan->carried.count].instruction);
}
