/* Operations that have only a plug-in. Those of one OSAL module share one Verilog module, as they may share
 * state, and each unit that has some of them has an instance of it. */
#include "machine/dag.h"
#include "rtl/core/unit.h"
#include "support/paths.h"

#include <string.h>

struct UserOperation {
    OperationId id;
    uint32_t latency_cycles;
    Net *starts;
    Net *operands[OPERATION_OPERAND_LIMIT]; /* real; those of the outputs are wires */
};

void user_perform(UnitBuilder *builder, OperationId id, const Term *inputs, Term *outputs)
{
    const Operation *operation = &builder->parts->machine->operations.items[id];
    if (id != builder->operation->operation)
        unit_refuse(builder,
                    arena_format(builder->arena, "its DAG uses '%s', which has no DAG; give that one",
                                 operation->name));
    if (!operation->plugin_path)
        unit_refuse(builder, "it has neither a DAG nor a plug-in; give it one");
    if (operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY))
        unit_refuse(builder, "it reaches memory and has only a plug-in; give it a DAG");
    UserOperation *used = ARENA_NEW(builder->arena, UserOperation, 1);
    *used = (UserOperation){.id = id,
                            .latency_cycles = operation->output_count ? UINT32_MAX : 1,
                            .starts = unit_happens(builder, builder->is_current, 1)};
    uint32_t input_count = operation->input_count, count = input_count + operation->output_count;
    for (uint32_t i = input_count; i < count; i++)
        used->latency_cycles =
            MIN(used->latency_cycles, MAX(builder->operation->operands.items[i].latency_cycles, 1));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits = operand_pin_bits(operation, i);
        if (i < input_count) {
            used->operands[i] =
                pipeline_sink(builder->pipeline,
                              net_resize(words_net(builder, &inputs, operand_words(operation, i)), bits), 1);
            continue;
        }
        used->operands[i] = net_wire(builder->module, bits);
        net_words(pipeline_source(builder->pipeline, used->operands[i], used->latency_cycles, NULL), &outputs,
                  operand_words(operation, i));
    }
    ARRAY_PUSH(builder->arena, builder->user_operations, used);
}

static UserModule *find_module(Parts *parts, const char *opp_path)
{
    Core *core = parts->core;
    ARRAY_EACH (module, core->user_modules)
        if (strcmp(module->opp_path, opp_path) == 0)
            return module;
    const char *name = arena_format(parts->arena, "tta_ops_%s", path_stem(parts->arena, opp_path));
    UserModule module = {.name = names_claim(&core->top->netlist->module_names, name), .opp_path = opp_path};
    for (OperationId id = BASE_OPERATION_COUNT; id < parts->machine->operations.count; id++) {
        const Operation *operation = &parts->machine->operations.items[id];
        if (operation->plugin_path && !operation->dag_count && strcmp(operation->place.file, opp_path) == 0)
            ARRAY_PUSH(parts->arena, module.operations, id);
    }
    ARRAY_PUSH(parts->arena, core->user_modules, module);
    return &ARRAY_LAST(core->user_modules);
}

/* A constant would not get a port. */
static Net *as_wire(Net *net)
{
    Net *wire = net_wire(net->module, net->bits);
    net_drive(wire, net);
    return wire;
}

static void connect(UnitBuilder *builder, NetModule *instance, OperationId id, Text *parameters)
{
    const Operation *operation = &builder->parts->machine->operations.items[id];
    UserOperation used = {.latency_cycles = 1, .starts = net_constant(builder->module, 1, 0)};
    ARRAY_EACH (each, builder->user_operations)
        if ((*each)->id == id)
            used = **each;
    text_format(parameters, "%s.%s_latency(%u)", parameters->length ? ", " : "", operation->name,
                used.latency_cycles);
    module_input(instance, as_wire(used.starts), "%s_start", operation->name);
    for (uint32_t i = 0; i < operation->input_count + operation->output_count; i++) {
        uint32_t bits = operand_pin_bits(operation, i);
        if (i < operation->input_count) {
            module_input(instance, as_wire(used.operands[i] ?: net_zeros(used.starts, bits)), "%s_in%u",
                         operation->name, i + 1);
            continue;
        }
        Net *pin = module_output(instance, net_wire(instance, bits), "%s_out%u", operation->name, i + 1);
        if (used.operands[i])
            net_drive(used.operands[i], pin);
    }
}

void user_finish(UnitBuilder *builder)
{
    Map done = {.arena = builder->arena};
    ARRAY_EACH (used, builder->user_operations) {
        const char *opp_path = builder->parts->machine->operations.items[(*used)->id].place.file;
        if (map_get_name(&done, opp_path) != NO_ID)
            continue;
        map_put_name(&done, opp_path, 0);
        UserModule *module = find_module(builder->parts, opp_path);
        NetModule *instance = module_create_child(builder->module, NULL, "user_logic", "");
        Text parameters = {.arena = builder->arena};
        ARRAY_EACH (id, module->operations)
            connect(builder, instance, *id, &parameters);
        module->first_used = (*used)->id;
        module->instance = instance;
        instance->name = module->name;
        instance->parameters = arena_format(builder->arena, "#(%s) ", text_string(&parameters));
    }
}
