/* Where work-items wait, and in what order they go on.
 *
 * The launcher always resumes those that wait at the lowest rank. Ranks follow the structured tree, in which
 * every edge but a loop's leads forward, so no lane can still come to a wait that is being resumed. A loop
 * that holds a wait between lanes gets one more on its way back, ranked after its whole body: no lane starts
 * a turn before the others have ended the last. */
#include "guest/gpu/internal.h"
#include "guest/structure.h"

#include <stddef.h>

static IrValue build_wait(Gpu *gpu, GpuWait wait)
{
    const Ir *ir = gpu->ir;
    IrValue call = ir_call_named(ir, WAIT_MARKER, ir->void_type, IR_VALUES(ir_i32(ir, wait), ir_i32(ir, 0)));
    ir_add_attribute(ir, LLVMGetCalledValue(call), "convergent");
    ir_add_attribute(ir, LLVMGetCalledValue(call), "nomerge");
    return call;
}

void gpu_barrier(Gpu *gpu)
{
    build_wait(gpu, GPU_WAIT_BARRIER);
}

static IrValue item_field(const Gpu *gpu, size_t offset)
{
    return ir_offset(gpu->ir, LLVMGetParam(gpu->function, PARAMETER_ITEM), ir_i32(gpu->ir, offset));
}

static IrValue exchange(Gpu *gpu, GpuWait wait, IrValue value)
{
    ir_store(gpu->ir, value, item_field(gpu, offsetof(GpuItem, offered)), 4);
    build_wait(gpu, wait);
    return ir_load(gpu->ir, gpu->ir->i32, item_field(gpu, offsetof(GpuItem, received)), 4);
}

IrValue gpu_shuffle(Gpu *gpu, IrValue value, IrValue source_lane)
{
    ir_store(gpu->ir, source_lane, item_field(gpu, offsetof(GpuItem, source_lane)), 4);
    return exchange(gpu, GPU_WAIT_SHUFFLE, value);
}

IrValue gpu_ballot(Gpu *gpu, IrValue condition)
{
    return exchange(gpu, GPU_WAIT_BALLOT, ir_resize(gpu->ir, condition, 32));
}

static GpuWait wait_of(IrValue instruction)
{
    return body_calls(instruction, WAIT_MARKER)
               ? (GpuWait)LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 0))
               : GPU_WAIT_NONE;
}

/* Whether some path leads from one of the first accesses to one of the second without a barrier. */
static bool follows_unfenced(const Gpu *gpu, ValueArray first, ValueArray second)
{
    Body body = body_read(gpu->arena, gpu->function);
    bool *is_second = ARENA_NEW(gpu->arena, bool, body.instructions.count);
    bool *seen = ARENA_NEW(gpu->arena, bool, body.instructions.count);
    ARRAY_EACH (access, second)
        is_second[body_number(&body, *access)] = true;
    ValueArray pending = {0};
    ARRAY_EACH (access, first)
        ARRAY_PUSH(gpu->arena, pending, LLVMGetNextInstruction(*access));
    while (pending.count) {
        IrValue instruction = pending.items[--pending.count];
        uint32_t number = body_number(&body, instruction);
        if (is_second[number])
            return true;
        if (seen[number] || wait_of(instruction) == GPU_WAIT_BARRIER)
            continue;
        seen[number] = true;
        if (LLVMGetNextInstruction(instruction))
            ARRAY_PUSH(gpu->arena, pending, LLVMGetNextInstruction(instruction));
        else
            for (unsigned i = 0; i < LLVMGetNumSuccessors(instruction); i++)
                ARRAY_PUSH(gpu->arena, pending, LLVMGetFirstInstruction(LLVMGetSuccessor(instruction, i)));
    }
    return false;
}

static void converge_before(Gpu *gpu, ValueArray accesses)
{
    ARRAY_EACH (access, accesses) {
        LLVMPositionBuilderBefore(gpu->ir->builder, *access);
        build_wait(gpu, GPU_WAIT_CONVERGE);
    }
}

typedef struct {
    Gpu *gpu;
    Body body;
    StructureTree tree;
    uint32_t rank, lane_waits;   /* both count upwards */
    uint32_t *position;          /* by block: the node's place in reading order */
    uint32_t *lane_waits_before; /* by node */
} Ranking;

static void rank_wait(Ranking *ranking, IrValue call)
{
    LLVMSetOperand(call, 1, ir_i32(ranking->gpu->ir, ranking->rank++));
    ranking->lane_waits += wait_of(call) != GPU_WAIT_BARRIER;
}

/* Leads every edge that goes back to the block through one new block, in which lanes wait. */
static void converge_on_way_back(Ranking *ranking, uint32_t header)
{
    const Ir *ir = ranking->gpu->ir;
    const Body *body = &ranking->body;
    LLVMBasicBlockRef target = body->blocks.items[header], latch = NULL;
    ARRAY_EACH (edge, body->graph.blocks.items[header].predecessors) {
        uint32_t from = body->graph.edges.items[*edge].from;
        if (ranking->position[from] == NO_ID || ranking->position[from] < ranking->position[header])
            continue;
        if (!latch)
            latch = LLVMAppendBasicBlockInContext(ir->context, ranking->gpu->function, "converge");
        IrValue terminator = LLVMGetBasicBlockTerminator(body->blocks.items[from]);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
            if (LLVMGetSuccessor(terminator, i) == target)
                LLVMSetSuccessor(terminator, i, latch);
    }
    if (!latch)
        return;
    ir_enter(ir, latch);
    rank_wait(ranking, build_wait(ranking->gpu, GPU_WAIT_CONVERGE));
    LLVMBuildBr(ir->builder, target);
}

static uint32_t first_block(const StructureTree *tree, uint32_t node)
{
    while (tree->nodes.items[node].block == NO_ID)
        node = tree->nodes.items[node].first_child;
    return tree->nodes.items[node].block;
}

static void leave_node(Ranking *ranking, uint32_t id)
{
    const StructureNode *nodes = ranking->tree.nodes.items;
    if (ranking->lane_waits == ranking->lane_waits_before[id])
        return;
    if (nodes[id].kind == STRUCTURE_LOOP)
        converge_on_way_back(ranking, nodes[id].block);
    else if (nodes[id].kind == STRUCTURE_DISPATCH)
        for (uint32_t arm = nodes[nodes[id].first_child].next_sibling; arm != NO_ID;
             arm = nodes[arm].next_sibling)
            converge_on_way_back(ranking, first_block(&ranking->tree, arm));
}

static void rank_waits(Gpu *gpu)
{
    Ranking ranking = {.gpu = gpu, .body = body_read(gpu->arena, gpu->function)};
    ranking.tree = structure_build(gpu->arena, &ranking.body.graph);
    ranking.position = ids_unset(gpu->arena, ranking.body.blocks.count);
    ranking.lane_waits_before = ARENA_NEW(gpu->arena, uint32_t, ranking.tree.nodes.count);
    const StructureNode *nodes = ranking.tree.nodes.items;
    for (uint32_t node = 0, position = 0; node != NO_ID; position++) {
        ranking.lane_waits_before[node] = ranking.lane_waits;
        if (nodes[node].kind == STRUCTURE_BLOCK) {
            ranking.position[nodes[node].block] = position;
            EACH_INSTRUCTION (instruction, ranking.body.blocks.items[nodes[node].block])
                if (wait_of(instruction) != GPU_WAIT_NONE)
                    rank_wait(&ranking, instruction);
        }
        uint32_t next = structure_next(&ranking.tree, node);
        uint32_t stays_open = next == NO_ID ? NO_ID : nodes[next].parent;
        for (; node != stays_open; node = nodes[node].parent)
            leave_node(&ranking, node);
        node = next;
    }
}

/* Where barriers are kept, only code that reads what it has just written counts on the wave. */
static bool must_keep_in_step(const Gpu *gpu)
{
    ValueArray loads = gpu->shared_loads, stores = gpu->shared_stores;
    if (gpu->kernel.is_whole_wave || gpu->kernel.is_pixel_shader || !stores.count)
        return false;
    return follows_unfenced(gpu, stores, loads) ||
           (gpu->kernel.may_lack_barriers &&
            (follows_unfenced(gpu, loads, stores) || follows_unfenced(gpu, stores, stores)));
}

void gpu_order_waits(Gpu *gpu)
{
    if (must_keep_in_step(gpu)) {
        converge_before(gpu, gpu->shared_loads);
        converge_before(gpu, gpu->shared_stores);
    }
    if (LLVMGetNamedFunction(gpu->ir->module, WAIT_MARKER))
        rank_waits(gpu);
}
