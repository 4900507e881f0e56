/* After Ramsey, "Beyond Relooper" (2022). A block with one way in is nested where it is branched to. A block
 * where ways join follows its immediate dominator, whose code is wrapped in a sequence that a break can
 * leave, so no tail is ever copied. Two things are added: a block outside a loop follows the whole loop, and
 * followers that jump back to each other, which is what irreducible flow comes to, share a dispatch. */
#include "guest/structure.h"

#include "guest/shape.h"

/* The end of a list of nodes, and the block that control reaches by running off it, or NO_ID. */
typedef struct {
    uint32_t node, falls_to;
} Tail;

typedef struct {
    uint32_t block;
    Tail tail;
} Job;

typedef struct {
    IdArray blocks; /* latest first */
    bool is_irreducible;
} Followers;

typedef struct {
    Arena *arena;
    const FlowGraph *graph;
    FlowShape shape;
    StructureTree tree;
    IdArray last_child;                  /* by node */
    Followers *after_block, *after_loop; /* by block */
    StructureNode *way_in;               /* by follower: the break or goto that reaches it */
    uint32_t *loop_node;                 /* by header */
    ARRAY(Job) jobs;
} Builder;

static uint32_t append(Builder *builder, uint32_t parent, StructureKind kind, uint32_t block, uint32_t target)
{
    uint32_t id = builder->tree.nodes.count;
    ARRAY_PUSH(builder->arena, builder->tree.nodes,
               (StructureNode){kind, block, target, parent, NO_ID, NO_ID, false});
    ARRAY_PUSH(builder->arena, builder->last_child, NO_ID);
    StructureNode *nodes = builder->tree.nodes.items;
    if (target != NO_ID)
        nodes[target].is_target = true;
    if (parent != NO_ID) {
        uint32_t *last = &builder->last_child.items[parent];
        *(*last == NO_ID ? &nodes[parent].first_child : &nodes[*last].next_sibling) = id;
        *last = id;
    }
    return id;
}

static uint32_t append_sequence(Builder *builder, uint32_t parent)
{
    return append(builder, parent, STRUCTURE_SEQUENCE, NO_ID, NO_ID);
}

/* The outermost loop that holds the block's dominator but not the block, or NO_ID. */
static uint32_t loop_left_for(const FlowShape *shape, uint32_t block)
{
    uint32_t home = shape->loop[block] == block ? shape->outer_loop[block] : shape->loop[block];
    uint32_t left = NO_ID;
    for (uint32_t loop = shape->loop[shape->dominator[block]]; loop != home; loop = shape->outer_loop[loop])
        left = loop;
    return left;
}

static void place_block(Builder *builder, uint32_t block)
{
    const FlowShape *shape = &builder->shape;
    uint32_t entries = 0;
    bool is_irreducible = false;
    ARRAY_EACH (source, shape->sources[block])
        if (!shape_dominates(shape, block, *source)) {
            entries++;
            is_irreducible |= shape->position[*source] > shape->position[block];
        }
    uint32_t left = loop_left_for(shape, block);
    if (left == NO_ID && entries == 1)
        return;
    Followers *followers =
        left == NO_ID ? &builder->after_block[shape->dominator[block]] : &builder->after_loop[left];
    ARRAY_PUSH(builder->arena, followers->blocks, block);
    followers->is_irreducible |= is_irreducible;
}

static Tail open_dispatch(Builder *builder, IdArray cases, Tail tail)
{
    uint32_t dispatch = append(builder, tail.node, STRUCTURE_DISPATCH, NO_ID, NO_ID);
    Tail first = {append_sequence(builder, dispatch), NO_ID};
    for (uint32_t i = cases.count; i-- > 0;) {
        uint32_t node = append_sequence(builder, dispatch);
        builder->way_in[cases.items[i]] = (StructureNode){.kind = STRUCTURE_GOTO, .target = node};
        ARRAY_PUSH(builder->arena, builder->jobs, (Job){cases.items[i], {node, NO_ID}});
    }
    return first;
}

/* Makes room for the followers, and returns the place for the code that they follow. */
static Tail open_followers(Builder *builder, const Followers *followers, Tail tail)
{
    if (followers->is_irreducible)
        return open_dispatch(builder, followers->blocks, tail);
    ARRAY_EACH (block, followers->blocks) {
        uint32_t wrapper = append_sequence(builder, tail.node);
        builder->way_in[*block] = (StructureNode){.kind = STRUCTURE_BREAK, .target = wrapper};
        ARRAY_PUSH(builder->arena, builder->jobs, (Job){*block, tail});
        tail = (Tail){wrapper, *block};
    }
    return tail;
}

static Tail open_loop(Builder *builder, uint32_t header, Tail tail)
{
    const Followers *exits = &builder->after_loop[header];
    tail = open_followers(builder, exits, tail);
    uint32_t loop = builder->loop_node[header] = append(builder, tail.node, STRUCTURE_LOOP, header, NO_ID);
    if (exits->blocks.count && !exits->is_irreducible)
        builder->way_in[tail.falls_to].target = loop;
    return (Tail){loop, header};
}

static void follow_edge(Builder *builder, uint32_t id, Tail tail)
{
    const FlowEdge *edge = &builder->graph->edges.items[id];
    const StructureNode *way_in = &builder->way_in[edge->to];
    if (edge->to == tail.falls_to)
        return;
    if (shape_dominates(&builder->shape, edge->to, edge->from))
        append(builder, tail.node, STRUCTURE_CONTINUE, edge->to, builder->loop_node[edge->to]);
    else if (way_in->kind == STRUCTURE_SEQUENCE)
        ARRAY_PUSH(builder->arena, builder->jobs, (Job){edge->to, tail});
    else
        append(builder, tail.node, way_in->kind, edge->to, way_in->target);
}

static void leave(Builder *builder, uint32_t block, uint32_t parent)
{
    bool is_unknown = builder->graph->blocks.items[block].exit == FLOW_UNKNOWN;
    append(builder, parent, is_unknown ? STRUCTURE_UNKNOWN : STRUCTURE_RETURN, block, NO_ID);
}

static void add_block(Builder *builder, uint32_t id, Tail tail)
{
    const FlowBlock *block = &builder->graph->blocks.items[id];
    if (builder->shape.loop[id] == id)
        tail = open_loop(builder, id, tail);
    tail = open_followers(builder, &builder->after_block[id], tail);
    append(builder, tail.node, STRUCTURE_BLOCK, id, NO_ID);
    if (block->successors.count == 0) {
        leave(builder, id, tail.node);
    } else if (block->successors.count == 1 && block->exit == FLOW_STAYS) {
        follow_edge(builder, block->successors.items[0], tail);
    } else {
        uint32_t branch = append(builder, tail.node, STRUCTURE_BRANCH, id, NO_ID);
        ARRAY_EACH (edge, block->successors)
            follow_edge(builder, *edge, (Tail){append_sequence(builder, branch), tail.falls_to});
        if (block->exit != FLOW_STAYS)
            leave(builder, id, append_sequence(builder, branch));
    }
}

StructureTree structure_build(Arena *arena, const FlowGraph *graph)
{
    uint32_t count = graph->blocks.count;
    Builder builder = {.arena = arena,
                       .graph = graph,
                       .after_block = ARENA_NEW(arena, Followers, count),
                       .after_loop = ARENA_NEW(arena, Followers, count),
                       .way_in = ARENA_NEW(arena, StructureNode, count),
                       .loop_node = ids_unset(arena, count)};
    uint32_t root = append_sequence(&builder, NO_ID);
    if (count == 0)
        return builder.tree;
    builder.shape = shape_find(arena, graph);
    for (uint32_t i = builder.shape.order.count; i-- > 1;)
        place_block(&builder, builder.shape.order.items[i]);
    ARRAY_PUSH(arena, builder.jobs, (Job){0, {root, NO_ID}});
    while (builder.jobs.count) {
        Job job = builder.jobs.items[--builder.jobs.count];
        add_block(&builder, job.block, job.tail);
    }
    return builder.tree;
}

uint32_t structure_next(const StructureTree *tree, uint32_t node)
{
    const StructureNode *nodes = tree->nodes.items;
    if (nodes[node].first_child != NO_ID)
        return nodes[node].first_child;
    while (node != NO_ID && nodes[node].next_sibling == NO_ID)
        node = nodes[node].parent;
    return node == NO_ID ? NO_ID : nodes[node].next_sibling;
}
