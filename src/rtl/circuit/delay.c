#include "rtl/circuit/delay.h"

#include <math.h>

static const double GATE_NS = 0.06, XOR_NS = 0.16, SELECT_NS = 0.14;
/* For each doubling of the width: of a carry chain, of a tree of ORs, and of the load on a condition. */
static const double CARRY_NS = 0.24, TREE_NS = 0.06, FAN_OUT_NS = 0.05;

bool net_is_wiring(const Net *net)
{
    return net->kind >= NET_WIRE && net->kind <= NET_NOT;
}

static bool has_constant_operand(const Net *net)
{
    return net->operands[0]->kind == NET_CONSTANT || net->operands[1]->kind == NET_CONSTANT;
}

double net_carry_delay(const Net *net, uint32_t bits)
{
    return XOR_NS + log2(bits) * (has_constant_operand(net) ? 2 * TREE_NS : CARRY_NS);
}

double net_delay(const Net *net, uint32_t operand)
{
    double levels = log2(net->operands[0]->bits);
    switch (net->kind) {
    case NET_REPEAT:
        return FAN_OUT_NS * log2(net->bits);
    case NET_AND:
    case NET_OR:
        return has_constant_operand(net) ? 0 : GATE_NS;
    case NET_XOR:
        return has_constant_operand(net) ? 0 : XOR_NS;
    case NET_ADD:
    case NET_SUBTRACT:
        return net_carry_delay(net, net->bits);
    case NET_LESS:
        return GATE_NS + levels * (has_constant_operand(net) ? TREE_NS : CARRY_NS / 2);
    case NET_EQUAL:
        return (has_constant_operand(net) ? 0 : XOR_NS) + levels * TREE_NS;
    case NET_ANY:
        return levels * TREE_NS;
    case NET_SELECT:
        return (has_constant_operand(net) ? GATE_NS : SELECT_NS) +
               (operand == 2 ? FAN_OUT_NS * log2(net->bits) : 0);
    case NET_TABLE:
        return net->operands[0]->bits * SELECT_NS + FAN_OUT_NS * log2(net->bits);
    default:
        return 0;
    }
}

double net_depth(Net *net)
{
    if (net->depth_ns >= 0)
        return net->depth_ns;
    double depth = 0;
    for (uint32_t i = 0; net->kind >= NET_WIRE && i < 3 && net->operands[i]; i++)
        depth = fmax(depth, net_depth(net->operands[i]) + net_delay(net, i));
    return net->depth_ns = depth;
}
