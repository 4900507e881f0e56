/* Modules and their ports, names, wires and registers: the nets that have an identity. */
#include "rtl/circuit/netlist.h"

#include <assert.h>
#include <ctype.h>

#define FORMATTED(module, format)                                                                            \
    ({                                                                                                       \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        char *formatted = arena_format_list((module)->netlist->arena, format, arguments);                    \
        va_end(arguments);                                                                                   \
        formatted;                                                                                           \
    })

/* No name can be a keyword, since a name from the ADF never stands without a word of ours. */
const char *names_claim(Map *names, const char *wanted)
{
    char *stem = arena_format(names->arena, "%s%s", isalpha((unsigned char)*wanted) ? "" : "n", wanted);
    for (char *letter = stem; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    const char *name = stem;
    for (uint32_t uses; (uses = map_get_name(names, name)) != NO_ID;) {
        map_put_name(names, name, uses + 1);
        name = arena_format(names->arena, "%s_%u", name, uses + 1);
    }
    map_put_name(names, name, 1);
    return name;
}

static NetModule *add_module(Netlist *netlist, const char *name, const char *comment)
{
    NetModule *module = ARENA_NEW(netlist->arena, NetModule, 1);
    *module = (NetModule){.netlist = netlist,
                          .name = names_claim(&netlist->module_names, name),
                          .comment = comment,
                          .topic = "net",
                          .names = {.arena = netlist->arena}};
    ARRAY_PUSH(netlist->arena, netlist->modules, module);
    return module;
}

static Net *add_input(NetModule *module, uint32_t bits, Net *outer, const char *name)
{
    Net *input = net_create(module, NET_INPUT, bits);
    input->operands[0] = outer;
    input->name = names_claim(&module->names, name);
    input->is_port = true;
    ARRAY_PUSH(module->netlist->arena, module->inputs, input);
    return input;
}

NetModule *module_create_top(Arena *arena, const char *name, const char *comment)
{
    Netlist *netlist = ARENA_NEW(arena, Netlist, 1);
    *netlist = (Netlist){.arena = arena, .equal_nets = {.arena = arena}, .module_names = {.arena = arena}};
    NetModule *top = add_module(netlist, name, comment);
    top->clock = add_input(top, 1, NULL, "clk");
    top->reset = add_input(top, 1, NULL, "reset");
    top->lock = module_output(top, net_wire(top, 1), "lock");
    return top;
}

NetModule *module_create_child(NetModule *parent, const char *kind, const char *label, const char *comment)
{
    Arena *arena = parent->netlist->arena;
    const char *instance = kind ? arena_format(arena, "%s_%s", kind, label) : label;
    NetModule *module = add_module(parent->netlist, arena_format(arena, "tta_%s", instance), comment);
    module->parent = parent;
    module->label = label;
    module->instance = names_claim(&parent->names, instance);
    module->clock = add_input(module, 1, parent->clock, "clk");
    module->reset = add_input(module, 1, parent->reset, "reset");
    module->lock = add_input(module, 1, parent->lock, "lock");
    return module;
}

Net *module_input(NetModule *module, Net *outer, const char *format, ...)
{
    if (!outer || outer->kind == NET_CONSTANT)
        return outer ? net_constant(module, outer->bits, outer->value) : NULL;
    assert(outer->module == module->parent);
    return add_input(module, outer->bits, outer, FORMATTED(module, format));
}

Net *module_top_input(NetModule *top, uint32_t bits, const char *format, ...)
{
    return add_input(top, bits, NULL, FORMATTED(top, format));
}

Net *module_output(NetModule *module, Net *inner, const char *format, ...)
{
    if (!inner)
        return NULL;
    Arena *arena = module->netlist->arena;
    if (module->parent && inner->kind == NET_CONSTANT)
        return net_constant(module->parent, inner->bits, inner->value);
    Net *port = inner;
    bool is_free = inner->kind == NET_PIN || (inner->kind == NET_WIRE && !inner->name);
    if (inner->is_port || !is_free)
        net_drive(port = net_wire(module, inner->bits), inner);
    port->name = names_claim(&module->names, FORMATTED(module, format));
    port->is_port = true;
    ARRAY_PUSH(arena, module->outputs, port);
    if (!module->parent)
        return port;
    Net *pin = net_create(module->parent, NET_PIN, port->bits);
    pin->operands[0] = port;
    pin->name = module->label ? arena_format(arena, "%s_%s", module->label, port->name) : port->name;
    ARRAY_PUSH(arena, module->pins, pin);
    return pin;
}

Net *net_name(Net *net, const char *format, ...)
{
    if (net && !net->name && net->kind != NET_CONSTANT)
        net->name = FORMATTED(net->module, format);
    return net;
}

Net *net_wire(NetModule *module, uint32_t bits)
{
    return net_create(module, NET_WIRE, bits);
}

void net_drive(Net *wire, Net *driver)
{
    assert(wire->kind == NET_WIRE && !wire->operands[0] && wire->bits == driver->bits &&
           wire->module == driver->module);
    wire->operands[0] = driver;
}

Net *net_probe(Net *net, const char *format, ...)
{
    Netlist *netlist = net->module->netlist;
    Net *probe = net_wire(net->module, net->bits);
    net_drive(probe, net);
    probe->name = FORMATTED(net->module, format);
    ARRAY_PUSH(netlist->arena, netlist->probes, probe);
    return probe;
}

Net *net_register(NetModule *module, uint32_t bits, const char *format, ...)
{
    Net *net = net_create(module, NET_REGISTER, bits);
    net->name = FORMATTED(module, format);
    return net;
}

Net *register_load(Net *target, Net *enable, Net *next)
{
    assert(target->kind == NET_REGISTER && target->bits == next->bits && target->module == next->module);
    target->operands[0] = next;
    target->operands[1] = enable && !net_is(enable, 1) ? enable : NULL;
    return target;
}

Net *register_reset(Net *target, uint64_t value)
{
    target->has_reset = true;
    target->value = value & bits_mask(target->bits);
    return target;
}

Net *net_delayed(Net *net, uint32_t cycles, bool resets, const char *name)
{
    for (uint32_t cycle = 1; cycle <= cycles && !net_is(net, 0); cycle++) {
        Net *later = cycles == 1 ? net_register(net->module, net->bits, "%s", name)
                                 : net_register(net->module, net->bits, "%s_%u", name, cycle);
        later->has_reset = resets;
        net = register_load(later, NULL, net);
    }
    return net;
}
