/* Divergence spreads along operands, to the phis where the ways from a divergent branch meet, and to what a
 * loop leaves behind when its lanes leave in different turns. After Rosemann, Moll and Hack, "An Abstract
 * Interpretation for SPMD Divergence on Reducible Control Flow Graphs". */
#include "guest/gpu/divergence.h"

#include "guest/shape.h"

enum { FORWARD, BACKWARD };

struct Divergence {
    const Body *body;
    FlowShape shape;
    bool *varies;       /* by instruction */
    bool (*meets)[2];   /* by block: lanes come to it by different forward edges, or back edges */
    bool *leaves_apart; /* by loop header */
    uint32_t *way;      /* by block, scratch: where the lanes that reach it last parted or met */
};

static uint32_t block_of(const Divergence *divergence, IrValue instruction)
{
    return body_number(divergence->body, LLVMGetInstructionParent(instruction));
}

static bool loop_holds(const FlowShape *shape, uint32_t header, uint32_t block)
{
    uint32_t loop = shape->loop[block];
    while (loop != NO_ID && loop != header)
        loop = shape->outer_loop[loop];
    return loop == header;
}

bool divergence_at(const Divergence *divergence, IrValue value, IrValue user)
{
    const FlowShape *shape = &divergence->shape;
    if (!LLVMIsAInstruction(value))
        return false;
    bool varies = divergence->varies[body_number(divergence->body, value)];
    for (uint32_t loop = shape->loop[block_of(divergence, value)]; !varies && loop != NO_ID;
         loop = shape->outer_loop[loop])
        varies = divergence->leaves_apart[loop] && !loop_holds(shape, loop, block_of(divergence, user));
    return varies;
}

static unsigned direction(const FlowShape *shape, uint32_t from, uint32_t to)
{
    return shape->position[from] < shape->position[to] ? FORWARD : BACKWARD;
}

/* The one way by which lanes come along edges of that direction; the block itself if there are several. */
static uint32_t gather(Divergence *divergence, uint32_t branch, uint32_t block, unsigned wanted)
{
    const FlowShape *shape = &divergence->shape;
    uint32_t found = NO_ID;
    ARRAY_EACH (source, shape->sources[block]) {
        if (shape->position[*source] < shape->position[branch] || direction(shape, *source, block) != wanted)
            continue;
        uint32_t way = *source == branch ? block : divergence->way[*source];
        if (way != NO_ID && found != NO_ID && way != found) {
            divergence->meets[block][wanted] = true;
            return block;
        }
        found = way == NO_ID ? found : way;
    }
    return found;
}

static void part_at(Divergence *divergence, uint32_t branch)
{
    const FlowShape *shape = &divergence->shape;
    const FlowGraph *graph = &divergence->body->graph;
    for (uint32_t i = shape->position[branch] + 1; i < shape->order.count; i++)
        divergence->way[shape->order.items[i]] = gather(divergence, branch, shape->order.items[i], FORWARD);
    for (uint32_t loop = shape->loop[branch]; loop != NO_ID; loop = shape->outer_loop[loop]) {
        gather(divergence, branch, loop, BACKWARD);
        ARRAY_EACH (edge, graph->blocks.items[branch].successors)
            divergence->leaves_apart[loop] |= !loop_holds(shape, loop, graph->edges.items[*edge].to);
    }
}

static bool merges_ways(const Divergence *divergence, IrValue phi)
{
    uint32_t block = block_of(divergence, phi);
    IrValue seen[2] = {0};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        unsigned way =
            direction(&divergence->shape, body_number(divergence->body, LLVMGetIncomingBlock(phi, i)), block);
        if (divergence->meets[block][way] && seen[way] && seen[way] != LLVMGetIncomingValue(phi, i))
            return true;
        seen[way] = LLVMGetIncomingValue(phi, i);
    }
    return false;
}

static bool inherits(const Divergence *divergence, IrValue instruction)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (divergence_at(divergence, LLVMGetOperand(instruction, i), instruction))
            return true;
    return LLVMIsAAllocaInst(instruction) ||
           (LLVMIsAPHINode(instruction) && merges_ways(divergence, instruction));
}

const Divergence *divergence_find(Arena *arena, const Body *body, InstructionTest is_source,
                                  InstructionTest is_exempt)
{
    Divergence *divergence = ARENA_NEW(arena, Divergence, 1);
    *divergence = (Divergence){.body = body,
                               .shape = shape_find(arena, &body->graph),
                               .varies = ARENA_NEW(arena, bool, body->instructions.count),
                               .meets = arena_allocate(arena, body->blocks.count, sizeof *divergence->meets),
                               .leaves_apart = ARENA_NEW(arena, bool, body->blocks.count),
                               .way = ids_unset(arena, body->blocks.count)};
    for (bool changed = true; changed;) {
        changed = false;
        ARRAY_EACH (block, divergence->shape.order)
            EACH_INSTRUCTION (instruction, body->blocks.items[*block]) {
                bool *varies = &divergence->varies[body_number(body, instruction)];
                if (*varies || is_exempt(instruction) ||
                    !(is_source(instruction) || inherits(divergence, instruction)))
                    continue;
                changed = *varies = true;
                if (LLVMIsATerminatorInst(instruction))
                    part_at(divergence, *block);
            }
    }
    return divergence;
}
