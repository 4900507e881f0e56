#include "cfg/cfg.h"

NodeId cfg_add_node(Cfg *cfg)
{
    ARRAY_PUSH(cfg->arena, cfg->nodes, (Node){.position = NO_ID, .dominator = NO_ID, .loop = NO_ID});
    return cfg->nodes.count - 1;
}

NodeId cfg_split_edge(Cfg *cfg, NodeId from, uint32_t index)
{
    NodeId middle = cfg_add_node(cfg);
    Edge *edge = cfg_edge(cfg, (Predecessor){from, index});
    Edge onward = {.to = edge->to, .kind = EDGE_JUMP, .probability = 1, .arguments = edge->arguments};
    ARRAY_PUSH(cfg->arena, cfg_node(cfg, middle)->successors, onward);
    *edge = (Edge){.to = middle, .kind = edge->kind, .probability = edge->probability};
    return middle;
}

bool cfg_loop_contains(const Cfg *cfg, LoopId loop, NodeId node)
{
    LoopId inner = cfg_node(cfg, node)->loop;
    while (inner != NO_ID && inner != loop)
        inner = cfg->loops.items[inner].parent;
    return inner == loop;
}

Step *node_control(const Node *node)
{
    if (!node->steps.count)
        return NULL;
    Step *last = &ARRAY_LAST(node->steps);
    return last->opcode == MACHINE_CALL || last->opcode >= MACHINE_BRANCH ? last : NULL;
}

bool node_is_assembly(const Node *node)
{
    return node->steps.count && node->steps.items[0].opcode == MACHINE_ASSEMBLY;
}

void node_append(Arena *arena, Node *node, StepArray steps)
{
    const Step *control = node_control(node);
    Step last = control ? node->steps.items[--node->steps.count] : (Step){0};
    ARRAY_EACH (step, steps)
        ARRAY_PUSH(arena, node->steps, *step);
    if (control)
        ARRAY_PUSH(arena, node->steps, last);
}

void node_prepend(Arena *arena, Node *node, StepArray steps)
{
    ARRAY_EACH (step, node->steps)
        ARRAY_PUSH(arena, steps, *step);
    node->steps = steps;
}

Step step_operation(Arena *arena, OperationId operation, Operand output, const Operand *inputs,
                    uint32_t input_count)
{
    Step step = {.opcode = MACHINE_OPERATION,
                 .operation = operation,
                 .unit = NO_ID,
                 .inputs = {ARENA_COPY(arena, inputs, input_count), input_count, input_count}};
    if (output.kind != OPERAND_UNDEFINED)
        step.outputs = (OperandArray){ARENA_COPY(arena, &output, 1), 1, 1};
    return step;
}

Step step_copy(Arena *arena, Operand output, Operand input)
{
    Step step = step_operation(arena, NO_ID, output, &input, 1);
    step.opcode = MACHINE_COPY;
    return step;
}

Step step_binary(Arena *arena, OperationId operation, Operand output, Operand first, Operand second)
{
    return step_operation(arena, operation, output, (Operand[]){first, second}, 2);
}

Step step_select(Arena *arena, Operand output, Operand condition, Operand if_true, Operand if_false)
{
    Step step = step_binary(arena, NO_ID, output, if_true, if_false);
    step.opcode = MACHINE_SELECT;
    step.guard = condition;
    return step;
}

bool step_has_effects(const Machine *machine, const Step *step)
{
    ARRAY_EACH (output, step->outputs)
        if (output->kind == OPERAND_REGISTER && step->opcode == MACHINE_COPY)
            return true;
    switch (step->opcode) {
    case MACHINE_OPERATION:
        return step->is_volatile || (step->memory && step->memory->is_volatile) ||
               machine->operations.items[step->operation].flags &
                   (OPERATION_WRITES_MEMORY | OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_CLOCKED);
    case MACHINE_COPY:
    case MACHINE_SELECT:
    case MACHINE_READ_STACK:
    case MACHINE_ENTRY_STACK:
    case MACHINE_RETURN_ADDRESS:
        return false;
    default:
        return true;
    }
}

bool step_is_speculable(const Machine *machine, const Step *step)
{
    if (step_has_effects(machine, step))
        return false;
    if (step->opcode != MACHINE_OPERATION)
        return step->opcode == MACHINE_COPY || step->opcode == MACHINE_SELECT;
    uint32_t flags = machine->operations.items[step->operation].flags;
    if (flags & OPERATION_MAY_TRAP)
        return false;
    return !(flags & OPERATION_READS_MEMORY) || (step->memory && step->memory->is_safe);
}
