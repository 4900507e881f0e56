/* The algebra that turns an operation's meaning into logic. A term is a net.
 *
 * Equal logic is made only once anyway. Large circuits are also shared where the operands differ: each base
 * operation asks for one, and gets a wire. In the end one circuit is built for all who asked, with its
 * operands chosen by the opcode. Only the first request of an operation is shared, so that no circuit can
 * feed itself. A DAG has circuits of its own, which are then only as wide as its values really are.
 *
 * Vector operations share among themselves: their n-th requests for a kind and width of circuit go to the
 * same one. None of them feeds such a circuit into another of its kind, or a float adder into any. */
#include "machine/dag.h"
#include "rtl/core/unit.h"

#include <assert.h>

typedef enum {
    CIRCUIT_MULTIPLY,    /* a, b, whether they are signed: the low half, the high half */
    CIRCUIT_DIVIDE,      /* likewise: the quotient, the remainder */
    CIRCUIT_SHIFT_RIGHT, /* a, the count, the bit that comes in */
    CIRCUIT_ROTATE,      /* to the right: a, the count */
    CIRCUIT_FLOAT_ADD,   /* a, b, whether to subtract */
    CIRCUIT_FLOAT_MULTIPLY,
    CIRCUIT_FLOAT_DIVIDE,
    CIRCUIT_FLOAT_ROOT,
    CIRCUIT_FLOAT_FROM_INTEGER, /* a, and as the third whether it is signed */
} CircuitKind;

static const char *const circuit_names[] = {"multiplier",    "divider",     "shifter",
                                            "rotator",       "float_adder", "float_multiplier",
                                            "float_divider", "float_root",  "to_float"};

struct Shared {
    CircuitKind kind;
    bool is_for_vectors;
    Cases operands[3];
    Net *results[2]; /* wires; NULL if nobody wants it */
    ARRAY(const UnitOperation *) users;
    Net *last_operands[3];
};

Net *term_net(UnitBuilder *builder, Term term)
{
    return term.is_known ? net_constant(builder->module, term.bits, term.value)
                         : (Net *)(uintptr_t)term.value;
}

Term net_term(Net *net)
{
    net = net_resize(net, MIN(net->bits, 64));
    return net->kind == NET_CONSTANT ? term_known(net->value, net->bits)
                                     : term_in_port((uintptr_t)net, net->bits);
}

Net *words_net(UnitBuilder *builder, const Term **words, uint32_t count)
{
    Net *net = NULL;
    for (uint32_t word = 0; word < count; word++)
        net = net_join(term_net(builder, *(*words)++), net ? net_resize(net, 64 * word) : NULL);
    return net;
}

void net_words(Net *net, Term **words, uint32_t count)
{
    for (uint32_t word = 0; word < count; word++) {
        uint32_t bits = bits_in_word(net->bits, word);
        *(*words)++ = bits ? net_term(net_slice(net, 64 * word, bits)) : term_known(0, 64);
    }
}

Term datapath_join(Algebra *algebra, Term high, Term low)
{
    UnitBuilder *builder = (UnitBuilder *)algebra;
    return net_term(net_join(term_net(builder, high), term_net(builder, low)));
}

static Net *with_sign(Net *a, Net *is_signed)
{
    return net_join(net_and(is_signed, net_top(a, 1)), a);
}

static void divide(Net *a, Net *b, Net *is_signed, Folding folding, Net *results[2])
{
    Net *a_sign = net_and(is_signed, net_top(a, 1)), *b_sign = net_and(is_signed, net_top(b, 1));
    Net *dividend = circuit_negate_if(a_sign, a), *divisor = circuit_negate_if(b_sign, b);
    dividend = net_name(net_resize(dividend, net_significant_bits(dividend, false)), "dividend");
    divisor = net_name(net_resize(divisor, net_significant_bits(divisor, false)), "divisor");
    Division division = circuit_divide(net_like(divisor, 0), dividend, divisor, folding);
    results[0] = circuit_negate_if(net_xor(a_sign, b_sign), net_resize(division.result, a->bits));
    results[1] = circuit_negate_if(a_sign, net_resize(division.remainder, a->bits));
}

static void build_circuit(CircuitKind kind, Net *const operands[3], bool wants_second, Folding folding,
                          Net *results[2])
{
    Net *a = operands[0], *b = operands[1], *c = operands[2];
    switch (kind) {
    case CIRCUIT_MULTIPLY: {
        Net *product = wants_second ? circuit_multiply(with_sign(a, c), with_sign(b, c), true, 2 * a->bits)
                                    : circuit_multiply(a, b, true, a->bits);
        results[0] = net_resize(product, a->bits);
        results[1] = net_top(product, a->bits);
        break;
    }
    case CIRCUIT_DIVIDE:
        divide(a, b, c, folding, results);
        break;
    case CIRCUIT_SHIFT_RIGHT:
        results[0] = circuit_shift_right(a, b, c);
        break;
    case CIRCUIT_ROTATE:
        results[0] = circuit_rotate_right(a, b);
        break;
    case CIRCUIT_FLOAT_ADD:
        results[0] = circuit_float_add(a, b, c);
        break;
    case CIRCUIT_FLOAT_MULTIPLY:
        results[0] = circuit_float_multiply(a, b);
        break;
    case CIRCUIT_FLOAT_DIVIDE:
        results[0] = circuit_float_divide(a, b, folding);
        break;
    case CIRCUIT_FLOAT_ROOT:
        results[0] = circuit_float_root(a, folding);
        break;
    case CIRCUIT_FLOAT_FROM_INTEGER:
        results[0] = circuit_float_from_integer(a, c);
        break;
    }
}

static bool repeats_request(const UnitBuilder *builder, const Shared *shared, Net *const operands[3])
{
    return shared && ARRAY_LAST(shared->users) == builder->operation &&
           shared->last_operands[0] == operands[0] && shared->last_operands[1] == operands[1] &&
           shared->last_operands[2] == operands[2];
}

static Shared *find_shared(UnitBuilder *builder, CircuitKind kind, Net *const operands[3], bool is_vector)
{
    ARRAY_EACH (each, builder->shared) {
        Shared *shared = *each;
        bool is_taken = is_vector && ARRAY_LAST(shared->users) == builder->operation &&
                        !repeats_request(builder, shared, operands);
        if (shared->kind == kind && shared->last_operands[0]->bits == operands[0]->bits &&
            shared->is_for_vectors == is_vector && !is_taken)
            return shared;
    }
    return NULL;
}

static Net *request(UnitBuilder *builder, CircuitKind kind, Net *const operands[3], uint32_t which)
{
    bool is_vector = builder->is_vector;
    Shared *shared = find_shared(builder, kind, operands, is_vector);
    if (!repeats_request(builder, shared, operands)) {
        bool is_wiring = kind == CIRCUIT_SHIFT_RIGHT && operands[1]->kind == NET_CONSTANT;
        bool is_narrow = net_significant_bits(operands[0], false) <= operands[0]->bits / 2;
        bool is_own = is_vector ? is_wiring || (is_narrow && kind != CIRCUIT_MULTIPLY)
                                : builder->operation->operation >= BASE_OPERATION_COUNT || is_wiring ||
                                      is_narrow || builder->shared_count++;
        if (is_own) {
            Net *results[2];
            build_circuit(kind, operands, which, (Folding){0}, results);
            return results[which];
        }
        if (!shared) {
            shared = ARENA_NEW(builder->arena, Shared, 1);
            shared->kind = kind;
            shared->is_for_vectors = is_vector;
            ARRAY_PUSH(builder->arena, builder->shared, shared);
        }
        ARRAY_PUSH(builder->arena, shared->users, builder->operation);
        for (int i = 0; i < 3; i++)
            cases_add(&shared->operands[i], builder->is_current, shared->last_operands[i] = operands[i]);
    }
    if (!shared->results[which])
        shared->results[which] = net_wire(builder->module, operands[0]->bits);
    return shared->results[which];
}

/* The cycles of the shortest latency, but for those that get the operands and the result ready. */
static Folding plan_folding(UnitBuilder *builder, const Shared *shared)
{
    enum { CYCLES_FOR_EACH_MARGIN = 16 };
    uint32_t latency = UINT32_MAX;
    ARRAY_EACH (user, shared->users)
        latency = MIN(latency, ARRAY_LAST((*user)->operands).latency_cycles);
    uint32_t margin = 1 + latency / CYCLES_FOR_EACH_MARGIN;
    uint32_t cycles = latency > 2 * margin ? latency - 2 * margin : 0;
    return (Folding){builder->pipeline, cases_any(builder->module, shared->operands[0]), margin,
                     MIN(cycles, operations_interval(shared->users.items, shared->users.count))};
}

void datapath_finish(UnitBuilder *builder)
{
    ARRAY_EACH (each, builder->shared) {
        const Shared *shared = *each;
        Net *operands[3], *results[2];
        builder->module->topic = circuit_names[shared->kind];
        for (int i = 0; i < 3; i++)
            operands[i] = cases_choose(builder->module, shared->last_operands[i]->bits, shared->operands[i]);
        build_circuit(shared->kind, operands, shared->results[1], plan_folding(builder, shared), results);
        for (int i = 0; i < 2; i++)
            if (shared->results[i])
                net_drive(shared->results[i], results[i]);
    }
}

/* A comparison with a constant, or of narrow values, needs only their significant bits. */
static Net *is_less(Net *a, Net *b, bool is_signed)
{
    uint32_t bits = MAX(net_significant_bits(a, is_signed), net_significant_bits(b, is_signed));
    if (is_signed && net_is(b, 0))
        return net_top(a, 1);
    return circuit_less(net_resize(a, bits), net_resize(b, bits), is_signed);
}

static Net *apply(UnitBuilder *builder, Primitive primitive, uint32_t result_bits, Net *a, Net *b, Net *c)
{
    Net *no = net_zeros(a, 1), *yes = net_ones(a, 1);
    Net *count = net_resize(b, MAX(bits_length(a->bits - 1), 1));
#define REQUEST(KIND, which, ...) request(builder, CIRCUIT_##KIND, (Net *const[]){__VA_ARGS__}, which)
    switch (primitive) {
    case PRIMITIVE_RESIZE:
        return net_resize(a, result_bits);
    case PRIMITIVE_SIGN_EXTEND:
        return net_extend(net_resize(a, (uint32_t)b->value), result_bits, true);
    case PRIMITIVE_SELECT:
        return net_select(c, a, b);
    case PRIMITIVE_AND:
        return net_and(a, b);
    case PRIMITIVE_OR:
        return net_or(a, b);
    case PRIMITIVE_XOR:
        return net_xor(a, b);
    case PRIMITIVE_ADD:
    case PRIMITIVE_SUBTRACT:
        return circuit_add(a, b, primitive == PRIMITIVE_SUBTRACT);
    case PRIMITIVE_MULTIPLY:
    case PRIMITIVE_MULTIPLY_HIGH:
    case PRIMITIVE_MULTIPLY_HIGH_UNSIGNED:
        return REQUEST(MULTIPLY, primitive != PRIMITIVE_MULTIPLY, a, b,
                       primitive == PRIMITIVE_MULTIPLY_HIGH ? yes : no);
    case PRIMITIVE_DIVIDE:
    case PRIMITIVE_REMAINDER:
        return REQUEST(DIVIDE, primitive == PRIMITIVE_REMAINDER, a, b, yes);
    case PRIMITIVE_DIVIDE_UNSIGNED:
    case PRIMITIVE_REMAINDER_UNSIGNED:
        return REQUEST(DIVIDE, primitive == PRIMITIVE_REMAINDER_UNSIGNED, a, b, no);
    case PRIMITIVE_SHIFT_LEFT:
        return circuit_shift_left(a, count);
    case PRIMITIVE_SHIFT_RIGHT:
    case PRIMITIVE_SHIFT_RIGHT_UNSIGNED:
        return REQUEST(SHIFT_RIGHT, 0, a, count, primitive == PRIMITIVE_SHIFT_RIGHT ? net_top(a, 1) : no);
    case PRIMITIVE_ROTATE_LEFT:
    case PRIMITIVE_ROTATE_RIGHT:
        return REQUEST(ROTATE, 0, a,
                       primitive == PRIMITIVE_ROTATE_LEFT ? net_subtract(net_like(count, 0), count) : count,
                       no);
    case PRIMITIVE_LEADING_ZEROS:
        return net_resize(circuit_leading_zeros(a), result_bits);
    case PRIMITIVE_EQUAL:
        return net_equal(a, b);
    case PRIMITIVE_GREATER:
    case PRIMITIVE_GREATER_UNSIGNED:
        return is_less(b, a, primitive == PRIMITIVE_GREATER);
    case PRIMITIVE_FLOAT_ADD:
    case PRIMITIVE_FLOAT_SUBTRACT:
        return REQUEST(FLOAT_ADD, 0, a, b, primitive == PRIMITIVE_FLOAT_SUBTRACT ? yes : no);
    case PRIMITIVE_FLOAT_MULTIPLY:
        return REQUEST(FLOAT_MULTIPLY, 0, a, b, no);
    case PRIMITIVE_FLOAT_DIVIDE:
        return REQUEST(FLOAT_DIVIDE, 0, a, b, no);
    case PRIMITIVE_FLOAT_ROOT:
        return REQUEST(FLOAT_ROOT, 0, a, no, no);
    case PRIMITIVE_FLOAT_COMPARE:
        return circuit_float_compare(a, b, (uint32_t)c->value);
    case PRIMITIVE_FLOAT_RESIZE:
        return circuit_float_resize(a, result_bits);
    case PRIMITIVE_FLOAT_TO_SIGNED:
        return circuit_float_to_signed(a, result_bits);
    default:
        assert(primitive == PRIMITIVE_FLOAT_FROM_SIGNED || primitive == PRIMITIVE_FLOAT_FROM_UNSIGNED);
        return REQUEST(FLOAT_FROM_INTEGER, 0, a, no, primitive == PRIMITIVE_FLOAT_FROM_SIGNED ? yes : no);
    }
#undef REQUEST
}

Term datapath_apply(Algebra *algebra, Primitive primitive, uint32_t result_bits, Term a, Term b, Term c)
{
    UnitBuilder *builder = (UnitBuilder *)algebra;
    return net_term(apply(builder, primitive, result_bits, term_net(builder, a), term_net(builder, b),
                          term_net(builder, c)));
}

const NetModule *operation_build_logic(Arena *arena, const Machine *machine, OperationId operation)
{
    const Operation *definition = &machine->operations.items[operation];
    NetModule *top = module_create_top(arena, "logic", "");
    net_drive(top->lock, net_zeros(top->lock, 1));
    UnitBuilder builder = {.algebra = {.apply = datapath_apply, .join = datapath_join, .prefers_dags = true},
                           .arena = arena,
                           .module = top,
                           .operation = &(UnitOperation){.operation = operation}};
    Term terms[OPERATION_WORD_LIMIT], *outputs = terms;
    for (uint32_t i = 0; i < definition->input_count; i++)
        net_words(module_top_input(top, operand_pin_bits(definition, i), "in"), &outputs,
                  operand_words(definition, i));
    if (!definition->dag_count ||
        !meaning_expand(&builder.algebra, arena, machine, operation, terms, outputs))
        return NULL;
    const Term *results = outputs;
    for (uint32_t i = definition->input_count; i < definition->input_count + definition->output_count; i++)
        module_output(top,
                      net_resize(words_net(&builder, &results, operand_words(definition, i)),
                                 operand_pin_bits(definition, i)),
                      "out");
    return top;
}
