/* A synchronous circuit as a graph of bit vectors, in a tree of modules that are each used once.
 *
 * The functions that make a net fold constants and wiring, and return an equal net if there is one already.
 * Nets that reach no output of the top module are not written out, so a builder need not avoid making them.
 * Operands belong to one module and are equally wide, unless a contract says otherwise. */
#ifndef RTL_CIRCUIT_NETLIST_H
#define RTL_CIRCUIT_NETLIST_H
#include "support/bits.h"
#include "support/map.h"

typedef enum {
    NET_CONSTANT, /* `value`, zero-extended */
    NET_INPUT,    /* of a module: a, in its parent. The top's have no operand */
    NET_PIN,      /* of a child: its output a */
    NET_REGISTER, /* takes a at an edge at which b is set */
    NET_WIRE,     /* a, which may be given later */
    NET_SLICE,    /* of a, from bit `value` */
    NET_JOIN,     /* a on the left of b */
    NET_REPEAT,   /* the one bit of a */
    NET_NOT,
    NET_AND,
    NET_OR,
    NET_XOR,
    NET_ADD,
    NET_SUBTRACT,
    NET_EQUAL,
    NET_LESS,   /* unsigned */
    NET_ANY,    /* whether a is not zero */
    NET_SELECT, /* a if c, else b */
    NET_TABLE,  /* row a of `rows` */
    NET_KIND_COUNT,
} NetKind;

/* Facts about single bits are kept for the lowest of a net only. */
typedef unsigned __int128 BitMask;
enum { BIT_MASK_BITS = 128 };

typedef struct NetModule NetModule;
typedef struct Net Net;
typedef ARRAY(Net *) NetArray;

struct Net {
    NetModule *module;
    uint32_t id; /* dense, over the whole netlist */
    NetKind kind;
    uint32_t bits;
    Net *operands[3];
    uint64_t value;   /* NET_REGISTER: after a reset, if it `has_reset` */
    BitMask zeros;    /* the bits that are always 0 */
    const char *name; /* or NULL. Final for a port; `verilog_write` makes the others unique */
    const char *topic;
    NetArray rows;
    double depth_ns; /* of `net_depth`; negative until then */
    bool has_reset, ignores_lock, is_port;
};

typedef struct {
    Arena *arena;
    ARRAY(NetModule *) modules; /* the top first */
    NetArray folded;            /* those that `equal_nets` finds */
    Map equal_nets, module_names;
    uint32_t net_count;
    NetArray probes; /* named nets that are written out even if nothing uses them */
} Netlist;

struct NetModule {
    Netlist *netlist;
    NetModule *parent;
    const char *name, *instance, *comment;
    const char *label;              /* that its pins start with in the parent */
    const char *topic;              /* what the nets that are now being made are for; it names the nameless */
    const char *parameters;         /* of a module that someone else writes, as in its instance; else NULL */
    NetArray inputs, outputs, pins; /* a pin for each output */
    Net *clock, *reset, *lock;
    Map names;
};

static inline BitMask mask_of(uint32_t bits)
{
    return bits >= BIT_MASK_BITS ? ~(BitMask)0 : ((BitMask)1 << bits) - 1;
}

static inline bool net_bit_is_zero(const Net *net, uint32_t bit)
{
    return bit < BIT_MASK_BITS && (net->zeros >> bit & 1);
}

/* module.c. A register holds its value while `lock` is set, unless it `ignores_lock`. */
/* The top's `lock` is a wire that is still to be driven. */
NetModule *module_create_top(Arena *arena, const char *name, const char *comment);
/* Its name is tta_KIND_LABEL, or tta_LABEL if `kind` is NULL. */
NetModule *module_create_child(NetModule *parent, const char *kind, const char *label, const char *comment);
#define NAMED_BY(position) __attribute__((format(printf, position, (position) + 1)))
/* A net of the parent as the module sees it. */
Net *module_input(NetModule *module, Net *outer, const char *format, ...) NAMED_BY(3);
Net *module_top_input(NetModule *top, uint32_t bits, const char *format, ...) NAMED_BY(3);
/* Returns the net as the parent sees it; for the top, its port. */
Net *module_output(NetModule *module, Net *inner, const char *format, ...) NAMED_BY(3);
/* A Verilog identifier like `wanted` that is not among the names, to which it is added. */
const char *names_claim(Map *names, const char *wanted);

/* Names the net, unless it has a name or is a constant. Returns it. */
Net *net_name(Net *net, const char *format, ...) NAMED_BY(2);
Net *net_wire(NetModule *module, uint32_t bits);
void net_drive(Net *wire, Net *driver);
/* A named copy that a bench may look at. */
Net *net_probe(Net *net, const char *format, ...) NAMED_BY(2);
Net *net_register(NetModule *module, uint32_t bits, const char *format, ...) NAMED_BY(3);
/* `enable` may be NULL. Both return the register. */
Net *register_load(Net *target, Net *enable, Net *next);
Net *register_reset(Net *target, uint64_t value);
/* The net as it was so many cycles ago. With `resets`, 0 until then. */
Net *net_delayed(Net *net, uint32_t cycles, bool resets, const char *name);

/* netlist.c */
/* A net that is like no other. */
Net *net_create(NetModule *module, NetKind kind, uint32_t bits);
/* Like `net`, which is wiring or logic, but with other operands. */
Net *net_rebuild(const Net *net, Net *const operands[3]);
Net *net_constant(NetModule *module, uint32_t bits, uint64_t value);
/* A constant as wide as `net`. */
Net *net_like(const Net *net, uint64_t value);
Net *net_zeros(const Net *neighbour, uint32_t bits);
Net *net_ones(const Net *neighbour, uint32_t bits);
bool net_is(const Net *net, uint64_t value);
/* The width without the leading bits that are always 0; or, if signed, that repeat the sign. At least 1. */
uint32_t net_significant_bits(Net *net, bool is_signed);

/* Wiring. NULL stands for a net of no bits, in and out. */
Net *net_slice(Net *net, uint32_t first, uint32_t bits);
Net *net_bit(Net *net, uint32_t position);
Net *net_top(Net *net, uint32_t bits);
Net *net_join(Net *high, Net *low);
Net *net_repeat(Net *net, uint32_t times);
/* Cuts or extends. */
Net *net_resize(Net *net, uint32_t bits);
Net *net_extend(Net *net, uint32_t bits, bool is_signed);

Net *net_not(Net *a);
Net *net_and(Net *a, Net *b);
Net *net_or(Net *a, Net *b);
Net *net_xor(Net *a, Net *b);
Net *net_add(Net *a, Net *b);
Net *net_subtract(Net *a, Net *b);
Net *net_equal(Net *a, Net *b);
Net *net_equals(Net *a, uint64_t value);
Net *net_less(Net *a, Net *b);
Net *net_any(Net *a);
Net *net_select(Net *condition, Net *if_set, Net *if_clear);
/* The value if the condition is set, else 0. */
Net *net_gate(Net *condition, Net *value);
/* The rows are constants. An index beyond them gives any value. */
Net *net_table(Net *index, NetArray rows);

/* A value and when it is wanted. Of one list, at most one condition is set at a time. */
typedef struct {
    Net *condition, *value;
} NetCase;
typedef ARRAY(NetCase) Cases;

/* Equal values share a case. */
void cases_add(Cases *cases, Net *condition, Net *value);
/* Whether any condition is set. */
Net *cases_any(NetModule *module, Cases cases);
/* The value whose condition is set, as a tree of AND and OR; any value if none is. */
Net *cases_choose(NetModule *module, uint32_t bits, Cases cases);
#endif
