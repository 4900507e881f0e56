#include "sim/debugger/values.h"

#include "support/bits.h"

#include <inttypes.h>

static const char OPTIMISED_AWAY[] = "optimised away", OUTSIDE[] = "outside the memory";

SpaceId common_target_space(const Call *call)
{
    SpaceId space = machine_data_space(call->machine, 0);
    ARRAY_EACH (number, call->session->program->debug.pointer_spaces)
        if (machine_data_space(call->machine, *number) != space)
            return NO_ID;
    return space;
}

Value value_of_type(const Call *call, uint32_t type_id)
{
    return (Value){.type = call->session->program->debug.types.items[type_id],
                   .type_id = type_id,
                   .target_space = common_target_space(call)};
}

Value value_of_bits(SourceTypeKind kind, uint64_t size_bytes, uint64_t bits)
{
    return (Value){
        .type = {.kind = kind, .size_bytes = size_bytes, .target = NO_ID}, .type_id = NO_ID, .bits = bits};
}

/* The piece that holds all those bytes, or NULL. */
static const SourcePiece *find_piece(const Call *call, const SourceVariable *variable, uint64_t offset_bytes,
                                     uint64_t size_bytes)
{
    const DebugInfo *info = &call->session->program->debug;
    const SourcePiece *found = NULL;
    ARRAY_EACH (piece, info->pieces)
        if (&info->variables.items[piece->variable] == variable && offset_bytes >= piece->offset_bytes &&
            size_bytes <= piece->size_bytes &&
            offset_bytes - piece->offset_bytes <= piece->size_bytes - size_bytes)
            found = piece;
    return found;
}

static const Symbol *symbol_of(const Call *call, const SourcePiece *piece)
{
    return piece && piece->kind != PIECE_CONSTANT
               ? code_find_symbol(call->session->program, SYMBOL_DATA, piece->symbol)
               : NULL;
}

Value value_part(const Call *call, const Value *whole, uint32_t type_id, uint64_t offset_bytes)
{
    Value part = *whole;
    part.type = call->session->program->debug.types.items[type_id];
    part.type_id = type_id;
    part.address += offset_bytes;
    const SourcePiece *piece =
        part.home == HOME_PIECES ? find_piece(call, part.variable, part.address, part.type.size_bytes) : NULL;
    const Symbol *symbol = symbol_of(call, piece);
    if (symbol && piece->kind != PIECE_FLAG) {
        part.home = HOME_MEMORY;
        part.space = symbol->space;
        part.address += symbol->address - piece->offset_bytes;
        part.is_read_only = piece->kind == PIECE_READ_ONLY;
    }
    return part;
}

Value value_member(const Call *call, const Value *whole, const SourceMember *member)
{
    Value part = value_part(call, whole, member->type, member->number / 8);
    part.first_bit = member->number % 8;
    part.width_bits = member->width_bits;
    return part;
}

static const char *peek_byte(const Call *call, const Value *value, uint64_t index, uint64_t *byte)
{
    const Simulator *simulator = call->session->run.simulator;
    uint64_t address = value->address + index;
    if (value->home == HOME_MEMORY)
        return simulator_load(simulator, value->space, address, 1, byte) ? NULL : OUTSIDE;
    const SourcePiece *piece =
        value->home == HOME_PIECES ? find_piece(call, value->variable, address, 1) : NULL;
    const Symbol *symbol = symbol_of(call, piece);
    if (!symbol && (!piece || piece->kind != PIECE_CONSTANT))
        return OPTIMISED_AWAY;
    uint64_t offset = address - piece->offset_bytes, flag = 0;
    if (piece->kind < PIECE_FLAG)
        return simulator_load(simulator, symbol->space, symbol->address + offset, 1, byte) ? NULL : OUTSIDE;
    if (symbol && !simulator_load(simulator, symbol->space, symbol->address, 1, &flag))
        return OUTSIDE;
    *byte = (uint8_t)((flag & 1 ? piece->value_if_set : piece->value) >>
                      8 * (call->machine->little_endian ? offset : piece->size_bytes - 1 - offset));
    return NULL;
}

/* The bytes that hold a scalar, as one number: a bit-field may lie in nine. */
typedef struct {
    uint32_t size_bytes, low_bit, width_bits;
    unsigned __int128 bits;
} Container;

static uint32_t byte_shift(const Call *call, const Container *container, uint32_t index)
{
    return 8 * (call->machine->little_endian ? index : container->size_bytes - 1 - index);
}

static const char *peek_container(const Call *call, const Value *value, Container *container)
{
    uint32_t width = value->width_bits ? value->width_bits : 8 * (uint32_t)value->type.size_bytes;
    uint32_t size = (value->first_bit + width + 7) / 8;
    *container = (Container){
        size, call->machine->little_endian ? value->first_bit : 8 * size - value->first_bit - width, width,
        0};
    for (uint32_t index = 0; index < size; index++) {
        uint64_t byte = 0;
        const char *problem = peek_byte(call, value, index, &byte);
        if (problem)
            return problem;
        container->bits |= (unsigned __int128)byte << byte_shift(call, container, index);
    }
    return NULL;
}

const char *value_peek(const Call *call, const Value *value, uint64_t *bits)
{
    Container container = {.width_bits = 8 * (uint32_t)value->type.size_bytes, .bits = value->bits};
    const char *problem = value->home == HOME_NONE ? NULL : peek_container(call, value, &container);
    *bits = bits_extend((uint64_t)(container.bits >> container.low_bit), container.width_bits,
                        value->type.kind == SOURCE_SIGNED);
    return problem;
}

static bool report_lost(Call *call, const Value *value, const char *what)
{
    if (value->home == HOME_MEMORY)
        return CALL_ERROR(call, "the address 0x%" PRIx64 " is %s", value->address, OUTSIDE);
    if (value->home == HOME_NONE)
        return CALL_ERROR(call, "a calculated value has no address");
    const char *name = value->variable->name;
    if (value->variable->function != NO_ID)
        return CALL_ERROR(call, "'%s' %s; compile with -O0 -g", name, what);
    return CALL_ERROR(call, "'%s' %s; keep it with 'ttacc -k %s', or compile with -O0", name, what, name);
}

bool value_load(Call *call, const Value *value, uint64_t *bits)
{
    *bits = 0;
    if (!value_is_scalar(value))
        return CALL_ERROR(call, "a number or a pointer is needed here; choose a member or an element");
    return !value_peek(call, value, bits) ||
           report_lost(call, value,
                       value_is_lost(call, value) ? "was optimised away"
                                                  : "has lost that part to the optimiser");
}

bool value_is_lost(const Call *call, const Value *value)
{
    const DebugInfo *info = &call->session->program->debug;
    ARRAY_EACH (piece, info->pieces)
        if (&info->variables.items[piece->variable] == value->variable)
            return false;
    return value->home == HOME_PIECES;
}

bool value_require_address(Call *call, const Value *value)
{
    return value->home == HOME_MEMORY ||
           report_lost(call, value,
                       value_is_lost(call, value) ? "was optimised away"
                                                  : "has lost its address to the optimiser");
}

bool value_store(Call *call, const Value *value, uint64_t bits)
{
    Container container;
    if (!value_require_address(call, value))
        return false;
    if (value->is_read_only)
        return CALL_ERROR(call, "the compiler took that for a constant, so the code may hold copies of it");
    if (peek_container(call, value, &container))
        return report_lost(call, value, OUTSIDE);
    unsigned __int128 mask = (unsigned __int128)bits_mask(container.width_bits) << container.low_bit;
    container.bits = (container.bits & ~mask) | ((unsigned __int128)bits << container.low_bit & mask);
    for (uint32_t index = 0; index < container.size_bytes; index++)
        simulator_store(call->session->run.simulator, value->space, value->address + index, 1,
                        (uint8_t)(container.bits >> byte_shift(call, &container, index)));
    return true;
}
