/* Small rewrites of a machine function, by following each value to its one definition. */
#include "compile/select/selection.h"
#include "support/bits.h"

typedef struct {
    Emitter *emitter;
    MachineInstruction **definitions;
    uint32_t *homes; /* the block of each definition */
    uint32_t *uses;
} Values;

static Values index_values(Emitter *emitter)
{
    MachineFunction *function = emitter->function;
    Values values = {emitter, ARENA_NEW(emitter->arena, MachineInstruction *, function->value_count),
                     ARENA_NEW(emitter->arena, uint32_t, function->value_count),
                     ARENA_NEW(emitter->arena, uint32_t, function->value_count)};
    ARRAY_EACH (block, function->blocks)
        ARRAY_EACH (instruction, block->instructions) {
            ARRAY_EACH (output, instruction->outputs) {
                values.definitions[*output] = instruction;
                values.homes[*output] = block - function->blocks.items;
            }
            ARRAY_EACH (input, instruction->inputs)
                if (input->kind == OPERAND_VALUE)
                    values.uses[input->id]++;
        }
    return values;
}

static MachineInstruction *definition_of(const Values *values, Operand operand)
{
    return operand.kind == OPERAND_VALUE ? values->definitions[operand.id] : NULL;
}

/* Of an operation that may be rewritten; else NO_ID. Float operations go by their own names. */
static OperationId name_of(const Values *values, const MachineInstruction *instruction)
{
    if (!instruction || instruction->opcode != MACHINE_OPERATION || instruction->is_volatile ||
        instruction->unit != NO_ID || instruction->operation >= BASE_OPERATION_COUNT)
        return NO_ID;
    bool is_float = base_operations[instruction->operation].operands[0].type == OPERAND_TYPE_FLOAT;
    return is_float ? instruction->operation
                    : target_generic_operation(values->emitter->target, instruction->operation);
}

static bool is_number_of(Operand operand, int64_t number)
{
    return operand.kind == OPERAND_NUMBER && operand.offset == number;
}

static void rewrite(const Values *values, MachineInstruction *instruction, OperationId operation,
                    const Operand *inputs, size_t count)
{
    instruction->opcode = operation == NO_ID ? MACHINE_COPY : MACHINE_OPERATION;
    instruction->operation = operation;
    instruction->inputs.count = 0;
    for (size_t index = 0; index < count; index++)
        ARRAY_PUSH(values->emitter->arena, instruction->inputs, inputs[index]);
}

/* Propagation */

static bool is_float_condition(const Values *values, Operand operand)
{
    const MachineInstruction *definition = definition_of(values, operand);
    OperationId name = name_of(values, definition);
    if (name == OPERATION_XOR)
        return is_number_of(definition->inputs.items[1], 1) &&
               is_float_condition(values, definition->inputs.items[0]);
    return name != NO_ID && base_operations[name].operands[0].type == OPERAND_TYPE_FLOAT &&
           definition->inputs.count == 2 && base_operations[name].operands[2].width_bits == 1;
}

/* Returns whether the instruction has become a copy. */
static bool fold(const Values *values, MachineInstruction *instruction)
{
    const Target *target = values->emitter->target;
    OperationId name = name_of(values, instruction);
    if (name == NO_ID || instruction->inputs.count != 2 || instruction->memory)
        return false;
    Operand a = instruction->inputs.items[0], b = instruction->inputs.items[1];
    if (b.kind != OPERAND_NUMBER)
        return false;
    bool is_address = a.kind == OPERAND_GLOBAL || a.kind == OPERAND_FRAME;
    if (name == OPERATION_ADD && (is_address || a.kind == OPERAND_NUMBER)) {
        a.offset = bits_sign_extend((uint64_t)a.offset + (uint64_t)b.offset, target->machine->word_bits);
    } else if ((name == OPERATION_EQ || name == OPERATION_NE) && (uint64_t)b.offset <= 1 &&
               is_float_condition(values, a)) {
        if ((name == OPERATION_EQ) != b.offset) {
            rewrite(values, instruction, target_word_operation(target, OPERATION_XOR),
                    OPERANDS(a, number_operand(1)));
            return false;
        }
    } else if (name != OPERATION_AND || b.offset != 1 || !is_float_condition(values, a)) {
        return false;
    }
    rewrite(values, instruction, NO_ID, &a, 1);
    return true;
}

static Operand look_through_copies(const Values *values, Operand operand)
{
    for (const MachineInstruction *copy;
         (copy = definition_of(values, operand)) && copy->opcode == MACHINE_COPY;)
        operand = copy->inputs.items[0];
    return operand.kind == OPERAND_VALUE && !values->definitions[operand.id]
               ? (Operand){OPERAND_UNDEFINED, 0, 0}
               : operand;
}

static bool is_removable(const Values *values, const MachineInstruction *instruction)
{
    if (instruction->opcode != MACHINE_OPERATION)
        return instruction->opcode == MACHINE_COPY || instruction->opcode == MACHINE_SELECT ||
               instruction->opcode == MACHINE_PHI;
    uint32_t flags = values->emitter->target->machine->operations.items[instruction->operation].flags;
    return !instruction->is_volatile && !(flags & (OPERATION_WRITES_MEMORY | OPERATION_HAS_SIDE_EFFECTS)) &&
           !(instruction->memory && instruction->memory->is_volatile);
}

static void mark_inputs(const Values *values, const MachineInstruction *instruction, BitSet live,
                        IdArray *pending)
{
    ARRAY_EACH (input, instruction->inputs)
        if (input->kind == OPERAND_VALUE && !bitset_has(live, input->id)) {
            bitset_add(live, input->id);
            ARRAY_PUSH(values->emitter->arena, *pending, input->id);
        }
}

static void remove_dead_code(const Values *values)
{
    MachineFunction *function = values->emitter->function;
    BitSet live = bitset_create(values->emitter->arena, function->value_count);
    IdArray pending = {0};
    ARRAY_EACH (block, function->blocks)
        ARRAY_EACH (instruction, block->instructions)
            if (!is_removable(values, instruction))
                mark_inputs(values, instruction, live, &pending);
    while (pending.count)
        mark_inputs(values, values->definitions[pending.items[--pending.count]], live, &pending);
    ARRAY_EACH (block, function->blocks) {
        uint32_t kept = 0;
        ARRAY_EACH (instruction, block->instructions) {
            bool is_live = !is_removable(values, instruction);
            ARRAY_EACH (output, instruction->outputs)
                is_live |= bitset_has(live, *output);
            if (is_live)
                block->instructions.items[kept++] = *instruction;
        }
        block->instructions.count = kept;
    }
}

void propagate_operands(Emitter *emitter)
{
    Values values = index_values(emitter);
    for (bool has_folded = true; has_folded;) {
        has_folded = false;
        ARRAY_EACH (block, emitter->function->blocks)
            ARRAY_EACH (instruction, block->instructions) {
                ARRAY_EACH (input, instruction->inputs)
                    *input = look_through_copies(&values, *input);
                has_folded |= fold(&values, instruction);
            }
    }
    remove_dead_code(&values);
}

/* Fusion */

/* The operation of that name which gives the operand, if it is in the user's block and has no other user. */
static const MachineInstruction *private_source(const Values *values, uint32_t block, Operand operand,
                                                OperationId name)
{
    const MachineInstruction *definition = definition_of(values, operand);
    return definition && name_of(values, definition) == name && values->uses[operand.id] == 1 &&
                   values->homes[operand.id] == block
               ? definition
               : NULL;
}

/* A sum that waits for the product's latency at every term is slow, unless moves are scarcer than cycles. */
static bool suits_accumulation(const Values *values, uint32_t block, Operand sum, OperationId fused,
                               OperationId product)
{
    const Target *target = values->emitter->target;
    const MachineInstruction *source = definition_of(values, sum);
    if (!target_can_use(target, product) || target->optimises_for_size || !source ||
        values->homes[sum.id] != block)
        return true;
    return target->width_moves * (target_latency_cycles(target, fused) - 1) <= TUNE("MAC", 8);
}

static bool fuse_addend(const Values *values, uint32_t block, MachineInstruction *sum, Operand term,
                        Operand rest)
{
    const Target *target = values->emitter->target;
    const MachineInstruction *product = private_source(values, block, term, OPERATION_MUL);
    OperationId fused = target_word_operation(target, OPERATION_MAC);
    if (product && target_can_use(target, fused) &&
        suits_accumulation(values, block, rest, fused, product->operation)) {
        rewrite(values, sum, fused, OPERANDS(rest, product->inputs.items[0], product->inputs.items[1]));
        return true;
    }
    /* A shift with other users stays for them, and this sum still no longer waits for it. */
    const MachineInstruction *shift = definition_of(values, term);
    if (name_of(values, shift) != OPERATION_SHL || shift->inputs.items[1].kind != OPERAND_NUMBER ||
        values->homes[term.id] != block)
        return false;
    int64_t count = shift->inputs.items[1].offset;
    fused = count == 1 || count == 2
                ? target_word_operation(target, count == 1 ? OPERATION_SHL1ADD : OPERATION_SHL2ADD)
            : count == 3 && target->machine->word_bits == 64 ? OPERATION_SHL3ADD64
                                                             : NO_ID;
    if (target_can_use(target, fused))
        rewrite(values, sum, fused, OPERANDS(shift->inputs.items[0], rest));
    return target_can_use(target, fused);
}

static bool fuse_float_product(const Values *values, uint32_t block, MachineInstruction *sum, Operand term,
                               Operand rest)
{
    static const OperationId FORMS[][3] = {{OPERATION_ADDF, OPERATION_MULF, OPERATION_MACF},
                                           {OPERATION_SUBF, OPERATION_MULF, OPERATION_MSUF},
                                           {OPERATION_ADDD, OPERATION_MULD, OPERATION_MACD},
                                           {OPERATION_SUBD, OPERATION_MULD, OPERATION_MSUD}};
    for (size_t form = 0; form < COUNT_OF(FORMS); form++) {
        const MachineInstruction *product = private_source(values, block, term, FORMS[form][1]);
        if (sum->operation == FORMS[form][0] && product &&
            target_can_use(values->emitter->target, FORMS[form][2])) {
            rewrite(values, sum, FORMS[form][2],
                    OPERANDS(rest, product->inputs.items[0], product->inputs.items[1]));
            return true;
        }
    }
    return false;
}

static bool fuse_complement(const Values *values, MachineInstruction *conjunction, Operand mask, Operand rest)
{
    const MachineInstruction *source = definition_of(values, mask);
    OperationId name = name_of(values, source);
    if (!target_has(values->emitter->target, OPERATION_ANDN) ||
        (name != OPERATION_NOT && (name != OPERATION_XOR || !is_number_of(source->inputs.items[1], -1))))
        return false;
    rewrite(values, conjunction, OPERATION_ANDN, OPERANDS(rest, source->inputs.items[0]));
    return true;
}

static void fuse_offset(const Values *values, uint32_t block, MachineInstruction *access)
{
    const Operation *plain = &base_operations[access->operation];
    const MachineInstruction *sum = private_source(values, block, access->inputs.items[0], OPERATION_ADD);
    bool stores = plain->flags & OPERATION_WRITES_MEMORY, has_offset = plain->flags & OPERATION_ADDS_OFFSET;
    AccessKind kind = stores                                  ? ACCESS_STORE
                      : plain->flags & OPERATION_SIGN_EXTENDS ? ACCESS_LOAD_SIGNED
                                                              : ACCESS_LOAD_UNSIGNED;
    /* Only accesses that selection made have a size. */
    OperationId fused =
        sum && access->memory->size_bytes && (!has_offset || is_number_of(access->inputs.items[1], 0))
            ? target_find_access(values->emitter->target, access->memory->space, kind, plain->access_maus,
                                 true)
            : NO_ID;
    if (fused != NO_ID)
        rewrite(values, access, fused,
                (Operand[]){sum->inputs.items[0], sum->inputs.items[1], ARRAY_LAST(access->inputs)},
                2 + stores);
}

static void fuse(const Values *values, uint32_t block, MachineInstruction *instruction)
{
    const Target *target = values->emitter->target;
    OperationId name = name_of(values, instruction);
    if (instruction->memory && instruction->operation < BASE_OPERATION_COUNT)
        fuse_offset(values, block, instruction);
    if (name == NO_ID || instruction->memory || instruction->inputs.count != 2)
        return;
    Operand a = instruction->inputs.items[0], b = instruction->inputs.items[1];
    if (name == OPERATION_ADD && !fuse_addend(values, block, instruction, b, a))
        fuse_addend(values, block, instruction, a, b);
    else if (name == OPERATION_AND && !fuse_complement(values, instruction, b, a))
        fuse_complement(values, instruction, a, b);
    else if (name == OPERATION_SUB && is_number_of(a, 0) && target_has(target, OPERATION_NEG))
        rewrite(values, instruction, target_word_operation(target, OPERATION_NEG), &b, 1);
    else if (name == OPERATION_XOR && is_number_of(b, -1) && target_has(target, OPERATION_NOT))
        rewrite(values, instruction, target_word_operation(target, OPERATION_NOT), &a, 1);
    else if (name == OPERATION_XOR && is_number_of(b, INT32_MIN) && target_has(target, OPERATION_NEGF) &&
             !target_is_short_immediate(target, b.offset) &&
             name_of(values, definition_of(values, a)) != NO_ID &&
             base_operations[definition_of(values, a)->operation].operands[0].type == OPERAND_TYPE_FLOAT)
        rewrite(values, instruction, OPERATION_NEGF, &a, 1);
    else if (!fuse_float_product(values, block, instruction, b, a) &&
             (name == OPERATION_ADDF || name == OPERATION_ADDD))
        fuse_float_product(values, block, instruction, a, b);
}

void fuse_operations(Emitter *emitter)
{
    Values values = index_values(emitter);
    ARRAY_EACH (block, emitter->function->blocks)
        ARRAY_EACH (instruction, block->instructions)
            fuse(&values, block - emitter->function->blocks.items, instruction);
}

/* Safety */

/* `base` plus a multiple of `stride` of at most `most`, whatever the values that went into it. */
typedef struct {
    Operand base;
    uint64_t most, stride;
    bool is_known;
} Range;

static Range range_of(const Values *values, Operand operand, int depth)
{
    enum { DEPTH_LIMIT = 5, SIZE_LIMIT = 1 << 24 };
    const Range unknown = {0};
    if (operand.kind != OPERAND_VALUE)
        return (Range){operand, 0, SIZE_LIMIT,
                       operand.kind == OPERAND_NUMBER || operand.kind == OPERAND_GLOBAL ||
                           operand.kind == OPERAND_FRAME};
    const MachineInstruction *source = definition_of(values, operand);
    OperationId name = name_of(values, source);
    if (name == NO_ID || source->inputs.count != 2 || depth == DEPTH_LIMIT)
        return unknown;
    Operand a = source->inputs.items[0], b = source->inputs.items[1];
    bool is_small = b.kind == OPERAND_NUMBER && b.offset > 0 && b.offset < SIZE_LIMIT;
    if (name == OPERATION_AND && is_small)
        return (Range){number_operand(0), b.offset, b.offset & -b.offset, true};
    if (name == OPERATION_SHRU && is_small && values->emitter->target->machine->word_bits - b.offset < 24)
        return (Range){number_operand(0), bits_mask(values->emitter->target->machine->word_bits - b.offset),
                       1, true};
    int64_t shift = name == OPERATION_SHL1ADD   ? 1
                    : name == OPERATION_SHL2ADD ? 2
                    : name == OPERATION_ADD     ? 0
                                                : -1;
    if (name == OPERATION_SHL && is_small && b.offset < 8)
        shift = b.offset, b = number_operand(0);
    Range left = shift < 0 ? unknown : range_of(values, a, depth + 1),
          right = left.is_known ? range_of(values, b, depth + 1) : unknown;
    if (!right.is_known || (left.base.kind != OPERAND_NUMBER && (shift || right.base.kind != OPERAND_NUMBER)))
        return unknown;
    Operand base = left.base.kind == OPERAND_NUMBER ? right.base : left.base;
    base.offset = (int64_t)(((uint64_t)left.base.offset << shift) + (uint64_t)right.base.offset);
    return (Range){base, (left.most << shift) + right.most, MIN(left.stride << shift, right.stride), true};
}

static bool is_safe(const Values *values, const MachineInstruction *access)
{
    Range range = range_of(values, access->inputs.items[0], 0);
    uint64_t size_bytes = access->memory->size_bytes;
    FrameObject object = {0, 0};
    if (range.is_known && range.base.kind == OPERAND_FRAME)
        object = values->emitter->function->frame.items[range.base.id];
    const Global *global = range.is_known && range.base.kind == OPERAND_GLOBAL
                               ? &values->emitter->selection->module->globals.items[range.base.id]
                               : NULL;
    if (global && global->space == access->memory->space)
        object = (FrameObject){global->size_bytes, global->alignment_bytes};
    return range.base.offset >= 0 &&
           (uint64_t)range.base.offset + range.most + size_bytes <= object.size_bytes &&
           MIN(object.alignment_bytes, range.stride) >= size_bytes && range.base.offset % size_bytes == 0;
}

void mark_safe_accesses(Emitter *emitter)
{
    Values values = index_values(emitter);
    ARRAY_EACH (block, emitter->function->blocks)
        ARRAY_EACH (instruction, block->instructions)
            if (instruction->memory && instruction->memory->size_bytes && !instruction->memory->is_volatile &&
                !(base_operations[instruction->operation].flags & OPERATION_ADDS_OFFSET) &&
                is_safe(&values, instruction)) {
                MemoryAccess *access = ARENA_COPY(emitter->arena, instruction->memory, 1);
                access->is_safe = true;
                instruction->memory = access;
            }
}
