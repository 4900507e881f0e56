/* Each block becomes a chain of nodes, and each phi a parameter. */
#include "cfg/build.h"

typedef struct {
    uint32_t block;
    float probability;
} Successor;

typedef struct {
    OperandArray inputs;
    IdArray from;
} Phi;

/* What a node cannot say until every block is there. */
typedef struct SourceBlock {
    NodeId head;
    ARRAY(Successor) successors; /* distinct */
    ARRAY(Phi) phis;
    IdArray branches;        /* where each leads */
    uint32_t jump;           /* where the last instruction leads, or NO_ID */
    uint32_t indirect_count; /* of the indirect jumps that lead here */
    LoopFacts facts;
} SourceBlock;

void build_begin_block(CfgBuilder *builder, uint32_t trip_count, bool forbids_unrolling)
{
    Cfg *cfg = builder->cfg;
    NodeId head = builder->blocks.count ? cfg_add_node(cfg) : CFG_ENTRY;
    cfg_node(cfg, head)->forbids_unrolling = forbids_unrolling;
    ARRAY_PUSH(cfg->arena, builder->blocks,
               (SourceBlock){.head = head, .jump = NO_ID, .facts.trip_count = trip_count});
}

static Successor *find_successor(const SourceBlock *block, uint32_t to)
{
    ARRAY_EACH (successor, block->successors)
        if (successor->block == to)
            return successor;
    return NULL;
}

void build_successor(CfgBuilder *builder, uint32_t block, float probability)
{
    Successor *known = find_successor(&ARRAY_LAST(builder->blocks), block);
    if (known)
        known->probability += probability;
    else
        ARRAY_PUSH(builder->cfg->arena, ARRAY_LAST(builder->blocks).successors,
                   (Successor){block, probability});
}

void build_phi(CfgBuilder *builder, Operand output, OperandArray inputs, IdArray from)
{
    SourceBlock *block = &ARRAY_LAST(builder->blocks);
    ARRAY_PUSH(builder->cfg->arena, cfg_node(builder->cfg, block->head)->parameters, output);
    ARRAY_PUSH(builder->cfg->arena, block->phis, (Phi){inputs, from});
}

void build_step(CfgBuilder *builder, Step step)
{
    SourceBlock *block = &ARRAY_LAST(builder->blocks);
    block->facts.has_independent_trips |= step.memory && step.memory->keeps_to_trip;
    ARRAY_PUSH(builder->cfg->arena, cfg_node(builder->cfg, block->head)->steps, step);
}

void build_branch(CfgBuilder *builder, Operand condition, uint32_t to, Place place)
{
    build_step(builder, (Step){.opcode = MACHINE_BRANCH,
                               .operation = NO_ID,
                               .unit = NO_ID,
                               .site = 2 * ++builder->site_count,
                               .guard = condition,
                               .place = place});
    ARRAY_PUSH(builder->cfg->arena, ARRAY_LAST(builder->blocks).branches, to);
}

void build_jump(CfgBuilder *builder, uint32_t to)
{
    ARRAY_LAST(builder->blocks).jump = to;
}

static Edge make_edge(const CfgBuilder *builder, uint32_t from, uint32_t to, EdgeKind kind, float probability)
{
    Edge edge = {.to = builder->blocks.items[to].head, .kind = kind, .probability = probability};
    ARRAY_EACH (phi, builder->blocks.items[to].phis) {
        uint32_t index = ids_find(phi->from, from);
        ARRAY_PUSH(builder->cfg->arena, edge.arguments,
                   index == NO_ID ? NO_OPERAND : phi->inputs.items[index]);
    }
    return edge;
}

static void add_edge(Cfg *cfg, NodeId from, Edge edge)
{
    ARRAY_PUSH(cfg->arena, cfg_node(cfg, from)->successors, edge);
}

/* No code can stand on the edge of an indirect jump, so it lands on a node of its own. A landing that several
 * jumps share has parameters; any other hands the arguments on itself. */
static void add_indirect_edge(const CfgBuilder *builder, NodeId node, uint32_t from, Successor successor)
{
    Cfg *cfg = builder->cfg;
    NodeId *landing = &cfg->landings[successor.block];
    Edge edge = make_edge(builder, from, successor.block, EDGE_JUMP, successor.probability);
    bool is_shared = builder->blocks.items[successor.block].indirect_count > 1;
    if (*landing == NO_ID) {
        *landing = cfg_add_node(cfg);
        cfg_node(cfg, *landing)->is_address_taken = true;
        Edge onward = make_edge(builder, from, successor.block, EDGE_FALL_THROUGH, 1);
        for (uint32_t index = 0; is_shared && index < onward.arguments.count; index++) {
            onward.arguments.items[index] = cfg_new_value(cfg);
            ARRAY_PUSH(cfg->arena, cfg_node(cfg, *landing)->parameters, onward.arguments.items[index]);
        }
        add_edge(cfg, *landing, onward);
    }
    edge.to = *landing;
    edge.arguments.count = is_shared ? edge.arguments.count : 0;
    add_edge(cfg, node, edge);
}

/* Where a block goes on that ends in no jump: to the successor that no branch names. */
static uint32_t remaining_successor(const SourceBlock *block)
{
    ARRAY_EACH (successor, block->successors)
        if (ids_find(block->branches, successor->block) == NO_ID)
            return successor->block;
    return block->successors.count ? ARRAY_LAST(block->successors).block : NO_ID;
}

/* Returns the node of the steps after it. `left` is the share of the block's runs that reach the branch. */
static NodeId split_at_branch(const CfgBuilder *builder, NodeId node, uint32_t position, uint32_t from,
                              uint32_t to, float *left)
{
    const Successor *successor = find_successor(&builder->blocks.items[from], to);
    float taken = successor ? successor->probability : 0, share = *left > taken ? taken / *left : 1;
    *left -= taken;
    NodeId next = cfg_split_node(builder->cfg, node, position + 1, EDGE_FALL_THROUGH);
    cfg_node(builder->cfg, node)->successors.items[0] = make_edge(builder, from, to, EDGE_JUMP, share);
    add_edge(builder->cfg, node, (Edge){.to = next, .kind = EDGE_FALL_THROUGH, .probability = 1 - share});
    return next;
}

static void connect_block(const CfgBuilder *builder, uint32_t index)
{
    Cfg *cfg = builder->cfg;
    const SourceBlock *block = &builder->blocks.items[index];
    NodeId node = block->head;
    StepArray steps = cfg_node(cfg, node)->steps;
    const uint32_t *branch = block->branches.items;
    float left = 1;
    ARRAY_EACH (step, steps) {
        uint32_t position = (uint32_t)(step - cfg_node(cfg, node)->steps.items);
        if (step->opcode == MACHINE_BRANCH) {
            node = split_at_branch(builder, node, position, index, *branch++, &left);
        } else if (step->opcode == MACHINE_INDIRECT) {
            ARRAY_EACH (successor, block->successors)
                add_indirect_edge(builder, node, index, *successor);
            return;
        } else if (step->opcode == MACHINE_RETURN || step->opcode == MACHINE_LONG_JUMP) {
            cfg_node(cfg, node)->steps.count = position + 1;
            add_edge(cfg, node, (Edge){.to = CFG_EXIT, .kind = EDGE_JUMP, .probability = 1});
            return;
        }
    }
    uint32_t next = block->jump == NO_ID ? remaining_successor(block) : block->jump;
    if (next != NO_ID)
        add_edge(cfg, node,
                 make_edge(builder, index, next, block->jump == NO_ID ? EDGE_FALL_THROUGH : EDGE_JUMP, 1));
}

static void mark_back_edges(const Cfg *cfg, const SourceBlock *block)
{
    const Node *header = cfg_node(cfg, block->head);
    if (header->loop == NO_ID || cfg->loops.items[header->loop].header != block->head)
        return;
    ARRAY_EACH (predecessor, header->predecessors)
        if (cfg_loop_contains(cfg, header->loop, predecessor->from))
            cfg_edge(cfg, *predecessor)->repeats = block->facts;
}

void build_finish(CfgBuilder *builder)
{
    Cfg *cfg = builder->cfg;
    cfg->landings = ids_unset(cfg->arena, builder->blocks.count);
    ARRAY_EACH (block, builder->blocks) {
        const Step *control = node_control(cfg_node(cfg, block->head));
        if (control && control->opcode == MACHINE_INDIRECT)
            ARRAY_EACH (successor, block->successors)
                builder->blocks.items[successor->block].indirect_count++;
    }
    for (uint32_t index = 0; index < builder->blocks.count; index++)
        connect_block(builder, index);
    cfg_split_at_calls(cfg);
    cfg_analyse(cfg);
    ARRAY_EACH (block, builder->blocks)
        mark_back_edges(cfg, block);
    cfg_simplify(cfg);
}
