/* Finds where lanes wait, and which values vary. Each depends on the other: lanes part at a branch whose
 * condition varies, and a phi varies if lanes can come to it while others wait there. That also covers what
 * lanes take out of a loop in different trips, since the function is in LCSSA form.
 *
 * What must hold: each lane is in the node that runs, or in one of its `waiting`, all of which come later;
 * and the next node to run is the earliest of those. A set may have more members than that needs, so a node
 * may run with no lanes. One that could do harm then is tested first. */
#include "compile/ir/lockstep/row.h"
#include "compile/ir/tuning.h"

uint32_t next_node(const Row *row, uint32_t from, uint32_t target)
{
    return MIN(bitset_next(row->nodes.items[from].waiting, 0), target);
}

/* Goes on from a node to the earliest of `pending`, which is consumed. Returns whether anything grew. */
static bool pass_on(Row *row, BitSet pending)
{
    uint32_t next = bitset_next(pending, 0);
    if (next == NO_ID)
        return false;
    bitset_remove(pending, next);
    return bitset_union(row->nodes.items[next].waiting, pending);
}

static bool spread_waiting(Row *row, const Node *node, BitSet pending)
{
    bool has_grown =
        node->header != NO_ID && bitset_union(row->nodes.items[node->header].waiting, node->waiting);
    bitset_assign(pending, node->waiting);
    has_grown |= pass_on(row, pending);
    ARRAY_EACH (target, node->targets) {
        bitset_assign(pending, node->waiting);
        ARRAY_EACH (other, node->targets)
            if (other == target || node->diverges)
                bitset_add(pending, *other);
        has_grown |= pass_on(row, pending);
    }
    return has_grown;
}

static Shape phi_shape(const Row *row, IrValue phi)
{
    Shape shape = {SHAPE_UNKNOWN, 0};
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
        uint32_t from = map_get_number(&row->node_ids, (uintptr_t)LLVMGetIncomingBlock(phi, edge));
        if (bitset_has(row->nodes.items[from].waiting, node_target(row, from, LLVMGetInstructionParent(phi))))
            return (Shape){SHAPE_VARYING, 0};
        shape = join_shapes(shape, shape_of(row, LLVMGetIncomingValue(phi, edge)));
    }
    return shape;
}

static Shape *shape_slot(const Row *row, IrValue value)
{
    return &row->shapes.items[map_get_number(&row->ids, (uintptr_t)value)];
}

static bool update_shapes(Row *row, Node *node)
{
    bool has_changed = false;
    BLOCK_EACH(instruction, node->block)
    if (instruction != row->counter) {
        Shape *slot = shape_slot(row, instruction),
              shape = join_shapes(*slot, LLVMIsAPHINode(instruction) ? phi_shape(row, instruction)
                                                                     : derive_shape(row, instruction));
        has_changed |= shape.kind != slot->kind;
        *slot = shape;
    }
    node->diverges =
        node->targets.count > 1 && !is_uniform(shape_of(row, LLVMGetBasicBlockTerminator(node->block)));
    return has_changed;
}

/* What is done once for all lanes has no mask, and a loop may end only for a work-item that would enter it.
 */
static bool needs_lanes(const Row *row, uint32_t id)
{
    if (row->nodes.items[id + 1].repeat != NO_ID)
        return true;
    BLOCK_EACH(instruction, row->nodes.items[id].block)
    if (is_uniform(shape_of(row, instruction)) && !is_harmless(instruction))
        return true;
    return false;
}

static bool is_worth_a_test(const Row *row, uint32_t id)
{
    uint32_t work = 0;
    for (const Node *node = &row->nodes.items[id]; node < &row->nodes.items[row->nodes.items[id].end]; node++)
        if (node->block)
            BLOCK_EACH(instruction, node->block)
    work += is_harmless(instruction) ? target_instruction_work(&row->compilation->target, instruction)
                                     : LOCKSTEP_ACCESS_WORK;
    return work >= LOCKSTEP_SKIPPED_WORK;
}

static void place_tests(Row *row)
{
    Node *nodes = row->nodes.items;
    ARRAY_EACH (node, row->nodes) {
        BITSET_EACH (other, node->waiting)
            nodes[other].is_deferred = true;
        ARRAY_EACH (target, node->targets)
            nodes[*target].is_deferred |= node->diverges;
    }
    for (uint32_t id = 0; id < row->nodes.count; id++) {
        Node *node = &nodes[id];
        bool is_idle =
            node->twin != NO_ID ? nodes[node->twin].may_run_idle : node->is_deferred || node->may_run_idle;
        is_idle &= bitset_count(node->waiting) > 0;
        node->is_tested = is_idle && (!node->block || needs_lanes(row, id) ||
                                      (node->twin == NO_ID && is_worth_a_test(row, id)));
        node->may_run_idle = is_idle && !node->is_tested;
        ARRAY_EACH (target, node->targets)
            nodes[*target].may_run_idle |= node->may_run_idle;
    }
}

void plan_row(Row *row)
{
    BitSet pending = bitset_create(row->arena, row->nodes.count);
    ARRAY_EACH (node, row->nodes)
        node->waiting = bitset_create(row->arena, row->nodes.count);
    *shape_slot(row, row->counter) = (Shape){SHAPE_STRIDED, 1};
    ARRAY_EACH (variable, row->variables)
        *shape_slot(row, *variable) = (Shape){SHAPE_STRIDED, (int64_t)variable_stride(row, *variable)};
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        ARRAY_EACH (node, row->nodes) {
            has_changed |= node->block && update_shapes(row, node);
            has_changed |= spread_waiting(row, node, pending);
        }
    }
    place_tests(row);
}
