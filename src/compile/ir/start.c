/* What the start-up code leaves to the compiler. It needs the whole program, since the lists of constructors
 * go with this pass, and it needs `_start` to run before anything reads a variable. */
#include "compile/ir/passes.h"
#include "shim/ir.h"
#include "support/bits.h"

#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t priority;
    uint32_t position;
    IrValue function;
} Hook;
typedef ARRAY(Hook) HookArray;

static int compare_hooks(const void *left, const void *right)
{
    const Hook *a = left, *b = right;
    return a->priority != b->priority ? (a->priority < b->priority ? -1 : 1)
                                      : (int)(a->position - b->position);
}

/* Takes the list out of the module, and returns it in the order in which constructors run. */
static HookArray take_hooks(Compilation *compilation, const char *name)
{
    HookArray hooks = {0};
    IrValue variable = LLVMGetNamedGlobal(compilation->ir.module, name);
    IrValue list = variable ? LLVMGetInitializer(variable) : NULL;
    for (int index = 0; list && index < LLVMGetNumOperands(list); index++) {
        IrValue entry = LLVMGetOperand(list, index);
        Hook hook = {.position = index, .function = LLVMGetAggregateElement(entry, 1)};
        if (is_number(LLVMGetAggregateElement(entry, 0), &hook.priority) && !LLVMIsNull(hook.function))
            ARRAY_PUSH(compilation->arena, hooks, hook);
    }
    if (variable)
        LLVMDeleteGlobal(variable);
    if (hooks.count)
        qsort(hooks.items, hooks.count, sizeof *hooks.items, compare_hooks);
    return hooks;
}

static bool is_assembly(IrValue instruction, const char *text)
{
    IrValue callee = LLVMIsACallInst(instruction) ? LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) : NULL;
    size_t length;
    return callee && !strcmp(LLVMGetInlineAsmAsmString(callee, &length), text);
}

static void call_hooks(const Ir *ir, IrValue marker, HookArray hooks, bool reverses)
{
    ir_before(ir, marker);
    for (uint32_t index = 0; index < hooks.count; index++)
        LLVMBuildCall2(ir->builder, LLVMFunctionType(ir->void_type, NULL, 0, false),
                       hooks.items[reverses ? hooks.count - 1 - index : index].function, NULL, 0, "");
    replace_instruction(marker, NULL);
}

/* `main` may take any of the usual parameters, and may return nothing. */
static void match_main(Compilation *compilation, IrValue main)
{
    const Ir *ir = &compilation->ir;
    ValueArray calls = calls_of(compilation->arena, main);
    ARRAY_EACH (call, calls) {
        if (LLVMGetCalledFunctionType(*call) == LLVMGlobalGetValueType(main))
            continue;
        ir_before(ir, *call);
        uint32_t count = LLVMCountParams(main), given = LLVMGetNumArgOperands(*call);
        IrValue *arguments = ARENA_NEW(compilation->arena, IrValue, count);
        for (uint32_t index = 0; index < count; index++) {
            LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(main, index));
            IrValue argument = given ? LLVMGetOperand(*call, MIN(index, given - 1)) : NULL;
            arguments[index] = argument && LLVMTypeOf(argument) == type ? argument : LLVMConstNull(type);
        }
        IrValue result = ir_call(ir, main, arguments, count);
        if (!is_integer(LLVMTypeOf(result)))
            result = ir_i32(ir, 0);
        replace_instruction(
            *call, LLVMGetFirstUse(*call) ? ir_reinterpret(ir, result, LLVMTypeOf(*call), true) : NULL);
    }
}

/* An initial value that no relocation can give, such as the distance between two labels, is stored at the
 * start. */
typedef struct {
    const Ir *ir;
    IrValue variable, start;
} LateValues;

static void store_if_late(void *context, uint64_t offset_bytes, uint32_t size_bytes, IrValue target,
                          int64_t addend)
{
    const LateValues *late = context;
    (void)size_bytes, (void)addend;
    if (!LLVMIsAConstantExpr(target))
        return;
    ir_before(late->ir, first_instruction(late->start));
    IrValue store =
        ir_store(late->ir, target, ir_offset(late->ir, late->variable, ir_i32(late->ir, offset_bytes)), 1);
    LLVMSetVolatile(store, true);
    LLVMSetGlobalConstant(late->variable, false);
}

void lower_start(Compilation *compilation)
{
    const Ir *ir = &compilation->ir;
    HookArray constructors = take_hooks(compilation, "llvm.global_ctors");
    HookArray destructors = take_hooks(compilation, "llvm.global_dtors");
    DEFINITIONS_EACH(function, ir->module)
    INSTRUCTIONS_EACH(instruction, function)
    {
        if (is_assembly(instruction, ".call_global_ctors"))
            call_hooks(ir, instruction, constructors, false);
        else if (is_assembly(instruction, ".call_global_dtors"))
            call_hooks(ir, instruction, destructors, true);
    }
    IrValue main = LLVMGetNamedFunction(ir->module, "main");
    if (main && !LLVMIsDeclaration(main))
        match_main(compilation, main);

    LateValues late = {.ir = ir, .start = LLVMGetNamedFunction(ir->module, "_start")};
    VARIABLES_EACH(variable, ir->module)
    if (late.start && !LLVMIsDeclaration(late.start) && !LLVMIsDeclaration(variable)) {
        late.variable = variable;
        shim_flatten_variable(variable, NULL, store_if_late, &late);
    }
}
