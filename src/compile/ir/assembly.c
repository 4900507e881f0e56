/* The kinds of asm, told apart by their text as in OpenASIP: empty, pseudo-asm, moves, or one operation. */
#include "compile/ir/instructions.h"
#include "compile/ir/passes.h"
#include "compile/ir/statement.h"

#include <ctype.h>
#include <string.h>

static IrValue call_plain(const Statement *statement, const char *name, MachineOpcode opcode, Effects effects,
                          LLVMTypeRef result, IrValue *inputs, size_t count)
{
    Step model = {.opcode = opcode, .operation = NO_ID, .unit = NO_ID};
    return call_instruction(statement->compilation, name, &model, effects, result, inputs, count);
}

/* It makes no code, but the optimiser must not see through it. */
static bool lower_empty(Statement *statement)
{
    Compilation *compilation = statement->compilation;
    const Ir *ir = &compilation->ir;
    ValueArray used = {0};
    bool touches_memory = statement->clobbers_memory;
    ARRAY_EACH (operand, statement->operands) {
        uint32_t tied = operand->constraint.tied_output;
        touches_memory |= operand->is_indirect;
        if (operand->value)
            ARRAY_PUSH(compilation->arena, used, operand->value);
        if (operand->is_output || operand->is_indirect || tied >= statement->output_count)
            continue;
        uint64_t width_bits = type_width_bits(ir, operand->type);
        IrValue bits = ir_reinterpret(ir, operand->value, ir_integer_type(ir, width_bits), false);
        statement->operands.items[tied].result =
            width_bits > 2 * compilation->abi.word_bits
                ? bits
                : call_plain(statement, "copy", MACHINE_COPY, EFFECTS_UNMOVED, LLVMTypeOf(bits), &bits, 1);
    }
    if (touches_memory || statement->is_volatile)
        call_plain(statement, touches_memory ? "barrier" : "marker", MACHINE_BARRIER,
                   touches_memory ? EFFECTS_ON_ANYTHING : EFFECTS_HIDDEN, ir->void_type, used.items,
                   used.count);
    return true;
}

static IrValue input_as(const Statement *statement, uint32_t index, LLVMTypeRef type)
{
    return ir_reinterpret(&statement->compilation->ir,
                          statement->operands.items[statement->output_count + index].value, type, false);
}

/* OpenASIP's setjmp is this asm. Here it calls the same code as the runtime's function has. */
static IrValue build_set_jump(const Statement *statement)
{
    const Ir *ir = &statement->compilation->ir;
    IrValue function = LLVMGetNamedFunction(ir->module, "$.setjmp");
    if (!function) {
        function = LLVMAddFunction(ir->module, "$.setjmp",
                                   LLVMFunctionType(ir->i32, (LLVMTypeRef[]){ir->pointer}, 1, false));
        LLVMSetLinkage(function, LLVMInternalLinkage);
        ir_add_attribute(ir, function, "noinline");
        ir_add_attribute(ir, function, "returns_twice");
        ir_enter(ir, LLVMAppendBasicBlockInContext(ir->context, function, ""));
        LLVMSetCurrentDebugLocation2(ir->builder, NULL);
        IrValue state = LLVMGetParam(function, 0);
        unsigned word_bytes = type_size_bytes(ir, ir->address);
        ir_store(ir,
                 call_plain(statement, "entry_stack", MACHINE_ENTRY_STACK, EFFECTS_ON_ANYTHING, ir->pointer,
                            NULL, 0),
                 state, word_bytes);
        ir_store(ir,
                 call_plain(statement, "return_address", MACHINE_RETURN_ADDRESS, EFFECTS_ON_ANYTHING,
                            ir->pointer, NULL, 0),
                 ir_offset(ir, state, ir_i32(ir, word_bytes)), word_bytes);
        /* Hidden, or callers would take the second result to be 0 as well. */
        LLVMBuildRet(ir->builder, call_plain(statement, "copy", MACHINE_COPY, EFFECTS_UNMOVED, ir->i32,
                                             IR_VALUES(ir_i32(ir, 0))));
        ir_before(ir, statement->call);
    }
    return ir_call(ir, function, IR_VALUES(input_as(statement, 0, ir->pointer)));
}

static void build_long_jump(const Statement *statement, IrValue stack, IrValue address, IrValue result)
{
    const Ir *ir = &statement->compilation->ir;
    IrValue call = call_plain(statement, "long_jump", MACHINE_LONG_JUMP, EFFECTS_ON_ANYTHING, ir->void_type,
                              IR_VALUES(stack, address, result));
    ir_add_attribute(ir, direct_callee(call), "noreturn");
}

static IrValue read_stack(const Statement *statement)
{
    return call_plain(statement, "read_stack", MACHINE_READ_STACK, EFFECTS_ON_ANYTHING,
                      statement->compilation->ir.pointer, NULL, 0);
}

static bool is_pseudo(const Statement *statement, const char *name, uint32_t output_count,
                      uint32_t input_count)
{
    return has_prefix(statement->text, name) && !isalnum((unsigned char)statement->text[strlen(name)]) &&
           statement->output_count == output_count && statement->operands.count == output_count + input_count;
}

static bool lower_pseudo(Statement *statement)
{
    const Ir *ir = &statement->compilation->ir;
    unsigned word_bytes = type_size_bytes(ir, ir->address);
    if (!statement_expect_words(statement))
        return false;
    if (is_pseudo(statement, ".read_sp", 1, 0)) {
        statement->operands.items[0].result = read_stack(statement);
    } else if (is_pseudo(statement, ".write_sp", 0, 1)) {
        Step model = {.opcode = MACHINE_WRITE_STACK, .operation = NO_ID, .unit = NO_ID, .is_volatile = true};
        call_instruction(statement->compilation, "switch_stack", &model, EFFECTS_ON_ANYTHING, ir->void_type,
                         IR_VALUES(input_as(statement, 0, ir->pointer)));
    } else if (is_pseudo(statement, ".return_to", 0, 1)) {
        build_long_jump(statement, read_stack(statement), input_as(statement, 0, ir->pointer),
                        LLVMConstNull(ir->address));
    } else if (is_pseudo(statement, ".setjmp", 1, 1)) {
        statement->operands.items[0].result = build_set_jump(statement);
    } else if (is_pseudo(statement, ".longjmp", 0, 2)) {
        IrValue state = input_as(statement, 0, ir->pointer),
                stack = ir_load(ir, ir->pointer, state, word_bytes);
        build_long_jump(statement, stack,
                        ir_load(ir, ir->pointer, ir_offset(ir, state, ir_i32(ir, word_bytes)), word_bytes),
                        input_as(statement, 1, ir->address));
    } else if (is_pseudo(statement, ".pointer_category", 1, 1)) {
        statement->operands.items[0].result = statement->operands.items[1].value;
    } else if (!is_pseudo(statement, ".pregion_start", 0, 0) && !is_pseudo(statement, ".pregion_end", 0, 0)) {
        return statement_error(statement, "'%s' is no known pseudo-asm, or has the wrong number of operands",
                               statement->text);
    }
    return true;
}

/* Back from LLVM's way of writing operands to C's. */
static const char *restore_text(const Statement *statement)
{
    Text text = {.arena = statement->compilation->arena};
    for (const char *at = statement->text; *at; at++) {
        if (*at != '$') {
            text_append_bytes(&text, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
        } else if (has_prefix(at, "${") && strchr(at, '}')) {
            text_format(&text, "%%%s%.*s", at[2] == ':' ? "=" : "", (int)strspn(at + 2, "0123456789"),
                        at + 2);
            at = strchr(at, '}');
        } else if (at[1] && strchr("$(|)", at[1])) {
            at++;
            text_append_bytes(&text, *at == '(' ? "{" : *at == ')' ? "}" : at, 1);
        } else {
            text_append(&text, "%");
        }
    }
    return text_string(&text);
}

static bool lower_moves(Statement *statement)
{
    Compilation *compilation = statement->compilation;
    if (!statement_expect_words(statement))
        return false;
    InlineAssembly *assembly = ARENA_NEW(compilation->arena, InlineAssembly, 1);
    assembly->text = restore_text(statement);
    const Machine *machine = compilation->machine;
    assembly->may_call =
        strstr(assembly->text,
               arena_format(compilation->arena, "%s.", machine->units.items[machine->control_unit].name));
    ARRAY_EACH (clobber, statement->clobbers)
        ARRAY_PUSH(compilation->arena, assembly->clobbers, *clobber);
    ValueArray inputs = {0};
    ARRAY_EACH (operand, statement->operands) {
        AssemblyOperand constraint = operand->constraint;
        constraint.in_register &= !operand->allows_constant;
        ARRAY_PUSH(compilation->arena, assembly->operands, constraint);
        if (!operand->is_output) {
            IrValue word = ir_reinterpret(&compilation->ir, operand->value, compilation->ir.address,
                                          is_integer_of(operand->type, 32));
            ARRAY_PUSH(compilation->arena, inputs, word);
        }
    }
    Step model = {.opcode = MACHINE_ASSEMBLY,
                  .operation = NO_ID,
                  .unit = NO_ID,
                  .assembly = assembly,
                  .is_volatile = true,
                  .place = statement->place};
    IrValue call = call_instruction(
        compilation, arena_format(compilation->arena, "moves%u", compilation->instructions.count), &model,
        EFFECTS_ON_ANYTHING, outputs_type(compilation, statement->output_count), inputs.items, inputs.count);
    for (uint32_t index = 0; index < statement->output_count; index++)
        statement->operands.items[index].result = output_of(compilation, call, index);
    return true;
}

/* Passes the inputs or the outputs that are register variables through their registers, all at once. */
static bool visit_named_registers(Statement *statement, bool of_outputs)
{
    Compilation *compilation = statement->compilation;
    Statement visit = {
        .compilation = compilation, .call = statement->call, .place = statement->place, .text = ""};
    ARRAY(IrValue *) values = {0};
    ARRAY_EACH (operand, statement->operands) {
        uint32_t tied = operand->constraint.tied_output;
        NamedRegister named =
            (tied < statement->output_count ? &statement->operands.items[tied] : operand)->constraint.fixed;
        if (operand->is_output != of_outputs || operand->is_indirect || named.file == NO_ID)
            continue;
        ARRAY_PUSH(compilation->arena, values, of_outputs ? &operand->result : &operand->value);
        ARRAY_PUSH(
            compilation->arena, visit.operands,
            (StatementOperand){.constraint = {.in_register = true, .fixed = named, .tied_output = NO_ID},
                               .is_output = true,
                               .type = LLVMTypeOf(*ARRAY_LAST(values))});
    }
    visit.output_count = values.count;
    for (uint32_t index = 0; index < values.count; index++)
        ARRAY_PUSH(
            compilation->arena, visit.operands,
            (StatementOperand){.constraint = {.in_register = true, .fixed = {NO_ID, 0}, .tied_output = index},
                               .type = LLVMTypeOf(*values.items[index]),
                               .value = *values.items[index]});
    if (values.count && !lower_moves(&visit))
        return false;
    for (uint32_t index = 0; index < values.count; index++)
        *values.items[index] = ir_reinterpret(&compilation->ir, visit.operands.items[index].result,
                                              visit.operands.items[index].type, false);
    return true;
}

static bool lower_statement(Statement *statement)
{
    if (strpbrk(statement->text, ";>") ||
        (strchr(statement->text, '-') && !has_prefix(statement->text, "_AS.")))
        return lower_moves(statement);
    if (!statement->text[0] || statement->text[0] == '#')
        return lower_empty(statement);
    if (statement->text[0] == '.')
        return lower_pseudo(statement);
    return visit_named_registers(statement, false) && lower_operation(statement) &&
           visit_named_registers(statement, true);
}

void lower_assembly(Compilation *compilation, IrValue function)
{
    INSTRUCTIONS_EACH(instruction, function)
    {
        if ((!LLVMIsACallInst(instruction) && !LLVMIsACallBrInst(instruction)) ||
            !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
            continue;
        Statement statement;
        ir_before(&compilation->ir, instruction);
        if (statement_read(compilation, instruction, &statement) && lower_statement(&statement))
            statement_finish(&statement);
    }
}
