#include "guest/structure.h"
#include "support/bits.h"

#include <inttypes.h>
#include <string.h>

/* Deeper lines are indented no further, which keeps the text linear in the tree. */
enum { MAX_INDENT = 40 };

typedef struct {
    const StructureNode *nodes;
    const FlowGraph *graph;
    FlowPrinter print;
    void *context;
    Text *out;
    uint32_t depth;
    uint32_t *arms_seen; /* by branch node */
} Printer;

static void indent(const Printer *printer)
{
    text_format(printer->out, "%*s", (int)(2 * MIN(printer->depth, (uint32_t)MAX_INDENT)), "");
}

static void print_block(const Printer *printer, const FlowBlock *block)
{
    text_format(printer->out, "block 0x%" PRIx64 "\n", block->start);
    Text lines = {.arena = printer->graph->arena};
    if (printer->print)
        printer->print(printer->context, block, &lines);
    for (const char *line = text_string(&lines); *line;) {
        size_t length = strcspn(line, "\n");
        indent(printer);
        text_format(printer->out, "%.*s\n", (int)length, line);
        line += length + (line[length] != 0);
    }
}

static void print_arm_head(const Printer *printer, uint32_t branch)
{
    const FlowBlock *block = &printer->graph->blocks.items[printer->nodes[branch].block];
    uint32_t arm = printer->arms_seen[branch]++;
    if (arm == block->successors.count) {
        text_append(printer->out, "else {\n");
        return;
    }
    const FlowEdge *edge = &printer->graph->edges.items[block->successors.items[arm]];
    if (edge->kind == FLOW_CASE)
        text_format(printer->out, "case %" PRIu64 " {\n", edge->value);
    else if (arm == 0)
        text_format(printer->out, "if (%s%s%s) {\n", edge->kind == FLOW_FALL ? "not taken" : "taken",
                    edge->label ? " " : "", edge->label ? edge->label : "");
    else
        text_append(printer->out, "else {\n");
}

/* Whether the node is written with braces. */
static bool has_braces(const Printer *printer, uint32_t id)
{
    const StructureNode *node = &printer->nodes[id];
    if (node->kind != STRUCTURE_SEQUENCE)
        return node->kind == STRUCTURE_LOOP || node->kind == STRUCTURE_DISPATCH;
    return node->is_target ||
           (node->parent != NO_ID && printer->nodes[node->parent].kind == STRUCTURE_BRANCH);
}

static void open_node(Printer *printer, uint32_t id)
{
    static const char *const words[] = {
        [STRUCTURE_SEQUENCE] = "",          [STRUCTURE_LOOP] = "loop ",
        [STRUCTURE_DISPATCH] = "dispatch ", [STRUCTURE_BREAK] = "break",
        [STRUCTURE_CONTINUE] = "continue",  [STRUCTURE_GOTO] = "select",
        [STRUCTURE_RETURN] = "return",      [STRUCTURE_UNKNOWN] = "unknown target"};
    const StructureNode *node = &printer->nodes[id];
    bool braces = has_braces(printer, id);
    if (node->kind == STRUCTURE_BRANCH || (node->kind == STRUCTURE_SEQUENCE && !braces))
        return;
    indent(printer);
    printer->depth += braces;
    FlowExit exit =
        node->kind == STRUCTURE_RETURN ? printer->graph->blocks.items[node->block].exit : FLOW_STAYS;
    if (node->kind == STRUCTURE_BLOCK)
        print_block(printer, &printer->graph->blocks.items[node->block]);
    else if (printer->nodes[node->parent].kind == STRUCTURE_BRANCH)
        print_arm_head(printer, node->parent);
    else if (braces && node->is_target)
        text_format(printer->out, "L%u: %s{\n", id, words[node->kind]);
    else if (braces)
        text_format(printer->out, "%s{\n", words[node->kind]);
    else if (node->target != NO_ID)
        text_format(printer->out, "%s L%u\n", words[node->kind], node->target);
    else if (exit == FLOW_DISCARDS || exit == FLOW_TRAPS)
        text_append(printer->out, exit == FLOW_TRAPS ? "trap\n" : "discard\n");
    else
        text_format(printer->out, "%s\n", words[node->kind]);
}

static void close_node(Printer *printer, uint32_t id)
{
    if (!has_braces(printer, id))
        return;
    printer->depth--;
    indent(printer);
    text_append(printer->out, "}\n");
}

void structure_print(const StructureTree *tree, const FlowGraph *graph, FlowPrinter print, void *context,
                     Text *out)
{
    Printer printer = {tree->nodes.items,
                       graph,
                       print,
                       context,
                       out,
                       1,
                       ARENA_NEW(graph->arena, uint32_t, tree->nodes.count)};
    text_format(out, "function %s\n", graph->name);
    for (uint32_t node = 0; node != NO_ID;) {
        open_node(&printer, node);
        uint32_t next = structure_next(tree, node);
        uint32_t stays_open = next == NO_ID ? NO_ID : printer.nodes[next].parent;
        for (; node != stays_open; node = printer.nodes[node].parent)
            close_node(&printer, node);
        node = next;
    }
}
