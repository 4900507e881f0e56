/* The machine IR of one function: a control-flow graph of steps. It is in SSA form until registers are
 * allocated; in place of phis, a node has parameters and each edge into it has as many arguments. */
#ifndef CFG_CFG_H
#define CFG_CFG_H
#include "cfg/module.h"

typedef uint32_t NodeId, LoopId;

typedef enum { EDGE_JUMP, EDGE_FALL_THROUGH, EDGE_CALL_PASS } EdgeKind;

/* What LLVM knew of a loop. Its back edges carry it, and no other edge into its header does, so it outlasts
 * the merging of nodes: an edge with other facts begins the loop anew, and is never merged with these. */
typedef struct {
    uint32_t trip_count;        /* the runs of the header for each entry, if constant; else 0 */
    uint32_t least_trips;       /* or 0. Its branch then tests a counter that holds the trips to come */
    bool has_independent_trips; /* its accesses' `keeps_to_trip` holds */
} LoopFacts;

typedef struct {
    NodeId to;
    EdgeKind kind;
    float probability;
    bool is_back;
    OperandArray arguments;
    LoopFacts repeats;
} Edge;

typedef struct {
    NodeId from;
    uint32_t index; /* among the successors of `from` */
} Predecessor;

/* A call, branch or return is the last step of its node, and inline assembly has a node to itself, which
 * only the moves of its operands share. After a branch,
 * successor 0 has the predicate true and successor 1 false. The node after a call has no
 * other predecessor. */
typedef struct {
    OperandArray parameters;
    StepArray steps;
    ARRAY(Edge) successors;
    bool is_address_taken; /* then only indirect jumps lead here */
    bool is_assembly;
    bool forbids_unrolling;

    /* Set by cfg_analyse(). */
    ARRAY(Predecessor) predecessors;
    uint32_t position; /* in `order`; NO_ID if the node is never reached */
    NodeId dominator;
    LoopId loop;     /* the innermost, or NO_ID */
    float frequency; /* for each call of the function */
} Node;

typedef struct {
    NodeId header;
    LoopId parent;
    IdArray nodes; /* in reverse postorder, those of inner loops too */
    uint32_t depth;
    bool is_innermost;
} Loop;

typedef struct {
    uint64_t size_bytes;
    uint32_t alignment_bytes;
} FrameObject;

/* A bank is a set of register files. A value of the guard bank holds 0 or 1 on every path, also on one that
 * only speculation takes, so a word register can hold it too. The vector bank has all that is wider than a
 * word. */
typedef enum { BANK_WORD, BANK_GUARD, BANK_VECTOR } Bank;

typedef struct {
    Bank bank;
    uint16_t element_bits, lanes;
} ValueType;

enum { CFG_ENTRY = 0, CFG_EXIT = 1 };

struct Cfg {
    Arena *arena;
    const Machine *machine;
    const MachineModule *module;
    uint32_t function; /* in the module */
    ARRAY(Node) nodes;
    uint32_t value_count, value_capacity;
    ValueType *types; /* by value */
    ARRAY(FrameObject) frame;
    NodeId *landings; /* by block of OPERAND_BLOCK: the node that its address stands for, or NO_ID */

    /* Set by cfg_analyse(). */
    IdArray order;     /* the nodes that are reached, in reverse postorder */
    ARRAY(Loop) loops; /* each after those inside it */
};

/* A graph of only the entry and the exit, with so many words as values. */
Cfg *cfg_create(Arena *arena, const Machine *machine, const MachineModule *module, uint32_t function,
                uint32_t value_count);
/* Of an analysed graph. It shares only inline assembly and places, and keeps all ids. */
Cfg *cfg_copy(Arena *arena, const Cfg *original);
/* Finds order, predecessors, back edges, dominators, loops and frequencies. Empties the nodes that are never
 * reached. */
void cfg_analyse(Cfg *cfg);
/* In SSA form: finds the types, folds constants, propagates copies, and drops dead steps and needless
 * parameters. Nodes and edges stay. */
void cfg_clean(Cfg *cfg);
/* The same, and also folds branches, drops empty nodes and joins nodes that follow each other. Leaves the
 * graph analysed. */
void cfg_simplify(Cfg *cfg);
/* Lets edges skip empty nodes, and joins nodes that follow each other. Takes and leaves an analysed graph. */
void cfg_drop_empty_nodes(Cfg *cfg);

/* A word. */
Operand cfg_new_value(Cfg *cfg);
NodeId cfg_add_node(Cfg *cfg);
/* Moves the steps from that position on, and the successors, to a new node. Needs a new analysis. */
NodeId cfg_split_node(Cfg *cfg, NodeId id, uint32_t position, EdgeKind kind);
/* Ends a node after each call, and gives inline assembly a node of its own. Returns whether the graph needs a
 * new analysis. */
bool cfg_split_at_calls(Cfg *cfg);
/* Puts a new node on the edge; the arguments move to the edge that leaves it. Needs a new analysis. */
NodeId cfg_split_edge(Cfg *cfg, NodeId from, uint32_t index);
bool cfg_loop_contains(const Cfg *cfg, LoopId loop, NodeId node);
/* The last step if it transfers control, else NULL. */
Step *node_control(const Node *node);
/* Whether the two may become one: they lead to one node, and both repeat its loop or neither does. */
bool edges_can_merge(const Edge *first, const Edge *second);
/* Of a node with an edge to itself: the facts that hold if only that edge counts as repeating it. */
LoopFacts cfg_self_loop_facts(const Cfg *cfg, NodeId id);
/* Adds steps at the end of the node, but before any transfer of control. */
void node_append(Arena *arena, Node *node, StepArray steps);
void node_prepend(Arena *arena, Node *node, StepArray steps);

static inline Node *cfg_node(const Cfg *cfg, NodeId node)
{
    return &cfg->nodes.items[node];
}

static inline Edge *cfg_edge(const Cfg *cfg, Predecessor predecessor)
{
    return &cfg_node(cfg, predecessor.from)->successors.items[predecessor.index];
}

static inline const MachineFunction *cfg_function(const Cfg *cfg)
{
    return &cfg->module->functions.items[cfg->function];
}

static inline ValueType cfg_bank_type(const Cfg *cfg, Bank bank)
{
    return (ValueType){bank, bank == BANK_GUARD ? 1 : (uint16_t)cfg->machine->word_bits, 1};
}

static inline bool cfg_is_vector(const Cfg *cfg, Operand operand)
{
    return operand.kind == OPERAND_VALUE && cfg->types[operand.id].bank == BANK_VECTOR;
}

static inline bool cfg_is_condition(const Cfg *cfg, Operand operand)
{
    return operand.kind == OPERAND_VALUE ? cfg->types[operand.id].bank == BANK_GUARD
                                         : operand_is_number(operand, 0) || operand_is_number(operand, 1);
}

/* Declares `step` as a pointer to each step that is reached, and `id` as one to the id of its node. */
#define CFG_EACH_STEP(id, step, cfg)                                                                         \
    ARRAY_EACH (id, (cfg)->order)                                                                            \
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
#endif
