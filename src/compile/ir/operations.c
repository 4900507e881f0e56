/* Asm that names one operation: "OP", "unit.OP" or "_AS.space.OP", as the macros of tceops.h write it. */
#include "compile/ir/instructions.h"
#include "compile/ir/meaning.h"
#include "compile/ir/statement.h"
#include "compile/ir/walk.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    OperationId operation;
    UnitId unit;
    SpaceId space;
} Choice;

static bool read_choice(const Statement *statement, Choice *choice)
{
    const Machine *machine = statement->compilation->machine;
    const char *text = statement->text, *dot = strrchr(text, '.'), *name = dot ? dot + 1 : text;
    *choice =
        (Choice){machine_find_operation(machine, name), NO_ID, statement->compilation->target.default_space};
    if (choice->operation == NO_ID ||
        machine->operations.items[choice->operation].flags & OPERATION_IS_UNDEFINED)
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
        return choice->space != NO_ID ||
               statement_error(statement, "%s has no address space '%s'", machine->path, where);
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

static void use_machine(const Statement *statement, Choice choice, IrValue *inputs, IrValue *outputs)
{
    Compilation *compilation = statement->compilation;
    const Operation *operation = &compilation->machine->operations.items[choice.operation];
    bool touches_memory = operation->flags & (OPERATION_READS_MEMORY | OPERATION_WRITES_MEMORY);
    bool has_state = operation->flags & (OPERATION_HAS_SIDE_EFFECTS | OPERATION_IS_CLOCKED) ||
                     operation->shares_state_with.count;
    MachineInstruction model = {.opcode = MACHINE_OPERATION,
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
        inputs[index] = ir_resize(&compilation->ir, inputs[index], compilation->abi.word_bits);
    const char *name =
        arena_format(compilation->arena, "asm.%s.%d%d", statement->text, effects, model.is_volatile);
    IrValue call =
        call_instruction(compilation, name, &model, effects,
                         outputs_type(compilation, operation->output_count), inputs, operation->input_count);
    for (uint32_t index = 0; index < operation->output_count; index++)
        outputs[index] = output_of(compilation, call, index);
}

static bool emulate(const Statement *statement, Choice choice, const IrValue *inputs, IrValue *outputs)
{
    Compilation *compilation = statement->compilation;
    const Machine *machine = compilation->machine;
    const char *name = machine->operations.items[choice.operation].name;
    IdArray numbers = machine->spaces.items[choice.space].numerical_ids;
    Meaning meaning = {.compilation = compilation,
                       .is_volatile = statement->is_volatile,
                       .uses_machine = true,
                       .address_space = choice.space == compilation->target.default_space || !numbers.count
                                            ? 0
                                            : numbers.items[0]};
    if (build_meaning(&meaning, choice.operation, inputs, outputs)) {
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

bool lower_operation(Statement *statement)
{
    Compilation *compilation = statement->compilation;
    const Ir *ir = &compilation->ir;
    Choice choice;
    if (!read_choice(statement, &choice))
        return false;
    const Operation *operation = &compilation->machine->operations.items[choice.operation];
    uint32_t input_count = statement->operands.count - statement->output_count;
    if (input_count != operation->input_count || statement->output_count != operation->output_count)
        return statement_error(statement, "'%s' has %u inputs and %u outputs, but the asm gives %u and %u",
                               operation->name, operation->input_count, operation->output_count, input_count,
                               statement->output_count);
    if (operation->flags & (OPERATION_IS_BRANCH | OPERATION_IS_CALL))
        return statement_error(statement,
                               "'%s' transfers control, so it can stand only in asm that is written as moves",
                               operation->name);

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
    if (!is_wide && compilation->target.usable[choice.space][choice.operation])
        use_machine(statement, choice, inputs, outputs);
    else if (!emulate(statement, choice, inputs, outputs))
        return false;
    for (uint32_t index = 0; index < statement->output_count; index++)
        statement->operands.items[index].result = outputs[index];
    return true;
}
