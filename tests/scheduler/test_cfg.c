/* Shapes of machine function that LLVM seldom hands over, and that no C source is sure to give. */
#include "cfg/build.h"
#include "tests/unit.h"

typedef struct {
    Arena *arena;
    MachineModule module;
    Machine machine;
    CfgBuilder builder;
} Sample;

/* The entry block begins with an argument, on which every branch depends. */
static void start(Sample *sample)
{
    *sample = (Sample){.arena = arena_create(), .machine = {.word_bits = 32}};
    sample->module = module_create(sample->arena, 8);
    sample->builder.cfg = cfg_create(sample->arena, &sample->machine, &sample->module,
                                     module_add_function(&sample->module, "sample").id, 1);
    build_begin_block(&sample->builder, 0, false);
    Step arguments = step_operation(sample->arena, NO_ID, operand_value(0), NULL, 0);
    arguments.opcode = MACHINE_ARGUMENTS;
    build_step(&sample->builder, arguments);
}

#define JUMP MACHINE_COPY /* which is no step */

/* `target` is NO_ID for an instruction that names no block. */
static void add(Sample *sample, uint32_t block, MachineOpcode opcode, uint32_t target, float probability)
{
    if (block == sample->builder.blocks.count)
        build_begin_block(&sample->builder, 0, false);
    if (target == NO_ID) {
        build_step(&sample->builder, (Step){.opcode = opcode});
        return;
    }
    build_successor(&sample->builder, target, probability);
    if (opcode == MACHINE_BRANCH)
        build_branch(&sample->builder, operand_value(0), target, NOWHERE);
    else
        build_jump(&sample->builder, target);
}

static const Cfg *build(Sample *sample)
{
    build_finish(&sample->builder);
    return sample->builder.cfg;
}

static void a_block_is_split_after_each_branch(void)
{
    Sample sample;
    start(&sample);
    add(&sample, 0, MACHINE_BRANCH, 1, 0.5F);
    add(&sample, 0, MACHINE_BRANCH, 2, 0.125F);
    add(&sample, 0, JUMP, 3, 0.375F);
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
    start(&sample);
    add(&sample, 0, MACHINE_BRANCH, 1, 0.5F);
    add(&sample, 0, JUMP, 3, 0.5F);
    add(&sample, 1, JUMP, 2, 1);
    add(&sample, 2, JUMP, 4, 1);
    add(&sample, 3, MACHINE_BARRIER, NO_ID, 0);
    add(&sample, 3, JUMP, 4, 1);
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
    start(&sample);
    add(&sample, 0, JUMP, 1, 1);
    add(&sample, 1, JUMP, 2, 1);
    add(&sample, 2, JUMP, 1, 1);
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
