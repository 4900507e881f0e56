/* Lets a unit step through an array by itself. A stream is all the loads, or all the stores, of one kind that
 * a loop of one node makes through one pointer, if they lie evenly spaced in the order of the code and the
 * next trip's continue the row. Its accesses become either
 *  - a custom operation whose DAG makes the access and adds to the address, or
 *  - `ild32` and its kin, which keep the address in their unit.
 *
 * What must hold:
 *  - No access of the stream is volatile. Each stays where it was, so their order with all else is the same.
 *  - An address that a unit keeps has 16 bits, so the space has no more. Nothing else in the program uses
 * that state, and the loop calls nothing. The scheduler no longer sees how the addresses differ, so a stream
 * is left alone if that would matter: if a store of the loop may meet another access. */
#include "machine/dag.h"
#include "scheduler/module/accesses.h"
#include "scheduler/select/selector.h"

#include <string.h>

enum { KEPT_ADDRESS_BITS = 16 };

typedef struct {
    NodeId node;
    uint32_t parameter, entry; /* among the node's parameters and predecessors */
    ARRAY(Step *) accesses;
    int64_t start, stride; /* from the parameter to the first address, and from each to the next */
    uint32_t saved_sums;
} Stream;

static bool stores(const Stream *stream)
{
    return !stream->accesses.items[0]->outputs.count;
}

static bool needs_addresses(const Selector *selector, const Node *node, const Step *access)
{
    ARRAY_EACH (other, node->steps)
        if (other->memory && other != access && (!other->outputs.count || !access->outputs.count) &&
            (other->operation != access->operation || access->outputs.count ||
             !operands_equal(split_offset(selector, other->inputs.items[0]).base,
                             split_offset(selector, access->inputs.items[0]).base)) &&
            (accesses_may_meet(selector->function, other->memory, access->memory) ||
             accesses_may_meet(selector->function, access->memory, other->memory)))
            return true;
    return false;
}

static bool find_stream(const Selector *selector, Stream *stream)
{
    const Node *node = cfg_node(selector->cfg, stream->node);
    Operand pointer = node->parameters.items[stream->parameter];
    Operand next =
        cfg_edge(selector->cfg, node->predecessors.items[!stream->entry])->arguments.items[stream->parameter];
    Offset growth = split_offset(selector, next);
    uint32_t pointer_uses = 1;
    ARRAY_EACH (step, node->steps) {
        if (!step->memory || !step->memory->size_bytes || step->operation >= BASE_OPERATION_COUNT ||
            !operands_equal(split_offset(selector, step->inputs.items[0]).base, pointer))
            continue;
        if (!step_is_plain(step) || step_keeps_order(selector->target, step) ||
            base_operations[step->operation].flags & OPERATION_ADDS_OFFSET ||
            needs_addresses(selector, node, step) ||
            (stream->accesses.count && (step->operation != stream->accesses.items[0]->operation ||
                                        step->memory->space != stream->accesses.items[0]->memory->space)))
            return false;
        ARRAY_PUSH(selector->arena, stream->accesses, step);
        bool has_own_sum = private_source(selector, stream->node, step->inputs.items[0], OPERATION_ADD);
        stream->saved_sums += has_own_sum;
        pointer_uses += has_own_sum || operands_equal(step->inputs.items[0], pointer);
    }
    if (!stream->accesses.count || !operands_equal(growth.base, pointer) || !growth.offset ||
        growth.offset % stream->accesses.count)
        return false;
    stream->start = split_offset(selector, stream->accesses.items[0]->inputs.items[0]).offset;
    stream->stride = growth.offset / stream->accesses.count;
    for (uint32_t index = 0; index < stream->accesses.count; index++)
        if ((uint64_t)split_offset(selector, stream->accesses.items[index]->inputs.items[0]).offset !=
            (uint64_t)stream->start + index * (uint64_t)stream->stride)
            return false;
    stream->saved_sums += selector->definitions[next.id].use_count == 1 &&
                          selector->definitions[pointer.id].use_count == pointer_uses;
    return stream->saved_sums;
}

/* The cycles that the loop's operations take anyway. */
static float busy_cycles(const Selector *selector, const Stream *stream)
{
    return (float)(cfg_node(selector->cfg, stream->node)->steps.count - stream->saved_sums) /
           selector->target->operations_per_cycle;
}

/* Emits the first address on the edge into the loop, which gets a node for it. */
static Operand emit_start(Selector *selector, const Stream *stream)
{
    Cfg *cfg = selector->cfg;
    Predecessor *entry = &cfg_node(cfg, stream->node)->predecessors.items[stream->entry];
    *entry = (Predecessor){cfg_split_edge(cfg, entry->from, entry->index), 0};
    selector->list = &cfg_node(cfg, entry->from)->steps;
    selector->place = stream->accesses.items[0]->place;
    Operand pointer = cfg_edge(cfg, *entry)->arguments.items[stream->parameter];
    return stream->start ? emit(selector, OPERATION_ADD, OPERANDS(pointer, operand_number(stream->start)))
                         : pointer;
}

/* Which operands of a custom operation do what. */
typedef struct {
    uint32_t address, data, stride; /* inputs, or NO_ID */
    uint32_t next;                  /* output */
} Roles;

static bool is_input(DagValue value, uint32_t index)
{
    return value.kind == DAG_INPUT && value.index == index;
}

static bool find_roles(const Target *target, const Operation *operation, const Dag *dag, const Stream *stream,
                       Roles *roles)
{
    if (dag->steps.count != 2)
        return false;
    uint32_t sum = dag->steps.items[1].operation == target->word.add;
    const DagStep *access = &dag->steps.items[!sum], *add = &dag->steps.items[sum];
    if (add->operation != target->word.add || access->operation != stream->accesses.items[0]->operation ||
        access->inputs[0].kind != DAG_INPUT || (stores(stream) && access->inputs[1].kind != DAG_INPUT) ||
        operation->output_count != 2U - stores(stream))
        return false;
    *roles =
        (Roles){.address = access->inputs[0].index, .data = stores(stream) ? access->inputs[1].index : NO_ID};
    DagValue stride = add->inputs[is_input(add->inputs[0], roles->address)];
    roles->stride = stride.kind == DAG_INPUT ? stride.index : NO_ID;
    roles->next =
        dag->outputs[0].kind == DAG_RESULT && dag->outputs[0].index == sum ? 0 : operation->output_count - 1;
    for (uint32_t output = 0; output < operation->output_count; output++)
        if (dag->outputs[output].kind != DAG_RESULT ||
            dag->outputs[output].index != (output == roles->next ? sum : !sum))
            return false;
    return (is_input(add->inputs[0], roles->address) || is_input(add->inputs[1], roles->address)) &&
           roles->data != roles->address &&
           (stride.kind == DAG_CONSTANT
                ? bits_sign_extend(stride.constant, target->word_bits) == stream->stride
                : stride.kind == DAG_INPUT && stride.index != roles->address && stride.index != roles->data);
}

static bool suits_stream(const Selector *selector, OperationId id, const Stream *stream)
{
    const Target *target = selector->target;
    const Operation *operation = target_operation(target, id);
    if (operation->flags != (stores(stream) ? OPERATION_WRITES_MEMORY : OPERATION_READS_MEMORY) ||
        operation->shares_state_with.count ||
        !target_has_in(target, stream->accesses.items[0]->memory->space, id))
        return false;
    for (uint32_t index = 0; index < operation->input_count + operation->output_count; index++)
        if (operation->operands[index].width_bits != target->word_bits ||
            target_port_bits(target, id, index) < target->word_bits)
            return false;
    return true;
}

static void chain_addresses(Selector *selector, const Stream *stream, OperationId id, Roles roles)
{
    Cfg *cfg = selector->cfg;
    const Operation *operation = target_operation(selector->target, id);
    Operand start = emit_start(selector, stream), address = cfg_new_value(cfg);
    Node *node = cfg_node(cfg, stream->node);
    ARRAY_PUSH(cfg->arena, node->parameters, address);
    ARRAY_EACH (each, stream->accesses) {
        Step *access = *each;
        Operand inputs[OPERATION_OPERAND_LIMIT], next = cfg_new_value(cfg);
        for (uint32_t index = 0; index < operation->input_count; index++)
            inputs[index] = index == roles.address ? address
                            : index == roles.data
                                ? access->inputs.items[1]
                                : operand_number(index == roles.stride ? stream->stride : 0);
        rewrite(selector, access, id, inputs, operation->input_count);
        ARRAY_PUSH(cfg->arena, access->outputs, next);
        access->outputs.items[access->outputs.count - 1] = access->outputs.items[0];
        access->outputs.items[roles.next] = address = next;
    }
    ARRAY_PUSH(cfg->arena, cfg_edge(cfg, node->predecessors.items[stream->entry])->arguments, start);
    ARRAY_PUSH(cfg->arena, cfg_edge(cfg, node->predecessors.items[!stream->entry])->arguments, address);
}

static bool use_custom_operation(Selector *selector, const Stream *stream)
{
    const Target *target = selector->target;
    for (OperationId id = BASE_OPERATION_COUNT; id < target->machine->operations.count; id++) {
        const Operation *operation = target_operation(target, id);
        Roles roles;
        if (!operation->dag_count || !suits_stream(selector, id, stream) ||
            !find_roles(target, operation, operation->dags, stream, &roles))
            continue;
        /* Each access now waits for the address from the last. */
        uint32_t latency =
            target->alternatives[id].items[0].operands[operation->input_count + roles.next].latency_cycles;
        if ((float)(stream->accesses.count * latency) > busy_cycles(selector, stream))
            continue;
        chain_addresses(selector, stream, id, roles);
        return true;
    }
    return false;
}

/* Or may do so, through its DAG or its plug-in. */
static bool keeps_address(const Operation *operation)
{
    return !strncmp(operation->name, "ild", strlen("ild")) ||
           !strncmp(operation->name, "ist", strlen("ist")) ||
           ((operation->dag_count || operation->plugin_path) &&
            operation->flags & OPERATION_HAS_SIDE_EFFECTS);
}

static bool names_kept_addresses(const MachineModule *module)
{
    ARRAY_EACH (function, module->functions)
        if (function->body)
            CFG_EACH_STEP (id, step, function->body)
                if (step->assembly ||
                    (step->is_volatile && step->opcode == MACHINE_OPERATION &&
                     keeps_address(&function->body->machine->operations.items[step->operation])))
                    return true;
    return false;
}

static bool use_kept_address(Selector *selector, const Stream *stream)
{
    static const OperationId FORMS[][2] = {
        {OPERATION_LD8, OPERATION_ILD8},    {OPERATION_LDU8, OPERATION_ILDU8},
        {OPERATION_LD32, OPERATION_ILD32},  {OPERATION_LD32, OPERATION_ILDU32},
        {OPERATION_LDU32, OPERATION_ILD32}, {OPERATION_LDU32, OPERATION_ILDU32},
        {OPERATION_ST8, OPERATION_IST8},    {OPERATION_ST32, OPERATION_IST32}};
    const Target *target = selector->target;
    const Machine *machine = target->machine;
    const Step *first = stream->accesses.items[0];
    OperationId start = stores(stream) ? OPERATION_IST_INIT : OPERATION_ILD_INIT;
    const Alternative *chosen = NULL;
    for (size_t form = 0; form < COUNT_OF(FORMS); form++)
        ARRAY_EACH (access, target->alternatives[FORMS[form][1]])
            ARRAY_EACH (setup, target->alternatives[start])
                if (FORMS[form][0] == first->operation && setup->unit == access->unit &&
                    machine->units.items[access->unit].space == first->memory->space &&
                    MIN(target_port_bits(target, start, 0), target_port_bits(target, start, 1)) >=
                        KEPT_ADDRESS_BITS &&
                    target_port_bits(target, access->operation, !stores(stream)) >= target->word_bits)
                    chosen = access;
    if (!chosen || target->word_bits != 32 ||
        machine->spaces.items[first->memory->space].max_address >> KEPT_ADDRESS_BITS ||
        names_kept_addresses(selector->cfg->module))
        return false;
    /* They keep their order with all other effects, which would tie the trips together. */
    ARRAY_EACH (step, cfg_node(selector->cfg, stream->node)->steps)
        if (step->opcode == MACHINE_OPERATION && step_keeps_order(target, step))
            return false;
    Operand address = emit_start(selector, stream);
    Step setup = step_binary(selector->cfg->arena, start, NO_OPERAND, address,
                             operand_number(bits_sign_extend((uint64_t)stream->stride, KEPT_ADDRESS_BITS)));
    setup.unit = chosen->unit;
    emit_step(selector, setup);
    ARRAY_EACH (access, stream->accesses) {
        rewrite(selector, *access, chosen->operation,
                OPERANDS(stores(stream) ? (*access)->inputs.items[1] : operand_number(0)));
        (*access)->unit = chosen->unit;
    }
    return true;
}

void use_post_increments(Selector *selector)
{
    Cfg *cfg = selector->cfg;
    bool has_changed = false;
    ARRAY_EACH (loop, cfg->loops) {
        const Node *node = cfg_node(cfg, loop->header);
        if (loop->nodes.count != 1 || node->predecessors.count != 2 || selector->function->wants_small_code)
            continue;
        for (uint32_t index = 0, count = node->parameters.count; index < count; index++) {
            node = cfg_node(cfg, loop->header);
            Stream stream = {.node = loop->header,
                             .parameter = index,
                             .entry = node->predecessors.items[0].from == loop->header};
            if (!find_stream(selector, &stream) ||
                (!use_custom_operation(selector, &stream) && !use_kept_address(selector, &stream)))
                continue;
            has_changed = true;
            selector->definitions = cfg_find_definitions(selector->arena, cfg);
        }
    }
    if (has_changed)
        cfg_analyse(cfg);
}
