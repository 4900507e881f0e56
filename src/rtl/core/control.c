/* Jumps, calls and hardware loops.
 *
 * They act on the program counter in the *jump stage*. No jump is taken in the delay slots of another, so
 * until then the counter has run on in sequence, and tells where the triggering instruction is. */
#include "rtl/core/unit.h"

bool operation_is_control(const Machine *machine, OperationId id)
{
    return machine->operations.items[id].flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL) ||
           id == OPERATION_APC || id == OPERATION_HWLOOP;
}

static uint32_t jump_stage(const UnitBuilder *builder)
{
    return MAX(builder->parts->core->jump_cycles, 1) - 1;
}

/* Real: for an operation in that stage, the address that is `distance` after its instruction. */
static Net *address_after(const UnitBuilder *builder, uint32_t stage, uint64_t distance)
{
    Net *counter = builder->program_counter;
    return net_add(counter, net_like(counter, distance - builder->parts->core->fetch_cycles - stage));
}

static Net *signed_offset(Net *offset, uint32_t bits)
{
    return net_extend(net_resize(offset, MIN(offset->bits, 32)), bits, true);
}

static Net *branch_target(UnitBuilder *builder, const Operation *operation, const Term *inputs)
{
    uint32_t bits = builder->program_counter->bits, stage = jump_stage(builder);
    Net *last = term_net(builder, inputs[operation->input_count - 1]);
    if (operation->flags & OPERATION_ADDS_OFFSET)
        return circuit_add(net_resize(term_net(builder, inputs[0]), bits), net_resize(last, bits), false);
    if (!(operation->flags & OPERATION_IS_RELATIVE))
        return net_resize(last, bits);
    if (!builder->jump_address)
        builder->jump_address =
            pipeline_source(builder->pipeline, address_after(builder, stage, 0), stage, NULL);
    return net_name(circuit_add(builder->jump_address, signed_offset(last, bits), false), "relative_target");
}

static void add_branch(UnitBuilder *builder, OperationId id, const Term *inputs)
{
    const Machine *machine = builder->parts->machine;
    const Operation *operation = &base_operations[id];
    Term is_taken;
    meaning_expand_base(&builder->algebra, id, meaning_word_bits(id), inputs, &is_taken);
    Net *target = branch_target(builder, operation, inputs);
    cases_add(&builder->targets, builder->is_current, target);
    cases_add(&builder->taken, net_and(builder->is_current, term_net(builder, is_taken)), target);
    if (operation->flags & OPERATION_IS_CALL && machine->return_address != NO_ID) {
        Net *returns_to = address_after(builder, 0, machine->delay_slots + 1);
        unit_add_result(builder, machine->return_address, 1, true,
                        pipeline_source(builder->pipeline, returns_to, 0, NULL));
    }
}

/* `apc` may stand in a delay slot, so it follows the addresses that were really fetched. */
static Net *add_to_own_address(UnitBuilder *builder, Net *offset)
{
    const Core *core = builder->parts->core;
    Net *fetched = module_input(builder->module, core->channels.items[0].address, "fetch_address");
    Net *own = net_delayed(fetched, core->fetch_cycles, false, "own_address");
    return circuit_add(net_resize(pipeline_source(builder->pipeline, own, 0, NULL), 32),
                       signed_offset(offset, 32), false);
}

/* Each step back is a jump from the body's end, which the counter reaches as many cycles later as the body is
 * long. */
static void add_hardware_loop(UnitBuilder *builder, Net *turns, Net *length)
{
    NetModule *module = builder->module;
    Net *counter = builder->program_counter;
    uint32_t stage = jump_stage(builder);
    Net *starts = unit_happens(builder, builder->is_current, stage);
    turns = pipeline_sink(builder->pipeline, net_resize(turns, MAX(MIN(turns->bits, 32), 2)), stage);
    length = pipeline_sink(builder->pipeline, net_resize(length, counter->bits), stage);

    Net *end = register_load(net_register(module, counter->bits, "loop_end"), starts,
                             circuit_add(counter, length, false));
    Net *left = net_register(module, turns->bits, "turns_left");
    Net *is_looping = register_reset(net_register(module, 1, "is_looping"), 0);
    builder->loops = net_name(net_and(is_looping, net_equal(counter, end)), "steps_back");
    builder->loop_target =
        register_load(net_register(module, counter->bits, "loop_start"), starts,
                      address_after(builder, stage, builder->parts->machine->delay_slots + 1));
    Net *counts = net_or(starts, builder->loops);
    register_load(left, counts, net_select(starts, turns, net_subtract(left, net_like(left, 1))));
    register_load(is_looping, counts, net_not(net_select(starts, net_equals(turns, 1), net_equals(left, 2))));
}

void control_perform(UnitBuilder *builder, const Term *inputs, Term *outputs)
{
    OperationId id = builder->operation->operation;
    if (id == OPERATION_APC)
        outputs[0] = net_term(add_to_own_address(builder, term_net(builder, inputs[0])));
    else if (id == OPERATION_HWLOOP)
        add_hardware_loop(builder, term_net(builder, inputs[0]), term_net(builder, inputs[1]));
    else
        add_branch(builder, id, inputs);
}

void control_finish(UnitBuilder *builder)
{
    NetModule *module = builder->module;
    module->topic = "jump";
    Net *jumps = unit_happens(builder, cases_any(module, builder->taken), jump_stage(builder));
    Net *target = pipeline_sink(builder->pipeline,
                                cases_choose(module, builder->program_counter->bits, builder->targets),
                                jump_stage(builder));
    if (builder->loops) {
        jumps = net_or(jumps, builder->loops);
        target = net_select(builder->loops, builder->loop_target, target);
    }
    net_drive(builder->parts->jumps, module_output(module, jumps, "jumps"));
    net_drive(builder->parts->target, module_output(module, target, "target"));
}
