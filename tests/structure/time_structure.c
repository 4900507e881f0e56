/* A benchmark: how the structurizer's time grows with a row of if/else. It prints times and judges nothing.
 */
#include "guest/structure.h"

#include <malloc.h>
#include <stdio.h>
#include <time.h>

static FlowGraph row_of_conditions(Arena *arena, uint32_t count)
{
    FlowGraph graph = {.arena = arena};
    for (uint32_t i = 0; i <= 3 * count; i++)
        ARRAY_PUSH(arena, graph.blocks, (FlowBlock){0});
    for (uint32_t head = 0; head < 3 * count; head += 3)
        for (uint32_t arm = head + 1; arm <= head + 2; arm++) {
            flow_add_edge(&graph, (FlowEdge){.from = head, .to = arm});
            flow_add_edge(&graph, (FlowEdge){.from = arm, .to = head + 3});
        }
    return graph;
}

/* The best of several runs, in processor time. */
static double measure_seconds(uint32_t count)
{
    Arena *arena = arena_create();
    FlowGraph graph = row_of_conditions(arena, count);
    double best = 1e9;
    for (int run = 0; run < 30; run++) {
        ArenaMark mark = arena_mark(arena);
        struct timespec start, end;
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &start);
        structure_build(arena, &graph);
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &end);
        double seconds = (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
        best = seconds < best ? seconds : best;
        arena_release(arena, mark);
    }
    arena_destroy(arena);
    return best;
}

int main(void)
{
    /* Else only the larger graphs would pay for fresh pages in every run. */
    mallopt(M_MMAP_THRESHOLD, 1 << 25);
    mallopt(M_TRIM_THRESHOLD, 1 << 28);
    double first = measure_seconds(100);
    for (uint32_t count = 100; count <= 10000; count *= 10) {
        double seconds = count == 100 ? first : measure_seconds(count);
        printf("%5u if/else: %8.0f us, %5.1f times the first\n", count, 1e6 * seconds, seconds / first);
    }
    return 0;
}
