#include "scheduler/select/selector.h"

#include "scheduler/target/conditions.h"

void selector_run(Function *function, SelectionPass *pass)
{
    Selector selector = {
        .function = function, .target = function->target, .cfg = function->cfg, .arena = arena_create()};
    selector.definitions = cfg_find_definitions(selector.arena, selector.cfg);
    pass(&selector);
    arena_destroy(selector.arena);
    if (cfg_split_at_calls(function->cfg))
        cfg_analyse(function->cfg);
    cfg_clean(function->cfg);
}

Step *source_of(const Selector *selector, Operand operand)
{
    return operand.kind == OPERAND_VALUE ? selector->definitions[operand.id].step : NULL;
}

OperationId name_of(const Selector *selector, const Step *step)
{
    if (!step_is_plain(step) || step->operation >= BASE_OPERATION_COUNT)
        return NO_ID;
    bool is_float = base_operations[step->operation].operands[0].type == OPERAND_TYPE_FLOAT;
    return is_float ? step->operation : target_generic_operation(selector->target, step->operation);
}

const Step *private_source(const Selector *selector, NodeId node, Operand operand, OperationId name)
{
    const Step *source = source_of(selector, operand);
    return source && name_of(selector, source) == name && selector->definitions[operand.id].use_count == 1 &&
                   selector->definitions[operand.id].node == node
               ? source
               : NULL;
}

static void mark_values(bool *marks, OperandArray operands)
{
    ARRAY_EACH (operand, operands)
        if (operand->kind == OPERAND_VALUE)
            marks[operand->id] = true;
}

bool *find_data_uses(const Selector *selector)
{
    bool *is_data = ARENA_NEW(selector->arena, bool, selector->cfg->value_count);
    CFG_EACH_STEP (id, step, selector->cfg)
        mark_values(is_data, step->inputs);
    ARRAY_EACH (id, selector->cfg->order)
        ARRAY_EACH (edge, cfg_node(selector->cfg, *id)->successors)
            mark_values(is_data, edge->arguments);
    return is_data;
}

Offset split_offset(const Selector *selector, Operand operand)
{
    const Step *sum = source_of(selector, operand);
    if (name_of(selector, sum) == OPERATION_ADD && sum->inputs.items[1].kind == OPERAND_NUMBER &&
        sum->inputs.items[0].kind == OPERAND_VALUE)
        return (Offset){sum->inputs.items[0], sum->inputs.items[1].offset};
    bool has_offset =
        operand.kind == OPERAND_NUMBER || operand.kind == OPERAND_GLOBAL || operand.kind == OPERAND_FRAME;
    return has_offset ? (Offset){{operand.kind, operand.id, 0}, operand.offset} : (Offset){operand, 0};
}

bool is_comparison(const Selector *selector, OperationId generic)
{
    return relation_of(selector->target, target_word_operation(selector->target, generic)) != RELATION_NONE;
}

bool is_associative(OperationId name)
{
    return name == OPERATION_ADD || name == OPERATION_XOR || name == OPERATION_IOR || name == OPERATION_AND;
}

unsigned extension_width(OperationId name)
{
    return name == OPERATION_SXQW ? 8 : name == OPERATION_SXHW ? 16 : name == OPERATION_SXW64 ? 32 : 0;
}

void rewrite(const Selector *selector, Step *step, OperationId operation, const Operand *inputs, size_t count)
{
    step->opcode = operation == NO_ID ? MACHINE_COPY : MACHINE_OPERATION;
    step->operation = operation;
    step->inputs = (OperandArray){ARENA_COPY(selector->cfg->arena, inputs, count), count, count};
}

Operand emit_step(Selector *selector, Step step)
{
    step.place = selector->place;
    ARRAY_PUSH(selector->cfg->arena, *selector->list, step);
    return step.outputs.count ? step.outputs.items[0] : NO_OPERAND;
}

void emit_copy(Selector *selector, Operand output, Operand input)
{
    emit_step(selector, step_copy(selector->cfg->arena, output, input));
}

void replace_steps(Selector *selector, NodeId id, bool (*replace)(Selector *, const Step *, void *context),
                   void *context)
{
    Node *node = cfg_node(selector->cfg, id);
    StepArray steps = {0};
    ARRAY_RESERVE(selector->cfg->arena, steps, node->steps.count);
    selector->list = &steps;
    ARRAY_EACH (step, node->steps) {
        selector->place = step->place;
        if (!replace(selector, step, context))
            emit_step(selector, *step);
    }
    node->steps = steps;
    selector->list = NULL;
}
