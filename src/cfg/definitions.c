#include "cfg/definitions.h"

#include "machine/vector.h"

static void count_use(Definition *definitions, Operand operand)
{
    if (operand.kind == OPERAND_VALUE)
        definitions[operand.id].use_count++;
}

static void define(Definition *definitions, Operand operand, Step *step, NodeId node, ptrdiff_t index)
{
    if (operand.kind == OPERAND_VALUE)
        definitions[operand.id] =
            (Definition){step, node, (uint32_t)index, definitions[operand.id].use_count};
}

Definition *cfg_find_definitions(Arena *arena, const Cfg *cfg)
{
    Definition *definitions = ARENA_NEW(arena, Definition, cfg->value_count);
    for (uint32_t value = 0; value < cfg->value_count; value++)
        definitions[value].node = NO_ID;
    ARRAY_EACH (id, cfg->order) {
        const Node *node = cfg_node(cfg, *id);
        ARRAY_EACH (parameter, node->parameters)
            define(definitions, *parameter, NULL, *id, parameter - node->parameters.items);
        ARRAY_EACH (step, node->steps) {
            ARRAY_EACH (output, step->outputs)
                define(definitions, *output, step, *id, step - node->steps.items);
            STEP_EACH_USE (use, step)
                count_use(definitions, *use);
        }
        ARRAY_EACH (edge, node->successors)
            ARRAY_EACH (argument, edge->arguments)
                count_use(definitions, *argument);
    }
    return definitions;
}

Operand *definition_source(const Cfg *cfg, const Definition *definition, uint32_t index)
{
    if (definition->step)
        return index < definition->step->inputs.count ? &definition->step->inputs.items[index] : NULL;
    if (definition->node == NO_ID || index >= cfg_node(cfg, definition->node)->predecessors.count)
        return NULL;
    return &cfg_edge(cfg, cfg_node(cfg, definition->node)->predecessors.items[index])
                ->arguments.items[definition->index];
}

bool definition_gives_condition(const Cfg *cfg, const Definition *definition)
{
    const Step *step = definition->step;
    if (step && step->opcode != MACHINE_COPY && step->opcode != MACHINE_SELECT) {
        OperationId operation = step->operation;
        if (!step_is_plain(step) || operation >= BASE_OPERATION_COUNT || step->outputs.count != 1)
            return false;
        if (operation == OPERATION_AND || operation == OPERATION_AND64)
            return cfg_is_condition(cfg, step->inputs.items[0]) ||
                   cfg_is_condition(cfg, step->inputs.items[1]);
        if (operation != OPERATION_IOR && operation != OPERATION_IOR64 && operation != OPERATION_XOR &&
            operation != OPERATION_XOR64)
            return base_operations[operation].operands[step->inputs.count].width_bits == 1;
    }
    /* A select that is made of masks mixes its inputs if its guard is no condition. */
    bool gives = !step || step->opcode != MACHINE_SELECT || cfg_is_condition(cfg, step->guard);
    DEFINITION_EACH_SOURCE (source, cfg, definition)
        gives &= cfg_is_condition(cfg, *source);
    return gives && definition->node != NO_ID;
}

/* Returns whether the operand was taken for a condition, and is none. */
static bool refute(Cfg *cfg, const Definition *definitions, Operand operand)
{
    if (operand.kind != OPERAND_VALUE || !cfg_is_condition(cfg, operand) ||
        definition_gives_condition(cfg, &definitions[operand.id]))
        return false;
    cfg->types[operand.id] = cfg_bank_type(cfg, BANK_WORD);
    return true;
}

/* Returns whether the operand has just been found to be a vector. */
static bool find_vector(Cfg *cfg, const Definition *definitions, Operand operand, uint32_t output)
{
    if (operand.kind != OPERAND_VALUE || cfg_is_vector(cfg, operand))
        return false;
    const Definition *definition = &definitions[operand.id];
    const Step *step = definition->step;
    if (step && step->opcode == MACHINE_OPERATION) {
        uint32_t bits =
            cfg->machine->operations.items[step->operation].operands[step->inputs.count + output].width_bits;
        if (operand_is_wide(cfg->machine, &cfg->machine->operations.items[step->operation],
                            step->inputs.count + output))
            cfg->types[operand.id] = (ValueType){BANK_VECTOR, 8, (uint16_t)(bits / 8)};
    } else if (!step || step->opcode == MACHINE_COPY || step->opcode == MACHINE_SELECT) {
        DEFINITION_EACH_SOURCE (source, cfg, definition)
            if (cfg_is_vector(cfg, *source))
                cfg->types[operand.id] = cfg->types[source->id];
    }
    return cfg_is_vector(cfg, operand);
}

static void find_vectors(Cfg *cfg, const Definition *definitions)
{
    for (bool changed = true; changed;) {
        changed = false;
        ARRAY_EACH (id, cfg->order) {
            ARRAY_EACH (parameter, cfg_node(cfg, *id)->parameters)
                changed |= find_vector(cfg, definitions, *parameter, 0);
            ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
                for (uint32_t output = 0; output < step->outputs.count; output++)
                    changed |= find_vector(cfg, definitions, step->outputs.items[output], output);
        }
    }
}

/* Every scalar is a condition until that is refuted, so one that goes round a loop is found too. */
void cfg_find_types(Cfg *cfg, const Definition *definitions)
{
    find_vectors(cfg, definitions);
    for (uint32_t value = 0; value < cfg->value_count; value++)
        if (cfg->types[value].lanes == 1)
            cfg->types[value] = cfg_bank_type(cfg, definitions[value].node == NO_ID ? BANK_WORD : BANK_GUARD);
    for (bool changed = true; changed;) {
        changed = false;
        ARRAY_EACH (id, cfg->order) {
            ARRAY_EACH (parameter, cfg_node(cfg, *id)->parameters)
                changed |= refute(cfg, definitions, *parameter);
            ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
                ARRAY_EACH (output, step->outputs)
                    changed |= refute(cfg, definitions, *output);
        }
    }
}
