/* Loads and stores. A memory's row is as wide as the widest element that any unit moves, and its lowest
 * address is on the right if the machine is little-endian. Each element of an operation has a channel of its
 * own. A vector is one element, but two if it may be unaligned: the two aligned ones that it overlaps. */
#include "machine/dag.h"
#include "machine/vector.h"
#include "rtl/core/unit.h"

/* `ldd` and `std` are aligned only to their halves, so each half is an access. */
static uint32_t aligned_maus(OperationId id)
{
    const Operation *operation = &base_operations[id];
    return id == OPERATION_LDD || id == OPERATION_STD ? 4 : operation->access_maus / operation->element_count;
}

typedef struct {
    uint32_t row_maus;
    bool loads;
} Needs;

static void find_needs(const Machine *machine, OperationId id, Needs *needs)
{
    const Operation *operation = &machine->operations.items[id];
    if ((id < BASE_OPERATION_COUNT || operation_is_vector(operation)) && operation->access_maus) {
        needs->row_maus =
            MAX(needs->row_maus, id < BASE_OPERATION_COUNT ? aligned_maus(id) : operation->access_maus);
        needs->loads |= operation->flags & OPERATION_READS_MEMORY;
    } else if (operation->dag_count) {
        ARRAY_EACH (step, operation->dags->steps)
            find_needs(machine, step->operation, needs);
    }
}

/* A memory takes a cycle, so a load of latency 1 must send its address straight from the bus. Then all do. */
void memories_plan(Parts *parts)
{
    const Machine *machine = parts->machine;
    Core *core = parts->core;
    core->memories = ARENA_NEW(parts->arena, MemoryShape, machine->spaces.count);
    core->access_stage = 1;
    ARRAY_EACH (unit, machine->units)
        ARRAY_EACH (timing, unit->operations) {
            Needs needs = {0};
            find_needs(machine, timing->operation, &needs);
            for (uint32_t i = machine->operations.items[timing->operation].input_count;
                 i < timing->operands.count; i++)
                if (needs.loads && timing->operands.items[i].latency_cycles <= 1)
                    core->access_stage = 0;
            if (unit->space != NO_ID && unit->space != machine_code_space(machine))
                core->memories[unit->space].row_maus =
                    MAX(core->memories[unit->space].row_maus, needs.row_maus);
        }
    for (SpaceId id = 0; id < machine->spaces.count; id++) {
        MemoryShape *shape = &core->memories[id];
        if (shape->row_maus)
            shape->address_bits =
                MAX(bits_length(machine->spaces.items[id].max_address / shape->row_maus), 1);
    }
}

typedef struct {
    UnitBuilder *builder;
    MemoryShape shape;
    uint32_t mau_bits, column_bits;
    bool is_big_endian; /* the operation */
} Memory;

/* Between the byte order of the operation and that of the machine. */
static Net *reordered(const Memory *memory, Net *value)
{
    if (memory->is_big_endian != memory->builder->parts->machine->little_endian)
        return value;
    Net *reversed = NULL;
    for (uint32_t first = 0; first < value->bits; first += memory->mau_bits)
        reversed = net_join(reversed, net_slice(value, first, memory->mau_bits));
    return reversed;
}

/* Whether the access is in the left half of the piece of twice `half_maus` that holds it. */
static Net *is_on_left(const Memory *memory, Net *address, uint32_t half_maus)
{
    Net *is_higher = net_bit(address, bits_length(half_maus) - 1);
    return memory->builder->parts->machine->little_endian ? is_higher : net_not(is_higher);
}

static Access *take_channel(const Memory *memory, Net *address, Net *write_mask)
{
    UnitBuilder *builder = memory->builder;
    Access *access = access_take(builder, CHANNEL_MEMORY);
    cases_add(&access->address, builder->is_current, net_top(address, memory->shape.address_bits));
    cases_add(&access->write_mask, builder->is_current, write_mask);
    return access;
}

static Net *load(const Memory *memory, Net *address, uint32_t maus)
{
    uint32_t row_maus = memory->shape.row_maus;
    Access *access = take_channel(memory, address, net_zeros(address, row_maus));
    Net *piece = access_read(memory->builder, access, row_maus * memory->mau_bits);
    for (uint32_t half = row_maus / 2; half >= maus; half /= 2)
        piece = net_name(net_select(is_on_left(memory, address, half), net_top(piece, piece->bits / 2),
                                    net_resize(piece, piece->bits / 2)),
                         "loaded_%u", piece->bits / 2);
    return reordered(memory, piece);
}

/* The mask has a bit for each MAU of the value. */
static void store_masked(const Memory *memory, Net *address, Net *mask, Net *value)
{
    uint32_t maus = mask->bits;
    for (uint32_t half = maus; half < memory->shape.row_maus; half *= 2) {
        Net *is_left = is_on_left(memory, address, half);
        mask = net_join(net_gate(is_left, mask), net_gate(net_not(is_left), mask));
    }
    Net *row = net_repeat(reordered(memory, net_resize(value, maus * memory->mau_bits)),
                          memory->shape.row_maus / maus);
    cases_add(&take_channel(memory, address, mask)->write_data, memory->builder->is_current, row);
}

static void store(const Memory *memory, Net *address, uint32_t maus, Net *value)
{
    store_masked(memory, address, net_ones(address, maus), value);
}

static Net *address_of(const Memory *memory, Net *address, uint64_t offset_maus)
{
    address = net_resize(address, memory->shape.address_bits + memory->column_bits);
    return net_add(address, net_like(address, offset_maus));
}

/* The byte loads of little-endian machines extend bit 7, whatever the MAU. */
static Term loaded_term(OperationId id, Net *value)
{
    bool extends = base_operations[id].flags & OPERATION_SIGN_EXTENDS;
    return net_term(
        net_extend(id == OPERATION_LD8 || id == OPERATION_ALD8 ? net_resize(value, 8) : value, 64, extends));
}

/* The address that the unit keeps, which then moves on by its stride. */
static Net *implicit_address(const Memory *memory, StateKind address_kind, StateKind stride_kind)
{
    UnitBuilder *builder = memory->builder;
    State *address = state_take(builder, address_kind, IMPLICIT_ADDRESS_BITS, 0);
    Net *stride = state_take(builder, stride_kind, IMPLICIT_ADDRESS_BITS, 0)->value;
    cases_add(&address->writes, builder->is_current, circuit_add(address->value, stride, false));
    return address_of(memory, address->value, 0);
}

static void access_implicitly(const Memory *memory, OperationId id, Net *value, Term *outputs)
{
    const Operation *operation = &base_operations[id];
    if (operation->flags & OPERATION_READS_MEMORY) {
        Net *address = implicit_address(memory, STATE_LOAD_ADDRESS, STATE_LOAD_STRIDE);
        outputs[0] = loaded_term(id, load(memory, address, operation->access_maus));
    }
    if (operation->flags & OPERATION_WRITES_MEMORY)
        store(memory, implicit_address(memory, STATE_STORE_ADDRESS, STATE_STORE_STRIDE),
              id == OPERATION_ILDU32_IST8 ? 1 : operation->access_maus, value);
}

/* Shifts by `offset` steps of `step_bits`, with zeros coming in. */
static Net *shifted(Net *value, Net *offset, uint32_t step_bits, bool goes_left)
{
    for (uint32_t bit = 0; bit < offset->bits; bit++) {
        uint32_t distance = step_bits << bit, kept_bits = value->bits - distance;
        Net *zeros = net_zeros(value, distance);
        value = net_select(net_bit(offset, bit),
                           goes_left ? net_join(net_resize(value, kept_bits), zeros)
                                     : net_join(zeros, net_top(value, kept_bits)),
                           value);
    }
    return value;
}

/* Of two vectors side by side, the one at the lower address is on the left if the machine is big-endian. */
static Net *half_of(const Memory *memory, Net *pair, bool is_higher)
{
    return is_higher == memory->is_big_endian ? net_resize(pair, pair->bits / 2)
                                              : net_top(pair, pair->bits / 2);
}

static Net *pair_of(const Memory *memory, Net *lower, Net *higher)
{
    return memory->is_big_endian ? net_join(lower, higher) : net_join(higher, lower);
}

static void access_vector(const Memory *memory, const Operation *operation, const Term *inputs, Term *outputs)
{
    UnitBuilder *builder = memory->builder;
    if (memory->mau_bits != 8)
        unit_refuse(builder, "vectors need an address space whose width is 8 bits");
    uint32_t maus = operation->access_maus, words = operand_words(operation, 1);
    Net *base = words_net(builder, &inputs, 1), *offset = net_resize(base, bits_length(maus - 1));
    Net *first = address_of(memory, base, 0), *last = address_of(memory, base, maus - 1);
    bool is_unaligned = vector_is_unaligned(operation->vector), is_big_endian = memory->is_big_endian;
    if (operation->output_count) {
        Net *value = load(memory, first, maus);
        if (is_unaligned)
            value = half_of(
                memory, shifted(pair_of(memory, value, load(memory, last, maus)), offset, 8, is_big_endian),
                false);
        net_words(value, &outputs, words);
        return;
    }
    Net *value = net_resize(words_net(builder, &inputs, words), 8 * maus);
    if (!is_unaligned) {
        store(memory, first, maus, value);
        return;
    }
    Net *masks =
        shifted(pair_of(memory, net_ones(base, maus), net_zeros(base, maus)), offset, 1, !is_big_endian);
    Net *rotated = half_of(memory, shifted(net_join(value, value), offset, 8, !is_big_endian), true);
    store_masked(memory, first, half_of(memory, masks, false), rotated);
    store_masked(memory, last, half_of(memory, masks, true), rotated);
}

void memory_perform(UnitBuilder *builder, OperationId id, const Term *inputs, Term *outputs)
{
    const Operation *operation = &builder->parts->machine->operations.items[id];
    SpaceId space = builder->unit->space;
    if (space == NO_ID || !builder->parts->core->memories[space].row_maus)
        unit_refuse(builder, "the unit has no data address space; give it one");
    MemoryShape shape = builder->parts->core->memories[space];
    Memory memory = {builder, shape, builder->parts->machine->spaces.items[space].mau_bits,
                     bits_length(shape.row_maus - 1), operation->flags & OPERATION_IS_BIG_ENDIAN};
    if (operation_is_vector(operation)) {
        access_vector(&memory, operation, inputs, outputs);
        return;
    }
    Net *base = term_net(builder, inputs[0]);
    if (operation->flags & OPERATION_HAS_SIDE_EFFECTS) {
        access_implicitly(&memory, id, base, outputs);
        return;
    }
    if (operation->flags & OPERATION_ADDS_OFFSET)
        base =
            net_name(circuit_add(net_resize(base, 32), net_resize(term_net(builder, inputs[1]), 32), false),
                     "address_sum");

    uint32_t maus = aligned_maus(id), piece_bits = maus * memory.mau_bits;
    uint32_t pieces = operation->access_maus / operation->element_count / maus;
    for (uint32_t element = 0; element < operation->element_count; element++) {
        Net *value = NULL;
        if (operation->flags & OPERATION_WRITES_MEMORY)
            value = net_resize(
                term_net(builder, inputs[operation->input_count - operation->element_count + element]),
                pieces * piece_bits);
        for (uint32_t piece = 0; piece < pieces; piece++) {
            Net *address = address_of(&memory, base, (element * pieces + piece) * maus);
            if (operation->flags & OPERATION_WRITES_MEMORY)
                store(&memory, address, maus,
                      net_slice(value, (pieces - 1 - piece) * piece_bits, piece_bits));
            else
                value = net_join(value, load(&memory, address, maus));
        }
        if (operation->flags & OPERATION_READS_MEMORY)
            outputs[element] = loaded_term(id, value);
    }
}
