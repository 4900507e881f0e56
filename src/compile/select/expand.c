/* Operations that the machine lacks, from those that it has. Every machine adds, subtracts, has and, ior and
 * xor, and shifts right by one at least. Comparisons are left to the scheduler. */
#include "compile/select/values.h"
#include "support/bits.h"

#include <assert.h>

MachineInstruction *emit_instruction(Emitter *emitter, MachineOpcode opcode, bool has_output,
                                     const Operand *inputs, size_t input_count)
{
    MachineInstruction instruction = {
        .opcode = opcode, .operation = NO_ID, .unit = NO_ID, .place = emitter->place};
    for (size_t index = 0; index < input_count; index++)
        ARRAY_PUSH(emitter->arena, instruction.inputs, inputs[index]);
    if (has_output)
        ARRAY_PUSH(emitter->arena, instruction.outputs, emitter->function->value_count++);
    ARRAY_PUSH(emitter->arena, *emitter->list, instruction);
    return &ARRAY_LAST(*emitter->list);
}

void emit_copy(Emitter *emitter, uint32_t output, Operand input)
{
    MachineInstruction *copy = emit_instruction(emitter, MACHINE_COPY, false, &input, 1);
    ARRAY_PUSH(emitter->arena, copy->outputs, output);
}

static Operand output_of(const MachineInstruction *instruction)
{
    return value_operand(instruction->outputs.items[0]);
}

Operand emit_routine(Emitter *emitter, OperationId generic, const char *stem, const Operand *inputs,
                     size_t input_count)
{
    const char *name = arena_format(emitter->arena, "__%s%s3", stem,
                                    emitter->target->machine->word_bits == 64 ? "di" : "si");
    remark_emulation(emitter->selection->compilation, emitter->place, base_operations[generic].name, name);
    assert(input_count == 2);
    emitter->stashed = (Operand){0}; /* the routine may shift through memory too */
    return output_of(
        emit_instruction(emitter, MACHINE_CALL, true,
                         OPERANDS(select_routine(emitter->selection, name), inputs[0], inputs[1])));
}

static Operand emit_choice(Emitter *emitter, OperationId comparison, Operand a, Operand b, Operand if_true,
                           Operand if_false)
{
    Operand condition = emit(emitter, comparison, OPERANDS(a, b));
    return output_of(emit_instruction(emitter, MACHINE_SELECT, true, OPERANDS(condition, if_true, if_false)));
}

static Operand emit_extension(Emitter *emitter, Operand value, unsigned width_bits)
{
    if (target_has(emitter->target, OPERATION_SHL) && target_has(emitter->target, OPERATION_SHR)) {
        Operand count = number_operand(emitter->target->machine->word_bits - width_bits);
        return emit(emitter, OPERATION_SHR,
                    OPERANDS(emit(emitter, OPERATION_SHL, OPERANDS(value, count)), count));
    }
    Operand sign = number_operand(INT64_C(1) << (width_bits - 1));
    value = emit(emitter, OPERATION_AND, OPERANDS(value, number_operand((int64_t)bits_mask(width_bits))));
    return emit(emitter, OPERATION_SUB, OPERANDS(emit(emitter, OPERATION_XOR, OPERANDS(value, sign)), sign));
}

static Operand emit_product(Emitter *emitter, Operand a, Operand b)
{
    if (target_has(emitter->target, OPERATION_MAC))
        return emit(emitter, OPERATION_MAC, OPERANDS(number_operand(0), a, b));
    return emit_routine(emitter, OPERATION_MUL, "mul", OPERANDS(a, b));
}

static Operand emit_substitute(Emitter *emitter, OperationId generic, const Operand *inputs,
                               size_t input_count)
{
    Operand a = inputs[0], b = inputs[input_count - 1], zero = number_operand(0);
    switch (generic) {
    case OPERATION_MUL:
        return emit_product(emitter, a, b);
    case OPERATION_SHL:
    case OPERATION_SHR:
    case OPERATION_SHRU:
        return emit_shift(emitter, generic, a, b, UINT64_MAX);
    case OPERATION_DIV:
    case OPERATION_DIVU:
    case OPERATION_MOD:
    case OPERATION_MODU:
        return emit_routine(emitter, generic,
                            generic == OPERATION_DIV    ? "div"
                            : generic == OPERATION_DIVU ? "udiv"
                            : generic == OPERATION_MOD  ? "mod"
                                                        : "umod",
                            inputs, input_count);
    case OPERATION_SXQW:
        return emit_extension(emitter, a, 8);
    case OPERATION_SXHW:
        return emit_extension(emitter, a, 16);
    case OPERATION_SXW64:
        return emit_extension(emitter, a, 32);
    case OPERATION_NEG:
        return emit(emitter, OPERATION_SUB, OPERANDS(zero, a));
    default:
        assert(generic == OPERATION_ABS);
        Operand negated = emit(emitter, OPERATION_NEG, OPERANDS(a));
        return target_has(emitter->target, OPERATION_MAX)
                   ? emit(emitter, OPERATION_MAX, OPERANDS(a, negated))
                   : emit_choice(emitter, OPERATION_GT, zero, a, negated, a);
    }
}

static bool is_reducible(const Emitter *emitter, OperationId generic, const Operand *inputs)
{
    return generic == OPERATION_MUL && inputs[1].kind == OPERAND_NUMBER &&
           prefers_shifts(emitter, inputs[1].offset);
}

/* An operation and up to three inputs. */
typedef int64_t Key[7];

Operand emit(Emitter *emitter, OperationId generic, const Operand *inputs, size_t input_count)
{
    if (is_reducible(emitter, generic, inputs))
        return emit_constant_product(emitter, inputs[0], inputs[1].offset);
    if (!target_has(emitter->target, generic) && !is_comparison(generic))
        return emit_substitute(emitter, generic, inputs, input_count);
    /* Expansions often start alike, as do two shifts of one value. */
    Key key = {generic};
    for (size_t index = 0; index < input_count; index++) {
        key[1 + 2 * index] = (int64_t)inputs[index].id << 8 | inputs[index].kind;
        key[2 + 2 * index] = inputs[index].offset;
    }
    uint32_t value = emitter->known ? map_get(emitter->known, key, sizeof key) : NO_ID;
    if (value != NO_ID)
        return value_operand(value);
    MachineInstruction *instruction = emit_instruction(emitter, MACHINE_OPERATION, true, inputs, input_count);
    instruction->operation = target_word_operation(emitter->target, generic);
    if (emitter->known)
        map_put(emitter->known, key, sizeof key, output_of(instruction).id);
    return output_of(instruction);
}

static bool needs_expansion(const Emitter *emitter, const MachineInstruction *instruction)
{
    if (instruction->opcode != MACHINE_OPERATION || instruction->memory || instruction->unit != NO_ID ||
        instruction->is_volatile)
        return false;
    OperationId generic = target_generic_operation(emitter->target, instruction->operation);
    return is_reducible(emitter, generic, instruction->inputs.items) ||
           (!target_can_use(emitter->target, instruction->operation) && !is_comparison(generic));
}

static Operand expand(Emitter *emitter, const MachineInstruction *instruction, uint64_t wanted_bits)
{
    OperationId generic = target_generic_operation(emitter->target, instruction->operation);
    const Operand *inputs = instruction->inputs.items;
    if (generic == OPERATION_SHL || generic == OPERATION_SHR || generic == OPERATION_SHRU)
        return emit_shift(emitter, generic, inputs[0], inputs[1], wanted_bits);
    return emit(emitter, generic, inputs, instruction->inputs.count);
}

void expand_function(Emitter *emitter)
{
    /* Sharing over a longer stretch would cost more in registers than it saves. */
    enum { MEMORY_INSTRUCTIONS = 40 };
    const uint64_t *wanted = find_wanted_bits(emitter);
    Map known;
    emitter->known = &known;
    ARRAY_EACH (block, emitter->function->blocks) {
        ARRAY_EACH (instruction, block->instructions) {
            if ((instruction - block->instructions.items) % MEMORY_INSTRUCTIONS == 0 ||
                instruction->opcode == MACHINE_CALL) {
                known = (Map){.arena = emitter->arena};
                emitter->stashed = (Operand){0};
            }
            emitter->place = instruction->place;
            if (needs_expansion(emitter, instruction))
                emit_copy(emitter, instruction->outputs.items[0],
                          expand(emitter, instruction, wanted[instruction->outputs.items[0]]));
            else
                ARRAY_PUSH(emitter->arena, *emitter->list, *instruction);
        }
        ARRAY_MOVE(block->instructions, *emitter->list);
    }
    emitter->known = NULL;
}
