/* Resolves pops to edges, by walking each block once for every control stack that it can be entered with. */
#include "guest/maxwell/graph.h"

/* Compilers give a block one stack, or a few. */
enum { MAX_STACKS_PER_BLOCK = 64 };

typedef struct {
    uint32_t below, push_address, target_block;
    MaxwellFlavour kind;
} Entry;

typedef struct {
    uint32_t block, stack;
} Visit;

typedef struct {
    const MaxwellCode *code;
    MaxwellFunction *function;
    ARRAY(Entry) stacks; /* a stack is its newest entry */
    ARRAY(Visit) visits;
    Map stack_numbers, visited;
} Walk;

static void visit(Walk *walk, uint32_t block, uint32_t stack)
{
    uint64_t key = (uint64_t)block << 32 | stack;
    if (map_get_number(&walk->visited, key) != NO_ID)
        return;
    map_put_number(&walk->visited, key, 0);
    ARRAY_PUSH(walk->code->arena, walk->visits, (Visit){block, stack});
}

/* Returns NO_ID after a diagnostic. */
static uint32_t push(Walk *walk, uint32_t stack, const MaxwellInstruction *instruction)
{
    uint32_t target = maxwell_target(walk->code, instruction->operands[ROLE_A].value);
    if (target == NO_ID)
        return NO_ID;
    for (uint32_t entry = stack; entry; entry = walk->stacks.items[entry].below)
        if (walk->stacks.items[entry].push_address == instruction->address) {
            maxwell_report(
                walk->code, instruction,
                "control stacks conflict: a loop repeats this push with no pop, so the stack has no bound");
            return NO_ID;
        }
    uint64_t key = (uint64_t)instruction->address << 32 | stack;
    if (map_get_number(&walk->stack_numbers, key) == NO_ID) {
        map_put_number(&walk->stack_numbers, key, walk->stacks.count);
        ARRAY_PUSH(walk->code->arena, walk->stacks,
                   (Entry){stack, instruction->address, flow_find(&walk->function->graph, target),
                           instruction->flavour});
    }
    return map_get_number(&walk->stack_numbers, key);
}

/* The newest entry of the kind, or 0. */
static uint32_t newest(const Walk *walk, uint32_t stack, MaxwellFlavour kind)
{
    while (stack && walk->stacks.items[stack].kind != kind)
        stack = walk->stacks.items[stack].below;
    return stack;
}

static bool pop(Walk *walk, uint32_t block, const MaxwellInstruction *instruction, MaxwellPassage *passage)
{
    uint32_t entry = newest(walk, passage->pushed, instruction->flavour);
    if (entry) {
        passage->popped = walk->stacks.items[entry].below;
        passage->pop_target = walk->stacks.items[entry].target_block;
        visit(walk, passage->pop_target, passage->popped);
        return true;
    }
    bool leaves = instruction->flavour == MAXWELL_ENTRY_EXIT || instruction->flavour == MAXWELL_ENTRY_RETURN;
    walk->function->graph.blocks.items[block].exit = leaves ? FLOW_RETURNS : FLOW_UNKNOWN;
    return leaves ||
           maxwell_report(walk->code, instruction,
                          "control stacks conflict: some path comes here with no push of this kind to pop");
}

static bool pass_through(Walk *walk, Visit at)
{
    const FlowGraph *graph = &walk->function->graph;
    const FlowBlock *block = &graph->blocks.items[at.block];
    MaxwellBlock *facts = &walk->function->blocks.items[at.block];
    MaxwellPassage passage = {.entered = at.stack, .pushed = at.stack, .pop_target = NO_ID};
    MAXWELL_EACH(address, block)
    {
        MaxwellInstruction instruction = maxwell_fetch(walk->code, address);
        if (facts->passages.count == MAX_STACKS_PER_BLOCK)
            return maxwell_report(walk->code, &instruction,
                                  "control stacks conflict: too many different ones come here");
        if (instruction.opcode == MAXWELL_CAL && newest(walk, passage.pushed, MAXWELL_ENTRY_EXIT))
            return maxwell_report(walk->code, &instruction, "a call after PEXIT is not supported");
        if (instruction.opcode == MAXWELL_PUSH &&
            (passage.pushed = push(walk, passage.pushed, &instruction)) == NO_ID)
            return false;
        if (instruction.opcode == MAXWELL_POP && !pop(walk, at.block, &instruction, &passage))
            return false;
    }
    ARRAY_PUSH(graph->arena, facts->passages, passage);
    ARRAY_EACH (edge, block->successors)
        visit(walk, graph->edges.items[*edge].to, passage.pushed);
    return true;
}

static void add_edges(const Walk *walk, uint32_t id)
{
    FlowGraph *graph = &walk->function->graph;
    const MaxwellBlock *block = &walk->function->blocks.items[id];
    MaxwellInstruction last = maxwell_last(walk->code, &graph->blocks.items[id]);
    bool needs_selector = false;
    ARRAY_EACH (passage, block->passages)
        needs_selector |= passage->pop_target != block->passages.items[0].pop_target;
    FlowEdgeKind kind = needs_selector ? FLOW_CASE : maxwell_is_conditional(&last) ? FLOW_TAKEN : FLOW_JUMP;
    ARRAY_EACH (passage, block->passages)
        if (passage->pop_target != NO_ID && (needs_selector || passage == block->passages.items))
            flow_add_edge(graph, (FlowEdge){id, passage->pop_target, kind,
                                            needs_selector ? passage->entered : 0, last.name});
}

void maxwell_resolve_pops(const MaxwellCode *code, MaxwellFunction *function)
{
    Walk walk = {code, function, .stack_numbers = {.arena = code->arena}, .visited = {.arena = code->arena}};
    ARRAY_PUSH(code->arena, walk.stacks, (Entry){0});
    visit(&walk, 0, 0);
    for (uint32_t i = 0; i < walk.visits.count; i++)
        if (!pass_through(&walk, walk.visits.items[i]))
            break;
    for (uint32_t id = 0; id < function->blocks.count; id++)
        add_edges(&walk, id);
}
