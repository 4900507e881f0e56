#include "guest/flow.h"

#include <inttypes.h>

static const char *const exit_names[] = {
    [FLOW_STAYS] = NULL,         [FLOW_RETURNS] = "return",
    [FLOW_DISCARDS] = "discard", [FLOW_TAIL_CALLS] = "tail call",
    [FLOW_TRAPS] = "trap",       [FLOW_UNKNOWN] = "unknown target",
};

static void print_edge_label(const FlowEdge *edge, Text *out)
{
    static const char *const kinds[] = {
        [FLOW_FALL] = "fall", [FLOW_JUMP] = "jump", [FLOW_TAKEN] = "taken", [FLOW_CASE] = "case"};
    text_append(out, kinds[edge->kind]);
    if (edge->kind == FLOW_CASE)
        text_format(out, " %" PRIu64, edge->value);
    if (edge->label)
        text_format(out, " %s", edge->label);
}

static void print_block(const FlowGraph *graph, const FlowBlock *block, FlowPrinter print, void *context,
                        Text *out)
{
    text_format(out, "block 0x%" PRIx64 "..0x%" PRIx64, block->start, block->end);
    ARRAY_EACH (edge, block->predecessors)
        text_format(out, "%s0x%" PRIx64, edge == block->predecessors.items ? " from " : ", ",
                    graph->blocks.items[graph->edges.items[*edge].from].start);
    text_append(out, "\n");
    if (print)
        print(context, block, out);
    ARRAY_EACH (id, block->successors) {
        const FlowEdge *edge = &graph->edges.items[*id];
        text_format(out, "  -> 0x%" PRIx64 " (", graph->blocks.items[edge->to].start);
        print_edge_label(edge, out);
        text_append(out, ")\n");
    }
    if (exit_names[block->exit])
        text_format(out, "  -> %s\n", exit_names[block->exit]);
}

void flow_print(const FlowGraph *graph, FlowPrinter print, void *context, Text *out)
{
    text_format(out, "function %s\n", graph->name);
    ARRAY_EACH (id, graph->by_address)
        print_block(graph, &graph->blocks.items[*id], print, context, out);
}

/* A Graphviz string whose lines are set flush left. */
static void print_quoted(const char *string, Text *out)
{
    text_append(out, "\"");
    for (; *string; string++) {
        if (*string == '"' || *string == '\\')
            text_append(out, "\\");
        if (*string == '\n')
            text_append(out, "\\l");
        else if (*string == '&')
            text_append(out, "&amp;");
        else
            text_append_bytes(out, string, 1);
    }
    text_append(out, "\"");
}

void flow_print_dot(const FlowGraph *graph, FlowPrinter print, void *context, Text *out)
{
    text_append(out, "digraph ");
    print_quoted(graph->name, out);
    text_append(out, " {\n  node [shape=box, fontname=monospace];\n");
    ARRAY_EACH (id, graph->by_address) {
        const FlowBlock *block = &graph->blocks.items[*id];
        Text label = {.arena = graph->arena};
        text_format(&label, "0x%" PRIx64 "\n", block->start);
        if (print)
            print(context, block, &label);
        if (exit_names[block->exit])
            text_format(&label, "(%s)\n", exit_names[block->exit]);
        text_format(out, "  b%u [label=", *id);
        print_quoted(label.bytes, out);
        text_append(out, "];\n");
    }
    ARRAY_EACH (edge, graph->edges) {
        Text label = {.arena = graph->arena};
        print_edge_label(edge, &label);
        text_format(out, "  b%u -> b%u [label=", edge->from, edge->to);
        print_quoted(label.bytes, out);
        text_append(out, "];\n");
    }
    text_append(out, "}\n");
}
