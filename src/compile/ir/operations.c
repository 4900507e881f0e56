/* Asm that names one operation: "OP", "unit.OP" or "_AS.space.OP", as the macros of tceops.h write it. */
#include "compile/ir/instructions.h"
#include "compile/ir/meaning.h"
#include "compile/ir/statement.h"
#include "compile/ir/vectors/vectors.h"
#include "compile/ir/walk.h"
#include "machine/vector.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    OperationId operation; /* NO_ID for a built-in vector operation that the machine does not name */
    const Operation *described;
    UnitId unit;
    SpaceId space;
} Choice;

/* State lives in a unit, so all operations with state that name a space get its first unit that has them. */
static bool choose_unit_on_space(const Statement *statement, Choice *choice)
{
    const Machine *machine = statement->compilation->machine;
    const Operation *operation = choice->described;
    if (!(operation->flags & OPERATION_HAS_SIDE_EFFECTS))
        return true;
    for (UnitId id = 0; id < machine->units.count && choice->unit == NO_ID; id++)
        if (machine->units.items[id].space == choice->space &&
            unit_find_operation(&machine->units.items[id], choice->operation))
            choice->unit = id;
    return choice->unit != NO_ID || operation->dag_count ||
           statement_error(statement, "no unit on the address space '%s' has the operation '%s'; add one",
                           machine->spaces.items[choice->space].name, operation->name);
}

static const Operation *describe_vector(const Compilation *compilation, const char *name)
{
    Operation *operation = ARENA_NEW(compilation->arena, Operation, 1);
    return vector_describe(compilation->arena, name, compilation->machine->little_endian, operation)
               ? operation
               : NULL;
}

static bool read_choice(const Statement *statement, Choice *choice)
{
    const Machine *machine = statement->compilation->machine;
    const char *text = statement->text, *dot = strrchr(text, '.'), *name = dot ? dot + 1 : text;
    OperationId id = machine_find_operation(machine, name);
    *choice = (Choice){
        id, id != NO_ID ? &machine->operations.items[id] : describe_vector(statement->compilation, name),
        NO_ID, statement->compilation->target.data_space};
    if (!choice->described || choice->described->flags & OPERATION_IS_UNDEFINED)
        return statement_error(statement,
                               "no OSAL module defines an operation '%s'; put its .opp file in the current "
                               "folder or in $TCE_OSAL_PATH",
                               name);
    if (!dot)
        return true;
    const char *where = arena_substring(statement->compilation->arena, text, dot - text);
    if (has_prefix(where, "_AS.")) {
        where += strlen("_AS.");
        choice->space = where[0] == '#' ? machine_data_space(machine, strtoul(where + 1, NULL, 10))
                                        : machine_find_space(machine, where);
        return choice->space != NO_ID
                   ? choose_unit_on_space(statement, choice)
                   : statement_error(statement, "%s has no address space '%s'", machine->path, where);
    }
    choice->unit = machine_find_unit(machine, where);
    if (choice->unit == NO_ID)
        return statement_error(statement, "%s has no unit '%s'", machine->path, where);
    const Unit *unit = &machine->units.items[choice->unit];
    if (unit->space != NO_ID)
        choice->space = unit->space;
    return unit_find_operation(unit, choice->operation) ||
           statement_error(statement, "unit '%s' has no operation '%s'", where, name);
}

static LLVMTypeRef result_type(const Compilation *compilation, const Operation *operation)
{
    LLVMTypeRef types[OPERATION_OPERAND_LIMIT];
    bool has_vector = false;
    for (uint32_t index = 0; index < operation->output_count; index++) {
        bool is_vector = operand_is_wide(compilation->machine, operation, operation->input_count + index);
        types[index] = is_vector ? vector_register_type(compilation) : compilation->ir.address;
        has_vector |= is_vector;
    }
    if (!has_vector || operation->output_count == 1)
        return has_vector ? types[0] : outputs_type(compilation, operation->output_count);
    const char *name = arena_format(compilation->arena, "tta.outputs.%s", operation->name);
    LLVMTypeRef type = LLVMGetTypeByName2(compilation->ir.context, name);
    if (!type) {
        type = LLVMStructCreateNamed(compilation->ir.context, name);
        LLVMStructSetBody(type, types, operation->output_count, false);
    }
    return type;
}

static void use_machine(const Statement *statement, Choice choice, IrValue *inputs, IrValue *outputs)
{
    Compilation *compilation = statement->compilation;
    const Operation *operation = choice.described;
    bool touches_memory = operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
    bool has_state = target_may_have_state(&compilation->target, choice.operation);
    Step model = {.opcode = MACHINE_OPERATION,
                  .operation = choice.operation,
                  .unit = choice.unit,
                  .is_volatile = statement->is_volatile || has_state};
    if (touches_memory)
        model.memory =
            ARENA_COPY(compilation->arena,
                       (&(MemoryAccess){.space = choice.space, .is_volatile = model.is_volatile}), 1);
    Effects effects = touches_memory || statement->clobbers_memory ? EFFECTS_ON_ANYTHING
                      : model.is_volatile                          ? EFFECTS_HIDDEN
                      : operation->flags & OPERATION_MAY_TRAP      ? EFFECTS_UNMOVED
                                                                   : EFFECTS_NONE;
    for (uint32_t index = 0; index < operation->input_count; index++)
        if (is_integer(LLVMTypeOf(inputs[index])))
            inputs[index] = ir_resize(&compilation->ir, inputs[index], compilation->abi.word_bits);
    const char *name =
        arena_format(compilation->arena, "asm.%s.%d%d", statement->text, effects, model.is_volatile);
    IrValue call = call_instruction(compilation, name, &model, effects, result_type(compilation, operation),
                                    inputs, operation->input_count);
    for (uint32_t index = 0; index < operation->output_count; index++)
        outputs[index] = output_of(compilation, call, index);
}

static bool is_on_machine(const Compilation *compilation, Choice choice)
{
    return choice.operation != NO_ID && target_has_in(&compilation->target, choice.space, choice.operation);
}

static bool emulate(const Statement *statement, Choice choice, const IrValue *inputs, IrValue *outputs)
{
    Compilation *compilation = statement->compilation;
    const Machine *machine = compilation->machine;
    const char *name = choice.described->name;
    IdArray numbers = machine->spaces.items[choice.space].numerical_ids;
    Meaning meaning = {.compilation = compilation,
                       .is_volatile = statement->is_volatile,
                       .uses_machine = true,
                       .address_space = choice.space == compilation->target.data_space || !numbers.count
                                            ? 0
                                            : numbers.items[0]};
    if (choice.operation == NO_ID)
        build_vector_meaning(&meaning, choice.described, inputs, outputs);
    if (choice.operation == NO_ID || build_meaning(&meaning, choice.operation, inputs, outputs)) {
        remark_emulation(compilation, statement->place, name, "other operations");
        return true;
    }
    const char *missing = machine->operations.items[meaning.missing].name;
    if (meaning.missing != choice.operation)
        return statement_error(
            statement, "%s has no usable unit with '%s', nor with '%s', which its DAG needs; add one of them",
            machine->path, name, missing);
    return statement_error(
        statement,
        "%s has no usable unit with the operation '%s', which cannot be emulated; add one, as "
        "with `tta edit -a MACHINE add-unit NAME %s`",
        machine->path, name, name);
}

/* A vector that is shorter than the type lies in its low bits. */
static IrValue resize_vector(const Ir *ir, IrValue value, LLVMTypeRef type)
{
    uint32_t from = type_width_bits(ir, LLVMTypeOf(value)) / 8, to = type_width_bits(ir, type) / 8;
    if (from == to)
        return ir_bitcast(ir, value, type);
    IrValue indices[MACHINE_WIDTH_LIMIT / 8], bytes = ir_bitcast(ir, value, LLVMVectorType(ir->i8, from));
    for (uint32_t byte = 0; byte < to; byte++)
        indices[byte] = ir_i32(ir, MIN(ir->big_endian ? byte + from - to : byte, from));
    return ir_bitcast(ir,
                      LLVMBuildShuffleVector(ir->builder, bytes, LLVMConstNull(LLVMTypeOf(bytes)),
                                             LLVMConstVector(indices, to), ""),
                      type);
}

static bool lower_vector_operation(Statement *statement, Choice choice)
{
    Compilation *compilation = statement->compilation;
    const Ir *ir = &compilation->ir;
    const Operation *operation = choice.described;
    LLVMTypeRef type = vector_register_type(compilation);
    const char *path = compilation->machine->path;
    bool is_emulated = !type || !is_on_machine(compilation, choice);
    if (is_emulated && !operation_is_vector(operation) && !operation->dag_count)
        return is_on_machine(compilation, choice)
                   ? statement_error(
                         statement,
                         "%s cannot load and store the vectors of '%s'; add a unit for that, as with "
                         "`tta edit -a MACHINE add-unit VLSU vlsu%u`",
                         path, operation->name, compilation->target.vector_bits)
                   : statement_error(
                         statement,
                         "%s has no usable unit with the vector operation '%s'; it needs one, and a "
                         "file of four or more registers as wide",
                         path, operation->name);
    IrValue inputs[OPERATION_OPERAND_LIMIT], outputs[OPERATION_OPERAND_LIMIT];
    for (uint32_t index = 0; index < statement->operands.count; index++) {
        StatementOperand *given =
            &statement->operands.items[(index + statement->output_count) % statement->operands.count];
        OperandKind kind = operation->operands[index];
        bool is_vector = operand_is_wide(compilation->machine, operation, index);
        LLVMTypeKind form = LLVMGetTypeKind(given->type);
        uint64_t bits = type_width_bits(ir, given->type);
        if (form == LLVMStructTypeKind || form == LLVMArrayTypeKind ||
            (is_vector ? bits != kind.width_bits || bits % 8 || form == LLVMPointerTypeKind
                       : bits > (is_emulated ? 64 : compilation->abi.word_bits)))
            return statement_error(statement, "operand %u of '%s' must be a %s of %u bits", index + 1,
                                   operation->name, is_vector ? "vector" : "scalar", kind.width_bits);
        if (given->is_output)
            continue;
        IrValue value = given->is_indirect ? ir_load(ir, given->type, given->value, 1) : given->value;
        inputs[index] =
            is_vector ? resize_vector(ir, value, is_emulated ? ir_integer_type(ir, bits) : type)
                      : ir_reinterpret(ir, value, bits > compilation->abi.word_bits ? ir->i64 : ir->address,
                                       kind.type == OPERAND_TYPE_SIGNED && is_integer(given->type));
    }
    if (!is_emulated)
        use_machine(statement, choice, inputs, outputs);
    else if (!emulate(statement, choice, inputs, outputs))
        return false;
    for (uint32_t index = 0; index < statement->output_count; index++) {
        StatementOperand *output = &statement->operands.items[index];
        output->result = LLVMTypeOf(outputs[index]) == type ? resize_vector(ir, outputs[index], output->type)
                                                            : outputs[index];
    }
    return true;
}

bool lower_operation(Statement *statement)
{
    Compilation *compilation = statement->compilation;
    const Ir *ir = &compilation->ir;
    Choice choice;
    if (!read_choice(statement, &choice))
        return false;
    const Operation *operation = choice.described;
    uint32_t input_count = statement->operands.count - statement->output_count;
    if (input_count != operation->input_count || statement->output_count != operation->output_count)
        return statement_error(statement, "'%s' has %u inputs and %u outputs, but the asm gives %u and %u",
                               operation->name, operation->input_count, operation->output_count, input_count,
                               statement->output_count);
    if (operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL))
        return statement_error(statement,
                               "'%s' transfers control, so it can stand only in asm that is written as moves",
                               operation->name);

    if (has_wide_operand(compilation->machine, operation))
        return lower_vector_operation(statement, choice);
    /* An operand of two words can only be emulated. */
    bool is_wide = false;
    ARRAY_EACH (operand, statement->operands)
        is_wide |= compilation->abi.word_bits == 32 &&
                   (operand->type == ir->i64 || operand->type == ir->f64) && !operand->is_indirect;
    if (!is_wide && !statement_expect_words(statement))
        return false;
    IrValue inputs[OPERATION_OPERAND_LIMIT], outputs[OPERATION_OPERAND_LIMIT];
    for (uint32_t index = 0; index < input_count; index++) {
        IrValue value = statement->operands.items[statement->output_count + index].value;
        bool is_signed =
            operation->operands[index].type == OPERAND_TYPE_SIGNED && is_integer(LLVMTypeOf(value));
        inputs[index] = ir_reinterpret(ir, value, is_wide ? ir->i64 : ir->address, is_signed);
    }
    if (!is_wide && is_on_machine(compilation, choice))
        use_machine(statement, choice, inputs, outputs);
    else if (!emulate(statement, choice, inputs, outputs))
        return false;
    for (uint32_t index = 0; index < statement->output_count; index++)
        statement->operands.items[index].result = outputs[index];
    return true;
}
