/* The calling convention. The caller saves what the callee really overwrites. Arguments and results beyond
 * the registers pass through one static area, which is safe because they are read before anything else is
 * called.
 *
 * What must hold for a call to become a jump: the callee reads nothing in this frame and returns only once,
 * and the stack is as it was on entry, so there is no variable array and no switching of stacks. */
#include "scheduler/module/data_layout.h"
#include "scheduler/prepare/prepare.h"

typedef struct {
    Function *function;
    Cfg *cfg;
    Operand return_address;
    StepArray steps; /* of the node at hand */
} Convention;

Step word_access(const Function *function, bool stores, Operand address, Operand value,
                 const MemoryAccess *memory)
{
    OperationId operation = stores ? function->target->word.store : function->target->word.load;
    uint32_t count = target_operation(function->target, operation)->input_count;
    Operand inputs[] = {address, operand_number(0), value};
    if (stores)
        inputs[count - 1] = value;
    Step step = step_operation(function->arena, operation, stores ? NO_OPERAND : value, inputs, count);
    step.memory = memory;
    return step;
}

const MemoryAccess *private_memory(const Function *function, Operand object)
{
    MemoryAccess access = {.space = function->target->data_space,
                           .size_bytes = function->target->word_bytes,
                           .is_safe = true,
                           .is_private = true,
                           .object = object};
    return ARENA_COPY(function->arena, &access, 1);
}

static void emit(Convention *convention, Step step)
{
    ARRAY_PUSH(convention->cfg->arena, convention->steps, step);
}

static Operand address_number(const Function *function, uint64_t address)
{
    return operand_number(bits_sign_extend(address, function->target->word_bits));
}

static Operand lower_address(Convention *convention, Operand operand)
{
    const Function *function = convention->function;
    const Backend *backend = function->backend;
    if (operand.kind == OPERAND_GLOBAL && !backend->module->globals.items[operand.id].is_heap_start)
        return address_number(function,
                              backend->data.global_addresses[operand.id] + (uint64_t)operand.offset);
    if (operand.kind != OPERAND_FRAME)
        return operand;
    uint64_t offset = function->object_offsets[operand.id] + (uint64_t)operand.offset;
    if (!function->has_stack_frame)
        return address_number(function, backend->data.fixed_frames + offset);
    Operand sum = cfg_new_value(convention->cfg), base = operand_register(backend->stack_pointer);
    emit(convention, offset ? step_binary(function->arena, function->target->word.add, sum, base,
                                          address_number(function, offset))
                            : step_copy(function->arena, sum, base));
    return sum;
}

/* Cuts the list down to the operands in registers, and makes the accesses that pass the rest. */
static StepArray pass_in_memory(const Convention *convention, OperandArray *operands, uint32_t first,
                                bool stores)
{
    const Function *function = convention->function;
    uint32_t limit = first + function->backend->argument_registers;
    StepArray steps = {0};
    for (uint32_t index = limit; index < operands->count; index++) {
        Operand address =
            address_number(function, function->backend->data.argument_area +
                                         (uint64_t)(index - limit) * function->target->word_bytes);
        ARRAY_PUSH(function->arena, steps,
                   word_access(function, stores, address, operands->items[index],
                               private_memory(function, address)));
    }
    operands->count = MIN(operands->count, limit);
    return steps;
}

static void emit_all(Convention *convention, StepArray steps)
{
    ARRAY_EACH (step, steps)
        emit(convention, *step);
}

static void insert_operand(Arena *arena, OperandArray *operands, uint32_t index, Operand operand)
{
    ARRAY_PUSH(arena, *operands, operand);
    for (uint32_t position = operands->count - 1; position > index; position--)
        operands->items[position] = operands->items[position - 1];
    operands->items[index] = operand;
}

static void lower_call(Convention *convention, Node *node, Step call)
{
    const Function *function = convention->function;
    RegisterId port = function->target->return_address;
    Edge *edge = &node->successors.items[0];
    if (port == NO_ID)
        insert_operand(function->arena, &call.inputs, 1,
                       call.is_tail_call ? convention->return_address : (Operand){OPERAND_NODE, edge->to, 0});
    emit_all(convention, pass_in_memory(convention, &call.inputs, 1, true));
    if (call.is_tail_call) {
        if (port != NO_ID && convention->return_address.kind != OPERAND_REGISTER)
            emit(convention, step_copy(function->arena, operand_register(port), convention->return_address));
        *edge = (Edge){.to = CFG_EXIT, .kind = EDGE_JUMP, .probability = 1};
        call.outputs.count = 0;
    }
    StepArray loads = pass_in_memory(convention, &call.outputs, 0, false);
    if (loads.count)
        node_prepend(function->arena, cfg_node(convention->cfg, edge->to), loads);
    emit(convention, call);
}

static void lower_stack_step(Convention *convention, const Step *step)
{
    const Function *function = convention->function;
    Operand pointer = operand_register(function->backend->stack_pointer);
    bool stores = step->opcode == MACHINE_WRITE_STACK;
    Operand value = stores ? step->inputs.items[0] : step->outputs.items[0];
    if (function->dynamic_top.kind == OPERAND_UNDEFINED) {
        emit(convention, step_copy(function->arena, value, pointer));
        return;
    }
    /* Of any class, since moving the top hands memory from one object to another. */
    MemoryAccess access = {.space = function->target->data_space,
                           .size_bytes = function->target->word_bytes,
                           .is_volatile = true};
    Operand address = lower_address(convention, function->dynamic_top);
    emit(convention, word_access(function, stores, address, value, ARENA_COPY(function->arena, &access, 1)));
    if (stores)
        emit(convention, (Step){.opcode = MACHINE_BARRIER});
}

static void lower_step(Convention *convention, Node *node, Step step)
{
    Arena *arena = convention->cfg->arena;
    ARRAY_EACH (input, step.inputs)
        *input = lower_address(convention, *input);
    switch (step.opcode) {
    case MACHINE_CALL:
        lower_call(convention, node, step);
        return;
    case MACHINE_RETURN:
        insert_operand(arena, &step.inputs, 0, convention->return_address);
        emit_all(convention, pass_in_memory(convention, &step.inputs, 1, true));
        break;
    case MACHINE_LONG_JUMP: {
        Operand *inputs = step.inputs.items, stack = inputs[0];
        inputs[0] = inputs[1];
        inputs[1] = inputs[2];
        inputs[2] = stack;
        break;
    }
    case MACHINE_RETURN_ADDRESS:
        step = step_copy(arena, step.outputs.items[0], convention->return_address);
        break;
    case MACHINE_READ_STACK:
    case MACHINE_WRITE_STACK:
        lower_stack_step(convention, &step);
        return;
    case MACHINE_ARGUMENTS:
        return;
    default:
        break;
    }
    emit(convention, step);
}

/* An edge of an indirect jump cannot hold code, so its arguments go through slots of their own. */
static void demote_landing_parameters(Function *function, Node *landing)
{
    StepArray loads = {0};
    for (uint32_t index = 0; index < landing->parameters.count; index++) {
        Operand slot = {OPERAND_SLOT, function->slot_count++, 0};
        ARRAY_PUSH(function->arena, loads,
                   step_copy(function->arena, landing->parameters.items[index], slot));
        ARRAY_EACH (predecessor, landing->predecessors) {
            Step store = step_copy(function->arena, slot,
                                   cfg_edge(function->cfg, *predecessor)->arguments.items[index]);
            node_append(function->arena, cfg_node(function->cfg, predecessor->from),
                        (StepArray){&store, 1, 1});
        }
    }
    ARRAY_EACH (predecessor, landing->predecessors)
        cfg_edge(function->cfg, *predecessor)->arguments.count = 0;
    landing->parameters.count = 0;
    node_prepend(function->arena, landing, loads);
}

/* Settles which calls are jumps. Returns whether the return address can stay in its port. */
static bool survey(Function *function)
{
    Cfg *cfg = function->cfg;
    bool keeps_port = true;
    ARRAY_EACH (id, cfg->order)
        ARRAY_EACH (step, cfg_node(cfg, *id)->steps)
            if (step->opcode == MACHINE_WRITE_STACK && function->dynamic_top.kind == OPERAND_UNDEFINED) {
                function->dynamic_top = (Operand){OPERAND_FRAME, cfg->frame.count, 0};
                ARRAY_PUSH(cfg->arena, cfg->frame,
                           (FrameObject){function->target->word_bytes, function->target->word_bytes});
            }
    ARRAY_EACH (id, cfg->order) {
        Node *node = cfg_node(cfg, *id);
        if (node->is_address_taken)
            demote_landing_parameters(function, node);
        Step *call = node_control(node);
        keeps_port &= !node->is_assembly;
        if (!call || call->opcode != MACHINE_CALL)
            continue;
        call->is_tail_call &= function_optimises(function, OPTIMISE_TAIL_CALLS) &&
                              !call_returns_twice(function->backend, call) &&
                              function->dynamic_top.kind == OPERAND_UNDEFINED &&
                              function->id != cfg->module->entry && !function->backend->switches_stacks;
        keeps_port &= call->is_tail_call;
    }
    return keeps_port;
}

static void lower_entry(Convention *convention, bool keeps_port)
{
    Function *function = convention->function;
    const Node *entry = cfg_node(convention->cfg, CFG_ENTRY);
    RegisterId port = function->target->return_address;
    Step arguments = {.opcode = MACHINE_ARGUMENTS};
    ARRAY_EACH (step, entry->steps)
        if (step->opcode == MACHINE_ARGUMENTS)
            arguments = *step;
    convention->return_address =
        port != NO_ID && keeps_port ? operand_register(port) : cfg_new_value(convention->cfg);
    if (port == NO_ID)
        insert_operand(function->arena, &arguments.outputs, 0, convention->return_address);
    StepArray loads = pass_in_memory(convention, &arguments.outputs, 0, false);
    emit(convention, arguments);
    emit_all(convention, loads);
    if (port != NO_ID && !keeps_port)
        emit(convention, step_copy(function->arena, convention->return_address, operand_register(port)));
    if (function->dynamic_top.kind != OPERAND_UNDEFINED) {
        Step start =
            step_copy(function->arena, NO_OPERAND, operand_register(function->backend->stack_pointer));
        start.opcode = MACHINE_WRITE_STACK;
        lower_stack_step(convention, &start);
    }
}

void apply_convention(Function *function)
{
    Cfg *cfg = function->cfg;
    bool keeps_port = survey(function);
    function->object_offsets = ARENA_NEW(function->arena, uint64_t, cfg->frame.count);
    data_place_objects(cfg, function->has_stack_frame ? 0 : function->frame_start, function->object_offsets);
    Convention convention = {.function = function, .cfg = cfg};
    ARRAY_EACH (id, cfg->order) {
        Node *node = cfg_node(cfg, *id);
        convention.steps = (StepArray){0};
        if (*id == CFG_ENTRY)
            lower_entry(&convention, keeps_port);
        ARRAY_EACH (step, node->steps)
            lower_step(&convention, node, *step);
        node->steps = convention.steps;
        convention.steps = (StepArray){0};
        ARRAY_EACH (edge, node->successors)
            ARRAY_EACH (argument, edge->arguments)
                *argument = lower_address(&convention, *argument);
        node_append(function->arena, node, convention.steps);
    }
    cfg_simplify(cfg);
}
