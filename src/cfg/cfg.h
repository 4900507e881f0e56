/* The control-flow graph of one function. It is in SSA form until registers are allocated; in place of phis,
 * a node has parameters and each edge into it has as many arguments. */
#ifndef CFG_CFG_H
#define CFG_CFG_H
#include "cfg/machine_function.h"

typedef uint32_t NodeId, LoopId;
typedef ARRAY(Operand) OperandArray;

/* A machine instruction, but for these differences: there are no phis and no direct jumps; the condition of a
 * select or branch is its `guard`; and an operation with a guard runs only if that holds, else its outputs
 * are undefined. A select gives inputs[0] if its guard holds. Only an operation's guard is ever inverted.
 * On a machine with guards, only bit 0 of a `guard` counts. */
typedef struct {
    MachineOpcode opcode;
    OperationId operation;
    UnitId unit;
    OperandArray inputs, outputs;
    Operand guard; /* OPERAND_UNDEFINED: none */
    bool is_inverted, is_volatile, is_tail_call;
    uint32_t site; /* of a branch, for profiles: see scheduler/profile.h; else 0 */
    const MemoryAccess *memory;
    const InlineAssembly *assembly;
    Place place;
} Step;
typedef ARRAY(Step) StepArray;

typedef enum { EDGE_JUMP, EDGE_FALL_THROUGH, EDGE_CALL_PASS } EdgeKind;

typedef struct {
    NodeId to;
    EdgeKind kind;
    float probability;
    bool is_back;
    OperandArray arguments;
} Edge;

typedef struct {
    NodeId from;
    uint32_t index; /* among the successors of `from` */
} Predecessor;

/* A call, branch or return is the last step of its node, and inline assembly the only one. After a branch,
 * successor 0 has the predicate true and successor 1 false. The node after a call has no
 * other predecessor. */
typedef struct {
    OperandArray parameters;
    StepArray steps;
    ARRAY(Edge) successors;
    bool is_address_taken; /* then only indirect jumps lead here */
    bool forbids_unrolling;
    uint32_t trip_count;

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

enum { CFG_ENTRY = 0, CFG_EXIT = 1 };

typedef struct {
    Arena *arena;
    const Machine *machine;
    const MachineModule *module;
    const MachineFunction *function;
    ARRAY(Node) nodes;
    uint32_t value_count;
    ARRAY(FrameObject) frame;
    NodeId *landings; /* by machine block: the node that its address stands for, or NO_ID */

    /* Set by cfg_analyse(). */
    IdArray order;     /* the nodes that are reached, in reverse postorder */
    ARRAY(Loop) loops; /* each after those inside it */
} Cfg;

/* Builds and analyses the graph. Returns NULL after an error: a call of an undefined function. */
Cfg *cfg_build(Arena *arena, const Machine *machine, const MachineModule *module, uint32_t function,
               Diagnostics *diagnostics);
/* Finds order, predecessors, back edges, dominators, loops and frequencies. */
void cfg_analyse(Cfg *cfg);
/* In SSA form: propagates copies, and drops dead steps, needless parameters and empty nodes, and joins nodes
 * that follow each other. Leaves the graph analysed. */
void cfg_simplify(Cfg *cfg);
/* Lets edges skip empty nodes, and joins nodes that follow each other. Leaves the graph analysed. */
void cfg_drop_empty_nodes(Cfg *cfg);

NodeId cfg_add_node(Cfg *cfg);
/* Puts a new node on the edge; the arguments move to the edge that leaves it. Needs a new analysis. */
NodeId cfg_split_edge(Cfg *cfg, NodeId from, uint32_t index);
bool cfg_loop_contains(const Cfg *cfg, LoopId loop, NodeId node);
/* The last step if it transfers control, else NULL. */
Step *node_control(const Node *node);
bool node_is_assembly(const Node *node);
/* Adds steps at the end of the node, but before any transfer of control. */
void node_append(Arena *arena, Node *node, StepArray steps);
void node_prepend(Arena *arena, Node *node, StepArray steps);

Step step_copy(Arena *arena, Operand output, Operand input);
/* `output` may be OPERAND_UNDEFINED for none. */
Step step_operation(Arena *arena, OperationId operation, Operand output, const Operand *inputs,
                    uint32_t input_count);
Step step_binary(Arena *arena, OperationId operation, Operand output, Operand first, Operand second);
Step step_select(Arena *arena, Operand output, Operand condition, Operand if_true, Operand if_false);
/* Whether it matters even when nothing uses its outputs. */
bool step_has_effects(const Machine *machine, const Step *step);
/* Whether it is harmless on a path that does not need it, whatever its inputs hold. */
bool step_is_speculable(const Machine *machine, const Step *step);

/* Declares `use` as a pointer to each input in turn, and last to the guard. */
#define STEP_EACH_USE(use, step)                                                                             \
    for (__typeof__(&(step)->guard) use = (step)->inputs.count ? (step)->inputs.items : &(step)->guard; use; \
         use = use == &(step)->guard                                   ? NULL                                \
               : use + 1 < (step)->inputs.items + (step)->inputs.count ? use + 1                             \
                                                                       : &(step)->guard)

#define NO_OPERAND ((Operand){OPERAND_UNDEFINED, 0, 0})

static inline Node *cfg_node(const Cfg *cfg, NodeId node)
{
    return &cfg->nodes.items[node];
}

static inline Edge *cfg_edge(const Cfg *cfg, Predecessor predecessor)
{
    return &cfg_node(cfg, predecessor.from)->successors.items[predecessor.index];
}

static inline Operand cfg_new_value(Cfg *cfg)
{
    return (Operand){OPERAND_VALUE, cfg->value_count++, 0};
}

static inline Operand operand_number(int64_t number)
{
    return (Operand){OPERAND_NUMBER, 0, number};
}

static inline Operand operand_register(uint32_t id)
{
    return (Operand){OPERAND_REGISTER, id, 0};
}

static inline bool operands_equal(Operand first, Operand second)
{
    return first.kind == second.kind && first.id == second.id && first.offset == second.offset;
}

static inline bool operand_is_number(Operand operand, int64_t number)
{
    return operand.kind == OPERAND_NUMBER && operand.offset == number;
}

static inline bool operand_is_constant(Operand operand)
{
    return operand.kind >= OPERAND_NUMBER && operand.kind <= OPERAND_NODE;
}
#endif
