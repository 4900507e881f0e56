/* The graphs that Maxwell code gives: blocks, edges, splits, selectors and tables. */
#include "guest/maxwell/graph.h"
#include "tests/unit.h"

#include <string.h>

/* Instruction N of a program lies at ADDRESS(N). */
#define ADDRESS(index) ((index) / 3 * 32 + (index) % 3 * 8 + 8)
#define TO(from, to) ((uint64_t)((ADDRESS(to) - ADDRESS(from) - 8) & 0xffffff) << 20)
#define ALWAYS 0x70000
#define IF_P0 0
#define NOP 0x50b0000000070f00
#define BRA(guard, from, to) (0xe24000000000000f | (guard) | TO(from, to))
#define SSY(from, to) (0xe290000000000000 | TO(from, to))
#define PBK(from, to) (0xe2a0000000000000 | TO(from, to))
#define SYNC(guard) (0xf0f800000000000f | (guard))
#define BRK(guard) (0xe34000000000000f | (guard))
#define EXIT(guard) (0xe30000000000000f | (guard))
#define KIL(guard) (0xe33000000000000f | (guard))
#define WORDS(...) (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8

static unsigned index_at(uint64_t address)
{
    return address / 32 * 3 + address % 32 / 8 - 1;
}

/* Each block as "FIRST>SUCCESSORS<PREDECESSORS", by the numbers of their first instructions. A successor that
 * a selector or a table chooses has a star. */
static const char *describe(Arena *arena, const FlowGraph *graph)
{
    static const char *const exits[] = {"", "r", "d", "", "t", "?"};
    Text text = {.arena = arena};
    CU_ASSERT_PTR_NULL(flow_verify(graph));
    ARRAY_EACH (id, graph->by_address) {
        const FlowBlock *block = &graph->blocks.items[*id];
        text_format(&text, "%s%u%s>", text.length ? " " : "", index_at(block->start), exits[block->exit]);
        ARRAY_EACH (edge, block->successors)
            text_format(&text, "%x%s", index_at(graph->blocks.items[graph->edges.items[*edge].to].start),
                        graph->edges.items[*edge].kind == FLOW_CASE ? "*" : "");
        text_append(&text, "<");
        ARRAY_EACH (edge, block->predecessors)
            text_format(&text, "%x", index_at(graph->blocks.items[graph->edges.items[*edge].from].start));
    }
    return text_string(&text);
}

/* Banks 1 and 2 both hold a table that leads to instructions 6, 7 and 6, and then a word that is no target.
 */
static void expect_graph(const uint64_t *words, size_t count, const char *wanted)
{
    static const uint8_t table[] = {ADDRESS(6),     0, 0, 0, ADDRESS(7), 0, 0, 0,
                                    ADDRESS(6) - 8, 0, 0, 0, 1,          2, 3, 4};
    Arena *arena = arena_create();
    uint8_t *code = ARENA_NEW(arena, uint8_t, ADDRESS(count));
    for (size_t i = 0; i < 8 * count; i++)
        code[ADDRESS(i / 8) + i % 8] = words[i / 8] >> 8 * (i % 8);
    MaxwellContainer container = {.path = "test"};
    ARRAY_PUSH(arena, container.data,
               (MaxwellData){.name = "table", .bytes = table, .size_bytes = sizeof table});
    MaxwellKernel kernel = {.name = "test", .code = code, .code_bytes = ADDRESS(count - 1) + 8};
    Diagnostics diagnostics = {.arena = arena};
    const char *got =
        describe(arena, &maxwell_recover(arena, &container, &kernel, &diagnostics).functions.items[0]->graph);
    diagnostics_flush(&diagnostics, "test", stderr);
    if (strcmp(got, wanted) != 0)
        fprintf(stderr, "got %s\nnot %s\n", got, wanted);
    CU_ASSERT_STRING_EQUAL(got, wanted);
    CU_ASSERT_EQUAL(diagnostics.error_count, 0);
    arena_destroy(arena);
}

static void blocks_are_found_by_following_branches(void)
{
    expect_graph(
        WORDS(EXIT(IF_P0), KIL(IF_P0), BRA(IF_P0, 2, 5), BRA(ALWAYS, 3, 6), UINT64_MAX, NOP, EXIT(ALWAYS)),
        "0r>1< 1d>2<0 2>53<1 3>6<2 5>6<2 6r><53");
}

static void a_split_moves_successors_and_their_predecessors(void)
{
    expect_graph(WORDS(NOP, SSY(1, 4), SYNC(IF_P0), EXIT(ALWAYS), BRA(IF_P0, 4, 1), EXIT(ALWAYS)),
                 "0>1< 1>34<04 3r><1 4>15<1 5r><4");
}

static void a_break_discards_a_pending_sync(void)
{
    expect_graph(WORDS(SSY(0, 6), PBK(1, 5), SSY(2, 4), BRK(IF_P0), BRK(ALWAYS), SYNC(ALWAYS), EXIT(ALWAYS)),
                 "0>45< 4>5<0 5>6<04 6r><5");
}

static void several_pushes_give_a_selector(void)
{
    expect_graph(WORDS(BRA(IF_P0, 0, 3), SSY(1, 5), BRA(ALWAYS, 2, 4), SSY(3, 6), SYNC(ALWAYS), EXIT(ALWAYS),
                       EXIT(ALWAYS)),
                 "0>31< 1>4<0 3>4<0 4>6*5*<31 5r><4 6r><4");
}

static void tables_are_bounded_in_both_ways(void)
{
    const uint64_t at_most_2 = 0x3820038000270000, above_2 = 0x3668038000270007, times_4 = 0x3848000000270001;
    const uint64_t load = 0xef94000000070101, branch = 0xe25000000007010f | TO(5, 0);
    const uint64_t from_start = branch - (UINT64_C(8) << 20);
    expect_graph(WORDS(NOP, at_most_2, NOP, times_4, load | UINT64_C(1) << 36, from_start, NOP, EXIT(ALWAYS)),
                 "0>6*7*6*< 6>7<00 7r><06");
    expect_graph(WORDS(NOP, above_2, BRA(IF_P0, 2, 7), times_4, load | UINT64_C(2) << 36, from_start, NOP,
                       EXIT(ALWAYS)),
                 "0>73< 3>6*7*6*<0 6>7<33 7r><036");
}

int main(void)
{
    return UNIT_RUN(UNIT(blocks_are_found_by_following_branches),
                    UNIT(a_split_moves_successors_and_their_predecessors),
                    UNIT(a_break_discards_a_pending_sync), UNIT(several_pushes_give_a_selector),
                    UNIT(tables_are_bounded_in_both_ways));
}
