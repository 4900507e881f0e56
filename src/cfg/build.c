/* The builder: each machine block becomes a chain of nodes, and each phi a parameter. */
#include "cfg/cfg.h"

#include <assert.h>

typedef struct {
    Cfg *cfg;
    NodeId *heads;       /* by block */
    uint32_t *indirects; /* by block: how many indirect jumps lead to it */
    uint32_t site_count;
} Builder;

static const MachineBlock *block_of(const Builder *builder, uint32_t block)
{
    return &builder->cfg->function->blocks.items[block];
}

static Operand value_operand(uint32_t id)
{
    return (Operand){OPERAND_VALUE, id, 0};
}

static OperandArray phi_arguments(const Builder *builder, uint32_t from, uint32_t to)
{
    OperandArray arguments = {0};
    ARRAY_EACH (phi, block_of(builder, to)->instructions) {
        if (phi->opcode != MACHINE_PHI)
            break;
        uint32_t index = ids_find(phi->blocks, from);
        ARRAY_PUSH(builder->cfg->arena, arguments, index == NO_ID ? NO_OPERAND : phi->inputs.items[index]);
    }
    return arguments;
}

static void add_edge(Builder *builder, NodeId from, Edge edge)
{
    ARRAY_PUSH(builder->cfg->arena, cfg_node(builder->cfg, from)->successors, edge);
}

static void add_block_edge(Builder *builder, NodeId node, uint32_t from, uint32_t to, EdgeKind kind,
                           float probability)
{
    add_edge(builder, node,
             (Edge){builder->heads[to], kind, probability, false, phi_arguments(builder, from, to)});
}

static NodeId split(Builder *builder, NodeId node, EdgeKind kind, float probability)
{
    NodeId next = cfg_add_node(builder->cfg);
    add_edge(builder, node, (Edge){.to = next, .kind = kind, .probability = probability});
    return next;
}

static void add_step(Builder *builder, NodeId node, Step step)
{
    ARRAY_PUSH(builder->cfg->arena, cfg_node(builder->cfg, node)->steps, step);
}

static Step convert(Builder *builder, const MachineInstruction *instruction)
{
    Arena *arena = builder->cfg->arena;
    Step step = step_operation(arena, instruction->operation, NO_OPERAND, instruction->inputs.items,
                               instruction->inputs.count);
    step.opcode = instruction->opcode;
    step.unit = instruction->unit;
    step.is_volatile = instruction->is_volatile;
    step.is_tail_call = instruction->is_tail_call;
    step.memory = instruction->memory;
    step.assembly = instruction->assembly;
    step.place = instruction->place;
    ARRAY_EACH (output, instruction->outputs)
        ARRAY_PUSH(arena, step.outputs, value_operand(*output));
    if (step.opcode == MACHINE_SELECT || step.opcode == MACHINE_BRANCH) {
        step.guard =
            step.inputs.items[0].kind == OPERAND_UNDEFINED ? operand_number(0) : step.inputs.items[0];
        step.inputs = (OperandArray){step.inputs.items + 1, step.inputs.count - 1, step.inputs.count - 1};
    }
    if (step.opcode == MACHINE_BRANCH)
        step.site = 2 * ++builder->site_count;
    return step;
}

static float probability_of(const MachineBlock *block, uint32_t successor)
{
    ARRAY_EACH (each, block->successors)
        if (each->block == successor)
            return each->probability;
    return 0;
}

/* No code can stand on the edge of an indirect jump, so it lands on a node of its own. A landing that several
 * jumps share has parameters; any other hands the arguments on itself. */
static void add_indirect_edges(Builder *builder, NodeId node, uint32_t block)
{
    Cfg *cfg = builder->cfg;
    ARRAY_EACH (successor, block_of(builder, block)->successors) {
        uint32_t target = successor->block;
        OperandArray arguments = phi_arguments(builder, block, target);
        bool is_shared = builder->indirects[target] > 1;
        if (cfg->landings[target] == NO_ID) {
            NodeId landing = cfg->landings[target] = cfg_add_node(cfg);
            cfg_node(cfg, landing)->is_address_taken = true;
            Edge onward = {.to = builder->heads[target], .kind = EDGE_FALL_THROUGH, .probability = 1};
            ARRAY_EACH (argument, arguments) {
                Operand passed = is_shared ? cfg_new_value(cfg) : *argument;
                if (is_shared)
                    ARRAY_PUSH(cfg->arena, cfg_node(cfg, landing)->parameters, passed);
                ARRAY_PUSH(cfg->arena, onward.arguments, passed);
            }
            add_edge(builder, landing, onward);
        }
        add_edge(builder, node,
                 (Edge){cfg->landings[target], EDGE_JUMP, successor->probability, false,
                        is_shared ? arguments : (OperandArray){0}});
    }
}

/* The successor that no branch of the block names. */
static uint32_t remaining_successor(const MachineBlock *block)
{
    ARRAY_EACH (successor, block->successors) {
        bool is_named = false;
        ARRAY_EACH (instruction, block->instructions)
            is_named |=
                instruction->opcode == MACHINE_BRANCH && instruction->blocks.items[0] == successor->block;
        if (!is_named)
            return successor->block;
    }
    return block->successors.count ? ARRAY_LAST(block->successors).block : NO_ID;
}

static void build_block(Builder *builder, uint32_t index)
{
    Cfg *cfg = builder->cfg;
    const MachineBlock *block = block_of(builder, index);
    NodeId node = builder->heads[index];
    cfg_node(cfg, node)->trip_count = block->trip_count;
    cfg_node(cfg, node)->forbids_unrolling = block->forbids_unrolling;
    float left = 1;
    ARRAY_EACH (instruction, block->instructions) {
        if (instruction->opcode == MACHINE_PHI) {
            ARRAY_PUSH(cfg->arena, cfg_node(cfg, node)->parameters,
                       value_operand(instruction->outputs.items[0]));
            continue;
        }
        if (instruction->opcode == MACHINE_JUMP) {
            add_block_edge(builder, node, index, instruction->blocks.items[0], EDGE_JUMP, 1);
            return;
        }
        if (instruction->opcode == MACHINE_ASSEMBLY)
            node = split(builder, node, EDGE_FALL_THROUGH, 1);
        add_step(builder, node, convert(builder, instruction));
        switch (instruction->opcode) {
        case MACHINE_ASSEMBLY:
            node = split(builder, node, EDGE_FALL_THROUGH, 1);
            break;
        case MACHINE_CALL:
            node = split(builder, node, EDGE_CALL_PASS, 1);
            break;
        case MACHINE_BRANCH: {
            float taken = probability_of(block, instruction->blocks.items[0]);
            float share = left > taken ? taken / left : 1;
            left -= taken;
            add_block_edge(builder, node, index, instruction->blocks.items[0], EDGE_JUMP, share);
            node = split(builder, node, EDGE_FALL_THROUGH, 1 - share);
            break;
        }
        case MACHINE_INDIRECT:
            add_indirect_edges(builder, node, index);
            return;
        case MACHINE_RETURN:
        case MACHINE_LONG_JUMP:
            add_edge(builder, node, (Edge){.to = CFG_EXIT, .kind = EDGE_JUMP, .probability = 1});
            return;
        default:
            break;
        }
    }
    uint32_t next = remaining_successor(block);
    if (next != NO_ID)
        add_block_edge(builder, node, index, next, EDGE_FALL_THROUGH, 1);
}

static bool check_callees(const Cfg *cfg, Diagnostics *diagnostics)
{
    ARRAY_EACH (id, cfg->order)
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
            ARRAY_EACH (input, step->inputs) {
                if (input->kind != OPERAND_FUNCTION || cfg->module->functions.items[input->id].blocks.count)
                    continue;
                bool calls = step->opcode == MACHINE_CALL && input == step->inputs.items;
                return diagnostics_error(diagnostics, step->place.file ? step->place : cfg->function->place,
                                         "'%s' %s the undefined function '%s'; add the file that defines it",
                                         cfg->function->name, calls ? "calls" : "uses",
                                         cfg->module->functions.items[input->id].name);
            }
    return true;
}

Cfg *cfg_build(Arena *arena, const Machine *machine, const MachineModule *module, uint32_t function,
               Diagnostics *diagnostics)
{
    const MachineFunction *source = &module->functions.items[function];
    uint32_t block_count = source->blocks.count;
    assert(block_count);
    Cfg *cfg = ARENA_NEW(arena, Cfg, 1);
    *cfg = (Cfg){.arena = arena,
                 .machine = machine,
                 .module = module,
                 .function = source,
                 .value_count = source->value_count,
                 .landings = ids_unset(arena, block_count)};
    ARRAY_EACH (object, source->frame)
        ARRAY_PUSH(arena, cfg->frame, *object);

    Builder builder = {cfg, ARENA_NEW(arena, NodeId, block_count), ARENA_NEW(arena, uint32_t, block_count),
                       0};
    builder.heads[0] = cfg_add_node(cfg);
    cfg_add_node(cfg);
    for (uint32_t block = 1; block < block_count; block++)
        builder.heads[block] = cfg_add_node(cfg);
    ARRAY_EACH (block, source->blocks)
        if (block->instructions.count && ARRAY_LAST(block->instructions).opcode == MACHINE_INDIRECT)
            ARRAY_EACH (successor, block->successors)
                builder.indirects[successor->block]++;
    for (uint32_t block = 0; block < block_count; block++)
        build_block(&builder, block);
    cfg_analyse(cfg);
    cfg_drop_empty_nodes(cfg);
    return check_callees(cfg, diagnostics) ? cfg : NULL;
}
