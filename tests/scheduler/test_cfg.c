/* Shapes of machine function that LLVM seldom hands over, and that no C source is sure to give. */
#include "cfg/cfg.h"
#include "tests/unit.h"

typedef struct {
    Arena *arena;
    MachineFunction function;
    MachineModule module;
    Machine machine;
} Sample;

static void start(Sample *sample, uint32_t block_count)
{
    *sample = (Sample){.arena = arena_create(), .function = {.name = "sample", .value_count = 2}};
    while (block_count--)
        ARRAY_PUSH(sample->arena, sample->function.blocks, (MachineBlock){0});
    sample->module.functions.items = &sample->function;
    sample->module.functions.count = 1;
}

/* `target` is NO_ID for an instruction that names no block. */
static void add(Sample *sample, uint32_t index, MachineOpcode opcode, uint32_t target, float probability)
{
    MachineBlock *block = &sample->function.blocks.items[index];
    MachineInstruction instruction = {.opcode = opcode, .operation = NO_ID, .unit = NO_ID};
    if (opcode == MACHINE_BRANCH)
        ARRAY_PUSH(sample->arena, instruction.inputs, (Operand){OPERAND_VALUE, 0, 0});
    if (target != NO_ID) {
        ARRAY_PUSH(sample->arena, instruction.blocks, target);
        ARRAY_PUSH(sample->arena, block->successors, (MachineSuccessor){target, probability});
    }
    ARRAY_PUSH(sample->arena, block->instructions, instruction);
}

static const Cfg *build(Sample *sample)
{
    return cfg_build(sample->arena, &sample->machine, &sample->module, 0,
                     &(Diagnostics){.arena = sample->arena});
}

static void a_block_is_split_after_each_branch(void)
{
    Sample sample;
    start(&sample, 4);
    add(&sample, 0, MACHINE_BRANCH, 1, 0.5F);
    add(&sample, 0, MACHINE_BRANCH, 2, 0.125F);
    add(&sample, 0, MACHINE_JUMP, 3, 0.375F);
    for (uint32_t block = 1; block < 4; block++)
        add(&sample, block, MACHINE_RETURN, NO_ID, 0);
    const Cfg *cfg = build(&sample);
    const Edge *first = cfg_node(cfg, CFG_ENTRY)->successors.items;
    const Node *rest = cfg_node(cfg, first[1].to);
    CU_ASSERT(first[0].kind == EDGE_JUMP && first[1].kind == EDGE_FALL_THROUGH);
    CU_ASSERT_FATAL(rest->steps.count == 1 && rest->successors.count == 2);
    /* The second branch is taken in an eighth of all runs, which is a quarter of those that reach it. */
    CU_ASSERT_DOUBLE_EQUAL(rest->successors.items[0].probability, 0.25, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(cfg_node(cfg, rest->successors.items[1].to)->frequency, 0.375, 1e-6);
    CU_ASSERT_EQUAL(cfg_node(cfg, CFG_EXIT)->predecessors.count, 3);
    arena_destroy(sample.arena);
}

static void edges_move_on_past_empty_blocks(void)
{
    Sample sample;
    start(&sample, 5);
    add(&sample, 0, MACHINE_BRANCH, 1, 0.5F);
    add(&sample, 0, MACHINE_JUMP, 3, 0.5F);
    add(&sample, 1, MACHINE_JUMP, 2, 1);
    add(&sample, 2, MACHINE_JUMP, 4, 1);
    add(&sample, 3, MACHINE_BARRIER, NO_ID, 0);
    add(&sample, 3, MACHINE_JUMP, 4, 1);
    add(&sample, 4, MACHINE_RETURN, NO_ID, 0);
    const Cfg *cfg = build(&sample);
    const Step *control = node_control(cfg_node(cfg, cfg_node(cfg, CFG_ENTRY)->successors.items[0].to));
    CU_ASSERT(control && control->opcode == MACHINE_RETURN);
    CU_ASSERT_EQUAL(cfg->order.count, 4);
    arena_destroy(sample.arena);
}

static void a_cycle_of_empty_blocks_stays_a_loop(void)
{
    Sample sample;
    start(&sample, 3);
    add(&sample, 0, MACHINE_JUMP, 1, 1);
    add(&sample, 1, MACHINE_JUMP, 2, 1);
    add(&sample, 2, MACHINE_JUMP, 1, 1);
    const Cfg *cfg = build(&sample);
    CU_ASSERT_EQUAL(cfg->loops.count, 1);
    CU_ASSERT_EQUAL(cfg_node(cfg, CFG_EXIT)->position, NO_ID);
    arena_destroy(sample.arena);
}

int main(void)
{
    return UNIT_RUN(UNIT(a_block_is_split_after_each_branch), UNIT(edges_move_on_past_empty_blocks),
                    UNIT(a_cycle_of_empty_blocks_stays_a_loop));
}
