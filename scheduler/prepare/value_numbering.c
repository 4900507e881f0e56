/* A step that repeats a recent one becomes a copy of its result. LLVM has done this, but not for what
 * selection, the calling convention and if-conversion made since: halves of wide values, addresses in the
 * frame, and the two arms of a branch.
 *
 * What must hold:
 *  - The earlier step ran whenever the later one does: it is in the same node, or on the only way there,
 *    and it has no guard or the same one.
 *  - Its inputs still hold what they did. Values and constants always do, and so does the stack pointer.
 *  - It gives no vector, since those were fitted to their registers before.
 *  - For a load, nothing between them may write its bytes, and neither is volatile. A store of a word
 *    serves as a load of it. Two loads of one address under opposite guards become one with no guard,
 *    since the source makes one of them.
 *  - A load that stays keeps its order with every store that either of the two had to. */
#include "scheduler/module/accesses.h"
#include "scheduler/prepare/prepare.h"
#include "scheduler/select/selector.h"

/* The latest steps on the way to the one at hand, as a list from the last back. */
typedef struct History {
    Step *step;
    NodeId node;
    const struct History *before;
} History;

static bool is_lasting(const Selector *selector, const Step *step)
{
    STEP_EACH_USE (use, step)
        if (use->kind != OPERAND_VALUE && use->kind != OPERAND_UNDEFINED && !operand_is_constant(*use) &&
            !operands_equal(*use, operand_register(selector->function->backend->stack_pointer)))
            return false;
    return true;
}

static bool is_candidate(const Selector *selector, const Step *step)
{
    return step->opcode == MACHINE_OPERATION && step->unit == NO_ID && step->outputs.count == 1 &&
           step->outputs.items[0].kind == OPERAND_VALUE &&
           !cfg_is_vector(selector->cfg, step->outputs.items[0]) &&
           !step_has_effects(selector->cfg->machine, step) &&
           (!step->memory || (step->memory->size_bytes && step->operation < BASE_OPERATION_COUNT)) &&
           is_lasting(selector, step);
}

static bool have_same_inputs(const Step *first, const Step *second, uint32_t count)
{
    for (uint32_t index = 0; index < count; index++)
        if (!operands_equal(first->inputs.items[index], second->inputs.items[index]))
            return false;
    return true;
}

static bool runs_whenever(const Step *earlier, const Step *later)
{
    return earlier->guard.kind == OPERAND_UNDEFINED ||
           (operands_equal(earlier->guard, later->guard) && earlier->is_inverted == later->is_inverted);
}

static bool adds_offset(const Step *access)
{
    return base_operations[access->operation].flags & OPERATION_ADDS_OFFSET;
}

/* Whether constants alone keep the bytes of the two apart. */
static bool lie_side_by_side(const Selector *selector, const Step *store, const Step *load)
{
    if (!store->memory->size_bytes || store->operation >= BASE_OPERATION_COUNT || adds_offset(store) ||
        adds_offset(load) || store->is_volatile || step_keeps_order(selector->target, store))
        return false;
    Offset first = split_offset(selector, store->inputs.items[0]),
           second = split_offset(selector, load->inputs.items[0]);
    int64_t gap =
        bits_sign_extend((uint64_t)second.offset - (uint64_t)first.offset, selector->target->word_bits);
    return operands_equal(first.base, second.base) && first.base.kind != OPERAND_UNDEFINED &&
           (gap >= store->memory->size_bytes || gap <= -(int64_t)load->memory->size_bytes);
}

static bool may_overwrite(const Selector *selector, const Step *earlier, const Step *load)
{
    if (earlier->opcode != MACHINE_OPERATION)
        return earlier->opcode != MACHINE_BRANCH && step_has_effects(selector->cfg->machine, earlier);
    if (step_keeps_order(selector->target, earlier))
        return true;
    return target_operation(selector->target, earlier->operation)->flags & OPERATION_WRITES_MEMORY &&
           accesses_may_meet(selector->function, earlier->memory, load->memory) &&
           !lie_side_by_side(selector, earlier, load);
}

static bool stores_its_word(const Selector *selector, const Step *store, const Step *load)
{
    return store->opcode == MACHINE_OPERATION && store->operation == selector->target->word.store &&
           load->operation == selector->target->word.load && store->inputs.count == load->inputs.count + 1 &&
           store->memory->space == load->memory->space && !step_keeps_order(selector->target, store) &&
           have_same_inputs(store, load, load->inputs.count) && is_lasting(selector, store) &&
           ARRAY_LAST(store->inputs).kind != OPERAND_UNDEFINED && runs_whenever(store, load);
}

static bool repeats(const Selector *selector, const Step *earlier, const Step *step)
{
    return earlier->opcode == MACHINE_OPERATION && earlier->operation == step->operation &&
           have_same_inputs(earlier, step, step->inputs.count) && is_candidate(selector, earlier) &&
           (!step->memory || earlier->memory->space == step->memory->space);
}

/* The earlier load now stands for both, so it claims nothing that only one of them did. Loads of one address
 * differ in that if they have different types, or want different parts of a word. */
static void share_load(const Selector *selector, Step *earlier, const Step *later)
{
    MemoryAccess access = *earlier->memory;
    access.alias_class = access.alias_class == later->memory->alias_class ? access.alias_class : 0;
    access.object = operands_equal(access.object, later->memory->object) ? access.object : NO_OPERAND;
    access.is_invariant &= later->memory->is_invariant;
    access.keeps_to_trip &= later->memory->keeps_to_trip;
    earlier->memory = ARENA_COPY(selector->cfg->arena, &access, 1);
}

/* OPERAND_UNDEFINED if no recent step gives the result. */
static Operand find_result(const Selector *selector, const History *history, NodeId id, const Step *step)
{
    /* A condition that stays in its node never needs a word register. */
    bool stays = cfg_is_condition(selector->cfg, step->outputs.items[0]);
    for (uint32_t age = 0; history && age < SHARING_REACH_STEPS && (!stays || history->node == id);
         age++, history = history->before) {
        Step *earlier = history->step;
        if (repeats(selector, earlier, step)) {
            if (step->memory && history->node == id && !runs_whenever(earlier, step) &&
                operands_equal(earlier->guard, step->guard)) {
                earlier->guard = NO_OPERAND;
                earlier->is_inverted = false;
            }
            if (step->memory && runs_whenever(earlier, step))
                share_load(selector, earlier, step);
            if (runs_whenever(earlier, step))
                return earlier->outputs.items[0];
        }
        if (step->memory && stores_its_word(selector, earlier, step))
            return ARRAY_LAST(earlier->inputs);
        if (step->memory && may_overwrite(selector, earlier, step))
            break;
    }
    return NO_OPERAND;
}

void number_values(Selector *selector)
{
    const Cfg *cfg = selector->cfg;
    const History **ends = ARENA_NEW(selector->arena, const History *, cfg->nodes.count);
    ARRAY_EACH (id, cfg->order) {
        const Node *node = cfg_node(cfg, *id);
        bool has_one_way = node->predecessors.count == 1 && !node->is_assembly && !node->is_address_taken &&
                           cfg_edge(cfg, node->predecessors.items[0])->kind != EDGE_CALL_PASS;
        const History *history = has_one_way ? ends[node->predecessors.items[0].from] : NULL;
        ARRAY_EACH (step, node->steps) {
            STEP_EACH_USE (use, step) {
                const Step *copy = source_of(selector, *use);
                if (copy && copy->opcode == MACHINE_COPY && copy->inputs.items[0].kind == OPERAND_VALUE)
                    *use = copy->inputs.items[0];
            }
            Operand result =
                is_candidate(selector, step) ? find_result(selector, history, *id, step) : NO_OPERAND;
            if (result.kind != OPERAND_UNDEFINED)
                *step = step_copy(cfg->arena, step->outputs.items[0], result);
            else
                history = ARENA_COPY(selector->arena, (&(History){step, *id, history}), 1);
        }
        ends[*id] = history;
    }
}
