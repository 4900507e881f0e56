/* A register file or an immediate unit. Reads are trees of AND and OR, which are smaller than multiplexers.
 */
#include "rtl/core/parts.h"

static Net *is_index(NetModule *module, Net *index, uint32_t number)
{
    return index ? net_equals(index, number) : net_constant(module, 1, number == 0);
}

/* Ports that get the same signal share an input, and so the logic behind it. */
static Net *shared_input(NetModule *module, Net *outer, const char *port, const char *what)
{
    ARRAY_EACH (input, module->inputs)
        if ((*input)->operands[0] == outer)
            return *input;
    return module_input(module, outer, "%s_%s", port, what);
}

static void add_writer(NetModule *module, Cases *writes, uint32_t size, const char *name,
                       LongImmediateNets outer)
{
    Net *load = module_input(module, outer.load, "%s_load", name);
    Net *index = shared_input(module, outer.index, name, "index");
    Net *data = shared_input(module, outer.data, name, "data");
    for (uint32_t number = 0; number < size; number++)
        cases_add(&writes[number], net_and(load, is_index(module, index, number)), data);
}

static Net **build_registers(Parts *parts, FileId id, NetModule *module)
{
    const RegisterFile *file = &parts->machine->files.items[id];
    Cases *writes = ARENA_NEW(parts->arena, Cases, file->size);
    ARRAY_EACH (port, file->ports) {
        const PortNets *nets = &parts->ports[*port];
        add_writer(module, writes, file->size, parts->machine->ports.items[*port].name,
                   (LongImmediateNets){nets->load, nets->index, nets->data});
    }
    if (parts->long_immediates[id].load)
        add_writer(module, writes, file->size, "constant", parts->long_immediates[id]);
    Net **registers = ARENA_NEW(parts->arena, Net *, file->size);
    for (uint32_t number = 0; number < file->size; number++) {
        registers[number] = net_constant(module, file->width_bits, 0);
        if (writes[number].count && (number || !file->has_zero_register))
            registers[number] = register_load(net_register(module, file->width_bits, "r%u", number),
                                              cases_any(module, writes[number]),
                                              cases_choose(module, file->width_bits, writes[number]));
    }
    return registers;
}

void file_build(Parts *parts, FileId id)
{
    const Machine *machine = parts->machine;
    const RegisterFile *file = &machine->files.items[id];
    NetModule *module = parts->core->files[id] =
        module_create_child(parts->core->top, file->is_immediate_unit ? "iu" : "rf", file->name,
                            arena_format(parts->arena, "The %s %s: %u of %u bits.",
                                         file->is_immediate_unit ? "immediate unit" : "register file",
                                         file->name, file->size, file->width_bits));
    Net **registers = build_registers(parts, id, module);
    ARRAY_EACH (port, file->ports) {
        const char *name = machine->ports.items[*port].name;
        Net *index = shared_input(module, parts->ports[*port].read_index, name, "read_index");
        Cases reads = {0};
        for (uint32_t number = 0; number < file->size; number++)
            cases_add(&reads, is_index(module, index, number), registers[number]);
        net_drive(parts->ports[*port].value,
                  module_output(module, cases_choose(module, file->width_bits, reads), "%s_value", name));
    }
    for (GuardId guard = 0; guard < machine->guards.count; guard++) {
        const Guard *tested = &machine->guards.items[guard];
        if (tested->kind != GUARD_REGISTER || tested->file != id)
            continue;
        net_drive(parts->guard_terms[guard], tested->opposite < guard
                                                 ? parts->guard_terms[tested->opposite]
                                                 : module_output(module, net_bit(registers[tested->index], 0),
                                                                 "r%u_guard", tested->index));
    }
}
