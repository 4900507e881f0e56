/* Builds the loop that runs several work-items at a time: a block for each node, joined as the plan says.
 *
 * A node's mask and its phis are variables, which each edge sets and SROA later makes values. An edge to a
 * node where other lanes may wait sets only its own lanes. What must hold:
 * - A mask is never poison, and a node's variable has no lanes unless some wait there.
 * - The lanes of a phi that have left its loop hold anything; what they took with them is in a phi outside.
 * - A branch in a node that may run idle is frozen. Either way is right then, since no lane takes it. */
#include "compile/ir/lockstep/widener.h"
#include "compile/ir/passes.h"
#include "compile/ir/tuning.h"

#include <math.h>

typedef struct {
    Widener widener;
    const Row *row;
    const Ir *ir;
    LLVMTypeRef mask_type;
    LLVMBasicBlockRef *entries;      /* by node */
    IrValue *masks, *mask_variables; /* by node */
    IrValue *variables;              /* by the id of a phi */
} Flow;

#define PHIS_EACH(phi, block)                                                                                \
    for (IrValue phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))

static IrValue *variable_of(const Flow *flow, IrValue phi)
{
    return &flow->variables[map_get_number(&flow->row->ids, (uintptr_t)phi)];
}

static IrValue read_variable(const Flow *flow, IrValue variable)
{
    return LLVMBuildLoad2(flow->ir->builder, LLVMGetAllocatedType(variable), variable, "");
}

static bool is_varying(const Flow *flow, IrValue value)
{
    return shape_of(flow->row, value).kind == SHAPE_VARYING;
}

/* So that nothing seems to be carried round a loop. */
static void clear_variables(const Flow *flow, uint32_t id)
{
    LLVMBuildStore(flow->ir->builder, LLVMConstNull(flow->mask_type), flow->mask_variables[id]);
    PHIS_EACH(phi, flow->row->nodes.items[id].block)
    LLVMBuildStore(flow->ir->builder, LLVMGetPoison(LLVMGetAllocatedType(*variable_of(flow, phi))),
                   *variable_of(flow, phi));
}

static void add_variables(const Flow *flow, uint32_t id)
{
    flow->mask_variables[id] = ir_variable(flow->ir, flow->mask_type, "mask");
    PHIS_EACH(phi, flow->row->nodes.items[id].block)
    *variable_of(flow, phi) = ir_variable(
        flow->ir, is_varying(flow, phi) ? wide_type(&flow->widener, LLVMTypeOf(phi)) : LLVMTypeOf(phi), "");
    clear_variables(flow, id);
}

static IrValue incoming_value(IrValue phi, LLVMBasicBlockRef from)
{
    unsigned edge = 0;
    while (LLVMGetIncomingBlock(phi, edge) != from)
        edge++;
    return LLVMGetIncomingValue(phi, edge);
}

/* `mask` is NULL for all lanes. */
static void send_lanes(const Flow *flow, uint32_t from, uint32_t target, IrValue mask)
{
    const Ir *ir = flow->ir;
    const Node *nodes = flow->row->nodes.items;
    bool joins = bitset_has(nodes[from].waiting, target);
    uint32_t to = nodes[target].header != NO_ID ? nodes[target].header : target;
    if (!nodes[to].block)
        return;
    mask = mask ? mask : LLVMConstAllOnes(flow->mask_type);
    PHIS_EACH(phi, nodes[to].block)
    {
        IrValue variable = *variable_of(flow, phi), value = incoming_value(phi, nodes[from].block);
        value = is_varying(flow, phi) ? vector_of(&flow->widener, value) : scalar_of(&flow->widener, value);
        LLVMBuildStore(ir->builder, joins ? ir_select(ir, mask, value, read_variable(flow, variable)) : value,
                       variable);
    }
    LLVMBuildStore(ir->builder,
                   joins ? ir_binary(ir, LLVMOr, read_variable(flow, flow->mask_variables[to]), mask) : mask,
                   flow->mask_variables[to]);
}

static void branch_together(const Flow *flow, uint32_t id, IrValue original)
{
    const Ir *ir = flow->ir;
    const Row *row = flow->row;
    const Node *node = &row->nodes.items[id];
    IrValue branch = NULL;
    if (node->targets.count > 1) {
        IrValue condition = scalar_of(&flow->widener, LLVMGetOperand(original, 0));
        branch = LLVMInstructionClone(original);
        LLVMSetOperand(branch, 0,
                       node->may_run_idle ? LLVMBuildFreeze(ir->builder, condition, "") : condition);
        LLVMInsertIntoBuilder(ir->builder, branch);
    }
    ARRAY_EACH (target, node->targets) {
        if (branch)
            ir_enter(ir, ir_new_block(ir, ""));
        for (unsigned way = 0; branch && way < LLVMGetNumSuccessors(original); way++)
            if (node_target(row, id, LLVMGetSuccessor(original, way)) == *target)
                LLVMSetSuccessor(branch, way, LLVMGetInsertBlock(ir->builder));
        send_lanes(flow, id, *target, flow->widener.mask);
        LLVMBuildBr(ir->builder, flow->entries[next_node(row, id, *target)]);
    }
}

/* In which lanes the branch or switch would go to the target, whether they run or not. */
static IrValue lanes_bound_for(const Flow *flow, uint32_t id, IrValue branch, uint32_t target)
{
    const Ir *ir = flow->ir;
    IrValue condition = vector_of(&flow->widener, LLVMGetOperand(branch, 0)),
            lanes = LLVMConstNull(flow->mask_type);
    bool is_first = node_target(flow->row, id, LLVMGetSuccessor(branch, 0)) == target;
    if (LLVMIsABranchInst(branch))
        return is_first ? condition : ir_not(ir, condition);
    /* The default has the lanes that no case takes elsewhere. */
    for (unsigned way = 1; way < LLVMGetNumSuccessors(branch); way++)
        if ((node_target(flow->row, id, LLVMGetSuccessor(branch, way)) == target) != is_first)
            lanes =
                ir_binary(ir, LLVMOr, lanes,
                          ir_compare(ir, LLVMIntEQ, condition,
                                     splat(ir, LLVMGetSwitchCaseValue(branch, way), flow->widener.lanes)));
    return is_first ? ir_not(ir, lanes) : lanes;
}

static void branch_apart(const Flow *flow, uint32_t id, IrValue branch)
{
    IrValue mask = flow->widener.mask;
    uint32_t next = NO_ID;
    ARRAY_EACH (target, flow->row->nodes.items[id].targets) {
        IrValue lanes = lanes_bound_for(flow, id, branch, *target);
        send_lanes(flow, id, *target,
                   mask ? ir_select(flow->ir, mask, lanes, LLVMConstNull(flow->mask_type)) : lanes);
        next = MIN(next, next_node(flow->row, id, *target));
    }
    LLVMBuildBr(flow->ir->builder, flow->entries[next]);
}

static void branch_with_chance(const Ir *ir, IrValue condition, LLVMBasicBlockRef if_true,
                               LLVMBasicBlockRef if_false, double chance)
{
    enum { CERTAIN = 1 << 12 };
    uint32_t weight = (uint32_t)fmin(fmax(chance * CERTAIN, 1), CERTAIN - 1);
    set_odds(ir, LLVMBuildCondBr(ir->builder, condition, if_true, if_false), weight, CERTAIN - weight);
}

/* The loop goes on for as long as its slowest lane. If each trip is as likely to be a lane's last, that takes
 * longer than the mean by the harmonic number. */
static void repeat_loop(const Flow *flow, uint32_t id)
{
    const Node *node = &flow->row->nodes.items[id], *header = &flow->row->nodes.items[node->header];
    if (!node->is_tested) {
        LLVMBuildBr(flow->ir->builder, flow->entries[node->header]);
        return;
    }
    double trips = 0;
    for (uint32_t lane = 1; lane <= flow->widener.lanes; lane++)
        trips += header->frequency / header->entries / lane;
    branch_with_chance(
        flow->ir, test_mask(flow->ir, read_variable(flow, flow->mask_variables[node->header]), false),
        flow->entries[node->header], flow->entries[next_node(flow->row, id, NO_ID)], 1 - 1 / trips);
}

static void enter_node(Flow *flow, uint32_t id)
{
    const Ir *ir = flow->ir;
    const Node *node = &flow->row->nodes.items[id];
    if (bitset_count(node->waiting))
        flow->masks[id] =
            node->twin != NO_ID ? flow->masks[node->twin] : read_variable(flow, flow->mask_variables[id]);
    PHIS_EACH(phi, node->block)
    {
        IrValue value = read_variable(flow, *variable_of(flow, phi));
        *wide_slot(&flow->widener, phi) =
            is_varying(flow, phi) ? (Wide){.vector = value} : (Wide){.scalar = value};
    }
    clear_variables(flow, id);
    if (!node->is_tested)
        return;
    LLVMBasicBlockRef body = ir_new_block(ir, "");
    branch_with_chance(ir, test_mask(ir, flow->masks[id], false), body,
                       flow->entries[next_node(flow->row, id, NO_ID)],
                       1 - pow(1 - fmin(node->frequency / node->entries, 1), flow->widener.lanes));
    ir_enter(ir, body);
}

static void widen_block(Flow *flow, uint32_t id)
{
    const Node *node = &flow->row->nodes.items[id];
    IrValue end = LLVMGetBasicBlockTerminator(node->block);
    flow->widener.mask = flow->masks[id];
    BLOCK_EACH(instruction, node->block)
    if (!LLVMIsAPHINode(instruction) && instruction != end)
        widen_instruction(&flow->widener, instruction);
    if (!node->targets.count)
        LLVMBuildUnreachable(flow->ir->builder);
    else if (node->diverges)
        branch_apart(flow, id, end);
    else
        branch_together(flow, id, end);
}

/* Leaves the builder at the body's end. */
static void widen_body(Flow *flow)
{
    const Row *row = flow->row;
    const Ir *ir = flow->ir;
    ARRAY_EACH (variable, row->variables) {
        IrValue copies = ir_variable(
            ir, LLVMArrayType2(ir->i8, variable_stride(row, *variable) * flow->widener.lanes), "private");
        LLVMSetAlignment(copies, LLVMGetAlignment(*variable));
        wide_slot(&flow->widener, *variable)->scalar = copies;
    }
    for (uint32_t id = 1; id < row->nodes.count; id++) {
        flow->entries[id] = ir_new_block(ir, "");
        if (row->nodes.items[id].block)
            add_variables(flow, id);
    }
    widen_block(flow, 0);
    for (uint32_t id = 1; id < row->nodes.count; id++) {
        ir_enter(ir, flow->entries[id]);
        if (row->nodes.items[id].header != NO_ID) {
            repeat_loop(flow, id);
        } else if (row->nodes.items[id].block) {
            enter_node(flow, id);
            widen_block(flow, id);
        }
    }
}

void widen_row(const Row *row, uint32_t lanes, uint32_t row_items)
{
    const Ir *ir = row->ir;
    Flow flow = {.widener = {.row = row,
                             .ir = ir,
                             .lanes = lanes,
                             .values = ARENA_NEW(row->arena, Wide, row->shapes.count)},
                 .row = row,
                 .ir = ir,
                 .mask_type = LLVMVectorType(ir->i1, lanes),
                 .entries = ARENA_NEW(row->arena, LLVMBasicBlockRef, row->nodes.count),
                 .masks = ARENA_NEW(row->arena, IrValue, row->nodes.count),
                 .mask_variables = ARENA_NEW(row->arena, IrValue, row->nodes.count),
                 .variables = ARENA_NEW(row->arena, IrValue, row->shapes.count)};
    IrValue start = incoming_value(row->counter, row->preheader);
    LLVMBasicBlockRef rest = shim_split_block(LLVMGetBasicBlockTerminator(row->preheader));
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(row->preheader));
    ir_enter(ir, row->preheader);
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    LLVMBasicBlockRef head = ir_new_block(ir, "items"), after = ir_new_block(ir, "after_items");
    IrValue count =
                ir_binary_constant(ir, LLVMAnd, ir_binary(ir, LLVMSub, row->end, start), -(uint64_t)lanes),
            end = ir_binary(ir, LLVMAdd, start, count);
    branch_with_chance(ir, ir_compare_constant(ir, LLVMIntNE, count, 0), head, after, 1);

    ir_enter(ir, head);
    IrValue counter = wide_slot(&flow.widener, row->counter)->scalar =
        LLVMBuildPhi(ir->builder, ir->i32, "x");
    widen_body(&flow);
    IrValue next = LLVMBuildNUWAdd(ir->builder, counter, ir_i32(ir, lanes), "");
    LLVMAddIncoming(counter, (IrValue[]){start, next},
                    (LLVMBasicBlockRef[]){row->preheader, LLVMGetInsertBlock(ir->builder)}, 2);
    branch_with_chance(ir, ir_compare(ir, LLVMIntNE, next, end), head, after, 1 - (double)lanes / row_items);

    ir_enter(ir, after);
    branch_with_chance(ir, ir_compare(ir, LLVMIntNE, end, row->end), rest, row->exit,
                       LOCKSTEP_REMAINDER_CHANCE);
    LLVMSetOperand(row->counter, LLVMGetIncomingBlock(row->counter, 1) == rest, end);
}
