/* Each value is traced from its uses back to its definition, so the work is proportional to the answer. */
#include "cfg/liveness.h"

#include "support/bits.h"

typedef struct {
    NodeId node;
    int32_t distance; /* from the node's start */
    bool is_argument;
} Use;

typedef struct {
    NodeId node; /* that defines it */
    bool is_parameter;
    ARRAY(Use) uses;
} Life;

LiveValue *live_find(LiveArray list, uint32_t value)
{
    uint32_t low = 0, high = list.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (list.items[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low < list.count && list.items[low].value == value ? &list.items[low] : NULL;
}

/* Returns whether the value is new in the list. */
static bool add_live(Arena *arena, LiveArray *list, uint32_t value, int32_t distance)
{
    if (list->count && ARRAY_LAST(*list).value == value) {
        ARRAY_LAST(*list).distance = MIN(ARRAY_LAST(*list).distance, distance);
        return false;
    }
    ARRAY_PUSH(arena, *list, (LiveValue){value, distance});
    return true;
}

static Life *find_lives(Arena *scratch, const Cfg *cfg)
{
    Life *lives = ARENA_NEW(scratch, Life, cfg->value_count);
    ARRAY_EACH (id, cfg->order) {
        const Node *node = cfg_node(cfg, *id);
        ARRAY_EACH (parameter, node->parameters) {
            lives[parameter->id].node = *id;
            lives[parameter->id].is_parameter = true;
        }
        ARRAY_EACH (step, node->steps) {
            STEP_EACH_USE (use, step)
                if (use->kind == OPERAND_VALUE)
                    ARRAY_PUSH(scratch, lives[use->id].uses,
                               (Use){*id, (int32_t)(step - node->steps.items), false});
            ARRAY_EACH (output, step->outputs)
                if (output->kind == OPERAND_VALUE)
                    lives[output->id].node = *id;
        }
        ARRAY_EACH (edge, node->successors)
            ARRAY_EACH (argument, edge->arguments)
                if (argument->kind == OPERAND_VALUE)
                    ARRAY_PUSH(scratch, lives[argument->id].uses, (Use){*id, NEVER_USED, true});
    }
    return lives;
}

static void trace_life(Arena *arena, const Cfg *cfg, Liveness *liveness, uint32_t value, const Life *life,
                       IdArray *pending)
{
    ARRAY_EACH (use, life->uses) {
        if (use->is_argument)
            add_live(arena, &liveness->on_exit[use->node], value, NEVER_USED);
        if ((use->node != life->node || life->is_parameter) &&
            add_live(arena, &liveness->on_entry[use->node], value, use->distance))
            ARRAY_PUSH(arena, *pending, use->node);
    }
    while (pending->count) {
        NodeId id = pending->items[--pending->count];
        if (id == life->node)
            continue;
        ARRAY_EACH (predecessor, cfg_node(cfg, id)->predecessors) {
            add_live(arena, &liveness->on_exit[predecessor->from], value, NEVER_USED);
            if ((predecessor->from != life->node || life->is_parameter) &&
                add_live(arena, &liveness->on_entry[predecessor->from], value, NEVER_USED))
                ARRAY_PUSH(arena, *pending, predecessor->from);
        }
    }
}

static void lower_distance(LiveArray list, Operand operand, int64_t distance)
{
    LiveValue *live = operand.kind == OPERAND_VALUE ? live_find(list, operand.id) : NULL;
    if (live)
        live->distance = (int32_t)MIN(live->distance, MIN(distance, NEVER_USED - 1));
}

static void spread_distances(const Cfg *cfg, Liveness *liveness, const Life *lives, NodeId id)
{
    const Node *node = cfg_node(cfg, id);
    ARRAY_EACH (edge, node->successors) {
        const Node *target = cfg_node(cfg, edge->to);
        bool leaves_loop = node->loop != NO_ID && !cfg_loop_contains(cfg, node->loop, edge->to);
        int64_t toll = leaves_loop ? LOOP_EXIT_DISTANCE : (int64_t)(4 / MAX(edge->probability, 0.01F)) - 4;
        toll += edge->kind == EDGE_CALL_PASS ? CALL_DISTANCE : 0;
        ARRAY_EACH (live, liveness->on_entry[edge->to])
            if (lives[live->value].node != edge->to)
                lower_distance(liveness->on_exit[id], (Operand){OPERAND_VALUE, live->value, 0},
                               toll + live->distance);
        for (uint32_t index = 0; index < edge->arguments.count; index++) {
            const LiveValue *live =
                live_find(liveness->on_entry[edge->to], target->parameters.items[index].id);
            lower_distance(liveness->on_exit[id], edge->arguments.items[index],
                           toll + (live ? live->distance : NEVER_USED));
        }
    }
    ARRAY_EACH (live, liveness->on_exit[id])
        lower_distance(liveness->on_entry[id], (Operand){OPERAND_VALUE, live->value, 0},
                       (int64_t)live->distance + node->steps.count);
}

Liveness liveness_find(Arena *arena, const Cfg *cfg)
{
    Liveness liveness = {ARENA_NEW(arena, LiveArray, cfg->nodes.count),
                         ARENA_NEW(arena, LiveArray, cfg->nodes.count)};
    const Life *lives = find_lives(arena, cfg);
    IdArray pending = {0};
    for (uint32_t value = 0; value < cfg->value_count; value++)
        trace_life(arena, cfg, &liveness, value, &lives[value], &pending);
    /* Distances only guide choices, so a few rounds do. */
    for (int round = 0; round < (cfg->loops.count ? 3 : 1); round++)
        for (uint32_t position = cfg->order.count; position--;)
            spread_distances(cfg, &liveness, lives, cfg->order.items[position]);
    return liveness;
}
