/* The structurizer. Its trees are run by an interpreter that knows only the kinds of node, and must visit the
 * same blocks as the graph does under the same choices. */
#include "../unit.h"
#include "guest/structure.h"
#include "support/random.h"

#include <string.h>

enum { WALK_LENGTH = 200 };

static FlowGraph bare_graph(Arena *arena, uint32_t block_count)
{
    FlowGraph graph = {.arena = arena, .name = "f"};
    for (uint32_t i = 0; i < block_count; i++)
        ARRAY_PUSH(arena, graph.blocks, (FlowBlock){.start = i, .end = i + 1});
    return graph;
}

static void join(FlowGraph *graph, uint32_t from, uint32_t to)
{
    FlowEdgeKind kind = graph->blocks.items[from].successors.count ? FLOW_FALL : FLOW_TAKEN;
    flow_add_edge(graph, (FlowEdge){.from = from, .to = to, .kind = kind});
}

static FlowGraph graph_of(Arena *arena, uint32_t block_count, const char *edges)
{
    FlowGraph graph = bare_graph(arena, block_count);
    for (const char *edge = edges; *edge; edge += edge[2] ? 3 : 2)
        join(&graph, edge[0] - '0', edge[1] - '0');
    return graph;
}

static uint32_t ways_out(const FlowBlock *block)
{
    return block->successors.count + (block->exit != FLOW_STAYS || !block->successors.count);
}

static IdArray walk_graph(const FlowGraph *graph, Random random)
{
    IdArray path = {0};
    for (uint32_t id = 0; path.count < WALK_LENGTH;) {
        const FlowBlock *block = &graph->blocks.items[id];
        ARRAY_PUSH(graph->arena, path, id);
        uint32_t way = ways_out(block) > 1 ? random_below(&random, ways_out(block)) : 0;
        if (way == block->successors.count)
            break;
        id = graph->edges.items[block->successors.items[way]].to;
    }
    return path;
}

static bool encloses(const StructureNode *nodes, uint32_t outer, uint32_t node)
{
    while (node != NO_ID && node != outer)
        node = nodes[node].parent;
    return node == outer;
}

/* Where control goes once the node has run to its end. */
static uint32_t after(const StructureNode *nodes, uint32_t node)
{
    for (uint32_t parent; (parent = nodes[node].parent) != NO_ID; node = parent) {
        if (nodes[parent].kind == STRUCTURE_DISPATCH)
            return NO_ID;
        if (nodes[parent].kind != STRUCTURE_BRANCH && nodes[node].next_sibling != NO_ID)
            return nodes[node].next_sibling;
        if (nodes[parent].kind == STRUCTURE_LOOP)
            return parent;
    }
    return NO_ID;
}

/* A tree that breaks its own rules gives a path that ends in NO_ID. */
static IdArray walk_tree(const FlowGraph *graph, const StructureNode *nodes, Random random)
{
    IdArray path = {0};
    for (uint32_t id = 0; path.count < WALK_LENGTH;) {
        if (id == NO_ID) {
            ARRAY_PUSH(graph->arena, path, NO_ID);
            break;
        }
        const StructureNode *node = &nodes[id];
        switch (node->kind) {
        case STRUCTURE_BLOCK:
            ARRAY_PUSH(graph->arena, path, node->block);
            id = after(nodes, id);
            break;
        case STRUCTURE_BRANCH:
            id = node->first_child;
            for (uint32_t way = random_below(&random, ways_out(&graph->blocks.items[node->block])); way--;)
                id = nodes[id].next_sibling;
            break;
        case STRUCTURE_BREAK:
            id = encloses(nodes, node->target, id) ? after(nodes, node->target) : NO_ID;
            break;
        case STRUCTURE_CONTINUE:
            id = encloses(nodes, node->target, id) && nodes[node->target].kind == STRUCTURE_LOOP
                     ? node->target
                     : NO_ID;
            break;
        case STRUCTURE_GOTO: {
            uint32_t dispatch = nodes[node->target].parent;
            id = encloses(nodes, dispatch, id) && nodes[dispatch].kind == STRUCTURE_DISPATCH ? node->target
                                                                                             : NO_ID;
            break;
        }
        case STRUCTURE_RETURN:
        case STRUCTURE_UNKNOWN:
            return path;
        default:
            id = node->first_child != NO_ID ? node->first_child : after(nodes, id);
        }
    }
    return path;
}

static uint32_t count_nodes(const StructureTree *tree, StructureKind kind)
{
    uint32_t count = 0;
    ARRAY_EACH (node, tree->nodes)
        count += node->kind == kind;
    return count;
}

static bool runs_alike(const FlowGraph *graph, const StructureTree *tree, uint64_t seed)
{
    IdArray expected = walk_graph(graph, (Random){seed}),
            got = walk_tree(graph, tree->nodes.items, (Random){seed});
    return expected.count == got.count &&
           memcmp(expected.items, got.items, got.count * sizeof *got.items) == 0;
}

static FlowGraph random_graph(Arena *arena, Random *random)
{
    uint32_t count = 1 + random_below(random, 24), wildness = random_below(random, 6);
    FlowGraph graph = bare_graph(arena, count);
    for (uint32_t from = 0; from < count; from++) {
        uint32_t ways = random_below(random, 12) ? 1 + random_below(random, 2) : random_below(random, 5);
        while (ways--) {
            uint32_t near = from + 1 + random_below(random, 3);
            join(&graph, from,
                 random_below(random, 8) < wildness || near >= count ? random_below(random, count) : near);
        }
        if (!random_below(random, 16))
            graph.blocks.items[from].exit = FLOW_RETURNS;
    }
    return graph;
}

static void random_graphs_run_the_same_path(void)
{
    Random random = {7};
    uint32_t irreducible = 0, wrong = 0;
    for (int i = 0; i < 4000; i++) {
        Arena *arena = arena_create();
        FlowGraph graph = random_graph(arena, &random);
        StructureTree tree = structure_build(arena, &graph);
        irreducible += count_nodes(&tree, STRUCTURE_DISPATCH) > 0;
        wrong += count_nodes(&tree, STRUCTURE_BLOCK) > graph.blocks.count;
        for (int walk = 0; walk < 8; walk++)
            wrong += !runs_alike(&graph, &tree, random_next(&random));
        arena_destroy(arena);
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(irreducible > 500 && irreducible < 3500);
}

/* The bound is on the size; time_structure.c measures the time. */
static void conditions_in_a_row_copy_nothing(void)
{
    enum { CONDITIONS = 1000 };
    Arena *arena = arena_create();
    FlowGraph graph = bare_graph(arena, 3 * CONDITIONS + 1);
    for (uint32_t head = 0; head < 3 * CONDITIONS; head += 3)
        for (uint32_t arm = 1; arm <= 2; arm++) {
            join(&graph, head, head + arm);
            join(&graph, head + arm, head + 3);
        }
    StructureTree tree = structure_build(arena, &graph);
    CU_ASSERT_EQUAL(count_nodes(&tree, STRUCTURE_BLOCK), graph.blocks.count);
    CU_ASSERT_EQUAL(count_nodes(&tree, STRUCTURE_BRANCH), CONDITIONS);
    CU_ASSERT_EQUAL(count_nodes(&tree, STRUCTURE_BREAK), 0);
    CU_ASSERT(runs_alike(&graph, &tree, 1));
    arena_destroy(arena);
}

static void deep_nesting_needs_no_stack(void)
{
    enum { DEPTH = 50000 };
    Arena *arena = arena_create();
    FlowGraph graph = bare_graph(arena, 2 * DEPTH + 1);
    for (uint32_t block = 0; block < 2 * DEPTH; block++) {
        join(&graph, block, block + 1);
        if (block >= DEPTH)
            join(&graph, block, 2 * DEPTH - 1 - block);
    }
    StructureTree tree = structure_build(arena, &graph);
    CU_ASSERT_EQUAL(count_nodes(&tree, STRUCTURE_LOOP), DEPTH);
    arena_destroy(arena);
}

static void check_text(FlowGraph graph, const char *expected)
{
    StructureTree tree = structure_build(graph.arena, &graph);
    Text text = {.arena = graph.arena}, flat = {.arena = graph.arena};
    structure_print(&tree, &graph, NULL, NULL, &text);
    for (const char *letter = text.bytes + strlen("function f\n"); *letter; letter++)
        if (!strchr(" \n", *letter) || (letter[1] && !strchr(" \n", letter[1]) && flat.length))
            text_append_bytes(&flat, letter, 1);
    if (strcmp(flat.bytes, expected) != 0)
        printf("\n%s\n", flat.bytes);
    CU_ASSERT_STRING_EQUAL(flat.bytes, expected);
}

static void each_form_prints(void)
{
    Arena *arena = arena_create();
    check_text(graph_of(arena, 4, "01 02 13 23"),
               "block 0x0 if (taken) { block 0x1 } else { block 0x2 } block 0x3 return");
    check_text(graph_of(arena, 5, "01 12 24 23 32 31"),
               "block 0x0 L3: loop { block 0x1 loop { block 0x2 if (taken) { break L3 } else { block 0x3 if "
               "(taken) { } "
               "else { continue L3 } } } } block 0x4 return");
    check_text(graph_of(arena, 3, "01 02 12 21"),
               "dispatch { block 0x0 if (taken) { select L4 } else { select L3 } L3: { block 0x2 select L4 } "
               "L4: { block 0x1 select L3 } }");
    FlowGraph graph = graph_of(arena, 3, "01 02");
    graph.blocks.items[1].exit = FLOW_UNKNOWN;
    graph.blocks.items[2].exit = FLOW_DISCARDS;
    check_text(graph, "block 0x0 if (taken) { block 0x1 unknown target } else { block 0x2 discard }");
    arena_destroy(arena);
}

int main(void)
{
    return UNIT_RUN(UNIT(random_graphs_run_the_same_path), UNIT(conditions_in_a_row_copy_nothing),
                    UNIT(deep_nesting_needs_no_stack), UNIT(each_form_prints));
}
