/* Where paths meet: which values are in registers at the start of a node, and how each edge gets
 * them there. */
#include "scheduler/allocate/allocator.h"
#include "scheduler/tuning.h"

#include <stdlib.h>

/* What the value of the edge's target is called at its source. */
static Operand name_before(const Allocator *allocator, const Edge *edge, uint32_t value)
{
    const Node *target = cfg_node(allocator->cfg, edge->to);
    if (allocator->lives[value].node == edge->to)
        for (uint32_t index = 0; index < target->parameters.count; index++)
            if (target->parameters.items[index].id == value)
                return edge->arguments.items[index];
    return (Operand){OPERAND_VALUE, value, 0};
}

static const Holding *find_holding(HoldingArray state, Operand operand)
{
    ARRAY_EACH (holding, state)
        if (operand.kind == OPERAND_VALUE && holding->value == operand.id)
            return holding;
    return NULL;
}

/* Moves on the edge of a branch need a jump too, so such an edge weighs more. */
static float weight_of(const Cfg *cfg, Predecessor predecessor)
{
    const Node *from = cfg_node(cfg, predecessor.from);
    return from->frequency * cfg_edge(cfg, predecessor)->probability *
           (from->successors.count > 1 ? 2.5F : 1);
}

typedef struct {
    LiveValue live;
    RegisterId holder; /* on the heaviest edge */
    bool is_saved, is_wanted;
} Arrival;

static int compare_arrivals(const void *first, const void *second)
{
    const Arrival *left = first, *right = second;
    if (left->live.distance != right->live.distance)
        return left->live.distance < right->live.distance ? -1 : 1;
    return left->live.value < right->live.value ? -1 : 1;
}

static Arrival survey_arrival(const Allocator *allocator, const Node *node, Predecessor heaviest,
                              LiveValue live)
{
    const Cfg *cfg = allocator->cfg;
    const Lifetime *life = &allocator->lives[live.value];
    Arrival arrival = {live, NO_ID, cfg_node(cfg, life->node) != node, false};
    float balance = 0;
    ARRAY_EACH (predecessor, node->predecessors) {
        const Edge *edge = cfg_edge(cfg, *predecessor);
        if (edge->is_back)
            continue;
        Operand name = name_before(allocator, edge, live.value);
        const Holding *holding = find_holding(allocator->on_exit[predecessor->from], name);
        bool is_at_hand = holding || name.kind != OPERAND_VALUE;
        balance += weight_of(cfg, *predecessor) * (is_at_hand ? 1 : -1.5F);
        arrival.is_saved &= !holding || holding->is_saved;
        if (holding && predecessor->from == heaviest.from && predecessor->index == heaviest.index)
            arrival.holder = holding->holder;
    }
    arrival.is_wanted = balance > 0 || is_vector(allocator, live.value);
    arrival.is_saved &= !is_vector(allocator, live.value);
    return arrival;
}

/* A loop starts with what it uses first, and keeps other values only in registers that it can spare. An
 * innermost one leaves some to the scheduler, which cannot overlap anything without them. */
static void choose_for_loop(const Allocator *allocator, LoopId loop, Arrival *arrivals, uint32_t count)
{
    const LoopNeeds *needs = &allocator->loops[loop];
    int32_t pool = (int32_t)allocator->pool.count;
    int32_t room =
        pool - (allocator->cfg->loops.items[loop].is_innermost ? pool / TEMPORARY_REGISTER_SHARE : 0);
    int32_t spare = room - (int32_t)(needs->pressure - needs->passing);
    int32_t preserved = pool - (int32_t)registers_count(&needs->clobbers);
    for (Arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
        if (is_vector(allocator, arrival->live.value))
            continue;
        const Lifetime *web = web_of(allocator, arrival->live.value);
        bool crosses = registers_count(&needs->clobbers) && registers_count(&web->crossed);
        if (arrival->live.distance >= LOOP_EXIT_DISTANCE)
            arrival->is_wanted = arrival->holder != NO_ID && spare-- > 0;
        else
            arrival->is_wanted = true;
        if (arrival->is_wanted && crosses && preserved-- <= 0)
            arrival->is_wanted = arrival->live.distance < CALL_DISTANCE;
        else if (crosses && registers_have(&needs->clobbers, arrival->holder))
            arrival->holder = NO_ID;
        arrival->is_wanted = arrival->is_wanted && room-- > 0;
        if (arrival->holder != NO_ID && web->file_costs && arrival->live.distance < LOOP_EXIT_DISTANCE) {
            /* A poor file costs a copy in every iteration. */
            float own = web->file_costs[target_storage_of(allocator->target, arrival->holder)], least = own;
            ARRAY_EACH (id, allocator->pool)
                least = MIN(least, web->file_costs[target_storage_of(allocator->target, *id)]);
            arrival->holder = own > least ? NO_ID : arrival->holder;
        }
    }
}

static void enter_merge(Allocator *allocator, NodeId id)
{
    const Cfg *cfg = allocator->cfg;
    const Node *node = cfg_node(cfg, id);
    Predecessor heaviest = node->predecessors.items[0];
    ARRAY_EACH (predecessor, node->predecessors)
        if (!cfg_edge(cfg, *predecessor)->is_back && weight_of(cfg, *predecessor) > weight_of(cfg, heaviest))
            heaviest = *predecessor;
    LiveArray live = allocator->liveness.on_entry[id];
    Arrival *arrivals = ARENA_NEW(allocator->arena, Arrival, live.count);
    for (uint32_t index = 0; index < live.count; index++)
        arrivals[index] = survey_arrival(allocator, node, heaviest, live.items[index]);
    qsort(arrivals, live.count, sizeof *arrivals, compare_arrivals);
    if (node->loop != NO_ID && cfg->loops.items[node->loop].header == id)
        choose_for_loop(allocator, node->loop, arrivals, live.count);
    /* First the values that stay where they are, then parameters that can, then the rest. */
    for (int round = 0; round < 3; round++)
        for (const Arrival *arrival = arrivals; arrival < arrivals + live.count; arrival++) {
            Lifetime *life = &allocator->lives[arrival->live.value];
            if (!arrival->is_wanted || life->holder != NO_ID || (round == 0 && life->node == id))
                continue;
            RegisterId holder = round < 2 ? arrival->holder
                                          : choose_register(allocator, arrival->live.value, &(RegisterSet){0},
                                                            arrival->holder);
            if (holder != NO_ID && allocator->contents[holder] == NO_ID) {
                hold(allocator, arrival->live.value, holder);
                life->is_saved = arrival->is_saved;
            }
        }
}

void enter_node(Allocator *allocator, NodeId id)
{
    const Node *node = cfg_node(allocator->cfg, id);
    HoldingArray kept = {0};
    if (node->predecessors.count == 1)
        ARRAY_EACH (holding, allocator->on_exit[node->predecessors.items[0].from])
            if (live_find(allocator->liveness.on_entry[id], holding->value))
                ARRAY_PUSH(allocator->arena, kept, *holding);
    state_load(allocator, kept);
    if (node->predecessors.count > 1 && !node->is_address_taken)
        enter_merge(allocator, id);
    allocator->on_entry[id] = state_store(allocator);
}

void anticipate_successor(Allocator *allocator, Operand condition)
{
    const float least_probability = 0.3F;
    const Node *node = cfg_node(allocator->cfg, allocator->node);
    const Edge *edge = NULL;
    ARRAY_EACH (each, node->successors)
        if (each->is_back && each->probability >= least_probability &&
            (!edge || each->probability > edge->probability))
            edge = each;
    if (!edge)
        return;
    HoldingArray before = state_store(allocator), after = {0};
    RegisterSet taken = {0};
    uint32_t word_count = 0;
    ARRAY_EACH (expected, allocator->on_entry[edge->to]) {
        Operand name = name_before(allocator, edge, expected->value);
        if (name.kind != OPERAND_VALUE || find_holding(after, name))
            continue;
        const Lifetime *life = &allocator->lives[name.id];
        ARRAY_PUSH(allocator->arena, after,
                   (Holding){name.id, expected->holder, life->holder == NO_ID || life->is_saved});
        registers_add(&taken, expected->holder);
        word_count += !is_vector(allocator, name.id);
    }
    bool lacks_condition = condition.kind == OPERAND_VALUE && !find_holding(after, condition);
    if (word_count + lacks_condition > allocator->pool.count)
        return;
    TransferArray transfers = {0};
    ARRAY_EACH (holding, after) {
        Transfer transfer = {operand_register(holding->holder),
                             place_of(allocator, (Operand){OPERAND_VALUE, holding->value, 0}), NO_ID};
        ARRAY_PUSH(allocator->arena, transfers, transfer);
    }
    /* The condition must stay in a register; other values do while there is room. */
    state_load(allocator, after);
    for (int round = 0; round < 3; round++)
        ARRAY_EACH (holding, before) {
            Lifetime *life = &allocator->lives[holding->value];
            bool is_condition = condition.kind == OPERAND_VALUE && condition.id == holding->value;
            bool can_stay = allocator->contents[holding->holder] == NO_ID;
            if (life->holder != NO_ID || (round == 0 && !is_condition) || (round == 1 && !can_stay))
                continue;
            RegisterId holder = can_stay
                                    ? holding->holder
                                    : choose_register(allocator, holding->value, &taken, holding->holder);
            life->is_saved = holding->is_saved;
            if (holder == NO_ID) {
                life->holder = holding->holder;
                save(allocator, holding->value, &transfers);
                life->holder = NO_ID;
                continue;
            }
            hold(allocator, holding->value, holder);
            ARRAY_PUSH(allocator->arena, transfers,
                       (Transfer){operand_register(holder), operand_register(holding->holder), NO_ID});
        }
    emit_transfers(allocator, transfers, taken, node->frequency);
}

static TransferArray find_transfers(Allocator *allocator, const Edge *edge)
{
    TransferArray transfers = {0};
    ARRAY_EACH (live, allocator->liveness.on_entry[edge->to]) {
        Operand name = name_before(allocator, edge, live->value);
        const Holding *expected =
            find_holding(allocator->on_entry[edge->to], (Operand){OPERAND_VALUE, live->value, 0});
        bool is_own_slot =
            name.kind == OPERAND_VALUE && web_of(allocator, name.id) == web_of(allocator, live->value) &&
            (name.id == live->value || allocator->lives[name.id].constant.kind == OPERAND_UNDEFINED);
        if (expected) {
            Transfer transfer = {operand_register(expected->holder), place_of(allocator, name), NO_ID};
            ARRAY_PUSH(allocator->arena, transfers, transfer);
        }
        if (expected && !expected->is_saved)
            continue;
        if (is_own_slot) {
            save(allocator, name.id, &transfers);
        } else {
            Transfer transfer = {slot_of(allocator, live->value), place_of(allocator, name), NO_ID};
            ARRAY_PUSH(allocator->arena, transfers, transfer);
        }
    }
    return transfers;
}

void resolve_edges(Allocator *allocator)
{
    Cfg *cfg = allocator->cfg;
    ARRAY_EACH (id, cfg->order)
        for (uint32_t index = 0; index < cfg_node(cfg, *id)->successors.count; index++) {
            Predecessor predecessor = {*id, index};
            const Edge *edge = cfg_edge(cfg, predecessor);
            const Node *target = cfg_node(cfg, edge->to);
            if (target->predecessors.count < 2 || target->is_address_taken)
                continue;
            state_load(allocator, allocator->on_exit[*id]);
            allocator->steps = (StepArray){0};
            emit_transfers(allocator, find_transfers(allocator, edge), (RegisterSet){0},
                           weight_of(cfg, predecessor));
            if (!allocator->steps.count)
                continue;
            NodeId host = cfg_node(cfg, *id)->successors.count > 1 ? cfg_split_edge(cfg, *id, index) : *id;
            node_append(allocator->function->arena, cfg_node(cfg, host), allocator->steps);
        }
    ARRAY_EACH (node, cfg->nodes)
        ARRAY_EACH (edge, node->successors)
            edge->arguments.count = 0;
}
