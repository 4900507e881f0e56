/* What the machine can compute and what that costs. The passes on LLVM IR and on machine IR all ask here. */
#include "scheduler/target/target.h"
#include "scheduler/tuning.h"

static const OperationId WORD_FORMS[][2] = {
#define SUFFIXED(NAME) {OPERATION_##NAME, OPERATION_##NAME##64}
#define SHIFTS(COUNT)                                                                                        \
    {OPERATION_SHL##COUNT##_32, OPERATION_SHL##COUNT##_64},                                                  \
        {OPERATION_SHR##COUNT##_32, OPERATION_SHR##COUNT##_64},                                              \
    {                                                                                                        \
        OPERATION_SHRU##COUNT##_32, OPERATION_SHRU##COUNT##_64                                               \
    }
    SUFFIXED(ADD),
    SUFFIXED(SUB),
    SUFFIXED(MUL),
    SUFFIXED(AND),
    SUFFIXED(IOR),
    SUFFIXED(XOR),
    SUFFIXED(SHL),
    SUFFIXED(SHR),
    SUFFIXED(SHRU),
    SUFFIXED(EQ),
    SUFFIXED(NE),
    SUFFIXED(GT),
    SUFFIXED(GE),
    SUFFIXED(LT),
    SUFFIXED(LE),
    SUFFIXED(GTU),
    SUFFIXED(GEU),
    SUFFIXED(LTU),
    SUFFIXED(LEU),
    SUFFIXED(MIN),
    SUFFIXED(MAX),
    SUFFIXED(MINU),
    SUFFIXED(MAXU),
    SUFFIXED(ABS),
    SUFFIXED(NEG),
    SUFFIXED(NOT),
    SUFFIXED(MAC),
    SUFFIXED(DIV),
    SUFFIXED(DIVU),
    SUFFIXED(MOD),
    SUFFIXED(MODU),
    SUFFIXED(ROTL),
    SUFFIXED(ROTR),
    SUFFIXED(SHL1ADD),
    SUFFIXED(SHL2ADD),
    SUFFIXED(SELECT),
    SHIFTS(1),
    SHIFTS(2),
    SHIFTS(4),
    SHIFTS(8),
    SHIFTS(16),
    {OPERATION_SXBW, OPERATION_SXB64},
    {OPERATION_SXQW, OPERATION_SXQ64},
    {OPERATION_SXHW, OPERATION_SXH64},
    {OPERATION_SXW64, OPERATION_SXW64},
#undef SHIFTS
#undef SUFFIXED
};

static OperationId find_form(OperationId operation, unsigned column)
{
    for (size_t row = 0; row < COUNT_OF(WORD_FORMS); row++)
        if (WORD_FORMS[row][column] == operation)
            return WORD_FORMS[row][1 - column];
    return NO_ID;
}

OperationId target_word_operation(const Target *target, OperationId generic)
{
    return target->word_bits == 32 ? generic : find_form(generic, 0);
}

OperationId target_generic_operation(const Target *target, OperationId operation)
{
    return target->word_bits == 32 ? operation : find_form(operation, 1);
}

bool target_has_in(const Target *target, SpaceId space, OperationId operation)
{
    bool accesses =
        target_operation(target, operation)->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
    ARRAY_EACH (alternative, target->alternatives[operation])
        if (!accesses || target->machine->units.items[alternative->unit].space == space)
            return true;
    return false;
}

uint32_t target_latency_cycles(const Target *target, OperationId operation)
{
    const Operation *described = target_operation(target, operation);
    uint32_t fastest = UINT32_MAX, count = described->input_count + described->output_count;
    ARRAY_EACH (alternative, target->alternatives[operation])
        fastest = MIN(fastest, alternative->operands[count - 1].latency_cycles);
    return fastest;
}

uint32_t target_port_bits(const Target *target, OperationId operation, uint32_t operand)
{
    uint32_t narrowest = UINT32_MAX;
    ARRAY_EACH (alternative, target->alternatives[operation])
        narrowest =
            MIN(narrowest, target->machine->ports.items[alternative->operands[operand].port].width_bits);
    return narrowest;
}

bool target_fusion_pays(const Target *target, OperationId operation, uint32_t replaced_work,
                        uint32_t chain_cycles)
{
    if (replaced_work < 2)
        return false;
    float saved_cycles = (float)(replaced_work - 1) / target->operations_per_cycle;
    return (float)target_latency_cycles(target, operation) <=
           (float)chain_cycles + saved_cycles / EXPOSED_LATENCY_SHARE;
}

OperationId target_find_access(const Target *target, SpaceId space, AccessKind kind, uint32_t size_bytes,
                               bool adds_offset)
{
    bool is_word = size_bytes * 8 == target->word_bits;
    uint32_t wanted = (kind == ACCESS_STORE ? OPERATION_WRITES_MEMORY : OPERATION_READS_MEMORY) |
                      (kind == ACCESS_LOAD_SIGNED ? OPERATION_SIGN_EXTENDS : 0) |
                      (target->machine->little_endian ? 0 : OPERATION_IS_BIG_ENDIAN) |
                      (adds_offset ? OPERATION_ADDS_OFFSET : 0);
    uint32_t ignored =
        (is_word ? OPERATION_SIGN_EXTENDS : 0) | (size_bytes == 1 ? OPERATION_IS_BIG_ENDIAN : 0);
    if (adds_offset && target->word_bits != 32)
        return NO_ID;
    for (OperationId id = 0; id < BASE_OPERATION_COUNT; id++) {
        const Operation *operation = &base_operations[id];
        if (operation->access_maus == size_bytes && operation->element_count == 1 &&
            !((operation->flags ^ wanted) & ~ignored) && target_has_in(target, space, id))
            return id;
    }
    return NO_ID;
}

void target_find_throughput(Target *target)
{
    uint32_t read_ports = 0, bus_count = target->machine->buses.count;
    uint32_t adders = target->word.add == NO_ID ? 1 : target->alternatives[target->word.add].count;
    ARRAY_EACH (storage, target->storages)
        read_ports += storage->holds_words ? storage->output_ports.count : 0;
    target->width_moves = MIN(bus_count, MOVES_FOR_A_UNIT * (adders + 1));
    target->operations_per_cycle =
        MIN(MIN((float)bus_count / MOVES_PER_OPERATION, (float)adders / SHARE_OF_ADDER_WORK),
            (float)read_ports / READS_PER_OPERATION);
}

int32_t target_guard_delay(const Target *target)
{
    int32_t least = target->guard_registers.count
                        ? 1 + target_location(target, target->guard_registers.items[0])->guard_cycles
                        : INT32_MAX;
    ARRAY_EACH (port, target->guard_ports)
        least = MIN(least, target_location(target, *port)->guard_cycles);
    return least == INT32_MAX ? 0 : least;
}

float target_select_operations(const Target *target)
{
    return target_has_guards(target) || target->word.select != NO_ID ? GUARDED_SELECT_OPERATIONS
                                                                     : MASKED_SELECT_OPERATIONS;
}

bool target_fits_hardware_loop(const Target *target, uint32_t trip_count)
{
    if (!target_has(target, OPERATION_HWLOOP))
        return false;
    uint32_t bits = bits_length(MAX(trip_count, HARDWARE_LOOP_LENGTH_LIMIT));
    const Binding *operands = target->alternatives[OPERATION_HWLOOP].items[0].operands;
    return bits <= target->immediate_bits &&
           bits <= target->machine->ports.items[operands[0].port].width_bits &&
           bits <= target->machine->ports.items[operands[1].port].width_bits;
}
